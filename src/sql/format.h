// sql/format.h: writing SQL that parses back to the same thing.
#pragma once
#include "sql/ast.h"
#include "type/type.h"

// Each appends `prefix` first. A name is quoted only if it must be.
void format_identifier(TextBuffer *out, const char *prefix, const char *name);
void format_string(TextBuffer *out, const char *prefix, const char *text);
void format_type(TextBuffer *out, const char *prefix, const Type *type);

// As Trino lays it out; but its own text if it is very large, or if that layout would not give the same tree.
Text format_query(Arena *arena, const Ast *query);

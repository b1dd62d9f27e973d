// sql/format.h: writing SQL that parses back to the same thing.
#pragma once
#include "sql/ast.h"

// Each appends `prefix` first. A name is quoted only if it must be.
void format_identifier(TextBuffer *out, const char *prefix, const char *name);
void format_string(TextBuffer *out, const char *prefix, const char *text);

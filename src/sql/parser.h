// sql/parser.h: from SQL text to a syntax tree, in Trino 434's grammar and in linear time.
#pragma once
#include "sql/ast.h"

// One statement, perhaps followed by a semicolon. The tree's `source` spans borrow `sql`.
// Fails with SYNTAX_ERROR, which past AST_MAX_DEPTH says "statement is too large", or with NOT_SUPPORTED for
// Trino's syntax that Stretto lacks; varchar(max) is TYPE_MISMATCH. It needs up to 8 MB of stack.
MUST_USE const Ast *parse_statement(Arena *arena, Text sql, Error *err);

// An expression by itself, likewise.
MUST_USE const Ast *parse_lone_expression(Arena *arena, Text sql, Error *err);

// What the question marks of a statement stand for.
typedef struct Parameters {
    AstList values; // those beyond these are left without one
    // Gives the value of an AST_PARAMETER in `clause`: LIMIT, OFFSET or FETCH FIRST. If NULL, each is 1.
    bool (*count_rows)(struct Parameters *parameters, const Ast *parameter, const char *clause,
                       int64_t *count, Error *err);
    uint32_t count; // set by the parser
} Parameters;

// The same, for text whose first character is to be blamed at `start`.
MUST_USE const Ast *parse_with_parameters(Arena *arena, Text sql, SourcePos start, Parameters *parameters,
                                          Error *err);

typedef struct ScriptStatement {
    Text sql;        // from its first token, without its semicolon
    SourcePos start; // where `sql` begins in the script
    bool terminated; // by a semicolon; only the last one may not be
} ScriptStatement;
typedef LIST(ScriptStatement) Script;

// Splits at the semicolons outside quotes and comments, leaving out empty statements. It cannot fail: an
// unclosed quote or comment makes the rest one statement, which will not parse.
Script split_script(Arena *arena, Text script);
// A position in the statement as a position in its script.
static inline SourcePos script_position(const ScriptStatement *statement, SourcePos at) {
    return (SourcePos){statement->start.line + at.line - 1,
                       at.line == 1 ? statement->start.column + at.column - 1 : at.column};
}

// analyze/describe.h: parameters, and what DESCRIBE INPUT and OUTPUT learn while a statement is analysed.
#pragma once
#include "analyze/analyze.h"

// Start with description_new(), and analyse with it in the session.
typedef struct Description {
    Map placeholders;    // the AST_PARAMETER for which each null stands, by the null's address
    Map parameter_types; // by number; a parameter that nothing coerces has none
    Map sources;         // the table or view from which a column comes, by the column's id
} Description;

static inline Description description_new(Arena *arena) {
    return (Description){{.arena = arena}, {.arena = arena}, {.arena = arena}};
}

// Stands for the value where the parser takes a parameter's: an AST_PARAMETER whose text encodes it.
const Ast *parameter_of_value(Arena *arena, const Type *type, Value value);
// An AST_PARAMETER's value; a null if it has none.
MUST_USE const Expr *analyze_parameter(Planner *planner, const Ast *parameter);
// These do nothing unless the session has a description.
void describe_coercion(Planner *planner, const Expr *expr, const Type *type);
void describe_source(Planner *planner, const Table *table, ExprList columns);
// Adds to `sources` the columns of the plan that only pass such a column on.
void describe_outputs(Planner *planner, const Plan *plan);

// analyze/pattern.h: what the files that analyse row patterns share.
#pragma once
#include "analyze/scope.h"
#include "plan/pattern.h"

#define NO_VARIABLE (EVERY_ROW - 1)

typedef struct PatternBuilder {
    Planner *planner;
    RowPattern *pattern;
    ExprContext input; // for what is computed from one input row; its columns have no table's name
    const Scope *own;  // the same columns, without those of outer queries
    ExprSet sources, aggregates;
    Map terms; // by their hash, to their columns
} PatternBuilder;

// analyze/pattern.c
// In upper case, unless it was quoted.
const char *canonical_name(Planner *planner, const Ast *identifier);
uint32_t find_variable(const PatternBuilder *builder, const Ast *identifier); // or NO_VARIABLE
MUST_USE bool add_variable(PatternBuilder *builder, const Ast *identifier);
// `frame_end` may be NULL. `*sources` gets what the node must list after its keys.
MUST_USE const RowPattern *analyze_pattern_clauses(const ExprContext *context, const Ast *clauses,
                                                   PatternOutput output, const Expr *frame_end,
                                                   ExprList *sources);
const Plan *plan_pattern(Planner *planner, const Plan *input, const PatternUse *use);

// analyze/pattern_program.c. Also numbers the primary variables.
MUST_USE bool compile_row_pattern(PatternBuilder *builder, const Ast *pattern);

// analyze/pattern_expression.c. `defined` is the variable whose condition it is, or NO_VARIABLE for a
// measure.
MUST_USE const Expr *analyze_pattern_expr(PatternBuilder *builder, const Ast *ast, uint32_t defined);

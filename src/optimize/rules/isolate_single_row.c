// optimize/rules/isolate_single_row.c: a scalar subquery that reads no outer column is checked for a second
// row once, on its own. It is then a relation of one row, which joins where it restricts most.
#include "optimize/properties.h"
#include "optimize/rule.h"

static const Plan *rewrite(Planner *planner, const Plan *node) {
    if (node->join.kind != JOIN_SINGLE || node->exprs.count || plan_has_exactly_one_row(plan_input(node)) ||
        plan_is_unique_on(planner->arena, plan_right(node), (ExprList){0}))
        return node;
    const Plan *row =
        plan_join(planner, JOIN_SINGLE, plan_one_empty_row(planner), plan_right(node), node->exprs, NULL);
    return plan_join(planner, JOIN_INNER, plan_input(node), row, node->exprs, NULL);
}

// Required, since the check may now fail although no outer row asks for it, as it does in Trino.
const Rule rule_isolate_single_row = {"isolate_single_row", KIND(PLAN_JOIN), rewrite, true};

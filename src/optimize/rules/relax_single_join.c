// optimize/rules/relax_single_join.c: a scalar subquery that cannot give two rows needs no check for them,
// and its join becomes one that can be reordered.
#include "optimize/properties.h"
#include "optimize/rule.h"

static const Plan *rewrite(Planner *planner, const Plan *node) {
    if (node->join.kind != JOIN_SINGLE ||
        !plan_is_unique_on(planner->arena, plan_right(node), plan_join_keys(planner->arena, node).right))
        return node;
    JoinKind kind =
        node->exprs.count == 0 && plan_has_exactly_one_row(plan_right(node)) ? JOIN_INNER : JOIN_LEFT;
    return plan_join(planner, kind, plan_input(node), plan_right(node), node->exprs, NULL);
}

const Rule rule_relax_single_join = {"relax_single_join", KIND(PLAN_JOIN), rewrite, false};

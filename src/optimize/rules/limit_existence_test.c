// optimize/rules/limit_existence_test.c: a join that asks only whether its right side has any row reads one.
#include "optimize/properties.h"
#include "optimize/rule.h"

static const Plan *rewrite(Planner *planner, const Plan *node) {
    JoinKind kind = node->join.kind;
    if ((kind != JOIN_MARK && kind != JOIN_SEMI && kind != JOIN_ANTI) || node->exprs.count ||
        plan_is_unique_on(planner->arena, plan_right(node), (ExprList){0}))
        return node;
    return plan_join(planner, kind, plan_input(node), plan_limit(planner, plan_right(node), 0, 1),
                     node->exprs, node->join.mark);
}

const Rule rule_limit_existence_test = {"limit_existence_test", KIND(PLAN_JOIN), rewrite, false};

// optimize/rules/propagate_empty.c: a node that can give no row becomes an empty Values.
#include "optimize/rule.h"

static bool never_holds(ExprList conjuncts) {
    FOR_EACH (conjunct, conjuncts)
        if (expr_is_boolean(conjunct, false) || expr_is_null_constant(conjunct))
            return true;
    return false;
}

static bool join_is_empty(const Plan *node) {
    bool no_left = plan_is_empty(plan_input(node)), no_right = plan_is_empty(plan_right(node));
    return (no_left || no_right || never_holds(node->exprs)) &&
           (no_left || !join_keeps_left(node->join.kind)) && (no_right || !join_keeps_right(node->join.kind));
}

static bool is_empty(const Plan *node) {
    switch (node->kind) {
    case PLAN_SCAN: return never_holds(node->exprs);
    case PLAN_FILTER: return never_holds(node->exprs) || plan_is_empty(plan_input(node));
    case PLAN_LIMIT: return node->limit.count == 0 || plan_is_empty(plan_input(node));
    case PLAN_AGGREGATE: return node->key_count > 0 && plan_is_empty(plan_input(node));
    case PLAN_PROJECT:
    case PLAN_SORT:
    case PLAN_PATTERN:
    case PLAN_WINDOW:
    case PLAN_UNNEST:
    case PLAN_RECURSIVE:
    case PLAN_TOP_N: return plan_is_empty(plan_input(node));
    case PLAN_JOIN: return join_is_empty(node);
    case PLAN_UNION:
    case PLAN_VALUES:
    case PLAN_WORKING:
    case PLAN_SHARED:
    case PLAN_SEND:
    case PLAN_RECEIVE:
    case PLAN_BUILD_FILTER:
    case PLAN_WRITE: break;
    }
    return false;
}

static const Plan *rewrite(Planner *planner, const Plan *node) {
    return is_empty(node) ? plan_empty(planner, node->outputs) : node;
}

const Rule rule_propagate_empty = {"propagate_empty", ANY_KIND, rewrite, false};

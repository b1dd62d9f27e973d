// optimize/rules/limit_over_sort.c: Limit(n, Sort(keys, x)) => TopN(n, keys, x).
// A top-n holds n rows in memory, where a sort holds them all.
#include "optimize/rule.h"

enum { MOST_TOP_ROWS = 100000 }; // beyond it, a sort is as fast and can spill

static const Plan *rewrite(Planner *planner, const Plan *node) {
    // WITH TIES may need more than n rows, and a limit for each partition many more.
    if (plan_input(node)->kind != PLAN_SORT || node->exprs.count || node->limit.count == 0 ||
        node->limit.count > MOST_TOP_ROWS - node->limit.offset)
        return node;
    Plan top = *plan_input(node);
    top.kind = PLAN_TOP_N;
    top.sort.count = node->limit.offset + node->limit.count;
    const Plan *made = plan_make(planner, top);
    return node->limit.offset ? plan_with_input(planner, node, made) : made;
}

const Rule rule_limit_over_sort = {"limit_over_sort", KIND(PLAN_LIMIT), rewrite, false};

// optimize/rules/remove_redundant_distinct.c: an Aggregate without aggregates over rows that are distinct
// already => those rows. With no keys either, it is one empty row.
#include "optimize/properties.h"
#include "optimize/rule.h"

static const Plan *rewrite(Planner *planner, const Plan *node) {
    if (node->exprs.count == 0)
        return plan_values(planner, node->outputs, node->exprs, 1);
    if (node->exprs.count > node->key_count ||
        !plan_is_unique_on(planner->arena, plan_input(node), node->exprs))
        return node;
    return plan_keep(planner, plan_input(node), node->outputs);
}

const Rule rule_remove_redundant_distinct = {"remove_redundant_distinct", KIND(PLAN_AGGREGATE), rewrite,
                                             false};

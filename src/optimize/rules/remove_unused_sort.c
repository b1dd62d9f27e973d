// optimize/rules/remove_unused_sort.c: drops a Sort beneath a node that ignores the order of its input.
#include "optimize/rule.h"

static const Plan *unsorted(void *planner, const Plan *input) {
    if (input->kind == PLAN_SORT)
        return plan_input(input);
    return input->kind == PLAN_PROJECT || input->kind == PLAN_FILTER
               ? plan_rewrite_inputs(planner, input, unsorted, planner)
               : input;
}

static const Plan *rewrite(Planner *planner, const Plan *node) {
    return plan_rewrite_inputs(planner, node, unsorted, planner);
}

const Rule rule_remove_unused_sort = {"remove_unused_sort",
                                      KIND(PLAN_AGGREGATE) | KIND(PLAN_JOIN) | KIND(PLAN_UNION) |
                                          KIND(PLAN_SORT) | KIND(PLAN_TOP_N),
                                      rewrite, false};

// optimize/rules/remove_identity_project.c: a Project that gives just its input's columns => the input.
#include "optimize/rule.h"

static const Plan *rewrite(UNUSED Planner *planner, const Plan *node) {
    const Plan *input = plan_input(node);
    if (node->outputs.count != input->outputs.count)
        return node;
    FOR_EACH (output, node->outputs)
        if (!expr_equal(output, input->outputs.items[output_at]))
            return node;
    return input;
}

const Rule rule_remove_identity_project = {"remove_identity_project", KIND(PLAN_PROJECT), rewrite, false};

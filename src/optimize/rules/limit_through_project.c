// optimize/rules/limit_through_project.c: Limit(Project(x)) => Project(Limit(x)).
// Fewer rows are computed, and the limit may meet a sort.
#include "optimize/rule.h"

static const Plan *rewrite(Planner *planner, const Plan *node) {
    const Plan *project = plan_input(node);
    if (project->kind != PLAN_PROJECT || node->exprs.count)
        return node;
    return plan_with_input(planner, project, plan_with_input(planner, node, plan_input(project)));
}

const Rule rule_limit_through_project = {"limit_through_project", KIND(PLAN_LIMIT), rewrite, false};

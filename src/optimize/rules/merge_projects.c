// optimize/rules/merge_projects.c: Project(f, Project(g, x)) => Project(f(g), x).
#include "optimize/rule.h"

enum { MOST_MERGED_SIZE = 200 }; // a chain that reads each value twice would otherwise double at every step

static const Plan *rewrite(Planner *planner, const Plan *node) {
    const Plan *inner = plan_input(node);
    if (inner->kind != PLAN_PROJECT)
        return node;
    Map sources = substitution_of(planner->arena, inner->outputs, inner->exprs);
    ExprSet fragile = expr_set_new(planner->arena); // a TRY or CASE around these would change their meaning
    FOR_EACH (expr, inner->exprs)
        if (expr->can_fail || expr->is_volatile)
            expr_set_add(&fragile, inner->outputs.items[expr_at]);
    ExprList exprs = exprs_substitute(planner->arena, node->exprs, &sources);
    FOR_EACH (expr, node->exprs)
        if (expr->kind != EXPR_COLUMN &&
            (expr_uses_any(expr, &fragile) || exprs.items[expr_at]->size > MAX(expr->size, MOST_MERGED_SIZE)))
            return node;
    return plan_project(planner, plan_input(inner), exprs, node->outputs);
}

const Rule rule_merge_projects = {"merge_projects", KIND(PLAN_PROJECT), rewrite, false};

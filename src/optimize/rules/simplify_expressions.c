// optimize/rules/simplify_expressions.c: folds constants in a node's expressions, and splits its conjuncts.
#include "expr/simplify.h"
#include "optimize/rule.h"

static const Plan *rewrite(Planner *planner, const Plan *node) {
    bool has_conjuncts = node->kind == PLAN_FILTER || node->kind == PLAN_SCAN || node->kind == PLAN_JOIN;
    bool keeps_equality = node->kind == PLAN_JOIN && node->join.kind == JOIN_MARK_IN;
    bool changed = false;
    ExprList exprs = {0};
    FOR_EACH (expr, node->exprs) {
        const Expr *simple = expr_simplify(planner->arena, &planner->session->environment, expr);
        if (keeps_equality && (simple->kind != EXPR_COMPARE || simple->args.items[1]->kind == EXPR_CONSTANT))
            simple = expr;
        changed |= simple != expr;
        if (has_conjuncts)
            expr_add_conjuncts(planner->arena, &exprs, simple);
        else
            LIST_PUSH(planner->arena, &exprs, simple);
    }
    if (!changed && exprs.count == node->exprs.count)
        return node;
    return node->kind == PLAN_FILTER ? plan_filter(planner, plan_input(node), exprs)
                                     : plan_with_exprs(planner, node, exprs);
}

const Rule rule_simplify_expressions = {"simplify_expressions", ANY_KIND, rewrite, false};

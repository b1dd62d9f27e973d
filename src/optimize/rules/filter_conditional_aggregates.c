// optimize/rules/filter_conditional_aggregates.c: f(CASE WHEN c THEN x END) => f(x) FILTER (WHERE c).
// The function then sees only the rows that count, and no vector is put together from two branches.
#include "optimize/properties.h"
#include "optimize/rule.h"

static const Expr *as_filter(Arena *arena, const Expr *aggregate) {
    const Expr *arg =
        aggregate->args.count == 1 && !aggregate->aggregate.filtered ? aggregate->args.items[0] : NULL;
    // The value is computed for all rows, so it must cost nothing.
    if (!arg || arg->kind != EXPR_CASE || !aggregate_is_plain(aggregate) || arg->args.count != 3 ||
        !expr_is_null_constant(arg->args.items[2]) || arg->args.items[1]->args.count)
        return aggregate;
    Expr filtered = *aggregate;
    filtered.args = EXPRS(arena, arg->args.items[1], arg->args.items[0]);
    filtered.aggregate.filtered = true;
    return expr_make(arena, filtered);
}

static const Plan *rewrite(Planner *planner, const Plan *node) {
    ExprList exprs = {0};
    bool has_changed = false;
    FOR_EACH (expr, node->exprs) {
        LIST_PUSH(planner->arena, &exprs, expr_at < node->key_count ? expr : as_filter(planner->arena, expr));
        has_changed |= exprs.items[expr_at] != expr;
    }
    return has_changed ? plan_with_exprs(planner, node, exprs) : node;
}

const Rule rule_filter_conditional_aggregates = {"filter_conditional_aggregates", KIND(PLAN_AGGREGATE),
                                                 rewrite, false};

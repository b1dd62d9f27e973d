// optimize/rules/limit_ranks.c: Filter(rank <= n, Window) tells the window that it may drop rows of a greater
// rank. That holds if all its functions only number rows, and so do not look at those that come later.
#include "optimize/rule.h"

static bool is_named(const Expr *call, const char *name) {
    return strcmp(call->args.items[WINDOW_CALL]->aggregate.function->name, name) == 0;
}

// The greatest rank that passes, or NO_LIMIT. A row's number is no less than its rank.
static int64_t limit_of(const Plan *window, const Expr *conjunct) {
    if (conjunct->kind != EXPR_COMPARE || conjunct->args.items[1]->kind != EXPR_CONSTANT ||
        (conjunct->compare != COMPARE_EQ && conjunct->compare != COMPARE_LE &&
         conjunct->compare != COMPARE_LT))
        return NO_LIMIT;
    int32_t at = exprs_find(window->added, conjunct->args.items[0]);
    Value bound = conjunct->args.items[1]->value;
    if (at < 0 || is_named(window_calls(window).items[at], "dense_rank") || bound.is_null ||
        bound.integer >= NO_LIMIT)
        return NO_LIMIT;
    return (int64_t)MAX(bound.integer, 1);
}

static const Plan *rewrite(Planner *planner, const Plan *node) {
    const Plan *window = plan_input(node);
    if (window->kind != PLAN_WINDOW || window->window.rank_limit || window->window.order_count == 0)
        return node;
    FOR_EACH (call, window_calls(window))
        if (!is_named(call, "row_number") && !is_named(call, "rank") && !is_named(call, "dense_rank"))
            return node;
    Plan limited = *window;
    limited.window.rank_limit = NO_LIMIT;
    FOR_EACH (conjunct, node->exprs)
        limited.window.rank_limit = MIN(limited.window.rank_limit, limit_of(window, conjunct));
    return limited.window.rank_limit == NO_LIMIT
               ? node
               : plan_with_input(planner, node, plan_make(planner, limited));
}

const Rule rule_limit_ranks = {"limit_ranks", KIND(PLAN_FILTER), rewrite, false};

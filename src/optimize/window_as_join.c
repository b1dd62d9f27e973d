// optimize/window_as_join.c: an aggregate over whole partitions => the rows, joined to their groups'
// aggregates. Where the rows are cheap to read twice and the partitions are few, that holds and sorts
// nothing, and runs in parallel even with one partition.
#include "optimize/estimate.h"
#include "optimize/passes.h"

#include <math.h>

static const double least_rows = 10000, least_partition_rows = 16;

static bool covers_partition(const Expr *call) {
    const Expr *aggregate = call->args.items[WINDOW_CALL];
    WindowFrame frame = call->frame;
    return !aggregate->aggregate.function->window && !aggregate->aggregate.function->heeds_order &&
           !aggregate->aggregate.distinct && !frame.ignores_nulls && !call->is_volatile &&
           frame.start == BOUND_UNBOUNDED &&
           (frame.end == BOUND_UNBOUNDED || (frame.end == BOUND_CURRENT && frame.unit == FRAME_RANGE));
}

static bool pays(Planner *planner, const Plan *window) {
    FOR_EACH (call, window_calls(window))
        TRY(covers_partition(call));
    TRY(!window->window.order_count && !window->reads_last_round &&
        estimate_cheap_to_repeat(planner, plan_input(window)));
    Estimator estimator = estimator_new(planner);
    double rows = estimate_rows(&estimator, plan_input(window)), partitions = 1;
    FOR_EACH (key, window_partition(window))
        partitions = fmin(partitions * estimate_expr(&estimator, key).domain, rows);
    return rows >= least_rows && partitions * least_partition_rows <= rows;
}

static const Plan *rewrite(void *context, const Plan *plan) {
    Planner *planner = context;
    Arena *arena = planner->arena;
    if (plan->kind != PLAN_WINDOW || !pays(planner, plan))
        return plan_rewrite_inputs(planner, plan, rewrite, context);
    Map renamed = {.arena = arena};
    const Plan *copy = plan_copy(planner, plan_input(plan), &renamed);
    ExprList keys = expr_set_of(arena, window_partition(plan)).list, aggregates = {0}, conjuncts = {0},
             copied_keys = exprs_substitute(arena, keys, &renamed);
    FOR_EACH (call, window_calls(plan))
        LIST_PUSH(arena, &aggregates, expr_substitute(arena, call->args.items[WINDOW_CALL], &renamed));
    FOR_EACH (key, keys)
        LIST_PUSH(arena, &conjuncts, expr_compare(arena, COMPARE_SAME, key, copied_keys.items[key_at]));
    const Plan *groups = plan_aggregate(planner, copy, copied_keys, aggregates, plan->added);
    return plan_keep(planner, plan_join(planner, JOIN_INNER, plan_input(plan), groups, conjuncts, NULL),
                     plan->outputs);
}

const Plan *window_as_join(Planner *planner, const Plan *plan) { return rewrite(planner, plan); }

// optimize/aggregate_early.c: aggregates one side of a join first, where that leaves far fewer rows to join.
// Its groups are those of the columns that the joins and the grouping need. Merging a group's intermediate
// once for each row that it joins is the same as adding each of its rows that often (Yan and Larson, 1995).
#include "optimize/aggregate_steps.h"
#include "optimize/estimate.h"
#include "optimize/passes.h"
#include "optimize/properties.h"

#include <math.h>

// A join that multiplies rows is worth sparing any number of groups; otherwise they must stay in the cache.
static const double least_reduction = 16, most_groups = 1 << 16, least_fan_out = 4, least_rows = 10000;

typedef struct Descent {
    Estimator *estimator;
    double joined_rows;
    ExprList intermediates; // once it has succeeded
} Descent;

// It will see rows that the joins drop, so nothing about it may fail.
static bool can_go_early(ExprList aggregates) {
    FOR_EACH (aggregate, aggregates)
        TRY(aggregate_is_plain(aggregate) && !exprs_any_can_fail(aggregate->args) &&
            !exprs_any_volatile(aggregate->args));
    return true;
}

static const Plan *aggregate_here(Descent *descent, const Plan *plan, ExprList keys, ExprList aggregates) {
    double groups = 1, rows = estimate_rows(descent->estimator, plan);
    FOR_EACH (key, keys) {
        TRY(!type_has_key_form(key->type) && !type_is_float(key->type));
        groups = fmin(groups * estimate_expr(descent->estimator, key).domain, rows);
    }
    TRY(keys.count && MAX(rows, descent->joined_rows) >= least_rows &&
        ((groups <= most_groups && groups * least_reduction <= MIN(rows, descent->joined_rows)) ||
         (descent->joined_rows >= rows * least_fan_out && groups * 2 <= rows)));
    Planner *planner = descent->estimator->planner;
    descent->intermediates = intermediate_columns(planner, aggregates);
    return plan_aggregate_step(planner, AGGREGATE_PARTIAL, plan, keys, aggregates, descent->intermediates);
}

static const Plan *descend(Descent *descent, const Plan *plan, ExprList needed, ExprList aggregates);

static const Plan *descend_project(Descent *descent, const Plan *plan, ExprList needed, ExprList aggregates) {
    Planner *planner = descent->estimator->planner;
    Arena *arena = planner->arena;
    Map sources = substitution_of(arena, plan->outputs, plan->exprs);
    ExprList exprs = exprs_substitute(arena, needed, &sources);
    ExprSet columns = expr_set_new(arena);
    exprs_collect_columns(&columns, exprs);
    aggregates = exprs_substitute(arena, aggregates, &sources);
    TRY(can_go_early(aggregates) && !exprs_any_volatile(exprs));
    const Plan *input = descend(descent, plan_input(plan), columns.list, aggregates);
    TRY(input);
    return plan_project(planner, input, exprs_concat(arena, exprs, descent->intermediates),
                        exprs_concat(arena, needed, descent->intermediates));
}

static const Plan *descend_side(Descent *descent, const Plan *join, uint32_t side, ExprList needed,
                                ExprList aggregates) {
    Planner *planner = descent->estimator->planner;
    const Plan *input = join->inputs.items[side];
    ExprSet own = expr_set_of(planner->arena, input->outputs), read = expr_set_of(planner->arena, needed);
    FOR_EACH (aggregate, aggregates)
        TRY(expr_uses_only(aggregate, &own));
    exprs_collect_columns(&read, join->exprs);
    ExprList keys = {0};
    FOR_EACH (column, read.list)
        if (expr_set_has(&own, column))
            LIST_PUSH(planner->arena, &keys, column);
    const Plan *early = descend(descent, input, keys, aggregates);
    TRY(early || (early = aggregate_here(descent, input, keys, aggregates)));
    return plan_with_inputs(
        planner, join, plan_list(planner, side ? plan_input(join) : early, side ? early : plan_right(join)));
}

// The same plan, giving `needed` and the intermediates. NULL if no place pays.
static const Plan *descend(Descent *descent, const Plan *plan, ExprList needed, ExprList aggregates) {
    if (plan->kind == PLAN_PROJECT)
        return descend_project(descent, plan, needed, aggregates);
    TRY(plan->kind == PLAN_JOIN && !plan->reads_last_round && !exprs_any_volatile(plan->exprs) &&
        join_gives_left(plan->join.kind) && !join_keeps_right(plan->join.kind));
    const Plan *early = descend_side(descent, plan, 0, needed, aggregates);
    bool has_args = false; // or else both sides would be searched at every join
    FOR_EACH (aggregate, aggregates)
        has_args |= aggregate->has_columns;
    return early || plan->join.kind != JOIN_INNER || !has_args
               ? early
               : descend_side(descent, plan, 1, needed, aggregates);
}

static const Plan *rewrite(void *context, const Plan *plan) {
    Estimator *estimator = context;
    Planner *planner = estimator->planner;
    const Plan *join =
        plan->kind == PLAN_AGGREGATE && plan->step == AGGREGATE_WHOLE ? plan_input(plan) : plan;
    while (join != plan && join->kind == PLAN_PROJECT)
        join = plan_input(join);
    ExprList keys = {0}, aggregates = {0};
    Descent descent = {.estimator = estimator};
    const Plan *input = NULL;
    if (join != plan && join->kind == PLAN_JOIN && can_go_early(aggregates = after_keys(plan, plan->exprs))) {
        descent.joined_rows = estimate_rows(estimator, plan_input(plan));
        input = descend(&descent, plan_input(plan), keys = aggregate_keys(plan), aggregates);
    }
    if (!input)
        return plan_rewrite_inputs(planner, plan, rewrite, context);
    input = plan_keep(planner, input, exprs_concat(planner->arena, keys, descent.intermediates));
    input = plan_aggregate_step(planner, AGGREGATE_MERGE, input, keys, aggregates,
                                intermediate_columns(planner, aggregates));
    return plan_aggregate_step(planner, AGGREGATE_FINAL, input, keys, aggregates,
                               after_keys(plan, plan->outputs));
}

const Plan *aggregate_early(Planner *planner, const Plan *plan) {
    Estimator estimator = estimator_new(planner);
    return rewrite(&estimator, plan);
}

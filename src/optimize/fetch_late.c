// optimize/fetch_late.c: TopN(wide rows) => TopN(the wide rows whose keys are among those of TopN(just the
// keys)). A top-n decodes the other columns of every row that is among the best so far, which costs a stored
// page of each. This way the join's filters lead the second scan straight to the few pages that hold the
// result.
#include "optimize/estimate.h"
#include "optimize/passes.h"

// With fewer table rows for each that is wanted, most pages hold one.
static const double least_rows_for_each = 200000, least_width_ratio = 4;

static const Plan *scan_below(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT && !exprs_any_volatile(plan->exprs))
        plan = plan_input(plan);
    return plan->kind == PLAN_SCAN && !exprs_any_volatile(plan->exprs) ? plan : NULL;
}

static bool can_filter(const Plan *scan, const Expr *key) {
    return (!type_has_key_form(key->type) || type_is_float(key->type)) && !type_is_nested(key->type) &&
           key->type->kind != TYPE_BOOLEAN && exprs_find(scan->outputs, key) >= 0;
}

static bool pays(Planner *planner, const Plan *top, const Plan *scan) {
    TRY(!scan->scan.table->delegate && can_filter(scan, top->exprs.items[0]) &&
        plan_table_rows(scan) >= least_rows_for_each * (double)top->sort.count);
    Estimator estimator = estimator_new(planner);
    estimate_rows(&estimator, scan);
    ExprSet read_twice = expr_set_of(planner->arena, top->exprs);
    exprs_collect_columns(&read_twice, scan->exprs);
    double narrow_bytes = 0;
    FOR_EACH (column, read_twice.list)
        narrow_bytes += estimate_expr(&estimator, column).size_bytes;
    return estimate_row_bytes(&estimator, scan) >= least_width_ratio * narrow_bytes;
}

static const Plan *rewrite(void *context, const Plan *plan) {
    Planner *planner = context;
    const Plan *scan = plan->kind == PLAN_TOP_N ? scan_below(plan_input(plan)) : NULL;
    if (!scan || !pays(planner, plan, scan))
        return plan_rewrite_inputs(planner, plan, rewrite, context);
    Map renamed = {.arena = planner->arena};
    const Plan *best = plan_copy(planner, plan, &renamed);
    ExprList conjuncts = {0};
    FOR_EACH (key, plan->exprs)
        if (can_filter(scan, key))
            LIST_PUSH(planner->arena, &conjuncts,
                      expr_compare(planner->arena, COMPARE_SAME, key,
                                   expr_substitute(planner->arena, key, &renamed)));
    return plan_with_input(planner, plan,
                           plan_join(planner, JOIN_SEMI, plan_input(plan), best, conjuncts, NULL));
}

const Plan *fetch_late(Planner *planner, const Plan *plan) { return rewrite(planner, plan); }

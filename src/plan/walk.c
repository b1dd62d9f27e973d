// plan/walk.c: walks that serve every kind of node: copying, finding correlation, and validating.
#include "plan/plan.h"

static ExprList rename_defined(Planner *planner, ExprList columns, Map *renamed) {
    FOR_EACH (column, columns)
        if (!map_get(renamed, column->column.id))
            map_put(renamed, column->column.id, plan_column(planner, column->column.name, column->type));
    return exprs_substitute(planner->arena, columns, renamed);
}

const Plan *plan_copy(Planner *planner, const Plan *plan, Map *renamed) {
    Plan copy = *plan;
    copy.inputs = (PlanList){0};
    FOR_EACH (input, plan->inputs)
        LIST_PUSH(planner->arena, &copy.inputs, plan_copy(planner, input, renamed));
    if (plan->kind == PLAN_SCAN)
        copy.scan.columns = rename_defined(planner, plan->scan.columns, renamed);
    copy.outputs = rename_defined(planner, plan->outputs, renamed);
    copy.added = exprs_substitute(planner->arena, plan->added, renamed);
    if (plan->kind == PLAN_JOIN && plan->join.mark)
        copy.join.mark = expr_substitute(planner->arena, plan->join.mark, renamed);
    if (plan->kind != PLAN_SHARED)
        copy.exprs = exprs_substitute(planner->arena, plan->exprs, renamed);
    return plan_make(planner, copy);
}

static void collect_columns(const Plan *plan, ExprSet *used, ExprSet *defined) {
    FOR_EACH (input, plan->inputs)
        collect_columns(input, used, defined);
    if (plan->kind != PLAN_SHARED)
        exprs_collect_columns(used, plan->exprs);
    if (plan->kind == PLAN_JOIN && plan->join.mark)
        expr_set_add(defined, plan->join.mark);
    else if (plan->kind != PLAN_JOIN && plan->kind != PLAN_FILTER)
        exprs_collect_columns(defined, plan->kind == PLAN_SCAN ? plan->scan.columns : plan->outputs);
}

ExprSet plan_free_columns(Planner *planner, const Plan *plan) {
    Arena *scratch = arena_create(arena_budget(planner->arena));
    ExprSet used = expr_set_new(scratch), defined = expr_set_new(scratch),
            free_columns = expr_set_new(planner->arena);
    collect_columns(plan, &used, &defined);
    FOR_EACH (column, used.list)
        if (!expr_set_has(&defined, column))
            expr_set_add(&free_columns, column);
    arena_destroy(scratch);
    return free_columns;
}

const Plan *plan_source_scan(const Plan *plan, const Expr **column) {
    for (int32_t at; (*column)->kind == EXPR_COLUMN && (at = exprs_find(plan->outputs, *column)) >= 0;) {
        if (plan->kind == PLAN_SCAN)
            return plan;
        bool is_left = plan->kind != PLAN_JOIN || exprs_find(plan_input(plan)->outputs, *column) >= 0;
        if (plan->kind == PLAN_PROJECT)
            *column = plan->exprs.items[at];
        else if (plan->kind == PLAN_JOIN) // not a side that is padded with nulls
            TRY(!(is_left ? join_keeps_right : join_keeps_left)(plan->join.kind));
        else
            TRY(plan->kind == PLAN_FILTER || plan->kind == PLAN_UNNEST);
        plan = plan->inputs.items[!is_left];
    }
    return NULL;
}

static bool node_is_valid(Arena *scratch, const Plan *plan) {
    ExprSet available = expr_set_of(scratch, plan->kind == PLAN_SCAN     ? plan->scan.columns
                                             : plan->kind == PLAN_SHARED ? plan->shared->plan->outputs
                                                                         : (ExprList){0});
    FOR_EACH (input, plan->inputs)
        exprs_collect_columns(&available, input->outputs);
    bool valid = expr_set_of(scratch, plan->outputs).list.count == plan->outputs.count;
    FOR_EACH (expr, plan->exprs) {
        valid = valid && expr_uses_only(expr, &available);
        if (plan->kind == PLAN_FILTER || plan->kind == PLAN_JOIN || plan->kind == PLAN_SCAN)
            valid = valid && expr->type->kind == TYPE_BOOLEAN;
        else if (plan->kind == PLAN_AGGREGATE && step_gives_intermediates(plan->step))
            continue;
        else if (plan->kind != PLAN_SORT && plan->kind != PLAN_TOP_N && plan->kind != PLAN_LIMIT &&
                 plan->kind != PLAN_WRITE && plan->kind != PLAN_WINDOW && plan->kind != PLAN_PATTERN &&
                 plan->kind != PLAN_UNNEST)
            valid = valid && type_equal(expr->type, plan->outputs.items[expr_at % plan->outputs.count]->type);
    }
    return valid;
}

static const Plan *find_invalid(Arena *scratch, const Plan *plan) {
    arena_reset(scratch);
    const Plan *invalid = node_is_valid(scratch, plan) ? NULL : plan;
    FOR_EACH (input, plan->inputs)
        invalid = invalid ? invalid : find_invalid(scratch, input);
    return invalid;
}

bool plan_validate(Planner *planner, const Plan *plan, const char *step) {
    Arena *scratch = arena_create(arena_budget(planner->arena));
    const Plan *invalid = find_invalid(scratch, plan);
    FOR_EACH (shared, plan_shared_plans(planner->arena, plan))
        invalid = invalid ? invalid : find_invalid(scratch, shared->plan);
    arena_destroy(scratch);
    return !invalid || fail_with(planner->err, ERR_GENERIC_INTERNAL_ERROR, "Invalid %s node after %s",
                                 plan_kind_name(invalid->kind), step);
}

const Plan *plan_substitute(Planner *planner, const Plan *plan, const Map *substitution) {
    if (plan->kind == PLAN_SHARED)
        return plan;
    Plan copy = *plan;
    copy.inputs = (PlanList){0};
    FOR_EACH (input, plan->inputs)
        LIST_PUSH(planner->arena, &copy.inputs, plan_substitute(planner, input, substitution));
    copy.exprs = exprs_substitute(planner->arena, plan->exprs, substitution);
    return plan_make(planner, copy);
}

const Plan *plan_rewrite_inputs(Planner *planner, const Plan *node,
                                const Plan *(*rewrite)(void *context, const Plan *input), void *context) {
    PlanList inputs = {ARENA_RAW(planner->arena, const Plan *, node->inputs.count), node->inputs.count, 0};
    FOR_EACH (input, node->inputs)
        TRY(inputs.items[input_at] = rewrite(context, input));
    return plan_with_inputs(planner, node, inputs);
}

static void list_shared(Arena *arena, const Plan *plan, Map *seen, SharedPlans *list) {
    FOR_EACH (input, plan->inputs)
        list_shared(arena, input, seen, list);
    if (plan->kind == PLAN_SHARED && !map_get(seen, plan->shared->id)) {
        map_put(seen, plan->shared->id, plan);
        list_shared(arena, plan->shared->plan, seen, list);
        LIST_PUSH(arena, list, plan->shared);
    }
}

SharedPlans plan_shared_plans(Arena *arena, const Plan *plan) {
    SharedPlans list = {0};
    list_shared(arena, plan, &(Map){.arena = arena}, &list);
    return list;
}

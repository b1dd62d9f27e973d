// optimize/properties.c: row counts and keys that follow from a plan's shape.
#include "optimize/properties.h"

bool plan_has_exactly_one_row(const Plan *plan) {
    if (plan->kind == PLAN_PROJECT || plan->kind == PLAN_SORT ||
        (plan->kind == PLAN_JOIN && (plan->join.kind == JOIN_SINGLE || plan->join.mark)))
        return plan_has_exactly_one_row(plan_input(plan));
    if (plan->kind == PLAN_JOIN && plan->join.kind == JOIN_INNER && plan->exprs.count == 0)
        return plan_has_exactly_one_row(plan_input(plan)) && plan_has_exactly_one_row(plan_right(plan));
    return (plan->kind == PLAN_AGGREGATE && plan->key_count == 0) ||
           (plan->kind == PLAN_VALUES && plan->row_count == 1);
}

static bool includes(ExprList columns, ExprList others) {
    FOR_EACH (other, others)
        if (exprs_find(columns, other) < 0)
            return false;
    return true;
}

bool plan_is_unique_on(Arena *arena, const Plan *plan, ExprList columns) {
    switch (plan->kind) {
    case PLAN_VALUES: return plan->row_count <= 1;
    case PLAN_AGGREGATE: return step_is_last(plan->step) && includes(columns, aggregate_keys(plan));
    case PLAN_PROJECT: {
        Map sources = substitution_of(arena, plan->outputs, plan->exprs);
        return plan_is_unique_on(arena, plan_input(plan), exprs_substitute(arena, columns, &sources));
    }
    case PLAN_LIMIT:
        if (plan->limit.count <= 1 && plan->exprs.count == plan->limit.partition_count &&
            includes(columns, plan->exprs))
            return true;
        return plan_is_unique_on(arena, plan_input(plan), columns);
    case PLAN_TOP_N: return plan->sort.count <= 1 || plan_is_unique_on(arena, plan_input(plan), columns);
    case PLAN_FILTER:
    case PLAN_WINDOW:
    case PLAN_SORT: return plan_is_unique_on(arena, plan_input(plan), columns);
    case PLAN_JOIN:
        return plan->join.kind >= JOIN_SINGLE && join_gives_left(plan->join.kind) &&
               plan_is_unique_on(arena, plan_input(plan), columns);
    case PLAN_SCAN:
    case PLAN_SHARED:
    case PLAN_UNION:
    case PLAN_PATTERN:
    case PLAN_UNNEST:
    case PLAN_RECURSIVE:
    case PLAN_WORKING:
    case PLAN_SEND:
    case PLAN_RECEIVE:
    case PLAN_BUILD_FILTER:
    case PLAN_WRITE: break;
    }
    return false;
}

bool aggregate_is_plain(const Expr *aggregate) {
    static const char *const names[] = {"sum", "count", "count_if", "avg",
                                        "min", "max",   "bool_and", "bool_or"};
    const Aggregate *function = aggregate->aggregate.function;
    TRY(function->argument_count <= 1 && !function->ordering && !aggregate->aggregate.distinct &&
        (!function->argument_count || !type_is_nested(aggregate->args.items[0]->type)));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i], function->name) == 0)
            return true;
    return false;
}

// optimize/share_repeats.c: an aggregation that a statement spells out more than once is computed once.
// Two are the same if they differ only in the ids of their columns, with the filters that were pushed into
// them.
#include "optimize/passes.h"

typedef struct Repeat {
    const Plan *first;
    uint32_t count;
    SharedPlan *shared;
} Repeat;

typedef struct Sharer {
    Planner *planner;
    Map by_shape, by_node; // of Repeats
    bool has_repeats;
} Sharer;

static uint64_t expr_shape(const Expr *expr) {
    uint64_t shape = expr->has_columns ? expr->kind : expr->hash;
    FOR_EACH (arg, expr->has_columns ? expr->args : (ExprList){0})
        shape = hash_combine(shape, expr_shape(arg));
    return shape;
}

static bool lists_match(Arena *arena, ExprList a, ExprList b, const Map *as_in_a) {
    TRY(a.count == b.count);
    FOR_EACH (expr, b)
        TRY(expr_equal(a.items[expr_at], expr_substitute(arena, expr, as_in_a)));
    return true;
}

static bool pair_columns(ExprList a, ExprList b, Map *as_in_a) {
    TRY(a.count == b.count);
    FOR_EACH (column, b) {
        const Expr *known = map_get(as_in_a, column->column.id), *other = a.items[column_at];
        TRY(known ? expr_equal(known, other) : type_equal(column->type, other->type));
        if (!known)
            map_put(as_in_a, column->column.id, other);
    }
    return true;
}

static bool plans_match(Arena *arena, const Plan *a, const Plan *b, Map *as_in_a) {
    TRY(a->kind == b->kind && a->inputs.count == b->inputs.count);
    FOR_EACH (input, a->inputs)
        TRY(plans_match(arena, input, b->inputs.items[input_at], as_in_a));
    if (a->kind == PLAN_SCAN)
        TRY(a->scan.table == b->scan.table && pair_columns(a->scan.columns, b->scan.columns, as_in_a) &&
            (!a->scan.columns.count ||
             memcmp(a->scan.positions, b->scan.positions, a->scan.columns.count * sizeof(uint32_t)) == 0));
    TRY(a->kind != PLAN_JOIN || a->join.kind == b->join.kind);
    TRY(a->kind != PLAN_AGGREGATE || (a->key_count == b->key_count && a->step == b->step));
    TRY(a->kind != PLAN_SHARED || a->shared == b->shared);
    return lists_match(arena, a->exprs, b->exprs, as_in_a) && pair_columns(a->outputs, b->outputs, as_in_a);
}

static void count_repeat(Sharer *sharer, const Plan *plan, uint64_t shape) {
    enum { MOST_COMPARED = 8 }; // many of one shape that differ would be quadratic
    Arena *arena = sharer->planner->arena;
    Repeat *repeat;
    uint32_t cursor = 0, compared = 0;
    while ((repeat = map_next(&sharer->by_shape, shape, &cursor)) &&
           !plans_match(arena, repeat->first, plan, &(Map){.arena = arena}))
        if (++compared == MOST_COMPARED)
            return;
    if (!repeat) {
        map_put(&sharer->by_shape, shape, repeat = ARENA_NEW(arena, Repeat));
        repeat->first = plan;
    }
    sharer->has_repeats |= ++repeat->count > 1;
    map_put(&sharer->by_node, (uintptr_t)plan, repeat);
}

// Zero if the plan cannot be compared, or must run each time.
static uint64_t find_repeats(Sharer *sharer, const Plan *plan) {
    bool can_share = !exprs_any_volatile(plan->exprs) && !plan->reads_last_round &&
                     (plan->kind == PLAN_SCAN || plan->kind == PLAN_SHARED || plan->kind == PLAN_FILTER ||
                      plan->kind == PLAN_PROJECT || plan->kind == PLAN_JOIN || plan->kind == PLAN_UNION ||
                      plan->kind == PLAN_AGGREGATE);
    uint64_t shape = plan->kind == PLAN_SCAN ? (uintptr_t)plan->scan.table : plan->kind;
    FOR_EACH (input, plan->inputs) {
        uint64_t below = find_repeats(sharer, input);
        can_share &= below != 0;
        shape = hash_combine(shape, below);
    }
    TRY(can_share);
    FOR_EACH (expr, plan->exprs)
        shape = hash_combine(shape, expr_shape(expr));
    if (plan->kind == PLAN_AGGREGATE)
        count_repeat(sharer, plan, shape);
    return shape | 1;
}

static const Plan *rewrite(void *context, const Plan *plan) {
    Sharer *sharer = context;
    Planner *planner = sharer->planner;
    Repeat *repeat = map_get(&sharer->by_node, (uintptr_t)plan);
    if (!repeat || repeat->count == 1)
        return plan_rewrite_inputs(planner, plan, rewrite, context);
    if (!repeat->shared)
        repeat->shared = plan_share(planner, plan_copy(planner, plan, &(Map){.arena = planner->arena}));
    return plan_shared(planner, repeat->shared, repeat->shared->plan->outputs, plan->outputs);
}

const Plan *share_repeats(Planner *planner, const Plan *plan) {
    Sharer sharer = {planner, {.arena = planner->arena}, {.arena = planner->arena}, false};
    find_repeats(&sharer, plan);
    return sharer.has_repeats ? rewrite(&sharer, plan) : plan;
}

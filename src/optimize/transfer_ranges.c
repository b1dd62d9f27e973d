// optimize/transfer_ranges.c: a join key that is certain to lie in a range restricts a large table on the
// other side to that range. Unlike a join filter this needs no table to be built first, so it serves the
// build side too.
#include "optimize/passes.h"

enum { MOST_STEPS = 1000000 }; // the search is quadratic in a chain of joins
// Smaller tables gain too little, and their estimates would take the range to be independent of their
// filters.
static const double least_rows = 1e6, most_share = 0.75;

typedef struct Transfer {
    Planner *planner;
    Map conjuncts; // ExprLists, by scan
    uint32_t steps;
} Transfer;

static bool range_of(const Plan *scan, const Expr *column, ColumnStatistics *out) {
    Table *table = scan->scan.table;
    Error ignored; // the scan meets it again
    *out = (ColumnStatistics){.distinct_count = -1, .null_fraction = -1, .average_bytes = -1};
    return table->ops->column_statistics &&
           table->ops->column_statistics(table, scan->scan.positions[exprs_find(scan->scan.columns, column)],
                                         out, &ignored) &&
           out->has_range;
}

static void restrict_side(Transfer *transfer, const Plan *side, const Expr *key, const Plan *other,
                          const Expr *other_key) {
    Arena *arena = transfer->planner->arena;
    const Plan *scan = plan_source_scan(side, &key), *source = plan_source_scan(other, &other_key);
    ColumnStatistics own, known;
    if (!scan || !source || !type_equal(key->type, other_key->type) ||
        !layout_is_integer(key->type->layout) || type_has_key_form(key->type) ||
        plan_table_rows(scan) < least_rows || !range_of(source, other_key, &known) ||
        !known.range_is_certain || !range_of(scan, key, &own))
        return;
    double kept =
        (double)MIN(own.max.integer, known.max.integer) - (double)MAX(own.min.integer, known.min.integer);
    if (kept >= most_share * ((double)own.max.integer - (double)own.min.integer))
        return;
    ExprList *conjuncts = map_get(&transfer->conjuncts, (uintptr_t)scan);
    if (!conjuncts)
        map_put(&transfer->conjuncts, (uintptr_t)scan, conjuncts = ARENA_NEW(arena, ExprList));
    if (known.min.integer > own.min.integer)
        LIST_PUSH(arena, conjuncts,
                  expr_compare(arena, COMPARE_GE, key, expr_constant(arena, key->type, known.min)));
    if (known.max.integer < own.max.integer)
        LIST_PUSH(arena, conjuncts,
                  expr_compare(arena, COMPARE_LE, key, expr_constant(arena, key->type, known.max)));
}

static const Plan *rewrite(void *context, const Plan *plan) {
    Transfer *transfer = context;
    Planner *planner = transfer->planner;
    const ExprList *more = plan->kind == PLAN_SCAN ? map_get(&transfer->conjuncts, (uintptr_t)plan) : NULL;
    if (more)
        return plan_with_exprs(planner, plan, exprs_concat(planner->arena, *more, plan->exprs));
    if (plan->kind == PLAN_JOIN && plan->join.kind != JOIN_MARK_IN &&
        (transfer->steps += plan->depth) < MOST_STEPS) {
        JoinKeys keys = plan_join_keys(planner->arena, plan);
        FOR_EACH (left, keys.left) {
            const Expr *right = keys.right.items[left_at];
            if (!keys.nulls_match[left_at] && !join_keeps_left(plan->join.kind))
                restrict_side(transfer, plan_input(plan), left, plan_right(plan), right);
            if (!keys.nulls_match[left_at] && !join_keeps_right(plan->join.kind))
                restrict_side(transfer, plan_right(plan), right, plan_input(plan), left);
        }
    }
    return plan_rewrite_inputs(planner, plan, rewrite, context);
}

const Plan *transfer_ranges(Planner *planner, const Plan *plan) {
    return rewrite(&(Transfer){planner, {.arena = planner->arena}, 0}, plan);
}

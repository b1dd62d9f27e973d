// exec/top_bound.c: following a key to its scan, and comparing ranges with the bound.
#include "exec/top_bound.h"

// Dropping a row of the left input must drop only the rows that have its key.
static const Plan *scan_of(const Plan *plan, const Expr **column) {
    for (int32_t at; (*column)->kind == EXPR_COLUMN && (at = exprs_find(plan->outputs, *column)) >= 0;
         plan = plan_input(plan)) {
        if (plan->kind == PLAN_SCAN)
            return plan;
        if (plan->kind == PLAN_PROJECT)
            *column = plan->exprs.items[at];
        else if (plan->kind == PLAN_JOIN)
            TRY(join_gives_left(plan->join.kind) && !join_keeps_right(plan->join.kind));
        else
            TRY(plan->kind == PLAN_FILTER || plan->kind == PLAN_UNNEST);
    }
    return NULL;
}

void top_bound_connect(TopBound *bound, Slot *sink, const Expr *key, SortOrder order) {
    const Plan *scan = scan_of(plan_input(sink->plan), &key);
    *bound = (TopBound){key, order, UINT64_MAX};
    FOR_EACH (slot, sink->pipeline->slots)
        if (scan && slot->plan == scan)
            scan_heed_bound(slot, bound);
}

void top_bound_tighten(TopBound *bound, const Vector *key, Arena *scratch) {
    uint64_t word = *vector_sort_words(scratch, key, bound->order), known = bound->word;
    while (word < known && !atomic_compare_exchange_weak(&bound->word, &known, word)) {
    }
}

bool top_bound_may_match(const TopBound *bound, const ValueRange *range) {
    uint64_t word = bound->word;
    if (word == UINT64_MAX || (range->may_have_null && bound->order.nulls_first))
        return true;
    return range->may_have_value &&
           (!range->has_range ||
            value_sort_word(bound->column->type, bound->order.descending ? range->max : range->min,
                            bound->order) <= word);
}

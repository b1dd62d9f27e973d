// exec/top_bound.c: comparing ranges with the bound.
#include "exec/top_bound.h"

void top_bound_connect(TopBound *bound, Slot *sink, const Expr *key, SortOrder order) {
    const Plan *scan = plan_source_scan(plan_input(sink->plan), &key);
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

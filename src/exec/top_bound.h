// exec/top_bound.h: how far down its order a top-n still wants rows, for the scan that feeds it to skip the
// rest.
#pragma once
#include "exec/operator.h"

typedef struct TopBound {
    const Expr *column; // the scan's, which is the first key
    SortOrder order;
    atomic_uint_fast64_t word; // as vector_sort_words() gives it; no row with a greater one is wanted
} TopBound;

// Gives the bound to the scan in the pipeline of `sink` whose column `key` is, if there is one.
void top_bound_connect(TopBound *bound, Slot *sink, const Expr *key, SortOrder order);
// `key` has one row, and no row after it is wanted. From any thread.
void top_bound_tighten(TopBound *bound, const Vector *key, Arena *scratch);
bool top_bound_may_match(const TopBound *bound, const ValueRange *range);

// exec/operators/scan.c. Does nothing unless the slot is a scan's.
void scan_heed_bound(Slot *slot, const TopBound *bound);

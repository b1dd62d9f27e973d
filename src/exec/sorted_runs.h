// exec/sorted_runs.h: a sink that sorts its rows, or keeps the first of them, on all threads and perhaps on
// disk.
#pragma once
#include "exec/operator.h"

typedef struct SortSlot SortSlot;

typedef struct Sorting {
    ExprList exprs; // over the node's input: the keys, then the rest that is kept
    uint32_t key_count;
    const SortOrder *orders;
    int64_t count; // of the rows that are wanted, or NO_LIMIT
} Sorting;

// Of distinct keys. `*channels` gets where each of `wanted` is among the expressions.
Sorting sorting_of(Arena *arena, ExprList keys, const SortOrder *orders, ExprList wanted,
                   uint32_t **channels);
// Adds a pipeline that `reader` waits for.
SortSlot *compile_sorted_runs(Compiler *compiler, Pipeline *reader, const Plan *plan, Sorting sorting);
// The next rows in order, for one driver; or none yet, with MORE.
Step sorted_runs_read(SortSlot *slot, Operator *op, const Page **out);
// Whether the long strings that it gives last as long as the slot.
bool sorted_runs_keep_strings(const SortSlot *slot);
uint64_t sorted_runs_row_count(const SortSlot *slot);

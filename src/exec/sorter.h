// exec/sorter.h: sorts rows, or keeps the first of them, on any number of drivers and perhaps on disk.
// Each driver adds its rows through a writer. Once all have finished, phases of jobs merge the runs that they
// made until they are few enough. One driver then reads the result, and others may merge ahead of it.
#pragma once
#include "exec/top_bound.h"

typedef struct Sorting {
    ExprList exprs; // over the node's input: the keys, then the rest that is kept
    uint32_t key_count;
    const SortOrder *orders;
    int64_t count; // of the rows that are wanted, or NO_LIMIT
} Sorting;

// Of distinct keys. `*channels` gets where each of `wanted` is among the expressions.
Sorting sorting_of(Arena *arena, ExprList keys, const SortOrder *orders, ExprList wanted,
                   uint32_t **channels);

typedef struct Sorter Sorter;
typedef struct RunWriter RunWriter;

// `bound` is told of the last row that is wanted so far; it may be NULL if all are.
Sorter *sorter_create(Arena *arena, Sorting sorting, TopBound *bound);
// `arena` is the operator's or a child of it, and lasts until the result has been read.
RunWriter *run_writer_create(Sorter *sorter, Operator *op, Arena *arena);
// The page has a column for each of the sorting's expressions.
MUST_USE bool run_writer_add(RunWriter *writer, const Page *page);
MUST_USE bool run_writer_finish(RunWriter *writer);

// Through any one writer, while no job runs. No jobs end the merging.
MUST_USE bool sorter_next_phase(RunWriter *writer, uint32_t *job_count);
MUST_USE bool sorter_run_job(RunWriter *writer, uint32_t job);
// Merges rows that the reader will soon want, on another driver.
Step sorter_merge_ahead(Sorter *sorter, Operator *op);
// The next rows in order; or none yet, with MORE or BLOCKED.
Step sorter_read(Sorter *sorter, Operator *op, const Page **out);
// Whether the long strings that it gives last as long as the writers.
bool sorter_keeps_strings(const Sorter *sorter);
uint64_t sorter_row_count(const Sorter *sorter);

// exec/operators/sort.c. A sink in a new pipeline, which `reader` waits for, and perhaps a helper to merge
// ahead.
Sorter *compile_sorter(Compiler *compiler, Pipeline *reader, const Plan *plan, Sorting sorting);

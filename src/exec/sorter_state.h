// exec/sorter_state.h: what a sorter's two files share.
#pragma once
#include "exec/sorter.h"
#include "exec/spill.h"

typedef struct Run {
    RowBuffer *rows;       // NULL once spilled
    SpilledPages spilled;  // then these
    RowBuffer *first_rows; // the keys of each page's first row
    uint64_t row_count;
} Run;

typedef LIST(Run *) Runs;

// Runs, and the file that they spill to. A pass that merges them to disk makes the next generation.
typedef struct Generation {
    Arena *arena;
    SpillFile *file;
} Generation;

struct RunWriter {
    Sorter *sorter;
    Operator *op;
    Generation runs, merged;
    RowBuffers *pending; // one buffer
    Runs closed;
    size_t closed_bytes;     // of those in memory
    const Vector *threshold; // top-n: the first key of the last row that is needed so far
};

struct Sorter {
    Sorting sorting;
    TypeList types, key_types;
    TopBound *bound;
    atomic_uint run_count;
    atomic_bool has_spilled;
    pthread_mutex_t lock; // while writers finish
    Arena *arena, *pass_arena;
    LIST(RunWriter *) writers;
    Runs runs;
    uint64_t row_count;
    enum { SORTER_COLLECTING, SORTER_MERGING_TO_DISK, SORTER_READING } state;
    LIST(struct Batch *) batches;       // of the pass; none if there is one run, which is read as it is
    uint32_t most_held_batches;         // from the one that is being read on
    atomic_uint next_merged, next_read; // batches; the second may be a page of the one run
    uint32_t read_rows;                 // of that batch
    int64_t rows_left;
};

// exec/sorted_runs.c
void generation_begin(Generation *generation, Operator *op); // and forgets the runs that it had
Run *run_create(const Sorter *sorter, Arena *arena);
// Appends sorted rows to a run on disk.
MUST_USE bool run_spill_rows(Run *run, const RowBuffer *rows, SpillFile *file, Operator *op);

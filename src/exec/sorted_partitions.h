// exec/sorted_partitions.h: rows divided by some keys and sorted by more, for operators that need whole
// partitions. A sink divides the rows by hash, and may spill them. Its readers then claim a few hash ranges
// each, and sort those in the cache: a batch holds many partitions, and every row of each.
// Without keys to divide by there is one batch, which all threads sort together.
#pragma once
#include "exec/partitioner.h"
#include "exec/sorted_runs.h"

typedef struct SortedPartitions SortedPartitions;

// Adds a pipeline that `reader` waits for, for a node with a window's keys. `wanted` is what else the reader
// needs, and `*channels` gets where a batch has each of them.
SortedPartitions *compile_sorted_partitions(Compiler *compiler, Pipeline *reader, const Plan *plan,
                                            ExprList wanted, uint32_t **channels);

typedef struct SortedBatch {
    Arena *arena; // dies with the batch
    const RowBuffer *rows;
    // Rows that are the same in all keys are peers. Both arrays have one more item, for the end.
    const uint32_t *peer_starts;     // the first row of each group of peers
    const uint32_t *partition_peers; // the first such group of each partition
    uint32_t partition_count;
    // While it is being loaded:
    RowBuffer *unsorted;
    PartitionReader reader;
} SortedBatch;

// Start with `{.arena = arena_child(op->arena)}`, and call it with `rows` set to NULL until that is set: it
// takes a step at a time. DONE when no batch is left.
Step sorted_batch_next(SortedPartitions *partitions, SortedBatch *batch, Operator *op);

// exec/sorted_partitions.h: rows divided by some keys and sorted by more, for operators that need whole
// partitions. A sink divides the rows by hash, and may spill them. Its readers then claim a few hash ranges
// each, and sort those in the cache: a batch holds many partitions, and every row of each.
// Without keys to divide by there is one batch, which all threads sort together. A batch that outgrows memory
// is sorted on disk, and then paged.
#pragma once
#include "exec/partition_walk.h"
#include "exec/sorter.h"

typedef struct SortedPartitions {
    Sorting sorting;
    TypeList types;
    uint32_t partition_count, *key_channels;
    uint32_t peer_key_count;   // all keys, or just the partition's if nobody asks for peers
    TypeList wanted_types;     // of a batch's columns,
    uint32_t *wanted_channels; // and where the sorting has them
    Sorter *whole;             // or else:
    Partitioners partitioners;
    atomic_uint next_range;
} SortedPartitions;

// Adds a pipeline that `reader` waits for, for a node with a window's keys. `wanted` is what the reader
// needs, and `*channels` gets where a batch has each of them.
SortedPartitions *compile_sorted_partitions(Compiler *compiler, Pipeline *reader, const Plan *plan,
                                            ExprList wanted, bool finds_peers, uint32_t **channels);

// exec/sorted_batch.c
typedef struct SortedBatch {
    Arena *arena; // dies with the batch
    const RowBuffer *rows;
    // Rows that are the same in the first `peer_key_count` keys are peers. Both arrays have one more item,
    // for the end.
    uint32_t *peer_starts;     // the first row of each group of peers
    uint32_t *partition_peers; // the first such group of each partition
    uint32_t partition_count;
    struct BatchLoader *loader;
} SortedBatch;

void sorted_batch_open(SortedBatch *batch, SortedPartitions *partitions, Operator *op);
// Sets `rows` to NULL, and takes a step towards the next batch, which sets it again. DONE when none is left.
Step sorted_batch_next(SortedBatch *batch);

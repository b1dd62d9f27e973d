// exec/partitioner.h: one driver's rows, divided by the high bits of their keys' hash.
// A partition is the unit of parallel work and of spill. Rows gather in a batch, which is then reordered by
// partition as a whole, so that there is no half-empty buffer for each partition.
#pragma once
#include "exec/spill.h"

enum { PARTITION_BITS = 8, PARTITION_COUNT = 1 << PARTITION_BITS };

typedef struct Partitioner Partitioner;
typedef LIST(Partitioner *) Partitioners;

// Lasts as long as the operator. `key_channels` is borrowed.
Partitioner *partitioner_create(Operator *op, TypeList types, const uint32_t *key_channels,
                                uint32_t key_count);
// Spills when memory is short.
MUST_USE bool partitioner_add(Partitioner *partitioner, const Page *page, Arena *scratch, Error *err);
// Ends the adding, and appends it to a list of its slot's. From then on any thread may read.
MUST_USE bool partitioner_publish(Partitioner *partitioner, bool spill_all, Partitioners *list);

typedef struct PartitionRange {
    uint32_t first, end;
} PartitionRange;

// Takes the next partitions from `*next`: at least one, and about `bytes` in all. Empty at the end.
PartitionRange partitions_claim(Partitioners partitioners, atomic_uint *next, size_t bytes);

uint32_t partitions_row_count(Partitioners partitioners, PartitionRange range); // it saturates

// Start as `{partitioners, range}`.
typedef struct PartitionReader {
    Partitioners partitioners;
    PartitionRange range;
    uint32_t partitioner, run, row, spilled_partition, spilled_page;
} PartitionReader;

// `*page` has flat vectors, and is NULL at the end.
MUST_USE bool partition_read(PartitionReader *reader, Arena *arena, const Page **page, Error *err);

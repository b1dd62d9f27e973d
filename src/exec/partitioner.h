// exec/partitioner.h: one driver's rows, divided by the high bits of their keys' hash.
// A partition is the unit of parallel work and of spill. Rows gather in a batch, which is then reordered by
// partition as a whole, so that there is no half-empty buffer for each partition.
#pragma once
#include "exec/key_filter.h"
#include "exec/spill.h"

enum { PARTITION_BITS = 8, PARTITION_COUNT = 1 << PARTITION_BITS };

typedef struct Partitioner Partitioner;
typedef LIST(Partitioner *) Partitioners;

// Lasts as long as the operator. `key_channels` is borrowed.
Partitioner *partitioner_create(Operator *op, TypeList types, const uint32_t *key_channels,
                                uint32_t key_count);
// For the rows of one of `parent`'s partitions, by the next bits. `arena` is a child of the operator's.
Partitioner *partitioner_create_finer(Operator *op, Arena *arena, const Partitioner *parent);
// Spills when memory is short.
MUST_USE bool partitioner_add(Partitioner *partitioner, const Page *page, Arena *scratch, Error *err);
// Ends the adding. From then on any thread may read.
MUST_USE bool partitioner_finish(Partitioner *partitioner, bool spill_all);
// The same, and appends it to a list of its slot's.
MUST_USE bool partitioner_publish(Partitioner *partitioner, bool spill_all, Partitioners *list);

typedef struct PartitionRange {
    uint32_t first, end;
} PartitionRange;

// These take the finished partitioners of one kind of rows, of which there is at least one.
bool partitions_have_keys(Partitioners partitioners); // without, all rows are in one partition
size_t partitions_size_bytes(Partitioners partitioners, PartitionRange range);
uint64_t partitions_row_count(Partitioners partitioners, PartitionRange range);
KeySummary partitions_summarize(Partitioners partitioners, uint32_t key);
// Takes the next partitions from `*next`: at least one, and about `bytes` in all. Empty at the end.
PartitionRange partitions_claim(Partitioners partitioners, atomic_uint *next, size_t bytes);

// Start as `{partitioners, range, .disk.buffer = buffer}`.
typedef struct PartitionReader {
    Partitioners partitioners;
    PartitionRange range;
    SpillReader disk;
    uint32_t partitioner, spilled_run, run, row;
} PartitionReader;

// `*page` has flat vectors, lasts until the next call, and is NULL at the end. The rows of one partitioner
// and partition keep their order.
MUST_USE bool partition_read(PartitionReader *reader, Arena *arena, const Page **page, Error *err);

// exec/partition_walk.h: one driver's way through partitions that it shares with others, in pieces that fit
// in memory. A piece is a few small partitions. One that is too large is divided again by more bits of the
// hash, until it fits or that no longer helps, as with a very frequent key.
#pragma once
#include "exec/partitioner.h"

typedef struct PartitionWalk PartitionWalk;

// `rows` must fit, in pieces of about `wanted_bytes`. `others`, unless NULL, are divided alike and only pass
// by, as a join's left rows do. All drivers share `*next`. The lists must be complete at the first step.
PartitionWalk *partition_walk_create(Operator *op, const Partitioners *rows, const Partitioners *others,
                                     atomic_uint *next, size_t wanted_bytes);

typedef struct Piece {
    bool is_ready; // otherwise take another step
    bool is_large; // it is beyond the operator's allowance all the same
    uint64_t row_count;
} Piece;

// A step towards the next piece. DONE when none is left.
Step partition_walk_advance(PartitionWalk *walk, Piece *piece);
// As partition_read() does: the piece's rows, and after their end the others'.
MUST_USE bool partition_walk_read(PartitionWalk *walk, Arena *arena, const Page **page);

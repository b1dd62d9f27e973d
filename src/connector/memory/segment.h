// connector/memory/segment.h: a table's rows, as a chain of immutable segments from newest to oldest.
// Each segment holds a reference to the one before it, so one reference to the newest is a snapshot.
#pragma once
#include "column/packed.h"
#include "connector/memory/sketch.h"
#include "vector/row_buffer.h"

typedef struct Segment {
    Block memory; // holds this header and the columns
    atomic_size_t references;
    struct Segment *older;
    uint32_t row_count, block_count;
    const PackedColumn *columns[];
} Segment;

// Both take NULL, the empty chain.
Segment *segment_retain(Segment *segment);
void segment_release(Segment *segment);
// Puts `newer`, which nobody shares, on top of `older`. The result has both references.
Segment *segments_join(Segment *older, Segment *newer);
// Rewrites the newest segments as one if they are small, so that small writes leave few. Each row is
// rewritten a logarithmic number of times. Trades the reference for one to the result; without the memory,
// that is the same chain.
Segment *segments_compact(Segment *newest, TypeList types, Budget *scratch_budget);

typedef struct SegmentWriter SegmentWriter;

// Segments are charged to `budget`, and die with `arena` unless they are taken. `sketches` may be NULL.
SegmentWriter *segment_writer_create(Arena *arena, TypeList types, Budget *budget, Sketch *sketches);
MUST_USE bool segment_writer_append(SegmentWriter *writer, const Page *page, Error *err);
// Hands over the chain of all that was appended.
MUST_USE bool segment_writer_finish(SegmentWriter *writer, Segment **out, Error *err);

// adbc/bound.h: the Arrow data that is bound to a statement, read once, as batches or as rows of parameters.
// Only the program's own thread calls its stream or releases its batches: R allows no other, and Python's
// lock may be held by one that waits for ours.
#pragma once
#include "query/attachments.h"
#include "vector/arrow_import.h"

typedef struct BoundData {
    Arena *arena, *scratch;
    const ArrowField *root;
    ArrowArrayStream stream; // holds nothing once it has ended
    ArrowArray batch;        // that has not been taken
    int64_t row;             // the next of `batch`, as parameters
} BoundData;

// These take over their arguments, even if they fail.
MUST_USE BoundData *adbc_bind_batch(ArrowArray *batch, ArrowSchema *schema, Error *err);
MUST_USE BoundData *adbc_bind_stream(ArrowArrayStream *stream, Error *err);
void adbc_bound_destroy(BoundData *bound); // takes NULL

// The next batch that has rows, for the caller to release; it holds nothing at the end.
MUST_USE bool adbc_bound_take_batch(BoundData *bound, ArrowArray *out, Error *err);
// These give `out` parameters that last until the next call: the next row, or nulls of the columns' types.
MUST_USE bool adbc_bound_next_row(BoundData *bound, Attachments *out, bool *found, Error *err);
void adbc_bound_nulls(BoundData *bound, Attachments *out);

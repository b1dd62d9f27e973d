// adbc/feed.h: bound Arrow data as a table that is scanned once.
// The program's thread pumps batches in, a few ahead of the drivers, which convert them.
#pragma once
#include "adbc/bound.h"
#include "adbc/operation.h"

typedef struct Feed Feed;

// Reads the first batches. It dies with `owner`, which must be after its queries have been closed, and before
// `bound` and `operation` do. Column i is named "c" and i.
MUST_USE Feed *adbc_feed_create(Arena *owner, BoundData *bound, Operation *operation, Error *err);
// Runs a statement that reads it as ATTACHED_TABLE, and gives its count.
MUST_USE bool adbc_feed_run(Feed *feed, Text sql, int64_t *changed_rows, Error *err);
// Whether no statement has begun to read it, so that another can.
bool adbc_feed_is_whole(const Feed *feed);

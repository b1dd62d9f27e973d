// connector/files/prepare.h: all that comes before the first row of a split, and may block.
#pragma once
#include "connector/files/cached_part.h"
#include "connector/files/scan.h"

typedef struct BoundColumn {
    enum { BOUND_READ, BOUND_CONSTANT, BOUND_POSITION } kind;
    const Type *type;
    Value value; // the constant
} BoundColumn;

// It may pass from thread to thread.
typedef struct PreparedSplit {
    FetchedSplit fetched; // filled in only by split_prepare_remote()
    Arena *arena;         // its own, which holds all of this
    SplitPlan plan;
    LIST(CachedPart *) parts; // none if no row can match, and then what follows may be missing
    File *source;
    FileScan scan;        // for any of the parts; its columns are the engine's, then those only tested
    BoundColumn *columns; // likewise
    uint32_t *tested;     // for each column of the plan's test, its place among those
    Pruner pruner;        // passes on to the engine's
    const Pruner *outer;
} PreparedSplit;

// From any thread. The caller destroys the result's arena, before the table's. It keeps nothing of `split`.
MUST_USE PreparedSplit *split_prepare(const FileTable *table, const Scan *scan, const Split *split,
                                      Budget *budget, Error *err);

// fetch.c: as SplitFetching has them.
bool split_is_remote(const Table *table, const Split *split);
MUST_USE FetchedSplit *split_prepare_remote(const Table *table, const Scan *scan, const Split *split,
                                            size_t most_bytes, Budget *budget, Error *err);
MUST_USE bool split_fetch(FetchedSplit *split, Error *err);

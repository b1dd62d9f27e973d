// storage/fetched_file.h: a remote file of which chosen ranges are brought into memory ahead of its reader.
#pragma once
#include "storage/storage.h"

typedef struct ByteRange {
    uint64_t offset, size_bytes;
} ByteRange;
typedef LIST(ByteRange) ByteRanges;

// For one thread at a time. Reading other bytes works too, but waits.
typedef struct FetchedFile {
    File file;
    size_t planned_bytes; // what fetched_file_load() will hold
    bool is_partial;      // some of the ranges did not fit
} FetchedFile;

// Chooses the requests, for at most `most_bytes`. The ranges may overlap and come in any order; it sorts
// them.
FetchedFile *fetched_file_plan(File *source, ByteRanges ranges, size_t most_bytes, Arena *arena);
// Makes those requests, many at once, and waits.
MUST_USE bool fetched_file_load(FetchedFile *file, Error *err);

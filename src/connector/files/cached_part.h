// connector/files/cached_part.h: reads a part of a file through the data cache.
// The cache holds single columns of a part in the compact form. A column gets there when a second query needs
// a row of it; until then, and if there is no room, it comes from the format's reader.
#pragma once
#include "column/packed.h"
#include "format/format.h"

typedef struct CachedPart {
    FileScan uncached;     // what is left for the format's reader
    bool is_whole;         // nothing is
    uint32_t wanted_count; // of the columns that are to be cached
    // The batch. It is counted in the file, or else in the part if its format does not count rows.
    uint64_t position;
    uint32_t row_count;
    uint64_t filled_bytes; // read from storage for the cache

    FileScan scan;
    struct PartColumn *columns; // NULL if the cache is not used
    Pruner pruner;              // the reader's
    uint64_t query_tag;
    Arena *arena;
    FileReader *reader;
    File *source;
} CachedPart;

// Looks the scan's columns up, which stay in use while `arena` lasts. NULL if they show that no row matches.
CachedPart *cached_part_open(const FileScan *scan, uint64_t query_tag, Arena *arena);
// These work as a FileReader's do.
MUST_USE bool cached_part_start(CachedPart *part, FileReader *reader, File *source, Error *err);
MUST_USE bool cached_part_next(CachedPart *part, Error *err);
MUST_USE Vector *cached_part_load(CachedPart *part, uint32_t column, Rows rows, Arena *arena, Error *err);

// connector/files/fetch.c: brings the bytes that a remote split's reader will want into memory.
#include "connector/files/prepare.h"

bool split_is_remote(const Table *table, const Split *split) {
    return split->location && storage_is_remote(((const FileTable *)table)->storage, split->location);
}

static bool plan_requests(PreparedSplit *split, size_t most_bytes, Error *err) {
    const Format *format = split->scan.file->format;
    ByteRanges ranges = {0};
    uint64_t text_bytes = 0;  // a text format names only the start of a long stream
    bool fills_cache = false; // with whole columns, of which pruning may want less
    FOR_EACH (part, split->parts) {
        const FileScan *scan = &part->uncached;
        fills_cache |= part->wanted_count > 0;
        if (part->is_whole)
            continue;
        text_bytes +=
            format->counts_rows ? 0 : MIN(scan->part.count, split->source->size_bytes - scan->part.first);
        TRY(!format->ranges || format->ranges(scan, split->source, split->arena, &ranges, err));
    }
    FetchedFile *file = fetched_file_plan(split->source, ranges, most_bytes, split->arena);
    split->source = &file->file;
    split->fetched.size_bytes = file->planned_bytes;
    split->fetched.may_wait =
        file->is_partial || !format->ranges || fills_cache || text_bytes > file->planned_bytes;
    return true;
}

FetchedSplit *split_prepare_remote(const Table *table, const Scan *scan, const Split *split,
                                   size_t most_bytes, Budget *budget, Error *err) {
    PreparedSplit *prepared = split_prepare((const FileTable *)table, scan, split, budget, err);
    TRY(prepared);
    prepared->fetched.arena = prepared->arena;
    if (!prepared->parts.count || !prepared->source->is_remote || plan_requests(prepared, most_bytes, err))
        return &prepared->fetched;
    arena_destroy(prepared->arena);
    return NULL;
}

bool split_fetch(FetchedSplit *split, Error *err) {
    return !split->size_bytes || fetched_file_load((FetchedFile *)((PreparedSplit *)split)->source, err);
}

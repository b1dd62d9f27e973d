// format/parquet/prune.c: asking a scan's pruner about a row group, from what is cheapest to know to what is
// dearest.
#include "format/parquet/prune.h"
#include "format/parquet/statistics.h"
#include "format/widen.h"

enum {
    // About what arrives in the time of a round trip. Less is fetched without first waiting for an index.
    LEAST_REMOTE_BYTES = 4 << 20,
    LEAST_GAP_ROWS = PAGE_ROWS / 8, // skipping fewer saves less than the short batches cost
};

// A column that the pruner has conditions on.
typedef struct Filtered {
    uint32_t position; // in the scan
    const ParquetColumn *column;
    ColumnChunk chunk;
    ValueRange range;
} Filtered;

static bool may_match(const FileScan *scan, const Filtered *filtered, ValueRange range, Arena *arena) {
    range =
        format_convert_range(arena, range, filtered->column->type, scan->columns[filtered->position].type);
    return scan->pruner->may_match(scan->pruner, filtered->position, &range);
}

static bool indexes_pay(const ParquetFile *file, Leaves leaves, uint32_t group, bool *pay, Error *err) {
    uint64_t size_bytes = 0;
    for (uint32_t i = 0; file->is_remote && i < leaves.count; i++) {
        ColumnChunk chunk;
        TRY(parquet_chunk(file, group, leaves.items[i]->column, &chunk, err));
        size_bytes += chunk.end - chunk.start;
    }
    *pay = !file->is_remote || size_bytes >= LEAST_REMOTE_BYTES;
    return true;
}

static bool prune_by_bloom(const FileScan *scan, const Filtered *filtered, ParquetInput *input, Arena *arena,
                           RowRanges *ranges, Error *err) {
    BloomFilter filter = {
        .input = input, .column = filtered->column, .stored = filtered->chunk.bloom_filter, .err = err};
    ValueRange range = filtered->range;
    range.may_contain = bloom_may_contain;
    range.context = &filter;
    if (filter.stored.offset && !may_match(scan, filtered, range, arena))
        ranges->count = 0;
    return !filter.failed;
}

static void add_range(Arena *arena, RowRanges *ranges, RowRange range) {
    if (ranges->count && range.first < ranges->items[ranges->count - 1].end + LEAST_GAP_ROWS)
        ranges->items[ranges->count - 1].end = range.end;
    else
        LIST_PUSH(arena, ranges, range);
}

static bool prune_by_pages(const FileScan *scan, const Filtered *filtered, ParquetInput *input,
                           uint32_t group, Arena *arena, RowRanges *ranges, Error *err) {
    PageLocations locations = {0};
    ChunkStatistics *pages = NULL;
    if (filtered->chunk.column_index.size_bytes)
        TRY(index_read_locations(input, group, &filtered->chunk, arena, &locations, err));
    if (locations.count > 1)
        TRY(index_read_statistics(input, &filtered->chunk, locations, arena, &pages, err));
    if (!pages)
        return true;
    RowRanges kept = {0};
    FOR_EACH (range, *ranges) {
        for (const PageLocation *page = index_find_page(locations, range.first); page->first_row < range.end;
             page++) {
            ValueRange values =
                statistics_range(input->file, filtered->column, &pages[page - locations.items],
                                 page[1].first_row - page->first_row, false, arena);
            if (may_match(scan, filtered, values, arena))
                add_range(arena, &kept,
                          (RowRange){MAX(range.first, page->first_row), MIN(range.end, page[1].first_row)});
            TRY(budget_check(arena_budget(arena), err));
        }
    }
    *ranges = kept;
    return true;
}

bool prune_group(const FileScan *scan, Leaves leaves, ParquetInput *input, uint32_t group, Arena *arena,
                 RowRanges *out, Error *err) {
    const ParquetFile *file = input->file;
    const RowGroup *rows = &file->groups[group];
    *out = (RowRanges){0};
    LIST(Filtered) indexed = {0};
    for (uint32_t i = 0; i < scan->column_count; i++) {
        const Projection *wanted = &scan->columns[i];
        const ParquetColumn *column =
            scan->pruner->filtered[i] ? parquet_flat_column(file, wanted->source, wanted->type) : NULL;
        if (!column)
            continue;
        Filtered filtered = {.position = i, .column = column};
        TRY(parquet_chunk(file, group, column, &filtered.chunk, err));
        filtered.range =
            statistics_range(file, column, &filtered.chunk.statistics, rows->row_count, false, arena);
        if (!may_match(scan, &filtered, filtered.range, arena))
            return true;
        if (filtered.chunk.bloom_filter.offset || filtered.chunk.column_index.size_bytes)
            LIST_PUSH(arena, &indexed, filtered);
    }
    ColumnChunk first;
    TRY(parquet_chunk(file, group, NULL, &first, err)); // confirms the row count, in case no column is loaded
    LIST_PUSH(arena, out,
              (RowRange){MAX(scan->part.first, rows->first_row) - rows->first_row,
                         MIN(scan->part.first + scan->part.count - rows->first_row, rows->row_count)});
    bool pay = false;
    TRY(!indexed.count || indexes_pay(file, leaves, group, &pay, err));
    for (uint32_t i = 0; pay && out->count && i < indexed.count; i++)
        TRY(prune_by_bloom(scan, &indexed.items[i], input, arena, out, err));
    for (uint32_t i = 0; pay && out->count && i < indexed.count; i++)
        TRY(prune_by_pages(scan, &indexed.items[i], input, group, arena, out, err));
    return true;
}

// connector/memory/snapshot.c: statistics, splits and scans of a table's rows at one moment.
#include "connector/memory/entry.h"

enum { SPLIT_ROWS = 16 * PAGE_ROWS };

typedef struct Snapshot {
    Table table;
    Entry *entry;
    const Segment **segments; // oldest first
    uint32_t segment_count;
    uint64_t row_count;
} Snapshot;

// A block of the snapshot. A split is `count` blocks from block `first` of segment `part` on.
typedef struct Position {
    uint32_t segment, block;
} Position;

static void advance(const Snapshot *snapshot, Position *at) {
    if (++at->block == snapshot->segments[at->segment]->block_count)
        *at = (Position){at->segment + 1, 0};
}

static uint32_t rows_in(const Snapshot *snapshot, Position at) {
    return packed_block_rows(snapshot->segments[at.segment]->columns[0], at.block);
}

static bool row_count(Table *table, double *count, UNUSED Error *err) {
    *count = (double)((Snapshot *)table)->row_count;
    return true;
}

static bool column_statistics(Table *table, uint32_t column, ColumnStatistics *out, UNUSED Error *err) {
    const Snapshot *snapshot = (Snapshot *)table;
    const Type *type = table->columns.items[column].type;
    ColumnSummary total = {0};
    for (uint32_t i = 0; i < snapshot->segment_count; i++) {
        const ColumnSummary *summary = packed_summary(snapshot->segments[i]->columns[column]);
        value_range_merge(type, &total.range, &summary->range);
        total.null_count += summary->null_count;
        total.text_bytes += summary->text_bytes;
    }
    StoredTable *stored = snapshot->entry->rows;
    pthread_mutex_lock(&stored->lock);
    double distinct = sketch_estimate(&stored->sketches[column]); // may count later rows too
    pthread_mutex_unlock(&stored->lock);
    double values = (double)(snapshot->row_count - total.null_count);
    *out = (ColumnStatistics){.distinct_count = MIN(distinct, values),
                              .null_fraction = (double)total.null_count / (double)MAX(snapshot->row_count, 1),
                              .average_bytes = type->layout == LAYOUT_STR
                                                   ? (double)total.text_bytes / MAX(values, 1)
                                                   : out->average_bytes,
                              .has_range = total.range.has_range,
                              .range_is_certain = total.range.has_range,
                              .min = total.range.min,
                              .max = total.range.max};
    return true;
}

typedef struct BlockSplits {
    SplitSource source;
    const Snapshot *snapshot;
    Position next;
} BlockSplits;

static bool next_split(SplitSource *source, Split *split, bool *found, UNUSED Error *err) {
    BlockSplits *splits = (BlockSplits *)source;
    const Snapshot *snapshot = splits->snapshot;
    *split = (Split){.part = splits->next.segment, .first = splits->next.block};
    for (uint32_t rows = 0; rows < SPLIT_ROWS && splits->next.segment < snapshot->segment_count;
         split->count++) {
        rows += rows_in(snapshot, splits->next);
        advance(snapshot, &splits->next);
    }
    *found = split->count > 0;
    return true;
}

static SplitSource *list_splits(const Table *table, Arena *arena, UNUSED Error *err) {
    BlockSplits *splits = ARENA_NEW(arena, BlockSplits);
    *splits = (BlockSplits){.source = {.next = next_split}, .snapshot = (const Snapshot *)table};
    return &splits->source;
}

typedef struct BlockReader {
    PageSource source;
    const Snapshot *snapshot;
    Scan scan;
    Position current, next;
    uint64_t blocks_left;
} BlockReader;

static const PackedColumn *current_column(const BlockReader *reader, uint32_t column) {
    return reader->snapshot->segments[reader->current.segment]->columns[reader->scan.columns[column]];
}

static bool open_split(PageSource *source, const Split *split, UNUSED Error *err) {
    BlockReader *reader = (BlockReader *)source;
    reader->next = (Position){(uint32_t)split->part, (uint32_t)split->first};
    reader->blocks_left = split->count;
    return true;
}

static bool current_may_match(const BlockReader *reader) {
    const Pruner *pruner = reader->scan.pruner;
    for (uint32_t i = 0; i < reader->scan.column_count; i++)
        if (pruner->filtered[i] &&
            !pruner->may_match(pruner, i,
                               packed_block_range(current_column(reader, i), reader->current.block)))
            return false;
    return true;
}

static bool next_block(PageSource *source, uint32_t *count, UNUSED Error *err) {
    BlockReader *reader = (BlockReader *)source;
    for (*count = 0; !*count && reader->blocks_left; reader->blocks_left--) {
        reader->current = reader->next;
        advance(reader->snapshot, &reader->next);
        if (current_may_match(reader))
            *count = rows_in(reader->snapshot, reader->current);
    }
    return true;
}

static Vector *load_column(void *source, uint32_t column, Rows rows, Arena *arena, UNUSED Error *err) {
    const BlockReader *reader = source;
    const Type *type = reader->snapshot->table.columns.items[reader->scan.columns[column]].type;
    return packed_load(current_column(reader, column), type, reader->current.block, rows, arena);
}

static PageSource *read_table(const Table *table, const Scan *scan, Arena *arena, UNUSED Error *err) {
    BlockReader *reader = ARENA_NEW(arena, BlockReader);
    *reader = (BlockReader){.source = {.open = open_split, .next = next_block, .load = load_column},
                            .snapshot = (const Snapshot *)table,
                            .scan = *scan};
    return &reader->source;
}

static void release_segments(void *newest) { segment_release(newest); }

Table *snapshot_create(Entry *entry, Arena *arena) {
    static const TableOps ops = {row_count, column_statistics, list_splits, read_table, NULL, NULL};
    Snapshot *snapshot = ARENA_NEW(arena, Snapshot);
    *snapshot = (Snapshot){.table = entry->definition, .entry = entry};
    arena_defer(arena, entry_release, entry_retain(entry));
    StoredTable *table = entry->rows;
    if (!table)
        return &snapshot->table;
    pthread_mutex_lock(&table->lock);
    Segment *newest = segment_retain(table->newest);
    bool is_dropped = table->is_dropped;
    pthread_mutex_unlock(&table->lock);
    arena_defer(arena, release_segments, newest);
    if (is_dropped)
        return NULL;

    snapshot->table.ops = &ops;
    for (const Segment *segment = newest; segment; segment = segment->older) {
        snapshot->segment_count++;
        snapshot->row_count += segment->row_count;
    }
    snapshot->segments = ARENA_RAW(arena, const Segment *, snapshot->segment_count);
    for (uint32_t i = snapshot->segment_count; i--; newest = newest->older)
        snapshot->segments[i] = newest;
    return &snapshot->table;
}

Entry *snapshot_entry(const Table *snapshot) { return ((const Snapshot *)snapshot)->entry; }

const Segment *snapshot_rows(const Table *table) {
    const Snapshot *snapshot = (const Snapshot *)table;
    return snapshot->segment_count ? snapshot->segments[snapshot->segment_count - 1] : NULL;
}

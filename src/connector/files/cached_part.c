// connector/files/cached_part.c: fills the cache from a reader of its own, and serves batches from it.
// A cached column has a block for each batch that a reader gives without pruning. So a reader that prunes can
// lead the way, and each of its batches lies within one block.
#include "connector/files/cached_part.h"
#include "base/cache.h"
#include "connector/files/data_file.h"
#include "type/type_codec.h"

// A larger part would keep a thread for too long while it is packed.
enum { MOST_ROWS = 4 << 20, MOST_TEXT_BYTES = 64 << 20 };

typedef struct CachedColumn {
    const PackedColumn *packed; // NULL if there are no rows
    uint32_t block_count;
    uint64_t starts[]; // the position of each block, and the end
} CachedColumn;

typedef struct PartColumn {
    Text key; // empty if it is never cached
    const CachedColumn *cached;
    bool is_wanted, was_read;
    uint32_t block; // that holds the last batch
} PartColumn;

static bool suits_cache(const FileScan *scan) {
    const DataFile *file = scan->file;
    return file->cache_key.size &&
           (file->format->counts_rows
                ? scan->part.count <= MOST_ROWS
                : MIN(scan->part.count, file->size_bytes - scan->part.first) <= MOST_TEXT_BYTES);
}

static Text column_key(const FileScan *scan, Projection column, Arena *arena) {
    Codec codec = data_file_key(scan->file, 'C', arena);
    FilePart part = scan->part;
    CODEC_FIELD(&codec, part);
    CODEC_FIELD(&codec, column.source);
    type_codec(&codec, &column.type);
    return buffer_text(&codec.out);
}

static bool pass_on(const Pruner *pruner, uint32_t column, const ValueRange *range) {
    const Pruner *outer = CONTAINER_OF(pruner, const CachedPart, pruner)->scan.pruner;
    return outer->may_match(outer, column, range);
}

static bool may_match(const CachedPart *part, uint32_t column, const ValueRange *range) {
    return !part->scan.pruner->filtered[column] || pass_on(&part->pruner, column, range);
}

static uint32_t count_uncached(const CachedPart *part) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < part->scan.column_count; i++)
        count += part->scan.columns[i].source != NO_SOURCE && !part->columns[i].cached;
    return count;
}

// The batches of a text format depend on what is read, so the cache has all of the columns or serves none.
static void share_out(CachedPart *part) {
    uint32_t count = part->scan.column_count, cached_count = 0;
    Projection *left = arena_copy(part->arena, part->scan.columns, count * sizeof(Projection));
    bool *filtered = arena_copy(part->arena, part->scan.pruner->filtered, count);
    bool has_all = count_uncached(part) == 0;
    for (uint32_t i = 0; i < count; i++) {
        if (part->columns[i].cached && (has_all || part->scan.file->format->counts_rows)) {
            left[i].source = NO_SOURCE;
            filtered[i] = false;
            cached_count++;
        }
    }
    part->is_whole = has_all && cached_count;
    part->pruner.filtered = filtered;
    part->uncached.columns = left;
    part->uncached.pruner = &part->pruner;
}

CachedPart *cached_part_open(const FileScan *scan, uint64_t query_tag, Arena *arena) {
    CachedPart *part = ARENA_NEW(arena, CachedPart);
    *part = (CachedPart){.uncached = *scan,
                         .scan = *scan,
                         .pruner.may_match = pass_on,
                         .query_tag = query_tag,
                         .arena = arena};
    if (!query_tag || !suits_cache(scan))
        return part;
    part->columns = ARENA_ARRAY(arena, PartColumn, scan->column_count);
    for (uint32_t i = 0; i < scan->column_count; i++) {
        PartColumn *column = &part->columns[i];
        // A reader hands nested values over in their parts, which is faster than unpacking them.
        if (scan->columns[i].source == NO_SOURCE || type_is_nested(scan->columns[i].type))
            continue;
        column->key = column_key(scan, scan->columns[i], arena);
        column->cached = cache_find(column->key, query_tag, arena, &column->is_wanted);
        part->wanted_count += column->is_wanted;
        TRY(!column->cached ||
            (column->cached->packed && may_match(part, i, &packed_summary(column->cached->packed)->range)));
    }
    share_out(part);
    return part;
}

typedef struct Filling {
    ColumnPacker *packer;
    LIST(uint64_t) starts;
} Filling;

static const void *finish_column(void *context, Arena *arena, Error *err) {
    const Filling *filling = context;
    size_t starts_bytes = filling->starts.count * sizeof(uint64_t);
    CachedColumn *column = arena_try_alloc(arena, sizeof *column + starts_bytes, err);
    TRY(column);
    *column = (CachedColumn){.block_count = filling->starts.count - 1};
    memcpy(column->starts, filling->starts.items, starts_bytes);
    if (!column->block_count)
        return column;
    void *memory = arena_try_alloc(arena, packer_size_bytes(filling->packer), err);
    TRY(memory);
    column->packed = packer_finish(filling->packer, memory);
    return column;
}

// Packs the columns of `scan`, which are those at `places` in the part's.
static bool pack_columns(CachedPart *part, FileReader *reader, const FileScan *scan, const uint32_t *places,
                         Arena *arena, Error *err) {
    ColumnPacker **packers = ARENA_RAW(arena, ColumnPacker *, scan->column_count);
    for (uint32_t i = 0; i < scan->column_count; i++)
        packers[i] = packer_create(arena, scan->columns[i].type);
    Arena *scratch = arena_child(arena);
    Filling filling = {0};
    uint64_t end = 0, position;
    TRY(reader->open(reader, scan, part->source, err));
    for (uint32_t count;; end += count) {
        TRY(reader->next(reader, &count, &position, err));
        end = count && scan->file->format->counts_rows ? position : end;
        LIST_PUSH(arena, &filling.starts, end);
        if (!count)
            break;
        for (uint32_t i = 0; i < scan->column_count; i++) {
            arena_reset(scratch);
            const Vector *values = reader->load(reader, i, rows_all(count), scratch, err);
            TRY(values && packer_add(packers[i], values, scratch, err));
        }
    }
    for (uint32_t i = 0; i < scan->column_count; i++) {
        PartColumn *column = &part->columns[places[i]];
        filling.packer = packers[i];
        TRY(column->cached =
                cache_get(column->key, WHILE_THERE_IS_ROOM, finish_column, &filling, part->arena, err));
    }
    return true;
}

// Caches the wanted columns from `first` to `end`. What goes wrong may lie in rows that the query skips, or
// be a lack of memory that it can do without: so the columns are then left to the reader.
static void fill(CachedPart *part, uint32_t first, uint32_t end) {
    Budget *process = arena_budget(part->arena);
    while (process->parent)
        process = process->parent;
    Budget budget = {.parent = process, .limit_bytes = process->limit_bytes / 16};
    Arena *arena = arena_create(&budget);
    Projection *projections = ARENA_RAW(arena, Projection, end - first);
    uint32_t *places = ARENA_RAW(arena, uint32_t, end - first);
    Pruner none = {.filtered = ARENA_ARRAY(arena, bool, end - first)};
    FileScan scan = {part->scan.file, part->scan.part, projections, 0, &none};
    for (uint32_t i = first; i < end; i++) {
        if (part->columns[i].is_wanted) {
            part->columns[i].is_wanted = false;
            places[scan.column_count] = i;
            projections[scan.column_count++] = part->scan.columns[i];
        }
    }
    FileReader *reader = scan.file->format->reader_new(arena);
    (void)pack_columns(part, reader, &scan, places, arena, &(Error){0});
    part->filled_bytes += reader->physical_bytes;
    arena_destroy(arena);
}

bool cached_part_start(CachedPart *part, FileReader *reader, File *source, Error *err) {
    part->reader = reader;
    part->source = source;
    if (!part->scan.file->format->counts_rows && part->wanted_count &&
        part->wanted_count == count_uncached(part)) {
        fill(part, 0, part->scan.column_count);
        share_out(part);
    }
    return part->is_whole || reader->open(reader, &part->uncached, source, err);
}

static bool serves(const CachedPart *part, uint32_t column) {
    return part->columns && part->columns[column].cached &&
           (part->is_whole || part->scan.file->format->counts_rows);
}

// The block that holds `position`, which never goes back; past the last row, their count.
static uint32_t seek_block(PartColumn *column, uint64_t position) {
    const CachedColumn *cached = column->cached;
    while (column->block < cached->block_count && cached->starts[column->block + 1] <= position)
        column->block++;
    return column->block;
}

// To the nearest end of any column's block.
static void step_by_blocks(CachedPart *part) {
    part->position += part->row_count;
    part->row_count = PAGE_ROWS;
    for (PartColumn *column = part->columns; column < part->columns + part->scan.column_count; column++) {
        if (!column->cached)
            continue;
        part->position = MAX(part->position, column->cached->starts[0]);
        uint32_t next = MIN(seek_block(column, part->position) + 1, column->cached->block_count);
        part->row_count = (uint32_t)MIN(part->row_count, column->cached->starts[next] - part->position);
    }
}

static bool batch_may_match(CachedPart *part) {
    for (uint32_t i = 0; i < part->scan.column_count; i++) {
        PartColumn *column = &part->columns[i];
        TRY(!part->scan.pruner->filtered[i] || !serves(part, i) ||
            may_match(part, i,
                      packed_block_range(column->cached->packed, seek_block(column, part->position))));
    }
    return true;
}

bool cached_part_next(CachedPart *part, Error *err) {
    do {
        if (part->is_whole)
            step_by_blocks(part);
        else
            TRY(part->reader->next(part->reader, &part->row_count, &part->position, err));
    } while (part->row_count && part->columns && !batch_may_match(part));
    // Only now, so that a query which stops early does not make the next one read all of the part.
    for (uint32_t i = 0; !part->row_count && part->columns && i < part->scan.column_count; i++) {
        const PartColumn *column = &part->columns[i];
        if (column->key.size && !column->cached &&
            (column->was_read || !part->scan.file->format->counts_rows))
            cache_note(column->key, part->query_tag, part->arena);
    }
    return true;
}

Vector *cached_part_load(CachedPart *part, uint32_t place, Rows rows, Arena *arena, Error *err) {
    PartColumn *column = part->columns ? &part->columns[place] : NULL;
    if (column && column->is_wanted && part->scan.file->format->counts_rows)
        fill(part, place, place + 1);
    if (!serves(part, place)) {
        if (column)
            column->was_read = true;
        return part->reader->load(part->reader, place, rows, arena, err);
    }
    uint32_t block = seek_block(column, part->position),
             offset = (uint32_t)(part->position - column->cached->starts[block]);
    assert(offset + part->row_count <= packed_block_rows(column->cached->packed, block));
    if (offset) {
        uint32_t *index = ARENA_RAW(arena, uint32_t, rows.count);
        for (uint32_t i = 0; i < rows.count; i++)
            index[i] = offset + rows_at(rows, i);
        rows.index = index;
    }
    return packed_load(column->cached->packed, part->scan.columns[place].type, block, rows, arena);
}

// format/parquet/reader.c: cutting a file into parts, and stepping through the rows of one.
#include "format/parquet/reader.h"
#include "base/hash.h"
#include "format/parquet/prune.h"

enum {
    LEAST_PART_ROWS = 16 * PAGE_ROWS,   // row groups are put together until a part has this many
    LEAST_SHARE_ROWS = 256 * PAGE_ROWS, // each share of a row group decodes its dictionaries again
    LEAST_UNINDEXED_SHARES = 4,
    // How many parts of a file are enough for a machine's threads.
    INDEXED_PARTS = 64,
    UNINDEXED_PARTS = 16,
};

typedef struct ParquetReader {
    FileReader reader;
    FileScan scan;
    ParquetInput input;
    Arena *part_arena, *group_arena;
    LIST(ColumnReader *) pool;
    Assembly *columns;
    Leaves leaves;
    uint32_t next_group;
    RowRanges ranges;                // what is left of the group before that
    uint64_t group_start, batch_row; // in the file; in the group
    // A later part of the same row group goes on with the pages and dictionaries that are open.
    uint64_t file_identity, rows_passed;
} ParquetReader;

// The number of groups, if `row` is past the last.
static uint32_t group_of_row(const ParquetFile *file, uint64_t row) {
    uint32_t low = 0;
    for (uint32_t high = file->group_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (file->groups[middle].first_row + file->groups[middle].row_count <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Among how many parts a row group is shared; every node must find the same. Without an offset index each
// thread passes over all that comes before its parts, and would have to fetch it too if it were remote.
static uint64_t count_shares(const ParquetFile *file, uint32_t group) {
    uint64_t most = file->groups[group].row_count / LEAST_SHARE_ROWS;
    ColumnChunk chunk;
    Error ignored; // the reader meets it again
    if (most < 2 || !parquet_chunk(file, group, NULL, &chunk, &ignored))
        return 1;
    bool is_indexed = chunk.offset_index.size_bytes;
    if (!is_indexed && (file->is_remote || most < LEAST_UNINDEXED_SHARES))
        return 1;
    return MIN(most, MAX((is_indexed ? INDEXED_PARTS : UNINDEXED_PARTS) / file->group_count, 1));
}

bool parquet_next_part(const DataFile *base, FilePart *part) {
    const ParquetFile *file = (const ParquetFile *)base;
    *part = (FilePart){part->first + part->count, 0};
    for (uint32_t group = group_of_row(file, part->first);
         group < file->group_count && part->count < LEAST_PART_ROWS; group++) {
        const RowGroup *rows = &file->groups[group];
        uint64_t shares = count_shares(file, group),
                 left = rows->first_row + rows->row_count - part->first - part->count;
        part->count += MIN(left, round_up((rows->row_count + shares - 1) / shares, PAGE_ROWS));
    }
    return part->count > 0;
}

static bool has_group(const FileScan *scan, uint32_t group) {
    const ParquetFile *file = (const ParquetFile *)scan->file;
    return group < file->group_count && scan->part.count &&
           file->groups[group].first_row < scan->part.first + scan->part.count;
}

// A flat leaf passes a page by its header, but only the offset index lets one in a list pass it undecoded.
static bool uses_offsets(const ParquetFile *file, uint32_t group, const ParquetColumn *column,
                         RowRanges rows) {
    return rows.items[0].end - rows.items[0].first < file->groups[group].row_count ||
           (column->max_repetition && !file->is_remote);
}

static ByteRange with_read_ahead(const ColumnChunk *chunk, uint64_t start, uint64_t end) {
    return (ByteRange){start, MIN(end + PAGES_READ_AHEAD_BYTES, chunk->end) - start};
}

static bool add_chunk_ranges(ParquetInput *input, uint32_t group, const ParquetColumn *column, RowRanges rows,
                             ByteRanges *out, Error *err) {
    ColumnChunk chunk;
    PageLocations pages = {0};
    TRY(parquet_chunk(input->file, group, column, &chunk, err));
    if (uses_offsets(input->file, group, column, rows))
        TRY(index_read_locations(input, group, &chunk, input->arena, &pages, err));
    uint64_t start = pages.count ? pages.items[0].offset : chunk.end; // all before that is needed
    if (start > chunk.start)
        LIST_PUSH(input->arena, out, with_read_ahead(&chunk, chunk.start, start));
    for (uint32_t i = 0; pages.count && i < rows.count; i++)
        LIST_PUSH(input->arena, out,
                  with_read_ahead(&chunk, index_find_page(pages, rows.items[i].first)->offset,
                                  index_find_page(pages, rows.items[i].end - 1)[1].offset));
    return true;
}

bool parquet_ranges(const FileScan *scan, File *source, Arena *arena, ByteRanges *out, Error *err) {
    const ParquetFile *file = (const ParquetFile *)scan->file;
    ParquetInput input = {.source = source,
                          .file = file,
                          .arena = arena,
                          .index_buffer = arena_block(arena),
                          .index_reads = out};
    Leaves leaves;
    TRY(assembly_plan(scan, arena, &leaves, err));
    for (uint32_t group = group_of_row(file, scan->part.first); has_group(scan, group); group++) {
        RowRanges rows;
        TRY(prune_group(scan, leaves, &input, group, arena, &rows, err));
        for (uint32_t i = 0; rows.count && i < leaves.count; i++)
            TRY(add_chunk_ranges(&input, group, leaves.items[i]->column, rows, out, err));
    }
    return true;
}

static bool open_part(FileReader *base, const FileScan *scan, File *source, Error *err) {
    ParquetReader *reader = (ParquetReader *)base;
    const ParquetFile *file = (const ParquetFile *)scan->file;
    if (scan->part.first > file->row_count || scan->part.count > file->row_count - scan->part.first)
        return fail_with(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "A split lies outside '%s'", file->base.path);
    uint64_t identity = hash_combine(
        hash_combine(hash_text(text_of(file->base.path)), file->base.fingerprint), source->version);
    bool resumes = file == reader->input.file && identity == reader->file_identity &&
                   scan->part.first >= reader->rows_passed;
    reader->file_identity = identity;
    reader->scan = *scan;
    reader->input.file = file;
    reader->input.source = source;
    reader->input.index_held = (ByteRange){0};
    reader->next_group = group_of_row(file, scan->part.first);
    reader->ranges.count = 0;
    arena_reset(reader->part_arena);
    TRY(reader->columns = assembly_plan(scan, reader->part_arena, &reader->leaves, err));
    FOR_EACH (leaf, reader->leaves) {
        if (leaf_at == reader->pool.count)
            LIST_PUSH(reader->input.arena, &reader->pool,
                      column_reader_new(&reader->input, reader->input.arena));
        leaf->reader = reader->pool.items[leaf_at];
    }
    FOR_EACH (pooled, reader->pool)
        pooled->column = resumes ? pooled->column : NULL;
    return true;
}

static bool start_group(ParquetReader *reader, uint32_t group, Error *err) {
    const ParquetFile *file = reader->input.file;
    arena_reset(reader->group_arena);
    TRY(prune_group(&reader->scan, reader->leaves, &reader->input, group, reader->group_arena,
                    &reader->ranges, err));
    reader->reader.physical_bytes = reader->input.physical_bytes;
    reader->group_start = file->groups[group].first_row;
    for (uint32_t i = 0; reader->ranges.count && i < reader->leaves.count; i++) {
        const Assembly *leaf = reader->leaves.items[i];
        assembly_start_leaf(leaf, group, uses_offsets(file, group, leaf->column, reader->ranges));
    }
    return true;
}

static bool next_batch(FileReader *base, uint32_t *row_count, uint64_t *position, Error *err) {
    ParquetReader *reader = (ParquetReader *)base;
    while (!reader->ranges.count && has_group(&reader->scan, reader->next_group))
        TRY(start_group(reader, reader->next_group++, err));
    *row_count = 0;
    if (!reader->ranges.count)
        return true;
    RowRange *range = reader->ranges.items;
    *row_count = (uint32_t)MIN(range->end - range->first, PAGE_ROWS - range->first % PAGE_ROWS);
    *position = reader->group_start + (reader->batch_row = range->first);
    range->first += *row_count;
    reader->rows_passed = *position + *row_count;
    if (range->first == range->end)
        reader->ranges.items++, reader->ranges.count--;
    return true;
}

static Vector *load_column(void *base, uint32_t position, Rows rows, Arena *arena, Error *err) {
    ParquetReader *reader = base;
    const Assembly *column = &reader->columns[position];
    Vector *vector = assembly_load(column, reader->batch_row, rows, arena, err);
    reader->reader.physical_bytes = reader->input.physical_bytes;
    TRY(vector || parquet_blame(reader->input.file, column->field->column, err));
    return vector;
}

FileReader *parquet_reader_new(Arena *arena) {
    ParquetReader *reader = ARENA_NEW(arena, ParquetReader);
    *reader = (ParquetReader){
        .reader = {.open = open_part, .next = next_batch, .load = load_column},
        .input = {.codecs = codecs_new(arena), .arena = arena, .index_buffer = arena_block(arena)},
        .part_arena = arena_child(arena),
        .group_arena = arena_child(arena)};
    return &reader->reader;
}

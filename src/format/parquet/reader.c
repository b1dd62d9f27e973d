// format/parquet/reader.c: cutting a file into parts, and stepping through the rows of one.
#include "format/parquet/reader.h"
#include "format/parquet/parquet.h"

// Row groups are put together until a part has this many rows.
enum { LEAST_PART_ROWS = 16 * PAGE_ROWS };

typedef struct ParquetReader {
    FileReader reader;
    FileScan scan;
    ParquetInput input;
    Arena *arena, *scratch;
    LIST(ColumnReader *) columns;
    uint32_t next_group;
    uint64_t group_start, batch_start, batch_end, group_end; // rows of the file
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

bool parquet_next_part(const DataFile *base, FilePart *part) {
    const ParquetFile *file = (const ParquetFile *)base;
    *part = (FilePart){part->first + part->count, 0};
    for (uint32_t group = group_of_row(file, part->first);
         group < file->group_count && part->count < LEAST_PART_ROWS; group++)
        part->count += file->groups[group].row_count;
    return part->count > 0;
}

static bool has_group(const FileScan *scan, uint32_t group) {
    const ParquetFile *file = (const ParquetFile *)scan->file;
    return group < file->group_count && file->groups[group].first_row < scan->part.first + scan->part.count;
}

static bool group_may_match(const FileScan *scan, uint32_t group, Arena *scratch, bool *may_match,
                            Error *err) {
    const ParquetFile *file = (const ParquetFile *)scan->file;
    ColumnChunk chunk;
    TRY(parquet_chunk(file, group, NULL, &chunk, err)); // confirms the row count, in case no column is loaded
    *may_match = true;
    for (uint32_t i = 0; i < scan->column_count && *may_match; i++) {
        const Projection *wanted = &scan->columns[i];
        if (wanted->source == NO_SOURCE || !scan->pruner->filtered[i])
            continue;
        const ParquetColumn *column = &file->columns[wanted->source];
        TRY(parquet_chunk(file, group, column, &chunk, err));
        ValueRange range = parquet_range(file, column, wanted->type, &chunk, false, scratch);
        *may_match = scan->pruner->may_match(scan->pruner, i, &range);
    }
    return true;
}

bool parquet_ranges(const FileScan *scan, UNUSED File *source, Arena *arena, ByteRanges *out, Error *err) {
    const ParquetFile *file = (const ParquetFile *)scan->file;
    for (uint32_t group = group_of_row(file, scan->part.first); has_group(scan, group); group++) {
        bool may_match;
        TRY(group_may_match(scan, group, arena, &may_match, err));
        for (uint32_t i = 0; may_match && i < scan->column_count; i++) {
            if (scan->columns[i].source == NO_SOURCE)
                continue;
            ColumnChunk chunk;
            TRY(parquet_chunk(file, group, &file->columns[scan->columns[i].source], &chunk, err));
            LIST_PUSH(arena, out, (ByteRange){chunk.start, chunk.end - chunk.start});
        }
    }
    return true;
}

static bool open_part(FileReader *base, const FileScan *scan, File *source, Error *err) {
    ParquetReader *reader = (ParquetReader *)base;
    const ParquetFile *file = (const ParquetFile *)scan->file;
    if (scan->part.first > file->row_count || scan->part.count > file->row_count - scan->part.first)
        return fail_with(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "A split lies outside '%s'", file->path);
    reader->scan = *scan;
    reader->input.file = file;
    reader->input.source = source;
    reader->next_group = group_of_row(file, scan->part.first);
    reader->batch_end = reader->group_end = 0;
    while (reader->columns.count < scan->column_count)
        LIST_PUSH(reader->arena, &reader->columns, column_reader_new(&reader->input, NULL, reader->arena));
    return true;
}

static bool next_batch(FileReader *base, uint32_t *row_count, uint64_t *position, Error *err) {
    ParquetReader *reader = (ParquetReader *)base;
    const FileScan *scan = &reader->scan;
    const ParquetFile *file = reader->input.file;
    while (reader->batch_end == reader->group_end && has_group(scan, reader->next_group)) {
        uint32_t group = reader->next_group++;
        bool may_match;
        arena_reset(reader->scratch);
        TRY(group_may_match(scan, group, reader->scratch, &may_match, err));
        reader->batch_end = reader->group_start = file->groups[group].first_row;
        reader->group_end = reader->group_start + (may_match ? file->groups[group].row_count : 0);
        for (uint32_t i = 0; i < scan->column_count; i++) {
            const Projection *wanted = &scan->columns[i];
            if (wanted->source != NO_SOURCE)
                column_reader_start_as(reader->columns.items[i], &file->columns[wanted->source], wanted->type,
                                       group);
        }
    }
    *row_count = (uint32_t)MIN(reader->group_end - reader->batch_end, PAGE_ROWS);
    *position = reader->batch_start = reader->batch_end;
    reader->batch_end += *row_count;
    return true;
}

static Vector *load_column(void *base, uint32_t column, Rows rows, Arena *arena, Error *err) {
    ParquetReader *reader = base;
    const Projection *wanted = &reader->scan.columns[column];
    if (reader->input.file->columns[wanted->source].type->kind == TYPE_UNKNOWN)
        return vector_constant(arena, wanted->type, (Value){.is_null = true}, rows.count);
    Vector *vector = column_reader_load(reader->columns.items[column],
                                        reader->batch_start - reader->group_start, rows, arena, err);
    reader->reader.physical_bytes = reader->input.physical_bytes;
    return vector;
}

FileReader *parquet_reader_new(Arena *arena) {
    ParquetReader *reader = ARENA_NEW(arena, ParquetReader);
    *reader = (ParquetReader){.reader = {.open = open_part, .next = next_batch, .load = load_column},
                              .input.codecs = codecs_new(arena),
                              .arena = arena,
                              .scratch = arena_child(arena)};
    return &reader->reader;
}

// connector/lake/scan.c: splits, and the page source that prunes and steps through their row groups.
#include "connector/lake/table.h"

// Row groups are put together until a split has this many rows.
enum { LEAST_SPLIT_ROWS = 16 * PAGE_ROWS };

typedef struct LakeSplits {
    SplitSource source;
    const LakeTable *table;
    uint32_t file, group;
} LakeSplits;

static bool next_split(SplitSource *source, Split *split, bool *found, UNUSED Error *err) {
    LakeSplits *splits = (LakeSplits *)source;
    for (*found = false; splits->file < splits->table->files.count; splits->file++, splits->group = 0) {
        const TableFile *listed = &splits->table->files.items[splits->file];
        const ParquetFile *file = listed->parquet;
        *split = (Split){
            .location = file->path, .part = splits->file, .version = listed->version, .first = splits->group};
        for (uint64_t rows = 0; splits->group < file->group_count && rows < LEAST_SPLIT_ROWS; split->count++)
            rows += file->groups[splits->group++].row_count;
        if ((*found = split->count > 0))
            break;
    }
    return true;
}

SplitSource *lake_splits(const Table *table, Arena *arena, UNUSED Error *err) {
    LakeSplits *splits = ARENA_NEW(arena, LakeSplits);
    *splits = (LakeSplits){.source.next = next_split, .table = (const LakeTable *)table};
    return &splits->source;
}

typedef struct LakeSource {
    PageSource source;
    const LakeTable *table;
    Scan scan;
    ColumnReader **readers;
    ParquetInput input; // its File is NULL until a column is loaded
    Arena *file_arena, *scratch;
    const TableFile *file;
    uint32_t next_group, end_group;
    uint64_t batch_start, batch_end, group_rows;
} LakeSource;

static const Type *scan_type(const LakeSource *lake, uint32_t column) {
    return lake->table->table.columns.items[lake->scan.columns[column]].type;
}

static const ParquetColumn *scan_column(const LakeSource *lake, uint32_t column) {
    return table_file_column(lake->file, lake->scan.columns[column]);
}

static bool open_split(PageSource *source, const Split *split, Error *err) {
    LakeSource *lake = (LakeSource *)source;
    const TableFile *file = lake_table_file(lake->table, split, err);
    TRY(file);
    if (split->first + split->count > file->parquet->group_count)
        return fail_with(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "A split lies outside '%s'", file->parquet->path);
    if (file != lake->file) {
        arena_reset(lake->file_arena);
        lake->file = file;
        lake->input.file = file->parquet;
        lake->input.source = NULL;
    }
    lake->next_group = (uint32_t)split->first;
    lake->end_group = (uint32_t)(split->first + split->count);
    lake->batch_end = lake->group_rows = 0;
    return true;
}

static bool group_may_match(LakeSource *lake, uint32_t group, bool *may_match, Error *err) {
    const Pruner *pruner = lake->scan.pruner;
    const ParquetFile *file = lake->file->parquet;
    ColumnChunk chunk;
    TRY(parquet_chunk(file, group, NULL, &chunk, err)); // confirms the row count, in case no column is loaded
    arena_reset(lake->scratch);
    *may_match = true;
    for (uint32_t i = 0; i < lake->scan.column_count && *may_match; i++) {
        if (!pruner->filtered[i])
            continue;
        const ParquetColumn *column = scan_column(lake, i);
        ValueRange range = {.may_have_null = true};
        if (column) {
            TRY(parquet_chunk(file, group, column, &chunk, err));
            range = parquet_range(file, column, scan_type(lake, i), &chunk, false, lake->scratch);
        }
        *may_match = pruner->may_match(pruner, i, &range);
    }
    return true;
}

static bool next_batch(PageSource *source, uint32_t *row_count, Error *err) {
    LakeSource *lake = (LakeSource *)source;
    while (lake->batch_end == lake->group_rows && lake->next_group < lake->end_group) {
        uint32_t group = lake->next_group++;
        bool may_match;
        TRY(group_may_match(lake, group, &may_match, err));
        lake->batch_end = 0;
        lake->group_rows = may_match ? lake->file->parquet->groups[group].row_count : 0;
        for (uint32_t i = 0; i < lake->scan.column_count; i++)
            column_reader_start(lake->readers[i], scan_column(lake, i), group);
    }
    *row_count = (uint32_t)MIN(lake->group_rows - lake->batch_end, PAGE_ROWS);
    lake->batch_start = lake->batch_end;
    lake->batch_end += *row_count;
    return true;
}

static Vector *load_column(void *source, uint32_t column, Rows rows, Arena *arena, Error *err) {
    LakeSource *lake = source;
    if (!scan_column(lake, column))
        return vector_constant(arena, scan_type(lake, column), (Value){.is_null = true}, rows.count);
    if (!lake->input.source)
        TRY(lake->input.source = lake_table_reopen(lake->table, lake->file, lake->file_arena, err));
    Vector *vector = column_reader_load(lake->readers[column], lake->batch_start, rows, arena, err);
    lake->source.physical_bytes = lake->input.physical_bytes;
    return vector;
}

PageSource *lake_read(const Table *table, const Scan *scan, Arena *arena, UNUSED Error *err) {
    LakeSource *lake = ARENA_NEW(arena, LakeSource);
    *lake = (LakeSource){.source = {.open = open_split, .next = next_batch, .load = load_column},
                         .table = (const LakeTable *)table,
                         .scan = *scan,
                         .readers = ARENA_ARRAY(arena, ColumnReader *, scan->column_count),
                         .input.codecs = codecs_new(arena),
                         .file_arena = arena_child(arena),
                         .scratch = arena_child(arena)};
    for (uint32_t i = 0; i < scan->column_count; i++)
        lake->readers[i] = column_reader_new(&lake->input, scan_type(lake, i), arena);
    return &lake->source;
}

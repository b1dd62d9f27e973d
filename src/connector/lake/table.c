// connector/lake/table.c: one schema from the footers of many files.
#include "connector/lake/table.h"
#include "base/hash.h"
#include "base/names.h"

#include <fnmatch.h>

// A column while the files are merged.
typedef struct Merged {
    uint32_t position;
    uint32_t last_file;    // that had it, from 1
    const char *type_path; // of a file that gave it its type
} Merged;

bool has_parquet_extension(const char *path) {
    return fnmatch("*.@(parquet|parq|pq)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static const char *type_name(const Type *type, const char *foreign_type) {
    return type ? type->name : foreign_type;
}

static bool merge_type(LakeTable *table, Merged *merged, const ParquetColumn *column, const char *path,
                       Error *err) {
    ColumnDef *def = &table->table.columns.items[merged->position];
    if (column->type == &type_unknown || (!def->type && !column->type))
        return true;
    const Type *type =
        def->type && column->type ? parquet_widen(table->arena, def->type, column->type) : NULL;
    if (!type && def->type != &type_unknown)
        return fail_with(err, ERR_TYPE_MISMATCH, "Column %s is %s in '%s' but %s in '%s'", def->name,
                         type_name(def->type, def->foreign_type), merged->type_path,
                         type_name(column->type, column->foreign_type), path);
    if (!type || !type_equal(type, def->type))
        merged->type_path = path;
    def->type = type;
    def->foreign_type = column->foreign_type;
    return true;
}

static Merged *find_or_add(LakeTable *table, Map *by_name, const ParquetColumn *column, const char *path) {
    ColumnDefs *defs = &table->table.columns;
    const char *name = name_lower(table->arena, text_of(column->name));
    uint64_t hash = hash_text(text_of(name));
    Merged *merged;
    for (uint32_t cursor = 0; (merged = map_next(by_name, hash, &cursor));)
        if (strcmp(defs->items[merged->position].name, name) == 0)
            return merged;
    merged = ARENA_NEW(table->arena, Merged);
    *merged = (Merged){.position = defs->count, .type_path = path};
    LIST_PUSH(table->arena, defs, (ColumnDef){.name = name, .type = &type_unknown});
    map_put(by_name, hash, merged);
    return merged;
}

static bool add_file(LakeTable *table, Map *by_name, const ParquetFile *parquet, Error *err) {
    if (!parquet->leaf_count)
        return fail_with(err, ERR_NOT_SUPPORTED, "Parquet file '%s' has no columns", parquet->path);
    TableFile file = {parquet, NULL, table->table.columns.count + parquet->column_count};
    size_t size_bytes = file.column_count * sizeof *file.columns;
    TRY(file.columns = arena_try_alloc(table->arena, size_bytes, err));
    memset(file.columns, 0, size_bytes);
    LIST_PUSH(table->arena, &table->files, file);
    for (uint32_t i = 0; i < parquet->column_count; i++) {
        const ParquetColumn *column = &parquet->columns[i];
        Merged *merged = find_or_add(table, by_name, column, parquet->path);
        if (merged->last_file == table->files.count)
            return fail_with(err, ERR_DUPLICATE_COLUMN_NAME,
                             "Parquet file '%s' has two columns named %s, letter case aside", parquet->path,
                             column->name);
        merged->last_file = table->files.count;
        TRY(merge_type(table, merged, column, parquet->path, err));
        file.columns[merged->position] = column->type == &type_unknown ? NULL : column;
    }
    return true;
}

// Hive and Trino write files with no extension, so the content decides.
static bool open_and_add(LakeTable *table, Map *by_name, const char *path, Arena *scratch, Error *err) {
    File *file = table->storage->open(table->storage, path, scratch, err);
    TRY(file);
    bool is_parquet = has_parquet_extension(path);
    TRY(is_parquet || parquet_detect(file, &is_parquet, err));
    if (!is_parquet)
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "'%s' is not a Parquet file, and no other format is supported", path);
    const ParquetFile *parquet = parquet_open(file, table->arena, err);
    return parquet && add_file(table, by_name, parquet, err);
}

Table *lake_table_open(const Storage *storage, NameList paths, Arena *arena, Error *err) {
    static const TableOps ops = {lake_row_count, lake_column_statistics, lake_splits, lake_read, NULL};
    LakeTable *table = ARENA_NEW(arena, LakeTable);
    *table = (LakeTable){.table.ops = &ops, .storage = storage, .arena = arena};
    Map by_name = {.arena = arena};
    Arena *scratch = arena_child(arena);
    FOR_EACH (path, paths) {
        bool ok = open_and_add(table, &by_name, path, scratch, err);
        arena_reset(scratch);
        TRY(ok);
    }
    table->statistics = ARENA_ARRAY(arena, ColumnStatistics *, table->table.columns.count);
    return &table->table;
}

File *lake_table_reopen(const LakeTable *table, const TableFile *file, Arena *arena, Error *err) {
    File *source = table->storage->open(table->storage, file->parquet->path, arena, err);
    if (source && source->version != file->parquet->version)
        return fail_null(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "'%s' changed while the query ran", source->path);
    return source;
}

// connector/lake/table.c: one schema from the footers of many files, and the same table on a worker.
#include "connector/lake/table.h"
#include "base/names.h"
#include "type/type_codec.h"

#include <fnmatch.h>
#include <pthread.h>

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

static Merged *find_column(const LakeTable *table, const char *name) {
    Merged *merged;
    for (uint32_t cursor = 0; (merged = map_next(&table->by_name, hash_text(text_of(name)), &cursor));)
        if (strcmp(table->table.columns.items[merged->position].name, name) == 0)
            break;
    return merged;
}

static Merged *add_column(LakeTable *table, ColumnDef def) {
    Merged *merged = ARENA_NEW(table->arena, Merged);
    merged->position = table->table.columns.count;
    LIST_PUSH(table->arena, &table->table.columns, def);
    map_put(&table->by_name, hash_text(text_of(def.name)), merged);
    return merged;
}

// Gives the table the columns and types that hold those of its next file.
static bool merge_columns(LakeTable *table, const ParquetFile *parquet, Arena *scratch, Error *err) {
    if (!parquet->leaf_count)
        return fail_with(err, ERR_NOT_SUPPORTED, "Parquet file '%s' has no columns", parquet->path);
    for (uint32_t i = 0; i < parquet->column_count; i++) {
        const ParquetColumn *column = &parquet->columns[i];
        Text name = text_of(name_lower(scratch, text_of(column->name)));
        Merged *merged = find_column(table, name.data);
        if (!merged) {
            merged = add_column(
                table, (ColumnDef){.name = text_to_string(table->arena, name), .type = &type_unknown});
            merged->type_path = parquet->path;
        }
        if (merged->last_file > table->files.count)
            return fail_with(err, ERR_DUPLICATE_COLUMN_NAME,
                             "Parquet file '%s' has two columns named %s, letter case aside", parquet->path,
                             column->name);
        merged->last_file = table->files.count + 1;
        TRY(merge_type(table, merged, column, parquet->path, err));
    }
    return true;
}

static bool fail_different(const char *path, Error *err) {
    return fail_with(
        err, ERR_HIVE_CANNOT_OPEN_SPLIT,
        "'%s' is not the same file on a worker as on the coordinator: it changed while the query "
        "ran, or its size, modification time or footer differs between the nodes",
        path);
}

static bool bind_columns(const LakeTable *table, TableFile *file, Arena *arena, Arena *scratch, Error *err) {
    const ParquetFile *parquet = file->parquet;
    file->column_count = table->table.columns.count;
    size_t size_bytes = file->column_count * sizeof *file->columns;
    TRY(file->columns = arena_try_alloc(arena, size_bytes, err));
    memset(file->columns, 0, size_bytes);
    for (uint32_t i = 0; i < parquet->column_count; i++) {
        const ParquetColumn *column = &parquet->columns[i];
        const Merged *merged = find_column(table, name_lower(scratch, text_of(column->name)));
        if (!merged)
            return fail_different(parquet->path, err);
        file->columns[merged->position] = column->type == &type_unknown ? NULL : column;
    }
    return true;
}

// Hive and Trino write files with no extension, so the content decides.
static bool read_footer(const LakeTable *table, const char *path, TableFile *out, Arena *arena,
                        Arena *scratch, Error *err) {
    File *file = table->storage->open(table->storage, path, scratch, err);
    TRY(file);
    bool is_parquet = has_parquet_extension(path);
    TRY(is_parquet || parquet_detect(file, &is_parquet, err));
    if (!is_parquet)
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "'%s' is not a Parquet file, and no other format is supported", path);
    TRY(out->parquet = parquet_open(file, arena, err));
    // Mounts and copies round times differently, so only seconds count, and the footer makes up for the rest.
    out->version = hash_text((Text){(const char *)out->parquet->footer, out->parquet->footer_bytes});
    out->version = hash_combine(hash_combine(out->version, file->size_bytes), (uint64_t)file->modified_s);
    return true;
}

static void columns_codec(Codec *codec, ColumnDefs *columns) {
    CODEC_LIST(codec, columns);
    for (uint32_t i = 0; i < columns->count; i++) {
        ColumnDef *column = &columns->items[i];
        codec_string(codec, &column->name);
        type_codec(codec, &column->type);
        codec->failed |= !column->name;
    }
}

static Text save_table(const Table *table, Arena *arena) {
    Codec codec = codec_writer(arena);
    ColumnDefs columns = table->columns;
    columns_codec(&codec, &columns);
    return buffer_text(&codec.out);
}

static LakeTable *new_table(const Storage *storage, Arena *arena) {
    static const TableOps ops = {lake_row_count, lake_column_statistics, lake_splits, lake_read, save_table};
    LakeTable *table = ARENA_NEW(arena, LakeTable);
    *table = (LakeTable){.table.ops = &ops, .storage = storage, .arena = arena, .by_name.arena = arena};
    return table;
}

Table *lake_table_open(const Storage *storage, NameList paths, Arena *arena, Error *err) {
    LakeTable *table = new_table(storage, arena);
    Arena *scratch = arena_child(arena);
    FOR_EACH (path, paths) {
        TableFile file;
        bool ok = read_footer(table, path, &file, arena, scratch, err) &&
                  merge_columns(table, file.parquet, scratch, err) &&
                  bind_columns(table, &file, arena, scratch, err);
        arena_reset(scratch);
        TRY(ok);
        LIST_PUSH(arena, &table->files, file);
    }
    table->statistics = ARENA_ARRAY(arena, ColumnStatistics *, table->table.columns.count);
    return &table->table;
}

// A file of which a worker has had a split. Only the drivers that need it wait while its footer is read.
typedef struct LateFile {
    pthread_mutex_t lock; // over the rest
    Arena *arena;
    TableFile file;
    bool loaded;
} LateFile;

struct LateFiles {
    pthread_mutex_t lock; // over the map and its arena
    Map by_part;
};

Table *lake_table_restore(const Storage *storage, Text saved, Arena *arena, Error *err) {
    Codec codec = codec_reader(arena, saved);
    ColumnDefs columns = {0};
    columns_codec(&codec, &columns);
    if (codec.failed)
        return fail_null(err, ERR_GENERIC_INTERNAL_ERROR, "The description of a lake table is damaged");
    LakeTable *table = new_table(storage, arena);
    FOR_EACH (column, columns)
        add_column(table, column);
    table->late = ARENA_NEW(arena, LateFiles);
    *table->late = (LateFiles){PTHREAD_MUTEX_INITIALIZER, {.arena = arena_child(arena)}};
    return &table->table;
}

static LateFile *find_late_file(LateFiles *files, uint64_t part) {
    pthread_mutex_lock(&files->lock);
    LateFile *late = map_get(&files->by_part, part);
    if (!late) {
        late = ARENA_NEW(files->by_part.arena, LateFile);
        *late = (LateFile){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena_child(files->by_part.arena)};
        map_put(&files->by_part, part, late);
    }
    pthread_mutex_unlock(&files->lock);
    return late;
}

static bool load_late_file(const LakeTable *table, LateFile *late, const Split *split, Error *err) {
    Arena *scratch = arena_create(arena_budget(late->arena));
    const char *path = text_to_string(late->arena, text_of(split->location));
    bool ok = read_footer(table, path, &late->file, late->arena, scratch, err) &&
              (late->file.version == split->version || fail_different(path, err)) &&
              bind_columns(table, &late->file, late->arena, scratch, err);
    arena_destroy(scratch);
    return ok;
}

const TableFile *lake_table_file(const LakeTable *table, const Split *split, Error *err) {
    if (!table->late)
        return &table->files.items[split->part];
    LateFile *late = find_late_file(table->late, split->part);
    pthread_mutex_lock(&late->lock);
    bool loaded = late->loaded = late->loaded || load_late_file(table, late, split, err);
    pthread_mutex_unlock(&late->lock);
    return loaded ? &late->file : NULL;
}

File *lake_table_reopen(const LakeTable *table, const TableFile *file, Arena *arena, Error *err) {
    File *source = table->storage->open(table->storage, file->parquet->path, arena, err);
    if (source && source->version != file->parquet->version)
        return fail_null(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "'%s' changed while the query ran", source->path);
    return source;
}

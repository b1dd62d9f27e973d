// connector/lake/table.c: opens the files of a table, and makes the same table on a worker.
#include "connector/lake/table.h"
#include "base/cpu.h"
#include "format/text/file.h"
#include "net/background.h"
#include "type/type_codec.h"

// Files are opened in so many runs, each with an arena.
enum { MOST_RUNS = 256, LEAST_SHARED_FILES = 32 };
// Once so much of the memory is in use, a footer is kept only if it says something new of the columns.
static const double footer_pressure = 0.2;

static const char *const table_options[] = {"hive_partitioning", "partition_types", "schema_files", NULL};

typedef struct Runs {
    LakeTable *table;
    uint32_t file_count, run_count;
    Arena **arenas;
} Runs;

static bool open_file(const LakeTable *table, TableFile *file, Arena *arena, Arena *scratch, Error *err) {
    Entry *entry = &file->listed.entry;
    File *source = storage_open_known(table->base.storage, entry, scratch, err);
    TRY(source);
    entry->size_bytes = source->size_bytes;
    entry->version = source->version;
    entry->modified_s = source->modified_s;
    if (!source->size_bytes && !format_of_name(entry->name)) // Hive's empty bucket
        return true;
    TRY(file->data = data_file_open(table->format, source, table->options, (FileFields){0}, arena, err));
    file->data_version = data_file_version(file->data, source);
    return budget_check(arena_budget(arena), err);
}

static bool have_same_columns(const DataFile *a, const DataFile *b) {
    TRY(a->format == b->format && a->columns.count == b->columns.count);
    FOR_EACH (column, a->columns) {
        const FileField *other = &b->columns.items[column_at];
        TRY(strcmp(column.name, other->name) == 0 && column.type && other->type &&
            strcmp(column.type->name, other->type->name) == 0);
    }
    return true;
}

// `last` is the last that the run has kept, or NULL. Text files are all kept, to compare their guesses.
static bool examine_file(const LakeTable *table, TableFile *file, const DataFile *last, Arena *arena,
                         Arena *scratch, Error *err) {
    if (last && last->format->counts_rows && budget_pressure(arena_budget(arena), 0) > footer_pressure) {
        TRY(open_file(table, file, scratch, scratch, err));
        bool is_new = file->data && !have_same_columns(file->data, last);
        *file = (TableFile){.listed = file->listed};
        if (!is_new)
            return true;
    }
    return open_file(table, file, arena, scratch, err);
}

static bool open_run(void *context, uint32_t run, Error *err) {
    const Runs *runs = context;
    uint64_t count = runs->file_count;
    Arena *arena = runs->arenas[run], *scratch = arena_create(arena_budget(arena));
    const DataFile *last = NULL;
    bool ok = true;
    for (uint64_t i = count * run / runs->run_count; ok && i < count * (run + 1) / runs->run_count; i++) {
        TableFile *file = &runs->table->files.items[i];
        ok = examine_file(runs->table, file, last, arena, scratch, err);
        last = file->data ? file->data : last;
        arena_reset(scratch);
    }
    arena_destroy(scratch);
    return ok;
}

static bool open_files(LakeTable *table, uint32_t count, Error *err) {
    const Storage *storage = table->base.storage;
    const char *path = table->files.items[0].listed.entry.name;
    Runs runs = {table, count, MIN(count, MOST_RUNS), NULL};
    runs.arenas = ARENA_ARRAY(table->arena, Arena *, runs.run_count);
    for (uint32_t run = 0; run < runs.run_count; run++)
        runs.arenas[run] = arena_child(table->arena);
    // Threads are not worth starting for a few local files.
    if (count >= LEAST_SHARED_FILES && !storage_is_remote(storage, path))
        return background_for_each(runs.run_count, machine_cpu_count(), open_run, &runs, err);
    return storage_for_each(storage, path, runs.run_count, open_run, &runs, err);
}

// A text file among others is more likely a note about the table than a part of it.
static bool check_formats(const LakeTable *table, Error *err) {
    const Format *first = NULL;
    const char *first_path = NULL;
    FOR_EACH (file, table->files) {
        const char *path = file.listed.entry.name;
        const Format *format = file.data ? file.data->format : format_of_name(path);
        if (format && first && format->reader_new != first->reader_new &&
            !(format->counts_rows && first->counts_rows))
            return fail_with(err, ERR_NOT_SUPPORTED,
                             "One table cannot have both '%s', which is %s, and '%s', which is %s. Choose "
                             "its files with a pattern",
                             first_path, first->name, path, format->name);
        first_path = first ? first_path : path;
        first = first ? first : format;
    }
    return true;
}

static bool take_options(LakeTable *table, const FilesRequest *request, Error *err) {
    table->format = request->format ? format_named(request->format) : NULL;
    if (request->format && !table->format)
        return fail_with(err, ERR_NOT_SUPPORTED, "Files of the format '%s' cannot be read", request->format);
    return options_pass_on(request->options, table_options,
                           table->format ? table->format->read_options : NULL, "Option",
                           ERR_INVALID_FUNCTION_ARGUMENT, table->arena, &table->options, err);
}

void lake_columns_codec(Codec *codec, ColumnDefs *columns) {
    CODEC_LIST(codec, columns);
    for (uint32_t i = 0; i < columns->count; i++) {
        codec_string(codec, &columns->items[i].name);
        type_codec(codec, &columns->items[i].type);
        codec->failed |= !columns->items[i].name;
    }
}

static void table_codec(Codec *codec, LakeTable *table) {
    const char *format = table->format ? table->format->name : NULL;
    char tag = LAKE_SAVED;
    CODEC_FIELD(codec, tag);
    CODEC_FIELD(codec, table->first_key);
    CODEC_FIELD(codec, table->first_fact);
    lake_columns_codec(codec, &table->base.table.columns);
    codec_string(codec, &format);
    table->format = format ? format_named(format) : NULL;
    options_codec(codec, &table->options);
}

static Text save_table(const Table *table, Arena *arena) {
    Codec codec = codec_writer(arena);
    LakeTable copy = *(const LakeTable *)table;
    table_codec(&codec, &copy);
    return buffer_text(&codec.out);
}

bool table_is_of_files(const Table *table) { return table->ops && table->ops->save == save_table; }

static LakeTable *new_table(const Storage *storage, Arena *arena) {
    static const TableOps ops = {
        lake_row_count, lake_column_statistics, lake_splits, file_table_read, save_table, NULL};
    LakeTable *table = ARENA_NEW(arena, LakeTable);
    table->base =
        (FileTable){.table.ops = &ops, .storage = storage, .resolve = lake_resolve, .only_widens = true};
    table->arena = arena;
    return table;
}

Table *lake_table_open(const Storage *storage, const Listing *listing, const FilesRequest *request,
                       Arena *arena, Error *err) {
    const ErrorCode code = ERR_INVALID_FUNCTION_ARGUMENT;
    LakeTable *table = new_table(storage, arena);
    int64_t schema_files = listing->files.count;
    bool is_partitioned = true;
    FileFields key_types = {0};
    TRY(take_options(table, request, err) &&
        option_integer(request->options, "schema_files", &schema_files, code, err) &&
        option_flag(request->options, "hive_partitioning", &is_partitioned, code, err) &&
        option_columns(request->options, "partition_types", arena, &key_types, err));
    if (schema_files < 1)
        return fail_null(err, code, "'schema_files' must be at least 1");
    FOR_EACH (listed, listing->files) {
        listed.partition_at = is_partitioned ? listed.partition_at : (uint32_t)strlen(listed.entry.name);
        LIST_PUSH(arena, &table->files, (TableFile){.listed = listed});
    }
    TRY((table->format || check_formats(table, err)) &&
        open_files(table, (uint32_t)MIN(schema_files, table->files.count), err) &&
        (table->format || check_formats(table, err)) && lake_find_columns(table, key_types, err));
    table->statistics = ARENA_ARRAY(arena, ColumnStatistics *, table->base.table.columns.count);
    return &table->base.table;
}

Table *lake_table_restore(const Storage *storage, Text saved, Arena *arena, Error *err) {
    Codec codec = codec_reader(arena, saved);
    LakeTable *table = new_table(storage, arena);
    table_codec(&codec, table);
    return codec.failed
               ? fail_null(err, ERR_GENERIC_INTERNAL_ERROR, "The description of a lake table is damaged")
               : &table->base.table;
}

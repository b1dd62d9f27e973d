// connector/lake/copy.c: what a COPY asks for, and whether it may write there.
#include "connector/lake/copy.h"
#include "base/hash.h"
#include "base/names.h"
#include "base/random.h"
#include "connector/files/scan.h"
#include "connector/lake/listing.h"
#include "connector/lake/table.h"
#include "storage/locations.h"

#include <limits.h>

static const ErrorCode bad_option = ERR_INVALID_TABLE_PROPERTY;
static const char *const copy_options[] = {"format", "overwrite", "partition_by", "target_file_bytes", NULL};

bool copy_fail_taken(const Copy *copy, Error *err) {
    return fail_with(err, ERR_ALREADY_EXISTS,
                     "'%s' already exists. To replace it, add WITH (overwrite = true)", copy->path);
}

// Through links too: it goes up to a folder that exists, and from there by `..`.
static bool is_within(const Storage *storage, const char *path, const Entry *folder, Arena *arena) {
    Entry at = {0}, below = {0};
    Error ignored;
    while (storage->examine(storage, path, &at, &ignored) && at.kind != ENTRY_FOLDER && *path_name(path))
        path = *path == '/' && path_name(path) == path + 1
                   ? "/"
                   : path_without_last_slashes(
                         arena, text_to_string(arena, (Text){path, (size_t)(path_name(path) - path)}));
    while (at.kind == ENTRY_FOLDER && at.identity != folder->identity && at.identity != below.identity) {
        below = at;
        TRY(storage->examine(storage, path_join(arena, below.name, ".."), &at, &ignored));
    }
    return at.kind == ENTRY_FOLDER && at.identity == folder->identity;
}

static bool check_place(const Directory *directory, const char *path, Arena *arena, Error *err) {
    const Storage *storage = directory->storage;
    Entry own = {0};
    if (strlen(path) >= PATH_MAX)
        return fail_with(err, ERR_INVALID_PATH, "A path may have at most %d bytes", PATH_MAX - 1);
    if (!*path || name_matches(".?(.)", path_name(path)))
        return fail_with(err, ERR_INVALID_PATH, "COPY needs the name of a file or a folder, not '%s'", path);
    if (location_is_web(path))
        return fail_with(err, ERR_NOT_SUPPORTED, "A web address cannot be written: '%s'", path);
    TRY(!directory->root || storage_is_remote(storage, directory->root) || storage_is_remote(storage, path) ||
        storage->examine(storage, path_join(arena, directory->root, OWN_FOLDER), &own, err));
    if (strcasestr(string_format(arena, "/%s/", path), "/" OWN_FOLDER "/") ||
        (own.kind == ENTRY_FOLDER && is_within(storage, path, &own, arena)))
        return fail_with(err, ERR_PERMISSION_DENIED,
                         "Access Denied: '%s' is in " OWN_FOLDER ", which holds the lake's own tables", path);
    return check_outside_tables(storage, path, arena, err);
}

static bool choose_format(Copy *copy, Options options, bool is_folder, Arena *arena, Error *err) {
    const char *name = NULL;
    TRY(option_string(options, "format", arena, &name, bad_option, err));
    copy->format = name ? format_named(name) : format_of_name(copy->path);
    if (!copy->format && !name && (is_folder || !strchr(path_name(copy->path), '.')))
        copy->format = &parquet_format;
    if (!copy->format && !name)
        return fail_with(err, bad_option,
                         "The name '%s' tells no format. Add WITH (format = 'parquet'), 'csv' or 'json'",
                         copy->path);
    return (copy->format && copy->format->writer_new) ||
           fail_with(err, ERR_NOT_SUPPORTED, "COPY writes parquet, csv, tsv and json, not %s",
                     name ? name : copy->format->name);
}

static bool take_format_options(Copy *copy, Options options, Arena *arena, Error *err) {
    TRY(options_pass_on(options, copy_options, copy->format->write_options, "COPY option", bad_option, arena,
                        &copy->options, err));
    const char *codec = name_matches("*.@(gz|gzip)", copy->path) ? "gzip"
                        : name_matches("*.zst?(d)", copy->path)  ? "zstd"
                                                                 : NULL;
    if (codec && !option_find(options, "compression"))
        LIST_PUSH(arena, &copy->options, option_of_string("compression", codec));
    return true;
}

static int32_t find_column(ColumnDefs columns, const char *name, Arena *arena) {
    name = name_lower(arena, text_of(name));
    FOR_EACH (column, columns)
        if (strcmp(name_lower(arena, text_of(column.name)), name) == 0)
            return (int32_t)column_at;
    return -1;
}

// Its text must tell its value, and it cannot be both empty and null.
static bool can_name_folder(const Type *type) {
    return type->kind <= TYPE_TIMESTAMP_TZ ? type->kind != TYPE_VARBINARY
                                           : type->kind == TYPE_UUID || type->kind == TYPE_IPADDRESS;
}

static bool arrange_columns(Copy *copy, NameList keys, Arena *arena, Error *err) {
    bool *is_key = ARENA_ARRAY(arena, bool, copy->columns.count);
    uint32_t *positions = ARENA_ARRAY(arena, uint32_t, keys.count);
    FOR_EACH (key, keys) {
        int32_t position = find_column(copy->columns, key, arena);
        if (position < 0 || is_key[position])
            return fail_with(err, position < 0 ? ERR_COLUMN_NOT_FOUND : bad_option,
                             "'partition_by' names %s%s", key,
                             position < 0 ? ", which is not a column of the query" : " twice");
        const ColumnDef *column = &copy->columns.items[position];
        if (!can_name_folder(column->type) || *column->name == '.')
            return fail_with(err, ERR_NOT_SUPPORTED, "Column %s, of type %s, cannot name folders", key,
                             column->type->name);
        is_key[positions[key_at] = (uint32_t)position] = true;
    }
    Map seen = {.arena = arena};
    FOR_EACH (column, copy->columns) {
        uint64_t hash = hash_text(text_of(name_lower(arena, text_of(column.name))));
        if (map_get(&seen, hash) && find_column(copy->columns, column.name, arena) != (int32_t)column_at)
            return fail_with(err, ERR_DUPLICATE_COLUMN_NAME, "Column name '%s' specified more than once",
                             column.name);
        map_put(&seen, hash, column.name);
        if (!is_key[column_at]) {
            LIST_PUSH(arena, &copy->order, column_at);
            LIST_PUSH(arena, &copy->stored, file_field_of(arena, column.name, column.type));
        }
    }
    for (uint32_t i = 0; i < keys.count; i++)
        LIST_PUSH(arena, &copy->order, positions[i]);
    return copy->stored.count || fail_with(err, bad_option, "'partition_by' leaves no column for the files");
}

// From the path, the columns and the given options, to the rest. It asks nothing of the storage.
static bool take_options(Copy *copy, Arena *arena, Error *err) {
    Options options = copy->given;
    NameList keys = {0};
    int64_t target_bytes = 0;
    TRY(option_flag(options, "overwrite", &copy->overwrites, bad_option, err) &&
        option_names(options, "partition_by", arena, &keys, bad_option, err) &&
        option_integer(options, "target_file_bytes", &target_bytes, bad_option, err));
    if (option_find(options, "target_file_bytes") && target_bytes < 1)
        return fail_with(err, bad_option, "'target_file_bytes' must be positive");
    copy->target_bytes = (uint64_t)target_bytes;
    copy->is_folder = keys.count || target_bytes || strcmp(copy->spelled_path, copy->path) != 0;
    return choose_format(copy, options, copy->is_folder, arena, err) &&
           take_format_options(copy, options, arena, err) && arrange_columns(copy, keys, arena, err) &&
           (copy->model = copy->format->writer_new(NULL, copy->stored, copy->options, arena, err));
}

static TableWrite *write_of(Copy *copy, Arena *arena, Error *err) {
    TRY(take_options(copy, arena, err));
    TableWrite *write = copy->is_folder ? copy_to_folder(copy, arena, err) : copy_to_file(copy, arena, err);
    TRY(write);
    write->columns = copy->columns;
    write->is_remote = storage_is_remote(copy->storage, copy->path);
    return write;
}

TableWrite *copy_begin(const Directory *directory, const char *path, ColumnDefs columns, Options options,
                       Arena *arena, Error *err) {
    Copy *copy = ARENA_NEW(arena, Copy);
    *copy = (Copy){.storage = directory->storage,
                   .spelled_path = path,
                   .given = options,
                   .path = path_without_last_slashes(arena, path),
                   .columns = columns};
    random_hex(copy->tag, sizeof copy->tag);
    return check_place(directory, copy->path, arena, err) ? write_of(copy, arena, err) : NULL;
}

static void copy_codec(Codec *codec, Copy *copy) {
    CODEC_FIELD(codec, copy->tag);
    codec_string(codec, &copy->spelled_path);
    lake_columns_codec(codec, &copy->columns);
    options_codec(codec, &copy->given);
    codec->failed |= !copy->spelled_path || copy->tag[sizeof copy->tag - 1];
    FOR_EACH (column, copy->columns)
        codec->failed |= !column.type;
}

Text copy_save(const Copy *copy, Arena *arena) {
    Codec codec = codec_writer(arena);
    copy_codec(&codec, arena_copy(arena, copy, sizeof *copy));
    return buffer_text(&codec.out);
}

TableWrite *copy_restore(const Directory *directory, Text saved, Arena *arena, Error *err) {
    Copy *copy = arena_copy(arena, &(Copy){.storage = directory->storage, .is_restored = true}, sizeof *copy);
    Codec codec = codec_reader(arena, saved);
    copy_codec(&codec, copy);
    if (codec.failed)
        return fail_null(err, ERR_SERIALIZATION_ERROR, "A saved COPY is malformed");
    copy->path = path_without_last_slashes(arena, copy->spelled_path);
    return write_of(copy, arena, err);
}

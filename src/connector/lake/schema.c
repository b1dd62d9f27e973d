// connector/lake/schema.c: one list of columns from the footers and the paths of many files.
#include "base/hash.h"
#include "base/names.h"
#include "connector/files/partition_path.h"
#include "connector/lake/table.h"
#include "format/csv/folder.h"
#include "type/zone.h"

static const char *const fact_names[FACT_COUNT] = {"$path", "$file_size", "$file_modified_time"};

typedef struct Merged {
    ColumnDef def;
    bool is_key;
    const TableFile *last_file; // that had it
    const char *type_path;      // of a file that gave it its type
} Merged;

typedef struct Merger {
    Arena *arena, *scratch;
    Map by_name;
    CsvFolder csv;
    LIST(Merged *) keys, columns;
} Merger;

static Merged *find_column(const Merger *merger, const char *name) {
    Merged *merged;
    for (uint32_t cursor = 0; (merged = map_next(&merger->by_name, hash_text(text_of(name)), &cursor));)
        if (strcmp(merged->def.name, name) == 0)
            break;
    return merged;
}

static Merged *column_named(Merger *merger, const char *name, bool is_key) {
    Merged *merged = find_column(merger, name);
    if (merged)
        return merged;
    merged = ARENA_NEW(merger->arena, Merged);
    merged->def = (ColumnDef){.name = text_to_string(merger->arena, text_of(name)),
                              .type = is_key ? &type_varchar : &type_unknown};
    merged->is_key = is_key;
    map_put(&merger->by_name, hash_text(text_of(name)), merged);
    LIST_PUSH(merger->arena, is_key ? &merger->keys : &merger->columns, merged);
    return merged;
}

static const char *key_name(Arena *arena, PathKey folder) {
    return name_lower(arena, partition_unescape(arena, folder.key));
}

static bool merge_keys(Merger *merger, const TableFile *file, Error *err) {
    const char *path = file->listed.entry.name, *rest = path + file->listed.partition_at;
    for (PathKey folder; path_next_key(&rest, &folder);) {
        Merged *merged = column_named(merger, key_name(merger->scratch, folder), true);
        if (merged->last_file == file)
            return fail_with(err, ERR_DUPLICATE_COLUMN_NAME, "'%s' has two folders for the partition key %s",
                             path, merged->def.name);
        merged->last_file = file;
    }
    return true;
}

static const char *type_name(const Type *type, const char *foreign_type) {
    return type ? type->name : foreign_type;
}

static bool merge_type(Merger *merger, Merged *merged, const FileField *column, const DataFile *file,
                       Error *err) {
    ColumnDef *def = &merged->def;
    const Type *type = column->type;
    if (type == def->type || (type && type->kind == TYPE_UNKNOWN))
        return true;
    if (def->type != &type_unknown) {
        Widener *widen = file->format->widen ? file->format->widen : format_widen;
        type = def->type && type ? widen(merger->scratch, def->type, type) : NULL;
        if (!type)
            return fail_with(err, ERR_TYPE_MISMATCH, "Column %s is %s in '%s' but %s in '%s'", def->name,
                             type_name(def->type, def->foreign_type), merged->type_path,
                             type_name(column->type, column->foreign_type), file->path);
        if (type->traits & TOO_LARGE)
            return fail_with(err, ERR_NOT_SUPPORTED,
                             "With the fields of '%s', the type of column %s is too large", file->path,
                             def->name);
        if (strcmp(type->name, def->type->name) == 0)
            return true;
        type = type_copy(merger->arena, type);
    }
    merged->type_path = file->path;
    def->type = type;
    def->foreign_type = column->foreign_type;
    return true;
}

static bool merge_columns(Merger *merger, const TableFile *file, Error *err) {
    TRY(csv_folder_add(&merger->csv, file->data, err));
    FOR_EACH (column, file->data->columns) {
        Merged *merged = column_named(merger, name_lower(merger->scratch, text_of(column.name)), false);
        if (merged->is_key)
            continue;
        if (merged->last_file == file)
            return fail_with(err, ERR_DUPLICATE_COLUMN_NAME,
                             "'%s' has two columns named %s, letter case aside", file->data->path,
                             column.name);
        merged->last_file = file;
        TRY(merge_type(merger, merged, &column, file->data, err));
    }
    return true;
}

// A column of text files that has only nulls is text, so that a table can be made from it.
static const Type *unknown_as_text(Arena *arena, const Type *type) {
    if (!type_is_nested(type))
        return type->kind == TYPE_UNKNOWN ? &type_varchar : type;
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (field, type->fields) {
        LIST_PUSH(arena, &types, unknown_as_text(arena, field.type));
        LIST_PUSH(arena, &names, field.name);
    }
    return type_compound(arena, type->kind, types, names.items);
}

static bool declare_keys(const Merger *merger, FileFields key_types, Error *err) {
    FOR_EACH (declared, key_types) {
        Merged *merged = find_column(merger, name_lower(merger->scratch, text_of(declared.name)));
        if (!merged)
            return fail_with(err, ERR_COLUMN_NOT_FOUND,
                             "'partition_types' names %s, but no folder is called %s=...", declared.name,
                             declared.name);
        merged->def.type = declared.type;
    }
    return true;
}

bool lake_find_columns(LakeTable *table, FileFields key_types, Error *err) {
    Arena *arena = table->arena;
    ColumnDefs *columns = &table->base.table.columns;
    Merger merger = {arena, arena_child(arena), .by_name.arena = arena};
    const TableFile *first = table->files.items, *end = first + table->files.count;
    for (const TableFile *file = first; file < end; file++, arena_reset(merger.scratch))
        TRY(merge_keys(&merger, file, err));
    TRY(declare_keys(&merger, key_types, err));
    for (const TableFile *file = first; file < end; file++, arena_reset(merger.scratch))
        TRY(!file->data || merge_columns(&merger, file, err));
    if (!merger.columns.count && !merger.keys.count)
        return fail_with(err, ERR_NOT_SUPPORTED, "'%s' has no columns", first->listed.entry.name);
    FOR_EACH (merged, merger.columns) {
        if (merged->def.type && merged->last_file->data->format->widen)
            merged->def.type = unknown_as_text(arena, merged->def.type);
        LIST_PUSH(arena, columns, merged->def);
    }
    table->first_key = columns->count;
    FOR_EACH (merged, merger.keys)
        LIST_PUSH(arena, columns, merged->def);
    table->first_fact = columns->count;
    const Type *fact_types[FACT_COUNT] = {&type_varchar, &type_bigint,
                                          type_sized(arena, TYPE_TIMESTAMP_TZ, 3)};
    for (FileFact fact = 0; fact < FACT_COUNT; fact++)
        if (!find_column(&merger, fact_names[fact]))
            LIST_PUSH(arena, columns,
                      (ColumnDef){.name = fact_names[fact], .type = fact_types[fact], .hidden = true});
    return true;
}

static Value fact_value(const char *name, const Entry *file) {
    if (strcmp(name, fact_names[FACT_PATH]) == 0)
        return (Value){.text = text_of(file->name)};
    if (strcmp(name, fact_names[FACT_SIZE]) == 0)
        return (Value){.integer = file->size_bytes};
    return (Value){.integer = (int128)file->modified_s * 1000000000000 * (1 << ZONE_BITS) + ZONE_UTC};
}

bool lake_column_origin(const LakeTable *table, const ListedFile *file, uint32_t column, Arena *arena,
                        ColumnOrigin *out, Error *err) {
    const ColumnDef *def = &table->base.table.columns.items[column];
    const char *rest = file->entry.name + file->partition_at;
    *out = (ColumnOrigin){0};
    if (column >= table->first_fact) {
        *out = (ColumnOrigin){.kind = FROM_CONSTANT, .value = fact_value(def->name, &file->entry)};
        return true;
    }
    for (PathKey folder; column >= table->first_key && path_next_key(&rest, &folder);) {
        if (strcmp(key_name(arena, folder), def->name) == 0) {
            out->kind = FROM_CONSTANT;
            return partition_value_parse(arena, def->name, def->type, partition_unescape(arena, folder.value),
                                         &out->value, err);
        }
    }
    return true;
}

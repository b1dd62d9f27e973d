// connector/iceberg/table.c: a table's columns, properties and versions.
#include "connector/iceberg/table.h"
#include "connector/iceberg/values.h"
#include "type/datetime.h"

static const char saved_mark[] = "Iceberg\n";

bool iceberg_saved(Text saved) {
    return saved.size >= sizeof saved_mark && memcmp(saved.data, saved_mark, sizeof saved_mark) == 0;
}

Codec saved_begin(const TableMetadata *metadata, Arena *arena) {
    Codec codec = codec_writer(arena);
    codec_bytes(&codec, (void *)saved_mark, sizeof saved_mark);
    metadata_save(metadata, &codec);
    return codec;
}

TableMetadata *saved_open(const Storage *storage, Text saved, Arena *arena, Codec *codec, Error *err) {
    char mark[sizeof saved_mark];
    *codec = codec_reader(arena, saved);
    CODEC_FIELD(codec, mark);
    return metadata_restore(storage, codec, err);
}

static Text save(const Table *base, Arena *arena) {
    Codec codec = saved_begin(((const IcebergTable *)base)->metadata, arena);
    return buffer_text(&codec.out);
}

static const TableOps table_ops = {.row_count = iceberg_row_count,
                                   .column_statistics = iceberg_column_statistics,
                                   .splits = iceberg_splits,
                                   .read = file_table_read,
                                   .save = save};

bool table_is_iceberg(const Table *table) { return table->ops == &table_ops; }

Table *iceberg_restore_table(const Storage *storage, Text saved, Arena *arena, Error *err) {
    Codec codec;
    const TableMetadata *metadata = saved_open(storage, saved, arena, &codec, err);
    return metadata ? (Table *)iceberg_table_new(metadata, NULL, arena, err) : NULL;
}

static FileFields identify(const FileTable *base, FileFields fields, Arena *arena) {
    const IcebergTable *table = (const IcebergTable *)base;
    return fields_identify(fields, table->name_mapping, &table->schema->root, arena);
}

// Those that a new table can be given, which depend on where this one is kept.
static bool describe(const TableMetadata *metadata, Arena *arena, Options *out, Error *err) {
    LIST_PUSH(arena, out, option_of_string("format", "PARQUET"));
    LIST_PUSH(arena, out, (Option){"format_version", &type_integer, {.integer = metadata->format_version}});
    if (!metadata->moved_to)
        LIST_PUSH(arena, out, option_of_string("location", metadata->location));
    NameList texts = spec_to_texts(metadata->spec, metadata->schema, arena);
    Option partitioning;
    TRY(option_of_names(arena, "partitioning", texts, &partitioning, err));
    if (texts.count)
        LIST_PUSH(arena, out, partitioning);
    return true;
}

IcebergTable *iceberg_table_new(const TableMetadata *metadata, const json_t *snapshot, Arena *arena,
                                Error *err) {
    const Schema *schema = metadata->schema;
    IcebergTable *table = ARENA_NEW(arena, IcebergTable);
    *table =
        (IcebergTable){.base = {.table = {.ops = &table_ops,
                                          .columns = schema_columns(schema, arena),
                                          .comment = metadata_property(metadata, "comment", NULL)},
                                .storage = metadata->storage,
                                .resolve = iceberg_resolve,
                                .identify = identify},
                       .arena = arena,
                       .metadata = metadata,
                       .schema = schema,
                       .contents = contents_new(metadata, snapshot, arena),
                       .deletes = delete_cache_new(metadata, arena),
                       .statistics = ARENA_ARRAY(arena, ColumnStatistics *, schema->root.children.count)};
    Table *base = &table->base.table;
    LIST_PUSH(arena, &base->row_id, base->columns.count + HIDDEN_FILE_NUMBER);
    LIST_PUSH(arena, &base->row_id, base->columns.count + HIDDEN_POSITION);
    LIST_PUSH(arena, &base->columns, (ColumnDef){.name = "$path", .type = &type_varchar, .hidden = true});
    LIST_PUSH(arena, &base->columns,
              (ColumnDef){.name = "$file_number", .type = &type_bigint, .hidden = true});
    LIST_PUSH(arena, &base->columns,
              (ColumnDef){.name = "$row_position", .type = &type_bigint, .hidden = true});
    LIST_PUSH(arena, &base->columns,
              (ColumnDef){.name = PARTITION_HASH_COLUMN, .type = &type_bigint, .hidden = true});
    const char *mapping = metadata_property(metadata, "schema.name-mapping.default", NULL);
    TRY(!mapping || (table->name_mapping = json_kept(arena, json_loads(mapping, 0, NULL))) ||
        fail_metadata(err, "The name mapping of '%s' is not JSON", metadata->location));
    TRY(describe(metadata, arena, &base->properties, err));
    return table;
}

static const json_t *snapshot_at_time(const IcebergTable *table, const TableVersion *version, Arena *arena,
                                      Error *err) {
    int128 micros = stored_integer(version->type, version->value);
    int64_t id = NO_SNAPSHOT;
    JSON_EACH (entry, json_object_get(table->metadata->json, "snapshot-log"))
        if ((int128)json_number_or(entry, "timestamp-ms", INT64_MAX) * 1000 <= micros)
            id = snapshot_id_of(entry);
    const json_t *snapshot = metadata_snapshot(table->metadata, id);
    if (snapshot)
        return snapshot;
    TextBuffer time = {.arena = arena};
    value_format(&time, version->type, version->value);
    return fail_null(err, ERR_INVALID_ARGUMENTS, "No version history table %s.%s at or before %s",
                     table->base.table.name.schema, table->base.table.name.table, time.data);
}

static const json_t *snapshot_named(const TableMetadata *metadata, const TableVersion *version, Arena *arena,
                                    Error *err) {
    int64_t id;
    if (version->type->kind == TYPE_VARCHAR) {
        const char *name = text_to_string(arena, version->value.text);
        const json_t *ref = json_object_get(json_object_get(metadata->json, "refs"), name);
        if (!ref)
            return fail_null(err, ERR_INVALID_ARGUMENTS, "Cannot find snapshot with reference name: %s",
                             name);
        id = snapshot_id_of(ref);
    } else if (type_is_integer(version->type)) {
        id = (int64_t)version->value.integer;
    } else {
        return fail_null(err, ERR_NOT_SUPPORTED, "Unsupported type for table version: %s",
                         version->type->name);
    }
    const json_t *snapshot = metadata_snapshot(metadata, id);
    return snapshot ? snapshot
                    : fail_null(err, ERR_INVALID_ARGUMENTS, "Iceberg snapshot ID does not exist: %lld",
                                (long long)id);
}

Table *iceberg_find_version(Table *current, const TableVersion *version, Arena *arena, Error *err) {
    if (!table_is_iceberg(current))
        return fail_null(err, ERR_NOT_SUPPORTED, "Only an Iceberg table has versions");
    const IcebergTable *table = (const IcebergTable *)current;
    const json_t *snapshot = version->is_time ? snapshot_at_time(table, version, arena, err)
                                              : snapshot_named(table->metadata, version, arena, err);
    TRY(snapshot);
    const TableMetadata *metadata = metadata_at(table->metadata, snapshot, arena, err);
    return metadata ? (Table *)iceberg_table_new(metadata, snapshot, arena, err) : NULL;
}

bool require_writable(const Table *table, Error *err) {
    return (table_is_iceberg(table) && !((const IcebergTable *)table)->is_found) ||
           fail_with(err, ERR_NOT_SUPPORTED, "Table '%s' is read-only: it was not made by CREATE TABLE",
                     table->name.table);
}

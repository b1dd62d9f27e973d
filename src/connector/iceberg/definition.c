// connector/iceberg/definition.c: CREATE [OR REPLACE] TABLE and ALTER TABLE, which touch no data file.
#include "connector/iceberg/definition.h"
#include "connector/iceberg/maintenance.h"
#include "connector/iceberg/write.h"
#include "storage/locations.h"

#include <ctype.h>

enum { FOLDER_NAME_BYTES = 64 };

typedef struct TableProperties {
    const char *location;
    int64_t format_version;
    NameList partitioning;
} TableProperties;

static bool parse_properties(Options options, const char *catalog, Arena *arena, TableProperties *out,
                             Error *err) {
    static const char *const known[] = {"format",       "format_version", "location",
                                        "partitioning", "sorted_by",      NULL};
    const ErrorCode code = ERR_INVALID_TABLE_PROPERTY;
    const char *format = "PARQUET";
    NameList sorted_by = {0};
    TRY(options_check(options, known, string_format(arena, "Catalog '%s' table property", catalog), code,
                      err) &&
        option_string(options, "format", arena, &format, code, err) &&
        option_integer(options, "format_version", &out->format_version, code, err) &&
        option_string(options, "location", arena, &out->location, code, err) &&
        option_names(options, "partitioning", arena, &out->partitioning, code, err) &&
        option_names(options, "sorted_by", arena, &sorted_by, code, err));
    if (strcasecmp(format, "PARQUET") != 0)
        return fail_with(
            err, strcasecmp(format, "ORC") == 0 || strcasecmp(format, "AVRO") == 0 ? ERR_NOT_SUPPORTED : code,
            "Tables are written as PARQUET, not as %s", format);
    if (sorted_by.count)
        return fail_with(err, ERR_NOT_SUPPORTED, "The table property 'sorted_by' is not supported");
    if (out->location)
        out->location = path_without_last_slashes(arena, out->location);
    return out->format_version == 1 || out->format_version == 2 ||
           fail_with(err, code, "format_version must be between 1 and 2");
}

static bool set_format_version(Revision *revision, int64_t version, Error *err) {
    if (version > revision->base->format_version)
        revision_set_format_version(revision, version);
    return version >= revision->base->format_version ||
           fail_with(err, ERR_NOT_SUPPORTED, "Cannot downgrade a table from format version 2 to 1");
}

// In format version 1 a field is known by its place, so one that goes stays as a void.
static json_t *keeping_places(json_t *old, json_t *fields, Arena *arena) {
    json_t *all = json_kept(arena, json_deep_copy(old));
    JSON_EACH (field, all) {
        int64_t id = json_number_or(field, "field-id", 0);
        const json_t *kept = json_find(fields, "field-id", id);
        if (kept)
            json_object_update(field, (json_t *)kept);
        else if (strcmp(json_text_or(field, "transform", ""), "void") != 0)
            json_object_update_new(
                field, json_pack("{ss so}", "transform", "void", "name",
                                 json_sprintf("%s_%lld", json_text_or(field, "name", ""), (long long)id)));
    }
    JSON_EACH (field, fields)
        if (!json_find(all, "field-id", json_number_or(field, "field-id", 0)))
            json_array_append(all, field);
    return all;
}

static bool set_partitioning(Revision *revision, NameList texts, const Schema *schema, Error *err) {
    json_t *fields = spec_from_texts(texts, schema, json_object_get(revision->json, "partition-specs"),
                                     (int32_t)json_number_or(revision->json, "last-partition-id", 999),
                                     revision->arena, err);
    TRY(fields);
    if (revision->base && json_number_or(revision->json, "format-version", 0) == 1)
        fields = keeping_places(revision->base->spec->json, fields, revision->arena);
    revision_set_spec(revision, fields);
    return true;
}

// A flat column's name keeps its id, without which other engines refuse the older partition specs.
static bool set_columns(Revision *revision, ColumnDefs columns, Schema *out, Error *err) {
    Arena *arena = revision->arena;
    int32_t last_id = (int32_t)json_number_or(revision->json, "last-column-id", 0), first_id = last_id;
    json_t *schema = json_kept(arena, json_pack("{ss si s[]}", "type", "struct", "schema-id", 0, "fields"));
    last_id += (int32_t)columns.count;
    FOR_EACH (column, columns) {
        if (*column.name == '$')
            return fail_with(err, ERR_NOT_SUPPORTED, "A column's name may not begin with $: %s", column.name);
        json_t *field = column_to_json(&column, ++first_id, &last_id, arena, err);
        TRY(field);
        const FileField *old =
            revision->base ? schema_child(&revision->base->schema->root, column.name, arena) : NULL;
        if (old && !old->children.count)
            json_object_set_new(field, "id", json_integer(old->id));
        json_array_append(json_object_get(schema, "fields"), field);
    }
    revision_set_schema(revision, schema, last_id);
    return schema_parse(schema, arena, out, err);
}

static IcebergWrite *begin_definition(const IcebergConnector *connector, Revision *revision,
                                      const char *moved_to, ColumnDefs columns, const char *comment,
                                      NameList partitioning, Error *err) {
    Schema schema;
    TRY(set_columns(revision, columns, &schema, err) &&
        set_partitioning(revision, partitioning, &schema, err));
    revision_clear_sort_order(revision);
    revision_set_property(revision, "write.format.default", "PARQUET");
    revision_set_property(revision, "comment", comment);
    const TableMetadata *metadata =
        metadata_parse(revision->json, connector->storage, NULL, moved_to, revision->arena, err);
    IcebergWrite *write = metadata ? iceberg_write_new(connector, metadata, revision->arena, err) : NULL;
    TRY(write);
    write->draft = arena_copy(revision->arena, revision, sizeof *revision);
    write->change.has_no_parent = true;
    return write;
}

static bool check_location(const IcebergConnector *connector, const char *location, Arena *arena,
                           Error *err) {
    const Storage *storage = connector->storage;
    if (connector->catalog->home_location)
        return fail_with(err, ERR_INVALID_TABLE_PROPERTY, "This catalog chooses the location of its tables");
    if (!location_is_absolute(location))
        return fail_with(err, ERR_INVALID_TABLE_PROPERTY, "The location '%s' is not absolute", location);
    Entry entry;
    Entries entries = {0};
    TRY(storage->examine(storage, location, &entry, err) &&
        (entry.kind != ENTRY_FOLDER || storage->list(storage, location, arena, &entries, err)));
    return (entry.kind != ENTRY_FILE && !entries.count) ||
           fail_with(err, ERR_INVALID_TABLE_PROPERTY, "Cannot create a table on a non-empty location: %s",
                     location);
}

// It begins with as much of the table's name as is safe in any path.
static const char *folder_name(const char *table, Arena *arena) {
    char *name = string_format(arena, "%.*s-%s", FOLDER_NAME_BYTES, table, uuid_new(arena));
    for (char *at = name; *at; at++)
        *at = (unsigned char)*at < 128 && (isalnum((unsigned char)*at) || *at == '-') ? *at : '_';
    return name;
}

TableWrite *iceberg_begin_create(Connector *base, TableName name, ColumnDefs columns, const char *comment,
                                 Options options, Arena *arena, Error *err) {
    const IcebergConnector *connector = (const IcebergConnector *)base;
    IcebergCatalog *catalog = connector->catalog;
    TableProperties properties = {.format_version = 2};
    TRY(parse_properties(options, name.catalog, arena, &properties, err));
    if (iceberg_subject_name(name.table, arena))
        return fail_null(err, ERR_NOT_SUPPORTED, "Invalid Iceberg table name: %s", name.table);
    const char *location = properties.location, *moved_to = NULL;
    if (location) {
        TRY(check_location(connector, location, arena, err));
    } else {
        const char *parent = catalog->ops->schema_location(catalog, name.schema, arena, err),
                   *folder = folder_name(name.table, arena);
        TRY(parent);
        parent = path_without_last_slashes(arena, parent);
        location = path_join(arena, catalog->home_location ? catalog->home_location : parent, folder);
        moved_to = catalog->home_location ? path_join(arena, parent, folder) : NULL;
    }
    Revision revision;
    if (!revision_of_nothing(location, properties.format_version, arena, &revision))
        return fail_null(err, ERR_INVALID_TABLE_PROPERTY, "The table's location is not UTF-8");
    if (moved_to)
        revision_set_property(&revision, DELETES_OLD_METADATA, "true");
    IcebergWrite *write =
        begin_definition(connector, &revision, moved_to, columns, comment, properties.partitioning, err);
    TRY(write);
    write->owns_location = !properties.location;
    return &write->write;
}

TableWrite *iceberg_begin_replace(Connector *connector, Table *table, ColumnDefs columns, const char *comment,
                                  Options options, Arena *arena, Error *err) {
    TRY(require_writable(table, err));
    const TableMetadata *base = ((const IcebergTable *)table)->metadata;
    TableProperties properties = {.format_version = base->format_version};
    TRY(parse_properties(options, table->name.catalog, arena, &properties, err));
    if (properties.location && strcmp(properties.location, base->location) != 0)
        return fail_null(err, ERR_INVALID_TABLE_PROPERTY, "The location '%s' is not that of the table, '%s'",
                         properties.location, base->location);
    Revision revision = revision_of(base, arena);
    TRY(set_format_version(&revision, properties.format_version, err));
    return (TableWrite *)begin_definition((const IcebergConnector *)connector, &revision, base->moved_to,
                                          columns, comment, properties.partitioning, err);
}

typedef struct Alteration {
    const IcebergTable *table;
    const TableChange *change;
} Alteration;

static bool alter_properties(Revision *revision, const char *catalog, Options options, Error *err) {
    TableProperties properties = {.format_version = revision->base->format_version};
    TRY(parse_properties(options, catalog, revision->arena, &properties, err) &&
        set_format_version(revision, properties.format_version, err));
    FOR_EACH (option, options)
        if (strcmp(option.name, "location") == 0)
            return fail_with(err, ERR_NOT_SUPPORTED, "The following properties cannot be updated: location");
        else if (strcmp(option.name, "partitioning") == 0)
            TRY(set_partitioning(revision, properties.partitioning, revision->base->schema, err));
        else if (strcmp(option.name, "format") == 0)
            revision_set_property(revision, "write.format.default", "PARQUET");
    return true;
}

static bool contains_id(const FileField *field, int64_t id, Arena *arena) {
    return field->id == id || schema_find(field, (int32_t)id, arena, NULL);
}

// Other engines cannot open a table whose specs, sort order or identifier have lost a column.
static bool check_droppable(const TableMetadata *metadata, const FileField *field, Arena *arena, Error *err) {
    FOR_EACH (spec, metadata->specs)
        FOR_EACH (partition, spec.fields)
            if (contains_id(field, partition.source_id, arena))
                return fail_with(err, ERR_NOT_SUPPORTED,
                                 spec.id == metadata->spec->id
                                     ? "Cannot drop partition field: %s"
                                     : "Cannot drop column which is used by an old partition spec: %s",
                                 field->name);
    bool is_used = false;
    JSON_EACH (key, json_object_get(json_find(json_object_get(metadata->json, "sort-orders"), "order-id",
                                              json_number_or(metadata->json, "default-sort-order-id", 0)),
                                    "fields"))
        is_used |= contains_id(field, json_number_or(key, "source-id", -1), arena);
    JSON_EACH (id, json_object_get(metadata->schema->json, "identifier-field-ids"))
        is_used |= contains_id(field, json_integer_value(id), arena);
    return !is_used || fail_with(err, ERR_NOT_SUPPORTED,
                                 "Cannot drop %s, which sorts or identifies the table's rows", field->name);
}

// Changes `json`, the field's type, by the promotions that the spec allows.
static bool promote(const FileField *field, json_t *json, const Type *to, Arena *arena, Error *err) {
    const Type *from = field->type;
    if (type_is_nested(from) && from->kind == to->kind && from->fields.count == to->fields.count) {
        FOR_EACH (child, field->children) {
            const char *name = to->fields.items[child_at].name;
            if (to->kind == TYPE_ROW &&
                (!name || schema_child(field, name, arena) != &field->children.items[child_at]))
                return fail_with(err, ERR_NOT_SUPPORTED,
                                 "A new type must keep the names and order of the fields of %s", field->name);
            TRY(promote(&child, type_json_part(json, child_at, &(bool){false}), type_field(to, child_at),
                        arena, err));
        }
        return true;
    }
    json_t *wanted = type_to_json(to, &(int32_t){0}, arena, err);
    TRY(wanted);
    bool widens = (from->kind == TYPE_INTEGER && to->kind == TYPE_BIGINT) ||
                  (from->kind == TYPE_REAL && to->kind == TYPE_DOUBLE) ||
                  (from->kind == TYPE_DECIMAL && to->kind == TYPE_DECIMAL && from->scale == to->scale &&
                   from->precision <= to->precision);
    if (widens)
        json_string_set(json, json_string_value(wanted));
    return widens || json_equal(json, wanted) ||
           fail_with(err, ERR_NOT_SUPPORTED, "Iceberg cannot change the type of %s from %s to %s",
                     field->name, from->name, to->name);
}

// The partition field of a whole column has the column's name, and no other may.
static bool check_new_name(const TableMetadata *metadata, const char *name, int32_t id, Error *err) {
    FOR_EACH (spec, metadata->specs)
        FOR_EACH (field, spec.fields)
            if (strcmp(field.name, name) == 0 &&
                (field.source_id != id || field.transform != TRANSFORM_IDENTITY))
                return fail_with(err, ERR_NOT_SUPPORTED, "A partition field is named %s", name);
    return *name != '$' ||
           fail_with(err, ERR_NOT_SUPPORTED, "A column's name may not begin with $: %s", name);
}

static bool alter_column(Revision *revision, const TableChange *change, Error *err) {
    Arena *arena = revision->arena;
    const TableMetadata *base = revision->base;
    int32_t last_id = (int32_t)json_number_or(base->json, "last-column-id", 0);
    json_t *schema = json_kept(arena, json_deep_copy(base->schema->json)), *row = schema;
    const FileField *parent = &base->schema->root, *field = schema_child(parent, change->column, arena);
    const char *name = change->column;
    FOR_EACH (inner, change->fields) {
        TRY(field || fail_with(err, ERR_COLUMN_NOT_FOUND, "Column '%s' does not exist", name));
        row = type_json_part(row, (uint32_t)(field - parent->children.items), &(bool){false});
        parent = field;
        field = schema_child(parent, name = inner, arena);
    }
    json_t *fields = json_object_get(row, "fields");
    if (!fields || (change->kind != CHANGE_ADD_COLUMN &&
                    (!field || (!field->type && change->kind == CHANGE_COLUMN_TYPE))))
        return fail_with(err, ERR_NOT_SUPPORTED, "Column '%s' cannot be changed", name);
    size_t index = field ? (size_t)(field - parent->children.items) : 0;
    json_t *json = json_array_get(fields, index);
    if (change->kind == CHANGE_ADD_COLUMN) {
        ColumnDef added = change->definition;
        added.name = name;
        if (added.not_null)
            return fail_with(err, ERR_NOT_SUPPORTED,
                             "This connector does not support adding not null columns");
        int32_t id = ++last_id;
        TRY((change->fields.count || check_new_name(base, name, id, err)) &&
            (json = column_to_json(&added, id, &last_id, arena, err)));
        json_array_append(fields, json);
    } else if (change->kind == CHANGE_DROP_COLUMN) {
        TRY(check_droppable(base, field, arena, err));
        json_array_remove(fields, index);
    } else if (change->kind == CHANGE_COLUMN_TYPE) {
        TRY(promote(field, json_object_get(json, "type"), change->definition.type, arena, err));
    } else if (change->kind == CHANGE_COLUMN_NAME) {
        TRY(change->fields.count || check_new_name(base, change->value, field->id, err));
        json_object_set_new(json, "name", json_string(change->value));
    } else if (change->value) {
        json_object_set_new(json, "doc", json_string(change->value));
    } else {
        json_object_del(json, "doc");
    }
    revision_set_schema(revision, schema, last_id);
    return true;
}

static bool revise(void *context, Revision *revision, Error *err) {
    const Alteration *alteration = context;
    const TableChange *change = alteration->change;
    TableName name = alteration->table->base.table.name;
    if (revision->base->schema->id != alteration->table->schema->id)
        return fail_conflict(name, "another statement has changed its columns", err);
    if (change->kind == CHANGE_COMMENT)
        revision_set_property(revision, "comment", change->value);
    return change->kind == CHANGE_COMMENT ||
           (change->kind == CHANGE_PROPERTIES
                ? alter_properties(revision, name.catalog, change->properties, err)
                : alter_column(revision, change, err));
}

bool iceberg_alter(const IcebergConnector *connector, const Table *table, const TableChange *change,
                   Arena *arena, Error *err) {
    Alteration alteration = {(const IcebergTable *)table, change};
    Commit commit = {.connector = connector,
                     .name = table->name,
                     .seen = alteration.table->metadata,
                     .revise = revise,
                     .context = &alteration};
    return iceberg_commit(&commit, arena_budget(arena), err) == COMMIT_DONE;
}

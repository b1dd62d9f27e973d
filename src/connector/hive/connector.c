// connector/hive/connector.c: the `hive` connector's settings, and its operations on names.
#include "connector/hive/hive.h"
#include "connector/hive/table.h"
#include "connector/hive/view.h"
#include "connector/iceberg/commit.h"

#include <strings.h>

const char *const hive_properties[] = {METASTORE_PROPERTIES,
                                       "hive.storage-format",
                                       "hive.timestamp-precision",
                                       "hive.non-managed-table-writes-enabled",
                                       "hive.recursive-directories",
                                       "hive.ignore-absent-partitions",
                                       "hive.orc.use-column-names",
                                       "hive.parquet.use-column-names",
                                       NULL};

static const Metastore *metastore_of(const Connector *connector) {
    return &((const HiveConnector *)connector)->metastore;
}

static bool list_schemas(Connector *connector, Arena *arena, NameList *out, Error *err) {
    return metastore_list_schemas(metastore_of(connector), arena, out, err);
}

static bool list_tables(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err) {
    return metastore_list_tables(metastore_of(connector), schema, false, arena, out, err);
}

static bool list_views(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err) {
    return metastore_list_tables(metastore_of(connector), schema, true, arena, out, err);
}

static bool find_table(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err) {
    const char *suffix = strrchr(name, '$');
    bool is_partitions = suffix && strcmp(suffix, "$partitions") == 0;
    Wire *stored;
    *out = NULL;
    if (is_partitions)
        name = text_to_string(arena, (Text){name, (size_t)(suffix - name)});
    TRY(metastore_find_table(metastore_of(connector), (TableName){NULL, schema, name}, arena, &stored, err));
    if (!stored)
        return true;
    if (stored_is_view(stored))
        return is_partitions || (*out = view_of_metastore(stored, arena, err));
    TRY(*out = hive_table_new((HiveConnector *)connector, stored, arena, err));
    return !is_partitions || hive_partitions_table((HiveTable *)*out, out, err);
}

static bool create_schema(Connector *connector, const char *schema, Options properties, Error *err) {
    const ErrorCode code = ERR_INVALID_SCHEMA_PROPERTY;
    Arena *arena = arena_create(NULL);
    const char *location = NULL;
    bool ok = options_check(properties, (const char *[]){"location", NULL}, "Schema property", code, err) &&
              option_string(properties, "location", arena, &location, code, err) &&
              metastore_create_schema(metastore_of(connector), ((HiveConnector *)connector)->storage, schema,
                                      location, err);
    arena_destroy(arena);
    return ok;
}

static bool drop_schema(Connector *connector, const char *schema, Error *err) {
    return metastore_drop_schema(metastore_of(connector), schema, err);
}

static bool create_view(Connector *connector, const Table *view, bool replace, Error *err) {
    return metastore_create_view(metastore_of(connector), view, replace, err);
}

// Fails unless the name still stands for what the statement found.
static Wire *find_again(const Connector *connector, const Table *table, Arena *arena, Error *err) {
    TRY(hive_require_stored(table, err));
    Wire *stored = metastore_table_again(metastore_of(connector), table->name, arena, err);
    TRY(stored);
    bool is_same =
        table->view ? stored_is_view(stored)
                    : strcmp(table_location(stored), table_location(((const HiveTable *)table)->stored)) == 0;
    TRY(is_same || fail_conflict(table->name, "another statement has replaced it", err));
    return stored;
}

static void set_column_comment(Wires fields, const TableChange *change, Arena *arena) {
    FOR_EACH (field, fields)
        if (strcasecmp(wire_text_at(field, FIELD_NAME), change->column) == 0)
            wire_set(arena, field, FIELD_COMMENT, wire_string(arena, change->value));
}

// Files are matched by the names of their columns, so a renamed column would lose its values.
static bool change_table(const Connector *connector, const Table *table, const TableChange *change,
                         Arena *arena, Error *err) {
    TRY(change->kind == CHANGE_NAME ||
        (!table->view && (change->kind == CHANGE_COMMENT || change->kind == CHANGE_COLUMN_COMMENT)) ||
        fail_with(err, ERR_NOT_SUPPORTED, "The hive connector does not support that change"));
    Wire *stored = find_again(connector, table, arena, err);
    TRY(stored);
    // The metastore would move the folder, and Spark would go on looking in the old one.
    const Wire *serde = wire_field(wire_field(stored, TABLE_STORAGE), STORAGE_SERDE);
    if (change->kind == CHANGE_NAME && stored_is_managed(stored) &&
        wire_lookup(wire_field(serde, SERDE_PARAMETERS), "path", NULL))
        return fail_with(err, ERR_NOT_SUPPORTED, "Only Spark can rename a table that it manages");
    if (change->kind == CHANGE_NAME)
        return metastore_rename_table(metastore_of(connector), table->name, stored,
                                      (TableName){NULL, change->schema, change->value}, arena, err);
    if (change->kind == CHANGE_COMMENT) {
        wire_put(arena, stored_parameters(arena, stored, TABLE_PARAMETERS), "comment", change->value);
    } else {
        set_column_comment(wire_parts_at(wire_field(stored, TABLE_STORAGE), STORAGE_COLUMNS), change, arena);
        set_column_comment(wire_parts_at(stored, TABLE_KEYS), change, arena);
    }
    return metastore_alter_table(metastore_of(connector), table->name, stored, NULL, arena,
                                 &(MetastoreReply){0}, err);
}

static bool alter_table(Connector *connector, Table *table, const TableChange *change, Error *err) {
    Arena *arena = arena_create(NULL);
    bool ok = change_table(connector, table, change, arena, err);
    arena_destroy(arena);
    return ok;
}

// A folder that merely cannot be reached from here is still the metastore's to delete.
static bool check_allowed(const Connector *connector, const char *location, Error *err) {
    const Storage *storage = ((const HiveConnector *)connector)->storage;
    return !*location || storage->examine(storage, location, &(Entry){0}, err) ||
           err->code != ERR_PERMISSION_DENIED;
}

// The metastore deletes the folder of a managed table. Hive 4 makes those external, and marks them.
static bool drop_table(Connector *connector, Table *table, Error *err) {
    Arena *arena = arena_create(NULL);
    const Wire *stored = find_again(connector, table, arena, err);
    bool with_files = stored_is_managed(stored) || table_parameter_is(stored, "external.table.purge", "true");
    bool ok = stored && (!with_files || check_allowed(connector, table_location(stored), err)) &&
              metastore_drop_table(metastore_of(connector), table->name, with_files, arena, err);
    arena_destroy(arena);
    return ok;
}

static void destroy(UNUSED Connector *connector) {} // it lives in the setup's arena

static bool read_choices(Properties properties, HiveConnector *hive, Error *err) {
    static const char *const precisions[] = {"MILLISECONDS", "MICROSECONDS", "NANOSECONDS"};
    const char *format = properties_get(properties, "hive.storage-format");
    const char *precision = properties_get(properties, "hive.timestamp-precision");
    TRY(!format || strcasecmp(format, "PARQUET") == 0 ||
        fail_with(err, ERR_CONFIGURATION_INVALID, "hive.storage-format must be PARQUET"));
    for (size_t i = 0; i < COUNT_OF(precisions); i++)
        if (strcasecmp(precision ? precision : precisions[0], precisions[i]) == 0)
            hive->timestamp_precision = 3 * ((int32_t)i + 1);
    return hive->timestamp_precision ||
           fail_with(err, ERR_CONFIGURATION_INVALID,
                     "hive.timestamp-precision must be MILLISECONDS, MICROSECONDS or NANOSECONDS");
}

Connector *hive_create(const CatalogSetup *setup, Error *err) {
    static const ConnectorOps ops = {.name = "hive",
                                     .has_properties = true,
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .list_views = list_views,
                                     .find_table = find_table,
                                     .restore_table = hive_restore_table,
                                     .restore_write = hive_restore_write,
                                     .create_schema = create_schema,
                                     .drop_schema = drop_schema,
                                     .begin_create = hive_begin_create,
                                     .begin_insert = hive_begin_insert,
                                     .create_view = create_view,
                                     .alter_table = alter_table,
                                     .drop_table = drop_table,
                                     .destroy = destroy};
    Properties properties = setup->properties;
    HiveConnector *hive = ARENA_NEW(setup->arena, HiveConnector);
    *hive = (HiveConnector){.connector.ops = &ops, .storage = setup->storage, .parquet_by_name = true};
    TRY(metastore_configure(properties, setup->arena, &hive->metastore, err) &&
        read_choices(properties, hive, err) &&
        properties_flag(properties, "hive.non-managed-table-writes-enabled", &hive->writes_external, err) &&
        properties_flag(properties, "hive.recursive-directories", &hive->is_recursive, err) &&
        properties_flag(properties, "hive.ignore-absent-partitions", &hive->ignores_absent, err) &&
        properties_flag(properties, "hive.orc.use-column-names", &hive->orc_by_name, err) &&
        properties_flag(properties, "hive.parquet.use-column-names", &hive->parquet_by_name, err));
    return &hive->connector;
}

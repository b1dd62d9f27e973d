// connector/iceberg/connector.c: the connector's operations on names, which its catalog does.
#include "connector/iceberg/definition.h"
#include "connector/iceberg/maintenance.h"
#include "connector/iceberg/write.h"

static IcebergCatalog *catalog_of(const Connector *connector) {
    return ((const IcebergConnector *)connector)->catalog;
}

static bool fail_unoffered(const char *what, Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED, "This catalog does not support %s", what);
}

static bool list_schemas(Connector *connector, Arena *arena, NameList *out, Error *err) {
    return catalog_of(connector)->ops->list_schemas(catalog_of(connector), arena, out, err);
}

static bool list_tables(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err) {
    return catalog_of(connector)->ops->list(catalog_of(connector), schema, false, arena, out, err);
}

static bool list_views(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err) {
    return catalog_of(connector)->ops->list(catalog_of(connector), schema, true, arena, out, err);
}

static bool find_table(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err) {
    const char *subject = iceberg_subject_name(name, arena);
    CatalogEntry entry;
    TableMetadata *metadata;
    if (!iceberg_load((IcebergConnector *)connector, (TableName){NULL, schema, subject ? subject : name},
                      arena, &entry, &metadata, err)) {
        if (entry.metadata_location && err->code == ERR_HIVE_FILE_NOT_FOUND)
            err->code = ERR_ICEBERG_INVALID_METADATA;
        return false;
    }
    *out = subject ? NULL : entry.view;
    if (!metadata)
        return true;
    TRY(*out = (Table *)iceberg_table_new(metadata, metadata_current_snapshot(metadata), arena, err));
    return !subject || (*out = iceberg_system_table(*out, name, arena, err));
}

static Table *find_version(UNUSED Connector *connector, Table *current, const TableVersion *version,
                           Arena *arena, Error *err) {
    return iceberg_find_version(current, version, arena, err);
}

static Table *restore_table(Connector *connector, Text saved, Arena *arena, Error *err) {
    return iceberg_restore_table(((IcebergConnector *)connector)->storage, saved, arena, err);
}

static bool create_schema(Connector *connector, const char *schema, Options properties, Error *err) {
    IcebergCatalog *catalog = catalog_of(connector);
    TRY(catalog->ops->create_schema || fail_unoffered("creating schemas", err));
    Arena *arena = arena_create(NULL);
    const char *location = NULL;
    bool ok = options_check(properties, (const char *[]){catalog->home_location ? NULL : "location", NULL},
                            "Schema property", ERR_INVALID_SCHEMA_PROPERTY, err) &&
              option_string(properties, "location", arena, &location, ERR_INVALID_SCHEMA_PROPERTY, err) &&
              catalog->ops->create_schema(catalog, schema, location, err);
    arena_destroy(arena);
    return ok;
}

static bool drop_schema(Connector *connector, const char *schema, Error *err) {
    IcebergCatalog *catalog = catalog_of(connector);
    return catalog->ops->drop_schema ? catalog->ops->drop_schema(catalog, schema, err)
                                     : fail_unoffered("dropping schemas", err);
}

static bool rename_schema(Connector *connector, const char *schema, const char *name, Error *err) {
    IcebergCatalog *catalog = catalog_of(connector);
    return catalog->ops->rename_schema ? catalog->ops->rename_schema(catalog, schema, name, err)
                                       : fail_unoffered("renaming schemas", err);
}

static bool create_view(Connector *connector, const Table *view, bool replace, Error *err) {
    IcebergCatalog *catalog = catalog_of(connector);
    return catalog->ops->create_view ? catalog->ops->create_view(catalog, view, replace, err)
                                     : fail_unoffered("views", err);
}

// Fails unless the name still stands for what the statement found.
static bool load_again(Connector *connector, const Table *table, Arena *arena, CatalogEntry *entry,
                       TableMetadata **metadata, Error *err) {
    TRY(iceberg_load((IcebergConnector *)connector, table->name, arena, entry, metadata, err));
    bool is_same = table->view ? entry->view != NULL
                               : *metadata && strcmp((*metadata)->uuid,
                                                     ((const IcebergTable *)table)->metadata->uuid) == 0;
    return is_same || fail_conflict(table->name, "another statement has dropped or renamed it", err);
}

static bool rename_table(Connector *connector, const Table *table, TableName to, Arena *arena, Error *err) {
    IcebergCatalog *catalog = catalog_of(connector);
    CatalogEntry entry;
    TableMetadata *metadata;
    TRY(catalog->ops->rename || fail_unoffered("renaming", err));
    TRY(!iceberg_subject_name(to.table, arena) ||
        fail_with(err, ERR_NOT_SUPPORTED, "Invalid Iceberg table name: %s", to.table));
    return load_again(connector, table, arena, &entry, &metadata, err) &&
           catalog->ops->rename(catalog, table->name, &entry, to, err);
}

static bool alter_view(Connector *connector, Table view, const TableChange *change, Arena *arena,
                       Error *err) {
    TRY(change->kind == CHANGE_COMMENT || change->kind == CHANGE_COLUMN_COMMENT ||
        fail_unoffered("that change to a view", err));
    view.columns.items = arena_copy(arena, view.columns.items, view.columns.count * sizeof(ColumnDef));
    if (change->kind == CHANGE_COMMENT)
        view.comment = change->value;
    FOR_EACH (column, view.columns)
        if (change->kind == CHANGE_COLUMN_COMMENT && strcmp(column.name, change->column) == 0)
            view.columns.items[column_at].comment = change->value;
    return create_view(connector, &view, true, err);
}

static bool alter_table(Connector *connector, Table *table, const TableChange *change, Error *err) {
    TRY(table->view || require_writable(table, err));
    Arena *arena = arena_create(NULL);
    bool ok = change->kind == CHANGE_NAME
                  ? rename_table(connector, table,
                                 (TableName){table->name.catalog, change->schema, change->value}, arena, err)
              : table->view ? alter_view(connector, *table, change, arena, err)
                            : iceberg_alter((IcebergConnector *)connector, table, change, arena, err);
    arena_destroy(arena);
    return ok;
}

// Without metadata there is no telling which files are the table's, so all stay.
static bool drop_damaged(IcebergCatalog *catalog, TableName name, Arena *arena, Error *err) {
    CatalogEntry entry = {0};
    TRY(catalog->ops->load(catalog, name.schema, name.table, arena, &entry, err));
    return entry.metadata_location ? catalog->ops->drop(catalog, name, &entry, err)
                                   : fail_conflict(name, "another statement has dropped or renamed it", err);
}

static bool drop_whole(Connector *connector, const Table *table, Arena *arena, Error *err) {
    IcebergCatalog *catalog = catalog_of(connector);
    CatalogEntry entry;
    TableMetadata *metadata;
    TRY((table->view || require_writable(table, err)) &&
        load_again(connector, table, arena, &entry, &metadata, err) &&
        catalog->ops->drop(catalog, table->name, &entry, err));
    if (metadata)
        discard_table(metadata, arena);
    return true;
}

static bool drop_table(Connector *connector, Table *table, Error *err) {
    TRY(catalog_of(connector)->ops->drop || fail_unoffered("dropping", err));
    Arena *arena = arena_create(NULL);
    bool ok = table->ops || table->view ? drop_whole(connector, table, arena, err)
                                        : drop_damaged(catalog_of(connector), table->name, arena, err);
    arena_destroy(arena);
    return ok;
}

static bool is_remote(UNUSED const Connector *connector) { return true; } // its catalog is a service

static void destroy(Connector *connector) {
    catalog_of(connector)->ops->destroy(catalog_of(connector));
    arena_destroy(((IcebergConnector *)connector)->arena);
}

Connector *iceberg_connector_create(IcebergCatalog *catalog, const Storage *storage) {
    static const ConnectorOps ops = {.name = "iceberg",
                                     .evolves_tables = true,
                                     .has_properties = true,
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .find_table = find_table,
                                     .is_remote = is_remote,
                                     .find_version = find_version,
                                     .list_views = list_views,
                                     .restore_table = restore_table,
                                     .restore_write = iceberg_restore_write,
                                     .create_schema = create_schema,
                                     .drop_schema = drop_schema,
                                     .rename_schema = rename_schema,
                                     .begin_create = iceberg_begin_create,
                                     .begin_insert = iceberg_begin_insert,
                                     .begin_replace = iceberg_begin_replace,
                                     .begin_change = iceberg_begin_change,
                                     .begin_execute = iceberg_begin_execute,
                                     .create_view = create_view,
                                     .alter_table = alter_table,
                                     .drop_table = drop_table,
                                     .destroy = destroy};
    Arena *arena = arena_create(NULL);
    return arena_copy(arena, &(IcebergConnector){{&ops}, arena, catalog, storage}, sizeof(IcebergConnector));
}

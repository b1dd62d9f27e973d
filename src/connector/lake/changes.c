// connector/lake/changes.c: changes reach only what users created, and never take the name of a file or
// folder.
#include "connector/lake/catalog.h"
#include "connector/lake/table.h"

static Connector *created_of(Connector *connector) { return ((Lake *)connector)->created; }

// Fails with `code` if a file or folder is the table of that name.
static bool check_not_found(Connector *connector, const char *schema, const char *name, ErrorCode code,
                            Error *err) {
    Arena *arena = arena_create(NULL);
    Entry entry;
    bool ok = directory_find(&((Lake *)connector)->directory, schema, name, arena, &entry, err) &&
              (!entry.name || !entry_is_table(entry) ||
               fail_with(err, code, "Table %s is '%s', which the lake only reads", name, entry.name));
    arena_destroy(arena);
    return ok;
}

static bool check_created(Connector *connector, const Table *table, Error *err) {
    return check_not_found(connector, table->name.schema, table->name.table, ERR_NOT_SUPPORTED, err) &&
           (!table_is_of_files(table) ||
            fail_with(err, ERR_NOT_SUPPORTED, "Table %s is a file that the lake only reads",
                      table->name.table));
}

static bool check_created_schema(Connector *connector, const char *schema, Error *err) {
    Arena *arena = arena_create(NULL);
    NameList found = {0};
    bool ok = directory_schemas(&((Lake *)connector)->directory, arena, &found, err);
    FOR_EACH (name, found)
        ok = ok &&
             (strcmp(name, schema) != 0 ||
              fail_with(err, ERR_NOT_SUPPORTED, "Schema %s is a folder, which the lake only reads", schema));
    arena_destroy(arena);
    return ok;
}

static bool create_schema(Connector *connector, const char *schema, Options properties, Error *err) {
    Connector *created = created_of(connector);
    return created->ops->create_schema(created, schema, properties, err);
}

static bool drop_schema(Connector *connector, const char *schema, Error *err) {
    Connector *created = created_of(connector);
    return created->ops->drop_schema(created, schema, err);
}

static bool rename_schema(Connector *connector, const char *schema, const char *name, Error *err) {
    Connector *created = created_of(connector);
    return check_created_schema(connector, schema, err) &&
           created->ops->rename_schema(created, schema, name, err);
}

static TableWrite *begin_create(Connector *connector, TableName name, ColumnDefs columns, const char *comment,
                                Options properties, Arena *arena, Error *err) {
    Connector *created = created_of(connector);
    TRY(check_not_found(connector, name.schema, name.table, ERR_TABLE_ALREADY_EXISTS, err));
    return created->ops->begin_create(created, name, columns, comment, properties, arena, err);
}

static TableWrite *begin_insert(Connector *connector, Table *table, Arena *arena, Error *err) {
    Connector *created = created_of(connector);
    TRY(check_created(connector, table, err));
    return created->ops->begin_insert(created, table, arena, err);
}

static TableWrite *begin_replace(Connector *connector, Table *table, ColumnDefs columns, const char *comment,
                                 Options properties, Arena *arena, Error *err) {
    Connector *created = created_of(connector);
    TRY(check_created(connector, table, err));
    return created->ops->begin_replace(created, table, columns, comment, properties, arena, err);
}

static TableWrite *begin_change(Connector *connector, Table *table, Arena *arena, Error *err) {
    Connector *created = created_of(connector);
    TRY(check_created(connector, table, err));
    return created->ops->begin_change(created, table, arena, err);
}

static TableWrite *begin_execute(Connector *connector, Table *table, const char *procedure, Options arguments,
                                 const Scan *filter, Arena *arena, Error *err) {
    Connector *created = created_of(connector);
    TRY(check_created(connector, table, err));
    return created->ops->begin_execute(created, table, procedure, arguments, filter, arena, err);
}

static bool create_view(Connector *connector, const Table *view, bool replace, Error *err) {
    Connector *created = created_of(connector);
    return check_not_found(connector, view->name.schema, view->name.table, ERR_TABLE_ALREADY_EXISTS, err) &&
           created->ops->create_view(created, view, replace, err);
}

static bool alter_table(Connector *connector, Table *table, const TableChange *change, Error *err) {
    Connector *created = created_of(connector);
    return check_created(connector, table, err) &&
           (change->kind != CHANGE_NAME ||
            check_not_found(connector, change->schema, change->value, ERR_TABLE_ALREADY_EXISTS, err)) &&
           created->ops->alter_table(created, table, change, err);
}

static bool drop_table(Connector *connector, Table *table, Error *err) {
    Connector *created = created_of(connector);
    return check_created(connector, table, err) && created->ops->drop_table(created, table, err);
}

void lake_offer_changes(ConnectorOps *ops) {
    ops->evolves_tables = ops->has_properties = true;
    ops->create_schema = create_schema;
    ops->may_drop_schema = check_created_schema;
    ops->drop_schema = drop_schema;
    ops->rename_schema = rename_schema;
    ops->begin_create = begin_create;
    ops->begin_insert = begin_insert;
    ops->begin_replace = begin_replace;
    ops->begin_change = begin_change;
    ops->begin_execute = begin_execute;
    ops->create_view = create_view;
    ops->alter_table = alter_table;
    ops->drop_table = drop_table;
}

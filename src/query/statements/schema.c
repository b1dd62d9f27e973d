// query/statements/schema.c: creating, renaming and dropping schemas.
#include "analyze/write.h"
#include "query/access/authorize.h"
#include "query/statements/steps.h"

bool create_schema(Statement *statement, const Ast *create) {
    const Ast *owner = ast_child(create, 2);
    SchemaName name;
    bool found;
    TRY(resolve_schema_name(statement, ast_child(create, 0), &name));
    TRY(require_catalog(statement, name.catalog) && find_schema(statement, name, &found));
    Options properties;
    TRY(statement_properties(statement, ast_child(create, 1), name.catalog, "schema", &properties));
    if (found)
        return create->flags & AST_IF_NOT_EXISTS ||
               fail_statement(statement, ERR_SCHEMA_ALREADY_EXISTS, "Schema '%s.%s' already exists",
                              name.catalog, name.schema);
    if (owner && owner->value)
        return fail_unsupported(statement, "roles");
    Connector *connector = writable_connector(statement, name.catalog, name.schema);
    TRY(connector);
    return connector->ops->create_schema
               ? connector->ops->create_schema(connector, name.schema, properties, &statement->error)
               : fail_unsupported(statement, "creating schemas");
}

// The schema's owner sees all of its tables.
static bool authorize_moves(Statement *statement, SchemaName name, const char *new_schema) {
    NameList tables = {0};
    TRY(!statement->catalogs->access ||
        catalog_list_tables(catalogs_find(statement->catalogs, name.catalog), name.schema, statement->arena,
                            &tables, &statement->error));
    FOR_EACH (table, tables)
        TRY(authorize_new_name(statement, (TableName){name.catalog, name.schema, table},
                               (TableName){name.catalog, new_schema, table}));
    return true;
}

bool rename_schema(Statement *statement, const Ast *rename) {
    const char *target = ast_child(rename, 1)->name;
    SchemaName name;
    bool is_taken;
    TRY(require_schema(statement, ast_child(rename, 0), &name) &&
        find_schema(statement, (SchemaName){name.catalog, target}, &is_taken));
    if (is_taken)
        return fail_statement(statement, ERR_SCHEMA_ALREADY_EXISTS, "Target schema '%s.%s' already exists",
                              name.catalog, target);
    Connector *connector = writable_connector(statement, name.catalog, name.schema);
    TRY(connector && authorize_moves(statement, name, target));
    return connector->ops->rename_schema
               ? connector->ops->rename_schema(connector, name.schema, target, &statement->error)
               : fail_unsupported(statement, "renaming schemas");
}

bool drop_schema(Statement *statement, const Ast *drop) {
    Error *err = &statement->error;
    SchemaName name;
    bool found;
    TRY(resolve_schema_name(statement, ast_child(drop, 0), &name) && find_schema(statement, name, &found));
    if (!found)
        return drop->flags & AST_IF_EXISTS || fail_missing_schema(statement, name);
    Catalog *catalog = catalogs_find(statement->catalogs, name.catalog);
    NameList tables;
    TRY(catalog_list_tables(catalog, name.schema, statement->arena, &tables, err));
    if (tables.count && !(drop->flags & AST_CASCADE))
        return fail_statement(statement, ERR_SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '%s'",
                              name.schema);
    FOR_EACH (table, tables)
        TRY(access_require(catalog->access, ACTION_DEFINE, "drop table",
                           (TableName){name.catalog, name.schema, table}, err));
    Connector *connector = writable_connector(statement, name.catalog, name.schema);
    TRY(connector);
    if (!connector->ops->drop_schema || (tables.count && !connector->ops->drop_table))
        return fail_unsupported(statement, "dropping schemas");
    TRY(!connector->ops->may_drop_schema || connector->ops->may_drop_schema(connector, name.schema, err));
    FOR_EACH (table_name, tables) {
        Table *table;
        TRY(catalog_find_table(catalog, name.schema, table_name, statement->arena, &table, err));
        TRY(!table || connector->ops->drop_table(connector, table, err));
    }
    return connector->ops->drop_schema(connector, name.schema, err);
}

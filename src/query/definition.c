// query/definition.c: the statements that change a catalog: CREATE, INSERT and DROP.
#include "analyze/write.h"
#include "query/statement.h"

static bool fail_unsupported(Statement *statement, const char *action) {
    return fail_with(&statement->error, ERR_NOT_SUPPORTED, "This connector does not support %s", action);
}

static bool fail_table(Statement *statement, ErrorCode code, TableName name, const char *fault) {
    return fail_at(&statement->error, statement->ast->position, code, "Table '%s.%s.%s' %s", name.catalog,
                   name.schema, name.table, fault);
}

static bool fail_schema(Statement *statement, ErrorCode code, SchemaName name, const char *fault) {
    return fail_at(&statement->error, statement->ast->position, code, "Schema '%s.%s' %s", name.catalog,
                   name.schema, fault);
}

static bool find_target(Statement *statement, const Ast *ast, TableName *name, Table **table) {
    Metadata *metadata = statement->session.metadata;
    TRY(analyze_table_name(&statement->planner, ast_child(ast, 0), name));
    return metadata->find_table(metadata, *name, table, &statement->error);
}

// Of a catalog that exists. The tables of information_schema are the engine's, and cannot be changed.
static Connector *owner_of(Statement *statement, const char *catalog, const char *schema) {
    static const ConnectorOps no_ops;
    Connector *read_only = ARENA_NEW(statement->arena, Connector);
    read_only->ops = &no_ops;
    return strcmp(schema, INFORMATION_SCHEMA) == 0 ? read_only
                                                   : catalogs_find(statement->catalogs, catalog)->connector;
}

// `*exists` is set only under IF NOT EXISTS.
static bool check_new_table(Statement *statement, const Ast *create, TableName *name, bool *exists) {
    Table *table;
    TRY(find_target(statement, create, name, &table));
    TRY(statement_catalog(statement, name->catalog));
    *exists = table != NULL;
    if (*exists && !(create->flags & AST_IF_NOT_EXISTS))
        return fail_table(statement, ERR_TABLE_ALREADY_EXISTS, *name, "already exists");
    return analyze_no_properties(&statement->planner, ast_child(create, AST_CREATE_PROPERTIES), name->catalog,
                                 "table", ERR_INVALID_TABLE_PROPERTY);
}

static bool begin_create(Statement *statement, const Ast *create, TableName name, ColumnDefs columns) {
    Connector *connector = owner_of(statement, name.catalog, name.schema);
    const Ast *comment = ast_child(create, AST_CREATE_COMMENT);
    bool found;
    if (!connector->ops->begin_create)
        return fail_unsupported(statement, "creating tables");
    TRY(statement_has_schema(statement, (SchemaName){name.catalog, name.schema}, &found));
    if (!found)
        return fail_with(&statement->error, ERR_NOT_FOUND, "Schema %s not found", name.schema);
    TRY(statement->write = connector->ops->begin_create(
            connector, name, columns, comment ? comment->text : NULL, statement->arena, &statement->error));
    statement->write->name = name;
    return true;
}

bool begin_create_table(Statement *statement, const Ast *create) {
    TableName name;
    ColumnDefs columns = {0};
    bool exists;
    TRY(check_new_table(statement, create, &name, &exists));
    return exists || (analyze_column_definitions(&statement->planner, create, &columns) &&
                      begin_create(statement, create, name, columns));
}

bool begin_create_table_as(Statement *statement, const Ast *create) {
    Planner *planner = &statement->planner;
    Arena *arena = statement->arena;
    TableName name;
    bool exists;
    TRY(check_new_table(statement, create, &name, &exists));
    if (exists) {
        statement->plan = plan_values(planner, EXPRS(arena, plan_column(planner, "rows", &type_bigint)),
                                      EXPRS(arena, expr_integer(arena, &type_bigint, 0)), 1);
        return true;
    }
    QueryPlan query;
    ColumnDefs columns = {0};
    TRY(analyze_query(planner, ast_child(create, AST_CREATE_QUERY), &query));
    TRY(analyze_derived_columns(planner, create, &query, &columns));
    TRY(begin_create(statement, create, name, columns));
    const Plan *input = create->flags & AST_NO_DATA
                            ? plan_empty(planner, plan_columns_like(planner, query.plan->outputs))
                            : query.plan;
    statement->plan = plan_write(planner, input, input->outputs, statement->write);
    return true;
}

bool begin_insert(Statement *statement, const Ast *insert) {
    TableName name;
    Table *table;
    TRY(find_target(statement, insert, &name, &table));
    if (!table)
        return fail_table(statement, ERR_TABLE_NOT_FOUND, name, "does not exist");
    Connector *connector = owner_of(statement, name.catalog, name.schema);
    if (!connector->ops->begin_insert)
        return fail_unsupported(statement, "inserts");
    TRY(statement->write =
            connector->ops->begin_insert(connector, table, statement->arena, &statement->error));
    statement->write->name = name;
    statement->plan = analyze_insert(&statement->planner, insert, statement->write);
    return statement->plan != NULL;
}

static bool drop_found_table(Statement *statement, Table *table) {
    Connector *connector = owner_of(statement, table->name.catalog, table->name.schema);
    return connector->ops->drop_table ? connector->ops->drop_table(connector, table, &statement->error)
                                      : fail_unsupported(statement, "dropping tables");
}

bool drop_table(Statement *statement, const Ast *drop) {
    TableName name;
    Table *table;
    TRY(find_target(statement, drop, &name, &table));
    if (table)
        return drop_found_table(statement, table);
    return drop->flags & AST_IF_EXISTS || fail_table(statement, ERR_TABLE_NOT_FOUND, name, "does not exist");
}

bool create_schema(Statement *statement, const Ast *create) {
    SchemaName name;
    bool found;
    TRY(statement_schema_name(statement, ast_child(create, 0), &name));
    TRY(statement_catalog(statement, name.catalog) && statement_has_schema(statement, name, &found));
    if (found)
        return create->flags & AST_IF_NOT_EXISTS ||
               fail_schema(statement, ERR_SCHEMA_ALREADY_EXISTS, name, "already exists");
    TRY(analyze_no_properties(&statement->planner, ast_child(create, 1), name.catalog, "schema",
                              ERR_INVALID_SCHEMA_PROPERTY));
    Connector *connector = owner_of(statement, name.catalog, name.schema);
    return connector->ops->create_schema
               ? connector->ops->create_schema(connector, name.schema, &statement->error)
               : fail_unsupported(statement, "creating schemas");
}

bool drop_schema(Statement *statement, const Ast *drop) {
    Error *err = &statement->error;
    SchemaName name;
    bool found;
    TRY(statement_schema_name(statement, ast_child(drop, 0), &name) &&
        statement_has_schema(statement, name, &found));
    if (!found)
        return drop->flags & AST_IF_EXISTS ||
               fail_schema(statement, ERR_SCHEMA_NOT_FOUND, name, "does not exist");
    Catalog *catalog = catalogs_find(statement->catalogs, name.catalog);
    NameList tables;
    TRY(catalog_list_tables(catalog, name.schema, statement->arena, &tables, err));
    if (tables.count && !(drop->flags & AST_CASCADE))
        return fail_at(err, drop->position, ERR_SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '%s'",
                       name.schema);
    Connector *connector = owner_of(statement, name.catalog, name.schema);
    if (!connector->ops->drop_schema)
        return fail_unsupported(statement, "dropping schemas");
    FOR_EACH (table_name, tables) {
        Table *table;
        TRY(catalog_find_table(catalog, name.schema, table_name, statement->arena, &table, err));
        TRY(!table || drop_found_table(statement, table));
    }
    return connector->ops->drop_schema(connector, name.schema, err);
}

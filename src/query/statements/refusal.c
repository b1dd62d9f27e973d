// query/statements/refusal.c: the statements that need what no catalog has: materialized views, privileges
// and roles. Each checks its names first, so that it fails as it does in Trino.
#include "analyze/write.h"
#include "query/statements/steps.h"

bool check_view_properties(Statement *statement, const Ast *properties, const char *catalog) {
    return analyze_no_properties(&statement->planner, properties, catalog, "materialized view",
                                 ERR_INVALID_MATERIALIZED_VIEW_PROPERTY);
}

bool create_materialized_view(Statement *statement, const Ast *create) {
    TableName name;
    QueryPlan query;
    TRY(analyze_table_name(&statement->planner, ast_child(create, AST_CREATE_NAME), &name));
    TRY(analyze_query(&statement->planner, ast_child(create, AST_CREATE_QUERY), &query));
    TRY(analyze_derived_columns(&statement->planner, create, &query, &(ColumnDefs){0}));
    const Catalog *catalog = require_catalog(statement, name.catalog);
    // Where tables have properties, Trino's materialized views take the same: those are not the fault.
    TRY(catalog &&
        (catalog->connector->ops->has_properties ||
         check_view_properties(statement, ast_child(create, AST_CREATE_PROPERTIES), name.catalog)));
    return fail_unsupported(statement, "creating materialized views");
}

bool refresh_materialized_view(Statement *statement, const Ast *refresh) {
    Target target;
    return find_target(statement, ast_child(refresh, 0), &target) &&
           fail_missing(statement, ERR_TABLE_NOT_FOUND, "materialized view", &target, NULL, NULL);
}

// The catalog of the schema, table or view that the statement names. A view will do for a table.
static const char *catalog_of_object(Statement *statement, const Ast *ast, const char *noun) {
    SchemaName schema;
    Target target;
    if (strcmp(noun, "schema") == 0)
        return require_schema(statement, ast_child(ast, 0), &schema) ? schema.catalog : NULL;
    TRY(find_target(statement, ast_child(ast, 0), &target));
    TRY((target.table && (target.table->view || strcmp(noun, "table") == 0)) ||
        fail_missing(statement, ERR_TABLE_NOT_FOUND, noun, &target, NULL, NULL));
    return target.name.catalog;
}

static bool fail_permissions(Statement *statement, const char *catalog) {
    return fail_with(&statement->error, ERR_NOT_SUPPORTED,
                     "Catalog does not support permission management: %s", catalog);
}

static bool fail_role(Statement *statement, const Ast *role) {
    return fail_statement(statement, ERR_ROLE_NOT_FOUND, "Role '%s' does not exist", role->name);
}

bool grant_privileges(Statement *statement, const Ast *grant) {
    const char *catalog = catalog_of_object(statement, grant, grant->name);
    return catalog && fail_permissions(statement, catalog);
}

bool set_owner(Statement *statement, const Ast *set) {
    const char *catalog = catalog_of_object(statement, set, set->name);
    const Ast *owner = ast_child(set, 1);
    TRY(catalog);
    return owner->value ? fail_role(statement, ast_child(owner, 0)) : fail_permissions(statement, catalog);
}

// Without a catalog the roles are the system's, of which there are none.
static bool check_role_catalog(Statement *statement, const Ast *ast) {
    if (!ast_last_child(ast))
        return true;
    const Catalog *catalog = require_catalog(statement, ast_child(ast_last_child(ast), 0)->name);
    return catalog && fail_statement(statement, ERR_NOT_SUPPORTED,
                                     "Catalog '%s' does not support role management", catalog->name);
}

bool change_roles(Statement *statement, const Ast *ast) {
    TRY(check_role_catalog(statement, ast));
    return ast->kind == AST_CREATE_ROLE
               ? fail_with(&statement->error, ERR_NOT_SUPPORTED, "System roles are not enabled")
               : fail_role(statement, ast_child(ast, 0));
}

bool set_role(Statement *statement, const Ast *set) {
    if (ast_child(set, 0))
        return change_roles(statement, set);
    statement->change.role = strcmp(set->name, "all") == 0 ? "ALL" : "NONE";
    return check_role_catalog(statement, set);
}

bool show_grants(Statement *statement, const Ast *show) {
    static const ColumnDef columns[] = {VARCHAR_COLUMN("Grantor"),   VARCHAR_COLUMN("Grantor Type"),
                                        VARCHAR_COLUMN("Grantee"),   VARCHAR_COLUMN("Grantee Type"),
                                        VARCHAR_COLUMN("Catalog"),   VARCHAR_COLUMN("Schema"),
                                        VARCHAR_COLUMN("Table"),     VARCHAR_COLUMN("Privilege"),
                                        VARCHAR_COLUMN("Grantable"), VARCHAR_COLUMN("With Hierarchy")};
    statement->rows = ROW_SET(statement->arena, columns);
    return ast_child(show, 0) ? catalog_of_object(statement, show, "table") != NULL
                              : require_catalog(statement, NULL) != NULL;
}

bool show_roles(Statement *statement, const Ast *show) {
    static const ColumnDef roles[] = {VARCHAR_COLUMN("Role")}, grants[] = {VARCHAR_COLUMN("Role Grants")};
    statement->rows =
        show->kind == AST_SHOW_ROLES ? ROW_SET(statement->arena, roles) : ROW_SET(statement->arena, grants);
    return check_role_catalog(statement, show);
}

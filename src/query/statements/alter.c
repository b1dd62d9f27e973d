// query/statements/alter.c: renaming tables and views, and commenting on them.
#include "query/access/authorize.h"
#include "query/statements/steps.h"

bool change_table(Statement *statement, Table *table, TableChange change, const char *action) {
    Connector *connector = writable_connector(statement, table->name.catalog, table->name.schema);
    TRY(connector);
    return connector->ops->alter_table
               ? connector->ops->alter_table(connector, table, &change, &statement->error)
               : fail_unsupported(statement, action);
}

// Trino's codes follow no rule here.
static bool check_new_name(Statement *statement, const Target *source, const Target *target) {
    const char *noun = target_noun(source), *name = table_name_text(statement->arena, target->name);
    if (!catalogs_find(statement->catalogs, target->name.catalog))
        return fail_statement(statement, ERR_CATALOG_NOT_FOUND, "Target catalog '%s' does not exist",
                              target->name.catalog);
    if (target->table) {
        ErrorCode code = target->table->view ? ERR_GENERIC_USER_ERROR : ERR_TABLE_ALREADY_EXISTS;
        return strcmp(noun, target_noun(target)) == 0
                   ? fail_statement(statement, code, "Target %s '%s' already exists", noun, name)
                   : fail_statement(statement, code,
                                    "Target %s '%s' does not exist, but a %s with that name exists.", noun,
                                    name, target_noun(target));
    }
    if (strcmp(source->name.catalog, target->name.catalog) != 0)
        return fail_statement(statement, ERR_NOT_SUPPORTED, "%s rename across catalogs is not supported",
                              source->table->view ? "View" : "Table");
    if (strcmp(target->name.schema, INFORMATION_SCHEMA) == 0)
        return fail_unsupported(statement, "creating tables");
    return require_home(statement, target->name);
}

bool rename_table(Statement *statement, const Ast *rename) {
    Target source, target;
    TRY(find_target(statement, ast_child(rename, 0), &source));
    if (!source.table && rename->flags & AST_IF_EXISTS)
        return true;
    if (strcmp(target_noun(&source), rename->name) != 0)
        return fail_missing(statement,
                            source.table && rename->kind == AST_RENAME_TABLE ? ERR_GENERIC_USER_ERROR
                                                                             : ERR_TABLE_NOT_FOUND,
                            rename->name, &source, "ALTER", " RENAME TO ...");
    TRY(find_target(statement, ast_child(rename, 1), &target) &&
        check_new_name(statement, &source, &target) &&
        authorize_new_name(statement, source.name, target.name));
    return change_table(
        statement, source.table,
        (TableChange){.kind = CHANGE_NAME, .schema = target.name.schema, .value = target.name.table},
        source.table->view ? "renaming views" : "renaming tables");
}

static bool comment_on_column(Statement *statement, const Ast *name, const char *comment) {
    const char *column = ast_last_child(name)->name;
    Ast table_name = *name;
    Target target;
    if (--table_name.children.count == 0)
        return fail_statement(statement, ERR_MISSING_TABLE, "Table must be specified");
    TRY(find_target(statement, &table_name, &target));
    if (!target.table)
        return fail_missing(statement, ERR_TABLE_NOT_FOUND, "table", &target, NULL, NULL);
    if (!table_has_column(target.table, column)) {
        fail_statement(statement, ERR_COLUMN_NOT_FOUND, "Column does not exist: %s", column);
        return suggest_column(statement, target.table->columns, column);
    }
    return change_table(statement, target.table,
                        (TableChange){.kind = CHANGE_COLUMN_COMMENT, .column = column, .value = comment},
                        "setting column comments");
}

bool set_comment(Statement *statement, const Ast *ast) {
    const char *comment = ast_child(ast, 1) ? ast_child(ast, 1)->text : NULL;
    if (strcmp(ast->name, "column") == 0)
        return comment_on_column(statement, ast_child(ast, 0), comment);
    Target target;
    TRY(find_target(statement, ast_child(ast, 0), &target));
    if (strcmp(target_noun(&target), ast->name) != 0)
        return fail_missing(statement, ERR_TABLE_NOT_FOUND, ast->name, &target, "COMMENT ON", " IS ...");
    return change_table(statement, target.table, (TableChange){.kind = CHANGE_COMMENT, .value = comment},
                        "setting table comments");
}

bool set_properties(Statement *statement, const Ast *set) {
    Target target;
    TableChange change = {.kind = CHANGE_PROPERTIES};
    TRY(find_target(statement, ast_child(set, 0), &target) &&
        require_catalog(statement, target.name.catalog));
    if (strcmp(set->name, "table") != 0)
        return check_view_properties(statement, ast_child(set, 1), target.name.catalog);
    TRY(statement_properties(statement, ast_child(set, 1), target.name.catalog, "table",
                             &change.properties) &&
        require_table(statement, set, "Cannot set properties to a view in ALTER TABLE", &target));
    if (!catalogs_find(statement->catalogs, target.name.catalog)->connector->ops->evolves_tables)
        return fail_unsupported(statement, "setting table properties");
    return !target.table || change_table(statement, target.table, change, "setting table properties");
}

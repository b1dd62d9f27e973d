// query/statements/target.c: catalogs, schemas and tables by name, with Trino's errors.
#include "query/statements/target.h"

#include "analyze/analyze.h"
#include "base/names.h"
#include "sql/lexer.h"

static bool fail_unspecified(Statement *statement, ErrorCode code) {
    bool catalog = code == ERR_MISSING_CATALOG_NAME;
    return fail_statement(statement, code, "%s must be specified when session %s is not set",
                          catalog ? "Catalog" : "Schema", catalog ? "catalog" : "schema");
}

Catalog *require_catalog(Statement *statement, const char *name) {
    name = name ? name : statement->session.environment.catalog;
    TRY(name || fail_unspecified(statement, ERR_MISSING_CATALOG_NAME));
    Catalog *catalog = catalogs_find(statement->catalogs, name);
    if (!catalog) {
        fail_statement(statement, ERR_CATALOG_NOT_FOUND, "Catalog '%s' does not exist", name);
        suggest_name(&statement->planner, (TableName){.catalog = name});
    }
    return catalog;
}

bool resolve_schema_name(Statement *statement, const Ast *name, SchemaName *out) {
    const Environment *environment = &statement->session.environment;
    AstList parts = ast_children_from(name, 0);
    *out = (SchemaName){parts.count == 2 ? parts.items[0]->name : environment->catalog,
                        parts.count ? ast_last_child(name)->name : environment->schema};
    if (parts.count > 2)
        return fail_at(&statement->error, name->position, ERR_SYNTAX_ERROR,
                       "Too many parts in schema name: %s", ast_dotted_name(statement->arena, name));
    if (!out->catalog)
        return fail_unspecified(statement, ERR_MISSING_CATALOG_NAME);
    return out->schema || fail_unspecified(statement, ERR_MISSING_SCHEMA_NAME);
}

bool find_schema(Statement *statement, SchemaName name, bool *found) {
    Metadata *metadata = statement->session.metadata;
    return metadata->has_schema(metadata, name.catalog, name.schema, found, &statement->error);
}

bool fail_missing_schema(Statement *statement, SchemaName name) {
    fail_statement(statement, ERR_SCHEMA_NOT_FOUND, "Schema '%s.%s' does not exist", name.catalog,
                   name.schema);
    return suggest_name(&statement->planner, (TableName){name.catalog, name.schema, NULL});
}

bool require_schema(Statement *statement, const Ast *name, SchemaName *out) {
    bool found;
    TRY(resolve_schema_name(statement, name, out) && find_schema(statement, *out, &found));
    return found || fail_missing_schema(statement, *out);
}

bool require_home(Statement *statement, TableName name) {
    bool found;
    TRY(find_schema(statement, (SchemaName){name.catalog, name.schema}, &found));
    return found || fail_with(&statement->error, ERR_NOT_FOUND, "Schema %s not found", name.schema);
}

bool find_target(Statement *statement, const Ast *name, Target *out) {
    Metadata *metadata = statement->session.metadata;
    TRY(analyze_table_name(&statement->planner, name, &out->name));
    return metadata->find_table(metadata, out->name, &out->table, &statement->error);
}

const char *target_noun(const Target *target) {
    return !target->table ? "" : target->table->view ? "view" : "table";
}

bool fail_missing(Statement *statement, ErrorCode code, const char *noun, const Target *target,
                  const char *verb, const char *rest) {
    const char *name = table_name_text(statement->arena, target->name);
    TextBuffer message = {.arena = statement->arena};
    buffer_printf(&message, "%c%s '%s' does not exist", ascii_upper(noun[0]), noun + 1, name);
    if (target->table)
        buffer_printf(&message, ", but a %s with that name exists.", target_noun(target));
    if (target->table && verb)
        buffer_printf(&message, " Did you mean %s %s %s%s?", verb, target->table->view ? "VIEW" : "TABLE",
                      name, rest);
    fail_statement(statement, code, "%s", buffer_string(&message));
    return !target->table && suggest_name(&statement->planner, target->name);
}

bool require_table(Statement *statement, const Ast *ast, const char *view_fault, Target *out) {
    TRY(find_target(statement, ast_child(ast, 0), out));
    if (!out->table)
        return ast->flags & AST_IF_EXISTS ||
               fail_missing(statement, ERR_TABLE_NOT_FOUND, "table", out, NULL, NULL);
    return !out->table->view || fail_statement(statement, ERR_NOT_SUPPORTED, "%s", view_fault);
}

bool table_has_column(const Table *table, const char *name) {
    FOR_EACH (column, table->columns)
        if (!column.hidden && strcmp(column.name, name) == 0)
            return true;
    return false;
}

bool suggest_column(Statement *statement, ColumnDefs columns, const char *name) {
    NameList names = {0};
    FOR_EACH (column, columns)
        LIST_PUSH(statement->arena, &names, column.name);
    return error_suggest(&statement->error, name_nearest(text_of(name), names));
}

bool refuse_in_transaction(Statement *statement, const char *target) {
    if (!statement->client->transaction || statement->is_dry)
        return true;
    return statement->transaction.is_read_only
               ? fail_with(&statement->error, ERR_READ_ONLY_VIOLATION,
                           "Cannot execute write in a read-only transaction")
               : fail_with(&statement->error, ERR_AUTOCOMMIT_WRITE_CONFLICT,
                           "Catalog only supports writes using autocommit: %s", target);
}

Connector *writable_connector(Statement *statement, const char *catalog, const char *schema) {
    static const ConnectorOps no_ops;
    TRY(refuse_in_transaction(statement, catalog));
    if (strcmp(schema, INFORMATION_SCHEMA) != 0)
        return catalogs_find(statement->catalogs, catalog)->connector;
    return arena_copy(statement->arena, &(Connector){&no_ops}, sizeof(Connector));
}

bool fail_unsupported(Statement *statement, const char *action) {
    return fail_with(&statement->error, ERR_NOT_SUPPORTED, "This connector does not support %s", action);
}

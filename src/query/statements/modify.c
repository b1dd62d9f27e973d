// query/statements/modify.c: the statements that change a table's rows or files, and COPY.
#include "analyze/write.h"
#include "optimize/optimize.h"
#include "query/access/authorize.h"
#include "query/statements/steps.h"

// So that a misspelt column is the error even where the table cannot change.
static bool check_assigned_columns(Statement *statement, const Ast *update, const Table *table) {
    FOR_EACH (assignment, ast_children_from(update, 2)) {
        const Ast *column = ast_child(assignment, 0);
        if (!table_has_column(table, column->name)) {
            fail_at(&statement->error, column->position, ERR_COLUMN_NOT_FOUND,
                    "The UPDATE SET target column %s doesn't exist", column->text);
            return suggest_column(statement, table->columns, column->name);
        }
    }
    return true;
}

// The source finds the rows itself, so it must take the whole of the condition.
static bool delete_at_source(Statement *statement, const Ast *ast, Target target) {
    Planner *planner = &statement->planner;
    TRY(writable_connector(statement, target.name.catalog, target.name.schema));
    const Plan *rows = analyze_deleted_rows(planner, ast, target.table);
    TRY(rows && (rows = optimize_for_delegate(planner, plan_keep(planner, rows, (ExprList){0}))));
    while (rows->kind == PLAN_PROJECT)
        rows = plan_input(rows);
    if (plan_is_empty(rows))
        return plan_count(statement, 0);
    if (rows->kind != PLAN_SCAN || rows->exprs.count || rows->scan.table->delegate != target.table->delegate)
        return fail_statement(
            statement, ERR_NOT_SUPPORTED,
            "Catalog '%s' deletes rows only by a condition that its source can test. EXPLAIN of a "
            "SELECT with this one shows which part it cannot",
            target.name.catalog);
    TRY(statement->write =
            target.table->delegate->begin_delete(rows->scan.table, statement->arena, &statement->error));
    statement->write->name = target.name;
    statement->plan = plan_write(planner, plan_one_empty_row(planner), (ExprList){0}, statement->write);
    return true;
}

bool modify_rows(Statement *statement, const Ast *ast) {
    const char *view_fault = ast->kind == AST_DELETE   ? "Deleting from views is not supported"
                             : ast->kind == AST_UPDATE ? "Updating views is not supported"
                             : ast->kind == AST_MERGE  ? "Merging into views is not supported"
                                                       : "Cannot truncate a view";
    Target target;
    TRY(require_table(statement, ast, view_fault, &target) &&
        authorize_limited_table(statement, ast, target.table) &&
        (ast->kind != AST_UPDATE || check_assigned_columns(statement, ast, target.table)));
    if (target.table->delegate && (ast->kind == AST_DELETE || ast->kind == AST_TRUNCATE))
        return delete_at_source(statement, ast, target);
    if (!catalogs_find(statement->catalogs, target.name.catalog)->connector->ops->begin_change ||
        !target.table->row_id.count)
        return fail_unsupported(statement,
                                ast->kind == AST_TRUNCATE ? "truncating tables" : "modifying table rows");
    Connector *connector = writable_connector(statement, target.name.catalog, target.name.schema);
    TRY(connector && (statement->write = connector->ops->begin_change(connector, target.table,
                                                                      statement->arena, &statement->error)));
    statement->write->name = target.name;
    return (statement->plan = analyze_change(&statement->planner, ast, target.table, statement->write));
}

bool execute_table_procedure(Statement *statement, const Ast *execute) {
    Planner *planner = &statement->planner;
    const Ast *procedure = ast_child(execute, 1), *where = ast_child(execute, 2);
    Target target;
    Options arguments;
    const Scan *filter = NULL;
    TRY(require_table(statement, execute, "ALTER TABLE EXECUTE is not supported for views", &target) &&
        authorize_limited_table(statement, execute, target.table));
    Connector *connector = writable_connector(statement, target.name.catalog, target.name.schema);
    TRY(connector);
    if (!connector->ops->begin_execute)
        return fail_with(&statement->error, ERR_PROCEDURE_NOT_FOUND, "Table procedure not registered: %s",
                         procedure->text);
    TRY(analyze_options(planner, ast_children_from(execute, 3), ERR_INVALID_PROCEDURE_ARGUMENT, &arguments) &&
        authorize_locations(statement, arguments) &&
        (!where || (filter = analyze_file_filter(planner, where, target.table))));
    TableWrite *write = statement->write = connector->ops->begin_execute(
        connector, target.table, procedure->name, arguments, filter, statement->arena, &statement->error);
    TRY(write);
    write->name = target.name;
    if (!write->source)
        return plan_count(statement, 0);
    write->source->name = target.name;
    return (statement->plan = analyze_rewrite(planner, write));
}

bool begin_copy(Statement *statement, const Ast *copy) {
    Planner *planner = &statement->planner;
    Connector *files = statement->catalogs->files;
    const char *path = ast_child(copy, 1)->text;
    QueryPlan query;
    Options options;
    ColumnDefs columns = {0};
    TRY(refuse_in_transaction(statement, path) && analyze_query(planner, ast_child(copy, 0), &query) &&
        analyze_options(planner, ast_children_from(ast_child(copy, 2), 0), ERR_INVALID_TABLE_PROPERTY,
                        &options));
    FOR_EACH (column, query.plan->outputs)
        LIST_PUSH(
            statement->arena, &columns,
            (ColumnDef){.name = output_name(statement->arena, query.names, column_at), .type = column->type});
    if (!files->ops->begin_copy)
        return fail_unsupported(statement, "COPY");
    TRY(statement->write =
            files->ops->begin_copy(files, path, columns, options, statement->arena, &statement->error));
    statement->write->name = (TableName){.table = path};
    statement->plan = plan_write(planner, query.plan, query.plan->outputs, statement->write);
    return true;
}

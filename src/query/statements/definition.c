// query/statements/definition.c: the statements that make, fill and drop tables and views.
#include "analyze/view.h"
#include "analyze/write.h"
#include "base/cancel.h"
#include "query/access/authorize.h"
#include "query/statements/steps.h"
#include "sql/format.h"

bool statement_properties(Statement *statement, const Ast *properties, const char *catalog, const char *owner,
                          Options *out) {
    ErrorCode code = strcmp(owner, "schema") == 0 ? ERR_INVALID_SCHEMA_PROPERTY : ERR_INVALID_TABLE_PROPERTY;
    TRY(catalogs_find(statement->catalogs, catalog)->connector->ops->has_properties ||
        analyze_no_properties(&statement->planner, properties, catalog, owner, code));
    const atomic_bool *before =
        cancel_watch(statement->is_interrupted ? statement->is_interrupted : cancel_flag);
    bool ok = analyze_options(&statement->planner, ast_children_from(properties, 0), code, out);
    cancel_watch(before);
    return ok && authorize_locations(statement, *out);
}

// Adds those of a LIKE ... INCLUDING PROPERTIES that are not given, but for where its files are.
static bool inherit_properties(Statement *statement, const Ast *create, Options *properties) {
    FOR_EACH (element, ast_children_from(ast_child(create, AST_CREATE_COLUMNS), 0)) {
        Target liked;
        if (element->kind != AST_LIKE_TABLE || !element->value)
            continue;
        TRY(find_target(statement, ast_child(element, 0), &liked));
        FOR_EACH (property, liked.table->properties)
            if (!option_find(*properties, property.name) && !option_is_location(property))
                LIST_PUSH(statement->arena, properties, property);
    }
    return true;
}

// `*is_needless` is set only under IF NOT EXISTS.
static bool check_new_table(Statement *statement, const Ast *create, Target *target, Options *properties,
                            bool *is_needless) {
    TRY(find_target(statement, ast_child(create, AST_CREATE_NAME), target) &&
        require_catalog(statement, target->name.catalog));
    *is_needless = target->table && create->flags & AST_IF_NOT_EXISTS;
    if (target->table && !*is_needless && (target->table->view || !(create->flags & AST_OR_REPLACE)))
        return fail_statement(statement, ERR_TABLE_ALREADY_EXISTS, "Table '%s' already exists",
                              table_name_text(statement->arena, target->name));
    return statement_properties(statement, ast_child(create, AST_CREATE_PROPERTIES), target->name.catalog,
                                "table", properties);
}

static const char *comment_of(const Ast *create) {
    const Ast *comment = ast_child(create, AST_CREATE_COMMENT);
    return comment ? comment->text : NULL;
}

static bool begin_create(Statement *statement, const Ast *create, const Target *target, ColumnDefs columns,
                         Options properties) {
    Connector *connector = writable_connector(statement, target->name.catalog, target->name.schema);
    TRY(connector);
    const ConnectorOps *ops = connector->ops;
    if (target->table ? !ops->begin_replace : !ops->begin_create)
        return fail_unsupported(statement, target->table ? "replacing tables" : "creating tables");
    TRY(require_home(statement, target->name) && inherit_properties(statement, create, &properties));
    TRY(statement->write = target->table
                               ? ops->begin_replace(connector, target->table, columns, comment_of(create),
                                                    properties, statement->arena, &statement->error)
                               : ops->begin_create(connector, target->name, columns, comment_of(create),
                                                   properties, statement->arena, &statement->error));
    statement->write->name = target->name;
    return true;
}

bool begin_create_table(Statement *statement, const Ast *create) {
    Target target;
    ColumnDefs columns = {0};
    Options properties;
    bool is_needless;
    TRY(check_new_table(statement, create, &target, &properties, &is_needless));
    return is_needless ||
           (analyze_column_definitions(&statement->planner, create, target.name.catalog, &columns) &&
            begin_create(statement, create, &target, columns, properties));
}

bool plan_count(Statement *statement, int64_t count) {
    Planner *planner = &statement->planner;
    statement->plan =
        plan_values(planner, EXPRS(statement->arena, plan_column(planner, "rows", &type_bigint)),
                    EXPRS(statement->arena, expr_integer(statement->arena, &type_bigint, count)), 1);
    return true;
}

bool begin_create_table_as(Statement *statement, const Ast *create) {
    Planner *planner = &statement->planner;
    Target target;
    Options properties;
    bool is_needless;
    TRY(check_new_table(statement, create, &target, &properties, &is_needless));
    if (is_needless)
        return plan_count(statement, 0);
    QueryPlan query;
    ColumnDefs columns = {0};
    TRY(analyze_query(planner, ast_child(create, AST_CREATE_QUERY), &query));
    TRY(analyze_derived_columns(planner, create, &query, &columns));
    TRY(begin_create(statement, create, &target, columns, properties));
    const Plan *input = create->flags & AST_NO_DATA
                            ? plan_empty(planner, plan_columns_like(planner, query.plan->outputs))
                            : query.plan;
    statement->plan = analyze_assignments(planner, input, input->outputs.items, statement->write);
    return statement->plan != NULL;
}

bool begin_insert(Statement *statement, const Ast *insert) {
    Target target;
    TRY(require_table(statement, insert, "Inserting into views is not supported", &target) &&
        authorize_limited_table(statement, insert, target.table));
    Connector *connector = writable_connector(statement, target.name.catalog, target.name.schema);
    TRY(connector);
    if (!connector->ops->begin_insert)
        return fail_unsupported(statement, "inserts");
    TRY(statement->write =
            connector->ops->begin_insert(connector, target.table, statement->arena, &statement->error));
    statement->write->name = target.name;
    statement->plan = analyze_insert(&statement->planner, insert, target.table, statement->write);
    return statement->plan != NULL;
}

// No connector collects statistics on demand. Those of a table that never changes need no collecting.
bool begin_analyze(Statement *statement, const Ast *analyze) {
    Target target;
    double row_count = -1;
    TRY(require_table(statement, analyze, "Analyzing views is not supported", &target) &&
        authorize_limited_table(statement, analyze, target.table));
    TRY(analyze_no_properties(&statement->planner, ast_child(analyze, 1), target.name.catalog, "analyze",
                              ERR_INVALID_ANALYZE_PROPERTY));
    if (catalogs_find(statement->catalogs, target.name.catalog)->connector->ops->is_constant)
        TRY(target.table->ops->row_count(target.table, &row_count, &statement->error));
    return row_count < 0 ? fail_unsupported(statement, "analyze") : plan_count(statement, (int64_t)row_count);
}

bool create_view(Statement *statement, const Ast *create) {
    const Environment *environment = &statement->session.environment;
    const Ast *ast = ast_child(create, AST_CREATE_QUERY);
    bool replaces = create->flags & AST_OR_REPLACE;
    Target target;
    TRY(find_target(statement, ast_child(create, AST_CREATE_NAME), &target) &&
        require_catalog(statement, target.name.catalog));
    if (target.table && !(replaces && target.table->view))
        return fail_statement(statement, ERR_TABLE_ALREADY_EXISTS, "%s already exists: '%s'",
                              target.table->view ? "View" : "Table",
                              table_name_text(statement->arena, target.name));
    Table view = {.name = target.name,
                  .comment = comment_of(create),
                  .view = &(ViewDef){format_query(statement->arena, ast), environment->catalog,
                                     environment->schema, create->value,
                                     create->value ? NULL : environment->user}};
    QueryPlan query;
    TRY(analyze_new_view(&statement->planner, target.name, ast, &query));
    TRY(analyze_derived_columns(&statement->planner, create, &query, &view.columns));
    Connector *connector = writable_connector(statement, target.name.catalog, target.name.schema);
    TRY(connector);
    if (!connector->ops->create_view)
        return fail_unsupported(statement, "creating views");
    return require_home(statement, target.name) &&
           connector->ops->create_view(connector, &view, replaces, &statement->error);
}

bool drop_table(Statement *statement, const Ast *drop) {
    const char *noun = drop->kind == AST_DROP_TABLE  ? "table"
                       : drop->kind == AST_DROP_VIEW ? "view"
                                                     : "materialized view";
    Target target;
    Table damaged = {0}; // its connector gets only the name
    if (!find_target(statement, ast_child(drop, 0), &target)) {
        TRY(drop->kind == AST_DROP_TABLE && statement->error.code == ERR_ICEBERG_INVALID_METADATA);
        damaged.name = target.name;
        target.table = &damaged;
    }
    if (!target.table && drop->flags & AST_IF_EXISTS)
        return true;
    if (strcmp(target_noun(&target), noun) != 0)
        return fail_missing(statement,
                            !target.table && drop->kind == AST_DROP_TABLE ? ERR_TABLE_NOT_FOUND
                                                                          : ERR_GENERIC_USER_ERROR,
                            noun, &target, "DROP", "");
    Connector *connector = writable_connector(statement, target.name.catalog, target.name.schema);
    TRY(connector);
    return connector->ops->drop_table ? connector->ops->drop_table(connector, target.table, &statement->error)
                                      : fail_unsupported(statement, "dropping tables");
}

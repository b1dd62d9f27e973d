// query/statement.c: the table of statement kinds, queries, and EXPLAIN.
#include "query/statement.h"

#include "analyze/analyze.h"
#include "base/hash.h"
#include "optimize/optimize.h"
#include "sql/parser.h"

typedef bool Step(Statement *statement, const Ast *ast);
static Step begin_query, begin_explain;

static const struct {
    Step *analyze, *finish;
    const char *update_type;
    bool writes, has_plan;
} kinds[] = {
    [AST_QUERY] = {.analyze = begin_query, .has_plan = true},
    [AST_EXPLAIN] = {.analyze = begin_explain},
    [AST_SHOW_CATALOGS] = {.analyze = show_catalogs},
    [AST_SHOW_SCHEMAS] = {.analyze = show_schemas},
    [AST_SHOW_TABLES] = {.analyze = show_tables},
    [AST_SHOW_COLUMNS] = {.analyze = show_columns},
    [AST_SHOW_FUNCTIONS] = {.analyze = show_functions},
    [AST_SHOW_SESSION] = {.analyze = show_session},
    [AST_SHOW_CREATE_TABLE] = {.analyze = show_create_table},
    [AST_USE] = {.analyze = use_schema, .update_type = "USE"},
    [AST_SET_SESSION] = {.analyze = set_session, .update_type = "SET SESSION"},
    [AST_RESET_SESSION] = {.analyze = reset_session, .update_type = "RESET SESSION"},
    [AST_CREATE_SCHEMA] = {.finish = create_schema, .update_type = "CREATE SCHEMA", .writes = true},
    [AST_DROP_SCHEMA] = {.finish = drop_schema, .update_type = "DROP SCHEMA", .writes = true},
    [AST_CREATE_TABLE] = {.analyze = begin_create_table, .update_type = "CREATE TABLE", .writes = true},
    [AST_CREATE_TABLE_AS] = {.analyze = begin_create_table_as,
                             .update_type = "CREATE TABLE",
                             .writes = true,
                             .has_plan = true},
    [AST_INSERT] = {.analyze = begin_insert, .update_type = "INSERT", .writes = true, .has_plan = true},
    [AST_DROP_TABLE] = {.finish = drop_table, .update_type = "DROP TABLE", .writes = true},
    [AST_CALL_PROCEDURE] = {.finish = call_procedure, .update_type = "CALL", .writes = true},
};

static bool check_memory(Statement *statement) {
    return budget_check(arena_budget(statement->arena), &statement->error);
}

bool statement_parse(Statement *statement, Text sql) {
    TRY(statement->ast = parse_statement(statement->arena, sql, &statement->error));
    AstKind kind = statement->ast->kind;
    if (kind >= COUNT_OF(kinds) || !(kinds[kind].analyze || kinds[kind].finish))
        return fail_with(&statement->error, ERR_NOT_SUPPORTED, "This statement is not supported");
    return check_memory(statement);
}

// EXPLAIN ANALYZE counts as the statement that it runs.
static AstKind effective_kind(const Statement *statement) {
    const Ast *ast = statement->ast;
    return (ast->kind == AST_EXPLAIN && ast->flags & AST_ANALYZE ? ast_child(ast, 0) : ast)->kind;
}

bool statement_writes(const Statement *statement) {
    AstKind kind = effective_kind(statement);
    return kind < COUNT_OF(kinds) && kinds[kind].writes;
}

const char *statement_query_type(const Statement *statement) {
    AstKind kind = effective_kind(statement);
    if (kind == AST_EXPLAIN || kind >= COUNT_OF(kinds))
        return "EXPLAIN";
    if (kinds[kind].has_plan)
        return kinds[kind].writes ? "INSERT" : "SELECT";
    return kinds[kind].update_type ? "DATA_DEFINITION" : "DESCRIBE";
}

static bool begin_query(Statement *statement, const Ast *ast) {
    Arena *arena = statement->arena;
    QueryPlan query;
    TRY(analyze_query(&statement->planner, ast, &query));
    for (uint32_t i = 0; i < query.names.count; i++) {
        const char *name = query.names.items[i] ? query.names.items[i] : string_format(arena, "_col%u", i);
        LIST_PUSH(arena, &statement->columns, (ResultColumn){name, query.plan->outputs.items[i]->type});
    }
    statement->plan = query.plan;
    statement->streams = true;
    return true;
}

static bool read_explain_options(Statement *statement, const Ast *explain, bool *validate) {
    if (explain->flags & AST_VERBOSE)
        return fail_at(&statement->error, explain->position, ERR_NOT_SUPPORTED,
                       "EXPLAIN VERBOSE is not supported");
    statement->explains = explain->flags & AST_ANALYZE ? EXPLAINS_RUN : EXPLAINS_FRAGMENTS;
    FOR_EACH (option, ast_children_from(explain, 1)) {
        if (strcmp(option->text, "validate") == 0)
            *validate = true;
        else if (strcmp(option->text, "logical") == 0)
            statement->explains = EXPLAINS_LOGICAL;
        else if (strcmp(option->text, "distributed") == 0)
            statement->explain.heads_lone_fragment = true;
        else if (strcmp(option->text, "json") == 0)
            statement->explain.format = EXPLAIN_JSON;
        else if (strcmp(option->text, "graphviz") == 0)
            statement->explain.format = EXPLAIN_GRAPHVIZ;
        else if (strcmp(option->text, "text") != 0)
            return fail_at(&statement->error, option->position, ERR_NOT_SUPPORTED,
                           "EXPLAIN with %s %s is not supported", option->name, option->text);
    }
    return true;
}

static bool begin_explain(Statement *statement, const Ast *explain) {
    static const ColumnDef plan_columns[] = {VARCHAR_COLUMN("Query Plan")};
    static const ColumnDef valid_columns[] = {{.name = "Valid", .type = &type_boolean}};
    const Ast *subject = ast_child(explain, 0);
    bool validate = false;
    TRY(read_explain_options(statement, explain, &validate));
    if (subject->kind >= COUNT_OF(kinds) || !kinds[subject->kind].has_plan)
        return fail_at(&statement->error, subject->position, ERR_NOT_SUPPORTED,
                       "EXPLAIN supports only queries, INSERT and CREATE TABLE AS");
    TRY(kinds[subject->kind].analyze(statement, subject));
    statement->streams = false;
    statement->columns = (ResultColumns){0};
    statement->rows = ROW_SET(statement->arena, plan_columns);
    if (!(explain->flags & AST_ANALYZE))
        statement->write = NULL;
    if (validate) {
        statement->plan = NULL;
        statement->explains = EXPLAINS_NOTHING;
        statement->rows = ROW_SET(statement->arena, valid_columns);
        row_set_add_integer(&statement->rows, true);
    }
    return true;
}

bool statement_analyze(Statement *statement) {
    const Ast *ast = statement->ast;
    statement->session.metadata = metadata_create(statement->arena, statement->catalogs);
    statement->planner =
        (Planner){.arena = statement->arena, .session = &statement->session, .err = &statement->error};
    statement->update_type = kinds[ast->kind].update_type;
    TRY(!kinds[ast->kind].analyze || kinds[ast->kind].analyze(statement, ast));
    if (statement->update_type && statement->plan)
        LIST_PUSH(statement->arena, &statement->columns, (ResultColumn){"rows", &type_bigint});
    for (uint32_t i = 0; i < statement->rows.column_count; i++) {
        const ColumnDef *column = &statement->rows.columns[i];
        LIST_PUSH(statement->arena, &statement->columns, (ResultColumn){column->name, column->type});
    }
    return check_memory(statement);
}

static bool add_explanation(Statement *statement, const char *text) {
    TRY(text);
    row_set_add_string(&statement->rows, text);
    return true;
}

static void list_inputs(Statement *statement, const Fragments *fragments) {
    Map seen = {.arena = statement->arena};
    FOR_EACH (fragment, *fragments) {
        FOR_EACH (node, fragment_nodes(statement->arena, fragment)) {
            if (node->kind != PLAN_SCAN || map_get(&seen, (uintptr_t)node->scan.table))
                continue;
            map_put(&seen, (uintptr_t)node->scan.table, node);
            LIST_PUSH(statement->arena, &statement->inputs, node->scan.table->name);
        }
    }
}

bool statement_optimize(Statement *statement) {
    Planner *planner = &statement->planner;
    if (!statement->plan)
        return true;
    TRY(statement->plan = optimize(planner, statement->plan));
    if (statement->explains == EXPLAINS_LOGICAL)
        return add_explanation(statement,
                               explain_logical(planner, statement->plan, statement->explain.format));
    Execution *execution = execution_plan(statement->cluster, planner, statement->plan);
    TRY(execution && check_memory(statement));
    const Fragments *fragments = execution_fragments(execution);
    if (statement->explains == EXPLAINS_FRAGMENTS)
        return add_explanation(statement, explain_fragments(planner, fragments, &statement->explain));
    list_inputs(statement, fragments);
    statement->execution = execution;
    return true;
}

void statement_absorb(Statement *statement, const Page *page) {
    for (uint32_t row = 0; statement->update_type && row < page->row_count; row++)
        statement->update_count += (int64_t)vector_get(page->columns[0], row).integer;
}

bool statement_finish(Statement *statement) {
    if (statement->explains == EXPLAINS_RUN) {
        Execution *execution = statement->execution;
        ExplainOptions *options = &statement->explain;
        options->annotate = execution_annotate;
        options->context = execution;
        options->stages = execution_stages(execution, statement->arena);
        TRY(add_explanation(statement,
                            explain_fragments(&statement->planner, execution_fragments(execution), options)));
    }
    if (statement->write)
        return statement->write->commit(statement->write, &statement->error);
    Step *finish = kinds[statement->ast->kind].finish;
    return !finish || finish(statement, statement->ast);
}

static bool fail_unspecified(Statement *statement, ErrorCode code) {
    bool catalog = code == ERR_MISSING_CATALOG_NAME;
    return fail_at(&statement->error, statement->ast->position, code,
                   "%s must be specified when session %s is not set", catalog ? "Catalog" : "Schema",
                   catalog ? "catalog" : "schema");
}

bool statement_schema_name(Statement *statement, const Ast *name, SchemaName *out) {
    const Environment *environment = &statement->session.environment;
    AstList parts = ast_children_from(name, 0);
    if (parts.count > 2)
        return fail_at(&statement->error, name->position, ERR_SYNTAX_ERROR,
                       "Too many parts in schema name: %s", ast_dotted_name(statement->arena, name));
    *out = (SchemaName){parts.count == 2 ? parts.items[0]->name : environment->catalog,
                        parts.count ? ast_last_child(name)->name : environment->schema};
    if (!out->catalog)
        return fail_unspecified(statement, ERR_MISSING_CATALOG_NAME);
    return out->schema || fail_unspecified(statement, ERR_MISSING_SCHEMA_NAME);
}

bool statement_has_schema(Statement *statement, SchemaName name, bool *found) {
    Metadata *metadata = statement->session.metadata;
    return metadata->has_schema(metadata, name.catalog, name.schema, found, &statement->error);
}

Catalog *statement_catalog(Statement *statement, const char *name) {
    name = name ? name : statement->session.environment.catalog;
    TRY(name || fail_unspecified(statement, ERR_MISSING_CATALOG_NAME));
    Catalog *catalog = catalogs_find(statement->catalogs, name);
    return catalog ? catalog
                   : fail_null_at(&statement->error, statement->ast->position, ERR_CATALOG_NOT_FOUND,
                                  "Catalog '%s' does not exist", name);
}

// query/statement.c: the table of statement kinds, and the steps that all of them take.
#include "query/statement.h"

#include "analyze/analyze.h"
#include "base/hash.h"
#include "base/utf8.h"
#include "optimize/optimize.h"
#include "query/access/authorize.h"
#include "query/lookahead.h"
#include "query/query.h"
#include "query/statements/steps.h"

static Step begin_query;

#define LISTS(step) \
    { .analyze = (step) }
#define SETS(step, type) \
    { .analyze = (step), .update_type = (type) }
#define ACTS(step, type) \
    { .finish = (step), .update_type = (type), .writes = true }
#define BEGINS(step, type) \
    { .analyze = (step), .update_type = (type), .writes = true }
#define COUNTS(step, type) \
    { .analyze = (step), .update_type = (type), .writes = true, .is_planned = true }

static const StatementKind kinds[] = {
    [AST_QUERY] = {.analyze = begin_query, .is_planned = true},
    [AST_EXPLAIN] = {.analyze = begin_explain, .finish = finish_explain},
    [AST_SHOW_CATALOGS] = LISTS(show_catalogs),
    [AST_SHOW_SCHEMAS] = LISTS(show_schemas),
    [AST_SHOW_TABLES] = LISTS(show_tables),
    [AST_SHOW_COLUMNS] = LISTS(show_columns),
    [AST_SHOW_FUNCTIONS] = LISTS(show_functions),
    [AST_SHOW_SESSION] = LISTS(show_session),
    [AST_SHOW_STATS] = LISTS(show_stats),
    [AST_SHOW_CREATE_SCHEMA] = LISTS(show_create_schema),
    [AST_SHOW_CREATE_TABLE] = LISTS(show_create_table),
    [AST_SHOW_CREATE_VIEW] = LISTS(show_create_view),
    [AST_SHOW_CREATE_MATERIALIZED_VIEW] = LISTS(show_create_materialized_view),
    [AST_SHOW_GRANTS] = LISTS(show_grants),
    [AST_SHOW_ROLES] = LISTS(show_roles),
    [AST_SHOW_ROLE_GRANTS] = LISTS(show_roles),
    [AST_DESCRIBE_QUERY] = LISTS(show_query_columns),
    [AST_DESCRIBE_INPUT] = LISTS(describe_input),
    [AST_DESCRIBE_OUTPUT] = LISTS(describe_output),

    [AST_USE] = SETS(use_schema, "USE"),
    [AST_SET_SESSION] = SETS(set_session, "SET SESSION"),
    [AST_RESET_SESSION] = SETS(reset_session, "RESET SESSION"),
    [AST_SET_TIME_ZONE] = SETS(set_time_zone, "SET TIME ZONE"),
    [AST_SET_PATH] = SETS(set_path, "SET PATH"),
    [AST_SET_ROLE] = SETS(set_role, "SET ROLE"),
    [AST_SET_AUTHORIZATION] = SETS(change_authorization, "SET SESSION AUTHORIZATION"),
    [AST_RESET_AUTHORIZATION] = SETS(change_authorization, "RESET SESSION AUTHORIZATION"),
    [AST_PREPARE] = SETS(prepare_statement, "PREPARE"),
    [AST_DEALLOCATE] = SETS(deallocate_statement, "DEALLOCATE"),
    [AST_EXECUTE] = SETS(refuse_nested_execute, "EXECUTE"),
    [AST_START_TRANSACTION] = ACTS(start_transaction, "START TRANSACTION"),
    [AST_COMMIT] = ACTS(end_transaction, "COMMIT"),
    [AST_ROLLBACK] = ACTS(end_transaction, "ROLLBACK"),

    [AST_CREATE_SCHEMA] = ACTS(create_schema, "CREATE SCHEMA"),
    [AST_DROP_SCHEMA] = ACTS(drop_schema, "DROP SCHEMA"),
    [AST_RENAME_SCHEMA] = ACTS(rename_schema, "RENAME SCHEMA"),
    [AST_CREATE_TABLE] = BEGINS(begin_create_table, "CREATE TABLE"),
    [AST_CREATE_TABLE_AS] = COUNTS(begin_create_table_as, "CREATE TABLE"),
    [AST_CREATE_VIEW] = ACTS(create_view, "CREATE VIEW"),
    [AST_DROP_TABLE] = ACTS(drop_table, "DROP TABLE"),
    [AST_DROP_VIEW] = ACTS(drop_table, "DROP VIEW"),
    [AST_DROP_MATERIALIZED_VIEW] = ACTS(drop_table, "DROP MATERIALIZED VIEW"),
    [AST_RENAME_TABLE] = ACTS(rename_table, "RENAME TABLE"),
    [AST_RENAME_VIEW] = ACTS(rename_table, "RENAME VIEW"),
    [AST_RENAME_MATERIALIZED_VIEW] = ACTS(rename_table, "RENAME MATERIALIZED VIEW"),
    [AST_COMMENT] = ACTS(set_comment, "COMMENT"),
    [AST_ADD_COLUMN] = BEGINS(begin_column_change, "ADD COLUMN"),
    [AST_DROP_COLUMN] = BEGINS(begin_column_change, "DROP COLUMN"),
    [AST_RENAME_COLUMN] = BEGINS(begin_column_change, "RENAME COLUMN"),
    [AST_SET_COLUMN_TYPE] = BEGINS(begin_column_change, "SET COLUMN TYPE"),
    [AST_INSERT] = COUNTS(begin_insert, "INSERT"),
    [AST_COPY] = COUNTS(begin_copy, "COPY"),
    [AST_ANALYZE_TABLE] = COUNTS(begin_analyze, "ANALYZE"),
    [AST_CALL_PROCEDURE] = ACTS(call_procedure, "CALL"),

    [AST_CREATE_CATALOG] = ACTS(create_catalog, "CREATE CATALOG"),
    [AST_DROP_CATALOG] = ACTS(drop_catalog, "DROP CATALOG"),
    [AST_CREATE_MATERIALIZED_VIEW] = ACTS(create_materialized_view, "CREATE MATERIALIZED VIEW"),
    [AST_REFRESH_MATERIALIZED_VIEW] = COUNTS(refresh_materialized_view, "REFRESH MATERIALIZED VIEW"),
    [AST_SET_PROPERTIES] = ACTS(set_properties, "SET PROPERTIES"),
    [AST_SET_OWNER] = ACTS(set_owner, "SET AUTHORIZATION"),
    [AST_TABLE_EXECUTE] = COUNTS(execute_table_procedure, "ALTER TABLE EXECUTE"),
    [AST_DELETE] = COUNTS(modify_rows, "DELETE"),
    [AST_UPDATE] = COUNTS(modify_rows, "UPDATE"),
    [AST_MERGE] = COUNTS(modify_rows, "MERGE"),
    [AST_TRUNCATE] = BEGINS(modify_rows, "TRUNCATE TABLE"),
    [AST_GRANT] = ACTS(grant_privileges, "GRANT"),
    [AST_GRANT_ROLES] = ACTS(change_roles, "GRANT ROLE"),
    [AST_CREATE_ROLE] = ACTS(change_roles, "CREATE ROLE"),
    [AST_DROP_ROLE] = ACTS(change_roles, "DROP ROLE"),
};

const StatementKind *statement_kind(const Ast *ast) {
    assert(ast->kind < COUNT_OF(kinds) && (kinds[ast->kind].analyze || kinds[ast->kind].finish));
    return &kinds[ast->kind];
}

static bool check_memory(Statement *statement) {
    return budget_check(arena_budget(statement->arena), &statement->error);
}

// The parser cannot be refused memory, so a statement is admitted only if the densest tree would fit.
bool statement_check_size(Budget *budget, size_t size_bytes, Error *err) {
    enum { TREE_BYTES_PER_SQL_BYTE = 128 };
    if (size_bytes > QUERY_MAX_SQL_BYTES)
        return fail_with(err, ERR_QUERY_TEXT_TOO_LARGE,
                         "Query text length (%zu) exceeds the maximum length (%d)", size_bytes,
                         QUERY_MAX_SQL_BYTES);
    return budget_pressure(budget, size_bytes * TREE_BYTES_PER_SQL_BYTE) <= 1 ||
           fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT,
                     "There is not enough memory left to plan a statement of %zu bytes", size_bytes);
}

static void start_planner(Statement *statement) {
    statement->planner =
        (Planner){.arena = statement->arena, .session = &statement->session, .err = &statement->error};
}

static bool check_read_only(Statement *statement) {
    AstKind kind = statement->ast->kind;
    return !statement->attachments->is_read_only || !statement_writes(statement) ||
           kind == AST_START_TRANSACTION || kind == AST_COMMIT || kind == AST_ROLLBACK ||
           fail_with(&statement->error, ERR_READ_ONLY_VIOLATION,
                     "Cannot execute write on a read-only connection");
}

bool statement_parse(Statement *statement, Text sql) {
    start_planner(statement);
    TRY(authorize_session(statement) && (statement->ast = parse_submitted(statement, sql)));
    return check_read_only(statement) && check_memory(statement);
}

// EXPLAIN ANALYZE counts as the statement that it runs.
static const Ast *effective_ast(const Statement *statement) {
    const Ast *ast = statement->ast;
    return ast->kind == AST_EXPLAIN && ast->flags & AST_ANALYZE ? ast_child(ast, 0) : ast;
}

bool statement_writes(const Statement *statement) { return statement_kind(effective_ast(statement))->writes; }

const char *statement_query_type(const Statement *statement) {
    const Ast *ast = effective_ast(statement);
    const StatementKind *kind = statement_kind(ast);
    switch (ast->kind) {
    case AST_QUERY: return "SELECT";
    case AST_EXPLAIN: return "EXPLAIN";
    case AST_CREATE_TABLE_AS:
    case AST_COPY:
    case AST_REFRESH_MATERIALIZED_VIEW: return "INSERT";
    case AST_TABLE_EXECUTE: return "ALTER_TABLE_EXECUTE";
    default: return kind->is_planned ? kind->update_type : kind->update_type ? "DATA_DEFINITION" : "DESCRIBE";
    }
}

static bool begin_query(Statement *statement, const Ast *ast) {
    Arena *arena = statement->arena;
    QueryPlan query;
    TRY(analyze_query(&statement->planner, ast, &query));
    FOR_EACH (column, query.plan->outputs)
        LIST_PUSH(arena, &statement->columns,
                  (ResultColumn){output_name(arena, query.names, column_at), column->type});
    statement->plan = query.plan;
    statement->streams = true;
    return true;
}

bool statement_analyze(Statement *statement) {
    const StatementKind *kind = statement_kind(statement->ast);
    const TransactionModes *modes = &statement->transaction;
    statement->session.metadata = metadata_create(statement->arena, statement->catalogs,
                                                  modes->repeats_reads ? modes->isolation : NULL);
    if (statement->attachments->table)
        metadata_pin(statement->session.metadata, statement->attachments->table);
    statement->update_type = kind->update_type;
    TRY(authorize_statement(statement, statement->ast));
    statement_look_ahead(statement);
    TRY(!kind->analyze || kind->analyze(statement, statement->ast));
    if (kind->update_type && kind->is_planned)
        LIST_PUSH(statement->arena, &statement->columns, (ResultColumn){"rows", &type_bigint});
    for (uint32_t i = 0; i < statement->rows.column_count; i++) {
        const ColumnDef *column = &statement->rows.columns[i];
        LIST_PUSH(statement->arena, &statement->columns, (ResultColumn){column->name, column->type});
    }
    return check_memory(statement);
}

Statement *statement_rehearse(Statement *outer, const Ast *ast, struct Description *description) {
    enum { MAX_NESTING = 8 }; // a prepared statement may describe itself
    if (outer->nesting == MAX_NESTING)
        return fail_null(&outer->error, ERR_NOT_SUPPORTED, "EXPLAIN and DESCRIBE nest at most %d deep",
                         MAX_NESTING);
    Statement *inner = ARENA_NEW(outer->arena, Statement);
    *inner = (Statement){.arena = outer->arena,
                         .engine = outer->engine,
                         .cluster = outer->cluster,
                         .catalogs = outer->catalogs,
                         .client = outer->client,
                         .attachments = outer->attachments,
                         .default_properties = outer->default_properties,
                         .session = outer->session,
                         .ast = ast,
                         .is_dry = true,
                         .nesting = outer->nesting + 1};
    inner->session.description = description ? description : outer->session.description;
    start_planner(inner);
    if (kind_is_silent(statement_kind(ast)) || statement_analyze(inner))
        return inner;
    outer->error = inner->error;
    outer->is_out_of_sight |= inner->is_out_of_sight;
    return NULL;
}

void statement_give_text(Statement *statement, const char *name, Text text) {
    ColumnDef column = {.name = name,
                        .type = type_sized(statement->arena, TYPE_VARCHAR, (int32_t)utf8_length(text))};
    statement->rows = (RowSet){.arena = statement->arena,
                               .columns = arena_copy(statement->arena, &column, sizeof column),
                               .column_count = 1};
    row_set_add_text(&statement->rows, text);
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
            statement->table_rows += node->kind == PLAN_SCAN ? plan_table_rows(node) : 0;
            if (node->kind != PLAN_SCAN || map_get(&seen, (uintptr_t)node->scan.table))
                continue;
            map_put(&seen, (uintptr_t)node->scan.table, node);
            LIST_PUSH(statement->arena, &statement->inputs, node->scan.table->name);
            FOR_EACH (name, node->scan.table->joined)
                LIST_PUSH(statement->arena, &statement->inputs, name);
        }
    }
}

static bool prepare_scans(Statement *statement, const Fragments *fragments) {
    FOR_EACH (fragment, *fragments)
        FOR_EACH (node, fragment_nodes(statement->arena, fragment))
            if (node->kind == PLAN_SCAN && node->scan.table->ops->prepare_scan)
                TRY(node->scan.table->ops->prepare_scan(
                    node->scan.table,
                    plan_describe_scan(statement->arena, &statement->session.environment, node),
                    &statement->error));
    return true;
}

static bool begin_delegated_scans(Statement *statement, const Fragments *fragments) {
    Arena *arena = statement->arena;
    Map by_delegate = {.arena = arena};
    LIST(PlannedScans *) groups = {0};
    FOR_EACH (fragment, *fragments) {
        FOR_EACH (node, fragment_nodes(arena, fragment)) {
            if (node->kind != PLAN_SCAN || !node->scan.table->delegate)
                continue;
            PlannedScans *scans = map_get(&by_delegate, (uintptr_t)node->scan.table->delegate);
            if (!scans) {
                map_put(&by_delegate, (uintptr_t)node->scan.table->delegate,
                        scans = ARENA_NEW(arena, PlannedScans));
                LIST_PUSH(arena, &groups, scans);
            }
            LIST_PUSH(arena, scans, (PlannedScan){node->scan.table, plan_table_rows(node)});
        }
    }
    FOR_EACH (scans, groups)
        TRY(scans->items[0].table->delegate->begin_scans(*scans, arena, &statement->error));
    return true;
}

bool statement_optimize(Statement *statement) {
    Planner *planner = &statement->planner;
    if (!statement->plan)
        return true;
    statement->session.settings.no_pushdown |=
        statement->explains == EXPLAINS_IO; // it tells of stored tables
    TRY(statement->plan = optimize(planner, statement->plan));
    if (statement->explains == EXPLAINS_LOGICAL)
        return add_explanation(statement,
                               explain_logical(planner, statement->plan, statement->explain.format));
    if (statement->explains == EXPLAINS_IO)
        return add_explanation(statement, explain_io(statement));
    Execution *execution =
        execution_plan(statement->cluster, statement->shunned_nodes, planner, statement->plan);
    TRY(execution && check_memory(statement));
    const Fragments *fragments = execution_fragments(execution);
    if (statement->explains == EXPLAINS_FRAGMENTS)
        return add_explanation(statement, explain_fragments(planner, fragments, &statement->explain));
    list_inputs(statement, fragments);
    TRY(prepare_scans(statement, fragments) && begin_delegated_scans(statement, fragments));
    statement->execution = execution;
    return true;
}

void statement_absorb(Statement *statement, const Page *page) {
    for (uint32_t row = 0; row < page->row_count && (statement->update_type || statement->write); row++) {
        statement->update_count +=
            statement->update_type ? (int64_t)vector_get(page->columns[0], row).integer : 0;
        Value fragment =
            page->column_count > 1 ? vector_get(page->columns[1], row) : (Value){.is_null = true};
        if (!fragment.is_null)
            LIST_PUSH(statement->arena, &statement->write->fragments,
                      (Text){text_to_string(statement->arena, fragment.text), fragment.text.size});
    }
}

bool statement_finish(Statement *statement) {
    Step *finish = statement_kind(statement->ast)->finish;
    TRY(!finish || finish(statement, statement->ast));
    if (statement->altered)
        return change_table(statement, statement->altered, statement->alteration, "changing columns");
    TableWrite *write = statement->write;
    TRY(!write || write->commit(write, &statement->error));
    if (write && write->count)
        statement->update_count = *write->count;
    return true;
}

const Error *statement_failure(Statement *statement) {
    Error *err = &statement->error;
    if (statement->is_out_of_sight && err->position.line)
        fail_with(err, err->code, "line %u:%u: %s", err->position.line, err->position.column, err->message);
    return err;
}

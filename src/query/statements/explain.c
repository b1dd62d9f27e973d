// query/statements/explain.c: EXPLAIN, of any statement.
#include "analyze/guard.h"
#include "query/statements/steps.h"

#include <inttypes.h>

// Of several options of one kind, the first counts.
static const char *option_of(const Ast *explain, const char *name, const char *otherwise) {
    FOR_EACH (option, ast_children_from(explain, 1))
        if (strcmp(option->name, name) == 0)
            return option->text;
    return otherwise;
}

static bool read_options(Statement *statement, const Ast *explain) {
    const char *type = option_of(explain, "type", ""), *format = option_of(explain, "format", "text");
    statement->explains = explain->flags & AST_ANALYZE    ? EXPLAINS_RUN
                          : strcmp(type, "validate") == 0 ? EXPLAINS_NOTHING
                          : strcmp(type, "logical") == 0  ? EXPLAINS_LOGICAL
                          : strcmp(type, "io") == 0       ? EXPLAINS_IO
                                                          : EXPLAINS_FRAGMENTS;
    statement->explain.heads_lone_fragment = strcmp(type, "distributed") == 0;
    statement->explain.format = strcmp(format, "json") == 0       ? EXPLAIN_JSON
                                : strcmp(format, "graphviz") == 0 ? EXPLAIN_GRAPHVIZ
                                                                  : EXPLAIN_TEXT;
    return statement->explains != EXPLAINS_IO || statement->explain.format != EXPLAIN_GRAPHVIZ ||
           fail_statement(statement, ERR_NOT_SUPPORTED, "EXPLAIN (TYPE IO) has no GRAPHVIZ format");
}

// A listing has its rows as soon as it is analysed.
static bool plan_listing(Statement *statement, const Ast *subject) {
    Statement *listing = statement_rehearse(statement, subject, NULL);
    TRY(listing);
    if (listing->explains == EXPLAINS_RUN)
        return fail_statement(statement, ERR_NOT_SUPPORTED, "EXPLAIN ANALYZE cannot be explained");
    if (!statement_optimize(listing)) {
        statement->error = listing->error;
        return false;
    }
    ExprList outputs = {0}, cells = {0};
    FOR_EACH (column, listing->columns)
        LIST_PUSH(statement->arena, &outputs, plan_column(&statement->planner, column.name, column.type));
    FOR_EACH (cell, listing->rows.cells)
        LIST_PUSH(
            statement->arena, &cells,
            expr_constant(statement->arena, listing->columns.items[cell_at % outputs.count].type, cell));
    statement->plan = plan_values(&statement->planner, outputs, cells, row_set_count(&listing->rows));
    return true;
}

// A statement without a plan is explained by its text; one with a long definition, by the start of that.
static Text summary_of(const Ast *ast) {
    if (ast->kind != AST_CREATE_TABLE && ast->kind != AST_CREATE_VIEW &&
        ast->kind != AST_CREATE_MATERIALIZED_VIEW && ast->kind != AST_PREPARE)
        return ast->source;
    Text name = ast_child(ast, 0)->source;
    return (Text){ast->source.data, (size_t)(name.data + name.size - ast->source.data)};
}

bool begin_explain(Statement *statement, const Ast *explain) {
    static const ColumnDef plan_columns[] = {VARCHAR_COLUMN("Query Plan")};
    static const ColumnDef valid_columns[] = {BOOLEAN_COLUMN("Valid")};
    const Ast *subject = ast_child(explain, 0);
    const StatementKind *kind = statement_kind(subject);
    TRY(read_options(statement, explain));
    if (kind_is_silent(kind) && statement->explains == EXPLAINS_RUN)
        return fail_with(&statement->error, ERR_NOT_SUPPORTED,
                         "EXPLAIN ANALYZE doesn't support statement type: %s", kind->update_type);
    statement->is_dry |= statement->explains != EXPLAINS_RUN;
    if (statement->session.guard)
        statement->session.guard->shows_plan = true;
    if (!kind_is_silent(kind))
        TRY((kind->is_planned ? kind->analyze : plan_listing)(statement, subject));
    if (statement->explains == EXPLAINS_RUN && session_conceals_rows(&statement->session))
        return access_deny("EXPLAIN ANALYZE a statement that reads rows which are hidden from the user",
                           (TableName){0}, &statement->error);
    statement->streams = false;
    statement->columns = (ResultColumns){0};
    if (statement->explains == EXPLAINS_NOTHING) {
        statement->plan = NULL;
        statement->rows = ROW_SET(statement->arena, valid_columns);
        row_set_add_integer(&statement->rows, true);
    } else if (kind_is_silent(kind)) {
        statement_give_text(statement, "Query Plan", summary_of(subject));
    } else {
        statement->rows = ROW_SET(statement->arena, plan_columns);
    }
    if (statement->is_dry)
        statement->write = NULL;
    return true;
}

static void append_tasks(TextBuffer *out, StageInfos stages) {
    buffer_puts(out, "\nTasks:");
    FOR_EACH (stage, stages) {
        FOR_EACH (task, stage.tasks) {
            const TaskProgress *progress = &task.progress;
            buffer_printf(out,
                          "\n   %u.%u on %s: CPU %.2f ms, %u splits, %" PRIu64 " rows in, %" PRIu64
                          " rows sent, peak memory %" PRIu64 " B, spilled %" PRIu64 " B",
                          stage.id, task_at, task.node_id ? task.node_id : "this node",
                          (double)progress->cpu_ns / 1e6, progress->total_splits,
                          progress_input_rows(progress), progress->sent_rows, progress->peak_memory_bytes,
                          progress->spilled_bytes);
        }
    }
}

bool finish_explain(Statement *statement, const Ast *explain) {
    if (statement->explains != EXPLAINS_RUN)
        return true;
    Execution *execution = statement->execution;
    ExplainOptions *options = &statement->explain;
    options->annotate = execution_annotate;
    options->context = execution;
    options->stages = execution_stages(execution, statement->arena);
    const char *plan = explain_fragments(&statement->planner, execution_fragments(execution), options);
    TRY(plan);
    TextBuffer text = {.arena = statement->arena};
    buffer_puts(&text, plan);
    CriticalPath path = execution_critical_path(execution);
    if (path.whole_ns)
        buffer_printf(&text, "\nCPU: %.2f ms, critical path: %.2f ms (%.1f%%)", (double)path.whole_ns / 1e6,
                      (double)path.length_ns / 1e6, 100 * (double)path.length_ns / (double)path.whole_ns);
    if (explain->flags & AST_VERBOSE)
        append_tasks(&text, options->stages);
    row_set_add_text(&statement->rows, buffer_text(&text));
    return true;
}

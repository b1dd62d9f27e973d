// query/statements/show_stats.c: SHOW STATS: what a connector knows of a table, or the optimiser estimates of
// a query.
#include "analyze/guard.h"
#include "optimize/estimate.h"
#include "optimize/optimize.h"
#include "query/statements/steps.h"

#include <math.h>

static void add_number(RowSet *rows, double number) {
    LIST_PUSH(rows->arena, &rows->cells, (Value){.is_null = number < 0, .number = number});
}

// As in Trino, text has no range.
static void add_bound(RowSet *rows, const Type *type, bool is_known, Value value) {
    TextBuffer text = {.arena = rows->arena};
    if (is_known && type->layout != LAYOUT_STR)
        value_format(&text, type, value);
    row_set_add_string(rows, text.data);
}

static const ColumnStatistics unknown = {.distinct_count = -1, .null_fraction = -1, .average_bytes = -1};

static void add_column(RowSet *rows, const char *name, const Type *type, const ColumnStatistics *known,
                       double row_count) {
    bool has_size = type->layout == LAYOUT_STR && known->average_bytes >= 0 && row_count >= 0;
    row_set_add_string(rows, name);
    add_number(rows,
               has_size ? round(known->average_bytes * row_count * (1 - MAX(known->null_fraction, 0))) : -1);
    add_number(rows, round(known->distinct_count));
    add_number(rows, known->null_fraction);
    add_number(rows, -1);
    add_bound(rows, type, known->has_range, known->min);
    add_bound(rows, type, known->has_range, known->max);
}

static bool add_total(RowSet *rows, double row_count) {
    row_set_add_nulls(rows, 4);
    add_number(rows, row_count);
    row_set_add_nulls(rows, 2);
    return true;
}

static bool show_table(Statement *statement, Table *table) {
    const TableLimits *limits = access_limits_on(statement->catalogs->access, table->name, table->columns);
    double row_count = -1;
    TRY(table->ops->row_count(table, &row_count, &statement->error));
    FOR_EACH (column, table->columns) {
        ColumnStatistics known = unknown;
        if (column.hidden)
            continue;
        TRY(!column.type || limits_of_column(limits, column.name).mask.ast ||
            table->ops->column_statistics(table, column_at, &known, &statement->error));
        add_column(&statement->rows, column.name, column.type ? column.type : &type_unknown, &known,
                   row_count);
    }
    return add_total(&statement->rows, row_count);
}

// The optimiser guesses at sizes, and at the nulls of a column that it knows nothing of; those are left out.
static ColumnStatistics estimated_statistics(Estimator *estimator, const Expr *column, double row_count) {
    ColumnEstimate estimate = estimate_expr(estimator, column);
    ColumnStatistics known = unknown;
    if (estimate.domain_known) {
        known.distinct_count = MIN(estimate.domain, row_count);
        known.null_fraction = estimate.null_fraction;
    }
    // A double holds these types' values exactly, or nearly so.
    known.has_range =
        estimate.has_range && (type_is_numeric(column->type) || column->type->kind == TYPE_DATE);
    bool is_float = type_is_float(column->type);
    known.min = is_float || !known.has_range ? (Value){.number = estimate.min}
                                             : (Value){.integer = (int128)estimate.min};
    known.max = is_float || !known.has_range ? (Value){.number = estimate.max}
                                             : (Value){.integer = (int128)estimate.max};
    return known;
}

static bool show_query(Statement *statement, const Ast *ast) {
    QueryPlan query;
    const Plan *plan;
    TRY(analyze_query(&statement->planner, ast, &query) &&
        (plan = optimize(&statement->planner, query.plan)));
    bool is_concealed = session_conceals_rows(&statement->session);
    Estimator estimator = estimator_new(&statement->planner);
    double row_count = is_concealed ? -1 : plan_is_empty(plan) ? 0 : estimate_rows(&estimator, plan);
    FOR_EACH (column, plan->outputs) {
        ColumnStatistics known = is_concealed ? unknown : estimated_statistics(&estimator, column, row_count);
        add_column(&statement->rows, output_name(statement->arena, query.names, column_at), column->type,
                   &known, row_count);
    }
    return add_total(&statement->rows, row_count);
}

bool show_stats(Statement *statement, const Ast *show) {
    static const ColumnDef columns[] = {VARCHAR_COLUMN("column_name"),
                                        {.name = "data_size", .type = &type_double},
                                        {.name = "distinct_values_count", .type = &type_double},
                                        {.name = "nulls_fraction", .type = &type_double},
                                        {.name = "row_count", .type = &type_double},
                                        VARCHAR_COLUMN("low_value"),
                                        VARCHAR_COLUMN("high_value")};
    Planner *planner = &statement->planner;
    const Ast *subject = ast_child(show, 0);
    TableName name;
    statement->rows = ROW_SET(statement->arena, columns);
    if (statement->session.guard)
        statement->session.guard->shows_plan = true;
    if (subject->kind == AST_QUERY)
        return show_query(statement, subject);
    TRY(analyze_table_name(planner, subject, &name) && guard_select(planner, name));
    Table *table = analyze_table(planner, name, subject->position);
    TRY(table);
    if (table->view)
        return show_query(
            statement,
            &(Ast){.kind = AST_TABLE, .position = subject->position, .children = {&subject, 1, 0}});
    return guard_all_columns(planner, table) && (table = guard_table(planner, table)) &&
           show_table(statement, table);
}

// optimize/explain.c: the text of EXPLAIN.
#include "optimize/explain.h"

#include "optimize/estimate.h"

#include <inttypes.h>

enum { MOST_INDENTED = 100 };

typedef struct Printer {
    Estimator estimator;
    TextBuffer out;
    PlanAnnotator *annotate;
    void *context;
    NameList read, written;
} Printer;

static void note_table(Printer *printer, NameList *names, TableName name) {
    Arena *arena = printer->out.arena;
    const char *text = name.catalog && name.schema
                           ? string_format(arena, "%s.%s.%s", name.catalog, name.schema, name.table)
                           : string_format(arena, "'%s'", name.table);
    buffer_puts(&printer->out, text);
    FOR_EACH (known, *names)
        if (strcmp(known, text) == 0)
            return;
    LIST_PUSH(arena, names, text);
}

static void print_sort_keys(TextBuffer *out, const Plan *node) {
    FOR_EACH (key, node->exprs) {
        SortOrder order = node->sort.orders[key_at];
        buffer_puts(out, key_at ? ", " : "");
        expr_format(out, key);
        buffer_printf(out, "%s%s", order.descending ? " DESC" : "", order.nulls_first ? " NULLS FIRST" : "");
    }
}

static void print_limit(TextBuffer *out, const Plan *node) {
    uint32_t partitions = node->limit.partition_count;
    if (node->limit.count == NO_LIMIT)
        buffer_puts(out, "all");
    else
        buffer_printf(out, "%" PRId64, node->limit.count);
    if (node->limit.offset)
        buffer_printf(out, " after %" PRId64, node->limit.offset);
    buffer_puts(out, node->exprs.count > partitions ? " with ties" : "");
    buffer_puts(out, partitions ? " for each " : "");
    exprs_format(out, exprs_slice(node->exprs, 0, partitions), ", ");
}

static void print_arguments(Printer *printer, const Plan *node) {
    static const char *const joins[] = {"inner", "left", "right",   "full",       "single",    "semi",
                                        "anti",  "mark", "mark in", "right semi", "right anti"};
    TextBuffer *out = &printer->out;
    switch (node->kind) {
    case PLAN_SCAN: note_table(printer, &printer->read, node->scan.table->name); break;
    case PLAN_WRITE: note_table(printer, &printer->written, node->write->name); break;
    case PLAN_VALUES:
        buffer_printf(out, "%u %s", node->row_count, node->row_count == 1 ? "row" : "rows");
        break;
    case PLAN_SHARED: buffer_printf(out, "%u", node->shared->id); break;
    case PLAN_FILTER: exprs_format(out, node->exprs, " AND "); break;
    case PLAN_JOIN:
        buffer_printf(out, "%s%s", joins[node->join.kind], node->exprs.count ? " on " : "");
        exprs_format(out, node->exprs, " AND ");
        break;
    case PLAN_AGGREGATE: exprs_format(out, aggregate_keys(node), ", "); break;
    case PLAN_TOP_N:
        buffer_printf(out, "%" PRId64 " by ", node->sort.count);
        print_sort_keys(out, node);
        break;
    case PLAN_SORT: print_sort_keys(out, node); break;
    case PLAN_LIMIT: print_limit(out, node); break;
    case PLAN_PROJECT:
    case PLAN_SEND:
    case PLAN_RECEIVE:
    case PLAN_BUILD_FILTER:
    case PLAN_UNION: break;
    }
}

static void begin_line(TextBuffer *out, uint32_t depth, const char *label) {
    buffer_printf(out, "\n%*s%s", 3 * (int)MIN(depth, MOST_INDENTED), "", label);
}

static void print_details(Printer *printer, const Plan *node, uint32_t depth) {
    TextBuffer *out = &printer->out;
    FOR_EACH (expr,
              node->kind == PLAN_PROJECT || node->kind == PLAN_AGGREGATE ? node->exprs : (ExprList){0}) {
        if (expr_equal(expr, node->outputs.items[expr_at]))
            continue;
        begin_line(out, depth, "| ");
        expr_format(out, node->outputs.items[expr_at]);
        buffer_puts(out, " := ");
        expr_format(out, expr);
    }
    if (node->kind == PLAN_SCAN && node->exprs.count) {
        begin_line(out, depth, "| where ");
        exprs_format(out, node->exprs, " AND ");
    }
    FOR_EACH (filter, node->join_filters) {
        begin_line(out, depth, "| ");
        buffer_printf(out, "join filter %u %s ", filter.id, node->kind == PLAN_SCAN ? "on" : "from");
        expr_format(out, filter.expr);
    }
    TextBuffer measured = {.arena = out->arena};
    if (printer->annotate)
        printer->annotate(printer->context, node, &measured);
    if (measured.size) {
        begin_line(out, depth, "| ");
        buffer_append(out, buffer_text(&measured));
    }
}

static void print_node(Printer *printer, const Plan *node, uint32_t depth) {
    TextBuffer *out = &printer->out;
    begin_line(out, depth, plan_kind_name(node->kind));
    buffer_puts(out, "[");
    print_arguments(printer, node);
    buffer_puts(out, "] => [");
    exprs_format(out, node->outputs, ", ");
    buffer_printf(out, "]  estimated rows: %.0f", estimate_rows(&printer->estimator, node));
    print_details(printer, node, depth);
    FOR_EACH (input, node->inputs)
        print_node(printer, input, depth + 1);
}

static void print_tables(TextBuffer *out, const char *label, NameList names) {
    FOR_EACH (name, names)
        buffer_printf(out, "%s%s", name_at ? ", " : label, name);
}

const char *explain_plan(Planner *planner, const Plan *plan, PlanAnnotator *annotate, void *context) {
    Printer printer = {.estimator = estimator_new(planner),
                       .out.arena = planner->arena,
                       .annotate = annotate,
                       .context = context};
    print_node(&printer, plan, 0);
    FOR_EACH (shared, plan_shared_plans(planner->arena, plan)) {
        buffer_printf(&printer.out, "\nShared[%u]", shared->id);
        print_node(&printer, shared->plan, 1);
    }
    print_tables(&printer.out, "\nReads: ", printer.read);
    print_tables(&printer.out, "\nWrites: ", printer.written);
    return budget_check(arena_budget(planner->arena), planner->err) ? printer.out.data + 1 : NULL;
}

// query/statements/explain_io.c: EXPLAIN (TYPE IO): the tables that a plan reads and writes, in Trino's JSON.
#include "optimize/estimate.h"
#include "protocol/json.h"
#include "query/statements/steps.h"

// One end of a range; without a constant it is open.
typedef struct Bound {
    const Expr *constant;
    bool is_exact;
} Bound;

// What a scan's simple conjuncts leave of one column: the values in the range, and of those, if `has_points`,
// only the points.
typedef struct Domain {
    bool is_limited, allows_null, has_points;
    Bound low, high;
    ExprList points;
} Domain;

static int compare_constants(const Expr *a, const Expr *b) {
    return value_compare(a->type, a->value, b->value);
}

// `side` is 1 for a low bound, and -1 for a high one.
static void tighten(Bound *bound, Bound other, int side) {
    int order = bound->constant ? compare_constants(other.constant, bound->constant) * side : 1;
    if (order > 0 || (order == 0 && !other.is_exact))
        *bound = other;
}

static bool passes(Bound bound, const Expr *constant, int side) {
    return !bound.constant || compare_constants(constant, bound.constant) * side >= !bound.is_exact;
}

static void keep_points(Arena *arena, Domain *domain, ExprList points) {
    ExprSet before = expr_set_of(arena, domain->points), kept = expr_set_new(arena);
    FOR_EACH (point, points)
        if (!point->value.is_null && (!domain->has_points || expr_set_has(&before, point)))
            expr_set_add(&kept, point);
    domain->points = kept.list;
    domain->has_points = true;
}

static void narrow(Arena *arena, Domain *domain, const Expr *conjunct) {
    ExprList operands = exprs_slice(conjunct->args, 1, conjunct->args.count - 1);
    bool compares = conjunct->kind == EXPR_COMPARE && conjunct->compare != COMPARE_NE &&
                    operands.items[0]->kind == EXPR_CONSTANT && !operands.items[0]->value.is_null;
    if (!compares && conjunct->kind != EXPR_IN && conjunct->kind != EXPR_IS_NULL)
        return;
    domain->is_limited = true;
    domain->allows_null &= conjunct->kind == EXPR_IS_NULL;
    if (!compares || expr_equates(conjunct))
        keep_points(arena, domain, operands);
    else if (conjunct->compare == COMPARE_GT || conjunct->compare == COMPARE_GE)
        tighten(&domain->low, (Bound){operands.items[0], conjunct->compare == COMPARE_GE}, 1);
    else
        tighten(&domain->high, (Bound){operands.items[0], conjunct->compare == COMPARE_LE}, -1);
}

static void append_bound(TextBuffer *out, Bound bound, const char *inexact) {
    buffer_puts(out, "{");
    if (bound.constant) {
        TextBuffer value = {.arena = out->arena};
        value_format(&value, bound.constant->type, bound.constant->value);
        buffer_puts(out, "\"value\":");
        json_append_text(out, buffer_text(&value));
        buffer_puts(out, ",");
    }
    buffer_printf(out, "\"bound\":\"%s\"}", bound.is_exact ? "EXACTLY" : inexact);
}

// Parts the next item from the one before it, if the list has any.
static void begin_item(TextBuffer *out) { buffer_puts(out, out->data[out->size - 1] == '[' ? "" : ","); }

static void append_range(TextBuffer *out, Bound low, Bound high) {
    begin_item(out);
    buffer_puts(out, "{\"low\":");
    append_bound(out, low, "ABOVE");
    buffer_puts(out, ",\"high\":");
    append_bound(out, high, "BELOW");
    buffer_puts(out, "}");
}

static void append_constraint(TextBuffer *out, const Plan *scan, uint32_t index) {
    const Expr *column = scan->scan.columns.items[index];
    Domain domain = {.allows_null = true};
    FOR_EACH (conjunct, scan->exprs)
        if (conjunct->args.count && expr_equal(conjunct->args.items[0], column))
            narrow(out->arena, &domain, conjunct);
    if (!domain.is_limited)
        return;
    begin_item(out);
    json_append_field(out,
                      "{\"columnName\":", scan->scan.table->columns.items[scan->scan.positions[index]].name);
    json_append_field(out, ",\"type\":", column->type->name);
    buffer_printf(out, ",\"domain\":{\"nullsAllowed\":%s,\"ranges\":[", json_boolean(domain.allows_null));
    FOR_EACH (point, domain.points)
        if (passes(domain.low, point, 1) && passes(domain.high, point, -1))
            append_range(out, (Bound){point, true}, (Bound){point, true});
    if (!domain.has_points)
        append_range(out, domain.low, domain.high);
    buffer_puts(out, "]}}");
}

static void append_table(TextBuffer *out, TableName name) {
    buffer_puts(out, "{\"catalog\":");
    json_append_string(out, name.catalog);
    buffer_puts(out, ",\"schemaTable\":{\"schema\":");
    json_append_string(out, name.schema);
    json_append_field(out, ",\"table\":", name.table);
    buffer_puts(out, "}}");
}

// In bytes: those that the nodes give, and those that they hold.
typedef struct Cost {
    double cpu, memory;
} Cost;

typedef struct Survey {
    TextBuffer out;
    Estimator estimator;
    const TableWrite *write;
} Survey;

static double output_bytes(Survey *survey, const Plan *node) {
    double rows = estimate_rows(&survey->estimator, node);
    return rows * estimate_row_bytes(&survey->estimator, node);
}

// The plan has not been cut into fragments, so its network cost is unknown.
static void append_estimate(Survey *survey, const Plan *node, Cost cost) {
    buffer_printf(&survey->out,
                  "\"estimate\":{\"outputRowCount\":%.1f,\"outputSizeInBytes\":%.1f,\"cpuCost\":%.1f,"
                  "\"maxMemory\":%.1f,\"networkCost\":\"NaN\"}",
                  estimate_rows(&survey->estimator, node), output_bytes(survey, node), cost.cpu, cost.memory);
}

static void append_scan(Survey *survey, const Plan *scan) {
    TextBuffer *out = &survey->out;
    begin_item(out);
    buffer_puts(out, "{\"table\":");
    append_table(out, scan->scan.table->name);
    buffer_puts(out, ",\"constraint\":{\"none\":false,\"columnConstraints\":[");
    for (uint32_t i = 0; i < scan->scan.columns.count; i++)
        append_constraint(out, scan, i);
    buffer_puts(out, "]},");
    append_estimate(survey, scan, (Cost){output_bytes(survey, scan), 0});
    buffer_puts(out, "}");
}

static void survey_plan(Survey *survey, const Plan *node, Cost *cost) {
    FOR_EACH (input, node->inputs)
        survey_plan(survey, input, cost);
    cost->cpu += output_bytes(survey, node);
    if (node->kind == PLAN_SCAN)
        append_scan(survey, node);
    else if (node->kind == PLAN_WRITE)
        survey->write = node->write;
    else if (node->kind == PLAN_JOIN)
        cost->memory += output_bytes(survey, plan_right(node));
    else if (node->kind == PLAN_AGGREGATE || node->kind == PLAN_SORT || node->kind == PLAN_TOP_N)
        cost->memory += output_bytes(survey, node);
}

const char *explain_io(Statement *statement) {
    Survey survey = {.out.arena = statement->arena, .estimator = estimator_new(&statement->planner)};
    TextBuffer *out = &survey.out;
    Cost cost = {0};
    buffer_puts(out, "{\"inputTableColumnInfos\":[");
    FOR_EACH (shared, plan_shared_plans(statement->arena, statement->plan)) {
        survey_plan(&survey, shared->plan, &cost);
        cost.memory += output_bytes(&survey, shared->plan);
    }
    survey_plan(&survey, statement->plan, &cost);
    buffer_puts(out, "],");
    if (survey.write) {
        buffer_puts(out, "\"outputTable\":");
        append_table(out, survey.write->name);
        buffer_puts(out, ",");
    }
    append_estimate(&survey, statement->plan, cost);
    buffer_puts(out, "}");
    return buffer_string(out);
}

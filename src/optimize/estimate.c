// optimize/estimate.c: row counts, and columns' estimates, which are worked out only when asked for.
#include "optimize/estimate.h"
#include "optimize/sample.h"

#include <math.h>

static const double unknown_rows = 1e6, unknown_string_bytes = 24, most_rows = 1e30;
static const double least_sampled_rows = 4e6, most_doubted_share = 0.05;
static const double elements_per_row = 5, recursion_rows = 1e4, last_round_rows = 1e12;

typedef struct Definition {
    const Plan *node;
    uint32_t index; // among its outputs, or a scan's columns
    double source_rows;
    bool unfiltered; // the scan's own conjuncts are being estimated
    bool ready;
    ColumnEstimate estimate;
} Definition;

static Definition *define(Estimator *estimator, const Plan *node, ExprList columns, uint32_t index,
                          double source_rows) {
    Definition *definition = map_get(&estimator->definitions, columns.items[index]->column.id);
    if (!definition) {
        definition = ARENA_NEW(estimator->planner->arena, Definition);
        *definition = (Definition){.node = node, .index = index, .source_rows = source_rows};
        map_put(&estimator->definitions, columns.items[index]->column.id, definition);
    }
    return definition;
}

static ColumnEstimate unknown_column(const Type *type, double rows) {
    return (ColumnEstimate){.domain = type->kind == TYPE_BOOLEAN ? 2 : MAX(rows, 1),
                            .size_bytes = type->layout == LAYOUT_STR ? unknown_string_bytes : 8};
}

static ColumnEstimate table_column(const Definition *definition, const Type *type) {
    Table *table = definition->node->scan.table;
    ColumnEstimate column = unknown_column(type, definition->source_rows);
    ColumnStatistics known = {.distinct_count = -1, .null_fraction = -1, .average_bytes = -1};
    Error ignored;
    if (!table->ops->column_statistics ||
        !table->ops->column_statistics(table, definition->node->scan.positions[definition->index], &known,
                                       &ignored))
        return column;
    column.has_range = known.has_range && estimate_number(type, known.min, &column.min) &&
                       estimate_number(type, known.max, &column.max);
    column.null_fraction = MAX(0, known.null_fraction);
    if (column.has_range && !type_is_float(type)) {
        column.domain = MAX(1, MIN(column.domain, column.max - column.min + 1));
        column.domain_known = true;
        column.is_unique = column.max - column.min + 1 == definition->source_rows && !column.null_fraction &&
                           (known.distinct_count < 0 || known.distinct_count > 0.8 * definition->source_rows);
    }
    if (known.distinct_count >= 0 && !column.is_unique) {
        column.domain = MAX(1, MIN(column.domain, known.distinct_count));
        column.domain_known = true;
    }
    if (known.average_bytes >= 0 && type->layout == LAYOUT_STR)
        column.size_bytes = sizeof(Str) + (known.average_bytes > STR_INLINE_BYTES ? known.average_bytes : 0);
    return column;
}

static ColumnEstimate union_column(Estimator *estimator, const Plan *node, uint32_t index) {
    ColumnEstimate all = estimate_expr(estimator, node->exprs.items[index]);
    for (uint32_t input = 1; input < node->inputs.count; input++) {
        ColumnEstimate more = estimate_expr(estimator, union_columns(node, input).items[index]);
        all.domain = MAX(all.domain, more.domain);
        all.has_range &= more.has_range;
        all.is_unique = false;
        all.min = MIN(all.min, more.min);
        all.max = MAX(all.max, more.max);
    }
    return all;
}

static ColumnEstimate defined_column(Estimator *estimator, Definition *definition, const Expr *column) {
    const Plan *node = definition->node;
    if (!definition->ready) {
        definition->ready = true;
        if (node->kind == PLAN_SCAN)
            definition->estimate = table_column(definition, column->type);
        else if (node->kind == PLAN_UNION)
            definition->estimate = union_column(estimator, node, definition->index);
        else if (node->kind == PLAN_PROJECT || node->kind == PLAN_SHARED)
            definition->estimate = estimate_expr(estimator, node->exprs.items[definition->index]);
        else
            definition->estimate = unknown_column(column->type, definition->source_rows);
    }
    ColumnEstimate estimate = definition->estimate;
    if (node->kind == PLAN_SCAN && !definition->unfiltered)
        estimate_narrow(&estimate, column, node->exprs);
    return estimate;
}

ColumnEstimate estimate_expr(Estimator *estimator, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) {
        Definition *definition = map_get(&estimator->definitions, expr->column.id);
        return definition ? defined_column(estimator, definition, expr)
                          : unknown_column(expr->type, unknown_rows);
    }
    // A function has no more values than its arguments have together.
    double domain = expr->is_volatile ? unknown_rows : 1;
    FOR_EACH (arg, expr->args) {
        double more = arg->has_columns ? estimate_expr(estimator, arg).domain : 1;
        domain = MAX(domain, more);
    }
    return unknown_column(expr->type, domain);
}

double estimate_source_rows(Estimator *estimator, const Expr *column) {
    const Definition *definition =
        column->kind == EXPR_COLUMN ? map_get(&estimator->definitions, column->column.id) : NULL;
    if (definition && definition->node->kind == PLAN_PROJECT)
        return estimate_source_rows(estimator, definition->node->exprs.items[definition->index]);
    return definition ? definition->source_rows : most_rows;
}

// Of the scan that the column comes from; or very many.
static double filtered_rows(Estimator *estimator, const Expr *column) {
    const Definition *definition =
        column->kind == EXPR_COLUMN ? map_get(&estimator->definitions, column->column.id) : NULL;
    if (definition && definition->node->kind == PLAN_PROJECT)
        return filtered_rows(estimator, definition->node->exprs.items[definition->index]);
    const double *rows = definition && definition->node->kind == PLAN_SCAN
                             ? map_get(&estimator->rows, (uintptr_t)definition->node)
                             : NULL;
    return rows ? *rows : most_rows;
}

// A domain is often only an upper bound, such as a row count. Keys that span about the same range are
// taken to draw from the same values, so the lower bound serves both, unless the other is exact.
double estimate_key_domain(Estimator *estimator, const Expr *key, const Expr *other) {
    ColumnEstimate mine = estimate_expr(estimator, key), theirs = estimate_expr(estimator, other);
    double overlap = MIN(mine.max, theirs.max) - MAX(mine.min, theirs.min);
    bool alike = mine.has_range && theirs.has_range &&
                 overlap >= 0.8 * MAX(mine.max - mine.min, theirs.max - theirs.min);
    // Who filters a table of dates asks for those that the facts have, and not for any of two centuries.
    bool is_narrowed_to_theirs = mine.has_range && theirs.has_range && overlap >= theirs.max - theirs.min &&
                                 theirs.domain * 4 <= mine.domain &&
                                 filtered_rows(estimator, key) <= theirs.domain;
    return (alike && !mine.is_unique) || is_narrowed_to_theirs || (!mine.domain_known && !theirs.domain_known)
               ? MIN(mine.domain, theirs.domain)
               : mine.domain;
}

double estimate_match_fraction(Estimator *estimator, const Expr *key, const Expr *other, double rows) {
    double mine = estimate_key_domain(estimator, key, other),
           theirs = estimate_key_domain(estimator, other, key);
    return MIN(1, MIN(rows, theirs) / mine);
}

double estimate_row_bytes(Estimator *estimator, const Plan *plan) {
    double size_bytes = 0;
    FOR_EACH (column, plan->outputs)
        size_bytes += column->type->layout == LAYOUT_STR ? estimate_expr(estimator, column).size_bytes : 8;
    return size_bytes;
}

static double scan_rows(Estimator *estimator, const Plan *plan) {
    double rows = plan_table_rows(plan);
    rows = isinf(rows) ? unknown_rows : rows;
    if (plan->scan.replaced) // which defines the columns
        estimate_rows(estimator, plan->scan.replaced);
    for (uint32_t i = 0; i < plan->scan.columns.count; i++)
        define(estimator, plan, plan->scan.columns, i, rows)->unfiltered = true;
    double share = estimate_selectivity(estimator, plan->exprs);
    for (uint32_t i = 0; i < plan->scan.columns.count; i++)
        define(estimator, plan, plan->scan.columns, i, rows)->unfiltered = false;
    // Columns that go together, or a frequent value, make a filter seem far more selective than it is.
    if (estimator->takes_samples && rows >= least_sampled_rows && share <= most_doubted_share)
        share = fmax(share, sample_selectivity(estimator->planner, plan));
    return rows * share;
}

// Several keys together have no more values than the smaller table has rows.
static double matching_pairs(Estimator *estimator, const JoinKeys *keys, double pairs) {
    double combined = 1, largest = 1, cap = 1;
    FOR_EACH (left, keys->left) {
        const Expr *right = keys->right.items[left_at];
        double a = estimate_key_domain(estimator, left, right),
               b = estimate_key_domain(estimator, right, left);
        double left_rows = estimate_source_rows(estimator, left),
               right_rows = estimate_source_rows(estimator, right);
        combined *= MAX(a, b);
        largest = MAX(largest, MAX(a, b));
        cap = MAX(cap, MIN(left_rows, right_rows));
    }
    return pairs / MIN(combined, MAX(largest, cap)) * estimate_selectivity(estimator, keys->residual);
}

static double join_rows(Estimator *estimator, const Plan *plan) {
    double left = estimate_rows(estimator, plan_input(plan)),
           right = estimate_rows(estimator, plan_right(plan));
    JoinKeys keys = plan_join_keys(estimator->planner->arena, plan);
    double pairs = matching_pairs(estimator, &keys, left * right);
    bool flipped = !join_gives_left(plan->join.kind);
    double tested = flipped ? right : left, matched = MIN(tested, pairs);
    FOR_EACH (key, flipped ? keys.right : keys.left) {
        double share = estimate_match_fraction(
            estimator, key, (flipped ? keys.left : keys.right).items[key_at], flipped ? left : right);
        matched = MIN(matched, tested * share);
    }
    switch (plan->join.kind) {
    case JOIN_INNER: return pairs;
    case JOIN_LEFT: return MAX(pairs, left);
    case JOIN_RIGHT: return MAX(pairs, right);
    case JOIN_FULL: return MAX(pairs, MAX(left, right));
    case JOIN_SEMI:
    case JOIN_RIGHT_SEMI: return matched;
    case JOIN_ANTI:
    case JOIN_RIGHT_ANTI: return MAX(tested - matched, tested * 0.3);
    case JOIN_SINGLE:
    case JOIN_MARK:
    case JOIN_MARK_IN: break;
    }
    return left;
}

static double node_rows(Estimator *estimator, const Plan *plan) {
    double input_rows = 0;
    FOR_EACH (input, plan->inputs)
        input_rows += estimate_rows(estimator, input);
    switch (plan->kind) {
    case PLAN_SCAN: return scan_rows(estimator, plan);
    case PLAN_VALUES: return plan->row_count;
    case PLAN_SHARED: return estimate_rows(estimator, plan->shared->plan);
    case PLAN_FILTER: return input_rows * estimate_selectivity(estimator, plan->exprs);
    case PLAN_JOIN: return join_rows(estimator, plan);
    case PLAN_AGGREGATE: {
        double groups = 1;
        FOR_EACH (key, aggregate_keys(plan))
            groups = fmin(groups * estimate_expr(estimator, key).domain, most_rows);
        return MIN(groups, input_rows);
    }
    case PLAN_TOP_N: return MIN(input_rows, (double)plan->sort.count);
    case PLAN_LIMIT:
        return plan->limit.partition_count ? input_rows : MIN(input_rows, (double)plan->limit.count);
    case PLAN_UNNEST: return input_rows * elements_per_row;
    // So many that joins probe with them, and build their tables once, from what does not change.
    case PLAN_WORKING: return last_round_rows;
    case PLAN_RECURSIVE:
        return MAX(estimate_rows(estimator, plan_input(plan)) * elements_per_row, recursion_rows);
    case PLAN_WRITE: return 1;
    case PLAN_RECEIVE: return plan->exchange->estimated_rows;
    case PLAN_SEND:
    case PLAN_BUILD_FILTER:
    case PLAN_PROJECT:
    case PLAN_SORT:
    case PLAN_PATTERN:
    case PLAN_WINDOW:
    case PLAN_UNION: break;
    }
    return input_rows;
}

double estimate_rows(Estimator *estimator, const Plan *plan) {
    double *rows = map_get(&estimator->rows, (uintptr_t)plan);
    if (rows)
        return *rows;
    rows = ARENA_NEW(estimator->planner->arena, double);
    *rows = fmin(fmax(node_rows(estimator, plan), 1), most_rows);
    map_put(&estimator->rows, (uintptr_t)plan, rows);
    uint32_t passed_on = plan->kind == PLAN_JOIN || plan->kind == PLAN_FILTER
                             ? plan->outputs.count - (plan->kind == PLAN_JOIN && plan->join.mark)
                             : 0;
    for (uint32_t i = passed_on; i < plan->outputs.count; i++)
        define(estimator, plan, plan->outputs, i, *rows);
    return *rows;
}

bool estimate_cheap_to_repeat(Planner *planner, const Plan *plan) {
    static const double most_kept_share = 0.25; // of a table's rows
    const Plan *leaf = plan;
    while ((leaf->kind == PLAN_PROJECT || leaf->kind == PLAN_FILTER) && !exprs_any_volatile(leaf->exprs))
        leaf = plan_input(leaf);
    Estimator estimator = estimator_new(planner);
    return leaf->kind == PLAN_SHARED ||
           (leaf->kind == PLAN_SCAN && !leaf->scan.table->delegate && !exprs_any_volatile(leaf->exprs) &&
            estimate_rows(&estimator, plan) > most_kept_share * plan_table_rows(leaf));
}

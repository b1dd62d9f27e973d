// plan/shape.c: the counts and places that each kind of node and expression relies on.
#include "plan/shape.h"

bool expr_has_shape(const Expr *expr) {
    uint32_t count = expr->args.count;
    switch (expr->kind) {
    case EXPR_COLUMN:
    case EXPR_CONSTANT: return count == 0;
    case EXPR_CALL: return count == expr->call.function->argument_count;
    case EXPR_COMPARE: return count == 2;
    case EXPR_NOT:
    case EXPR_IS_NULL:
    case EXPR_TRY:
    case EXPR_HINT: return count == 1;
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_COALESCE: return count > 0;
    case EXPR_IN: return count > 1;
    case EXPR_CASE: return count % 2 == 1;
    case EXPR_LAMBDA: return expr->type->kind == TYPE_FUNCTION;
    case EXPR_AGGREGATE: return count >= expr->aggregate.filtered;
    case EXPR_WINDOW:
        return count == WINDOW_END_KEY + 1 && expr->args.items[WINDOW_CALL]->kind == EXPR_AGGREGATE;
    }
    UNREACHABLE();
}

static bool are_all(ExprList exprs, ExprKind kind) {
    FOR_EACH (expr, exprs)
        TRY(expr->kind == kind);
    return true;
}

static bool scan_has_shape(const Plan *node) {
    FOR_EACH (column, node->scan.columns)
        TRY(column->kind == EXPR_COLUMN && node->scan.positions[column_at] < node->scan.table->columns.count);
    return true;
}

bool plan_has_shape(const Plan *node) {
    uint64_t inputs = node->inputs.count, exprs = node->exprs.count, outputs = node->outputs.count;
    TRY(are_all(node->outputs, EXPR_COLUMN) && are_all(node->added, EXPR_COLUMN));
    switch (node->kind) {
    case PLAN_SCAN: return inputs == 0 && scan_has_shape(node);
    case PLAN_VALUES: return inputs == 0 && exprs == outputs * node->row_count;
    case PLAN_SHARED: return inputs == 0 && exprs == outputs;
    case PLAN_WORKING: return inputs == 0;
    case PLAN_RECEIVE: return inputs == 0 && node->exchange->kind <= EXCHANGE_SPREAD;
    case PLAN_SEND:
        return inputs == 1 && node->exchange->kind <= EXCHANGE_SPREAD &&
               node->exchange->column_count <= exprs &&
               node->exchange->hot.count <= COUNT_OF(node->exchange->hot.hashes);
    case PLAN_PROJECT: return inputs == 1 && exprs == outputs;
    case PLAN_AGGREGATE:
        return inputs == 1 && node->key_count <= MIN(exprs, outputs) &&
               are_all(after_keys(node, node->exprs), EXPR_AGGREGATE);
    case PLAN_LIMIT: return inputs == 1 && node->limit.partition_count <= exprs;
    case PLAN_WINDOW:
        return inputs == 1 && window_keys(node).count + (uint64_t)node->added.count <= exprs &&
               are_all(window_calls(node), EXPR_WINDOW);
    case PLAN_FILTER:
    case PLAN_SORT:
    case PLAN_TOP_N:
    case PLAN_PATTERN:
    case PLAN_UNNEST:
    case PLAN_WRITE:
    case PLAN_BUILD_FILTER: return inputs == 1;
    case PLAN_JOIN: return inputs == 2;
    case PLAN_RECURSIVE: return inputs == 2 && exprs == inputs * outputs;
    case PLAN_UNION: return inputs > 0 && exprs == inputs * outputs;
    }
    UNREACHABLE();
}

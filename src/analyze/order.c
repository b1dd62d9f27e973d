// analyze/order.c: ORDER BY, OFFSET, LIMIT and FETCH.
#include "analyze/scope.h"

#include <inttypes.h>

SortOrder sort_order_of(const Ast *item) {
    return (SortOrder){item->flags & AST_DESCENDING, item->flags & AST_NULLS_FIRST};
}

bool analyze_sort_keys(const ExprContext *context, const Ast *query, Fields outputs, ExprList *keys) {
    Planner *planner = context->planner;
    if (!query || !ast_child(query, AST_QUERY_ORDER))
        return true;
    ExprContext inner = *context; // the outputs' names come first, and then the source's
    inner.scope = scope_new(planner, context->scope, outputs);
    FOR_EACH (item, ast_child(query, AST_QUERY_ORDER)->children) {
        const Ast *ast = ast_child(item, 0);
        if (ast->kind == AST_INTEGER && (ast->value < 1 || ast->value > outputs.count))
            return fail_at(planner->err, ast->position, ERR_INVALID_COLUMN_REFERENCE,
                           "ORDER BY position %" PRId64 " is not in select list", ast->value);
        const Expr *key =
            ast->kind == AST_INTEGER ? outputs.items[ast->value - 1].expr : analyze_expr(&inner, ast);
        TRY(key && check_orderable(planner, ast, key->type, "ORDER BY"));
        LIST_PUSH(planner->arena, keys, key);
    }
    return true;
}

const Plan *order_and_limit(Planner *planner, const Plan *input, const Ast *query, ExprList keys) {
    if (!query)
        return input;
    if (keys.count) {
        SortOrder *orders = ARENA_ARRAY(planner->arena, SortOrder, keys.count);
        FOR_EACH (item, ast_child(query, AST_QUERY_ORDER)->children) {
            orders[item_at] = sort_order_of(item);
            TRY(keys.items[item_at] = sort_form(planner, keys.items[item_at], orders[item_at]));
        }
        input = plan_extend(planner, input, &keys);
        input = plan_sort(planner, input, keys, orders);
    }
    const Ast *offset = ast_child(query, AST_QUERY_OFFSET), *limit = ast_child(query, AST_QUERY_LIMIT);
    if (!offset && !limit)
        return input;
    if (limit && (limit->flags & AST_FETCH) && limit->value == 0)
        return fail_null_at(planner->err, limit->position, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                            "FETCH FIRST row count must be positive (actual value: 0)");
    bool with_ties = limit && (limit->flags & AST_WITH_TIES);
    if (with_ties && !keys.count)
        return fail_null_at(planner->err, limit->position, ERR_MISSING_ORDER_BY,
                            "FETCH FIRST WITH TIES clause requires ORDER BY");
    input = plan_limit(planner, input, offset ? offset->value : 0, limit ? limit->value : NO_LIMIT);
    return with_ties ? plan_with_exprs(planner, input, keys) : input;
}

// analyze/aggregation.c: GROUP BY, and what may be read after it.
#include "analyze/scope.h"

typedef struct KnownKey {
    const Ast *ast;
    const Expr *key;
} KnownKey;

void aggregation_remember_key(Planner *planner, Aggregation *aggregation, const Ast *ast, const Expr *key) {
    map_put(&aggregation->keys, ast_hash(ast),
            arena_copy(planner->arena, &(KnownKey){ast, key}, sizeof(KnownKey)));
}

const Expr *aggregation_known_key(const Aggregation *aggregation, const Ast *ast) {
    const KnownKey *known;
    for (uint32_t cursor = 0; (known = map_next(&aggregation->keys, ast_hash(ast), &cursor));)
        if (ast_equal(known->ast, ast))
            return known->key;
    return NULL;
}

const Plan *group_by(Planner *planner, const Plan *input, ExprList *keys, ExprList aggregates,
                     ExprList results) {
    Arena *arena = planner->arena;
    ExprList forms = {0};
    FOR_EACH (key, *keys) {
        TRY(key = key_form(planner, key));
        LIST_PUSH(arena, &forms, key);
    }
    input = plan_extend(planner, input, &forms);
    ExprList columns = exprs_copy(arena, forms.items, forms.count);
    aggregates.capacity = results.capacity = 0;
    FOR_EACH (key, *keys) {
        if (!type_has_key_form(key->type))
            continue;
        const Expr *any = expr_aggregate(arena, "any_value", EXPRS(arena, key), planner->err);
        TRY(any);
        LIST_PUSH(arena, &aggregates, any);
        LIST_PUSH(arena, &results, columns.items[key_at] = plan_column(planner, NULL, key->type));
    }
    *keys = columns;
    return plan_aggregate(planner, input, expr_set_of(arena, forms).list, aggregates, results);
}

static const Expr *rewrite(const Grouping *grouping, const Expr *expr) {
    if (!expr->has_columns && !expr->is_volatile)
        return expr;
    int32_t key = expr_set_find(&grouping->keys, expr);
    if (key >= 0)
        return grouping->key_columns.items[key];
    if (expr->kind == EXPR_COLUMN)
        return expr_set_has(&grouping->source, expr) ? NULL : expr;
    ExprList args = exprs_copy(grouping->planner->arena, expr->args.items, expr->args.count);
    FOR_EACH (arg, args)
        TRY(args.items[arg_at] = rewrite(grouping, arg));
    return expr_with_args(grouping->planner->arena, expr, args);
}

const Expr *grouping_rewrite(const Grouping *grouping, const Expr *expr, const Ast *ast) {
    const Expr *rewritten = rewrite(grouping, expr);
    if (rewritten)
        return rewritten;
    return fail_null_at(grouping->planner->err, ast->position, ERR_EXPRESSION_NOT_AGGREGATE,
                        "'%.*s' must be an aggregate expression or appear in GROUP BY clause",
                        (int)MIN(ast->source.size, 300), ast->source.data);
}

bool grouping_rewrite_subqueries(const Grouping *grouping, Subqueries subqueries) {
    FOR_EACH (subquery, subqueries) {
        FOR_EACH (conjunct, subquery.conjuncts)
            TRY(subquery.conjuncts.items[conjunct_at] = grouping_rewrite(grouping, conjunct, subquery.ast));
        if (!subquery.plan)
            continue;
        Map renamed = {.arena = grouping->planner->arena};
        FOR_EACH (column, plan_free_columns(grouping->planner, subquery.plan).list) {
            const Expr *key = rewrite(grouping, column);
            if (!key)
                return fail_at(grouping->planner->err, subquery.ast->position, ERR_EXPRESSION_NOT_AGGREGATE,
                               "Subquery uses '%s' which must appear in GROUP BY clause",
                               column->column.name);
            if (!expr_equal(key, column))
                map_put(&renamed, column->column.id, key);
        }
        if (renamed.count)
            subqueries.items[subquery_at].plan = plan_substitute(grouping->planner, subquery.plan, &renamed);
    }
    return true;
}

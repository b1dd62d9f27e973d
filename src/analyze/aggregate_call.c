// analyze/aggregate_call.c: calls of aggregate functions.
#include "analyze/scope.h"
#include "function/aggregates/ordered.h"

void *fail_misplaced(const ExprContext *context, const Ast *call) {
    Error *err = context->planner->err;
    const Ast *outer = context->enclosing_aggregate;
    if (outer)
        return fail_null_at(err, outer->position, ERR_NESTED_AGGREGATION,
                            "Cannot nest aggregations inside aggregation '%s': [%.*s]", outer->name,
                            (int)call->source.size, call->source.data);
    return fail_null_at(err, call->position, ERR_EXPRESSION_NOT_SCALAR,
                        "%s cannot contain aggregations, window functions or grouping operations: [%.*s]",
                        context->clause, (int)call->source.size, call->source.data);
}

// Adds the sort keys that are not among `args` to them. `written` are the arguments before coercion.
static bool analyze_order(const ExprContext *context, const Ast *call, ExprList written, ExprList *args,
                          Ordering *ordering) {
    Planner *planner = context->planner;
    const Ast *order = ast_child(call, AST_CALL_ORDER);
    if (!order)
        return true;
    FOR_EACH (item, ast_children_from(order, 0)) {
        const Expr *key = analyze_expr(context, ast_child(item, 0));
        TRY(key && check_orderable(planner, call, key->type, "ORDER BY"));
        if ((call->flags & AST_DISTINCT) && exprs_find(written, key) < 0)
            return fail_at(
                planner->err, item->position, ERR_EXPRESSION_NOT_IN_DISTINCT,
                "For aggregate function with DISTINCT, ORDER BY expressions must appear in arguments");
        TRY(key = sort_form(planner, key, sort_order_of(item)));
        if (exprs_find(*args, key) < 0)
            LIST_PUSH(planner->arena, args, key);
        LIST_PUSH(planner->arena, &ordering->keys,
                  (OrderingKey){(uint32_t)exprs_find(*args, key), sort_order_of(item)});
    }
    return true;
}

// The planner removes duplicates by grouping, which needs a key form to be the argument itself. Only a count
// does not mind that; any other aggregate of such a type removes them on its own.
static bool analyze_distinct(Planner *planner, const Ast *call, ExprList args, Ordering *ordering) {
    FOR_EACH (arg, args) {
        TRY(check_comparable(planner, call, arg->type, "DISTINCT"));
        if (strcmp(call->name, "count") == 0)
            TRY(args.items[arg_at] = key_form(planner, arg));
        else
            ordering->distinct |= type_has_key_form(arg->type);
    }
    return true;
}

const Expr *bind_aggregate(const ExprContext *context, const Ast *call) {
    Planner *planner = context->planner;
    Arena *arena = planner->arena;
    ExprList written = {0}, filter = {0};
    TRY(analyze_arguments(context, call, &written));
    if (strcmp(call->name, "listagg") == 0 && written.count && written.items[0]->type->kind != TYPE_VARCHAR)
        return fail_null_at(planner->err, call->position, ERR_TYPE_MISMATCH,
                            "listagg takes a varchar, not a value of type %s", written.items[0]->type->name);
    ExprList args = written;
    const Aggregate *function =
        aggregate_resolve(arena, call->name, exprs_types(arena, args).items, args.count, planner->err);
    if (!function || !coerce_arguments(planner, &args, function->argument_types))
        return blame(planner, call);
    Ordering ordering = {.inner = function};
    bool distinct = call->flags & AST_DISTINCT;
    TRY(!distinct || analyze_distinct(planner, call, args, &ordering));
    distinct &= !ordering.distinct;
    uint32_t value_count = aggregate_value_count(function);
    ExprList lambdas = exprs_slice(args, value_count, args.count - value_count);
    FOR_EACH (lambda, lambdas)
        if (lambda->args.count)
            return fail_null_at(planner->err, call->position, ERR_NOT_SUPPORTED,
                                "A lambda of an aggregate can read only its own parameters");
    args = exprs_copy(arena, args.items, value_count);
    TRY(analyze_order(context, call, written, &args, &ordering));
    if (!function->heeds_order) {
        ordering.keys.count = 0;
        args.count = value_count;
    }
    if (ordering.distinct || ordering.keys.count) {
        TypeList types = exprs_types(arena, exprs_concat(arena, args, lambdas));
        TRY(function = aggregate_resolve(arena, ordered_name(arena, &ordering), types.items, types.count,
                                         planner->err));
    }
    function = aggregate_with_lambdas(arena, function, lambdas);
    TRY(analyze_condition(context, ast_child(call, AST_CALL_FILTER), &filter));
    if (filter.count) {
        // The arguments are computed only for the rows that the filter keeps.
        const Expr *keep = expr_and(planner->arena, filter);
        FOR_EACH (arg, args)
            if (arg->can_fail)
                args.items[arg_at] = expr_if(planner->arena, keep, arg, expr_null(planner->arena, arg->type));
        LIST_PUSH(planner->arena, &args, keep);
    }
    return expr_make(planner->arena, (Expr){.kind = EXPR_AGGREGATE,
                                            .type = function->result,
                                            .args = args,
                                            .aggregate = {function, distinct, filter.count > 0}});
}

const Expr *analyze_aggregate(const ExprContext *context, const Ast *call) {
    Planner *planner = context->planner;
    Aggregation *aggregation = context->aggregation;
    if (!aggregation)
        return fail_misplaced(context, call);
    ExprContext inner = {.planner = planner,
                         .scope = aggregation->source,
                         .subqueries = &aggregation->subqueries,
                         .clause = "Filter expression",
                         .enclosing_aggregate = call,
                         .nests_windows = true};
    const Expr *aggregate = bind_aggregate(&inner, call);
    TRY(aggregate);
    uint32_t at = expr_set_add(&aggregation->calls, aggregate);
    if (at == aggregation->results.count)
        LIST_PUSH(planner->arena, &aggregation->results, plan_column(planner, call->name, aggregate->type));
    return aggregation->results.items[at];
}

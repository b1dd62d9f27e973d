// analyze/aggregate_call.c: calls of aggregate functions.
#include "analyze/scope.h"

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

const Expr *bind_aggregate(const ExprContext *context, const Ast *call) {
    Planner *planner = context->planner;
    if (ast_child(call, AST_CALL_ORDER))
        return fail_null_at(planner->err, call->position, ERR_NOT_SUPPORTED,
                            "ORDER BY in an aggregate is not supported yet");
    ExprList args = {0}, filter = {0};
    TRY(analyze_arguments(context, call, &args));
    const Aggregate *function = aggregate_resolve(
        planner->arena, call->name, exprs_types(planner->arena, args).items, args.count, planner->err);
    if (!function || !coerce_arguments(planner, &args, function->argument_types))
        return blame(planner, call);
    uint32_t value_count = 0;
    while (value_count < args.count && args.items[value_count]->kind != EXPR_LAMBDA)
        value_count++;
    function = aggregate_with_lambdas(planner->arena, function,
                                      exprs_slice(args, value_count, args.count - value_count));
    args = exprs_slice(args, 0, value_count);
    FOR_EACH (lambda, function->lambdas)
        if (lambda->args.count)
            return fail_null_at(planner->err, call->position, ERR_NOT_SUPPORTED,
                                "A lambda of an aggregate can read only its own parameters");
    bool distinct = call->flags & AST_DISTINCT;
    FOR_EACH (arg, args)
        TRY(!distinct || check_comparable(planner, call, arg->type, "DISTINCT"));
    if (distinct && strcmp(call->name, "count") == 0 && args.count == 1)
        TRY(args.items[0] = key_form(planner, args.items[0]));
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
                         .enclosing_aggregate = call};
    const Expr *aggregate = bind_aggregate(&inner, call);
    TRY(aggregate);
    uint32_t at = expr_set_add(&aggregation->calls, aggregate);
    if (at == aggregation->results.count)
        LIST_PUSH(planner->arena, &aggregation->results, plan_column(planner, call->name, aggregate->type));
    return aggregation->results.items[at];
}

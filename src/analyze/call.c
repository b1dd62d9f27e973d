// analyze/call.c: calls of scalar and aggregate functions.
#include "analyze/scope.h"

static bool coerce_arguments(Planner *planner, ExprList *args, const Type *const *types) {
    *args = exprs_copy(planner->arena, args->items, args->count);
    FOR_EACH (arg, *args)
        TRY(args->items[arg_at] = coerce(planner, arg, types[arg_at]));
    return true;
}

const Expr *call_function(Planner *planner, const Ast *ast, const char *name, ExprList args) {
    const Function *function = function_resolve(planner->arena, name, exprs_types(planner->arena, args).items,
                                                args.count, planner->err);
    if (!function && (ast->flags & AST_OPERATOR) && planner->err->code == ERR_FUNCTION_NOT_FOUND)
        planner->err->code = ERR_TYPE_MISMATCH;
    if (!function || !coerce_arguments(planner, &args, function->argument_types))
        return blame(planner, ast);
    uint32_t instance = function->flags & VOLATILE ? ++planner->last_id : 0;
    return expr_make(
        planner->arena,
        (Expr){.kind = EXPR_CALL, .type = function->result, .args = args, .call = {function, instance}});
}

static bool analyze_arguments(const ExprContext *context, const Ast *call, ExprList *args) {
    FOR_EACH (ast, ast_children_from(call, AST_CALL_ARGUMENTS)) {
        const Expr *arg = analyze_expr(context, ast);
        TRY(arg);
        LIST_PUSH(context->planner->arena, args, arg);
    }
    return true;
}

static void *fail_misplaced(const ExprContext *context, const Ast *call) {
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

// min(x, n), max(x, n), min_by(x, y, n) and max_by(x, y, n).
static bool asks_for_array(const char *name, ExprList args) {
    bool is_extreme = strncmp(name, "min", 3) == 0 || strncmp(name, "max", 3) == 0;
    return is_extreme && args.count == (name[3] ? 3 : 2) &&
           type_coerces_to(args.items[args.count - 1]->type, &type_bigint);
}

static const Expr *analyze_aggregate(const ExprContext *context, const Ast *call) {
    Planner *planner = context->planner;
    Aggregation *aggregation = context->aggregation;
    if (!aggregation)
        return fail_misplaced(context, call);
    if (ast_child(call, AST_CALL_ORDER))
        return fail_null_at(planner->err, call->position, ERR_NOT_SUPPORTED,
                            "ORDER BY in an aggregate is not supported yet");
    ExprContext inner = {.planner = planner,
                         .scope = aggregation->source,
                         .subqueries = &aggregation->subqueries,
                         .clause = "Filter expression",
                         .enclosing_aggregate = call};
    ExprList args = {0}, filter = {0};
    TRY(analyze_arguments(&inner, call, &args));
    if (asks_for_array(call->name, args))
        return fail_null_at(planner->err, call->position, ERR_NOT_SUPPORTED,
                            "%s with a count gives an array, which is not supported yet", call->name);
    const Aggregate *function = aggregate_resolve(
        planner->arena, call->name, exprs_types(planner->arena, args).items, args.count, planner->err);
    if (!function || !coerce_arguments(planner, &args, function->argument_types))
        return blame(planner, call);
    bool distinct = call->flags & AST_DISTINCT;
    if (distinct && strcmp(call->name, "count") == 0 && args.count == 1)
        TRY(args.items[0] = key_form(planner, args.items[0]));
    TRY(analyze_condition(&inner, ast_child(call, AST_CALL_FILTER), &filter));
    if (filter.count) {
        // The arguments are computed only for the rows that the filter keeps.
        const Expr *keep = expr_and(planner->arena, filter);
        FOR_EACH (arg, args)
            if (arg->can_fail)
                args.items[arg_at] = expr_if(planner->arena, keep, arg, expr_null(planner->arena, arg->type));
        LIST_PUSH(planner->arena, &args, keep);
    }
    const Expr *aggregate =
        expr_make(planner->arena, (Expr){.kind = EXPR_AGGREGATE,
                                         .type = function->result,
                                         .args = args,
                                         .aggregate = {function, distinct, filter.count > 0}});
    uint32_t at = expr_set_add(&aggregation->calls, aggregate);
    if (at == aggregation->results.count)
        LIST_PUSH(planner->arena, &aggregation->results,
                  plan_column(planner, function->name, function->result));
    return aggregation->results.items[at];
}

// EXTRACT and AT TIME ZONE do not coerce their operand, where the functions that they stand for would.
static bool takes_operand(const char *name, TypeKind kind) {
    if (strncmp(name, "timezone_", strlen("timezone_")) == 0)
        return kind == TYPE_TIMESTAMP_TZ;
    bool needs_time = strcmp(name, "hour") == 0 || strcmp(name, "minute") == 0 ||
                      strcmp(name, "second") == 0 || strcmp(name, "at_timezone") == 0;
    return kind != TYPE_UNKNOWN && !(needs_time && kind == TYPE_DATE);
}

const Expr *analyze_call(const ExprContext *context, const Ast *call) {
    if (aggregate_exists(call->name))
        return analyze_aggregate(context, call);
    ExprList args = {0};
    TRY(analyze_arguments(context, call, &args));
    if ((call->flags & AST_OPERATOR) && !takes_operand(call->name, args.items[0]->type->kind))
        return fail_null_at(context->planner->err, call->position, ERR_TYPE_MISMATCH,
                            "'%.*s' cannot take a value of type %s", (int)MIN(call->source.size, 300),
                            call->source.data, args.items[0]->type->name);
    const Expr *expr = call_function(context->planner, call, call->name, args);
    const char *misused = ast_child(call, AST_CALL_FILTER)  ? "Filter"
                          : ast_child(call, AST_CALL_ORDER) ? "ORDER BY"
                          : call->flags & AST_DISTINCT      ? "DISTINCT"
                                                            : NULL;
    if (expr && misused)
        return fail_null_at(context->planner->err, call->position, ERR_FUNCTION_NOT_AGGREGATE,
                            "%s is only valid for aggregation functions", misused);
    return expr;
}

// analyze/call.c: calls of scalar functions, and their lambdas.
#include "analyze/guard.h"
#include "analyze/scope.h"
#include "type/datetime.h"

bool coerce_arguments(Planner *planner, ExprList *args, const Type *const *types) {
    *args = exprs_copy(planner->arena, args->items, args->count);
    FOR_EACH (arg, *args)
        TRY(args->items[arg_at] = coerce(planner, arg, types[arg_at]));
    return true;
}

static const Expr *bound_call(Planner *planner, const Function *function, ExprList args) {
    TRY(function && coerce_arguments(planner, &args, function->argument_types));
    uint32_t instance = function->flags & VOLATILE ? ++planner->last_id : 0;
    return expr_make(
        planner->arena,
        (Expr){.kind = EXPR_CALL, .type = function->result, .args = args, .call = {function, instance}});
}

const Expr *call_operator(Planner *planner, const char *name, ExprList args) {
    return bound_call(planner,
                      function_resolve(planner->arena, name, exprs_types(planner->arena, args).items,
                                       args.count, planner->err),
                      args);
}

const Expr *failure_of(Planner *planner, const Type *type, ErrorCode code, const char *message) {
    Arena *arena = planner->arena;
    const Expr *failure =
        call_operator(planner, "fail",
                      EXPRS(arena, expr_integer(arena, &type_integer, error_number(code)),
                            expr_constant(arena, &type_varchar, (Value){.text = text_of(message)})));
    return failure ? coerce(planner, failure, type) : NULL;
}

const Expr *call_function(Planner *planner, const Ast *ast, const char *name, ExprList args) {
    const Expr *call = call_operator(planner, name, args);
    if (!call && (ast->flags & AST_OPERATOR) && planner->err->code == ERR_FUNCTION_NOT_FOUND)
        planner->err->code = ERR_TYPE_MISMATCH;
    return call ? call : blame(planner, ast);
}

// `type` gives its parameters' types.
static const Expr *analyze_lambda(const ExprContext *context, const Ast *lambda, const Type *type) {
    Planner *planner = context->planner;
    AstList names = ast_children_from(lambda, 1);
    if (names.count != type->fields.count - 1)
        return fail_null_at(planner->err, lambda->position, ERR_INVALID_PARAMETER_USAGE,
                            "Expected a lambda that takes %u argument(s) but got %u", type->fields.count - 1,
                            names.count);
    Fields parameters = {0};
    FOR_EACH (name, names)
        LIST_PUSH(
            planner->arena, &parameters,
            (Field){.name = name->name, .expr = plan_column(planner, name->name, type_field(type, name_at))});
    ExprContext inner = {.planner = planner,
                         .scope = scope_new(planner, context->scope, parameters),
                         .clause = "Lambda expression",
                         .in_lambda = true};
    const Expr *body = analyze_expr(&inner, ast_child(lambda, 0));
    return body ? expr_lambda(planner->arena, fields_exprs(planner->arena, parameters), body) : NULL;
}

static bool same_parameters(const Type *lambda, const Type *wanted) {
    TRY(lambda->fields.count == wanted->fields.count);
    for (uint32_t i = 0; i + 1 < wanted->fields.count; i++)
        TRY(type_equal(type_field(lambda, i), type_field(wanted, i)));
    return true;
}

static const Type *const *wanted_types(Planner *planner, const char *name, TypeList given) {
    if (aggregate_exists(name)) {
        const Aggregate *aggregate =
            aggregate_resolve(planner->arena, name, given.items, given.count, planner->err);
        return aggregate ? aggregate->argument_types : NULL;
    }
    const Function *function = function_resolve(planner->arena, name, given.items, given.count, planner->err);
    return function ? function->argument_types : NULL;
}

// The function tells a lambda's parameters from the other arguments, and the lambda's result may widen those,
// as in reduce(). So lambdas are analysed, first to last, until nothing changes.
static bool settle_lambdas(const ExprContext *context, const Ast *call, ExprList args, TypeList types) {
    enum { MOST_ROUNDS = 64 };
    AstList asts = ast_children_from(call, AST_CALL_ARGUMENTS);
    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        const Type *const *wanted = wanted_types(context->planner, call->name, types);
        if (!wanted)
            return blame(context->planner, call);
        uint32_t at = 0;
        while (at < args.count && args.items[at] &&
               (asts.items[at]->kind != AST_LAMBDA || same_parameters(types.items[at], wanted[at])))
            at++;
        if (at == args.count)
            return true;
        TRY(args.items[at] = analyze_lambda(context, asts.items[at], wanted[at]));
        types.items[at] = args.items[at]->type;
    }
    return fail_at(context->planner->err, call->position, ERR_FUNCTION_NOT_FOUND,
                   "The types of the lambdas of %s do not settle", call->name);
}

bool analyze_arguments(const ExprContext *context, const Ast *call, ExprList *args) {
    Arena *arena = context->planner->arena;
    TypeList types = {0};
    bool has_lambdas = false;
    FOR_EACH (ast, ast_children_from(call, AST_CALL_ARGUMENTS)) {
        const Expr *arg = NULL;
        has_lambdas |= ast->kind == AST_LAMBDA;
        TRY(ast->kind == AST_LAMBDA || (arg = analyze_expr(context, ast)));
        LIST_PUSH(arena, args, arg);
        LIST_PUSH(arena, &types,
                  arg ? arg->type
                      : type_compound(arena, TYPE_FUNCTION, (TypeList){(const Type *[]){&type_unknown}, 1, 0},
                                      NULL));
    }
    return !has_lambdas || settle_lambdas(context, call, *args, types);
}

// EXTRACT and AT TIME ZONE do not coerce their operand, where the functions that they stand for would.
static bool takes_operand(const char *name, TypeKind kind) {
    if (strncmp(name, "timezone_", strlen("timezone_")) == 0)
        return kind == TYPE_TIMESTAMP_TZ || kind == TYPE_TIME_TZ;
    bool needs_time = strcmp(name, "hour") == 0 || strcmp(name, "minute") == 0 ||
                      strcmp(name, "second") == 0 || strcmp(name, "at_timezone") == 0;
    return kind != TYPE_UNKNOWN && !(needs_time && kind == TYPE_DATE);
}

// Workers know no groups, so they are put in place here.
static const Expr *list_groups(Planner *planner, NameList groups) {
    ExprList names = {0};
    FOR_EACH (group, groups)
        LIST_PUSH(planner->arena, &names,
                  expr_constant(planner->arena, &type_varchar, (Value){.text = text_of(group)}));
    return call_operator(planner, "$array", names);
}

const Expr *analyze_call(const ExprContext *context, const Ast *call) {
    if (strcmp(call->name, "current_path") == 0 && call->children.count == AST_CALL_ARGUMENTS)
        return expr_constant(context->planner->arena, &type_varchar,
                             (Value){.text = text_of(context->planner->session->path)});
    if (ast_child(call, AST_CALL_OVER))
        return analyze_window_call(context, call);
    if (function_needs_window(call->name))
        return fail_null_at(context->planner->err, call->position, ERR_MISSING_OVER,
                            "Window function %s requires an OVER clause", call->name);
    if (aggregate_exists(call->name))
        return analyze_aggregate(context, call);
    ExprList args = {0};
    TRY(analyze_arguments(context, call, &args));
    if ((call->flags & AST_OPERATOR) && !takes_operand(call->name, args.items[0]->type->kind))
        return fail_null_at(context->planner->err, call->position, ERR_TYPE_MISMATCH,
                            "'%.*s' cannot take a value of type %s", (int)MIN(call->source.size, 300),
                            call->source.data, args.items[0]->type->name);
    bool moves_time = (call->flags & AST_OPERATOR) && strcmp(call->name, "at_timezone") == 0 &&
                      kind_is_time_of_day(args.items[0]->type->kind); // only the operator takes a time
    const Expr *expr = call_function(context->planner, call, moves_time ? "$at_timezone" : call->name, args);
    const char *misused = ast_child(call, AST_CALL_FILTER)  ? "Filter"
                          : ast_child(call, AST_CALL_ORDER) ? "ORDER BY"
                          : call->flags & AST_DISTINCT      ? "DISTINCT"
                                                            : NULL;
    if (expr && misused)
        return fail_null_at(context->planner->err, call->position, ERR_FUNCTION_NOT_AGGREGATE,
                            "%s is only valid for aggregation functions", misused);
    const Access *viewer = session_viewer(context->planner->session);
    return expr && viewer && viewer->groups.count && expr_is_call(expr, "current_groups")
               ? list_groups(context->planner, viewer->groups)
               : expr;
}

// analyze/expression.c: the types and coercions of operators and special forms.
#include "analyze/describe.h"
#include "analyze/scope.h"
#include "expr/simplify.h"

void *blame(Planner *planner, const Ast *ast) {
    if (planner->err->position.line == 0)
        planner->err->position = ast->position;
    return NULL;
}

const Expr *coerce(Planner *planner, const Expr *expr, const Type *type) {
    describe_coercion(planner, expr, type);
    if (!expr_is_call(expr, "$row") || !type_coerces_to(expr->type, type) || type_equal(expr->type, type))
        return expr_cast(planner->arena, expr, type, planner->err);
    ExprList fields =
        exprs_copy(planner->arena, expr->args.items, expr->args.count); // so that they stay apart
    FOR_EACH (field, fields)
        TRY(fields.items[field_at] = coerce(planner, field, type_field(type, field_at)));
    TRY(expr = row_of(planner, fields));
    return expr_cast(planner->arena, expr, type, planner->err);
}

bool analyze_all(const ExprContext *context, AstList asts, ExprList *out) {
    FOR_EACH (ast, asts) {
        const Expr *expr = analyze_expr(context, ast);
        TRY(expr);
        LIST_PUSH(context->planner->arena, out, expr);
    }
    return true;
}

static const Expr *analyze_boolean(const ExprContext *context, const Ast *ast, const char *what) {
    const Expr *expr = analyze_expr(context, ast);
    TRY(expr);
    if (!type_coerces_to(expr->type, &type_boolean))
        return fail_null_at(context->planner->err, ast->position, ERR_TYPE_MISMATCH,
                            "%s must evaluate to a boolean (actual: %s)", what, expr->type->name);
    return coerce(context->planner, expr, &type_boolean);
}

bool unify(Planner *planner, ExprList exprs, AstList asts, const char *what) {
    const Type *common = &type_unknown;
    FOR_EACH (expr, exprs) {
        const Type *wider = type_common(planner->arena, common, expr->type);
        if (!wider)
            return fail_at(planner->err, asts.items[expr_at]->position, ERR_TYPE_MISMATCH,
                           "%s must be the same type or coercible to a common type. Cannot find common type "
                           "between %s and %s",
                           what, common->name, expr->type->name);
        common = wider;
    }
    FOR_EACH (expr, exprs)
        TRY(exprs.items[expr_at] = coerce(planner, expr, common));
    return true;
}

static const Expr *analyze_between(Planner *planner, const Ast *ast, ExprList args) {
    const Expr *value = args.items[0], *low = args.items[1], *high = args.items[2];
    if (!unify(planner, args, ast->children, ""))
        return fail_null_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                            "Cannot check if %s is BETWEEN %s and %s", value->type->name, low->type->name,
                            high->type->name);
    TRY(low = analyze_comparison(planner, ast, AST_GREATER_EQUAL, args.items[0], args.items[1]));
    TRY(high = analyze_comparison(planner, ast, AST_LESS_EQUAL, args.items[0], args.items[2]));
    return expr_and(planner->arena, EXPRS(planner->arena, low, high));
}

static const Expr *analyze_like(const ExprContext *context, const Ast *ast) {
    static const char *const roles[] = {"Left side of LIKE expression", "Pattern for LIKE expression",
                                        "Escape for LIKE expression"};
    ExprList args = {0};
    FOR_EACH (child, ast->children) {
        if (!child)
            continue;
        const Expr *arg = analyze_expr(context, child);
        TRY(arg);
        if (!type_coerces_to(arg->type, &type_varchar) && !(child_at == 0 && arg->type->kind == TYPE_CHAR))
            return fail_null_at(context->planner->err, child->position, ERR_TYPE_MISMATCH,
                                "%s must evaluate to a varchar (actual: %s)", roles[child_at],
                                arg->type->name);
        TRY(arg->type->kind != TYPE_UNKNOWN || (arg = coerce(context->planner, arg, &type_varchar)));
        if (ast->flags & AST_ANY_CASE)
            TRY(arg = call_function(context->planner, ast, "lower", EXPRS(context->planner->arena, arg)));
        LIST_PUSH(context->planner->arena, &args, arg);
    }
    return call_function(context->planner, ast, "$like", args);
}

// The conditions of a CASE with an operand: it is compared with all values in one common type.
static bool analyze_matches(const ExprContext *context, const Ast *ast, ExprList *conditions) {
    Planner *planner = context->planner;
    AstList asts = {0};
    LIST_PUSH(planner->arena, &asts, ast_child(ast, AST_CASE_OPERAND));
    FOR_EACH (when, ast_children_from(ast, AST_CASE_WHENS))
        LIST_PUSH(planner->arena, &asts, ast_child(when, 0));
    ExprList values = {0};
    TRY(analyze_all(context, asts, &values) &&
        unify(planner, values, asts, "The CASE operand and WHEN operands"));
    FOR_EACH (value, exprs_slice(values, 1, values.count - 1)) {
        const Expr *condition = analyze_comparison(planner, ast, AST_EQUAL, values.items[0], value);
        TRY(condition);
        LIST_PUSH(planner->arena, conditions, condition);
    }
    return true;
}

// `asts` has a result for each condition, and may have one more for when none holds.
static const Expr *analyze_results(const ExprContext *context, ExprList conditions, AstList asts,
                                   const char *what) {
    Arena *arena = context->planner->arena;
    ExprList results = {0}, args = {0};
    TRY(analyze_all(context, asts, &results) && unify(context->planner, results, asts, what));
    FOR_EACH (condition, conditions) {
        LIST_PUSH(arena, &args, condition);
        LIST_PUSH(arena, &args, results.items[condition_at]);
    }
    const Type *type = results.items[0]->type;
    LIST_PUSH(arena, &args,
              results.count > conditions.count ? results.items[conditions.count] : expr_null(arena, type));
    return expr_make(arena, (Expr){.kind = EXPR_CASE, .type = type, .args = args});
}

static const Expr *analyze_case(const ExprContext *context, const Ast *ast) {
    Arena *arena = context->planner->arena;
    ExprList conditions = {0};
    AstList results = {0};
    TRY(!ast_child(ast, AST_CASE_OPERAND) || analyze_matches(context, ast, &conditions));
    FOR_EACH (when, ast_children_from(ast, AST_CASE_WHENS)) {
        if (conditions.count == when_at) {
            const Expr *condition = analyze_boolean(context, ast_child(when, 0), "CASE WHEN clause");
            TRY(condition);
            LIST_PUSH(arena, &conditions, condition);
        }
        LIST_PUSH(arena, &results, ast_child(when, 1));
    }
    if (ast_child(ast, AST_CASE_ELSE))
        LIST_PUSH(arena, &results, ast_child(ast, AST_CASE_ELSE));
    return analyze_results(context, conditions, results, "All CASE results");
}

static const Expr *analyze_if(const ExprContext *context, const Ast *ast) {
    const Expr *condition = analyze_boolean(context, ast_child(ast, 0), "IF condition");
    TRY(condition);
    AstList results = ast_children_from(ast, 1);
    results.count -= !ast_last_child(ast);
    return analyze_results(context, EXPRS(context->planner->arena, condition), results,
                           "Result types for IF");
}

static const Expr *analyze_cast(const ExprContext *context, const Ast *ast) {
    Planner *planner = context->planner;
    const Type *type = analyze_type(planner, ast_child(ast, 1));
    if (!type && planner->err->code == ERR_TYPE_NOT_FOUND)
        return fail_null_at(planner->err, ast->position, ERR_TYPE_MISMATCH, "Unknown type: %.*s",
                            (int)MIN(ast_child(ast, 1)->source.size, 300), ast_child(ast, 1)->source.data);
    const Expr *value = type ? analyze_expr(context, ast_child(ast, 0)) : NULL;
    TRY(value && ((ast->flags & AST_SAFE) || (value = skip_json_parse(planner, value, type))));
    const Expr *cast = expr_cast(planner->arena, value, type, planner->err);
    if (!cast)
        return blame(planner, ast);
    if (!(ast->flags & AST_SAFE) || cast->kind != EXPR_CALL || cast == value)
        return cast;
    if (!value->can_fail)
        return expr_try(planner->arena, cast);
    // An error of the value itself is not the cast's: raise it first, outside the TRY.
    return expr_if(planner->arena, expr_is_null(planner->arena, value), expr_null(planner->arena, type),
                   expr_try(planner->arena, cast));
}

static const Expr *analyze_logical(const ExprContext *context, const Ast *ast) {
    ExprList terms = {0};
    FOR_EACH (child, ast->children) {
        const Expr *term = analyze_boolean(context, child,
                                           ast->kind == AST_NOT ? "Value of logical NOT expression"
                                                                : "Logical expression term");
        TRY(term);
        LIST_PUSH(context->planner->arena, &terms, term);
    }
    Arena *arena = context->planner->arena;
    return ast->kind == AST_NOT   ? expr_not(arena, terms.items[0])
           : ast->kind == AST_AND ? expr_and(arena, terms)
                                  : expr_or(arena, terms);
}

static const Expr *analyze_plus_sign(Planner *planner, const Ast *ast, const Expr *value) {
    if (type_is_numeric(value->type) || value->type->kind == TYPE_UNKNOWN)
        return value;
    return fail_null_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                        "Unary '+' operator cannot be applied to %s type", value->type->name);
}

// A node whose children are all plain operands.
static const Expr *analyze_operator(const ExprContext *context, const Ast *ast) {
    static const char *const arithmetic[] = {[AST_ADD] = "$add",
                                             [AST_SUBTRACT] = "$subtract",
                                             [AST_MULTIPLY] = "$multiply",
                                             [AST_DIVIDE] = "$divide",
                                             [AST_MODULUS] = "$modulus"};
    Planner *planner = context->planner;
    ExprList args = {0};
    TRY(analyze_all(context, ast->children, &args));
    const Expr *first = args.items[0];
    switch (ast->kind) {
    case AST_SIGN:
        return ast->op == AST_ADD ? analyze_plus_sign(planner, ast, first)
                                  : call_function(planner, ast, "$negate", args);
    case AST_ARITHMETIC: return call_function(planner, ast, arithmetic[ast->op], args);
    case AST_COMPARISON: return analyze_comparison(planner, ast, ast->op, first, args.items[1]);
    case AST_IS_NULL: return expr_is_null(planner->arena, first);
    case AST_BETWEEN: return analyze_between(planner, ast, args);
    case AST_IN_LIST: return analyze_in_list(planner, ast, args);
    case AST_NULLIF: {
        const Expr *equal = analyze_comparison(planner, ast, AST_EQUAL, first, args.items[1]);
        return equal ? expr_if(planner->arena, equal, expr_null(planner->arena, first->type), first) : NULL;
    }
    case AST_COALESCE:
        return unify(planner, args, ast->children, "All COALESCE operands")
                   ? expr_coalesce(planner->arena, args)
                   : NULL;
    case AST_TRY: return expr_try(planner->arena, first);
    default:
        return fail_null_at(planner->err, ast->position, ERR_NOT_SUPPORTED,
                            "This expression is not supported yet");
    }
}

static const Expr *analyze_current_time(Planner *planner, const Ast *ast) {
    const Expr *now = call_function(planner, ast, ast->name, (ExprList){0});
    if (!now || ast->value < 0)
        return now;
    const char *name = now->type->kind == TYPE_TIME        ? "time"
                       : now->type->kind == TYPE_TIME_TZ   ? "time with time zone"
                       : now->type->kind == TYPE_TIMESTAMP ? "timestamp"
                                                           : "timestamp with time zone";
    const Type *type = type_from_name(planner->arena, name, &ast->value, 1, planner->err);
    if (!type)
        planner->err->code = ERR_NUMERIC_VALUE_OUT_OF_RANGE;
    return type ? coerce(planner, now, type) : blame(planner, ast);
}

static const Expr *analyze_node(const ExprContext *context, const Ast *ast) {
    if (ast->kind >= AST_NULL && ast->kind <= AST_INTERVAL)
        return analyze_literal(context->planner, ast);
    if (is_pattern_syntax(context, ast))
        return analyze_pattern_syntax(context, ast);
    switch (ast->kind) {
    case AST_MEASURE: return analyze_window_call(context, ast);
    case AST_NAME: return analyze_name(context, ast);
    case AST_ARRAY:
    case AST_ROW:
    case AST_SUBSCRIPT:
    case AST_FIELD: return analyze_nested(context, ast);
    case AST_GROUPING: return analyze_grouping(context, ast);
    case AST_LAMBDA:
        return fail_null_at(context->planner->err, ast->position, ERR_TYPE_MISMATCH,
                            "Lambda expression should always be used inside a function");
    case AST_AND:
    case AST_OR:
    case AST_NOT: return analyze_logical(context, ast);
    case AST_QUANTIFIED:
    case AST_IN_QUERY:
    case AST_EXISTS:
    case AST_SUBQUERY: return analyze_subquery(context, ast, false);
    case AST_LIKE: return analyze_like(context, ast);
    case AST_CASE: return analyze_case(context, ast);
    case AST_IF: return analyze_if(context, ast);
    case AST_CAST: return analyze_cast(context, ast);
    case AST_CURRENT_TIME: return analyze_current_time(context->planner, ast);
    case AST_PARAMETER: return analyze_parameter(context->planner, ast);
    case AST_JSON: return analyze_json(context, ast);
    case AST_CALL: return analyze_call(context, ast);
    default: return analyze_operator(context, ast);
    }
}

const Expr *analyze_expr(const ExprContext *context, const Ast *ast) {
    const Expr *expr = context->aggregation ? aggregation_known_key(context->aggregation, ast) : NULL;
    TRY(expr || (expr = analyze_node(context, ast)));
    TRY(check_type_size(context->planner, ast, expr->type));
    return planner_check_size(context->planner, ast->position, expr->size, expr->depth) ? expr : NULL;
}

static bool add_conjuncts(const ExprContext *context, const Ast *ast, const char *what, ExprList *conjuncts) {
    if (ast->kind == AST_AND) {
        FOR_EACH (term, ast->children)
            TRY(add_conjuncts(context, term, "Logical expression term", conjuncts));
        return true;
    }
    bool compares_rows = ast->kind == AST_IN_QUERY || ast->kind == AST_QUANTIFIED;
    const Expr *expr =
        compares_rows ? analyze_subquery(context, ast, true) : analyze_boolean(context, ast, what);
    TRY(expr && (expr = as_condition(context->planner, expr)));
    expr_add_conjuncts(context->planner->arena, conjuncts, expr);
    return true;
}

bool analyze_condition(const ExprContext *context, const Ast *ast, ExprList *conjuncts) {
    return !ast || add_conjuncts(context, ast, context->clause, conjuncts);
}

const Expr *analyze_constant(Planner *planner, const Ast *expression) {
    return analyze_expr(&(ExprContext){.planner = planner, .clause = "A constant"}, expression);
}

bool evaluate_constant(Planner *planner, const Ast *expression, const Type **type, Value *out) {
    const Expr *expr = analyze_constant(planner, expression);
    TRY(expr);
    *type = expr->type;
    return expr_evaluate_constant(planner->arena, &planner->session->environment, expr, out, planner->err);
}

bool analyze_options(Planner *planner, AstList items, ErrorCode code, Options *out) {
    *out = (Options){0};
    FOR_EACH (item, items) {
        if (!ast_child(item, 0))
            return fail_at(planner->err, item->position, code,
                           "This argument needs a name, as in name => value");
        Option option = {ast_child(item, 0)->name, &type_unknown, {.is_null = true}};
        FOR_EACH (known, *out)
            if (strcmp(known.name, option.name) == 0)
                return fail_at(planner->err, item->position, code, "'%s' is given more than once",
                               option.name);
        TRY(!ast_child(item, 1) ||
            evaluate_constant(planner, ast_child(item, 1), &option.type, &option.value));
        LIST_PUSH(planner->arena, out, option);
    }
    return true;
}

// analyze/pattern_expression.c: the expressions of MEASURES and DEFINE.
// As in Trino, a navigation moves each column in its argument: PREV(coalesce(x, 0)) is coalesce(PREV(x), 0).
#include "analyze/pattern.h"
#include "expr/simplify.h"

#include <inttypes.h>

typedef struct PatternScope {
    PatternBuilder *builder;
    uint32_t defined;
    // Inside a navigation or an aggregate:
    const Ast *function;
    PatternTerm place;
    uint32_t *variable; // that its columns have; NO_VARIABLE before the first
} PatternScope;

static bool is_named(const Ast *ast, const char *name) {
    return ast->kind == AST_CALL && strcmp(ast->name, name) == 0 && ast->source.data[0] != '"';
}
static bool is_logical(const Ast *ast) { return is_named(ast, "first") || is_named(ast, "last"); }
static bool is_physical(const Ast *ast) { return is_named(ast, "prev") || is_named(ast, "next"); }
static bool is_aggregate(const Ast *call) {
    return aggregate_exists(call->name) && !function_needs_window(call->name);
}
static bool is_pattern_function(const Ast *ast) {
    return is_logical(ast) || is_physical(ast) || is_named(ast, "classifier") ||
           is_named(ast, "match_number");
}

// For EXPLAIN.
static const char *term_name(const PatternBuilder *builder, PatternTerm term, const char *what) {
    Arena *arena = builder->planner->arena;
    if (term.variable != EVERY_ROW)
        what = string_format(arena, "%s.%s", builder->pattern->variables.items[term.variable], what);
    if (term.from_first || term.skipped)
        what = string_format(arena, "%s(%s, %u)", term.from_first ? "first" : "last", what, term.skipped);
    if (term.is_final)
        what = string_format(arena, "final %s", what);
    if (term.shift)
        what = string_format(arena, "%s(%s, %d)", term.shift < 0 ? "prev" : "next", what,
                             term.shift < 0 ? -term.shift : term.shift);
    return what;
}

typedef struct KnownTerm {
    PatternTerm term;
    const Expr *column;
} KnownTerm;

static const Expr *term_column(PatternBuilder *builder, PatternTerm term, const char *what,
                               const Type *type) {
    Arena *arena = builder->planner->arena;
    uint64_t hash = hash_text((Text){(const char *)&term, sizeof term});
    const KnownTerm *known;
    for (uint32_t cursor = 0; (known = map_next(&builder->terms, hash, &cursor));)
        if (memcmp(&known->term, &term, sizeof term) == 0)
            return known->column;
    const Expr *column = plan_column(builder->planner, term_name(builder, term, what), type);
    map_put(&builder->terms, hash, arena_copy(arena, &(KnownTerm){term, column}, sizeof(KnownTerm)));
    LIST_PUSH(arena, &builder->pattern->terms, term);
    LIST_PUSH(arena, &builder->pattern->term_columns, column);
    return column;
}

// Where a name with this variable is read. What is always the current row is said to be that.
static PatternTerm place_of(const PatternScope *scope, TermKind kind, uint32_t variable) {
    PatternTerm term = scope->place;
    bool is_current = (scope->function && is_aggregate(scope->function)) ||
                      (scope->defined != NO_VARIABLE && !term.from_first && term.skipped == 0 &&
                       variable_covers(scope->builder->pattern, variable, (Label)scope->defined));
    term.kind = kind;
    term.variable = is_current ? EVERY_ROW : variable;
    return term;
}

static bool note_variable(const PatternScope *scope, uint32_t variable) {
    if (!scope->function)
        return true;
    if (*scope->variable != NO_VARIABLE && *scope->variable != variable)
        return fail_at(
            scope->builder->planner->err, scope->function->position, ERR_INVALID_ARGUMENTS,
            "Column references inside argument of function %s must all either be prefixed with the "
            "same label or be not prefixed",
            scope->function->name);
    *scope->variable = variable;
    return true;
}

static const Expr *read_source(const PatternScope *scope, const Expr *source, uint32_t variable,
                               const char *name) {
    PatternTerm term = place_of(scope, TERM_VALUE, variable);
    term.operand = expr_set_add(&scope->builder->sources, source);
    return term_column(scope->builder, term, name, source->type);
}

static uint32_t variable_of_name(const PatternBuilder *builder, const Ast *name) {
    uint32_t variable = name->children.count > 1 ? find_variable(builder, ast_child(name, 0)) : NO_VARIABLE;
    return variable == NO_VARIABLE ? EVERY_ROW : variable;
}

static void *fail_outer_column(Planner *planner, const Ast *ast, const char *name) {
    return fail_null_at(planner->err, ast->position, ERR_NOT_SUPPORTED,
                        "Reference to column '%s' from outer scope not allowed in this context", name);
}

static const Expr *analyze_column(const PatternScope *scope, const Ast *ast) {
    const PatternBuilder *builder = scope->builder;
    uint32_t variable = variable_of_name(builder, ast);
    Ast name = *ast;
    name.children = ast_children_from(ast, variable != EVERY_ROW);
    const Expr *source = analyze_name(&builder->input, &name);
    const Field *field;
    TRY(source && scope_find(builder->planner, builder->own, &name, 1, &field) &&
        note_variable(scope, variable));
    return field ? read_source(scope, source, variable, ast_last_child(ast)->name)
                 : fail_outer_column(builder->planner, ast, ast_dotted_name(builder->planner->arena, ast));
}

// What is compared with a subquery's rows is computed before the matching is.
static bool check_subquery_operand(const PatternScope *scope, const Ast *ast) {
    if (!ast || ast->kind == AST_QUERY)
        return true;
    if (is_pattern_function(ast) || (ast->kind == AST_CALL && is_aggregate(ast)) ||
        (ast->kind == AST_NAME && variable_of_name(scope->builder, ast) != EVERY_ROW))
        return fail_at(
            scope->builder->planner->err, ast->position, ERR_NOT_SUPPORTED,
            "In a row pattern, only columns without a variable can be compared with a subquery's rows");
    TRY(ast->kind != AST_NAME || note_variable(scope, EVERY_ROW));
    FOR_EACH (child, ast->children)
        TRY(check_subquery_operand(scope, child));
    return true;
}

// Its result is one more column of the input.
static const Expr *analyze_uncorrelated(const PatternScope *scope, const Ast *ast) {
    const ExprContext *input = &scope->builder->input;
    Relation rows;
    TRY(check_subquery_operand(scope, ast_child(ast, 0)) &&
        analyze_body(input->planner, input->scope, ast_last_child(ast), &rows));
    ExprList outer = plan_free_columns(input->planner, rows.plan).list;
    if (outer.count)
        return fail_outer_column(input->planner, ast, outer.items[0]->column.name);
    const Expr *source = analyze_subquery(input, ast, false);
    return source ? read_source(scope, source, EVERY_ROW, "subquery") : NULL;
}

static bool find_argument_variable(const PatternScope *scope, const Ast *identifier, uint32_t *out) {
    return (*out = find_variable(scope->builder, identifier)) != NO_VARIABLE ||
           fail_at(scope->builder->planner->err, identifier->position, ERR_INVALID_FUNCTION_ARGUMENT,
                   "%s is not a primary pattern variable or subset name", identifier->text);
}

static const Expr *analyze_classifier(const PatternScope *scope, const Ast *call) {
    Error *err = scope->builder->planner->err;
    AstList arguments = ast_children_from(call, AST_CALL_ARGUMENTS);
    uint32_t variable = EVERY_ROW;
    if (arguments.count > 1)
        return fail_null_at(err, call->position, ERR_INVALID_FUNCTION_ARGUMENT,
                            "CLASSIFIER pattern recognition function takes no arguments or 1 argument");
    FOR_EACH (name, arguments) {
        if (name->kind != AST_NAME || name->children.count > 1)
            return fail_null_at(
                err, name->position, ERR_TYPE_MISMATCH,
                "CLASSIFIER function argument should be primary pattern variable or subset name");
        TRY(find_argument_variable(scope, ast_child(name, 0), &variable));
    }
    TRY(note_variable(scope, variable));
    return term_column(scope->builder, place_of(scope, TERM_CLASSIFIER, variable), "classifier",
                       &type_varchar);
}

static const Expr *analyze_match_number(const PatternScope *scope, const Ast *call) {
    Error *err = scope->builder->planner->err;
    if (scope->builder->pattern->options.output == ONE_ROW_PER_ROW)
        return fail_null_at(err, call->position, ERR_INVALID_PATTERN_RECOGNITION_FUNCTION,
                            "MATCH_NUMBER function is not supported in window");
    if (call->children.count > AST_CALL_ARGUMENTS)
        return fail_null_at(err, call->position, ERR_INVALID_FUNCTION_ARGUMENT,
                            "MATCH_NUMBER pattern recognition function takes no arguments");
    return term_column(scope->builder, (PatternTerm){TERM_MATCH_NUMBER, .variable = EVERY_ROW},
                       "match_number", &type_bigint);
}

// Takes a call out of its RUNNING or FINAL, and checks how it is written.
static bool unwrap_call(const PatternScope *scope, const Ast **ast, bool *is_final) {
    Error *err = scope->builder->planner->err;
    const Ast *mode = (*ast)->kind == AST_PROCESSING_MODE ? *ast : NULL,
              *call = mode ? ast_child(mode, 0) : *ast;
    *ast = call;
    *is_final = mode && strcmp(mode->name, "FINAL") == 0;
    if (mode && (call->kind != AST_CALL || (!is_logical(call) && !is_aggregate(call))))
        return fail_at(
            err, mode->position, ERR_INVALID_PROCESSING_MODE,
            "%s semantics is supported only for FIRST(), LAST() and aggregation functions. Actual: %s",
            mode->name, call->name);
    if (*is_final && scope->defined != NO_VARIABLE)
        return fail_at(err, mode->position, ERR_INVALID_PROCESSING_MODE,
                       "FINAL semantics is not supported in DEFINE clause");
    if (ast_child(call, AST_CALL_OVER))
        return analyze_window_call(&scope->builder->input, call); // which fails
    const char *misused = ast_child(call, AST_CALL_FILTER)  ? "FILTER"
                          : ast_child(call, AST_CALL_ORDER) ? "ORDER BY"
                          : call->flags & AST_DISTINCT      ? "DISTINCT"
                                                            : NULL;
    return !misused ||
           fail_at(err, call->position,
                   is_aggregate(call) ? ERR_NOT_SUPPORTED : ERR_INVALID_PATTERN_RECOGNITION_FUNCTION,
                   "Cannot use %s with %s function in pattern recognition context", misused, call->name);
}

// Adds the call's movement to `place`.
static bool analyze_offset(Error *err, const Ast *call, bool is_final, PatternTerm *place) {
    AstList arguments = ast_children_from(call, AST_CALL_ARGUMENTS);
    if (arguments.count < 1 || arguments.count > 2)
        return fail_at(err, call->position, ERR_INVALID_FUNCTION_ARGUMENT,
                       "%s pattern recognition function requires 1 or 2 arguments", call->name);
    if (arguments.count == 2 && arguments.items[1]->kind != AST_INTEGER)
        return fail_at(err, call->position, ERR_INVALID_FUNCTION_ARGUMENT,
                       "%s pattern recognition navigation function requires a number as the second argument",
                       call->name);
    int64_t offset = arguments.count == 2 ? arguments.items[1]->value : is_physical(call);
    if (offset < 0 || offset > INT32_MAX)
        return fail_at(err, call->position, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                       "The second argument of %s must be from 0 to %d (actual: %" PRId64 ")", call->name,
                       INT32_MAX, offset);
    if (is_physical(call)) {
        place->shift = (int32_t)(is_named(call, "prev") ? -offset : offset);
    } else {
        place->from_first = is_named(call, "first");
        place->is_final = is_final && !place->from_first;
        place->skipped = (uint32_t)offset;
    }
    return true;
}

static const Expr *analyze_navigation(const ExprContext *context, const Ast *call, bool is_final) {
    Error *err = context->planner->err;
    PatternScope scope = *context->pattern;
    ExprContext inner = *context;
    inner.pattern = &scope;
    if (scope.function)
        return fail_null_at(
            err, call->position, ERR_INVALID_NAVIGATION_NESTING,
            "Cannot nest %s pattern navigation function inside %s function: only FIRST or LAST "
            "can be nested, as the whole argument of PREV or NEXT",
            call->name, scope.function->name);
    TRY(analyze_offset(err, call, is_final, &scope.place));
    const Ast *value = ast_child(call, AST_CALL_ARGUMENTS);
    if (is_physical(call) && is_logical(value->kind == AST_PROCESSING_MODE ? ast_child(value, 0) : value)) {
        TRY(unwrap_call(&scope, &value, &is_final) && analyze_offset(err, value, is_final, &scope.place));
        value = ast_child(value, AST_CALL_ARGUMENTS);
    }
    uint32_t variable = NO_VARIABLE;
    scope.function = call;
    scope.variable = &variable;
    const Expr *expr = analyze_expr(&inner, value);
    if (expr && variable == NO_VARIABLE)
        return fail_null_at(err, call->position, ERR_INVALID_ARGUMENTS,
                            "Pattern navigation function %s must contain at least one column reference or "
                            "CLASSIFIER()",
                            call->name);
    return expr;
}

static const Expr *simplified(Planner *planner, const Expr *expr) {
    return expr ? expr_simplify(planner->arena, &planner->session->environment, expr) : NULL;
}

static const Expr *analyze_match_aggregate(const ExprContext *context, const Ast *call, bool is_final) {
    PatternScope scope = *context->pattern;
    ExprContext inner = *context;
    inner.pattern = &scope;
    if (scope.function)
        return fail_null_at(context->planner->err, call->position, ERR_NESTED_AGGREGATION,
                            "Cannot nest %s aggregate function inside %s function", call->name,
                            scope.function->name);
    PatternTerm term = {TERM_COUNT, .is_final = is_final, .variable = EVERY_ROW};
    AstList arguments = ast_children_from(call, AST_CALL_ARGUMENTS);
    if (strcmp(call->name, "count") == 0 &&
        (!arguments.count || arguments.items[0]->kind == AST_VARIABLE_STAR)) {
        TRY(!arguments.count ||
            find_argument_variable(&scope, ast_child(arguments.items[0], 0), &term.variable));
        return term_column(scope.builder, term, "count", &type_bigint);
    }
    uint32_t variable = NO_VARIABLE;
    scope.function = call;
    scope.variable = &variable;
    const Expr *aggregate = simplified(context->planner, bind_aggregate(&inner, call));
    TRY(aggregate);
    term.kind = TERM_AGGREGATE;
    term.variable = variable == NO_VARIABLE ? EVERY_ROW : variable;
    term.operand = expr_set_add(&scope.builder->aggregates, aggregate);
    return term_column(scope.builder, term, call->name, aggregate->type);
}

static const Expr *analyze_pattern_call(const ExprContext *context, const Ast *call) {
    bool is_final;
    TRY(unwrap_call(context->pattern, &call, &is_final));
    return is_named(call, "classifier")     ? analyze_classifier(context->pattern, call)
           : is_named(call, "match_number") ? analyze_match_number(context->pattern, call)
           : is_pattern_function(call)      ? analyze_navigation(context, call, is_final)
                                            : analyze_match_aggregate(context, call, is_final);
}

static bool has_lambda(const Ast *call) {
    FOR_EACH (argument, ast_children_from(call, AST_CALL_ARGUMENTS))
        if (argument->kind == AST_LAMBDA)
            return true;
    return false;
}

bool is_pattern_syntax(const ExprContext *context, const Ast *ast) {
    switch (ast->kind) {
    case AST_PROCESSING_MODE:
    case AST_VARIABLE_STAR: return true;
    case AST_NAME:
    case AST_TRY:
    case AST_QUANTIFIED:
    case AST_IN_QUERY:
    case AST_EXISTS:
    case AST_SUBQUERY: return context->pattern != NULL;
    case AST_CALL:
        return context->pattern && (is_pattern_function(ast) || is_aggregate(ast) || has_lambda(ast));
    default: return false;
    }
}

const Expr *analyze_pattern_syntax(const ExprContext *context, const Ast *ast) {
    Error *err = context->planner->err;
    if (ast->kind == AST_VARIABLE_STAR)
        return fail_null_at(
            err, ast->position, ERR_INVALID_FUNCTION_ARGUMENT,
            "label.* syntax is only supported as the only argument of row pattern count function");
    if (!context->pattern)
        return fail_null_at(err, ast->position, ERR_INVALID_PROCESSING_MODE,
                            "%s semantics is not supported out of pattern recognition context", ast->name);
    const Ast *call = ast->kind == AST_PROCESSING_MODE ? ast_child(ast, 0) : ast;
    if (ast->kind == AST_TRY || (call->kind == AST_CALL && has_lambda(call)))
        return fail_null_at(err, ast->position, ERR_NOT_SUPPORTED,
                            "%s expression in pattern recognition context is not supported",
                            ast->kind == AST_TRY ? "TRY" : "Lambda");
    if (ast->kind == AST_NAME)
        return analyze_column(context->pattern, ast);
    return ast->kind == AST_CALL || ast->kind == AST_PROCESSING_MODE
               ? analyze_pattern_call(context, ast)
               : analyze_uncorrelated(context->pattern, ast);
}

const Expr *analyze_pattern_expr(PatternBuilder *builder, const Ast *ast, uint32_t defined) {
    ExprContext context = builder->input;
    context.pattern = &(PatternScope){builder, .defined = defined};
    return simplified(builder->planner, analyze_expr(&context, ast));
}

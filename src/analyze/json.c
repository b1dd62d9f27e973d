// analyze/json.c: the SQL/JSON functions, as calls of those that function/json/options.h lists.
#include "sql/json.h"
#include "analyze/scope.h"
#include "function/json/options.h"
#include "function/json/path.h"

static bool is_form(const Ast *ast, const char *name) { return strcmp(ast->name, name) == 0; }
static bool is_text(const Type *type) { return type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR; }
static bool is_datetime(const Type *type) {
    return type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_TZ;
}
static bool is_json_scalar(const Type *type) {
    return is_text(type) || type_is_numeric(type) || type->kind == TYPE_BOOLEAN;
}

static char letter_of(const Ast *ast, uint32_t clause) {
    return (char)(ast_child(ast, clause) ? ast_child(ast, clause)->name[0] : '-');
}

static char encoding_of(const char *format) {
    if (!format || strcmp(format, "json") == 0)
        return '-';
    return (char)(strcmp(format, "utf8") == 0 ? '1' : strcmp(format, "utf16") == 0 ? '2' : '4');
}

static const char *result_format(const Ast *ast) {
    const Ast *returning = ast_child(ast, AST_JSON_RETURNING);
    return returning && returning->name ? returning->name : "json";
}

static JsonOptions options_of(const Ast *ast) {
    return (JsonOptions){letter_of(ast, AST_JSON_ON_EMPTY), letter_of(ast, AST_JSON_ON_ERROR),
                         letter_of(ast, AST_JSON_WRAPPER),  letter_of(ast, AST_JSON_QUOTES),
                         letter_of(ast, AST_JSON_ON_NULL),  letter_of(ast, AST_JSON_KEYS),
                         encoding_of(result_format(ast))};
}

static const Expr *call_with(Planner *planner, const char *name, JsonOptions options, ExprList args) {
    return call_operator(planner, json_name_with_options(planner->arena, name, options), args);
}

static const Expr *transcode(Planner *planner, const char *name, char encoding, const Expr *value) {
    JsonOptions options = {'-', '-', '-', '-', '-', '-', encoding};
    return value ? call_with(planner, name, options, EXPRS(planner->arena, value)) : NULL;
}

// The result of another JSON function is JSON without saying so.
static const char *operand_format(const Ast *operand) {
    const Ast *value = ast_child(operand, 0);
    if (operand->name || value->kind != AST_JSON || is_form(value, "json_exists") ||
        is_form(value, "json_value"))
        return operand->name;
    return result_format(value);
}

static const Expr *analyze_document(const ExprContext *context, const Ast *operand) {
    Planner *planner = context->planner;
    const Expr *value = analyze_expr(context, ast_child(operand, 0));
    TRY(value);
    char encoding = encoding_of(operand_format(operand));
    TypeKind kind = value->type->kind;
    if (kind != TYPE_UNKNOWN && kind != TYPE_VARBINARY && (kind != TYPE_VARCHAR || encoding != '-'))
        return fail_null_at(planner->err, operand->position, ERR_TYPE_MISMATCH,
                            "Cannot read input of type %s as JSON%s", value->type->name,
                            kind == TYPE_JSON ? ": pass json_format() of it"
                            : encoding == '-' ? ""
                                              : " with an ENCODING");
    return transcode(planner, "json_input", encoding,
                     kind == TYPE_UNKNOWN ? coerce(planner, value, &type_varchar) : value);
}

// A value of a type that JSON lacks is passed as its text, though a path knows dates and times.
static const Expr *analyze_operand(const ExprContext *context, const Ast *ast, const Ast *operand) {
    if (operand_format(operand))
        return analyze_document(context, operand);
    Planner *planner = context->planner;
    const Expr *value = analyze_expr(context, ast_child(operand, 0));
    if (!value || is_json_scalar(value->type) || (is_datetime(value->type) && ast_child(ast, AST_JSON_PATH)))
        return value;
    const Expr *text = expr_cast(planner->arena, value, &type_varchar, planner->err);
    return text ? text
                : fail_null_at(planner->err, operand->position, ERR_NOT_SUPPORTED,
                               "Unsupported type of value passed to %s: %s", ast->name, value->type->name);
}

static const Type *analyze_returned_type(Planner *planner, const Ast *ast) {
    const Ast *returning = ast_child(ast, AST_JSON_RETURNING);
    const Type *type = returning ? analyze_type(planner, ast_child(returning, 0)) : &type_varchar;
    if (!type && planner->err->code == ERR_TYPE_NOT_FOUND)
        planner->err->code = ERR_TYPE_MISMATCH;
    return type;
}

// Turns the text of JSON into what RETURNING asks for.
static const Expr *analyze_output(Planner *planner, const Ast *ast, const Expr *text) {
    const Type *type = text ? analyze_returned_type(planner, ast) : NULL;
    TRY(type);
    char encoding = encoding_of(result_format(ast));
    if (type->kind == TYPE_VARBINARY)
        return transcode(planner, "json_output", encoding, text);
    if (!is_text(type) || encoding != '-')
        return fail_null_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                            "Cannot output JSON value as %s%s", type->name,
                            encoding == '-' ? "" : " with an ENCODING");
    return coerce(planner, text, type);
}

static const Expr *analyze_constructor(const ExprContext *context, const Ast *ast) {
    Planner *planner = context->planner;
    ExprList args = {0};
    FOR_EACH (operand, ast_children_from(ast, AST_JSON_OPERANDS)) {
        const Ast *label = ast_child(operand, 1);
        if (label) {
            const Expr *key = analyze_expr(context, label);
            TRY(key);
            if (!is_text(key->type))
                return fail_null_at(planner->err, label->position, ERR_INVALID_FUNCTION_ARGUMENT,
                                    "Invalid type of JSON object key: %s", key->type->name);
            LIST_PUSH(planner->arena, &args, key);
        }
        if (ast_child(ast, AST_JSON_KEYS) && operand_format(operand))
            return fail_null_at(planner->err, ast->position, ERR_NOT_SUPPORTED,
                                "WITH UNIQUE KEYS is not supported when a value has FORMAT JSON");
        const Expr *value = analyze_operand(context, ast, operand);
        TRY(value);
        LIST_PUSH(planner->arena, &args, value);
    }
    return analyze_output(planner, ast, call_with(planner, ast->name, options_of(ast), args));
}

// A name with a comma is one that no path can spell, so it is left empty.
static bool analyze_parameters(const ExprContext *context, const Ast *ast, TextBuffer *names,
                               ExprList *values) {
    Planner *planner = context->planner;
    ExprSet seen = expr_set_new(planner->arena);
    FOR_EACH (operand, ast_children_from(ast, AST_JSON_OPERANDS + 1)) {
        const Ast *label = ast_child(operand, 1);
        if (expr_set_add(&seen, analyze_literal(planner, label)) < operand_at)
            return fail_at(planner->err, label->position, ERR_DUPLICATE_PARAMETER_NAME,
                           "%s JSON path parameter is specified more than once", label->text);
        buffer_printf(names, "%s,", strchr(label->text, ',') ? "" : label->text);
        const Expr *value = analyze_operand(context, ast, operand);
        TRY(value);
        LIST_PUSH(planner->arena, values, value);
    }
    return true;
}

static bool analyze_path_arguments(const ExprContext *context, const Ast *ast, const Type *result,
                                   ExprList *args) {
    Planner *planner = context->planner;
    Arena *arena = planner->arena;
    const Ast *text = ast_child(ast, AST_JSON_PATH);
    const Expr *document = analyze_document(context, ast_child(ast, AST_JSON_OPERANDS));
    TextBuffer names = {.arena = arena};
    ExprList parameters = {0};
    JsonPath path;
    TRY(document && analyze_parameters(context, ast, &names, &parameters));
    if (!json_path_parse(arena, ast_text(text), buffer_text(&names), &path, planner->err))
        return blame(planner, text);
    if (is_form(ast, "json_value") && path.root->type &&
        !function_resolve_cast(arena, path.root->type, result, planner->err))
        return blame(planner, ast);
    *args = exprs_concat(arena,
                         EXPRS(arena, document,
                               expr_constant(arena, &type_varchar, (Value){.text = ast_text(text)}),
                               expr_constant(arena, &type_varchar, (Value){.text = buffer_text(&names)}),
                               expr_null(arena, result)),
                         parameters);
    return true;
}

// Adds a condition and a result of a CASE, if the clause is a DEFAULT.
static bool analyze_default(const ExprContext *context, const Ast *clause, const Expr *outcome, int when,
                            const Type *type, ExprList *cases) {
    if (!clause || clause->children.count == 0)
        return true;
    Planner *planner = context->planner;
    const Expr *value = analyze_expr(context, ast_child(clause, 0));
    TRY(value);
    if (!type_coerces_to(value->type, type))
        return fail_at(planner->err, ast_child(clause, 0)->position, ERR_TYPE_MISMATCH,
                       "Function JSON_VALUE default ON %s result must evaluate to a %s (actual: %s)",
                       when == JSON_OUTCOME_EMPTY ? "EMPTY" : "ERROR", type->name, value->type->name);
    TRY(value = coerce(planner, value, type));
    LIST_PUSH(
        planner->arena, cases,
        expr_compare(planner->arena, COMPARE_EQ, outcome, expr_integer(planner->arena, &type_integer, when)));
    LIST_PUSH(planner->arena, cases, value);
    return true;
}

// Where the value is null, a second call tells why, so that a default is evaluated only where it is needed.
static const Expr *analyze_value(const ExprContext *context, const Ast *ast) {
    Planner *planner = context->planner;
    Arena *arena = planner->arena;
    const Type *type = analyze_returned_type(planner, ast);
    TRY(type);
    if (!is_json_scalar(type) && !is_datetime(type))
        return fail_null_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                            "Invalid return type of function JSON_VALUE: %s", type->name);
    ExprList args = {0}, cases = {0};
    TRY(analyze_path_arguments(context, ast, type, &args));
    const Expr *value = call_with(planner, "json_value", options_of(ast), args),
               *outcome = call_with(planner, "json_outcome", options_of(ast), args);
    TRY(value && outcome &&
        analyze_default(context, ast_child(ast, AST_JSON_ON_EMPTY), outcome, JSON_OUTCOME_EMPTY, type,
                        &cases) &&
        analyze_default(context, ast_child(ast, AST_JSON_ON_ERROR), outcome, JSON_OUTCOME_ERROR, type,
                        &cases));
    if (cases.count == 0)
        return value;
    LIST_PUSH(arena, &cases, expr_null(arena, type));
    return expr_coalesce(
        arena, EXPRS(arena, value, expr_make(arena, (Expr){.kind = EXPR_CASE, .type = type, .args = cases})));
}

const Expr *analyze_json(const ExprContext *context, const Ast *ast) {
    Planner *planner = context->planner;
    if (!ast_child(ast, AST_JSON_PATH))
        return analyze_constructor(context, ast);
    if (is_form(ast, "json_value"))
        return analyze_value(context, ast);
    ExprList args = {0};
    TRY(analyze_path_arguments(context, ast, &type_varchar, &args));
    if (ast_child(ast, AST_JSON_WRAPPER) && ast_child(ast, AST_JSON_QUOTES))
        return fail_null_at(planner->err, ast->position, ERR_INVALID_FUNCTION_ARGUMENT,
                            "KEEP QUOTES and OMIT QUOTES cannot be used WITH ARRAY WRAPPER");
    const Expr *call = call_with(planner, ast->name, options_of(ast), args);
    return is_form(ast, "json_exists") ? call : analyze_output(planner, ast, call);
}

const Expr *skip_json_parse(Planner *planner, const Expr *value, const Type *type) {
    if (!type_is_nested(type) || !expr_is_call(value, "json_parse") || !value->has_columns)
        return value;
    return transcode(planner, "json_input", '-', value->args.items[0]);
}

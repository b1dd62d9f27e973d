// analyze/literal.c: literals and type names.
#include "analyze/scope.h"
#include "base/utf8.h"
#include "expr/simplify.h"
#include "type/datetime.h"

#include <ctype.h>

// A quoted name keeps its case.
static const char *field_name(const Ast *identifier) {
    return !identifier ? NULL : identifier->source.data[0] == '"' ? identifier->text : identifier->name;
}

static void *fail_type(Planner *planner, const Ast *type) {
    return fail_null_at(planner->err, type->position, ERR_TYPE_NOT_FOUND, "Unknown type: %.*s",
                        (int)MIN(type->source.size, 300), type->source.data);
}

static const Type *analyze_compound(Planner *planner, const Ast *type, TypeKind kind) {
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (field, type->children) {
        if (field->kind == AST_INTEGER)
            return fail_type(planner, type);
        bool of_row = field->kind == AST_ROW_FIELD;
        LIST_PUSH(planner->arena, &names, of_row ? field_name(ast_child(field, 0)) : NULL);
        LIST_PUSH(planner->arena, &types, analyze_type(planner, of_row ? ast_child(field, 1) : field));
        TRY(types.items[field_at]);
    }
    bool fits = kind == TYPE_ROW   ? types.count > 0
                : kind == TYPE_MAP ? types.count == 2 && type_is_comparable(types.items[0])
                                   : types.count == 1 && kind != TYPE_FUNCTION;
    if (!fits)
        return fail_type(planner, type);
    const Type *compound = type_compound(planner->arena, kind, types, names.items);
    return check_type_size(planner, type, compound) ? compound : NULL;
}

bool check_type_size(Planner *planner, const Ast *ast, const Type *type) {
    return !(type->traits & TOO_LARGE) || fail_at(planner->err, ast->position, ERR_SYNTAX_ERROR,
                                                  "statement is too large: a type nests more than %d levels "
                                                  "deep, or takes more than %d bytes to name",
                                                  TYPE_MAX_DEPTH, TYPE_MAX_NAME_BYTES);
}

const Type *analyze_type(Planner *planner, const Ast *type) {
    TypeKind compound = kind_with_fields_named(type->name);
    if (compound != TYPE_UNKNOWN)
        return analyze_compound(planner, type, compound);
    int64_t *parameters = ARENA_ARRAY(planner->arena, int64_t, type->children.count);
    FOR_EACH (parameter, type->children) {
        if (parameter->kind != AST_INTEGER)
            return fail_type(planner, type);
        parameters[parameter_at] = parameter->value;
    }
    const Type *result =
        type_from_name(planner->arena, type->name, parameters, type->children.count, planner->err);
    return result ? result : blame(planner, type);
}

static const Expr *string_literal(Planner *planner, Text text) {
    return expr_constant(planner->arena, type_sized(planner->arena, TYPE_VARCHAR, (int32_t)utf8_length(text)),
                         (Value){.text = text});
}

static void *fail_literal(Planner *planner, const Ast *literal, const char *type_name) {
    char *upper = text_to_string(planner->arena, text_of(type_name));
    for (char *letter = upper; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return fail_null_at(planner->err, literal->position, ERR_INVALID_LITERAL,
                        "'%s' is not a valid %s literal", literal->text, upper);
}

static const Expr *parse_as(Planner *planner, const Ast *literal, const Type *type) {
    const Expr *text = string_literal(planner, ast_text(literal));
    const Expr *cast = type->kind == TYPE_JSON
                           ? call_operator(planner, "json_parse", EXPRS(planner->arena, text))
                           : expr_cast(planner->arena, text, type, planner->err);
    Value value;
    if (!cast ||
        !expr_evaluate_constant(planner->arena, &planner->session->environment, cast, &value, planner->err))
        return fail_literal(planner, literal, type->name);
    return expr_constant(planner->arena, type, value);
}

// Its digits decide its type; zeros before the point do not count.
static const Expr *decimal_literal(Planner *planner, const Ast *literal) {
    const char *digits = literal->text + (literal->text[0] == '-' || literal->text[0] == '+');
    digits += strspn(digits, "0");
    size_t whole = strspn(digits, "0123456789"),
           scale = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    const char *end = digits + whole + (digits[whole] == '.') + scale;
    if (end != literal->text + literal->text_size || whole + scale > DECIMAL_MAX_PRECISION)
        return fail_literal(planner, literal, "decimal");
    return parse_as(planner, literal,
                    type_decimal(planner->arena, (int32_t)MAX(whole + scale, 1), (int32_t)scale));
}

static const Expr *typed_literal(Planner *planner, const Ast *literal) {
    if (strcmp(literal->name, "decimal") == 0)
        return decimal_literal(planner, literal);
    const Type *type = type_from_name(planner->arena, literal->name, NULL, 0, planner->err);
    if (!type)
        return blame(planner, literal);
    if (type->kind == TYPE_DATE || type->kind == TYPE_TIME || type->kind == TYPE_TIMESTAMP) {
        Value value;
        type = datetime_literal(planner->arena, type->kind, ast_text(literal), &value, planner->err);
        return type ? expr_constant(planner->arena, type, value) : blame(planner, literal);
    }
    if (type->kind == TYPE_CHAR)
        type = type_sized(planner->arena, TYPE_CHAR, (int32_t)utf8_length(ast_text(literal)));
    return parse_as(planner, literal, type);
}

static const Expr *interval(Planner *planner, const Ast *literal) {
    const char *to = strstr(literal->name, " to ");
    const char *start =
        to ? text_to_string(planner->arena, (Text){literal->name, (size_t)(to - literal->name)})
           : literal->name;
    Value value;
    const Type *type = interval_literal(ast_text(literal), literal->flags & AST_NEGATIVE, start,
                                        to ? to + 4 : NULL, &value, planner->err);
    return type ? expr_constant(planner->arena, type, value) : blame(planner, literal);
}

const Expr *analyze_literal(Planner *planner, const Ast *literal) {
    Arena *arena = planner->arena;
    switch (literal->kind) {
    case AST_NULL: return expr_null(arena, &type_unknown);
    case AST_BOOLEAN: return expr_boolean(arena, literal->value);
    case AST_INTEGER:
        return expr_integer(arena, literal->value == (int32_t)literal->value ? &type_integer : &type_bigint,
                            literal->value);
    case AST_DECIMAL: return decimal_literal(planner, literal);
    case AST_DOUBLE: return parse_as(planner, literal, &type_double);
    case AST_STRING: return string_literal(planner, ast_text(literal));
    case AST_BINARY: return expr_constant(arena, &type_varbinary, (Value){.text = ast_text(literal)});
    case AST_TYPED_LITERAL: return typed_literal(planner, literal);
    default: return interval(planner, literal);
    }
}

// analyze/nested.c: making arrays and rows, and reading their parts.
#include "analyze/scope.h"
#include "base/names.h"

#include <inttypes.h>

const Expr *row_of(Planner *planner, ExprList fields) { return call_operator(planner, "$row", fields); }

const Expr *row_field(Planner *planner, const Expr *row, uint32_t index) {
    if (expr_is_call(row, "$row"))
        return row->args.items[index];
    return call_operator(planner, string_format(planner->arena, "$field:%u", index),
                         EXPRS(planner->arena, row));
}

bool add_row_fields(Planner *planner, const Expr *row, Fields *fields) {
    FOR_EACH (field, row->type->fields) {
        const Expr *value = row_field(planner, row, field_at);
        TRY(value);
        LIST_PUSH(planner->arena, fields,
                  (Field){.name = field.name ? name_lower(planner->arena, text_of(field.name)) : NULL,
                          .display = field.name,
                          .expr = value});
    }
    return true;
}

static const Expr *named_field(Planner *planner, const Ast *ast, const Expr *row, const Ast *identifier) {
    if (row->type->kind != TYPE_ROW)
        return fail_null_at(
            planner->err, ast->position, ERR_TYPE_MISMATCH, "Expression %.*s is not of type ROW",
            (int)MIN((size_t)(identifier->source.data - ast->source.data) - 1, 300), ast->source.data);
    int32_t found = -1;
    NameList names = {0};
    FOR_EACH (field, row->type->fields) {
        if (!field.name)
            continue;
        LIST_PUSH(planner->arena, &names, name_lower(planner->arena, text_of(field.name)));
        if (strcmp(names.items[names.count - 1], identifier->name) != 0)
            continue;
        if (found >= 0)
            return fail_null_at(planner->err, ast->position, ERR_AMBIGUOUS_NAME,
                                "Ambiguous row field reference: %s", identifier->text);
        found = (int32_t)field_at;
    }
    if (found >= 0)
        return row_field(planner, row, (uint32_t)found);
    fail_at(planner->err, ast->position, ERR_COLUMN_NOT_FOUND, "Column '%s' cannot be resolved",
            ast->kind == AST_NAME ? ast_dotted_name(planner->arena, ast) : identifier->name);
    error_suggest(planner->err, name_nearest(text_of(identifier->name), names));
    return NULL;
}

// The longest start of the name that names a column is that column, and the rest are fields.
const Expr *analyze_name(const ExprContext *context, const Ast *name) {
    Planner *planner = context->planner;
    const Field *field = NULL;
    uint32_t count = name->children.count + 1;
    while (!field && --count)
        TRY(scope_find(planner, context->scope, name, count, &field));
    const Ast *aliased = NULL;
    TRY(field || find_alias(planner, context->aliases, ast_child(name, 0), &aliased));
    if (!field && !aliased)
        return fail_unresolved(planner, context->scope, name);
    ExprContext source = *context;
    source.aliases = NULL;
    const Expr *value = field ? field_expr(planner, field, name->position) : analyze_expr(&source, aliased);
    count = MAX(count, 1);
    for (; value && count < name->children.count; count++)
        value = named_field(planner, name, value, ast_child(name, count));
    return value;
}

static const Expr *numbered_field(Planner *planner, const Expr *row, const Ast *index) {
    if (index->kind != AST_INTEGER)
        return fail_null_at(planner->err, index->position, ERR_EXPRESSION_NOT_CONSTANT,
                            "Subscript expression on ROW requires a constant index");
    if (index->value < 1 || index->value > row->type->fields.count)
        return fail_null_at(planner->err, index->position,
                            index->value == (int32_t)index->value ? ERR_INVALID_FUNCTION_ARGUMENT
                                                                  : ERR_TYPE_MISMATCH,
                            "Subscript index out of bounds: %" PRId64 ", max value is %u", index->value,
                            row->type->fields.count);
    return row_field(planner, row, (uint32_t)index->value - 1);
}

const Expr *analyze_nested(const ExprContext *context, const Ast *ast) {
    Planner *planner = context->planner;
    ExprList args = {0};
    AstList operands = ast_children_from(ast, 0);
    operands.count -= ast->kind == AST_FIELD;
    TRY(analyze_all(context, operands, &args));
    switch (ast->kind) {
    case AST_ARRAY:
        return unify(planner, args, ast->children, "All ARRAY elements")
                   ? call_operator(planner, "$array", args)
                   : NULL;
    case AST_ROW: return row_of(planner, args);
    case AST_FIELD: return named_field(planner, ast, args.items[0], ast_child(ast, 1));
    default:
        return args.items[0]->type->kind == TYPE_ROW
                   ? numbered_field(planner, args.items[0], ast_child(ast, 1))
                   : call_function(planner, ast, "$subscript", args);
    }
}

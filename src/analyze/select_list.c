// analyze/select_list.c: the names of a SELECT's outputs, and what its stars stand for.
#include "analyze/scope.h"
#include "base/names.h"

// A prefix is a relation if there is one of that name, and else a row.
static bool star_fields(const ExprContext *context, const Ast *star, Fields *fields) {
    Planner *planner = context->planner;
    const Ast *prefix = ast_child(star, 0);
    bool is_name = prefix && prefix->kind == AST_NAME;
    for (const Scope *scope = context->scope; (!prefix || is_name) && scope && !fields->count;
         scope = prefix ? scope->parent : NULL)
        FOR_EACH (field, scope->fields)
            if (!field.hidden && (!prefix || field_has_prefix(&field, prefix, prefix->children.count)))
                LIST_PUSH(planner->arena, fields, field);
    if (fields->count)
        return true;
    if (!prefix)
        return fail_at(planner->err, star->position, ERR_COLUMN_NOT_FOUND,
                       "SELECT * not allowed in queries without FROM clause");
    const Expr *row = is_name && prefix->children.count == 1 ? NULL : analyze_expr(context, prefix);
    if (is_name && (!row || row->type->kind != TYPE_ROW))
        return fail_at(planner->err, star->position, row ? ERR_TYPE_MISMATCH : ERR_TABLE_NOT_FOUND,
                       "Unable to resolve reference %s", ast_dotted_name(planner->arena, prefix));
    TRY(row);
    if (row->type->kind != TYPE_ROW)
        return fail_at(planner->err, star->position, ERR_TYPE_MISMATCH, "expected expression of type Row");
    return add_row_fields(planner, row, fields);
}

bool exclude_field(Planner *planner, const Ast *identifier, Fields *fields) {
    Fields kept = {0};
    NameList names = {0};
    FOR_EACH (field, *fields) {
        LIST_PUSH(planner->arena, &names, field.withheld ? NULL : field.name);
        if (!field.name || strcmp(field.name, identifier->name) != 0)
            LIST_PUSH(planner->arena, &kept, field);
    }
    if (kept.count == fields->count) {
        fail_at(planner->err, identifier->position, ERR_COLUMN_NOT_FOUND, "Column '%s' cannot be resolved",
                identifier->name);
        return error_suggest(planner->err, name_nearest(text_of(identifier->name), names));
    }
    *fields = kept;
    return true;
}

static bool expand_star(const ExprContext *context, const Ast *star, Fields *outputs, AstList *asts) {
    Planner *planner = context->planner;
    const Ast *aliases = ast_child(star, 1);
    Fields fields = {0};
    TRY(star_fields(context, star, &fields));
    if (aliases && aliases->children.count != fields.count)
        return fail_at(planner->err, star->position, ERR_MISMATCHED_COLUMN_ALIASES,
                       "Column alias list has %u entries but relation has %u columns",
                       aliases->children.count, fields.count);
    if (aliases)
        fields_rename(planner, &fields, aliases);
    FOR_EACH (identifier, ast_children_from(ast_child(star, 2), 0))
        TRY(exclude_field(planner, identifier, &fields));
    FOR_EACH (field, fields) {
        TRY(field_expr(planner, &field, star->position));
        LIST_PUSH(planner->arena, outputs,
                  (Field){.name = field.name, .display = field.display, .expr = field.expr});
        LIST_PUSH(planner->arena, asts, star);
    }
    return true;
}

bool list_outputs(const ExprContext *context, const Ast *items, Fields *outputs, AstList *asts) {
    Planner *planner = context->planner;
    FOR_EACH (item, items->children) {
        if (item->kind == AST_STAR) {
            TRY(expand_star(context, item, outputs, asts));
            continue;
        }
        const Ast *value = ast_child(item, 0);
        const Ast *name = ast_child(item, 1)        ? ast_child(item, 1)
                          : value->kind == AST_NAME ? ast_last_child(value)
                                                    : NULL;
        LIST_PUSH(planner->arena, outputs,
                  name ? (Field){.name = name->name, .display = name->text} : (Field){0});
        LIST_PUSH(planner->arena, asts, value);
    }
    return outputs->count || fail_at(planner->err, items->position, ERR_COLUMN_NOT_FOUND,
                                     "The select list leaves out every column");
}

bool find_alias(Planner *planner, const Aliases *aliases, const Ast *identifier, const Ast **out) {
    *out = NULL;
    FOR_EACH (output, aliases ? *aliases->outputs : (Fields){0}) {
        const Ast *ast = aliases->asts->items[output_at];
        if (!output.name || strcmp(output.name, identifier->name) != 0 || ast->kind == AST_STAR)
            continue;
        if (*out && !ast_equal(*out, ast))
            return fail_at(planner->err, identifier->position, ERR_AMBIGUOUS_NAME, "Column '%s' is ambiguous",
                           identifier->name);
        *out = ast;
    }
    return true;
}

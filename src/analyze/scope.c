// analyze/scope.c: resolving column names.
#include "analyze/scope.h"
#include "base/names.h"

enum { INDEXED_FIELDS = 64 };

const Scope *scope_new(Planner *planner, const Scope *parent, Fields fields) {
    Scope *scope = ARENA_NEW(planner->arena, Scope);
    *scope = (Scope){.parent = parent, .fields = fields};
    if (fields.count >= INDEXED_FIELDS) {
        scope->index = ARENA_NEW(planner->arena, Map);
        scope->index->arena = planner->arena;
    }
    return scope;
}

bool field_has_prefix(const Field *field, const Ast *name, uint32_t count) {
    const char *parts[] = {field->relation.table, field->relation.schema, field->relation.catalog};
    for (uint32_t i = 0; i < count; i++)
        if (i >= COUNT_OF(parts) || !parts[i] || strcmp(parts[i], ast_child(name, count - 1 - i)->name) != 0)
            return false;
    return true;
}

// The fields that may have the name, one by one.
static const Field *next_candidate(const Scope *scope, const char *name, uint32_t *cursor) {
    if (!scope->index)
        return *cursor < scope->fields.count ? &scope->fields.items[(*cursor)++] : NULL;
    if (scope->index->count == 0) {
        FOR_EACH (field, scope->fields)
            if (field.name)
                map_put(scope->index, hash_text(text_of(field.name)), &scope->fields.items[field_at]);
    }
    return map_next(scope->index, hash_text(text_of(name)), cursor);
}

bool scope_find(Planner *planner, const Scope *scope, const Ast *name, uint32_t count, const Field **out) {
    const char *last = ast_child(name, count - 1)->name;
    for (*out = NULL; scope && !*out; scope = scope->parent) {
        const Field *field;
        for (uint32_t cursor = 0; (field = next_candidate(scope, last, &cursor));) {
            if (!field->name || strcmp(field->name, last) != 0 || !field_has_prefix(field, name, count - 1))
                continue;
            if (*out)
                return fail_at(planner->err, name->position, ERR_AMBIGUOUS_NAME, "Column '%s' is ambiguous",
                               ast_dotted_name(planner->arena, name));
            *out = field;
        }
    }
    return true;
}

void *fail_unresolved(Planner *planner, const Scope *scope, const Ast *name) {
    fail_at(planner->err, name->position, ERR_COLUMN_NOT_FOUND, "Column '%s' cannot be resolved",
            ast_dotted_name(planner->arena, name));
    NameList names = {0};
    for (; scope; scope = scope->parent)
        FOR_EACH (field, scope->fields)
            if (field.name && !field.withheld && field_has_prefix(&field, name, name->children.count - 1))
                LIST_PUSH(planner->arena, &names, field.name);
    error_suggest(planner->err, name_nearest(text_of(ast_last_child(name)->name), names));
    return NULL;
}

const Field *scope_resolve(Planner *planner, const Scope *scope, const Ast *name) {
    const Field *field;
    TRY(scope_find(planner, scope, name, name->children.count, &field));
    return field ? field : fail_unresolved(planner, scope, name);
}

const Expr *field_expr(Planner *planner, const Field *field, SourcePos position) {
    if (field->expr)
        return field->expr;
    TRY(!field->withheld || fail_denied_column(planner, field->withheld->table, field->withheld->column));
    return fail_null_at(planner->err, position, ERR_NOT_SUPPORTED,
                        "Column '%s' has a type that is not supported yet: %s", field->name,
                        field->foreign_type);
}

ExprList fields_exprs(Arena *arena, Fields fields) {
    ExprList exprs = {0};
    FOR_EACH (field, fields)
        LIST_PUSH(arena, &exprs, field.expr);
    return exprs;
}

Fields fields_concat(Arena *arena, Fields first, Fields second) {
    Fields both = {ARENA_RAW(arena, Field, first.count + second.count), 0, 0};
    FOR_EACH (field, first)
        both.items[both.count++] = field;
    FOR_EACH (field, second)
        both.items[both.count++] = field;
    return both;
}

void fields_rename(Planner *planner, Fields *fields, const Ast *identifiers) {
    *fields = fields_concat(planner->arena, *fields, (Fields){0});
    FOR_EACH (identifier, identifiers->children) {
        fields->items[identifier_at].name = identifier->name;
        fields->items[identifier_at].display = identifier->text;
    }
}

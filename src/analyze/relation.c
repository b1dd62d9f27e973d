// analyze/relation.c: the items of a FROM clause, other than joins.
#include "analyze/scope.h"

static Relation use_named_query(Planner *planner, const NamedQuery *query, const char *name) {
    Arena *arena = planner->arena;
    Relation relation = {0};
    Map renamed = {.arena = arena};
    if (query->shared) {
        ExprList columns = expr_set_of(arena, fields_exprs(arena, query->relation.fields)).list;
        relation.plan = plan_shared(planner, query->shared, columns, plan_columns_like(planner, columns));
        renamed = substitution_of(arena, columns, relation.plan->outputs);
    } else {
        relation.plan = plan_copy(planner, query->relation.plan, &renamed);
    }
    FOR_EACH (field, query->relation.fields)
        LIST_PUSH(arena, &relation.fields,
                  (Field){.name = field.name,
                          .display = field.display,
                          .relation.table = name,
                          .expr = expr_substitute(arena, field.expr, &renamed)});
    return relation;
}

static bool analyze_named(Planner *planner, const Scope *scope, const Ast *name, Relation *out) {
    const NamedQuery *query =
        name->children.count == 1 ? scope_named_query(scope, ast_child(name, 0)->name) : NULL;
    if (query) {
        *out = use_named_query(planner, query, ast_child(name, 0)->name);
        return true;
    }
    return analyze_stored_relation(planner, name, out);
}

static bool apply_alias(Planner *planner, const Ast *aliased, Relation *relation) {
    const Ast *alias = ast_child(aliased, 1), *columns = ast_child(aliased, 2);
    Fields fields = {0};
    FOR_EACH (field, relation->fields) {
        field.relation = (TableName){.table = alias->name};
        if (!columns || !field.hidden)
            LIST_PUSH(planner->arena, &fields, field);
    }
    if (columns && columns->children.count != fields.count)
        return fail_at(planner->err, aliased->position, ERR_MISMATCHED_COLUMN_ALIASES,
                       "Column alias list has %u entries but '%s' has %u columns available",
                       columns->children.count, alias->text, fields.count);
    if (columns)
        fields_rename(planner, &fields, columns);
    relation->fields = fields;
    return true;
}

// `lateral` adds to `scope` the relations to the left, which only LATERAL may read.
bool analyze_relation(Planner *planner, const Scope *scope, const Scope *lateral, const Ast *ast,
                      Relation *out) {
    switch (ast->kind) {
    case AST_TABLE: return analyze_named(planner, scope, ast_child(ast, 0), out);
    case AST_FILES: return analyze_files(planner, ast, out);
    case AST_ALIASED:
        return analyze_relation(planner, scope, lateral, ast_child(ast, 0), out) &&
               apply_alias(planner, ast, out);
    case AST_LATERAL: return analyze_body(planner, lateral, ast_child(ast, 0), out);
    case AST_JOIN:
        return analyze_join(planner, scope, lateral, ast, out) &&
               planner_check_size(planner, ast->position, out->plan->size, out->plan->depth);
    case AST_UNNEST:
    case AST_SAMPLE: return fail_at(planner->err, ast->position, ERR_NOT_SUPPORTED, "Not supported yet");
    default: return analyze_body(planner, scope, ast, out);
    }
}

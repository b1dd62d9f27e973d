// analyze/relation.c: the items of a FROM clause, other than joins.
#include "analyze/scope.h"
#include "expr/simplify.h"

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

// Both methods choose each row by itself.
static bool apply_sample(Planner *planner, const Ast *percentage, Relation *relation) {
    Arena *arena = planner->arena;
    const Expr *share = analyze_constant(planner, percentage);
    if (!share && planner->err->code == ERR_COLUMN_NOT_FOUND)
        return fail_at(planner->err, percentage->position, ERR_EXPRESSION_NOT_CONSTANT,
                       "Sample percentage cannot contain column references");
    TRY(share);
    if (!type_coerces_to(share->type, &type_double))
        return fail_at(planner->err, percentage->position, ERR_TYPE_MISMATCH,
                       "Sample percentage should be a numeric expression");
    Value value;
    TRY((share = coerce(planner, share, &type_double)) &&
        expr_evaluate_constant(arena, &planner->session->environment, share, &value, planner->err));
    if (value.is_null)
        return fail_at(planner->err, percentage->position, ERR_INVALID_ARGUMENTS,
                       "Sample percentage cannot be NULL");
    if (!(value.number >= 0 && value.number <= 100))
        return fail_at(planner->err, percentage->position, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                       "Sample percentage must be from 0 to 100");
    const Expr *draw = call_operator(planner, "random", (ExprList){0});
    TRY(draw);
    share = expr_constant(arena, &type_double, (Value){.number = value.number / 100});
    relation->plan =
        plan_filter(planner, relation->plan, EXPRS(arena, expr_compare(arena, COMPARE_LT, draw, share)));
    return true;
}

// `lateral` adds to `scope` the relations to the left, which only LATERAL and UNNEST may read.
bool analyze_relation(Planner *planner, const Scope *scope, const Scope *lateral, const Ast *ast,
                      Relation *out) {
    switch (ast->kind) {
    case AST_TABLE: return analyze_named(planner, scope, ast_child(ast, 0), out);
    case AST_FILES:
        return analyze_files(planner, ast, &(FilesRequest){.patterns = {(const char **)&ast->text, 1, 0}},
                             out);
    case AST_VERSIONED: return analyze_versioned(planner, ast, out);
    case AST_TABLE_FUNCTION: return analyze_table_function(planner, scope, ast, out);
    case AST_ALIASED:
        return analyze_relation(planner, scope, lateral, ast_child(ast, 0), out) &&
               apply_alias(planner, ast, out);
    case AST_LATERAL: return analyze_body(planner, lateral, ast_child(ast, 0), out);
    case AST_JOIN:
        return analyze_join(planner, scope, lateral, ast, out) &&
               planner_check_size(planner, ast->position, out->plan->size, out->plan->depth);
    case AST_MATCH_RECOGNIZE: return analyze_match_recognize(planner, scope, lateral, ast, out);
    case AST_UNNEST: return analyze_unnest(planner, lateral, ast, out);
    case AST_SAMPLE:
        return analyze_relation(planner, scope, lateral, ast_child(ast, 0), out) &&
               apply_sample(planner, ast_child(ast, 1), out);
    default: return analyze_body(planner, scope, ast, out);
    }
}

// analyze/query.c: whole queries, and the kinds of their bodies.
#include "analyze/scope.h"

static bool analyze_ordered(Planner *planner, const Scope *scope, const Ast *query, Relation *out) {
    const Ast *body = ast_child(query, AST_QUERY_BODY), *with = ast_child(query, AST_QUERY_WITH);
    TRY(!with || (scope = analyze_with(planner, scope, query)));
    if (body->kind == AST_SELECT)
        return analyze_select(planner, scope, body, query, out);
    TRY(analyze_body(planner, scope, body, out));
    Subqueries subqueries = {0};
    ExprList keys = {0};
    TRY(analyze_sort_keys(
        &(ExprContext){
            .planner = planner, .scope = scope, .subqueries = &subqueries, .clause = "ORDER BY clause"},
        query, out->fields, &keys));
    return (out->plan =
                order_and_limit(planner, join_subqueries(planner, out->plan, subqueries), query, keys));
}

static bool analyze_whole_table(Planner *planner, const Scope *scope, const Ast *table, Relation *out) {
    Relation all;
    TRY(analyze_relation(planner, scope, scope, table, &all));
    *out = (Relation){.plan = all.plan};
    FOR_EACH (field, all.fields) {
        if (!field.hidden) {
            TRY(field_expr(planner, &field, table->position));
            LIST_PUSH(planner->arena, &out->fields, field);
        }
    }
    return true;
}

bool analyze_body(Planner *planner, const Scope *scope, const Ast *body, Relation *out) {
    switch (body->kind) {
    case AST_QUERY: TRY(analyze_ordered(planner, scope, body, out)); break;
    case AST_SELECT: TRY(analyze_select(planner, scope, body, NULL, out)); break;
    case AST_VALUES: TRY(analyze_values(planner, scope, body, out)); break;
    case AST_FILES:
    case AST_TABLE: TRY(analyze_whole_table(planner, scope, body, out)); break;
    default: TRY(analyze_set_operation(planner, scope, body, out)); break;
    }
    return planner_check_size(planner, body->position, out->plan->size, out->plan->depth);
}

bool analyze_query(Planner *planner, const Ast *query, QueryPlan *out) {
    Relation relation;
    TRY(analyze_body(planner, NULL, query, &relation));
    ExprList exprs = fields_exprs(planner->arena, relation.fields);
    bool repeats = expr_set_of(planner->arena, exprs).list.count < exprs.count;
    *out = (QueryPlan){
        .plan = repeats ? plan_project(planner, relation.plan, exprs, plan_columns_like(planner, exprs))
                        : plan_keep(planner, relation.plan, exprs)};
    FOR_EACH (field, relation.fields)
        LIST_PUSH(planner->arena, &out->names, field.display);
    return true;
}

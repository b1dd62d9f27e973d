// analyze/unnest.c: UNNEST. Like any lateral relation it reads the rows to its left as outer columns, until
// the optimiser puts it on top of them.
#include "analyze/scope.h"

bool analyze_unnest(Planner *planner, const Scope *lateral, const Ast *unnest, Relation *out) {
    Arena *arena = planner->arena;
    Subqueries subqueries = {0};
    Plan node = {.kind = PLAN_UNNEST, .unnest.has_ordinality = unnest->flags & AST_ORDINALITY};
    TRY(analyze_all(
        &(ExprContext){.planner = planner, .scope = lateral, .subqueries = &subqueries, .clause = "UNNEST"},
        unnest->children, &node.exprs));
    *out = (Relation){0};
    FOR_EACH (value, node.exprs) {
        if (value->type->kind != TYPE_ARRAY && value->type->kind != TYPE_MAP)
            return fail_at(planner->err, ast_child(unnest, value_at)->position, ERR_INVALID_FUNCTION_ARGUMENT,
                           "Cannot unnest type: %s", value->type->name);
        FOR_EACH (part, value->type->fields) {
            const Expr *column = plan_column(planner, "element", part.type);
            LIST_PUSH(arena, &node.added, column);
            if (value->type->kind == TYPE_ARRAY && part.type->kind == TYPE_ROW)
                TRY(add_row_fields(planner, column, &out->fields));
            else
                LIST_PUSH(arena, &out->fields, (Field){.expr = column});
        }
    }
    if (node.unnest.has_ordinality) {
        LIST_PUSH(arena, &node.added, plan_column(planner, "ordinality", &type_bigint));
        LIST_PUSH(arena, &out->fields, (Field){.expr = node.added.items[node.added.count - 1]});
    }
    node.inputs = plan_list(planner, join_subqueries(planner, plan_one_empty_row(planner), subqueries), NULL);
    ExprList columns = fields_exprs(arena, out->fields);
    out->plan = plan_extend(planner, plan_make(planner, node), &columns);
    FOR_EACH (column, columns)
        out->fields.items[column_at].expr = column;
    return true;
}

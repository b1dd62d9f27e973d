// analyze/join.c: joins with ON and USING.
#include "analyze/scope.h"

static bool reads_from(Planner *planner, const Plan *plan, const Plan *other) {
    ExprSet columns = plan_free_columns(planner, plan);
    FOR_EACH (column, columns.list.count ? other->outputs : (ExprList){0})
        if (expr_set_has(&columns, column))
            return true;
    return false;
}

static const Field *find_using(Planner *planner, Fields fields, const Ast *identifier, const char *side) {
    const Field *found = NULL;
    FOR_EACH (field, fields) {
        if (!field.name || strcmp(field.name, identifier->name) != 0)
            continue;
        if (found)
            return fail_null_at(planner->err, identifier->position, ERR_AMBIGUOUS_NAME,
                                "Column '%s' is ambiguous", identifier->name);
        found = &fields.items[field_at];
    }
    if (!found)
        return fail_null_at(planner->err, identifier->position, ERR_COLUMN_NOT_FOUND,
                            "Column '%s' is missing from %s side of join", identifier->name, side);
    return field_expr(planner, found, identifier->position) ? found : NULL;
}

static bool is_listed(const Ast *identifiers, uint32_t count, const char *name) {
    for (uint32_t i = 0; name && i < count; i++)
        if (strcmp(ast_child(identifiers, i)->name, name) == 0)
            return true;
    return false;
}

// The joined columns come first, once, and belong to neither side.
static bool join_using(Planner *planner, JoinKind kind, const Ast *using, Relation left, Relation right,
                       Relation *out) {
    Arena *arena = planner->arena;
    ExprList conjuncts = {0}, merged = {0};
    FOR_EACH (identifier, using->children) {
        if (is_listed(using, identifier_at, identifier->name))
            return fail_at(planner->err, identifier->position, ERR_DUPLICATE_COLUMN_NAME,
                           "Column '%s' appears multiple times in USING clause", identifier->name);
        const Field *a = find_using(planner, left.fields, identifier, "left"),
                    *b = a ? find_using(planner, right.fields, identifier, "right") : NULL;
        const Expr *equal = b ? analyze_comparison(planner, identifier, AST_EQUAL, a->expr, b->expr) : NULL;
        TRY(equal && (equal = as_condition(planner, equal)));
        const Type *type = type_common(arena, a->expr->type, b->expr->type);
        const Expr *first = coerce(planner, a->expr, type), *second = coerce(planner, b->expr, type);
        TRY(first && second);
        expr_add_conjuncts(arena, &conjuncts, equal);
        LIST_PUSH(arena, &merged,
                  join_keeps_right(kind) ? expr_coalesce(arena, EXPRS(arena, first, second)) : first);
    }
    *out =
        (Relation){.plan = plan_extend(
                       planner, plan_join(planner, kind, left.plan, right.plan, conjuncts, NULL), &merged)};
    FOR_EACH (identifier, using->children)
        LIST_PUSH(arena, &out->fields,
                  (Field){.name = identifier->name,
                          .display = identifier->text,
                          .expr = merged.items[identifier_at]});
    FOR_EACH (field, fields_concat(arena, left.fields, right.fields))
        if (!is_listed(using, using->children.count, field.name))
            LIST_PUSH(arena, &out->fields, field);
    return true;
}

// A subquery goes to a side that has all that it reads. If there is none, the side that may be padded with
// nulls is filtered for each row of the other.
static const Plan *join_with_subqueries(Planner *planner, const Ast *ast, JoinKind kind, const Plan *left,
                                        const Plan *right, ExprList conjuncts, Subqueries subqueries) {
    if (kind == JOIN_INNER)
        return filter_with_subqueries(planner, plan_join(planner, kind, left, right, (ExprList){0}, NULL),
                                      conjuncts, subqueries);
    for (; subqueries.count; subqueries.items++, subqueries.count--) {
        Subqueries first = {subqueries.items, 1, 0};
        const Plan *on_left = join_subqueries(planner, left, first),
                   *on_right = join_subqueries(planner, right, first);
        if (!reads_from(planner, on_right, left))
            right = on_right;
        else if (!reads_from(planner, on_left, right))
            left = on_left;
        else
            break;
    }
    if (subqueries.count == 0)
        return plan_join(planner, kind, left, right, conjuncts, NULL);
    if (kind == JOIN_FULL)
        return fail_null_at(planner->err, ast->position, ERR_NOT_SUPPORTED,
                            "A subquery in a FULL JOIN cannot read both of its sides");
    const Plan *kept = kind == JOIN_LEFT ? left : right, *padded = kind == JOIN_LEFT ? right : left;
    return plan_join(planner, JOIN_LEFT, kept, filter_with_subqueries(planner, padded, conjuncts, subqueries),
                     (ExprList){0}, NULL);
}

bool analyze_join(Planner *planner, const Scope *scope, const Scope *lateral, const Ast *join,
                  Relation *out) {
    JoinKind kind = join->op == AST_LEFT_JOIN    ? JOIN_LEFT
                    : join->op == AST_RIGHT_JOIN ? JOIN_RIGHT
                    : join->op == AST_FULL_JOIN  ? JOIN_FULL
                                                 : JOIN_INNER;
    Relation left, right;
    TRY(analyze_relation(planner, scope, lateral, ast_child(join, AST_JOIN_LEFT), &left));
    TRY(analyze_relation(planner, scope, scope_new(planner, lateral, left.fields),
                         ast_child(join, AST_JOIN_RIGHT), &right));
    if (join_keeps_right(kind) && reads_from(planner, right.plan, left.plan))
        return fail_at(planner->err, join->position, ERR_INVALID_COLUMN_REFERENCE,
                       "LATERAL reference not allowed in %s JOIN", kind == JOIN_FULL ? "FULL" : "RIGHT");
    if (ast_child(join, AST_JOIN_USING))
        return join_using(planner, kind, ast_child(join, AST_JOIN_USING), left, right, out);
    out->fields = fields_concat(planner->arena, left.fields, right.fields);
    Subqueries subqueries = {0};
    ExprList conjuncts = {0};
    ExprContext context = {.planner = planner,
                           .scope = scope_new(planner, scope, out->fields),
                           .subqueries = &subqueries,
                           .clause = "JOIN clause"};
    TRY(analyze_condition(&context, ast_child(join, AST_JOIN_ON), &conjuncts));
    out->plan = subqueries.count
                    ? join_with_subqueries(planner, join, kind, left.plan, right.plan, conjuncts, subqueries)
                    : plan_join(planner, kind, left.plan, right.plan, conjuncts, NULL);
    return out->plan;
}

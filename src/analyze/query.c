// analyze/query.c: whole queries: WITH, VALUES and set operations.
#include "analyze/scope.h"

typedef struct NamedEntry {
    const char *name;
    NamedQuery query;
} NamedEntry;

static const NamedQuery *find_named(const Map *queries, const char *name) {
    const NamedEntry *entry;
    for (uint32_t cursor = 0; queries && (entry = map_next(queries, hash_text(text_of(name)), &cursor));)
        if (strcmp(entry->name, name) == 0)
            return &entry->query;
    return NULL;
}

const NamedQuery *scope_named_query(const Scope *scope, const char *name) {
    const NamedQuery *found = NULL;
    for (; scope && !found; scope = scope->parent)
        found = find_named(scope->named_queries, name);
    return found;
}

// Each query is analysed at once, and so sees only those before it.
static const Scope *analyze_with(Planner *planner, const Scope *parent, const Ast *with) {
    Scope *scope = ARENA_NEW(planner->arena, Scope);
    *scope = (Scope){.parent = parent, .named_queries = ARENA_NEW(planner->arena, Map)};
    scope->named_queries->arena = planner->arena;
    FOR_EACH (named, with->children) {
        const Ast *columns = ast_child(named, 1);
        NamedEntry *entry = ARENA_NEW(planner->arena, NamedEntry);
        Relation *relation = &entry->query.relation;
        entry->name = ast_child(named, 0)->name;
        if (find_named(scope->named_queries, entry->name))
            return fail_null_at(planner->err, named->position, ERR_DUPLICATE_NAMED_QUERY,
                                "WITH query name '%s' specified more than once", entry->name);
        TRY(analyze_body(planner, scope, ast_child(named, 2), relation));
        if (columns && columns->children.count != relation->fields.count)
            return fail_null_at(planner->err, columns->position, ERR_MISMATCHED_COLUMN_ALIASES,
                                "Column alias list has %u entries but relation has %u columns",
                                columns->children.count, relation->fields.count);
        if (columns)
            fields_rename(planner, &relation->fields, columns);
        if (plan_free_columns(planner, relation->plan).list.count == 0)
            entry->query.shared = plan_share(planner, relation->plan);
        map_put(scope->named_queries, hash_text(text_of(entry->name)), entry);
    }
    return scope;
}

// Coerces rows of cells, in place, to each column's common type, and makes columns of those types.
static bool unify_columns(Planner *planner, const Ast *ast, const char *what, ExprList cells, uint32_t width,
                          ExprList *columns) {
    for (uint32_t column = 0; column < width; column++) {
        const Type *common = cells.items[column]->type;
        for (uint32_t at = column; at < cells.count; at += width) {
            const Type *type = cells.items[at]->type,
                       *wider = type_equal(common, type) ? common : type_common(planner->arena, common, type);
            if (!wider)
                return fail_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                               "column %u in %s has incompatible types: %s, %s", column + 1, what,
                               common->name, type->name);
            common = wider;
        }
        const Expr *first = cells.items[column];
        LIST_PUSH(planner->arena, columns,
                  plan_column(planner, first->kind == EXPR_COLUMN ? first->column.name : "field", common));
        for (uint32_t at = column; at < cells.count; at += width)
            TRY(cells.items[at] = coerce(planner, cells.items[at], common));
    }
    return true;
}

// Computes each input's row of cells, in place, and appends the inputs' rows.
static const Plan *union_of(Planner *planner, PlanList inputs, ExprList cells, ExprList outputs) {
    FOR_EACH (input, inputs) {
        ExprList row = exprs_slice(cells, input_at * outputs.count, outputs.count);
        inputs.items[input_at] = plan_extend(planner, input, &row);
        memcpy(cells.items + (size_t)input_at * outputs.count, row.items, row.count * sizeof(Expr *));
    }
    return plan_union(planner, inputs, cells, outputs);
}

static bool analyze_values(Planner *planner, const Scope *scope, const Ast *values, Relation *out) {
    const Plan *one_row = plan_values(planner, (ExprList){0}, (ExprList){0}, 1);
    ExprList cells = {0}, columns = {0};
    PlanList rows = {0};
    uint32_t width = 0;
    bool has_columns = false;
    FOR_EACH (row, values->children) {
        AstList asts =
            row->kind == AST_ROW ? row->children : (AstList){values->children.items + row_at, 1, 0};
        if (row_at && asts.count != width)
            return fail_at(planner->err, values->position, ERR_TYPE_MISMATCH,
                           "Values rows have mismatched sizes: %u vs %u", width, asts.count);
        width = asts.count;
        Subqueries subqueries = {0};
        FOR_EACH (ast, asts) {
            const Expr *cell = analyze_expr(
                &(ExprContext){
                    .planner = planner, .scope = scope, .subqueries = &subqueries, .clause = "VALUES"},
                ast);
            TRY(cell);
            has_columns |= cell->has_columns;
            LIST_PUSH(planner->arena, &cells, cell);
        }
        LIST_PUSH(planner->arena, &rows, join_subqueries(planner, one_row, subqueries));
    }
    TRY(unify_columns(planner, values, "VALUES", cells, width, &columns));
    FOR_EACH (row, rows)
        if (has_columns && row == one_row) // a node belongs to one place in the plan
            rows.items[row_at] = plan_make(planner, *one_row);
    *out = (Relation){.plan = has_columns ? union_of(planner, rows, cells, columns)
                                          : plan_values(planner, columns, cells, rows.count)};
    FOR_EACH (column, columns)
        LIST_PUSH(planner->arena, &out->fields, (Field){.expr = column});
    return true;
}

// The rows of the first input that are in all the others, or in none. `*columns` becomes their columns.
static const Plan *intersect_or_except(Planner *planner, JoinKind kind, PlanList inputs, ExprList cells,
                                       ExprList *columns) {
    uint32_t width = columns->count;
    *columns = exprs_slice(cells, 0, width);
    const Plan *plan = plan_extend(planner, inputs.items[0], columns);
    for (uint32_t i = 1; i < inputs.count; i++) {
        ExprList conjuncts = {0};
        FOR_EACH (column, *columns) {
            const Expr *left = key_form(planner, column),
                       *right = key_form(planner, cells.items[i * width + column_at]);
            TRY(left && right);
            LIST_PUSH(planner->arena, &conjuncts, expr_compare(planner->arena, COMPARE_SAME, left, right));
        }
        plan = plan_join(planner, kind, plan, inputs.items[i], conjuncts, NULL);
    }
    return plan;
}

static bool analyze_set_operation(Planner *planner, const Scope *scope, const Ast *ast, Relation *out) {
    const char *what = ast->kind == AST_UNION       ? "UNION query"
                       : ast->kind == AST_INTERSECT ? "INTERSECT query"
                                                    : "EXCEPT query";
    PlanList inputs = {0};
    ExprList cells = {0}, columns = {0};
    Fields fields = {0};
    FOR_EACH (body, ast->children) {
        Relation input;
        TRY(analyze_body(planner, scope, body, &input));
        fields = body_at ? fields : input.fields;
        if (input.fields.count != fields.count)
            return fail_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                           "%s has different number of fields: %u, %u", what, fields.count,
                           input.fields.count);
        LIST_PUSH(planner->arena, &inputs, input.plan);
        FOR_EACH (field, input.fields)
            LIST_PUSH(planner->arena, &cells, field.expr);
    }
    TRY(unify_columns(planner, ast, what, cells, fields.count, &columns));
    if (ast->kind != AST_UNION && (ast->flags & AST_ALL))
        return fail_at(planner->err, ast->position, ERR_NOT_SUPPORTED,
                       "INTERSECT ALL and EXCEPT ALL are not supported yet");
    const Plan *plan = ast->kind == AST_UNION
                           ? union_of(planner, inputs, cells, columns)
                           : intersect_or_except(planner, ast->kind == AST_INTERSECT ? JOIN_SEMI : JOIN_ANTI,
                                                 inputs, cells, &columns);
    TRY(plan &&
        ((ast->flags & AST_ALL) || (plan = group_by(planner, plan, &columns, (ExprList){0}, (ExprList){0}))));
    *out = (Relation){.plan = plan};
    FOR_EACH (field, fields)
        LIST_PUSH(planner->arena, &out->fields,
                  (Field){.name = field.name, .display = field.display, .expr = columns.items[field_at]});
    return true;
}

static bool analyze_ordered(Planner *planner, const Scope *scope, const Ast *query, Relation *out) {
    const Ast *body = ast_child(query, AST_QUERY_BODY), *with = ast_child(query, AST_QUERY_WITH);
    TRY(!with || (scope = analyze_with(planner, scope, with)));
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

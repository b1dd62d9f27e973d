// analyze/set_operation.c: VALUES, UNION, INTERSECT and EXCEPT.
#include "analyze/scope.h"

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

const Plan *union_of(Planner *planner, PlanList inputs, ExprList cells, ExprList outputs) {
    FOR_EACH (input, inputs) {
        ExprList row = exprs_slice(cells, input_at * outputs.count, outputs.count);
        inputs.items[input_at] = plan_extend(planner, input, &row);
        memcpy(cells.items + (size_t)input_at * outputs.count, row.items, row.count * sizeof(Expr *));
    }
    return plan_union(planner, inputs, cells, outputs);
}

// A value of a row type gives a cell for each field.
static bool analyze_row(const ExprContext *context, const Ast *row, ExprList *cells) {
    if (row->kind == AST_ROW)
        return analyze_all(context, row->children, cells);
    const Expr *value = analyze_expr(context, row);
    TRY(value);
    Fields fields = {0};
    TRY(value->type->kind != TYPE_ROW || add_row_fields(context->planner, value, &fields));
    FOR_EACH (cell, fields.count ? fields_exprs(context->planner->arena, fields)
                                 : EXPRS(context->planner->arena, value))
        LIST_PUSH(context->planner->arena, cells, cell);
    return true;
}

bool analyze_values(Planner *planner, const Scope *scope, const Ast *values, Relation *out) {
    const Plan *one_row = plan_one_empty_row(planner);
    ExprList cells = {0}, columns = {0};
    PlanList rows = {0};
    uint32_t width = 0;
    bool has_columns = false;
    FOR_EACH (row, values->children) {
        Subqueries subqueries = {0};
        uint32_t first = cells.count;
        TRY(analyze_row(
            &(ExprContext){.planner = planner, .scope = scope, .subqueries = &subqueries, .clause = "VALUES"},
            row, &cells));
        if (row_at && cells.count - first != width)
            return fail_at(planner->err, values->position, ERR_TYPE_MISMATCH,
                           "Values rows have mismatched sizes: %u vs %u", width, cells.count - first);
        width = cells.count - first;
        FOR_EACH (cell, exprs_slice(cells, first, width))
            has_columns |= cell->has_columns;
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

// Computes `*keys`, in the form in which they are compared. To count, it adds each row's number among its
// equals.
static const Plan *with_keys(Planner *planner, const Plan *input, ExprList *keys, bool counts) {
    ExprList forms = {0};
    FOR_EACH (key, *keys) {
        LIST_PUSH(planner->arena, &forms, key_form(planner, key));
        TRY(forms.items[key_at]);
    }
    *keys = forms;
    return counts ? number_equal_rows(planner, plan_extend(planner, input, keys), keys) : input;
}

// The rows of the first input that are in all the others, or in none. `*columns` becomes their columns.
static const Plan *intersect_or_except(Planner *planner, const Ast *ast, PlanList inputs, ExprList cells,
                                       ExprList *columns) {
    uint32_t width = columns->count;
    *columns = exprs_slice(cells, 0, width);
    const Plan *plan = plan_extend(planner, inputs.items[0], columns);
    for (uint32_t i = 1; i < inputs.count; i++) {
        ExprList left = *columns, right = exprs_slice(cells, i * width, width), conjuncts = {0};
        const Plan *other = with_keys(planner, inputs.items[i], &right, ast->flags & AST_ALL);
        TRY(other && (plan = with_keys(planner, plan, &left, ast->flags & AST_ALL)));
        FOR_EACH (key, left)
            LIST_PUSH(planner->arena, &conjuncts,
                      expr_compare(planner->arena, COMPARE_SAME, key, right.items[key_at]));
        plan = plan_join(planner, ast->kind == AST_INTERSECT ? JOIN_SEMI : JOIN_ANTI, plan, other, conjuncts,
                         NULL);
    }
    return plan;
}

bool analyze_set_operation(Planner *planner, const Scope *scope, const Ast *ast, Relation *out) {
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
    FOR_EACH (column, ast->kind == AST_UNION && (ast->flags & AST_ALL) ? (ExprList){0} : columns)
        TRY(check_comparable(planner, ast, column->type, what));
    const Plan *plan = ast->kind == AST_UNION ? union_of(planner, inputs, cells, columns)
                                              : intersect_or_except(planner, ast, inputs, cells, &columns);
    TRY(plan &&
        ((ast->flags & AST_ALL) || (plan = group_by(planner, plan, &columns, (ExprList){0}, (ExprList){0}))));
    *out = (Relation){.plan = plan};
    FOR_EACH (field, fields)
        LIST_PUSH(planner->arena, &out->fields,
                  (Field){.name = field.name, .display = field.display, .expr = columns.items[field_at]});
    return true;
}

// analyze/subquery.c: a subquery in an expression becomes a join, whose right side may read the left one.
// The optimiser removes that dependence.
#include "analyze/scope.h"

static const Expr *add_mark(const ExprContext *context, const Ast *ast, JoinKind kind, const Plan *plan,
                            ExprList conjuncts) {
    const Expr *mark = plan_column(context->planner, "matched", &type_boolean);
    LIST_PUSH(context->planner->arena, context->subqueries, (Subquery){ast, kind, plan, conjuncts, mark});
    return mark;
}

typedef struct Summary {
    const Expr *least, *greatest, *is_empty, *has_null;
} Summary;

// Aggregates `value` over the rows of `plan`. Without extremes, its type needs no order.
static bool summarize(const ExprContext *context, const Ast *ast, const Plan *plan, const Expr *value,
                      bool with_extremes, Summary *out) {
    enum { VALUES, ROWS, LEAST, GREATEST };
    static const char *const names[] = {"count", "count", "min", "max"};
    Planner *planner = context->planner;
    Arena *arena = planner->arena;
    ExprList aggregates = {0};
    for (uint32_t i = VALUES; i <= (with_extremes ? GREATEST : ROWS); i++) {
        LIST_PUSH(arena, &aggregates,
                  expr_aggregate(arena, names[i], exprs_copy(arena, &value, i != ROWS), planner->err));
        TRY(aggregates.items[i]);
    }
    ExprList results = plan_columns_like(planner, aggregates);
    plan = plan_aggregate(planner, plan, (ExprList){0}, aggregates, results);
    LIST_PUSH(arena, context->subqueries, (Subquery){ast, JOIN_SINGLE, .plan = plan});
    *out =
        (Summary){with_extremes ? results.items[LEAST] : NULL, with_extremes ? results.items[GREATEST] : NULL,
                  expr_compare(arena, COMPARE_EQ, results.items[ROWS], expr_integer(arena, &type_bigint, 0)),
                  expr_compare(arena, COMPARE_LT, results.items[VALUES], results.items[ROWS])};
    return true;
}

// IN is true if `test` holds for a row of `plan`, else null if it is null for one, else false.
static const Expr *find_equal_row(const ExprContext *context, const Ast *ast, const Plan *plan,
                                  const Expr *test, bool null_is_false) {
    Planner *planner = context->planner;
    Arena *arena = planner->arena;
    if (null_is_false || plan_free_columns(planner, plan).list.count == 0)
        return add_mark(context, ast, null_is_false ? JOIN_MARK : JOIN_MARK_IN, plan,
                        test->kind == EXPR_AND ? exprs_copy(arena, test->args.items, test->args.count)
                                               : EXPRS(arena, test));
    Map renamed = {.arena = arena};
    const Plan *copy = plan_copy(planner, plan, &renamed);
    const Expr *found = add_mark(context, ast, JOIN_MARK, plan, EXPRS(arena, test));
    Summary rows;
    TRY(planner_check_size(planner, ast->position, copy->size, copy->depth) &&
        summarize(context, ast, copy, expr_substitute(arena, test->args.items[1], &renamed), false, &rows));
    const Expr *meets_null =
        expr_or(arena, EXPRS(arena, rows.has_null, expr_is_null(arena, test->args.items[0])));
    const Expr *unknown = expr_and(
        arena, EXPRS(arena, expr_not(arena, rows.is_empty), meets_null, expr_null(arena, &type_boolean)));
    return expr_or(arena, EXPRS(arena, found, unknown));
}

// Any other ANY or ALL. As in Trino, even a null differs from some row if the extremes differ.
static const Expr *compare_with_extremes(const ExprContext *context, const Ast *ast, const Plan *plan,
                                         const Expr *test) {
    Arena *arena = context->planner->arena;
    Summary rows;
    TRY(summarize(context, ast, plan, test->args.items[1], true, &rows));
    bool all = ast->flags & AST_ALL, below = test->compare == COMPARE_LT || test->compare == COMPARE_LE;
    const Expr *if_empty = expr_boolean(arena, all), *bound = below == all ? rows.least : rows.greatest;
    ExprList terms = EXPRS(arena, expr_compare(arena, test->compare, test->args.items[0], bound),
                           expr_if(arena, rows.has_null, expr_null(arena, &type_boolean), if_empty));
    if (test->compare == COMPARE_EQ || test->compare == COMPARE_NE)
        LIST_PUSH(arena, &terms, expr_compare(arena, test->compare, rows.least, rows.greatest));
    return expr_if(arena, rows.is_empty, if_empty, all ? expr_and(arena, terms) : expr_or(arena, terms));
}

// Several columns make a row.
static const Expr *value_of_row(Planner *planner, Fields fields) {
    if (fields.count == 1)
        return fields.items[0].expr;
    return row_of(planner, fields_exprs(planner->arena, fields));
}

static const Expr *compare_with_rows(const ExprContext *context, const Ast *ast, const Expr *value,
                                     Relation rows, bool null_is_false) {
    Planner *planner = context->planner;
    const Expr *column = value_of_row(planner, rows.fields);
    TRY(column);
    const Type *common = type_common(planner->arena, value->type, column->type);
    if (!common)
        return fail_null_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                            "Value expression and result of subquery must be of the same type: %s vs %s",
                            value->type->name, column->type->name);
    if (value->is_volatile) {
        const Expr *operand = plan_column(planner, NULL, value->type);
        LIST_PUSH(planner->arena, context->subqueries,
                  (Subquery){.ast = ast, .conjuncts = EXPRS(planner->arena, value), .result = operand});
        value = operand;
    }
    AstOp op = ast->kind == AST_IN_QUERY ? AST_EQUAL : ast->op;
    bool all = ast->flags & AST_ALL, is_in = op == (all ? AST_NOT_EQUAL : AST_EQUAL); // or NOT IN
    const Expr *test = analyze_comparison(planner, ast, is_in ? AST_EQUAL : op, value, column);
    TRY(test);
    if (is_in && null_is_false && !all) {
        TRY(test = as_condition(planner, test));
    } else if (type_is_nested(common)) { // as in Trino, a null inside a value is then equal to another
        const Expr *(*form)(Planner *, const Expr *) = is_in ? key_form : order_form;
        TRY((value = form(planner, coerce(planner, value, common))) &&
            (column = form(planner, coerce(planner, column, common))));
        test = expr_compare(planner->arena, is_in ? COMPARE_EQ : compare_op_of(op), value, column);
    }
    if (!is_in)
        return compare_with_extremes(context, ast, rows.plan, test);
    const Expr *any = find_equal_row(context, ast, rows.plan, test, null_is_false && !all);
    return any && all ? expr_not(planner->arena, any) : any;
}

static const Expr *named_value_of_row(Planner *planner, Fields fields) {
    const Expr *value = value_of_row(planner, fields);
    if (!value || fields.count == 1)
        return value;
    NameList names = {0};
    FOR_EACH (field, fields)
        LIST_PUSH(planner->arena, &names, field.display);
    return coerce(
        planner, value,
        type_compound(planner->arena, TYPE_ROW, exprs_types(planner->arena, value->args), names.items));
}

// A SELECT of one item and no other clause is that item, so a CASE around it guards it.
static bool is_bare_expression(const Plan *plan) {
    const Plan *input = plan->kind == PLAN_PROJECT ? plan_input(plan) : NULL;
    return input && plan_is_one_empty_row(input) && plan->exprs.count == 1 &&
           !plan->exprs.items[0]->is_volatile;
}

const Expr *analyze_subquery(const ExprContext *context, const Ast *ast, bool null_is_false) {
    Planner *planner = context->planner;
    if (context->in_lambda)
        return fail_null_at(planner->err, ast->position, ERR_NOT_SUPPORTED,
                            "Lambda expression cannot contain subqueries");
    if (!context->subqueries)
        return fail_null_at(planner->err, ast->position, ERR_EXPRESSION_NOT_CONSTANT,
                            "Constant expression cannot contain a subquery");
    const Expr *value = NULL;
    TRY(ast->children.count == 1 || (value = analyze_expr(context, ast_child(ast, 0))));
    Relation rows;
    TRY(analyze_body(planner, context->scope, ast_last_child(ast), &rows));
    if (value)
        return compare_with_rows(context, ast, value, rows, null_is_false);
    if (ast->kind == AST_EXISTS)
        return add_mark(context, ast, JOIN_MARK, plan_keep(planner, rows.plan, (ExprList){0}), (ExprList){0});
    if (rows.fields.count == 1 && is_bare_expression(rows.plan))
        return rows.plan->exprs.items[0];
    const Expr *result = named_value_of_row(planner, rows.fields);
    TRY(result);
    ExprList results = EXPRS(planner->arena, result);
    rows.plan = plan_extend(planner, rows.plan, &results);
    LIST_PUSH(planner->arena, context->subqueries,
              (Subquery){ast, JOIN_SINGLE, .plan = plan_keep(planner, rows.plan, results)});
    return results.items[0];
}

static const Plan *join_subquery(Planner *planner, const Plan *input, Subquery subquery) {
    Arena *arena = planner->arena;
    if (!subquery.plan)
        return plan_project(planner, input, exprs_concat(arena, input->outputs, subquery.conjuncts),
                            exprs_concat(arena, input->outputs, EXPRS(arena, subquery.result)));
    return plan_join(planner, subquery.kind, input, subquery.plan, subquery.conjuncts, subquery.result);
}

const Plan *join_subqueries(Planner *planner, const Plan *input, Subqueries subqueries) {
    FOR_EACH (subquery, subqueries)
        input = join_subquery(planner, input, subquery);
    return input;
}

static ExprList results_of(Arena *arena, Subquery subquery) {
    return subquery.result ? EXPRS(arena, subquery.result) : subquery.plan->outputs;
}

// Each conjunct goes as low as it can, so that a subquery runs for no more rows than it must.
const Plan *filter_with_subqueries(Planner *planner, const Plan *input, ExprList conjuncts,
                                   Subqueries subqueries) {
    for (uint32_t joined = 0; joined < subqueries.count; joined++) {
        ExprSet awaited = expr_set_new(planner->arena);
        for (uint32_t i = joined; i < subqueries.count; i++)
            exprs_collect_columns(&awaited, results_of(planner->arena, subqueries.items[i]));
        ExprList ready = {0}, later = {0};
        FOR_EACH (conjunct, conjuncts) {
            bool waits = expr_uses_any(conjunct, &awaited) || (later.count && conjunct->can_fail);
            LIST_PUSH(planner->arena, waits ? &later : &ready, conjunct);
        }
        input = join_subquery(planner, plan_filter(planner, input, ready), subqueries.items[joined]);
        conjuncts = later;
    }
    return plan_filter(planner, input, conjuncts);
}

// analyze/subquery.c: a subquery in an expression becomes a join, whose right side may read the left one.
// The optimiser removes that dependence.
#include "analyze/scope.h"

static const Expr *add_mark(const ExprContext *context, const Ast *ast, JoinKind kind, const Plan *plan,
                            ExprList conjuncts) {
    const Expr *mark = plan_column(context->planner, "matched", &type_boolean);
    LIST_PUSH(context->planner->arena, context->subqueries, (Subquery){ast, kind, plan, conjuncts, mark});
    return mark;
}

// `test` for any row of `plan`: true if it holds for one, else null if it is null for one, else false.
static const Expr *any_row(const ExprContext *context, const Ast *ast, const Plan *plan, const Expr *test,
                           bool null_is_false) {
    Planner *planner = context->planner;
    Arena *arena = planner->arena;
    if (null_is_false)
        return add_mark(context, ast, JOIN_MARK, plan, EXPRS(arena, test));
    if (test->kind == EXPR_COMPARE && test->compare == COMPARE_EQ &&
        plan_free_columns(planner, plan).list.count == 0)
        return add_mark(context, ast, JOIN_MARK_IN, plan, EXPRS(arena, test));
    Map renamed = {.arena = arena};
    const Plan *copy = plan_copy(planner, plan, &renamed);
    TRY(planner_check_size(planner, ast->position, copy->size, copy->depth));
    const Expr *holds = add_mark(context, ast, JOIN_MARK, plan, EXPRS(arena, test));
    const Expr *unknown = add_mark(context, ast, JOIN_MARK, copy,
                                   EXPRS(arena, expr_is_null(arena, expr_substitute(arena, test, &renamed))));
    return expr_or(
        arena, EXPRS(arena, holds, expr_and(arena, EXPRS(arena, unknown, expr_null(arena, &type_boolean)))));
}

// Whether `column` has two different values. Then even a null differs from some row, as Trino has it.
static const Expr *values_differ(const ExprContext *context, const Ast *ast, const Plan *plan,
                                 const Expr *column) {
    Planner *planner = context->planner;
    Arena *arena = planner->arena;
    Map renamed = {.arena = arena};
    plan = plan_copy(planner, plan, &renamed);
    ExprList args = EXPRS(arena, expr_substitute(arena, column, &renamed)), extremes = {0};
    for (int i = 0; i < 2; i++) {
        const Aggregate *function =
            aggregate_resolve(arena, i ? "max" : "min", &column->type, 1, planner->err);
        TRY(function);
        LIST_PUSH(arena, &extremes,
                  expr_make(arena, (Expr){.kind = EXPR_AGGREGATE,
                                          .type = column->type,
                                          .args = args,
                                          .aggregate.function = function}));
    }
    ExprList results = plan_columns_like(planner, extremes);
    const Expr *differ = expr_compare(arena, COMPARE_NE, results.items[0], results.items[1]);
    return add_mark(context, ast, JOIN_MARK, plan_aggregate(planner, plan, (ExprList){0}, extremes, results),
                    EXPRS(arena, differ));
}

static const Expr *compare_with_rows(const ExprContext *context, const Ast *ast, const Expr *value,
                                     Relation rows, bool null_is_false) {
    Planner *planner = context->planner;
    const Expr *column = rows.fields.items[0].expr;
    if (rows.fields.count != 1 || !type_common(planner->arena, value->type, column->type))
        return fail_null_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                            "Value expression and result of subquery must be of the same type: %s vs %s",
                            value->type->name, rows.fields.count == 1 ? column->type->name : "a row");
    if (value->is_volatile) {
        const Expr *operand = plan_column(planner, NULL, value->type);
        LIST_PUSH(planner->arena, context->subqueries,
                  (Subquery){.ast = ast, .conjuncts = EXPRS(planner->arena, value), .result = operand});
        value = operand;
    }
    AstOp op = ast->kind == AST_IN_QUERY ? AST_EQUAL : ast->op;
    bool all = ast->flags & AST_ALL; // no row for which it does not hold
    const Expr *test =
        analyze_comparison(planner, ast, all && op == AST_NOT_EQUAL ? AST_EQUAL : op, value, column);
    TRY(test);
    const Expr *differ = NULL;
    TRY(op != (all ? AST_EQUAL : AST_NOT_EQUAL) ||
        (differ = values_differ(context, ast, rows.plan, test->args.items[1])));
    if (all && op != AST_NOT_EQUAL)
        test = expr_not(planner->arena, test);
    const Expr *any = any_row(context, ast, rows.plan, test, null_is_false && !all);
    TRY(any);
    any = differ ? expr_or(planner->arena, EXPRS(planner->arena, differ, any)) : any;
    return all ? expr_not(planner->arena, any) : any;
}

// A SELECT of one item and no other clause is that item, so a CASE around it guards it.
static bool is_bare_expression(const Plan *plan) {
    const Plan *input = plan->kind == PLAN_PROJECT ? plan_input(plan) : NULL;
    return input && input->kind == PLAN_VALUES && input->row_count == 1 && input->outputs.count == 0 &&
           plan->exprs.count == 1 && !plan->exprs.items[0]->is_volatile;
}

const Expr *analyze_subquery(const ExprContext *context, const Ast *ast, bool null_is_false) {
    Planner *planner = context->planner;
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
    if (rows.fields.count != 1)
        return fail_null_at(planner->err, ast->position, ERR_NOT_SUPPORTED,
                            "A subquery with several columns gives a row, which is not supported yet");
    if (is_bare_expression(rows.plan))
        return rows.plan->exprs.items[0];
    const Expr *result = rows.fields.items[0].expr;
    LIST_PUSH(
        planner->arena, context->subqueries,
        (Subquery){
            ast, JOIN_SINGLE, plan_keep(planner, rows.plan, EXPRS(planner->arena, result)), {0}, result});
    return result;
}

static const Plan *join_subquery(Planner *planner, const Plan *input, Subquery subquery) {
    Arena *arena = planner->arena;
    if (!subquery.plan)
        return plan_project(planner, input, exprs_concat(arena, input->outputs, subquery.conjuncts),
                            exprs_concat(arena, input->outputs, EXPRS(arena, subquery.result)));
    return plan_join(planner, subquery.kind, input, subquery.plan, subquery.conjuncts,
                     subquery.kind == JOIN_SINGLE ? NULL : subquery.result);
}

const Plan *join_subqueries(Planner *planner, const Plan *input, Subqueries subqueries) {
    FOR_EACH (subquery, subqueries)
        input = join_subquery(planner, input, subquery);
    return input;
}

// Each conjunct goes as low as it can, so that a subquery runs for no more rows than it must.
const Plan *filter_with_subqueries(Planner *planner, const Plan *input, ExprList conjuncts,
                                   Subqueries subqueries) {
    for (uint32_t joined = 0; joined < subqueries.count; joined++) {
        ExprSet awaited = expr_set_new(planner->arena);
        for (uint32_t i = joined; i < subqueries.count; i++)
            expr_set_add(&awaited, subqueries.items[i].result);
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

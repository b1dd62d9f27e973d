// optimize/selectivity.c: the share of rows that pass a condition. Values are taken to be spread evenly, and
// columns to be independent.
#include "optimize/estimate.h"

#include <math.h>

static const double unknown_equality = 0.05, unknown_range = 0.33, unknown_pattern = 0.1,
                    unknown_condition = 0.5;

bool estimate_number(const Type *type, Value value, double *out) {
    if (value.is_null || type->layout == LAYOUT_STR)
        return false;
    *out = type_is_float(type) ? value.number : (double)value.integer;
    return isfinite(*out);
}

static bool tests_constants(const Expr *conjunct) {
    return conjunct->kind == EXPR_IN ||
           (conjunct->kind == EXPR_COMPARE && conjunct->args.items[1]->kind == EXPR_CONSTANT);
}

// The share of the column's values that pass; the column becomes what passes.
static double apply(ColumnEstimate *column, const Expr *conjunct) {
    double points = conjunct->args.count - 1, bound, share;
    const Expr *constant = conjunct->args.items[1];
    if (conjunct->kind == EXPR_IN || expr_equates(conjunct) || conjunct->compare == COMPARE_NE) {
        share = MIN(1, points * (column->domain_known
                                     ? 1 / column->domain
                                     : MAX(unknown_equality / sqrt(points), 1 / column->domain)));
        if (conjunct->kind == EXPR_COMPARE && conjunct->compare == COMPARE_NE)
            return MAX(1 - share, 0.01);
        column->domain = MIN(column->domain, points);
        column->domain_known = true;
        column->has_range = false;
        return share;
    }
    if (column->has_range && estimate_number(constant->type, constant->value, &bound)) {
        double step = type_is_float(constant->type) ? 0 : 1, before = column->max - column->min + step;
        if (conjunct->compare == COMPARE_LT || conjunct->compare == COMPARE_LE)
            column->max =
                MAX(column->min, MIN(column->max, bound - (conjunct->compare == COMPARE_LT) * step));
        else
            column->min =
                MIN(column->max, MAX(column->min, bound + (conjunct->compare == COMPARE_GT) * step));
        share = before > 0 ? MAX((column->max - column->min + step) / before, 1e-6) : 1;
    } else {
        share = unknown_range;
    }
    column->domain = MAX(1, column->domain * share);
    return share;
}

void estimate_narrow(ColumnEstimate *column, const Expr *expr, ExprList conjuncts) {
    FOR_EACH (conjunct, conjuncts) {
        if (tests_constants(conjunct) && expr_equal(conjunct->args.items[0], expr)) {
            apply(column, conjunct);
            column->null_fraction = 0;
        }
    }
}

static double selectivity_of(Estimator *estimator, const Expr *expr) {
    const Expr *first = expr->args.count ? expr->args.items[0] : NULL;
    if (expr_is_call(expr, "$fence"))
        return 1;
    switch (expr->kind) {
    case EXPR_CONSTANT: return expr_is_boolean(expr, true);
    case EXPR_AND: return estimate_selectivity(estimator, expr->args);
    case EXPR_OR: {
        double none = 1;
        for (uint32_t i = 0; i < expr->args.count; i++)
            none *= 1 - estimate_selectivity(estimator, exprs_slice(expr->args, i, 1));
        return 1 - none;
    }
    case EXPR_NOT: return MAX(0.01, 1 - estimate_selectivity(estimator, expr->args));
    case EXPR_HINT: return estimate_selectivity(estimator, expr->args);
    case EXPR_IS_NULL: return MAX(0.01, estimate_expr(estimator, first).null_fraction);
    case EXPR_COMPARE: {
        const Expr *second = expr->args.items[1];
        if (!expr_equates(expr))
            return expr->compare == COMPARE_NE ? 1 - unknown_equality : unknown_condition;
        double a = estimate_key_domain(estimator, first, second),
               b = estimate_key_domain(estimator, second, first);
        return 1 / MAX(a, b);
    }
    case EXPR_CALL: return first && first->type->layout == LAYOUT_STR ? unknown_pattern : unknown_condition;
    default: return unknown_condition;
    }
}

double estimate_selectivity(Estimator *estimator, ExprList conjuncts) {
    Arena *arena = estimator->planner->arena;
    ExprSet tested = expr_set_new(arena);
    LIST(ColumnEstimate)
    columns = {0}; // what is left of each tested expression, so that two bounds make a range
    double share = 1;
    FOR_EACH (conjunct, conjuncts) {
        if (!tests_constants(conjunct)) {
            share *= selectivity_of(estimator, conjunct);
            continue;
        }
        uint32_t at = expr_set_add(&tested, conjunct->args.items[0]);
        if (at == columns.count) {
            LIST_PUSH(arena, &columns, estimate_expr(estimator, conjunct->args.items[0]));
            share *= MAX(0.01, 1 - columns.items[at].null_fraction);
        }
        share *= apply(&columns.items[at], conjunct);
    }
    return share;
}

// optimize/estimate.h: how many rows a plan gives, and what its columns hold.
// A table whose statistics cannot be read counts as unknown here, and fails when it is scanned.
#pragma once
#include "plan/plan.h"

// A column where it is defined. Filters on other columns and joins do not change it: of n rows, at most
// MIN(n, domain) differ.
typedef struct ColumnEstimate {
    double domain; // how many values it draws from
    bool domain_known, has_range;
    bool is_unique; // in its table: there are just as many rows as numbers in its range
    double min, max;
    double null_fraction, size_bytes;
} ColumnEstimate;

typedef struct Estimator {
    Planner *planner;
    Map rows;           // by node
    Map definitions;    // by column id
    bool takes_samples; // of large tables; worth it only where joins are ordered
} Estimator;

static inline Estimator estimator_new(Planner *planner) {
    return (Estimator){planner, {.arena = planner->arena}, {.arena = planner->arena}, false};
}
double estimate_rows(Estimator *estimator, const Plan *plan);

// These take expressions over plans whose rows have been estimated.
ColumnEstimate estimate_expr(Estimator *estimator, const Expr *expr);
double estimate_selectivity(Estimator *estimator, ExprList conjuncts);
// The domain of `key` where it is equated with `other`.
double estimate_key_domain(Estimator *estimator, const Expr *key, const Expr *other);
// The rows of the table or groups that `column` comes from, before any filter.
double estimate_source_rows(Estimator *estimator, const Expr *column);
// The share of rows whose `key` is among those of `rows` other rows.
double estimate_match_fraction(Estimator *estimator, const Expr *key, const Expr *other, double rows);
double estimate_row_bytes(Estimator *estimator, const Plan *plan);
// Whether running the plan again gives the same rows, for less than keeping them would cost.
bool estimate_cheap_to_repeat(Planner *planner, const Plan *plan);

// optimize/selectivity.c. Narrows `column` to what passes those conjuncts that compare `expr` with constants.
void estimate_narrow(ColumnEstimate *column, const Expr *expr, ExprList conjuncts);
// A value on the scale of ColumnEstimate's range; false for text.
bool estimate_number(const Type *type, Value value, double *out);

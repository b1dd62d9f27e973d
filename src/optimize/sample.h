// optimize/sample.h: what a few pages from all over a table say, where assuming an even spread could cost
// much. Only local tables are sampled. What most of the pages agree on counts, so rows that are clustered
// mislead nobody.
#pragma once
#include "plan/plan.h"

// The share of the scan's rows that pass its conjuncts, or zero if there is no telling.
double sample_selectivity(Planner *planner, const Plan *scan);
// The values of `column` that at least `share` of its table's rows have. None if it is not a column of a
// table.
HotKeys sample_hot_keys(Planner *planner, const Plan *plan, const Expr *column, double share);

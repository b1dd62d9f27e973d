// optimize/properties.h: what is certain about a plan's rows.
#pragma once
#include "plan/plan.h"

bool plan_has_exactly_one_row(const Plan *plan);
// Whether no two rows agree in all of `columns`. With no columns: whether there is at most one row.
bool plan_is_unique_on(Arena *arena, const Plan *plan, ExprList columns);
// Whether the call, of at most one flat argument, passes over nulls, minds no order and cannot fail on a row.
bool aggregate_is_plain(const Expr *aggregate);

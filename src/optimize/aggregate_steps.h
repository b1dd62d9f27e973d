// optimize/aggregate_steps.h: one aggregation as several nodes. No rule or pass that prunes can follow.
#pragma once
#include "plan/plan.h"

ExprList intermediate_columns(Planner *planner, ExprList aggregates); // new ones
// `aggregates` are those of the whole. After the first step, `input` gives just the keys and the
// intermediates.
const Plan *plan_aggregate_step(Planner *planner, AggregateStep step, const Plan *input, ExprList keys,
                                ExprList aggregates, ExprList results);

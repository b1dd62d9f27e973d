// optimize/passes.h: the passes over a whole plan. Each gives NULL if it fails.
// A pass may reorder or add to a plan's outputs.
#pragma once
#include "plan/plan.h"

// These three handle the shared plans themselves; the rest are run on each one.
const Plan *inline_shared(Planner *planner, const Plan *plan);
const Plan *prune_columns(Planner *planner, const Plan *plan);
const Plan *push_predicates(Planner *planner, const Plan *plan);

const Plan *decorrelate(Planner *planner, const Plan *plan);
const Plan *apply_rules(Planner *planner, const Plan *plan);
const Plan *share_repeats(Planner *planner, const Plan *plan);
const Plan *window_as_join(Planner *planner, const Plan *plan);
const Plan *transfer_ranges(Planner *planner, const Plan *plan);
const Plan *order_joins(Planner *planner, const Plan *plan);
const Plan *delegate_early(Planner *planner, const Plan *plan);
const Plan *delegate_late(Planner *planner, const Plan *plan);
const Plan *fetch_late(Planner *planner, const Plan *plan);
const Plan *split_row_keys(Planner *planner, const Plan *plan);
const Plan *prune_fields(Planner *planner, const Plan *plan);
const Plan *aggregate_early(Planner *planner, const Plan *plan);
const Plan *place_join_filters(Planner *planner, const Plan *plan);

// The plan without join filters, and with the sides of `join` exchanged if it has that node.
const Plan *flip_join(Planner *planner, const Plan *plan, const Plan *join);

// Whether the session has turned the rule or pass off.
bool optimizer_is_disabled(const Planner *planner, const char *name);
bool rule_exists(const char *name);

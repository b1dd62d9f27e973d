// optimize/optimize.h: from the analyzer's plan to the one that runs.
#pragma once
#include "plan/plan.h"

// The result has the same outputs, in the same order.
MUST_USE const Plan *optimize(Planner *planner, const Plan *plan);
// Whether `disabled_optimizers` may name this rule or pass.
bool optimizer_exists(const char *name);
// The same with every pass, whatever the session has turned off: for a plan that only its source can run.
MUST_USE const Plan *optimize_for_delegate(Planner *planner, const Plan *plan);
// An optimised plan once more, after `join` has passed its `most_build_rows`.
MUST_USE const Plan *optimize_again(Planner *planner, const Plan *plan, const Plan *join);

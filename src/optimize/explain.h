// optimize/explain.h: a plan as text, with its estimates and the tables that it reads and writes.
#pragma once
#include "plan/plan.h"

// Appends what was measured for `node`, on one line; or nothing.
typedef void PlanAnnotator(void *context, const Plan *node, TextBuffer *out);

// `annotate` may be NULL.
MUST_USE const char *explain_plan(Planner *planner, const Plan *plan, PlanAnnotator *annotate, void *context);

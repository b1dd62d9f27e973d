// plan/shape.h: whether a node or expression from another process has the parts that its kind calls for.
// Its inputs and arguments have been checked already. Neither their types nor their columns are.
#pragma once
#include "plan/plan.h"

bool expr_has_shape(const Expr *expr);
bool plan_has_shape(const Plan *node);

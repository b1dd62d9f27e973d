// analyze/view.h: views, whose queries are parsed and analysed anew wherever they are read.
#pragma once
#include "analyze/analyze.h"

// The plan gives the view's columns with their stored types. Errors are blamed on `position`.
MUST_USE bool analyze_view(Planner *planner, const Table *view, SourcePos position, QueryPlan *out);
// The query of a view that is about to take `name`, and so must not read it.
MUST_USE bool analyze_new_view(Planner *planner, TableName name, const Ast *query, QueryPlan *out);

// analyze/write.h: the columns of new tables, and the plans of statements that write rows.
#pragma once
#include "analyze/analyze.h"

// The columns that CREATE TABLE lists.
MUST_USE bool analyze_column_definitions(Planner *planner, const Ast *create, ColumnDefs *out);
// The columns that CREATE TABLE AS takes from its query and its aliases.
MUST_USE bool analyze_derived_columns(Planner *planner, const Ast *create, const QueryPlan *query,
                                      ColumnDefs *out);
// No connector has properties yet, so any is an error. `owner` is "schema", "table" or "column".
MUST_USE bool analyze_no_properties(Planner *planner, const Ast *properties, const char *catalog,
                                    const char *owner, ErrorCode code);
// Converts the query's rows to the table's columns by the rules of assignment, and writes them.
MUST_USE const Plan *analyze_insert(Planner *planner, const Ast *insert, TableWrite *write);

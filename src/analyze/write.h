// analyze/write.h: the columns of new tables, and the plans of statements that write rows.
#pragma once
#include "analyze/analyze.h"

MUST_USE const Type *analyze_column_type(Planner *planner, const Ast *ast, const char *column,
                                         SourcePos position);
// An AST_COLUMN, which is named by the last part of its name.
MUST_USE bool analyze_column_definition(Planner *planner, const Ast *definition, const char *catalog,
                                        ColumnDef *out);
// The columns that CREATE TABLE lists.
MUST_USE bool analyze_column_definitions(Planner *planner, const Ast *create, const char *catalog,
                                         ColumnDefs *out);
// The columns that CREATE TABLE AS or CREATE VIEW takes from its query and its aliases.
MUST_USE bool analyze_derived_columns(Planner *planner, const Ast *create, const QueryPlan *query,
                                      ColumnDefs *out);
// No connector has properties yet, so any is an error. `owner` is "schema", "table" or the like.
MUST_USE bool analyze_no_properties(Planner *planner, const Ast *properties, const char *catalog,
                                    const char *owner, ErrorCode code);
// Converts values to the table's columns by the rules of assignment, and writes them. `given` has an
// expression over `input` for each column, or NULL for a null.
MUST_USE const Plan *analyze_assignments(Planner *planner, const Plan *input, const Expr *const *given,
                                         TableWrite *write);
MUST_USE const Plan *analyze_insert(Planner *planner, const Ast *insert, TableWrite *write);

// A row's fields as columns, whose names may be NULL; and a row of such columns, which is null where `row`
// is.
MUST_USE bool analyze_row_columns(Planner *planner, const Expr *row, ColumnDefs *columns, ExprList *values);
MUST_USE const Expr *analyze_changed_row(Planner *planner, const Expr *row, ColumnDefs columns,
                                         ExprList values);

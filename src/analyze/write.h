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
// For what has no properties, so that any is an error. `owner` is "schema", "table" or the like.
MUST_USE bool analyze_no_properties(Planner *planner, const Ast *properties, const char *catalog,
                                    const char *owner, ErrorCode code);
// Converts values to the table's columns by the rules of assignment, and writes them. `given` has an
// expression over `input` for each column, or NULL for a null.
MUST_USE const Plan *analyze_assignments(Planner *planner, const Plan *input, const Expr *const *given,
                                         TableWrite *write);
MUST_USE const Plan *analyze_insert(Planner *planner, const Ast *insert, const Table *table,
                                    TableWrite *write);

// Whether assignment converts between the two.
bool type_is_assignable(Arena *arena, const Type *from, const Type *to);

// analyze/change.c. DELETE, TRUNCATE, UPDATE or MERGE, for a write from begin_change().
MUST_USE const Plan *analyze_change(Planner *planner, const Ast *change, Table *table, TableWrite *write);
// Only the rows that a DELETE or TRUNCATE is about.
MUST_USE const Plan *analyze_deleted_rows(Planner *planner, const Ast *deletion, Table *table);
// All that begin_execute() asks to be written again.
MUST_USE const Plan *analyze_rewrite(Planner *planner, TableWrite *write);
// A WHERE clause on the table, as a scan of all its columns that can be pruned.
MUST_USE const Scan *analyze_file_filter(Planner *planner, const Ast *where, Table *table);

// A row's fields as columns, whose names may be NULL; and a row of such columns, which is null where `row`
// is.
MUST_USE bool analyze_row_columns(Planner *planner, const Expr *row, ColumnDefs *columns, ExprList *values);
MUST_USE const Expr *analyze_changed_row(Planner *planner, const Expr *row, ColumnDefs columns,
                                         ExprList values);

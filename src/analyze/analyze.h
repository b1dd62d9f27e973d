// analyze/analyze.h: from a syntax tree to a logical plan, with Trino's scopes, types and errors.
#pragma once
#include "plan/plan.h"
#include "sql/ast.h"

typedef struct QueryPlan {
    const Plan *plan; // its outputs are the query's columns, in order
    NameList names;   // as written; NULL for a column without a name
} QueryPlan;

MUST_USE bool analyze_query(Planner *planner, const Ast *query, QueryPlan *out);
// An expression that reads no table, such as the value of a session property. It is not evaluated.
MUST_USE const Expr *analyze_constant(Planner *planner, const Ast *expression);
MUST_USE bool evaluate_constant(Planner *planner, const Ast *expression, const Type **type,
                                Value *out); // and evaluates it
// Of AST_PROPERTY or named AST_ARGUMENT nodes. `code` is for one that is given twice, or has no name.
MUST_USE bool analyze_options(Planner *planner, AstList items, ErrorCode code, Options *out);
MUST_USE const Type *analyze_type(Planner *planner, const Ast *type);
// Completes a dotted name from the session, in lower case.
MUST_USE bool analyze_table_name(Planner *planner, const Ast *name, TableName *out);
// Fails with CATALOG_NOT_FOUND, SCHEMA_NOT_FOUND or TABLE_NOT_FOUND.
MUST_USE Table *analyze_table(Planner *planner, TableName name, SourcePos position);
// Adds to the planner's error what the last part of `name` may misspell; later parts are NULL. Returns false.
bool suggest_name(Planner *planner, TableName name);

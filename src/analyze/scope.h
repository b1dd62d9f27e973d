// analyze/scope.h: what names mean at one place in a query, and the calls between this folder's files.
#pragma once
#include "analyze/analyze.h"

// A column as a query can name it.
typedef struct Field {
    const char *name;    // in lower case; NULL if it has none
    const char *display; // as written
    TableName relation;  // an alias has only `table`
    const Expr *expr;    // NULL for a column of a type that the engine lacks, named by `foreign_type`
    const char *foreign_type;
    bool hidden;
} Field;
typedef LIST(Field) Fields;

typedef struct Relation {
    const Plan *plan; // may give more columns than the fields name
    Fields fields;
} Relation;

typedef struct NamedQuery {
    Relation relation;
    SharedPlan *shared; // NULL if it is correlated, and so is copied to each use
} NamedQuery;

typedef struct Scope {
    const struct Scope *parent;
    Fields fields;
    Map *named_queries; // of a WITH clause, by the hash of the name; or NULL
    Map *index;         // of many fields, by the hash of the name; or NULL
} Scope;

const Scope *scope_new(Planner *planner, const Scope *parent, Fields fields);
MUST_USE const Field *scope_resolve(Planner *planner, const Scope *scope, const Ast *name);
// Whether the first `count` parts of `name` name the field's relation.
bool field_has_prefix(const Field *field, const Ast *name, uint32_t count);
// The field's column; NOT_SUPPORTED for a foreign type.
MUST_USE const Expr *field_expr(Planner *planner, const Field *field, SourcePos position);
ExprList fields_exprs(Arena *arena, Fields fields);
Fields fields_concat(Arena *arena, Fields first, Fields second);

// A subquery that an expression reads through a column, to be joined to the rows that the expression is for.
typedef struct Subquery {
    const Ast *ast;
    JoinKind kind;
    const Plan *plan; // NULL for a volatile operand, the one conjunct, which is computed once for each row
    ExprList conjuncts;
    const Expr *result; // the mark or the operand; NULL for JOIN_SINGLE, whose plan gives the results
} Subquery;
typedef LIST(Subquery) Subqueries;

// What one SELECT aggregates. Its expressions read the aggregates' results through columns.
typedef struct Aggregation {
    const Scope *source;
    ExprSet calls;
    ExprList results;
    Subqueries subqueries; // in keys and arguments
    Map keys;              // GROUP BY expressions that a second analysis would not repeat, by ast_hash()
} Aggregation;

typedef struct ExprContext {
    Planner *planner;
    const Scope *scope;
    Subqueries *subqueries;   // NULL where there can be none
    Aggregation *aggregation; // NULL where there can be none; `clause` then names the place
    const char *clause;
    const Ast *enclosing_aggregate;
} ExprContext;

// analyze/expression.c
MUST_USE const Expr *analyze_expr(const ExprContext *context, const Ast *ast);
// A condition of WHERE, HAVING or ON, where null is as good as false.
MUST_USE bool analyze_condition(const ExprContext *context, const Ast *ast, ExprList *conjuncts);
MUST_USE const Expr *coerce(Planner *planner, const Expr *expr, const Type *type);
// Coerces both sides to their common type. `ast` is blamed.
MUST_USE const Expr *analyze_comparison(Planner *planner, const Ast *ast, AstOp op, const Expr *left,
                                        const Expr *right);
// The form in which a value is compared: see type_has_key_form().
MUST_USE const Expr *key_form(Planner *planner, const Expr *expr);
// The form in which it is ordered: a char has its trailing spaces there.
MUST_USE const Expr *order_form(Planner *planner, const Expr *expr);
// Gives the error that a call left without a position one, and returns NULL.
void *blame(Planner *planner, const Ast *ast);

// analyze/call.c
MUST_USE const Expr *analyze_call(const ExprContext *context, const Ast *call);
MUST_USE const Expr *call_function(Planner *planner, const Ast *ast, const char *name, ExprList args);

// analyze/literal.c
MUST_USE const Expr *analyze_literal(Planner *planner, const Ast *literal);

// analyze/subquery.c
MUST_USE const Expr *analyze_subquery(const ExprContext *context, const Ast *ast, bool null_is_false);
const Plan *join_subqueries(Planner *planner, const Plan *input, Subqueries subqueries);
const Plan *filter_with_subqueries(Planner *planner, const Plan *input, ExprList conjuncts,
                                   Subqueries subqueries);

// analyze/aggregation.c
void aggregation_remember_key(Planner *planner, Aggregation *aggregation, const Ast *ast, const Expr *key);
const Expr *aggregation_known_key(const Aggregation *aggregation, const Ast *ast);
// Groups by any expressions. `*keys` becomes the columns that hold them.
MUST_USE const Plan *group_by(Planner *planner, const Plan *input, ExprList *keys, ExprList aggregates,
                              ExprList results);

// The step from a SELECT's source rows to its groups.
typedef struct Grouping {
    Planner *planner;
    ExprSet source, keys;
    ExprList key_columns;
} Grouping;
// The same value in terms of the groups; EXPRESSION_NOT_AGGREGATE if there is none.
MUST_USE const Expr *grouping_rewrite(const Grouping *grouping, const Expr *expr, const Ast *ast);
MUST_USE bool grouping_rewrite_subqueries(const Grouping *grouping, Subqueries subqueries);

// analyze/query.c, select.c, relation.c, join.c
MUST_USE bool analyze_body(Planner *planner, const Scope *scope, const Ast *body, Relation *out);
const NamedQuery *scope_named_query(const Scope *scope, const char *name);
// `query` is the AST_QUERY whose body it is, for its ORDER BY, OFFSET and LIMIT; or NULL.
MUST_USE bool analyze_select(Planner *planner, const Scope *scope, const Ast *select, const Ast *query,
                             Relation *out);
MUST_USE bool analyze_relation(Planner *planner, const Scope *scope, const Scope *lateral, const Ast *ast,
                               Relation *out);
MUST_USE bool analyze_join(Planner *planner, const Scope *scope, const Scope *lateral, const Ast *join,
                           Relation *out);
// Gives the fields the names of a list of identifiers.
void fields_rename(Planner *planner, Fields *fields, const Ast *identifiers);

// analyze/table.c
MUST_USE bool analyze_stored_relation(Planner *planner, const Ast *name, Relation *out); // a table or a view
MUST_USE bool analyze_files(Planner *planner, const Ast *files, Relation *out);

// analyze/order.c
MUST_USE bool analyze_sort_keys(const ExprContext *context, const Ast *query, Fields outputs, ExprList *keys);
// `keys` are columns of `input`.
MUST_USE const Plan *order_and_limit(Planner *planner, const Plan *input, const Ast *query, ExprList keys);

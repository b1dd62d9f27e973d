// analyze/scope.h: what names mean at one place in a query, and the calls between this folder's files.
#pragma once
#include "analyze/analyze.h"

// A column that the access rules keep from a query. An UPDATE still writes its value back.
typedef struct Withheld {
    TableName table;
    const char *column;
    const Expr *expr;
} Withheld;

// A column as a query can name it.
typedef struct Field {
    const char *name;    // in lower case; NULL if it has none
    const char *display; // as written
    TableName relation;  // an alias has only `table`
    const Expr *expr;    // NULL for a column of a type that the engine lacks, named by `foreign_type`
    const char *foreign_type;
    bool hidden;
    const Withheld *withheld; // or NULL; if set, `expr` is NULL
} Field;
typedef LIST(Field) Fields;

typedef struct Relation {
    const Plan *plan; // may give more columns than the fields name
    Fields fields;
} Relation;

typedef struct NamedQuery {
    Relation relation;
    SharedPlan
        *shared; // NULL if it is correlated, or the last round of a recursion; it is then copied to each use
} NamedQuery;

typedef struct Scope {
    const struct Scope *parent;
    Fields fields;
    Map *named_queries; // of a WITH clause, by the hash of the name; or NULL
    Map *index;         // of many fields, by the hash of the name; or NULL
} Scope;

const Scope *scope_new(Planner *planner, const Scope *parent, Fields fields);
// The field that the first `count` parts of `name` name, or NULL. Fails if there are several.
MUST_USE bool scope_find(Planner *planner, const Scope *scope, const Ast *name, uint32_t count,
                         const Field **out);
// Always fails, with COLUMN_NOT_FOUND.
void *fail_unresolved(Planner *planner, const Scope *scope, const Ast *name);
MUST_USE const Field *scope_resolve(Planner *planner, const Scope *scope, const Ast *name);
// Whether the first `count` parts of `name` name the field's relation.
bool field_has_prefix(const Field *field, const Ast *name, uint32_t count);
// The field's column; NOT_SUPPORTED for a foreign type, and PERMISSION_DENIED if it is withheld.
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

typedef struct GroupingCall {
    const Ast *ast;
    ExprList args;
    const Expr *result;
} GroupingCall;

// What one SELECT aggregates. Its expressions read the aggregates' results through columns.
typedef struct Aggregation {
    const Scope *source;
    ExprSet calls;
    ExprList results;
    Subqueries subqueries; // in keys and arguments
    LIST(GroupingCall) groupings;
    Map keys; // GROUP BY expressions that a second analysis would not repeat, by ast_hash()
} Aggregation;

// A call with OVER, which its SELECT reads through a column.
typedef struct WindowUse {
    const Ast *ast;
    ExprList keys; // first those that partition
    uint32_t partition_count;
    const SortOrder *orders;
    const Expr *call, *result;
    uint32_t subquery_count; // how many of the SELECT's it may read
} WindowUse;

// A row pattern, and the rows that it is for.
typedef struct PatternUse {
    const Ast *ast; // of a window, as is `scope`
    const Scope *scope;
    ExprList keys;
    uint32_t partition_count;
    const SortOrder *orders;
    const struct RowPattern *pattern;
    ExprList sources, added;
    Subqueries subqueries;
} PatternUse;

typedef struct Windows {
    AstList named; // each has what it takes from its base
    LIST(WindowUse) uses;
    LIST(const PatternUse *) patterns; // they are matched before any call is made
} Windows;

// The select list, for names that nothing else explains.
typedef struct Aliases {
    const Fields *outputs;
    const AstList *asts;
} Aliases;

typedef struct ExprContext {
    Planner *planner;
    const Scope *scope;
    Subqueries *subqueries;             // NULL where there can be none
    Aggregation *aggregation;           // NULL where there can be none; `clause` then names the place
    Windows *windows;                   // likewise
    const Aliases *aliases;             // or NULL
    const struct PatternScope *pattern; // in MEASURES and DEFINE
    const char *clause;
    const Ast *enclosing_aggregate;
    bool in_lambda;
    bool nests_windows; // a window here would be inside another, an aggregate or HAVING
} ExprContext;

// analyze/expression.c
MUST_USE const Expr *analyze_expr(const ExprContext *context, const Ast *ast);
// A condition of WHERE, HAVING or ON, where null is as good as false.
MUST_USE bool analyze_condition(const ExprContext *context, const Ast *ast, ExprList *conjuncts);
MUST_USE const Expr *coerce(Planner *planner, const Expr *expr, const Type *type);
MUST_USE bool analyze_all(const ExprContext *context, AstList asts, ExprList *out);
// Coerces the expressions, in place, to their common type. `asts` has one for each, to blame.
MUST_USE bool unify(Planner *planner, ExprList exprs, AstList asts, const char *what);
// Gives the error that a call left without a position one, and returns NULL.
void *blame(Planner *planner, const Ast *ast);

// analyze/comparison.c
CompareOp compare_op_of(AstOp op);
// Coerces both sides to their common type. `ast` is blamed.
MUST_USE const Expr *analyze_comparison(Planner *planner, const Ast *ast, AstOp op, const Expr *left,
                                        const Expr *right);
MUST_USE const Expr *analyze_in_list(Planner *planner, const Ast *ast, ExprList args);
// A test that is true for the same rows, and that joins and scans can use; it may be null where that was
// false.
MUST_USE const Expr *as_condition(Planner *planner, const Expr *test);
// The form in which a value is grouped: see type_has_key_form().
MUST_USE const Expr *key_form(Planner *planner, const Expr *expr);
// The form in which it is sorted: a char has its trailing spaces there.
MUST_USE const Expr *order_form(Planner *planner, const Expr *expr);
// The same for an item of ORDER BY. As in Trino, NULLS FIRST makes NaN the least number, not the greatest.
MUST_USE const Expr *sort_form(Planner *planner, const Expr *expr, SortOrder order);
// TYPE_MISMATCH unless the type has equality, or an order. `place` is the clause that needs it.
MUST_USE bool check_comparable(Planner *planner, const Ast *ast, const Type *type, const char *place);
MUST_USE bool check_orderable(Planner *planner, const Ast *ast, const Type *type, const char *place);

// analyze/nested.c
MUST_USE const Expr *analyze_name(const ExprContext *context, const Ast *name);
// AST_ARRAY, AST_ROW, AST_SUBSCRIPT or AST_FIELD.
MUST_USE const Expr *analyze_nested(const ExprContext *context, const Ast *ast);
MUST_USE const Expr *row_of(Planner *planner, ExprList fields);
// Of a row's fields, each with its name if it has one.
MUST_USE bool add_row_fields(Planner *planner, const Expr *row, Fields *fields);
MUST_USE const Expr *row_field(Planner *planner, const Expr *row, uint32_t index);

// analyze/call.c
// A value of `type` that is an error wherever it is computed.
MUST_USE const Expr *failure_of(Planner *planner, const Type *type, ErrorCode code, const char *message);
// Resolves one of the engine's own functions for arguments that have its types.
MUST_USE const Expr *call_operator(Planner *planner, const char *name, ExprList args);
MUST_USE bool analyze_arguments(const ExprContext *context, const Ast *call, ExprList *args);
MUST_USE const Expr *analyze_call(const ExprContext *context, const Ast *call);
MUST_USE const Expr *call_function(Planner *planner, const Ast *ast, const char *name, ExprList args);

MUST_USE bool coerce_arguments(Planner *planner, ExprList *args, const Type *const *types);

// analyze/aggregate_call.c
// An EXPR_AGGREGATE whose arguments are analysed in `context`.
MUST_USE const Expr *bind_aggregate(const ExprContext *context, const Ast *call);
// Adds it to the context's aggregation, and gives the column of its result.
MUST_USE const Expr *analyze_aggregate(const ExprContext *context, const Ast *call);
// For an aggregate, a window function or GROUPING where there can be none.
void *fail_misplaced(const ExprContext *context, const Ast *call);

// analyze/json.c
MUST_USE const Expr *analyze_json(const ExprContext *context, const Ast *ast);
// What CAST(value AS type) reads. As in Trino, an array, map or row is read straight from a column's text,
// without the json_parse() around it.
MUST_USE const Expr *skip_json_parse(Planner *planner, const Expr *value, const Type *type);

// analyze/literal.c
MUST_USE bool check_type_size(Planner *planner, const Ast *ast, const Type *type);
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

// analyze/grouping_sets.c
// What GROUP BY lists. Each set has a flag for each key.
typedef struct GroupingSets {
    ExprSet keys;
    LIST(const bool *) sets;
} GroupingSets;

// `keys_of` has the analysed keys of the clause's children: for a set, those of all its lists, one after
// another.
MUST_USE bool grouping_sets_of(Planner *planner, const Ast *clause, const ExprList *keys_of,
                               GroupingSets *out);
MUST_USE const Expr *analyze_grouping(const ExprContext *context, const Ast *ast);
// `*key_columns` gets the columns that hold the keys, or null where a set lacks one.
MUST_USE const Plan *group_by_sets(Planner *planner, const Plan *input, const GroupingSets *sets,
                                   const Aggregation *aggregation, ExprList *key_columns);

// analyze/window.c
MUST_USE bool analyze_window_clause(const ExprContext *context, const Ast *clause);
MUST_USE const Expr *analyze_window_call(const ExprContext *context, const Ast *call); // or an AST_MEASURE
// Gives the keys, and an EXPR_WINDOW that lacks its call.
MUST_USE bool analyze_specification(const ExprContext *context, const Ast *window, WindowUse *use, Expr *out);
// Adds to `*keys`, which are columns, one that numbers the rows that are equal in them.
MUST_USE const Plan *number_equal_rows(Planner *planner, const Plan *input, ExprList *keys);
// Adds the windows' results and the subqueries', each once what it reads is there.
const Plan *join_windows(Planner *planner, const Plan *input, const Windows *windows, Subqueries subqueries);

// analyze/pattern.c, pattern_expression.c
MUST_USE bool analyze_match_recognize(Planner *planner, const Scope *scope, const Scope *lateral,
                                      const Ast *ast, Relation *out);
// NESTED_ROW_PATTERN_RECOGNITION if there is one in `ast`.
MUST_USE bool forbid_row_patterns(Planner *planner, const Ast *ast, const char *place);
// Whether the node has a meaning only in a row pattern, or is in one and has another meaning there.
bool is_pattern_syntax(const ExprContext *context, const Ast *ast);
MUST_USE const Expr *analyze_pattern_syntax(const ExprContext *context, const Ast *ast);

// analyze/pattern_window.c. The context is that inside the window.
static inline const Ast *window_pattern(const Ast *window) {
    return ast_child(window, AST_WINDOW_FRAME) ? ast_last_child(ast_child(window, AST_WINDOW_FRAME)) : NULL;
}
MUST_USE bool check_pattern_window(const ExprContext *context, const Ast *window);
MUST_USE const Expr *analyze_measure(const ExprContext *context, Windows *windows, const Ast *name,
                                     const Ast *window);
// In place of analyze_specification(): makes each row's match its frame.
MUST_USE bool frame_by_pattern(const ExprContext *context, Windows *windows, const Ast *window,
                               WindowUse *call, Expr *prototype);
const Plan *join_pattern_windows(Planner *planner, const Plan *input, const Windows *windows);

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
// analyze/unnest.c
MUST_USE bool analyze_unnest(Planner *planner, const Scope *lateral, const Ast *unnest, Relation *out);

// analyze/with.c
MUST_USE const Scope *analyze_with(Planner *planner, const Scope *parent, const Ast *query);
Relation use_named_query(Planner *planner, const NamedQuery *query, const char *name);

// analyze/set_operation.c
MUST_USE bool analyze_values(Planner *planner, const Scope *scope, const Ast *values, Relation *out);
MUST_USE bool analyze_set_operation(Planner *planner, const Scope *scope, const Ast *ast, Relation *out);
// Computes each input's row of cells, in place, and appends the inputs' rows.
const Plan *union_of(Planner *planner, PlanList inputs, ExprList cells, ExprList outputs);

// analyze/select_list.c
// Names the outputs, and gives the syntax of each. Only those of stars have their expressions yet.
MUST_USE bool list_outputs(const ExprContext *context, const Ast *items, Fields *outputs, AstList *asts);
// Drops the fields of that name, of which there must be one.
MUST_USE bool exclude_field(Planner *planner, const Ast *identifier, Fields *fields);
// The syntax of the output that a name of one part names, or NULL.
MUST_USE bool find_alias(Planner *planner, const Aliases *aliases, const Ast *identifier, const Ast **out);

// Gives the fields the names of a list of identifiers.
void fields_rename(Planner *planner, Fields *fields, const Ast *identifiers);

// analyze/table.c
MUST_USE bool analyze_stored_relation(Planner *planner, const Ast *name, Relation *out); // a table or a view
MUST_USE bool analyze_versioned(Planner *planner, const Ast *versioned, Relation *out);
MUST_USE bool analyze_files(Planner *planner, const Ast *ast, const FilesRequest *request, Relation *out);
// Its fields are the table's columns, in order.
Relation scan_table(Planner *planner, Table *table, TableName name);

// analyze/guard.c
const struct TableLimits *guard_limits(const Planner *planner, const Table *table); // see access_limits_on()
const struct Access *guard_access_of(Planner *planner, const char *user);
MUST_USE bool guard_version(Planner *planner, const Table *current, const Table *old);
MUST_USE Table *guard_open_files(Planner *planner, FilesRequest request);
MUST_USE Table *guard_open_query(Planner *planner, const char *catalog, Text query);
// Nothing above it that can fail is computed for a row that the plan drops.
MUST_USE const Plan *guard_fence(Planner *planner, const Plan *plan);
bool fail_denied_column(Planner *planner, TableName table, const char *column);
// Makes the planner's error, which is about a view's or a rule's text, one of `code` at `position`.
bool fail_in_other_text(Planner *planner, SourcePos position, ErrorCode code, const char *start);

// analyze/restriction.c
// `relation` has a field for each of the table's columns, before and after.
MUST_USE bool restrict_relation(Planner *planner, const Table *table, SourcePos position, Relation *relation);
// For DELETE, UPDATE and MERGE, which need SELECT only if they read a column.
MUST_USE bool scan_changed_table(Planner *planner, Table *table, SourcePos position, Relation *out);
// Makes a PLAN_WRITE fail at a row that the table's filter would hide.
MUST_USE const Plan *restrict_insert(Planner *planner, const Table *table, SourcePos position,
                                     const Plan *write);

// analyze/table_function.c
MUST_USE bool analyze_table_function(Planner *planner, const Scope *scope, const Ast *call, Relation *out);

// analyze/order.c
SortOrder sort_order_of(const Ast *item);
MUST_USE bool analyze_sort_keys(const ExprContext *context, const Ast *query, Fields outputs, ExprList *keys);
// `keys` are columns of `input`.
MUST_USE const Plan *order_and_limit(Planner *planner, const Plan *input, const Ast *query, ExprList keys);

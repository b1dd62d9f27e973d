// query/statements/steps.h: the work of each kind of statement, which the table in statement.c calls.
#pragma once
#include "query/statements/target.h"

typedef bool Step(Statement *statement, const Ast *ast);

// statement.c
typedef struct StatementKind {
    Step *analyze, *finish;  // either may be NULL
    const char *update_type; // NULL for a statement that gives rows
    bool writes;
    bool is_planned; // its result is what its plan gives: rows, or their count
} StatementKind;

const StatementKind *statement_kind(const Ast *ast);
// Whether it gives no result, and so has nothing to describe or explain.
static inline bool kind_is_silent(const StatementKind *kind) {
    return kind->update_type && !kind->is_planned;
}
// Analyses another statement in the same session, without running it. `description` may be NULL.
MUST_USE Statement *statement_rehearse(Statement *outer, const Ast *ast, struct Description *description);
// A result of one value, whose type has its length.
void statement_give_text(Statement *statement, const char *column, Text text);
static inline const char *output_name(Arena *arena, NameList names, uint32_t index) {
    return names.items[index] ? names.items[index] : string_format(arena, "_col%u", index);
}

// explain.c, explain_io.c
Step begin_explain, finish_explain;
// Once the plan is optimised, but not cut.
MUST_USE const char *explain_io(Statement *statement);

// prepare.c
// The statement that the text stands for, with the attached parameters: itself, unless it is or explains an
// EXECUTE.
MUST_USE const Ast *parse_submitted(Statement *statement, Text sql);
Step prepare_statement, deallocate_statement, refuse_nested_execute, describe_input, describe_output;

// These fill `rows`.
Step show_catalogs, show_schemas, show_tables, show_functions, show_session;                 // show.c
Step show_columns, show_query_columns;                                                       // show.c
Step show_create_schema, show_create_table, show_create_view, show_create_materialized_view; // show_create.c
Step show_stats;                                                                             // show_stats.c

// These fill `change`.
Step use_schema, set_session, reset_session, set_time_zone, set_path,
    change_authorization;                // session_change.c
Step start_transaction, end_transaction; // transaction.c

// Those that begin fill `write` and `plan`; the others act at once.
Step begin_create_table, begin_create_table_as, begin_insert, begin_analyze, create_view,
    drop_table;                                        // definition.c
Step create_schema, drop_schema, rename_schema;        // schema.c
Step rename_table, set_comment, set_properties;        // alter.c
Step modify_rows, execute_table_procedure, begin_copy; // modify.c
Step begin_column_change;                              // alter_column.c
Step call_procedure;                                   // procedure.c
// alter.c. `action` names the change if the connector lacks it.
MUST_USE bool change_table(Statement *statement, Table *table, TableChange change, const char *action);

// definition.c. Any is an error unless the catalog `has_properties`. `owner` is "schema" or "table".
MUST_USE bool statement_properties(Statement *statement, const Ast *properties, const char *catalog,
                                   const char *owner, Options *out);
static inline bool option_is_location(Option option) { return strstr(option.name, "location"); }
bool plan_count(Statement *statement, int64_t count); // for a statement that has no rows to write

// catalog_change.c
Step create_catalog, drop_catalog;

// refusal.c: what no catalog has. Each fails as it does in Trino, or finds nothing.
Step create_materialized_view, refresh_materialized_view, grant_privileges, set_owner, change_roles, set_role,
    show_grants, show_roles;
MUST_USE bool check_view_properties(Statement *statement, const Ast *properties, const char *catalog);

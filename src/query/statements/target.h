// query/statements/target.h: finding what a statement is about, and the errors that statements share. Each
// `fail_` fills the statement's error and returns false.
#pragma once
#include "query/statement.h"

typedef struct SchemaName {
    const char *catalog, *schema;
} SchemaName;

// Fails with CATALOG_NOT_FOUND. NULL names the session's.
MUST_USE Catalog *require_catalog(Statement *statement, const char *name);
// Completes `name`, which may be NULL, from the session.
MUST_USE bool resolve_schema_name(Statement *statement, const Ast *name, SchemaName *out);
MUST_USE bool find_schema(Statement *statement, SchemaName name, bool *found);
// Both of these, and SCHEMA_NOT_FOUND if there is none.
MUST_USE bool require_schema(Statement *statement, const Ast *name, SchemaName *out);
// The schema into which a table or view is to go.
MUST_USE bool require_home(Statement *statement, TableName name);
bool fail_missing_schema(Statement *statement, SchemaName name);

typedef struct Target {
    TableName name;
    Table *table; // or a view; NULL if there is neither
} Target;

MUST_USE bool find_target(Statement *statement, const Ast *name, Target *out);
// What the name stands for: "table" or "view", or "" for nothing.
const char *target_noun(const Target *target);
// There is no `noun` of that name. If there is something else, the message suggests `verb`, such as "DROP",
// with that noun, the name and `rest`; unless `verb` is NULL.
bool fail_missing(Statement *statement, ErrorCode code, const char *noun, const Target *target,
                  const char *verb, const char *rest);
// Finds the statement's first child, and fails with TABLE_NOT_FOUND if there is none, or with NOT_SUPPORTED
// and `view_fault` for a view. Under IF EXISTS, `out->table` may be NULL.
MUST_USE bool require_table(Statement *statement, const Ast *ast, const char *view_fault, Target *out);
bool table_has_column(const Table *table, const char *name); // that is not hidden
bool suggest_column(Statement *statement, ColumnDefs columns, const char *name);

// No write can be rolled back.
MUST_USE bool refuse_in_transaction(Statement *statement, const char *target);
// What may change a schema of a catalog that exists. It fails within a transaction. In information_schema,
// which is the engine's, it gives a connector without operations.
MUST_USE Connector *writable_connector(Statement *statement, const char *catalog, const char *schema);
bool fail_unsupported(Statement *statement, const char *action); // "creating tables"
// At the start of the statement.
#define fail_statement(statement, ...) fail_at(&(statement)->error, (statement)->ast->position, __VA_ARGS__)

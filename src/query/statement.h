// query/statement.h: what each kind of statement does, in steps that query.c calls in order on a planning
// thread. No step but statement_finish() changes anything that another statement can see.
#pragma once
#include "optimize/explain.h"
#include "query/catalog.h"
#include "query/engine.h"
#include "query/properties.h"
#include "sql/ast.h"

typedef struct Statement {
    Arena *arena; // holds the statement
    Engine *engine;
    Cluster *cluster; // NULL when embedded
    const Catalogs *catalogs;
    Properties default_properties, properties; // the server's, and the client's on top of them
    Session session;
    Planner planner;
    Error error; // of a step that failed
    const Ast *ast;

    const Plan *plan;
    Execution *execution; // after statement_optimize(): what must run, if anything
    bool streams;         // its rows are the result; otherwise they go to statement_absorb()
    TableWrite *write;
    TableNames inputs;
    enum { EXPLAINS_NOTHING, EXPLAINS_LOGICAL, EXPLAINS_FRAGMENTS, EXPLAINS_RUN } explains;
    ExplainOptions explain;

    ResultColumns columns;
    RowSet rows; // the result of a statement that neither streams nor updates
    const char *update_type;
    int64_t update_count;
    SessionChange change;
} Statement;

MUST_USE bool statement_parse(Statement *statement, Text sql);
// Whether it changes something outside its session.
bool statement_writes(const Statement *statement);
const char *statement_query_type(const Statement *statement); // as selectors name it
MUST_USE bool statement_analyze(Statement *statement);
MUST_USE bool statement_optimize(Statement *statement);
void statement_absorb(Statement *statement, const Page *page);
// Once the execution, if there is one, has finished.
MUST_USE bool statement_finish(Statement *statement);

// For the kinds of statement:

typedef struct SchemaName {
    const char *catalog, *schema;
} SchemaName;

// Completes `name`, which may be NULL, from the session.
MUST_USE bool statement_schema_name(Statement *statement, const Ast *name, SchemaName *out);
MUST_USE bool statement_has_schema(Statement *statement, SchemaName name, bool *found);
// Fails with CATALOG_NOT_FOUND. NULL names the session's.
MUST_USE Catalog *statement_catalog(Statement *statement, const char *name);

// show.c: these fill `rows`.
MUST_USE bool show_catalogs(Statement *statement, const Ast *show);
MUST_USE bool show_schemas(Statement *statement, const Ast *show);
MUST_USE bool show_tables(Statement *statement, const Ast *show);
MUST_USE bool show_columns(Statement *statement, const Ast *show);
MUST_USE bool show_functions(Statement *statement, const Ast *show);
MUST_USE bool show_session(Statement *statement, const Ast *show);
MUST_USE bool show_create_table(Statement *statement, const Ast *show);

// session_change.c: these fill `change`.
MUST_USE bool use_schema(Statement *statement, const Ast *use);
MUST_USE bool set_session(Statement *statement, const Ast *set);
MUST_USE bool reset_session(Statement *statement, const Ast *reset);

// procedure.c
MUST_USE bool call_procedure(Statement *statement, const Ast *call);

// definition.c: the first three fill `write` and `plan`; the others act at once.
MUST_USE bool begin_create_table(Statement *statement, const Ast *create);
MUST_USE bool begin_create_table_as(Statement *statement, const Ast *create);
MUST_USE bool begin_insert(Statement *statement, const Ast *insert);
MUST_USE bool create_schema(Statement *statement, const Ast *create);
MUST_USE bool drop_schema(Statement *statement, const Ast *drop);
MUST_USE bool drop_table(Statement *statement, const Ast *drop);

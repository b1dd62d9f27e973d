// query/statement.h: what each kind of statement does, in steps that query.c calls in order on a planning
// thread. No step but statement_finish() changes anything that another statement can see.
#pragma once
#include "optimize/explain.h"
#include "query/attachments.h"
#include "query/catalogs/catalog.h"
#include "query/engine.h"
#include "query/properties.h"
#include "query/statements/transaction.h"
#include "sql/ast.h"

typedef struct Statement {
    Arena *arena; // holds the statement
    Engine *engine;
    Cluster *cluster;       // NULL when embedded
    NameList shunned_nodes; // that have failed an earlier attempt
    const Catalogs *catalogs;
    const ClientSession *client;
    const Attachments *attachments;
    TransactionModes transaction;  // if the client is in one
    Properties default_properties; // the server's
    Session session;
    Planner planner;
    Error error;          // of a step that failed
    const Ast *ast;       // of an EXECUTE, the statement that it runs
    bool is_out_of_sight; // `ast` comes from other text than the client sent, so an error cannot point at it
    bool is_dry;          // it is only explained or described
    uint32_t nesting;     // how many statements explain or describe it

    // Nothing cancels statement_finish(), but this stops the constants that it computes before it changes
    // anything. NULL until then.
    const atomic_bool *is_interrupted;

    const Plan *plan;
    Execution *execution; // after statement_optimize(): what must run, if anything
    bool streams;         // its rows are the result; otherwise they go to statement_absorb()
    TableWrite *write;
    Table *altered; // or NULL
    TableChange alteration;
    TableNames inputs;
    double table_rows; // of all its scans
    enum { EXPLAINS_NOTHING, EXPLAINS_LOGICAL, EXPLAINS_IO, EXPLAINS_FRAGMENTS, EXPLAINS_RUN } explains;
    ExplainOptions explain;

    ResultColumns columns;
    RowSet rows; // the result of a statement that neither streams nor updates
    const char *update_type;
    int64_t update_count;
    SessionChange change;
} Statement;

// Whether text of this size is within the limit, and there is memory to parse it.
MUST_USE bool statement_check_size(Budget *budget, size_t size_bytes, Error *err);
MUST_USE bool statement_parse(Statement *statement, Text sql);
// Whether it changes something outside its session.
bool statement_writes(const Statement *statement);
const char *statement_query_type(const Statement *statement); // as selectors name it
MUST_USE bool statement_analyze(Statement *statement);
MUST_USE bool statement_optimize(Statement *statement);
void statement_absorb(Statement *statement, const Page *page);
// Once the execution, if there is one, has finished.
MUST_USE bool statement_finish(Statement *statement);
// Why a step failed, as the client is to see it.
const Error *statement_failure(Statement *statement);

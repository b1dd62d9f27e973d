// adbc/operation.h: what one call of the driver runs: queries, one after another, that are cancelled
// together. One thread uses an operation at a time, and it does the waiting. Any thread may cancel it.
#pragma once
#include "adbc/connection.h"
#include "query/attachments.h"
#include "query/query.h"

#include <semaphore.h>

// An operation is its connection's own, or that of a statement, by its number. The former runs outside the
// transaction, which a missing table would otherwise abort.
enum { OWNER_CONNECTION = 0 };

typedef struct Operation {
    Connection *connection;
    uint64_t owner;
    sem_t news;
    atomic_bool is_cancelled;
    // Under the connection's lock:
    LIST_ENTRY(Operation) link;
    Query *query; // the last one, or NULL
} Operation;

void adbc_operation_begin(Operation *operation, Connection *connection, uint64_t owner);
// Closes the query before. What `attachments` point to must last until this one is closed.
MUST_USE bool adbc_operation_submit(Operation *operation, Text sql, Attachments attachments, Error *err);
void adbc_operation_wait(Operation *operation); // for news of the query, or whatever else posts to `news`
// After READ_END: fails if the query has, and else changes the session as it asks.
MUST_USE bool adbc_operation_settle(Operation *operation, QueryStatus *out, Error *err);
// All three, for COMMIT and the like, in the session's transaction if it has one.
MUST_USE bool adbc_operation_run(Operation *operation, Text sql, Error *err);
void adbc_operation_close_query(Operation *operation); // cancels it, and waits until it has stopped
void adbc_operation_end(Operation *operation);         // likewise

RowReader adbc_discard_rows;

// Those of a statement; or all, for OWNER_CONNECTION. INVALID_STATE if there is none.
AdbcStatusCode adbc_cancel_operations(Connection *connection, uint64_t owner, AdbcError *error);

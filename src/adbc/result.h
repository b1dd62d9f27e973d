// adbc/result.h: running a statement, and its result as an Arrow stream.
// The executor's threads make the batches, and pause while a few lie unread. A stream may outlive its
// statement, connection and database, which then stays open for it; a batch may outlive everything.
#pragma once
#include "adbc/bound.h"
#include "adbc/operation.h"

typedef struct Request {
    Connection *connection;
    uint64_t owner;
    Text sql;
    BoundData *bound; // which is taken over: the statement runs for each of its rows. May be NULL.
    // These two may be NULL. They are for the results whose shape ADBC lays down.
    void (*adjust_schema)(ArrowSchema *schema);
    void (*adjust_batch)(ArrowArray *batch);
} Request;

// Returns once the first batch is ready, or the statement has ended; without `out`, only then.
// `*changed_rows` is -1 for a statement that does not count them.
MUST_USE bool adbc_execute(Request request, ArrowArrayStream *out, int64_t *changed_rows, Error *err);
// Runs nothing, and leaves `bound` to the caller. Only the types of its columns count.
MUST_USE bool adbc_describe(Request request, Purpose purpose, ArrowSchema *out, Error *err);
// The result of a write: a row with its count.
void adbc_stream_count(Connection *connection, int64_t count, ArrowArrayStream *out);
// NULL if it is not one of these streams.
const AdbcError *adbc_stream_error(ArrowArrayStream *stream, AdbcStatusCode *status);

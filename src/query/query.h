// query/query.h: one statement, from its text to its last row. Only query_close() waits.
//
//   QUEUED -> PLANNING -> RUNNING -> FINISHING -> FINISHED        and from any state, FAILED
//
// FINISHING is a write's commit. It cannot be cancelled, so a write that is reported as failed left nothing.
#pragma once
#include "query/engine.h"
#include "vector/page.h"

typedef struct Query Query;

enum { QUERY_MAX_SQL_BYTES = 8 << 20 };

typedef struct QueryListener {
    // Called on any thread, under the engine's lock, when query_read() may have news.
    void (*notify)(void *context);
    void *context;
} QueryListener;

// Copies its arguments, and starts when its resource group has room; but a statement that writes first waits
// for query_read(), because a client may submit it twice. Any failure shows in the status.
Query *query_submit(Engine *engine, const ClientSession *client, Text sql, QueryListener listener);

// The same, for an engine without a cluster. What `attachments` point to must last until query_close().
struct Attachments;
Query *query_submit_with(Engine *engine, const ClientSession *client, Text sql, QueryListener listener,
                         const struct Attachments *attachments);

// Takes rows of a flat page from `*row` on, and moves `*row`. Stopping short of the end pauses the query.
// A failure fails the query.
typedef bool RowReader(void *context, const Page *page, uint32_t *row, Error *err);

typedef enum QueryRead {
    READ_WAIT,   // for notify()
    READ_AGAIN,  // likewise, but first forget all rows so far: a node has failed, and the query starts anew
    READ_PAUSED, // by the reader, with rows left
    READ_END,    // the query has failed, or has finished and has no more rows
} QueryRead;

// Gives `reader` the rows that are ready. One thread reads at a time.
QueryRead query_read(Query *query, RowReader *reader, void *context);
// The reader can no longer forget the rows that it has been given.
void query_mark_delivered(Query *query);
QueryStatus query_status(Query *query); // without its stages
StageInfos query_stages(Query *query, Arena *arena);
extern const Error query_canceled; // the usual reason
// Fails the query with `reason`, unless it is done or is committing.
void query_cancel(Query *query, const Error *reason);
// Cancels it likewise. The listener is not called again.
void query_release(Query *query);
// The same, once its work has stopped and its memory is free. Rows left unread do not abort a transaction.
void query_close(Query *query);

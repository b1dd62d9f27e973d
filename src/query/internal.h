// query/internal.h: what engine.c, manager.c and query.c share.
// One lock guards the engine's lists and the state of every query; nothing slow happens under it.
// A query's statement and task belong to whoever has set `working` or `reading`, and once the query is done
// and neither is set, to the housekeeper, which frees them.
#pragma once
#include "query/query.h"
#include "query/statement.h"
#include "type/zone.h"

#include <pthread.h>

enum { MAX_PLANNERS = 16, MAX_LIVE_QUERIES = 1000 };

struct Query {
    Engine *engine;
    Arena *arena;  // holds the query, and what its status points to
    Budget budget; // of its statement and task
    ClientSession client;
    SessionValues values;
    ZoneId zone;
    int64_t deadline_ns; // INT64_MAX for none

    // Under the lock:
    Query *older;
    QueryStatus status;
    Error error;
    QueryListener listener;
    TaskProgress progress;                                             // as last seen
    int64_t created_ns, started_ns, analyzed_ns, planned_ns, ended_ns; // zero until then
    uint32_t references;                                               // the engine's and the client's
    bool scheduled, working;                                           // for a planning thread
    bool demanded;                                                     // query_read() has been called
    bool readable, reading;
    Statement *statement;
    Task *task;
    const Page *count_page; // the result of a write, which outlives the statement

    // The reader's:
    const Page *page;
    uint32_t row, rows_paged;
};

typedef struct Config {
    uint32_t max_splits_per_node;
    int64_t client_timeout_ns;
} Config;

struct Engine {
    Arena *arena;
    EngineOptions options; // with the defaults filled in
    Config config;
    Budget budget;
    Executor *executor;
    Catalogs catalogs;
    char node_id[6];

    pthread_mutex_t lock;
    pthread_cond_t work_due, housekeeping_due, memory_freed;
    Query *live, *history; // newest first; a query is live until its statement has been freed
    uint32_t live_count, query_count;
    pthread_t housekeeper, planners[MAX_PLANNERS];
    uint32_t planner_count, idle_planner_count;
    EngineCounts retired;           // the sums over the queries that have been freed
    void (*drained)(void *context); // NULL once it has been called
    void *drained_context;
    bool started, draining, stopping;
};

Connector *system_connector_create(Engine *engine);

// manager.c. All but the first need the lock.
MUST_USE bool manager_start(Engine *engine, Error *err);
// Has a planning thread call query_work(), once more if one is in it now.
void manager_schedule(Query *query);
// When memory is scarce, waits until that of the queries that are done has been freed.
void manager_await_freed_memory(Engine *engine);

// query.c. All but the first need the lock.
void query_work(Query *query);
// Finishes the query, or fails it with `error`. Does nothing if it is done.
void query_end(Query *query, const Error *error);
void query_interrupt(Query *query, const Error *reason); // see query_cancel()
QueryStatus query_snapshot(Query *query);
void query_unreference(Query *query);

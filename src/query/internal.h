// query/internal.h: what engine.c, manager.c, query.c and queues/admission.c share.
// One lock guards the engine's lists and the state of every query; nothing slow happens under it.
// A query's statement and execution belong to whoever has set `working` or `reading`, and once the query is
// done and neither is set, to the housekeeper, which frees them.
#pragma once
#include "query/catalogs/registry.h"
#include "query/etc/etc.h"
#include "query/query.h"
#include "query/statement.h"

#include <pthread.h>

enum { MAX_PLANNERS = 16 };

typedef TAILQ_HEAD(QueryList, Query) QueryList;

struct Query {
    Engine *engine;
    Arena *arena;  // holds the query, and what its status points to
    Budget budget; // of its statement, and of its tasks on this node
    ClientSession client;
    Attachments attachments;
    SessionValues values;
    atomic_bool has_failed;     // stops its planning
    atomic_bool is_interrupted; // while it was finishing; `error` has the reason

    // Under the lock:
    TAILQ_ENTRY(Query) link; // among the live, or in the history
    TAILQ_ENTRY(Query) turn; // in `waits_in`
    QueryList *waits_in;     // for a planning thread or the housekeeper; or NULL
    Ticket ticket;
    QueryStatus status;
    Error error;
    QueryListener listener;
    TaskProgress progress;                                             // as last seen
    int64_t created_ns, started_ns, analyzed_ns, planned_ns, ended_ns; // zero until then
    uint32_t references;                                               // the engine's and the client's
    bool scheduled, working;                                           // for a planning thread
    bool demanded;                                                     // query_read() has been called
    bool readable, reading, retired, in_transaction;
    bool hides_counts;  // of what it reads, since they would tell of rows that are hidden from its user
    bool has_delivered; // rows, which its reader cannot take back
    bool must_retry;    // because of `error`
    NameList shunned_nodes;
    TransactionModes transaction; // once it is in one
    Statement *statement;
    GroupPath group_path;   // in the statement's arena
    Execution *execution;   // once it has started
    StageInfos stages;      // as the execution left them
    const Page *count_page; // the result of a write, which outlives the statement

    // The reader's:
    const Page *page;
    uint32_t row, rows_paged;
};

struct Engine {
    Arena *arena;
    EngineOptions options; // with the defaults filled in
    Config config;
    Budget budget;
    SpillSpace *spill; // NULL if there is no disk to write to
    Executor *executor;
    Registry *registry;
    char node_id[6];

    pthread_mutex_t lock;
    pthread_cond_t work_due, housekeeping_due, memory_freed;
    QueryList live, history;      // newest first; a query is live until its statement has been freed
    QueryList workable, freeable; // live ones, in turn
    uint32_t history_count;
    size_t history_bytes;
    uint64_t query_count;
    int64_t deadline_ns; // no live query can pass a time limit unseen before it
    Groups *groups;
    Transactions transactions;
    int64_t measured_ns;      // when the groups' memory last was
    uint32_t ungrouped_count; // of the queries that are not done
    pthread_t housekeeper, planners[MAX_PLANNERS];
    uint32_t planner_count, idle_planner_count;
    EngineCounts retired; // the sums over the queries that have been freed
    bool started, stopping;
};

// system.c
// The catalogs as they are now, with listings and a `system` that show only what the user may see. They last
// as long as `arena`.
const Catalogs *catalogs_for(Engine *engine, const ClientSession *client, Arena *arena);

// manager.c. All but the first need the lock.
MUST_USE bool manager_start(Engine *engine, Error *err);
void manager_enlist(Query *query); // gives it its id
// Has the housekeeper enforce its time limits. Call it whenever the clock of one starts.
void manager_watch(Query *query);
// Has a planning thread call query_work(), once more if one is in it now.
void manager_schedule(Query *query);
// Hands the query to whichever thread is due to have it, once it is done or a reader has let go of it.
void manager_review(Query *query);
// When memory is scarce, waits until that of the queries that are done has been freed.
void manager_await_freed_memory(Engine *engine);

// admission.c. All but the first need the lock.
// Chooses the group of a query that has been parsed.
MUST_USE bool admission_select(Query *query, Error *err);
// Counts a new query, and tells whether the engine takes it.
MUST_USE bool admission_arrive(Query *query, Error *err);
// Its ticket runs now, or is queued, and then the query is scheduled when it runs.
MUST_USE bool admission_enter(Query *query, Error *err);
void admission_leave(Query *query); // when it ends
// Starts the queries that memory had held back. Gives the time at which to call it again.
int64_t admission_review(Engine *engine, int64_t now_ns);

// time_limits.c. It needs the lock.
// Interrupts a query that has passed a limit. Gives the time at which to call it again, or INT64_MAX.
int64_t time_limits_enforce(Query *query, int64_t now_ns);

// recovery.c
// Whether a query whose execution has failed will run again; it then has `must_retry`. Needs the lock.
bool recovery_begin(Query *query, const Error *error);
// On a planning thread: frees the attempt that failed.
void recovery_discard_attempt(Query *query);
// Once the execution has been destroyed: a reader may see the root fail before the loop has noted why.
void recovery_shun_culprit(Query *query);
// What a later attempt's failure is to be reported as.
const Error *recovery_cause(const Query *query, const Error *error);
// Fails if this attempt's result has other columns than the client has been told of.
MUST_USE bool recovery_check_columns(Query *query, Error *err);
const char *recovery_attempt_id(const Query *query, Arena *arena); // from which its tasks' ids are made

// query.c. All but the first need the lock.
void query_work(Query *query);
// Finishes the query, or fails it with `error`. Does nothing if it is done.
void query_end(Query *query, const Error *error);
void query_interrupt(Query *query, const Error *reason); // see query_cancel()
// With the stages too, unless `arena` is NULL.
QueryStatus query_snapshot(Query *query, Arena *arena);
// Frees the statement and the execution, without the lock meanwhile.
void query_free_work(Query *query);
void query_unreference(Query *query);

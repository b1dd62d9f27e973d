// query/engine.h: one process's memory, threads, catalogs and queries. The command and the server share it.
#pragma once
#include "cluster/execution.h"
#include "protocol/statement.h"
#include "query/etc/server.h"
#include "spi/access.h"

typedef struct Engine Engine;

// The other coordinators' queries. kill() waits; `*is_found` is false if none of them runs the query.
typedef struct PeerQueries {
    bool (*kill)(struct PeerQueries *peers, const ClientSession *client, const char *id, const char *message,
                 bool *is_found, Error *err);
} PeerQueries;

// Hears of each query once, soon after it has ended: on the housekeeper's thread, and without the lock.
typedef struct QueryObserver {
    void (*ended)(struct QueryObserver *observer, const QueryStatus *status);
} QueryObserver;

// What these point to must outlive the engine. Zero or NULL gives the default.
typedef struct EngineOptions {
    const char *data_directory; // mounts `lake`
    const char *spill_directory;
    size_t memory_bytes; // for the whole process
    uint32_t thread_count;
    Properties properties;     // of every session, unless it sets its own
    bool is_server;            // it reads no file outside `data_directory`
    const char *etc_directory; // laid out as Trino's
    // NULL when embedded. It may be filled after engine_create(), but before the first query.
    Cluster *cluster;
    PeerQueries *peers;      // likewise
    QueryObserver *observer; // or NULL
    bool is_worker;          // it takes no queries, so it has no threads but the executor's
} EngineOptions;

MUST_USE Engine *engine_create(const EngineOptions *options, Error *err);
// Cancels the queries that still run, and waits for them. Every Query must have been released.
void engine_stop(Engine *engine);
void engine_destroy(Engine *engine);         // stops it first, unless that has been done
bool engine_is_worker(const Engine *engine); // by its options, or a server's by coordinator=false
Budget *engine_budget(Engine *engine);
Executor *engine_executor(Engine *engine);
SpillSpace *engine_spill_space(const Engine *engine);       // NULL if there is none
const char *engine_node_tag(const Engine *engine);          // see NodeTag
void engine_set_secret(Engine *engine, const char *secret); // the cluster's, before it has a query or a task
// See ConnectorFinder.
MUST_USE Connector *engine_find_connector(void *engine, const char *catalog, Text definition, Arena *arena,
                                          Error *err);
// From etc/config.properties, or else the defaults.
uint32_t engine_max_splits_per_node(const Engine *engine);
int64_t engine_client_timeout_ns(const Engine *engine);
const ServerSettings *engine_server_settings(const Engine *engine);
const NameList *engine_allowed_locations(const Engine *engine); // beside `data_directory`

// The rest are not for a worker.

typedef struct EngineCounts {
    uint32_t queued_queries, running_queries, running_splits;
    uint64_t memory_bytes;                           // of the running queries
    uint64_t processed_rows, physical_bytes, cpu_ns; // of all queries so far
} EngineCounts;

EngineCounts engine_counts(Engine *engine);

// What the user may do outside a statement, for as long as `arena` lasts. NULL if there are neither rules nor
// authentication.
const Access *engine_access(const Engine *engine, const char *user, bool is_authenticated, Arena *arena);

// Visits the running queries and the history, newest first; or only the query `id`, unless that is NULL.
// `visit` runs under the engine's lock. False if it has passed over any that `asker` may not see.
bool engine_visit_queries(Engine *engine, const Access *asker, const char *id,
                          void (*visit)(void *context, const QueryStatus *status), void *context);

typedef enum CancelOutcome { CANCEL_DONE, CANCEL_TOO_LATE, CANCEL_NOT_FOUND, CANCEL_DENIED } CancelOutcome;

CancelOutcome engine_cancel_query(Engine *engine, const Access *asker, const char *id, const Error *reason);

// query/engine.h: one process's memory, threads, catalogs and queries. The command and the server share it.
#pragma once
#include "protocol/statement.h"

typedef struct Engine Engine;

// What these point to must outlive the engine. Zero or NULL gives the default.
typedef struct EngineOptions {
    const char *data_directory; // mounts `lake`
    const char *spill_directory;
    size_t memory_bytes; // for the whole process
    uint32_t thread_count;
    Properties properties; // of every session, unless it sets its own
    const char *uri;       // of a server, which reads no file outside `data_directory`
} EngineOptions;

MUST_USE Engine *engine_create(const EngineOptions *options, Error *err);
// Cancels the queries that still run, and waits for them. Every Query must have been released.
void engine_destroy(Engine *engine);
Budget *engine_budget(Engine *engine);

// Visits the running queries and the history, newest first; or only the query `id`, unless that is NULL.
// `visit` runs under the engine's lock.
void engine_visit_queries(Engine *engine, const char *id,
                          void (*visit)(void *context, const QueryStatus *status), void *context);
// Does nothing if there is no such query.
void engine_cancel_query(Engine *engine, const char *id, const Error *reason);

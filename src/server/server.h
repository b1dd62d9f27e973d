// server/server.h: `stretto server`: the engine behind the HTTP protocol of Trino, Presto and openLooKeng.
#pragma once
#include "query/engine.h"

typedef struct ServerOptions {
    const char *address;
    uint16_t port;
    int64_t client_timeout_ns; // after which a query that nobody polls is abandoned
    ClientSession defaults;    // the user, catalog and schema of a request that names none
} ServerOptions;

// Serves until SIGINT or SIGTERM. Call it before any other thread is started.
MUST_USE bool server_run(const ServerOptions *options, EngineOptions engine_options, Error *err);

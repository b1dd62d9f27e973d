// server/server.h: `stretto server`, the engine behind the HTTP protocol of Trino, Presto and openLooKeng;
// and `stretto worker`, which runs its tasks.
#pragma once
#include "query/engine.h"

typedef struct ServerOptions {
    const char *address;    // NULL: that of the etc/ folder, or else one that suits the role
    int32_t port;           // negative: that of the etc/ folder, or the usual one
    const char *secret;     // the environment's, or NULL
    const char *advertised; // HOST[:PORT], or NULL
    const char *query_log;  // a path, or - for standard output; NULL: that of the etc/ folder, if any
    NameList allowed_hosts;
    bool no_auth;
    NameList coordinators; // origins: those that a worker joins, or a server's peers
    bool no_local_worker;
    int64_t client_timeout_ns; // after which a query that nobody polls is abandoned; negative: the engine's
    ClientSession defaults;    // the user, catalog and schema of a request that names none
} ServerOptions;

// These serve until SIGINT, or until their work is done after SIGTERM. Call them before any other thread is
// started. A server whose etc/ folder says coordinator=false is a worker.
MUST_USE bool server_run(const ServerOptions *options, EngineOptions engine_options, Error *err);
MUST_USE bool server_run_worker(const ServerOptions *options, EngineOptions engine_options, Error *err);

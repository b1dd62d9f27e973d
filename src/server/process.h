// server/process.h: what a coordinator and a worker share: the loop, HTTP both ways, the engine, the host of
// tasks, and the way from start to exit. The main thread only waits for signals; all else runs on the loop.
#pragma once
#include "server/login/gate.h"
#include "server/ports.h"
#include "server/routes.h"
#include "server/server.h"

// The first member of a coordinator's or a worker's own state, so that both serve as a handler's context.
typedef struct Process Process;

// How the two differ. All of these run on the loop.
typedef struct Role {
    bool is_coordinator;
    const Route *routes;
    HttpService service; // its access rule and its limits
    TaskHome (*find_home)(void *process, const char *task_id, Arena *arena);
    bool (*intercept)(Process *process, HttpRequest *request); // true in place of the routes; may be NULL
    void (*start)(Process *process);
    void (*drain)(Process *process);      // at SIGTERM
    bool (*is_drained)(Process *process); // asked from then on
    void (*stop)(Process *process);       // after the last request
} Role;

struct Process {
    const Role *role;
    ServerOptions options;
    ServerSettings settings; // of the etc/ folder and the options together
    NodeSpec node;
    char id[17];
    int64_t started_ns, started_us; // on the monotonic clock, and since 1970
    Loop *loop;
    HttpServer *http;
    HttpClient *client;
    Arena *arena; // of the next two; it dies on the loop
    Ports ports;
    Gate *gate; // NULL on a worker
    Engine *engine;
    Worker *worker;
    bool is_draining, has_failed;
    LoopJob drain_check;
    Error *err;
};

// Leaves the signals to the calling thread, before the engine starts any other.
MUST_USE Engine *process_create_engine(EngineOptions options, Error *err);
// `process` has its first two fields, and otherwise zeros. These destroy the engine.
MUST_USE bool process_run(Process *process, Engine *engine, Error *err);
MUST_USE bool process_run_worker(const ServerOptions *options, Engine *engine, Error *err);
// On the loop: ends the process with `reason`.
void process_fail(void *process, const Error *reason);

// Whether anyone may ask for the path, as health checks do.
bool process_is_probe(const char *path);
Handler process_get_info, process_get_state, process_get_status, process_handle_task;

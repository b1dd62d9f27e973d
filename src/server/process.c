// server/process.c: a node's life, and the routes that every node has.
#include "server/process.h"

#include "base/cpu.h"
#include "base/random.h"
#include "protocol/units.h"
#include "server/login/origin.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    DRAIN_CHECK_NS = 5000000,
    LEAST_SEATS = 1024,
    LEAST_HEAVY_SEATS = 32,
    MOST_SEATS = 8192,
    MOST_NODE_CONNECTIONS = 32768,
    TLS_SESSION_BYTES = 48 << 10,
};

bool process_is_probe(const char *path) {
    return strcmp(path, "/v1/info") == 0 || strcmp(path, "/v1/info/state") == 0;
}

// The fields of /v1/info, which /v1/status has too.
static TextBuffer describe(const Process *process, Arena *arena) {
    TextBuffer json = {.arena = arena};
    buffer_printf(&json,
                  "{\"nodeId\":\"%s\",\"nodeVersion\":{\"version\":\"%s\"},\"environment\":\"%s\","
                  "\"coordinator\":%s,\"starting\":false,\"uptime\":\"%s\",\"tasks\":%" PRIu32,
                  process->id, STRETTO_VERSION, process->settings.environment,
                  process->role->is_coordinator ? "true" : "false",
                  duration_format(arena, clock_monotonic_ns() - process->started_ns),
                  worker_task_count(process->worker));
    return json;
}

void process_get_info(void *process, HttpRequest *request, UNUSED const char *rest) {
    TextBuffer json = describe(process, request->arena);
    buffer_puts(&json, "}");
    http_respond_json(request, buffer_text(&json));
}

void process_get_status(void *context, HttpRequest *request, UNUSED const char *rest) {
    Process *process = context;
    const Budget *budget = engine_budget(process->engine);
    TextBuffer json = describe(process, request->arena);
    size_t used_bytes = MIN(atomic_load(&budget->used_bytes), budget->limit_bytes);
    buffer_printf(
        &json,
        ",\"processors\":%" PRIu32 ",\"memoryInfo\":{\"availableProcessors\":%" PRIu32
        ",\"pool\":{\"maxBytes\":%zu,\"reservedBytes\":%zu,\"cachedBytes\":%zu,\"freeBytes\":%zu}}}",
        process->node.thread_count, process->node.thread_count, budget->limit_bytes, used_bytes,
        atomic_load(&budget->yielding_bytes), budget->limit_bytes - used_bytes);
    http_respond_json(request, buffer_text(&json));
}

void process_get_state(void *process, HttpRequest *request, UNUSED const char *rest) {
    http_respond_json(request,
                      text_of(((Process *)process)->is_draining ? "\"SHUTTING_DOWN\"" : "\"ACTIVE\""));
}

void process_handle_task(void *process, HttpRequest *request, UNUSED const char *rest) {
    worker_handle(((Process *)process)->worker, request);
}

static void handle(void *process, HttpRequest *request) {
    const Role *role = ((Process *)process)->role;
    if (!role->intercept || !role->intercept(process, request))
        routes_dispatch(role->routes, process, request);
}

// A worker has no log-ins, but web pages are kept from it as from a coordinator.
static void admit(void *context, HttpRequest *request) {
    Process *process = context;
    if (process->gate)
        gate_admit(process->gate, request);
    else
        (void)!origin_establish(request, &process->settings, false);
}

static TlsIdentity *identity(void *process) { return ((Process *)process)->ports.identity.value; }

// Clients' connections are charged to no budget, so their number follows from it. They leave half of the
// descriptors for files and other nodes.
static SeatLimits seat_limits(const Process *process, size_t memory_bytes) {
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    size_t light_bytes = LIGHT_SEAT_BYTES + (process->settings.has_https ? TLS_SESSION_BYTES : 0),
           count = MAX(memory_bytes / 8 / light_bytes, LEAST_SEATS),
           heavy_count = MAX(memory_bytes / 8 / process->role->service.max_header_bytes, LEAST_HEAVY_SEATS);
    return (SeatLimits){.count = (uint32_t)MIN(MIN(count, MOST_SEATS), files.rlim_cur / 2),
                        .heavy_count = (uint32_t)MIN(heavy_count, 2 * MOST_SEATS),
                        .held_bytes = memory_bytes / 8,
                        .idle_ns = process->settings.idle_ns};
}

static void end_wait(void) { kill(getpid(), SIGINT); }

void process_fail(void *context, const Error *reason) {
    Process *process = context;
    *process->err = *reason;
    process->has_failed = true;
    end_wait();
}

static void start_serving(void *context) {
    Process *process = context;
    Budget *budget = engine_budget(process->engine);
    process->worker = worker_create(&(WorkerOptions){.loop = process->loop,
                                                     .server = process->http,
                                                     .client = process->client,
                                                     .executor = engine_executor(process->engine),
                                                     .budget = budget,
                                                     .find_home = process->role->find_home,
                                                     .spill = engine_spill_space(process->engine),
                                                     .context = process});
    process->role->start(process);
    HttpService service = process->role->service;
    service.admit = admit;
    service.handle = handle;
    service.identity = identity;
    service.context = process;
    service.secret = process->settings.secret;
    service.nodes_use_tls = process->settings.nodes_use_tls;
    service.budget = budget;
    service.max_signed_body_bytes = TASK_MAX_REQUEST_BYTES;
    service.seats = seat_limits(process, budget->limit_bytes);
    service.max_connections = service.seats.count + MOST_NODE_CONNECTIONS;
    Error err;
    if (http_server_start(process->http, &service, &err))
        fprintf(stderr, "Stretto %s is listening on %s\n", STRETTO_VERSION, process->ports.listening);
    else
        process_fail(process, &err);
}

static void check_drained(LoopJob *job) {
    Process *process = CONTAINER_OF(job, Process, drain_check);
    if (process->role->is_drained(process) && !http_server_is_sending(process->http))
        end_wait();
    else
        loop_post_at(process->loop, job, clock_monotonic_ns() + DRAIN_CHECK_NS);
}

static void start_draining(void *context) {
    Process *process = context;
    process->is_draining = true;
    process->role->drain(process);
    process->drain_check.run = check_drained;
    loop_post(process->loop, &process->drain_check);
}

static void stop_serving(void *context) {
    Process *process = context;
    loop_cancel(process->loop, &process->drain_check);
    http_server_stop(process->http);
    process->role->stop(process);
}

static void end_tasks(UNUSED void *process) { worker_destroy(((Process *)process)->worker); }
static void destroy_client(void *client) { http_client_destroy(client); }

static sigset_t stop_signals(void) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    return stops;
}

static void serve(Process *process) {
    sigset_t stops = stop_signals();
    loop_call(process->loop, start_serving, process);
    int received;
    sigwait(&stops, &received);
    if (received == SIGTERM) {
        loop_call(process->loop, start_draining, process);
        sigwait(&stops, &received);
    }
    loop_call(process->loop, stop_serving, process);
    engine_stop(process->engine); // its queries need the loop and the host of tasks until they are freed
    loop_call(process->loop, end_tasks, process);
}

static void open_doors(void *context) {
    Process *process = context;
    Site site = {process->arena, process->loop, process->http};
    process->ports.settings = &process->settings;
    process->has_failed =
        (process->role->is_coordinator &&
         !(process->gate = gate_create(site, &process->settings, process->err))) ||
        !ports_open(&process->ports, site, process->options.address, process->client, process->err);
}

static void close_doors(void *process) { arena_empty(((Process *)process)->arena); }

static bool create_parts(Process *process, Error *err) {
    process->settings = *engine_server_settings(process->engine);
    TRY(ports_settle(process->arena, &process->options, !process->role->is_coordinator, &process->settings,
                     err));
    engine_set_secret(process->engine, process->settings.secret);
    TRY(process->loop = loop_create(PLANNER_STACK_BYTES, err));
    process->http = http_server_create(process->loop);
    TRY(process->client = http_client_create(process->loop, process->settings.secret, err));
    loop_call(process->loop, open_doors, process);
    TRY(!process->has_failed);
    process->started_ns = clock_monotonic_ns();
    process->started_us = clock_epoch_us();
    random_hex(process->id, sizeof process->id);
    memcpy(process->id, engine_node_tag(process->engine), sizeof(NodeTag) - 1);
    process->node = (NodeSpec){.id = process->id,
                               .uri = process->ports.node_uri,
                               .thread_count = executor_thread_count(engine_executor(process->engine)),
                               .memory_bytes = engine_budget(process->engine)->limit_bytes};
    return true;
}

static void destroy_parts(Process *process) {
    if (process->client)
        loop_call(process->loop, destroy_client, process->client);
    if (process->loop)
        loop_call(process->loop, close_doors, process);
    engine_destroy(process->engine);
    if (process->loop)
        loop_destroy(process->loop);
    if (process->http)
        http_server_destroy(process->http);
    arena_destroy(process->arena);
}

Engine *process_create_engine(EngineOptions options, Error *err) {
    sigset_t stops = stop_signals();
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    options.is_server = true;
    return engine_create(&options, err);
}

bool process_run(Process *process, Engine *engine, Error *err) {
    process->engine = engine;
    process->err = err;
    process->arena = arena_create(NULL);
    bool ok = create_parts(process, err);
    if (ok)
        serve(process);
    destroy_parts(process);
    return ok && !process->has_failed;
}

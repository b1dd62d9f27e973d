// server/worker_role.c: `stretto worker`: its routes, the lakes that its coordinators name, and leaving.
#include "server/process.h"

#include "cluster/announcer.h"
#include "connector/lake/lake.h"
#include "server/metrics_relay.h"

typedef struct WorkerProcess {
    Process process;
    Announcer *announcer;
} WorkerProcess;

// The lake of one run of one coordinator.
typedef struct Lake {
    Arena *arena;
    Engine *engine;
    Connector *lake;
    uint32_t references; // the announcer's, and one for each task
} Lake;

static void *mount(void *context, const char *lake_root, Error *err) {
    Engine *engine = ((Process *)context)->engine;
    Error cause;
    Connector *lake = lake_create(lake_root, engine_allowed_locations(engine), &cause);
    if (!lake)
        return fail_null(err, cause.code,
                         "This worker must see the coordinator's --data at the same path. %s", cause.message);
    Arena *arena = arena_create(NULL);
    return arena_copy(arena, &(Lake){arena, engine, lake, 1}, sizeof(Lake));
}

static void release_lake(void *context) {
    Lake *mounted = context;
    if (--mounted->references)
        return;
    mounted->lake->ops->destroy(mounted->lake);
    arena_destroy(mounted->arena);
}

static Connector *find_connector(void *context, const char *catalog, Text definition, Arena *arena,
                                 Error *err) {
    const Lake *mounted = context;
    if (catalog && (definition.size || strcmp(catalog, "lake") != 0))
        return engine_find_connector(mounted->engine, catalog, definition, arena, err);
    return mounted->lake ? mounted->lake
                         : fail_null(err, ERR_CATALOG_NOT_AVAILABLE, "A worker lacks its coordinator's lake");
}

static TaskHome find_home(void *context, const char *task_id, Arena *arena) {
    WorkerProcess *worker = context;
    const char *origin = NULL;
    Lake *mounted = announcer_find(worker->announcer, task_id, &origin);
    if (!mounted) // its coordinator has been replaced, so there is no lake for it
        return (TaskHome){
            .connectors = {.find = find_connector,
                           .context =
                               arena_copy(arena, &(Lake){.engine = worker->process.engine}, sizeof(Lake))}};
    mounted->references++;
    arena_defer(arena, release_lake, mounted);
    return (TaskHome){{.find = find_connector, .context = mounted}, text_to_string(arena, text_of(origin))};
}

static void start(Process *process) {
    ((WorkerProcess *)process)->announcer =
        announcer_start(&(AnnouncerOptions){.loop = process->loop,
                                            .client = process->client,
                                            .coordinators = process->options.coordinators,
                                            .node = process->node,
                                            .mount = mount,
                                            .unmount = release_lake,
                                            .give_up = process_fail,
                                            .context = process});
}

static void drain(Process *process) { announcer_leave(((WorkerProcess *)process)->announcer); }

static bool is_drained(Process *process) {
    return announcer_has_left(((WorkerProcess *)process)->announcer) &&
           worker_task_count(process->worker) == 0;
}

static void stop(Process *process) { announcer_destroy(((WorkerProcess *)process)->announcer); }

static void get_metrics(void *process, HttpRequest *request, UNUSED const char *rest) {
    metrics_respond(process, NULL, request);
}

static bool intercept(Process *process, HttpRequest *request) {
    TRY(strcmp(request->path, METRICS_PATH) == 0 &&
        !announcer_is_public(((WorkerProcess *)process)->announcer));
    respond_status(request, 403,
                   "Access Denied: Not just anyone may read this worker's metrics. Ask its coordinator "
                   "for " METRICS_TARGETS_PATH);
    return true;
}

static HttpAccess access_of(const HttpRequest *request) {
    const char *path = request->path;
    return process_is_probe(path) ? HTTP_OPEN : strcmp(path, METRICS_PATH) == 0 ? HTTP_CLIENT : HTTP_SIGNED;
}

static const Route routes[] = {
    {NULL, TASK_PATH "*", process_handle_task},
    {"GET", "/v1/info", process_get_info},
    {"GET", "/v1/info/state", process_get_state},
    {"GET", "/v1/status", process_get_status},
    {"GET", METRICS_PATH, get_metrics},
    {"GET", NODE_METRICS_PATH, get_metrics},
    {0},
};

bool process_run_worker(const ServerOptions *options, Engine *engine, Error *err) {
    static const Role role = {.routes = routes,
                              .service = {.access = access_of, .max_header_bytes = 16 << 10},
                              .find_home = find_home,
                              .intercept = intercept,
                              .start = start,
                              .drain = drain,
                              .is_drained = is_drained,
                              .stop = stop};
    WorkerProcess worker = {.process = {.role = &role, .options = *options}};
    return process_run(&worker.process, engine, err);
}

bool server_run_worker(const ServerOptions *options, EngineOptions engine_options, Error *err) {
    engine_options.is_worker = true;
    Engine *engine = process_create_engine(engine_options, err);
    return engine && process_run_worker(options, engine, err);
}

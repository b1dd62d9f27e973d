// server/worker_role.c: `stretto worker`: its routes, the catalogs that its coordinator names, and leaving.
#include "server/process.h"

#include "cluster/announcement.h"
#include "connector/lake/lake.h"

typedef struct WorkerProcess {
    Process process;
    Arena *arena; // keeps every lake so far: a task of an earlier coordinator may still read its own
    Announcer *announcer;
    Connector *lake;
} WorkerProcess;

static Connector *find_connector(void *context, const char *catalog) {
    WorkerProcess *worker = context;
    if (!catalog || strcmp(catalog, "lake") == 0)
        return worker->lake;
    return engine_find_connector(worker->process.engine, catalog);
}

static void destroy_connector(void *connector) { ((Connector *)connector)->ops->destroy(connector); }

static bool mount(void *context, const char *lake_root, Error *err) {
    WorkerProcess *worker = context;
    Error cause;
    Connector *lake = lake_create(lake_root, engine_allowed_locations(worker->process.engine), &cause);
    if (!lake)
        return fail_with(err, cause.code,
                         "This worker must see the coordinator's --data at the same path. %s", cause.message);
    arena_defer(worker->arena, destroy_connector, lake);
    worker->lake = lake;
    return true;
}

static void start(Process *process) {
    ((WorkerProcess *)process)->announcer =
        announcer_start(&(AnnouncerOptions){.loop = process->loop,
                                            .client = process->client,
                                            .coordinator = process->options.coordinator,
                                            .node = process->node,
                                            .mount = mount,
                                            .give_up = process_fail,
                                            .context = process});
}

static void drain(Process *process) { announcer_leave(((WorkerProcess *)process)->announcer); }

static bool is_drained(Process *process) {
    return announcer_has_left(((WorkerProcess *)process)->announcer) &&
           worker_task_count(process->worker) == 0;
}

static void stop(Process *process) { announcer_destroy(((WorkerProcess *)process)->announcer); }

static HttpAccess access_of(const char *path) {
    return strcmp(path, "/v1/info") == 0 || strcmp(path, "/v1/info/state") == 0 ? HTTP_OPEN : HTTP_SIGNED;
}

static const Route routes[] = {
    {NULL, TASK_PATH "*", process_handle_task},
    {"GET", "/v1/info", process_get_info},
    {"GET", "/v1/info/state", process_get_state},
    {"GET", "/v1/status", process_get_status},
    {0},
};

bool server_run_worker(const ServerOptions *options, EngineOptions engine_options, Error *err) {
    static const Role role = {
        .routes = routes,
        .service = {.access = access_of, .max_header_bytes = 16 << 10, .max_connections = 32768},
        .find_connector = find_connector,
        .start = start,
        .drain = drain,
        .is_drained = is_drained,
        .stop = stop};
    WorkerProcess worker = {.process = {.role = &role, .options = *options}, .arena = arena_create(NULL)};
    bool ok = process_run(&worker.process, engine_options, err);
    arena_destroy(worker.arena);
    return ok;
}

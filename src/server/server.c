// server/server.c: `stretto server`: a coordinator's routes, and how it ends.
#include "server/process.h"

#include "cluster/announcement.h"
#include "protocol/results.h"
#include "query/query.h"
#include "server/console/console.h"
#include "server/console/load.h"
#include "server/cursors.h"
#include "server/forward.h"
#include "server/metrics_relay.h"
#include "server/monitor.h"
#include "server/peers.h"

#include <stdlib.h>

typedef struct Server {
    Process process;
    Cluster cluster;
    Cursors cursors;
    Peers peers;
    Load load;
    char *lake_root; // absolute, for workers
    QueryObserver observer;
    QueryTally tally;
    QueryLog *log; // or NULL
} Server;

static Cursors *cursors_of(void *server) { return &((Server *)server)->cursors; }
static Engine *engine_of(void *server) { return ((Server *)server)->process.engine; }
static Nodes *nodes_of(void *server) { return ((Server *)server)->cluster.nodes; }
static Peers *peers_of(void *server) { return &((Server *)server)->peers; }

static void post_statement(void *server, HttpRequest *request, UNUSED const char *rest) {
    cursors_post(cursors_of(server), request);
}

// JDBC drivers check a connection with it.
static void head_statement(UNUSED void *server, HttpRequest *request, UNUSED const char *rest) {
    respond_status(request, 200, "");
}

static void get_page(void *server, HttpRequest *request, const char *place) {
    cursors_get(cursors_of(server), request, place);
}

static void delete_page(void *server, HttpRequest *request, const char *place) {
    cursors_delete(cursors_of(server), request, place);
}

// The user whom the headers name; but whoever has logged in, unless that one may impersonate the other.
static const Access *asker_of(void *server, HttpRequest *request) {
    ClientSession named;
    bool is_read = headers_read_session(request->arena, request->headers, &named, &(Dialect){0}, &(Error){0});
    const char *user = is_read && named.user ? named.user : "";
    const Access *access = engine_access(engine_of(server), request->principal ? request->principal : user,
                                         request->principal, request->arena);
    return request->principal && *user && access_allows(access, ACTION_IMPERSONATE, access_word(user))
               ? access->of_user(access, user, request->arena)
               : access;
}

// False once it has refused the request.
static bool may_read_system(void *server, HttpRequest *request) {
    bool may = access_allows(asker_of(server, request), ACTION_READ_SYSTEM_INFORMATION, (TableName){0});
    if (!may)
        respond_status(request, 403, "Access Denied: Cannot read system information");
    return may;
}

static void get_status(void *server, HttpRequest *request, const char *rest) {
    if (may_read_system(server, request))
        process_get_status(server, request, rest);
}

static void get_nodes(void *server, HttpRequest *request, UNUSED const char *rest) {
    if (may_read_system(server, request))
        http_respond_json(request, monitor_nodes(request->arena, nodes_of(server), false));
}

static void get_failed_nodes(void *server, HttpRequest *request, UNUSED const char *rest) {
    if (may_read_system(server, request))
        http_respond_json(request, monitor_nodes(request->arena, nodes_of(server), true));
}

static void get_cluster(void *server, HttpRequest *request, UNUSED const char *rest) {
    if (may_read_system(server, request))
        http_respond_json(request, monitor_cluster(request->arena, nodes_of(server), engine_of(server)));
}

static void get_signed_metrics(void *context, HttpRequest *request, UNUSED const char *rest) {
    Server *server = context;
    metrics_respond(&server->process, &(CoordinatorFigures){&server->tally, nodes_of(server), server->log},
                    request);
}

static void get_metrics(void *server, HttpRequest *request, const char *rest) {
    if (may_read_system(server, request))
        get_signed_metrics(server, request, rest);
}

static void get_metrics_targets(void *server, HttpRequest *request, UNUSED const char *rest) {
    if (may_read_system(server, request))
        metrics_list_targets(nodes_of(server), request);
}

static void get_node_metrics(void *server, HttpRequest *request, const char *id) {
    if (strcmp(id, ((Process *)server)->id) == 0)
        get_metrics(server, request, id);
    else if (may_read_system(server, request))
        metrics_relay(server, nodes_of(server), id, request);
}

static void get_session(void *server, HttpRequest *request, UNUSED const char *rest) {
    http_respond_json(request, monitor_session(request->arena, nodes_of(server), request->principal,
                                               &((Process *)server)->options.defaults));
}

static void get_load(void *server, HttpRequest *request, UNUSED const char *tag) {
    if (may_read_system(server, request))
        http_respond_json(request, load_format(&((Server *)server)->load, request->arena, LOAD_SAMPLES));
}

static void get_latest_load(void *server, HttpRequest *request, UNUSED const char *tag) {
    if (may_read_system(server, request))
        http_respond_json(request,
                          load_format(&((Server *)server)->load, request->arena, LOAD_LATEST_SAMPLES));
}

static void put_announcement(void *server, HttpRequest *request, UNUSED const char *version) {
    bool is_public = !settings_authenticate(&((Process *)server)->settings) &&
                     access_allows(engine_access(engine_of(server), "", false, request->arena),
                                   ACTION_READ_SYSTEM_INFORMATION, (TableName){0});
    announcement_handle(nodes_of(server), peers_of(server)->announcer, ((Server *)server)->lake_root,
                        is_public, request);
}

typedef struct Listing {
    TextBuffer json;
    const char *origin, *state; // NULL for any state
    bool whole;
    uint32_t count;
} Listing;

static void list_query(void *context, const QueryStatus *status) {
    Listing *listing = context;
    if (listing->state && strcasecmp(listing->state, query_state_name(status->state)) != 0)
        return;
    buffer_puts(&listing->json, listing->count++ ? "," : "");
    query_info_format(&listing->json, status, listing->origin, listing->whole);
}

static void get_queries(void *server, HttpRequest *request, UNUSED const char *rest) {
    Listing listing = {.json = {.arena = request->arena},
                       .origin = request->origin,
                       .state = http_parameter(request, "state")};
    buffer_puts(&listing.json, "[");
    engine_visit_queries(engine_of(server), asker_of(server, request), NULL, list_query, &listing);
    buffer_puts(&listing.json, "]");
    http_respond_json(request, buffer_text(&listing.json));
}

static void get_query(void *server, HttpRequest *request, const char *id) {
    Listing listing = {.json = {.arena = request->arena}, .origin = request->origin, .whole = true};
    if (!engine_visit_queries(engine_of(server), asker_of(server, request), id, list_query, &listing))
        respond_status(request, 403, "Access Denied: Cannot view query");
    else if (listing.count)
        http_respond_json(request, buffer_text(&listing.json));
    else
        respond_status(request, 410, "Query not found");
}

static void refuse_to_kill(HttpRequest *request) {
    respond_status(request, 403, "Access Denied: Cannot kill query");
}

static void delete_query(void *server, HttpRequest *request, const char *id) {
    if (engine_cancel_query(engine_of(server), asker_of(server, request), id, &query_canceled) ==
        CANCEL_DENIED)
        refuse_to_kill(request);
    else
        respond_status(request, 204, "");
}

static void kill_query(void *server, HttpRequest *request, const char *id) {
    Error reason;
    fail_with(&reason, ERR_ADMINISTRATIVELY_KILLED, "Query killed. %s%.*s",
              request->body.size ? "Message: " : "No message provided.", (int)request->body.size,
              request->body.data);
    CancelOutcome outcome = engine_cancel_query(engine_of(server), asker_of(server, request), id, &reason);
    if (outcome == CANCEL_DENIED)
        refuse_to_kill(request);
    else
        respond_status(request, outcome == CANCEL_DONE ? 202 : 410,
                       outcome == CANCEL_DONE ? "" : "No such query is running");
}

static const Route routes[] = {
    {NULL, TASK_PATH "*", process_handle_task},
    {"PUT", ANNOUNCEMENT_PATH "*", put_announcement},
    {"POST", "/v1/statement", post_statement},
    {"HEAD", "/v1/statement", head_statement},
    {"GET", CURSOR_PATH "*", get_page},
    {"DELETE", CURSOR_PATH "*", delete_page},
    {"GET", "/v1/info", process_get_info},
    {"GET", "/v1/info/state", process_get_state},
    {"GET", "/v1/status", get_status},
    {"GET", "/v1/node", get_nodes},
    {"GET", "/v1/node/failed", get_failed_nodes},
    {"GET", "/v1/cluster", get_cluster},
    {"GET", METRICS_PATH, get_metrics},
    {"GET", METRICS_TARGETS_PATH, get_metrics_targets},
    {"GET", METRICS_TARGETS_PATH "/*", get_node_metrics},
    {"GET", NODE_METRICS_PATH, get_signed_metrics},
    {"GET", "/v1/query", get_queries},
    {"GET", "/v1/query/*", get_query},
    {"DELETE", "/v1/query/*", delete_query},
    {"PUT", "/v1/query/*/killed", kill_query},
    {"GET", "/", console_get_home},
    {"GET", "/ui", console_get_home},
    {"GET", CONSOLE_API_PATH "session", get_session},
    {"GET", CONSOLE_COORDINATOR_PATH "*/queries", get_queries},
    {"GET", CONSOLE_COORDINATOR_PATH "*/load", get_load},
    {"GET", CONSOLE_COORDINATOR_PATH "*/load/latest", get_latest_load},
    {"GET", CONSOLE_QUERY_PATH "*", console_get_query},
    {"GET", CONSOLE_PATH "*", console_get_file},
    {0},
};

static HttpAccess access_of(const HttpRequest *request) {
    const char *path = request->path;
    return path_after(path, TASK_PATH) || strcmp(path, FORWARD_PATH) == 0 ||
                   path_after(path, NODE_METRICS_PATH) || path_after(path, ANNOUNCEMENT_PATH)
               ? HTTP_SIGNED
           : process_is_probe(path) || console_is_open(request) ? HTTP_OPEN
                                                                : HTTP_CLIENT;
}

static TaskHome find_home(void *server, UNUSED const char *task_id, UNUSED Arena *arena) {
    return (TaskHome){.connectors = {.find = engine_find_connector, .context = engine_of(server)}};
}

static bool intercept(Process *process, HttpRequest *request) {
    console_resolve_info_uri(request);
    if (!process->settings.has_console &&
        (console_is_open(request) || path_after(request->path, CONSOLE_PATH))) {
        respond_status(request, 404, "The console is off: see web-ui.enabled");
        return true;
    }
    return peers_intercept(peers_of(process), request);
}

static void start(Process *process) {
    Server *server = (Server *)process;
    if (process->options.client_timeout_ns < 0)
        process->options.client_timeout_ns = engine_client_timeout_ns(process->engine);
    server->cluster = (Cluster){.loop = process->loop,
                                .client = process->client,
                                .nodes = nodes_create(&process->node, !process->options.no_local_worker),
                                .worker = process->worker,
                                .max_splits_per_node = engine_max_splits_per_node(process->engine)};
    server->cursors = (Cursors){.engine = process->engine,
                                .loop = process->loop,
                                .http = process->http,
                                .options = &process->options};
    server->peers =
        (Peers){.process = process, .nodes = server->cluster.nodes, .lake_root = server->lake_root};
    peers_start(&server->peers);
    server->load = (Load){.loop = process->loop, .engine = process->engine, .nodes = server->cluster.nodes};
    load_start(&server->load);
}

static void drain(Process *process) {
    nodes_shut_down(nodes_of(process));
    peers_leave(peers_of(process));
}

static bool is_drained(Process *process) {
    return !cursors_are_awaited(cursors_of(process)) && !peers_are_awaited(peers_of(process));
}

static void stop(Process *process) {
    cursors_close(cursors_of(process));
    peers_stop(peers_of(process));
    load_stop(&((Server *)process)->load);
}

static void observe_end(QueryObserver *observer, const QueryStatus *status) {
    Server *server = CONTAINER_OF(observer, Server, observer);
    query_tally_add(&server->tally, status);
    if (server->log)
        query_log_add(server->log, status);
}

static bool run_coordinator(Server *server, Engine *engine, Error *err) {
    const char *path = server->process.options.query_log;
    path = path ? path : engine_server_settings(engine)->query_log;
    if (path && !(server->log = query_log_open(path, err))) {
        engine_destroy(engine);
        return false;
    }
    bool ok = process_run(&server->process, engine, err);
    query_log_close(server->log);
    return ok;
}

bool server_run(const ServerOptions *options, EngineOptions engine_options, Error *err) {
    // The body has room to spare, so that SQL that is somewhat too long gets the error that clients know.
    static const Role role = {.is_coordinator = true,
                              .routes = routes,
                              .service = {.access = access_of,
                                          .max_body_bytes = (size_t)2 * QUERY_MAX_SQL_BYTES,
                                          .max_header_bytes = 256 << 10},
                              .find_home = find_home,
                              .intercept = intercept,
                              .start = start,
                              .drain = drain,
                              .is_drained = is_drained,
                              .stop = stop};
    // A directory that cannot be resolved stops the engine's start.
    const char *data = engine_options.data_directory;
    Server server = {.process = {.role = &role, .options = *options},
                     .lake_root = !data                 ? NULL
                                  : strstr(data, "://") ? strdup(data)
                                                        : realpath(data, NULL)};
    engine_options.cluster = &server.cluster;
    engine_options.peers = &server.peers.queries;
    server.observer.ended = observe_end;
    engine_options.observer = &server.observer;
    Engine *engine = process_create_engine(engine_options, err);
    bool ok = engine && (engine_is_worker(engine) ? process_run_worker(options, engine, err)
                                                  : run_coordinator(&server, engine, err));
    if (server.cluster.nodes)
        nodes_destroy(server.cluster.nodes);
    free(server.lake_root);
    return ok;
}

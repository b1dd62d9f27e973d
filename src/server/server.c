// server/server.c: the server's routes, and its life.
#include "server/server.h"

#include "base/cpu.h"
#include "protocol/results.h"
#include "protocol/units.h"
#include "query/query.h"
#include "server/cursors.h"

#include <stdio.h>

typedef struct Server {
    Engine *engine;
    Cursors cursors;
    int64_t started_ns;
} Server;

// `rest` is what the route's star matched.
typedef void Route(Server *server, HttpRequest *request, const char *rest);

static void respond_status(HttpRequest *request, uint32_t status, const char *text) {
    http_respond_text(request, status, text, (HttpHeaders){0});
}

static void post_statement(Server *server, HttpRequest *request, UNUSED const char *rest) {
    cursors_post(&server->cursors, request);
}

// JDBC drivers check a connection with it.
static void head_statement(UNUSED Server *server, HttpRequest *request, UNUSED const char *rest) {
    respond_status(request, 200, "");
}

static void get_page(Server *server, HttpRequest *request, const char *place) {
    cursors_get(&server->cursors, request, place);
}

static void delete_page(Server *server, HttpRequest *request, const char *place) {
    cursors_delete(&server->cursors, request, place);
}

static void get_info(Server *server, HttpRequest *request, UNUSED const char *rest) {
    const char *uptime = duration_format(request->arena, clock_monotonic_ns() - server->started_ns);
    http_respond_json(
        request, text_of(string_format(request->arena,
                                       "{\"nodeVersion\":{\"version\":\"%s\"},\"environment\":\"stretto\","
                                       "\"coordinator\":true,\"starting\":false,\"uptime\":\"%s\"}",
                                       STRETTO_VERSION, uptime)));
}

static void get_state(UNUSED Server *server, HttpRequest *request, UNUSED const char *rest) {
    http_respond_json(request, text_of("\"ACTIVE\""));
}

// Only other nodes are listed.
static void get_nodes(UNUSED Server *server, HttpRequest *request, UNUSED const char *rest) {
    http_respond_json(request, text_of("[]"));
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

static void get_queries(Server *server, HttpRequest *request, UNUSED const char *rest) {
    Listing listing = {.json = {.arena = request->arena},
                       .origin = request->origin,
                       .state = http_parameter(request, "state")};
    buffer_puts(&listing.json, "[");
    engine_visit_queries(server->engine, NULL, list_query, &listing);
    buffer_puts(&listing.json, "]");
    http_respond_json(request, buffer_text(&listing.json));
}

static void get_query(Server *server, HttpRequest *request, const char *id) {
    Listing listing = {.json = {.arena = request->arena}, .origin = request->origin, .whole = true};
    engine_visit_queries(server->engine, id, list_query, &listing);
    if (listing.count)
        http_respond_json(request, buffer_text(&listing.json));
    else
        respond_status(request, 410, "Query not found");
}

static void delete_query(Server *server, HttpRequest *request, const char *id) {
    engine_cancel_query(server->engine, id, &query_canceled);
    respond_status(request, 204, "");
}

static const struct {
    const char *method, *path;
    Route *route;
} routes[] = {
    {"POST", "/v1/statement", post_statement},
    {"HEAD", "/v1/statement", head_statement},
    {"GET", CURSOR_PATH "*", get_page},
    {"DELETE", CURSOR_PATH "*", delete_page},
    {"GET", "/v1/info", get_info},
    {"GET", "/v1/info/state", get_state},
    {"GET", "/v1/node", get_nodes},
    {"GET", "/v1/node/failed", get_nodes},
    {"GET", "/v1/query", get_queries},
    {"GET", "/v1/query/*", get_query},
    {"DELETE", "/v1/query/*", delete_query},
};

static void handle(void *server, HttpRequest *request) {
    TextBuffer allowed = {.arena = request->arena};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        size_t fixed = strcspn(routes[i].path, "*");
        if (strncmp(request->path, routes[i].path, fixed) != 0)
            continue;
        const char *rest = request->path + fixed;
        if (routes[i].path[fixed] ? !*rest : *rest && strcmp(rest, "/") != 0)
            continue;
        if (strcmp(request->method, routes[i].method) == 0) {
            routes[i].route(server, request, rest);
            return;
        }
        buffer_printf(&allowed, "%s%s", allowed.size ? ", " : "", routes[i].method);
    }
    if (allowed.size)
        http_respond_text(request, 405, "Method not allowed",
                          (HttpHeaders){&(HttpHeader){"Allow", allowed.data}, 1, 0});
    else
        respond_status(request, 404, "Not found");
}

static int64_t tick(void *server, int64_t now_ns) {
    return cursors_sweep(&((Server *)server)->cursors, now_ns);
}

static bool serve(HttpServer *http, Engine *engine, const ServerOptions *options, Error *err) {
    Server server = {.engine = engine,
                     .cursors = {.engine = engine, .http = http, .options = options},
                     .started_ns = clock_monotonic_ns()};
    // With room to spare, so that SQL that is somewhat too long gets the error that clients know.
    HttpService service = {.handle = handle,
                           .tick = tick,
                           .context = &server,
                           .budget = engine_budget(engine),
                           .max_body_bytes = (size_t)2 * QUERY_MAX_SQL_BYTES};
    fprintf(stderr, "Stretto %s is listening on %s\n", STRETTO_VERSION, http_server_uri(http));
    bool ok = http_server_run(http, &service, err);
    cursors_close(&server.cursors);
    return ok;
}

bool server_run(const ServerOptions *options, EngineOptions engine_options, Error *err) {
    HttpServer *http = http_server_create(options->address, options->port, err);
    TRY(http);
    engine_options.uri = http_server_uri(http);
    Engine *engine = engine_create(&engine_options, err);
    bool ok = engine && serve(http, engine, options, err);
    if (engine)
        engine_destroy(engine);
    http_server_destroy(http);
    return ok;
}

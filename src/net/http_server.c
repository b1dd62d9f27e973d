// net/http_server.c: libmicrohttpd on the loop: who may ask, request bodies, and suspended requests.
#include "net/http_server.h"

#include "base/cpu.h"
#include "net/signature.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    IDLE_CONNECTION_SECONDS = 120,
    SMALL_BODY_BYTES = 64 << 10, // accepted however scarce memory is, since it may be a cancel
};

typedef struct HttpExchange {
    HttpRequest request; // first, so that a request is its exchange
    HttpServer *server;
    struct MHD_Connection *connection;
    const char *target, *signature; // as they were sent
    Block *body;
    size_t max_body_bytes;
    uint32_t refusal; // the status to give once the body has ended; zero for none
    const char *reason;
    bool is_received, is_answered, is_suspended;
    LoopJob resume;
    LIST_ENTRY(HttpExchange) of_server; // while suspended
    // Under the server's lock:
    bool awaits_signal;
    LIST_ENTRY(HttpExchange) of_signal;
} Exchange;

struct HttpServer {
    Arena *arena;
    Loop *loop;
    const char *uri;
    int listener;
    HttpService service;
    struct MHD_Daemon *daemon;
    LoopWatch watch; // of the daemon's own epoll descriptor
    LoopJob run;
    LIST_HEAD(, HttpExchange) suspended;
    uint32_t sending_count;
    bool is_stopping;
    pthread_mutex_t lock; // guards the lists of every signal
};

const char *http_header(HttpHeaders headers, const char *name) {
    FOR_EACH (header, headers)
        if (strcasecmp(header.name, name) == 0)
            return *header.value ? header.value : NULL;
    return NULL;
}

const char *http_parameter(const HttpRequest *request, const char *name) {
    return MHD_lookup_connection_value(((const Exchange *)request)->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool http_basic_credentials(const HttpRequest *request, const char **user, const char **password) {
    char *secret = NULL;
    char *name = MHD_basic_auth_get_username_password(((const Exchange *)request)->connection, &secret);
    if (!name)
        return false;
    *user = text_to_string(request->arena, text_of(name));
    *password = text_to_string(request->arena, text_of(secret ? secret : ""));
    MHD_free(name);
    MHD_free(secret);
    return true;
}

static void destroy_owner(void *arena) { arena_destroy(arena); }

HttpResponse *http_response_create(Arena *owner, const char *content_type, const Text *pieces,
                                   uint32_t count) {
    struct MHD_IoVec *vectors = ARENA_ARRAY(owner, struct MHD_IoVec, count);
    for (uint32_t i = 0; i < count; i++)
        vectors[i] = (struct MHD_IoVec){pieces[i].data, pieces[i].size};
    HttpResponse *response = MHD_create_response_from_iovec(vectors, count, destroy_owner, owner);
    if (!response)
        arena_destroy(owner); // responding with NULL gives status 500
    http_response_add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    http_response_add_header(response, "X-Content-Type-Options", "nosniff");
    return response;
}

void http_response_add_header(HttpResponse *response, const char *name, const char *value) {
    if (response)
        MHD_add_response_header(response, name, value);
}

void http_response_release(HttpResponse *response) {
    if (response)
        MHD_destroy_response(response);
}

void http_respond(HttpRequest *request, uint32_t status, HttpResponse *response) {
    Exchange *exchange = (Exchange *)request;
    if (response && MHD_queue_response(exchange->connection, status, response) == MHD_YES) {
        exchange->is_answered = true;
        exchange->server->sending_count++;
    }
}

static void respond_copy(HttpRequest *request, uint32_t status, const char *content_type, Text body,
                         HttpHeaders headers) {
    Arena *owner = arena_create(arena_budget(request->arena));
    body.data = arena_copy(owner, body.data, body.size);
    HttpResponse *response = http_response_create(owner, content_type, &body, 1);
    FOR_EACH (header, headers)
        http_response_add_header(response, header.name, header.value);
    http_respond(request, status, response);
    http_response_release(response);
}

void http_respond_text(HttpRequest *request, uint32_t status, const char *text, HttpHeaders headers) {
    respond_copy(request, status, "text/plain; charset=utf-8", text_of(text), headers);
}

void http_respond_json(HttpRequest *request, Text json) {
    respond_copy(request, MHD_HTTP_OK, "application/json", json, (HttpHeaders){0});
}

// Needs the lock.
static void stop_awaiting(Exchange *exchange) {
    if (exchange->awaits_signal)
        LIST_REMOVE(exchange, of_signal);
    exchange->awaits_signal = false;
}

static void resume(LoopJob *job) {
    Exchange *exchange = CONTAINER_OF(job, Exchange, resume);
    HttpServer *server = exchange->server;
    pthread_mutex_lock(&server->lock);
    stop_awaiting(exchange);
    pthread_mutex_unlock(&server->lock);
    loop_cancel(server->loop, job);
    LIST_REMOVE(exchange, of_server);
    exchange->is_suspended = false;
    MHD_resume_connection(exchange->connection);
    loop_post(server->loop, &server->run);
}

// The library does not watch a suspended connection, so the exchange outlives a client that goes.
void http_suspend(HttpRequest *request, HttpSignal *signal, int64_t deadline_ns) {
    Exchange *exchange = (Exchange *)request;
    HttpServer *server = exchange->server;
    exchange->is_suspended = true;
    LIST_INSERT_HEAD(&server->suspended, exchange, of_server);
    MHD_suspend_connection(exchange->connection);
    loop_post_at(server->loop, &exchange->resume, deadline_ns);
    pthread_mutex_lock(&server->lock);
    exchange->awaits_signal = true;
    LIST_INSERT_HEAD(&signal->waiting, exchange, of_signal);
    pthread_mutex_unlock(&server->lock);
    if (atomic_load(&signal->raised))
        http_signal_close(signal);
}

void http_signal_raise(HttpSignal *signal) {
    if (!atomic_exchange(&signal->raised, true))
        http_signal_close(signal);
}

void http_signal_close(HttpSignal *signal) {
    HttpServer *server = signal->server;
    pthread_mutex_lock(&server->lock);
    for (Exchange *exchange; (exchange = LIST_FIRST(&signal->waiting));) {
        stop_awaiting(exchange);
        loop_post(server->loop, &exchange->resume);
    }
    pthread_mutex_unlock(&server->lock);
}

static enum MHD_Result collect_header(void *context, UNUSED enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
    HttpRequest *request = context;
    LIST_PUSH(request->arena, &request->headers, (HttpHeader){name, value ? value : ""});
    return MHD_YES;
}

// The first refusal is the one that counts.
static void refuse(Exchange *exchange, uint32_t status, const char *reason) {
    if (!exchange->refusal) {
        exchange->refusal = status;
        exchange->reason = reason;
    }
}

static void check_local(Exchange *exchange, const char *host) {
    const HttpRequest *request = &exchange->request;
    const char *origin = http_header(request->headers, MHD_HTTP_HEADER_ORIGIN);
    Address named; // any port will do, since a tunnel may have another
    if (!address_is_loopback(&request->peer))
        refuse(exchange, MHD_HTTP_FORBIDDEN,
               "This server cannot authenticate clients yet, so it serves only those on its own machine");
    if ((host && !(address_parse_authority(host, &named) && address_is_loopback(&named))) ||
        (origin && strcasecmp(origin, request->origin) != 0))
        refuse(exchange, MHD_HTTP_FORBIDDEN,
               "The Host must be a loopback address or localhost, and an Origin must be this server");
}

static void check_signed(Exchange *exchange) {
    const HttpRequest *request = &exchange->request;
    const HttpService *service = &exchange->server->service;
    exchange->max_body_bytes = service->max_signed_body_bytes;
    exchange->signature = http_header(request->headers, SIGNATURE_HEADER);
    if (!service->secret) {
        refuse(exchange, MHD_HTTP_FORBIDDEN,
               "This server was started without STRETTO_SECRET, so it accepts no worker");
        return;
    }
    switch (signature_check(request->arena, service->secret, request->method, exchange->target,
                            exchange->signature ? exchange->signature : "")) {
    case SIGNATURE_GOOD: break;
    case SIGNATURE_BAD:
        refuse(exchange, MHD_HTTP_UNAUTHORIZED, "The request is not signed with this node's STRETTO_SECRET");
        break;
    case SIGNATURE_STALE:
        refuse(exchange, MHD_HTTP_REQUEST_TIMEOUT,
               "The signature is out of date: do the nodes' clocks agree?");
        break;
    }
}

static bool check_size(Exchange *exchange, size_t size_bytes) {
    if (size_bytes > exchange->max_body_bytes && !exchange->refusal)
        refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
               string_format(exchange->request.arena, "The request is larger than %zu bytes",
                             exchange->max_body_bytes));
    return !exchange->refusal;
}

// Only here does the library show the target before it is unescaped and cut at its query.
static void *begin_exchange(void *context, const char *target, struct MHD_Connection *connection) {
    HttpServer *server = context;
    Arena *arena = arena_create(server->service.budget);
    Exchange *exchange = ARENA_NEW(arena, Exchange);
    *exchange = (Exchange){.request = {.arena = arena, .body = {"", 0}},
                           .server = server,
                           .connection = connection,
                           .target = text_to_string(arena, text_of(target ? target : "")),
                           .body = arena_block(arena),
                           .max_body_bytes = server->service.max_body_bytes,
                           .resume.run = resume};
    return exchange;
}

static void receive_headers(Exchange *exchange, const char *method, const char *path) {
    HttpRequest *request = &exchange->request;
    request->method = method;
    // Some clients send the absolute form.
    request->path = strncasecmp(path, "http://", 7) == 0 ? strchrnul(path + 7, '/') : path;
    request->peer = address_of(
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    request->arrival_ns = clock_monotonic_ns();
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, collect_header, request);
    const char *host = http_header(request->headers, MHD_HTTP_HEADER_HOST);
    const char *length = http_header(request->headers, MHD_HTTP_HEADER_CONTENT_LENGTH);
    request->origin = host ? string_format(request->arena, "http://%s", host) : exchange->server->uri;
    switch (exchange->server->service.access(request->path)) {
    case HTTP_OPEN: break;
    case HTTP_LOCAL: check_local(exchange, host); break;
    case HTTP_SIGNED: check_signed(exchange); break;
    }
    check_size(exchange, length ? strtoull(length, NULL, 10) : 0);
}

// What follows a refusal is read and dropped: a client that is still sending would not see the answer.
static void receive_body(Exchange *exchange, Text part) {
    Text *body = &exchange->request.body;
    size_t size = body->size + part.size;
    if (!check_size(exchange, size))
        return;
    if (!block_grow(exchange->body, size > SMALL_BODY_BYTES ? exchange->server->service.budget : NULL, size,
                    &(Error){0})) {
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "The server is out of memory");
        return;
    }
    memcpy((char *)exchange->body->data + body->size, part.data, part.size);
    *body = (Text){exchange->body->data, size};
}

static void dispatch(Exchange *exchange) {
    HttpServer *server = exchange->server;
    HttpRequest *request = &exchange->request;
    if (exchange->signature && !exchange->is_received && !exchange->refusal &&
        !signature_covers(exchange->signature, request->body))
        refuse(exchange, MHD_HTTP_UNAUTHORIZED, "The body is not the one that was signed");
    exchange->is_received = true;
    if (server->is_stopping)
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "The server is shutting down");
    if (exchange->refusal)
        http_respond_text(request, exchange->refusal, exchange->reason, (HttpHeaders){0});
    else
        server->service.handle(server->service.context, request);
    if (!exchange->is_answered && !exchange->is_suspended)
        http_respond_text(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "Cannot make a response",
                          (HttpHeaders){0});
}

static enum MHD_Result on_request(UNUSED void *context, UNUSED struct MHD_Connection *connection,
                                  const char *path, const char *method, UNUSED const char *version,
                                  const char *upload, size_t *upload_bytes, void **state) {
    Exchange *exchange = *state;
    if (!exchange->request.method) {
        receive_headers(exchange, method, path);
    } else if (*upload_bytes) {
        receive_body(exchange, (Text){upload, *upload_bytes});
        *upload_bytes = 0;
    } else if (!exchange->is_suspended) {
        dispatch(exchange);
        return exchange->is_answered || exchange->is_suspended ? MHD_YES : MHD_NO;
    }
    return MHD_YES;
}

static void on_completed(UNUSED void *context, UNUSED struct MHD_Connection *connection, void **state,
                         UNUSED enum MHD_RequestTerminationCode reason) {
    Exchange *exchange = *state;
    if (!exchange)
        return;
    assert(!exchange->is_suspended);
    exchange->server->sending_count -= exchange->is_answered;
    arena_destroy(exchange->request.arena);
    *state = NULL;
}

static void run_daemon(LoopJob *job) {
    HttpServer *server = CONTAINER_OF(job, HttpServer, run);
    MHD_UNSIGNED_LONG_LONG delay_ms;
    MHD_run(server->daemon);
    if (MHD_get_timeout(server->daemon, &delay_ms) != MHD_YES)
        return;
    if (delay_ms == 0)
        loop_post(server->loop, job);
    else
        loop_post_at(server->loop, job, clock_monotonic_ns() + (int64_t)delay_ms * 1000000);
}

static void on_ready(LoopWatch *watch, UNUSED uint32_t events) {
    HttpServer *server = CONTAINER_OF(watch, HttpServer, watch);
    loop_post(server->loop, &server->run);
}

static bool open_listener(HttpServer *server, const char *name, uint16_t port, Error *err) {
    Address address;
    if (!address_parse(name, &address))
        return fail_with(err, ERR_CONFIGURATION_INVALID, "Cannot bind to '%s': it is not an IP address",
                         name);
    socklen_t size = address_size(&address);
    *address_port(&address) = htons(port);
    int on = 1, fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    server->listener = fd;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 || bind(fd, &address.any, size) != 0 ||
        listen(fd, SOMAXCONN) != 0 || getsockname(fd, &address.any, &size) != 0)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "Cannot listen on %s port %u: %s", name, port,
                         strerror(errno));
    server->uri = address_origin(server->arena, &address);
    return true;
}

HttpServer *http_server_create(Loop *loop, const char *address, uint16_t port, Error *err) {
    Arena *arena = arena_create(NULL);
    HttpServer *server = ARENA_NEW(arena, HttpServer);
    *server = (HttpServer){.arena = arena,
                           .loop = loop,
                           .listener = -1,
                           .watch.ready = on_ready,
                           .run.run = run_daemon,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    if (open_listener(server, address, port, err))
        return server;
    http_server_destroy(server);
    return NULL;
}

const char *http_server_uri(const HttpServer *server) { return server->uri; }

bool http_server_start(HttpServer *server, const HttpService *service, Error *err) {
    server->service = *service;
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, NULL, MHD_OPTION_LISTEN_SOCKET,
        server->listener, MHD_OPTION_URI_LOG_CALLBACK, begin_exchange, server, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, NULL, MHD_OPTION_CONNECTION_MEMORY_LIMIT, service->max_header_bytes,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)service->max_connections, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_CONNECTION_SECONDS, MHD_OPTION_END);
    if (server->daemon) {
        server->listener = -1; // the daemon closes it
        server->watch.fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    }
    return (server->daemon && loop_watch(server->loop, &server->watch, EPOLLIN)) ||
           fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start the HTTP server");
}

bool http_server_is_sending(const HttpServer *server) { return server->sending_count > 0; }

void http_server_stop(HttpServer *server) {
    if (!server->daemon)
        return;
    server->is_stopping = true;
    while (!LIST_EMPTY(&server->suspended))
        resume(&LIST_FIRST(&server->suspended)->resume);
    MHD_run(server->daemon); // makes their refusals,
    MHD_run(server->daemon); // and sends them
    loop_watch(server->loop, &server->watch, 0);
    loop_cancel(server->loop, &server->run);
    MHD_stop_daemon(server->daemon);
    server->daemon = NULL;
}

void http_server_destroy(HttpServer *server) {
    if (server->listener >= 0)
        close(server->listener);
    arena_destroy(server->arena);
}

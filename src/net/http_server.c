// net/http_server.c: libmicrohttpd on the loop: who may ask, request bodies, and suspended requests.
#include "net/http_server.h"

#include "base/cpu.h"
#include "net/http_response.h"
#include "net/signature.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    IDLE_NODE_SECONDS = 120,
    MAX_TARGET_BYTES = 8 << 10,
    SMALL_BODY_BYTES = 64 << 10, // accepted however scarce memory is, since it may be a cancel
    DRAINED_BYTES = 64 << 20,    // of a refused body
};

typedef struct Connection {
    Seat seat;
    TlsIdentity *identity; // or NULL
} Connection;

typedef struct Listener {
    HttpServer *server;
    int fd;
    bool is_secure;
    const char *uri;
    struct MHD_Daemon *daemon;
    LoopWatch watch; // of the daemon's own epoll descriptor
    LoopJob run;
} Listener;

typedef enum Stage { AT_HEADERS, AT_ADMISSION, AT_BODY, AT_HANDLER } Stage;

typedef struct HttpExchange {
    HttpRequest request; // first, so that a request is its exchange
    HttpServer *server;
    Listener *listener;
    struct MHD_Connection *connection;
    Seat *seat;
    const char *target, *signature; // as they were sent
    Block *body;
    size_t max_body_bytes, header_bytes, received_bytes;
    uint32_t refusal; // the status to give once the body has ended; zero for none
    const char *reason;
    NameList challenges;
    Stage stage;
    bool is_answered, is_suspended;
    LoopJob resume;
    LIST_ENTRY(HttpExchange) of_server; // while suspended
    // Under the server's lock:
    bool awaits_signal;
    LIST_ENTRY(HttpExchange) of_signal;
} Exchange;

struct HttpServer {
    Arena *arena;
    Loop *loop;
    LIST(Listener *) listeners;
    HttpService service;
    Seats seats;
    LIST_HEAD(, HttpExchange) suspended;
    uint32_t sending_count;
    bool is_stopping;
    pthread_mutex_t lock; // guards the lists of every signal
};

const char *http_parameter(const HttpRequest *request, const char *name) {
    return MHD_lookup_connection_value(((const Exchange *)request)->connection, MHD_GET_ARGUMENT_KIND, name);
}

void http_respond(HttpRequest *request, uint32_t status, HttpResponse *response) {
    Exchange *exchange = (Exchange *)request;
    seats_move(&exchange->server->seats, exchange->seat, exchange->seat->state);
    if (response && !seats_keep(&exchange->server->seats, exchange->seat))
        http_response_add_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    if (!response || MHD_queue_response(exchange->connection, status, response->queued) != MHD_YES)
        return;
    exchange->is_answered = true;
    exchange->server->sending_count++;
    if (exchange->seat->state == SEAT_KNOWN) {
        seats_hold(&exchange->server->seats, exchange->seat,
                   exchange->body->size_bytes + response->size_bytes +
                       (exchange->seat->is_heavy ? 0 : exchange->server->service.max_header_bytes));
    }
}

void http_refuse(HttpRequest *request, uint32_t status, const char *reason, NameList challenges) {
    Exchange *exchange = (Exchange *)request;
    if (exchange->refusal)
        return;
    exchange->refusal = status;
    exchange->reason = reason;
    exchange->challenges = challenges;
}

static void refuse(Exchange *exchange, uint32_t status, const char *reason) {
    http_refuse(&exchange->request, status, reason, (NameList){0});
}

static void send_refusal(Exchange *exchange) {
    HttpHeaders headers = {0};
    FOR_EACH (challenge, exchange->challenges)
        LIST_PUSH(exchange->request.arena, &headers,
                  (HttpHeader){MHD_HTTP_HEADER_WWW_AUTHENTICATE, challenge});
    http_respond_text(&exchange->request, exchange->refusal, exchange->reason, headers);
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
    loop_post(server->loop, &exchange->listener->run);
}

// The library does not watch a suspended connection, so the exchange outlives a client that goes.
void http_suspend(HttpRequest *request, HttpSignal *signal, int64_t deadline_ns) {
    Exchange *exchange = (Exchange *)request;
    HttpServer *server = exchange->server;
    SeatState state = exchange->stage == AT_ADMISSION ? SEAT_CHECKED : SEAT_SERVED;
    if (!seats_may_wait(&server->seats, exchange->seat, state)) {
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "Too many clients are waiting for this server");
        return;
    }
    seats_move(&server->seats, exchange->seat, state);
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
    if (request->is_secure != service->nodes_use_tls) {
        refuse(exchange, MHD_HTTP_FORBIDDEN,
               service->nodes_use_tls ? "Other nodes must use this node's https:// URL"
                                      : "Other nodes must use this node's http:// URL, since it has no "
                                        "internal-communication.https.required");
        return;
    }
    switch (signature_check(request->arena, service->secret, request->method, exchange->target,
                            exchange->signature ? exchange->signature : "")) {
    case SIGNATURE_GOOD: seats_move(&exchange->server->seats, exchange->seat, SEAT_NONE); break;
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

static void on_connection(void *context, struct MHD_Connection *socket, void **state,
                          enum MHD_ConnectionNotificationCode code) {
    const Listener *listener = context;
    HttpServer *server = listener->server;
    Connection *connection = *state;
    if (code != MHD_CONNECTION_NOTIFY_STARTED) {
        if (connection) {
            seats_move(&server->seats, &connection->seat, SEAT_NONE);
            tls_identity_release(connection->identity);
        }
        free(connection);
        return;
    }
    int fd = MHD_get_connection_info(socket, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (!(*state = connection = calloc(1, sizeof *connection))) {
        shutdown(fd, SHUT_RDWR);
        return;
    }
    seats_take(&server->seats, &connection->seat, fd);
    if (listener->is_secure) {
        connection->identity = server->service.identity(server->service.context);
        tls_identity_present(
            connection->identity,
            MHD_get_connection_info(socket, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    }
}

// Only here does the library show the target before it is unescaped and cut at its query.
static void *begin_exchange(void *context, const char *target, struct MHD_Connection *socket) {
    Listener *listener = context;
    HttpServer *server = listener->server;
    Connection *connection =
        MHD_get_connection_info(socket, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    TRY(connection);
    Arena *arena = arena_create(server->service.budget);
    Exchange *exchange = ARENA_NEW(arena, Exchange);
    size_t target_bytes = target ? strlen(target) : 0;
    *exchange = (Exchange){
        .request = {.arena = arena,
                    .origin = listener->uri,
                    .is_secure = listener->is_secure,
                    .body = {"", 0}},
        .server = server,
        .listener = listener,
        .connection = socket,
        .seat = &connection->seat,
        .target = text_to_string(arena, (Text){target ? target : "", MIN(target_bytes, MAX_TARGET_BYTES)}),
        .body = arena_block(arena),
        .max_body_bytes = server->service.max_body_bytes,
        .resume.run = resume};
    if (target_bytes > MAX_TARGET_BYTES)
        refuse(exchange, MHD_HTTP_URI_TOO_LONG, "The URI is too long");
    return exchange;
}

static void receive_headers(Exchange *exchange, const char *method, const char *path) {
    HttpRequest *request = &exchange->request;
    request->method = method;
    const char *authority = origin_authority(path); // some clients send the absolute form
    request->path = authority ? strchrnul(authority, '/') : path;
    request->peer = address_of(
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    request->arrival_ns = clock_monotonic_ns();
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, collect_header, request);
    exchange->stage = AT_ADMISSION;
    exchange->header_bytes =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    if (exchange->header_bytes > LIGHT_SEAT_BYTES)
        seats_burden(&exchange->server->seats, exchange->seat);
}

static void admit(Exchange *exchange) {
    HttpServer *server = exchange->server;
    HttpRequest *request = &exchange->request;
    HttpAccess access = server->service.access(request);
    if (exchange->seat->state == SEAT_CHECKED)
        seats_move(&server->seats, exchange->seat, SEAT_NEW);
    if (server->is_stopping)
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "The server is shutting down");
    else if (access == HTTP_SIGNED)
        check_signed(exchange);
    else if (access == HTTP_CLIENT)
        server->service.admit(server->service.context, request);
    else
        exchange->max_body_bytes = 0;
    if (exchange->is_suspended)
        return;
    exchange->stage = AT_BODY;
    const char *length = http_header(request->headers, MHD_HTTP_HEADER_CONTENT_LENGTH);
    size_t size_bytes = length ? strtoull(length, NULL, 10) : 0;
    if (check_size(exchange, size_bytes) && access == HTTP_CLIENT)
        seats_move(&server->seats, exchange->seat, SEAT_KNOWN);
    if (exchange->refusal &&
        (size_bytes > DRAINED_BYTES || http_header(request->headers, MHD_HTTP_HEADER_EXPECT)))
        send_refusal(exchange);
}

static bool keep_body(Exchange *exchange, Text part) {
    HttpServer *server = exchange->server;
    Text *body = &exchange->request.body;
    size_t size = body->size + part.size;
    bool is_small = size <= SMALL_BODY_BYTES;
    TRY(check_size(exchange, size));
    if (size / PROGRESS_BYTES != body->size / PROGRESS_BYTES)
        seats_move(&server->seats, exchange->seat, SEAT_KNOWN);
    if (!is_small && !seats_hold(&server->seats, exchange->seat, size))
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "Too many large requests are under way");
    else if (!block_grow(exchange->body, is_small ? NULL : server->service.budget, size, &(Error){0}))
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "The server is out of memory");
    TRY(!exchange->refusal);
    memcpy((char *)exchange->body->data + body->size, part.data, part.size);
    *body = (Text){exchange->body->data, size};
    return true;
}

// What follows a refusal is read and dropped: a client that is still sending would not see the answer.
static bool receive_body(Exchange *exchange, Text part) {
    exchange->received_bytes += part.size;
    if (exchange->header_bytes + exchange->received_bytes > LIGHT_SEAT_BYTES)
        seats_burden(&exchange->server->seats, exchange->seat);
    if (keep_body(exchange, part))
        return true;
    block_free(exchange->body);
    exchange->request.body = text_of("");
    seats_hold(&exchange->server->seats, exchange->seat, 0);
    return exchange->received_bytes <= exchange->max_body_bytes + DRAINED_BYTES;
}

static void dispatch(Exchange *exchange) {
    HttpServer *server = exchange->server;
    HttpRequest *request = &exchange->request;
    if (exchange->signature && exchange->stage == AT_BODY && !exchange->refusal &&
        !signature_covers(exchange->signature, request->body))
        refuse(exchange, MHD_HTTP_UNAUTHORIZED, "The body is not the one that was signed");
    exchange->stage = AT_HANDLER;
    if (exchange->seat->state == SEAT_SERVED)
        seats_move(&server->seats, exchange->seat, SEAT_KNOWN);
    if (server->is_stopping)
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "The server is shutting down");
    if (!exchange->refusal)
        server->service.handle(server->service.context, request);
    if (exchange->is_answered || exchange->is_suspended)
        return;
    refuse(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, "Cannot make a response");
    send_refusal(exchange);
}

// The library calls it for the headers, for each part of the body, and at the end; and after a suspension
// repeats the call. MHD_NO closes the connection.
static enum MHD_Result on_request(UNUSED void *context, UNUSED struct MHD_Connection *connection,
                                  const char *path, const char *method, UNUSED const char *version,
                                  const char *upload, size_t *upload_bytes, void **state) {
    Exchange *exchange = *state;
    if (!exchange)
        return MHD_NO;
    if (exchange->is_suspended)
        return MHD_YES;
    if (exchange->stage == AT_HEADERS)
        receive_headers(exchange, method, path);
    if (exchange->stage == AT_ADMISSION) {
        admit(exchange);
        return MHD_YES;
    }
    if (*upload_bytes) {
        Text part = {upload, *upload_bytes};
        *upload_bytes = 0;
        return receive_body(exchange, part) ? MHD_YES : MHD_NO;
    }
    dispatch(exchange);
    return exchange->is_answered || exchange->is_suspended ? MHD_YES : MHD_NO;
}

static void on_completed(UNUSED void *context, UNUSED struct MHD_Connection *connection, void **state,
                         UNUSED enum MHD_RequestTerminationCode reason) {
    Exchange *exchange = *state;
    if (!exchange)
        return;
    assert(!exchange->is_suspended);
    Seats *seats = &exchange->server->seats;
    seats_hold(seats, exchange->seat, 0);
    seats_move(seats, exchange->seat, exchange->seat->state == SEAT_NEW ? SEAT_NEW : SEAT_KNOWN);
    exchange->server->sending_count -= exchange->is_answered;
    arena_destroy(exchange->request.arena);
    *state = NULL;
}

static void run_daemon(LoopJob *job) {
    Listener *listener = CONTAINER_OF(job, Listener, run);
    MHD_UNSIGNED_LONG_LONG delay_ms;
    MHD_run(listener->daemon);
    if (MHD_get_timeout(listener->daemon, &delay_ms) != MHD_YES)
        return;
    if (delay_ms == 0)
        loop_post(listener->server->loop, job);
    else
        loop_post_at(listener->server->loop, job, clock_monotonic_ns() + (int64_t)delay_ms * 1000000);
}

static void on_ready(LoopWatch *watch, UNUSED uint32_t events) {
    Listener *listener = CONTAINER_OF(watch, Listener, watch);
    loop_post(listener->server->loop, &listener->run);
}

HttpServer *http_server_create(Loop *loop) {
    Arena *arena = arena_create(NULL);
    HttpServer *server = ARENA_NEW(arena, HttpServer);
    *server = (HttpServer){.arena = arena, .loop = loop, .lock = PTHREAD_MUTEX_INITIALIZER};
    return server;
}

const char *http_server_listen(HttpServer *server, const char *name, uint16_t port, bool is_secure,
                               Error *err) {
    Address address;
    if (!address_parse(name, &address))
        return fail_null(err, ERR_CONFIGURATION_INVALID, "Cannot bind to '%s': it is not an IP address",
                         name);
    socklen_t size = address_size(&address);
    *address_port(&address) = htons(port);
    Listener *listener = ARENA_NEW(server->arena, Listener);
    LIST_PUSH(server->arena, &server->listeners, listener);
    int on = 1, fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    *listener = (Listener){server, fd, is_secure, .watch.ready = on_ready, .run.run = run_daemon};
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 || bind(fd, &address.any, size) != 0 ||
        listen(fd, SOMAXCONN) != 0 || getsockname(fd, &address.any, &size) != 0)
        return fail_null(err, ERR_CONFIGURATION_INVALID, "Cannot listen on %s port %u: %s", name, port,
                         strerror(errno));
    return listener->uri = address_origin(server->arena, is_secure, &address);
}

// The library wants a source of certificates, though on_connection() gives each session its own.
static int no_certificate(void) { return -1; }

static bool start_daemon(Listener *listener) {
    const HttpService *service = &listener->server->service;
    struct MHD_OptionItem tls[] = {{MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)no_certificate},
                                   {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
                                   {MHD_OPTION_END, 0, NULL}};
    unsigned idle_seconds = (unsigned)MIN(service->seats.idle_ns / NANOS_PER_SECOND + 1, 86400);
    listener->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (listener->is_secure ? MHD_USE_TLS : 0), 0, NULL, NULL,
        on_request, NULL, MHD_OPTION_LISTEN_SOCKET, listener->fd, MHD_OPTION_NOTIFY_CONNECTION, on_connection,
        listener, MHD_OPTION_URI_LOG_CALLBACK, begin_exchange, listener, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, NULL, MHD_OPTION_CONNECTION_MEMORY_LIMIT, service->max_header_bytes,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)service->max_connections, MHD_OPTION_CONNECTION_TIMEOUT,
        MAX(idle_seconds, (unsigned)IDLE_NODE_SECONDS), MHD_OPTION_ARRAY,
        listener->is_secure ? tls : &tls[COUNT_OF(tls) - 1], MHD_OPTION_END);
    TRY(listener->daemon);
    listener->fd = -1; // the daemon closes it
    listener->watch.fd = MHD_get_daemon_info(listener->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    return loop_watch(listener->server->loop, &listener->watch, EPOLLIN);
}

bool http_server_start(HttpServer *server, const HttpService *service, Error *err) {
    server->service = *service;
    seats_start(&server->seats, server->loop, service->seats);
    FOR_EACH (listener, server->listeners)
        if (!start_daemon(listener))
            return fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start the HTTP server");
    return true;
}

bool http_server_is_sending(const HttpServer *server) { return server->sending_count > 0; }

void http_server_stop(HttpServer *server) {
    server->is_stopping = true;
    while (!LIST_EMPTY(&server->suspended))
        resume(&LIST_FIRST(&server->suspended)->resume);
    FOR_EACH (listener, server->listeners) {
        if (!listener->daemon)
            continue;
        MHD_run(listener->daemon); // makes their refusals,
        MHD_run(listener->daemon); // and sends them
        loop_watch(server->loop, &listener->watch, 0);
        loop_cancel(server->loop, &listener->run);
        MHD_stop_daemon(listener->daemon);
        listener->daemon = NULL;
    }
    if (server->seats.loop)
        seats_stop(&server->seats);
}

void http_server_destroy(HttpServer *server) {
    FOR_EACH (listener, server->listeners)
        if (listener->fd >= 0)
            close(listener->fd);
    arena_destroy(server->arena);
}

// net/http_server.c: libmicrohttpd, driven by a loop that also watches signals, deadlines and wake-ups.
#include "net/http_server.h"

#include "base/cpu.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { IDLE_CONNECTION_SECONDS = 120 };

typedef struct Exchange {
    HttpRequest request; // first, so that a request is its exchange
    HttpServer *server;
    struct MHD_Connection *connection;
    Block *body;
    uint32_t refusal; // the status to give once the body has ended; zero for none
    bool answered;
    HttpSignal *signal; // while suspended
    int64_t deadline_ns;
    struct Exchange *next_suspended;
} Exchange;

struct HttpServer {
    Arena *arena;
    const char *uri;
    int listener, wake_fd, signal_fd;
    const HttpService *service;
    Exchange *suspended;
    bool stopping;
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
        arena_destroy(owner); // responding with NULL closes the connection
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
    exchange->answered = response && MHD_queue_response(exchange->connection, status, response) == MHD_YES;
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

void http_suspend(HttpRequest *request, HttpSignal *signal, int64_t deadline_ns) {
    Exchange *exchange = (Exchange *)request;
    exchange->signal = signal;
    exchange->deadline_ns = deadline_ns;
    exchange->next_suspended = exchange->server->suspended;
    exchange->server->suspended = exchange;
    MHD_suspend_connection(exchange->connection);
}

void http_signal_raise(HttpSignal *signal) {
    if (!atomic_exchange(&signal->raised, true))
        eventfd_write(signal->server->wake_fd, 1);
}

// Gives the earliest deadline of the requests that still wait, or `now_ns` if any was resumed.
static int64_t resume_ready(HttpServer *server, int64_t now_ns) {
    int64_t next_ns = INT64_MAX;
    for (Exchange **link = &server->suspended, *exchange; (exchange = *link);) {
        if (exchange->deadline_ns <= now_ns || atomic_load(&exchange->signal->raised)) {
            *link = exchange->next_suspended;
            exchange->signal = NULL;
            MHD_resume_connection(exchange->connection);
            next_ns = now_ns;
        } else {
            next_ns = MIN(next_ns, exchange->deadline_ns);
            link = &exchange->next_suspended;
        }
    }
    return next_ns;
}

void http_signal_close(HttpSignal *signal) {
    for (Exchange *exchange = signal->server->suspended; exchange; exchange = exchange->next_suspended)
        if (exchange->signal == signal)
            exchange->deadline_ns = 0;
}

typedef union Address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

// No name but "localhost" is resolved: whoever owns another name can point it at the loopback address.
static bool parse_loopback(const char *name, Address *out) {
    *out = (Address){.v4.sin_family = AF_INET};
    if (inet_pton(AF_INET, strcasecmp(name, "localhost") == 0 ? "127.0.0.1" : name, &out->v4.sin_addr) == 1)
        return ntohl(out->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    *out = (Address){.v6.sin6_family = AF_INET6};
    return inet_pton(AF_INET6, name, &out->v6.sin6_addr) == 1 && IN6_IS_ADDR_LOOPBACK(&out->v6.sin6_addr);
}

// Any port will do, since a tunnel may have another.
static bool is_loopback_host(Arena *arena, const char *host) {
    bool bracketed = *host == '[';
    Text name = {host + bracketed, strcspn(host + bracketed, bracketed ? "]" : ":")};
    const char *rest = name.data + name.size;
    if (bracketed && *rest++ != ']')
        return false;
    if (*rest && (*rest != ':' || rest[1 + strspn(rest + 1, "0123456789")]))
        return false;
    return parse_loopback(text_to_string(arena, name), &(Address){0});
}

static enum MHD_Result collect_header(void *context, UNUSED enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
    HttpRequest *request = context;
    LIST_PUSH(request->arena, &request->headers, (HttpHeader){name, value ? value : ""});
    return MHD_YES;
}

static Exchange *begin_exchange(HttpServer *server, struct MHD_Connection *connection, const char *target,
                                const char *method) {
    Arena *arena = arena_create(server->service->budget);
    Exchange *exchange = ARENA_NEW(arena, Exchange);
    HttpRequest *request = &exchange->request;
    *exchange = (Exchange){.request = {.arena = arena, .method = method, .path = target, .body = {"", 0}},
                           .server = server,
                           .connection = connection,
                           .body = arena_block(arena)};
    request->arrival_ns = clock_monotonic_ns();
    MHD_get_connection_values(connection, MHD_HEADER_KIND, collect_header, request);
    if (strncasecmp(target, "http://", 7) == 0) // the absolute form, which some clients send
        request->path = strchrnul(target + 7, '/');

    const char *host = http_header(request->headers, MHD_HTTP_HEADER_HOST);
    const char *origin = http_header(request->headers, MHD_HTTP_HEADER_ORIGIN);
    const char *length = http_header(request->headers, MHD_HTTP_HEADER_CONTENT_LENGTH);
    request->origin = host ? string_format(arena, "http://%s", host) : server->uri;
    if ((host && !is_loopback_host(arena, host)) || (origin && strcasecmp(origin, request->origin) != 0))
        exchange->refusal = MHD_HTTP_FORBIDDEN;
    else if (length && strtoull(length, NULL, 10) > server->service->max_body_bytes)
        exchange->refusal = MHD_HTTP_CONTENT_TOO_LARGE;
    return exchange;
}

// What follows a refusal is read and dropped: a client that is still sending would not see the answer.
static void receive_body(Exchange *exchange, Text part) {
    const HttpService *service = exchange->server->service;
    Text *body = &exchange->request.body;
    if (exchange->refusal)
        return;
    if (body->size + part.size > service->max_body_bytes) {
        exchange->refusal = MHD_HTTP_CONTENT_TOO_LARGE;
    } else if (!block_grow(exchange->body, service->budget, body->size + part.size, &(Error){0})) {
        exchange->refusal = MHD_HTTP_SERVICE_UNAVAILABLE;
    } else {
        memcpy((char *)exchange->body->data + body->size, part.data, part.size);
        *body = (Text){exchange->body->data, body->size + part.size};
    }
}

static void refuse(Exchange *exchange) {
    const char *reason = "The server is out of memory or shutting down";
    if (exchange->refusal == MHD_HTTP_FORBIDDEN)
        reason = "The Host must be a loopback address or localhost, and an Origin must be this server";
    else if (exchange->refusal == MHD_HTTP_CONTENT_TOO_LARGE)
        reason = string_format(exchange->request.arena, "The request is larger than %zu bytes",
                               exchange->server->service->max_body_bytes);
    http_respond_text(&exchange->request, exchange->refusal, reason, (HttpHeaders){0});
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *target,
                                  const char *method, UNUSED const char *version, const char *upload,
                                  size_t *upload_bytes, void **state) {
    HttpServer *server = context;
    Exchange *exchange = *state;
    if (!exchange) {
        *state = begin_exchange(server, connection, target, method);
        return MHD_YES;
    }
    if (*upload_bytes) {
        receive_body(exchange, (Text){upload, *upload_bytes});
        *upload_bytes = 0;
        return MHD_YES;
    }
    if (server->stopping)
        exchange->refusal = MHD_HTTP_SERVICE_UNAVAILABLE;
    if (exchange->refusal)
        refuse(exchange);
    else
        server->service->handle(server->service->context, &exchange->request);
    return exchange->answered || exchange->signal ? MHD_YES : MHD_NO;
}

static void on_completed(UNUSED void *context, UNUSED struct MHD_Connection *connection, void **state,
                         UNUSED enum MHD_RequestTerminationCode reason) {
    if (*state)
        arena_destroy(((Exchange *)*state)->request.arena);
    *state = NULL;
}

static bool open_listener(HttpServer *server, const char *name, uint16_t port, Error *err) {
    Address address;
    if (!parse_loopback(name, &address))
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "Cannot bind to '%s': the server has no authentication yet, so it listens only on a "
                         "loopback address, such as 127.0.0.1 or ::1",
                         name);
    bool is_v4 = address.any.sa_family == AF_INET;
    in_port_t *bound_port = is_v4 ? &address.v4.sin_port : &address.v6.sin6_port;
    socklen_t size = is_v4 ? sizeof address.v4 : sizeof address.v6;
    *bound_port = htons(port);
    int on = 1, fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    server->listener = fd;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 || bind(fd, &address.any, size) != 0 ||
        listen(fd, SOMAXCONN) != 0 || getsockname(fd, &address.any, &size) != 0)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "Cannot listen on %s port %u: %s", name, port,
                         strerror(errno));
    server->uri =
        string_format(server->arena, is_v4 ? "http://%s:%u" : "http://[%s]:%u", name, ntohs(*bound_port));
    return true;
}

static bool open_events(HttpServer *server, Error *err) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    server->signal_fd = signalfd(-1, &stops, SFD_CLOEXEC);
    server->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return (server->signal_fd >= 0 && server->wake_fd >= 0) ||
           fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start the server: %s", strerror(errno));
}

HttpServer *http_server_create(const char *address, uint16_t port, Error *err) {
    Arena *arena = arena_create(NULL);
    HttpServer *server = ARENA_NEW(arena, HttpServer);
    *server = (HttpServer){.arena = arena, .listener = -1, .wake_fd = -1, .signal_fd = -1};
    if (open_listener(server, address, port, err) && open_events(server, err))
        return server;
    http_server_destroy(server);
    return NULL;
}

const char *http_server_uri(const HttpServer *server) { return server->uri; }

static int next_timeout_ms(HttpServer *server, struct MHD_Daemon *daemon) {
    int64_t now_ns = clock_monotonic_ns();
    int64_t tick_ns = server->service->tick(server->service->context, now_ns);
    int64_t resume_ns = resume_ready(server, now_ns);
    int64_t wait_ns = MIN(tick_ns, resume_ns) - now_ns;
    uint64_t timeout_ms = wait_ns <= 0 ? 0 : (uint64_t)wait_ns / 1000000 + 1;
    MHD_UNSIGNED_LONG_LONG daemon_ms;
    if (MHD_get_timeout(daemon, &daemon_ms) == MHD_YES)
        timeout_ms = MIN(timeout_ms, daemon_ms);
    return (int)MIN(timeout_ms, INT32_MAX);
}

bool http_server_run(HttpServer *server, const HttpService *service, Error *err) {
    server->service = service;
    // The library clears a connection's memory for each request, so the header limit costs latency.
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET,
        server->listener, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)HTTP_MAX_HEADER_BYTES, MHD_OPTION_CONNECTION_LIMIT, (unsigned)HTTP_MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_CONNECTION_SECONDS, MHD_OPTION_END);
    if (!daemon)
        return fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start the HTTP server");
    server->listener = -1; // the daemon closes it
    struct pollfd watched[] = {{MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
                               {server->wake_fd, POLLIN, 0},
                               {server->signal_fd, POLLIN, 0}};
    while (!server->stopping) {
        poll(watched, COUNT_OF(watched), next_timeout_ms(server, daemon));
        if (watched[1].revents)
            eventfd_read(server->wake_fd, &(eventfd_t){0});
        server->stopping = watched[2].revents != 0;
        resume_ready(server, server->stopping ? INT64_MAX : clock_monotonic_ns());
        MHD_run(daemon);
    }
    MHD_stop_daemon(daemon);
    return true;
}

void http_server_destroy(HttpServer *server) {
    const int descriptors[] = {server->listener, server->wake_fd, server->signal_fd};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    arena_destroy(server->arena);
}

// net/http_server.h: an HTTP server on the loop.
// Handlers run on the loop's thread and never wait: a request that has no answer yet is suspended. Only
// http_signal_raise() may be called from another thread.
#pragma once
#include "net/address.h"
#include "net/seats.h"
#include "net/tls.h"

#include <sys/queue.h>

typedef struct HttpServer HttpServer;
typedef struct HttpResponse HttpResponse; // counted: it can be sent many times, and released while in flight

typedef struct HttpHeader {
    const char *name, *value;
} HttpHeader;
typedef LIST(HttpHeader) HttpHeaders;

typedef struct HttpRequest {
    Arena *arena; // dies with the request
    const char *method, *path;
    const char *origin;    // "http://localhost:8080", as the client named this server
    const char *principal; // who logged in, after user mapping; NULL where there is no authentication
    bool is_secure;        // it came over TLS
    Address peer;
    HttpHeaders headers;
    Text body;
    int64_t arrival_ns;
    bool is_forwarded; // by another coordinator, which has vouched for the rest
    void *state;       // the handler's, from one call to the next; NULL at first
} HttpRequest;

// The first value of a header, in any letter case; NULL if it is missing or empty.
const char *http_header(HttpHeaders headers, const char *name);
const char *http_parameter(const HttpRequest *request, const char *name); // of the query string, or NULL
// What follows `scheme`, such as "Bearer", in the Authorization header; or NULL.
const char *http_credentials(const HttpRequest *request, const char *scheme);
// In UTF-8: many clients send Latin-1.
const char *http_text(Arena *arena, const char *bytes);
// False without well-formed Basic credentials.
bool http_basic_credentials(const HttpRequest *request, const char **user, const char **password);

// The body is the pieces in order. `owner` keeps them alive, and is destroyed with the response.
HttpResponse *http_response_create(Arena *owner, const char *content_type, const Text *pieces,
                                   uint32_t count);
// `value` must hold no control character.
void http_response_add_header(HttpResponse *response, const char *name, const char *value);
void http_response_release(HttpResponse *response); // takes NULL

// A handler ends by calling one of these three, or http_suspend().
void http_respond(HttpRequest *request, uint32_t status, HttpResponse *response);
void http_respond_text(HttpRequest *request, uint32_t status, const char *text, HttpHeaders headers);
void http_respond_json(HttpRequest *request, Text json);

// Gives this answer, with each of `challenges` as a WWW-Authenticate header. The first refusal counts.
void http_refuse(HttpRequest *request, uint32_t status, const char *reason, NameList challenges);

// What suspended requests wait for. Start with `{.server = server}`.
typedef struct HttpSignal {
    HttpServer *server;
    atomic_bool raised;                // the handler clears it before it looks for news
    LIST_HEAD(, HttpExchange) waiting; // the server's
} HttpSignal;

// The handler is called again once `signal` is raised, or at the deadline. If too many clients wait already,
// the request is refused instead.
void http_suspend(HttpRequest *request, HttpSignal *signal, int64_t deadline_ns);
void http_signal_raise(HttpSignal *signal);
// Resumes the requests that wait for `signal`, so that it can be freed once nothing raises it.
void http_signal_close(HttpSignal *signal);

// Who may make a request. Others are refused before any of the body is kept.
typedef enum HttpAccess {
    HTTP_OPEN,
    HTTP_CLIENT, // those whom the service admits
    HTTP_SIGNED, // nodes that know the secret: see net/signature.h
} HttpAccess;

typedef struct HttpService {
    HttpAccess (*access)(const HttpRequest *request);
    // Sees a client's request once its headers are in. It may call http_refuse(), or http_suspend() to be
    // called again; if it does neither, the request is admitted.
    void (*admit)(void *context, HttpRequest *request);
    void (*handle)(void *context, HttpRequest *request);
    TlsIdentity *(*identity)(void *context); // for a new connection to a secure port
    void *context;
    const char *secret; // without one, every HTTP_SIGNED path is refused
    bool nodes_use_tls; // signed requests must come over TLS if so, and otherwise must not
    Budget *budget;     // for requests
    size_t max_body_bytes, max_signed_body_bytes;
    size_t max_header_bytes;  // every connection holds this much, and every request clears it
    uint32_t max_connections; // of nodes and clients together, on each port
    SeatLimits seats;         // for the clients
} HttpService;

HttpServer *http_server_create(Loop *loop);
// Listens, but accepts nothing yet: on one plain and one secure port at most. Port 0 picks a free one. Gives
// the origin.
MUST_USE const char *http_server_listen(HttpServer *server, const char *address, uint16_t port,
                                        bool is_secure, Error *err);
// These three are called on the loop.
MUST_USE bool http_server_start(HttpServer *server, const HttpService *service, Error *err);
bool http_server_is_sending(const HttpServer *server); // a response has not all left
// Closes every connection, and calls no handler again. Signals may still be raised and closed.
void http_server_stop(HttpServer *server);
void http_server_destroy(HttpServer *server);

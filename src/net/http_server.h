// net/http_server.h: an HTTP server on the loopback interface, and its loop.
// Handlers run on the loop's thread and never wait: a request that has no answer yet is suspended. Only
// http_signal_raise() may be called from another thread.
#pragma once
#include "base/text.h"

typedef struct HttpServer HttpServer;
typedef struct MHD_Response HttpResponse; // counted: it can be sent many times, and released while in flight

enum { HTTP_MAX_HEADER_BYTES = 256 << 10, HTTP_MAX_CONNECTIONS = 512 };

typedef struct HttpHeader {
    const char *name, *value;
} HttpHeader;
typedef LIST(HttpHeader) HttpHeaders;

typedef struct HttpRequest {
    Arena *arena; // dies with the request
    const char *method, *path;
    const char *origin; // "http://localhost:8080", as the client named this server
    HttpHeaders headers;
    Text body;
    int64_t arrival_ns;
} HttpRequest;

// The first value of a header, in any letter case; NULL if it is missing or empty.
const char *http_header(HttpHeaders headers, const char *name);
const char *http_parameter(const HttpRequest *request, const char *name); // of the query string, or NULL
// False without Basic credentials.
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

// What suspended requests wait for. Start with `{.server = server}`.
typedef struct HttpSignal {
    HttpServer *server;
    atomic_bool raised; // the handler clears it before it looks for news
} HttpSignal;

// The handler is called again once `signal` is raised, or at the deadline.
void http_suspend(HttpRequest *request, HttpSignal *signal, int64_t deadline_ns);
void http_signal_raise(HttpSignal *signal);
// Resumes the requests that wait for `signal`, so that it can be freed.
void http_signal_close(HttpSignal *signal);

typedef struct HttpService {
    void (*handle)(void *context, HttpRequest *request);
    // Called before the loop sleeps. Gives the time at which it wants to be called next, or INT64_MAX.
    int64_t (*tick)(void *context, int64_t now_ns);
    void *context;
    Budget *budget; // for requests
    size_t max_body_bytes;
} HttpService;

// Port 0 picks a free one. Blocks SIGINT and SIGTERM, so call it before any thread is started.
MUST_USE HttpServer *http_server_create(const char *address, uint16_t port, Error *err);
const char *http_server_uri(const HttpServer *server);
// Serves until SIGINT or SIGTERM. Requests from a browser's other sites never reach the service: those
// whose Host is not a loopback name, or whose Origin is not this server, are refused.
MUST_USE bool http_server_run(HttpServer *server, const HttpService *service, Error *err);
void http_server_destroy(HttpServer *server);

// net/http_client.h: HTTP requests made on the loop, over connections that stay open.
#pragma once
#include "base/text.h"
#include "net/loop.h"
#include "net/tls.h"

// Embedded in its owner, and left alone from send() until done() is called or abort() returns.
typedef struct HttpCall {
    const char *method, *origin, *path; // "GET", "http://10.0.0.2:8081", "/v1/task/1"
    Text body;                          // borrowed; may be zeros
    uint32_t timeout_ms;                // without any progress
    Budget *budget;                     // for the reply
    Arena *header_arena;                // for the reply's header lines; NULL if they are not wanted
    // Never called from within send(). It may send or free the call.
    void (*done)(struct HttpCall *call);

    // The outcome:
    uint32_t status; // zero if no whole reply came; `failure` then says why
    char failure[128];
    bool was_refused; // nothing listens at the origin
    NameList header_lines;
    Block reply; // done() frees it or takes it
    size_t reply_bytes;

    void *transfer; // the client's; not NULL while the call is under way
} HttpCall;

typedef struct HttpClient {
    void (*send)(struct HttpClient *client, HttpCall *call);
    void (*abort)(struct HttpClient *client, HttpCall *call); // does nothing unless it is under way
    bool checks_names; // against certificates, so an origin must keep the name that it was given
} HttpClient;

// A client that signs every request with `secret`. Without a secret it loads nothing, and every call fails.
MUST_USE HttpClient *http_client_create(Loop *loop, const char *secret, Error *err);
// Before the first call. From then on only https:// origins are called, where before only http:// were.
void http_client_require_tls(HttpClient *client, TlsTrust trust);
// On the loop. Calls that are still under way are aborted.
void http_client_destroy(HttpClient *client);

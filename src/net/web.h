// net/web.h: HTTP and HTTPS requests to other services, for threads that may wait: never the network loop's.
// Certificates are verified, against $SSL_CERT_FILE or $AWS_CA_BUNDLE if one is set. Connections stay open
// for the next request, from any thread. Redirects are not followed.
#pragma once
#include "net/aws.h"

typedef struct WebReply {
    uint32_t status;
    NameList headers; // "Name: value"
    Text body;        // terminated; empty if receive() took it
    // An earlier attempt may have taken effect, though its answer was a failure or got lost.
    bool was_repeated;
} WebReply;

// How a client reaches one service, where that differs from the rest. Zeros for the defaults.
typedef struct WebRoute {
    const char *authorities; // the path of a PEM file
    const char *proxy;       // a URL
    bool trusts_anyone;
} WebRoute;

typedef struct WebRequest {
    const char *method, *url; // the URL is sent as it is: see url_encode()
    NameList headers;         // "Name: value"
    Text body;                // may be zeros
    // Retries after 408, 500, 502 to 504 or a broken connection. Without this, a request is sent again only
    // if it cannot have taken effect: after 429, or when no connection was made.
    bool is_repeatable;
    uint32_t attempts;   // zero for the default, which keeps trying for about five seconds
    uint32_t timeout_ms; // without any progress; zero for 30 seconds
    bool avoids_proxy;
    WebRoute route;
    bool wants_compression; // of the reply, which arrives here decompressed
    AwsSigning signing;     // zeros for none

    // The rest may be NULL.
    // Takes the body of a 2xx reply, piece by piece. With each attempt `offset` starts at zero again. It sets
    // `*has_enough` to end the transfer early.
    bool (*receive)(void *context, const WebReply *reply, uint64_t offset, Text piece, bool *has_enough,
                    Error *err);
    // Whether a reply that would not be retried by its status should be.
    bool (*is_transient)(const WebReply *reply);
    void *context;
} WebRequest;

// True if a reply came, with any status: the last one, if all attempts met a passing fault. It lives in
// `arena`. No error shows a header, or a URL's query or password. On failure, `was_repeated` says whether
// the request may have taken effect.
MUST_USE bool web_call(const WebRequest *request, Arena *arena, WebReply *out, Error *err);
void web_close_connections(void); // those that are kept for later requests
// NULL if there is none of that name, in any case.
const char *web_header(const WebReply *reply, const char *name);

// All but letters, digits, `-._~` and the characters of `kept` become %XX.
const char *url_encode(Arena *arena, Text text, const char *kept);
// In a `form`, `+` is a space. A stray `%` stays.
Text url_decode(Arena *arena, Text text, bool is_form);
// Without its user, password, query and fragment, for messages.
const char *url_public(Arena *arena, const char *url);

typedef struct UrlParts {
    Text scheme, host, path, query; // the host with its port; the query without `?`
} UrlParts;
UrlParts url_split(const char *url);
// What a redirect's `reference` means, from `base`. NULL if it is malformed.
const char *url_resolve(Arena *arena, const char *base, const char *reference);
// Seconds since 1970 of a date as HTTP writes it, or as ISO 8601 does; zero for NULL or anything else.
int64_t web_parse_time(const char *text);

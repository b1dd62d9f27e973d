// protocol/client.c: submitting a statement, and following its replies.
#include "protocol/client.h"

#include "base/base64.h"
#include "base/cpu.h"
#include "net/address.h"
#include "net/background.h"

enum { ATTEMPTS = 4, TIMEOUT_MS = 10000, CANCEL_TIMEOUT_MS = 2000, BUSY_PAUSE_MS = 500 };

static bool is_loopback(const char *origin) {
    Address address;
    return address_parse_origin(origin, &address) && address_is_loopback(&address);
}

bool client_is_private(const ClientTarget *target) {
    return origin_is_secure(target->url) || (is_loopback(target->url) && !target->route.proxy);
}

// Without the port, if that is the scheme's own.
static const char *origin_of(Arena *arena, const char *url) {
    UrlParts parts = url_split(url);
    Text usual = text_of(origin_is_secure(url) ? ":443" : ":80"), host = parts.host;
    if (host.size > usual.size && memcmp(host.data + host.size - usual.size, usual.data, usual.size) == 0)
        host.size -= usual.size;
    return string_format(arena, "%.*s://%.*s", (int)parts.scheme.size, url, (int)host.size, host.data);
}

static const char *authorization(Arena *arena, const ClientTarget *target) {
    if (target->token)
        return string_format(arena, "Authorization: Bearer %s", target->token);
    Text pair = text_of(string_format(arena, "%s:%s", target->user, target->password));
    char *encoded = arena_alloc(arena, base64_size(pair.size) + 1);
    base64_encode(encoded, pair, BASE64_STANDARD);
    return string_format(arena, "Authorization: Basic %s", encoded);
}

// Credentials go to no other origin than the one that they were given for, nor to a proxy on the way to
// loopback. Even the POST can be repeated: no server begins a write before the first GET.
static WebRequest make_request(const ClientStatement *statement, const char *method, const char *url,
                               const char *sql) {
    const ClientTarget *target = statement->target;
    Arena *arena = statement->reply_arena;
    const char *origin = origin_of(arena, url);
    WebRequest request = {.method = method,
                          .url = url,
                          .headers = client_session_headers(statement, *sql != '\0'),
                          .body = text_of(sql),
                          .is_repeatable = true,
                          .attempts = *sql || !target->patience_ns ? ATTEMPTS : 0,
                          .timeout_ms = target->patience_ns
                                            ? (uint32_t)MIN(target->patience_ns / NANOS_PER_MILLI, INT32_MAX)
                                            : TIMEOUT_MS,
                          .avoids_proxy = !target->route.proxy && is_loopback(origin),
                          .route = target->route,
                          .wants_compression = !target->avoids_compression && !is_loopback(origin)};
    if (*sql)
        LIST_PUSH(arena, &request.headers, "Content-Type: text/plain; charset=utf-8");
    if ((target->password || target->token) && strcasecmp(origin, origin_of(arena, target->url)) == 0)
        LIST_PUSH(arena, &request.headers, authorization(arena, target));
    return request;
}

static bool call(ClientStatement *statement, const char *method, const char *url, const char *sql,
                 WebReply *reply, Error *err) {
    WebRequest request = make_request(statement, method, url, sql);
    for (int64_t until_ns = clock_monotonic_ns() + statement->target->patience_ns;;) {
        TRY(web_call(&request, statement->reply_arena, reply, err));
        bool is_busy = reply->status == 429 || (reply->status >= 502 && reply->status <= 504);
        if (!is_busy || clock_monotonic_ns() >= until_ns)
            return true;
        TRY(background_sleep(BUSY_PAUSE_MS, err));
    }
}

// Presto and openLooKeng say that a request with Trino's headers has no user.
bool client_submit(ClientStatement *statement, const char *sql, Error *err) {
    ClientTarget *target = statement->target;
    const char *url = string_format(statement->arena, "%s/v1/statement", target->url);
    bool was_presto = target->is_presto;
    WebReply reply;
    statement->reply_arena = arena_child(statement->arena);
    statement->stats.state = query_state_name(QUERY_QUEUED);
    TRY(call(statement, "POST", url, sql, &reply, err));
    if (reply.status == 400 && !was_presto && strcasestr(reply.body.data, "User must be set")) {
        target->is_presto = true;
        TRY(call(statement, "POST", url, sql, &reply, err));
    }
    return client_take_reply(statement, &reply, err);
}

// Moves the URI out of the last reply, which is freed.
static const char *begin_request(ClientStatement *statement) {
    Arena *scratch = arena_create(NULL);
    const char *uri = text_to_string(scratch, text_of(statement->next_uri));
    arena_reset(statement->reply_arena);
    statement->next_uri = text_to_string(statement->reply_arena, text_of(uri));
    statement->has_rows = false;
    arena_destroy(scratch);
    return statement->next_uri;
}

bool client_advance(ClientStatement *statement, Error *err) {
    WebReply reply;
    return call(statement, "GET", begin_request(statement), "", &reply, err) &&
           client_take_reply(statement, &reply, err);
}

bool client_next_row(ClientStatement *statement, bool waits, bool *found, Error *err) {
    while (!(*found = statement->has_rows = statement->has_rows && json_scan_element(&statement->rows))) {
        if (!waits || !statement->next_uri)
            return true;
        TRY(client_advance(statement, err));
    }
    return json_scan_token(&statement->rows).kind == JSON_KIND_ARRAY ||
           fail_with(err, ERR_REMOTE_TASK_ERROR, "A row of the result is malformed");
}

void client_cancel(ClientStatement *statement) {
    if (!statement->next_uri)
        return;
    WebRequest request = make_request(statement, "DELETE", begin_request(statement), "");
    request.attempts = 2;
    request.timeout_ms = CANCEL_TIMEOUT_MS;
    (void)!web_call(&request, statement->reply_arena, &(WebReply){0}, &(Error){0});
    statement->next_uri = NULL;
}

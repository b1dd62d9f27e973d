// protocol/client.c: submitting a statement, and following its replies.
#include "protocol/client.h"

#include "base/base64.h"
#include "net/web.h"

enum { ATTEMPTS = 4, TIMEOUT_MS = 10000 };

static bool same_origin(const char *first, const char *second) {
    UrlParts a = url_split(first), b = url_split(second);
    return text_equal(a.scheme, b.scheme) && text_equal(a.host, b.host);
}

// The password goes to no other host than the one that it was given for.
static bool call(ClientStatement *statement, const char *method, const char *url, const char *sql,
                 WebReply *reply, Error *err) {
    const ClientTarget *target = statement->target;
    Arena *arena = statement->reply_arena;
    const char *prefix = target->is_presto ? "X-Presto" : "X-Trino";
    WebRequest request = {.method = method,
                          .url = url,
                          .body = text_of(sql),
                          .is_repeatable = !*sql,
                          .attempts = ATTEMPTS,
                          .timeout_ms = TIMEOUT_MS,
                          .wants_compression = true};
    LIST_PUSH(arena, &request.headers, string_format(arena, "%s-User: %s", prefix, target->user));
    LIST_PUSH(arena, &request.headers, string_format(arena, "%s-Source: stretto", prefix));
    LIST_PUSH(arena, &request.headers, string_format(arena, "%s-Time-Zone: UTC", prefix));
    LIST_PUSH(arena, &request.headers,
              string_format(arena, "%s-Client-Capabilities: PARAMETRIC_DATETIME", prefix));
    LIST_PUSH(arena, &request.headers, "Content-Type: text/plain; charset=utf-8");
    if (target->password && same_origin(url, target->url)) {
        Text pair = text_of(string_format(arena, "%s:%s", target->user, target->password));
        char *encoded = arena_alloc(arena, base64_size(pair.size) + 1);
        base64_encode(encoded, pair, BASE64_STANDARD);
        LIST_PUSH(arena, &request.headers, string_format(arena, "Authorization: Basic %s", encoded));
    }
    return web_call(&request, arena, reply, err);
}

static const char *take_string(JsonScanner *in, Arena *arena) {
    JsonToken token = json_skip_value(in);
    TRY(token.kind == JSON_KIND_STRING);
    char *text = arena_alloc(arena, token.text.size + 1);
    text[json_token_unescape(token, text)] = '\0';
    return text;
}

static bool is_key(JsonToken key, const char *name) { return text_equal(key.text, text_of(name)); }

// Takes two of an object's strings. Those that it lacks stay as they are.
static void take_strings(JsonScanner *in, const char *first_key, const char **first, const char *second_key,
                         const char **second, Arena *arena) {
    JsonToken key;
    for (JsonToken object = json_scan_token(in);
         object.kind == JSON_KIND_OBJECT && json_scan_member(in, &key);) {
        const char *text = take_string(in, arena);
        *first = text && is_key(key, first_key) ? text : *first;
        *second = text && is_key(key, second_key) ? text : *second;
    }
}

static void take_columns(ClientStatement *statement, JsonScanner *in) {
    for (JsonToken array = json_scan_token(in); array.kind == JSON_KIND_ARRAY && json_scan_element(in);) {
        ClientColumn column = {"", ""};
        take_strings(in, "name", &column.name, "type", &column.type, statement->arena);
        LIST_PUSH(statement->arena, &statement->columns, column);
    }
}

static bool take_reply(ClientStatement *statement, const WebReply *reply, Error *err) {
    enum { SHOWN_BYTES = 200 };
    Arena *arena = statement->reply_arena;
    const char *message = NULL, *name = NULL;
    JsonScanner in = json_scanner_of(reply->body);
    JsonToken key;
    if (reply->status != 200 || !reply->body.size)
        return fail_with(err, ERR_REMOTE_TASK_ERROR, "%s answered %u: %.*s",
                         url_public(arena, statement->target->url), reply->status,
                         (int)MIN(strcspn(reply->body.data, "\r\n"), SHOWN_BYTES), reply->body.data);
    statement->received_bytes += reply->body.size;
    statement->next_uri = NULL;
    bool has_id = false;
    for (JsonToken object = json_scan_token(&in);
         object.kind == JSON_KIND_OBJECT && json_scan_member(&in, &key);) {
        has_id |= is_key(key, "id");
        if (is_key(key, "nextUri")) {
            statement->next_uri = take_string(&in, arena);
        } else if (is_key(key, "columns") && !statement->columns.count) {
            take_columns(statement, &in);
        } else if (is_key(key, "error")) {
            take_strings(&in, "message", &message, "errorName", &name, arena);
        } else if (is_key(key, "data")) {
            statement->rows = in;
            statement->has_rows = json_scan_token(&statement->rows).kind == JSON_KIND_ARRAY;
            if (json_skip_value(&in).kind == JSON_KIND_OBJECT)
                json_scan_fail(&in, JSON_MALFORMED);
        } else {
            json_skip_value(&in);
        }
    }
    if (!json_scan_end(&in) || !has_id)
        return fail_with(err, ERR_REMOTE_TASK_ERROR, "%s does not speak the statement protocol",
                         url_public(arena, statement->target->url));
    return !(message || name) || fail_with(err, ERR_REMOTE_TASK_FAILED, "%s", message ? message : name);
}

// Presto and openLooKeng say that a request with Trino's headers has no user.
bool client_submit(ClientStatement *statement, const char *sql, Error *err) {
    ClientTarget *target = statement->target;
    const char *url = string_format(statement->arena, "%s/v1/statement", target->url);
    bool was_presto = target->is_presto;
    WebReply reply;
    statement->reply_arena = arena_child(statement->arena);
    TRY(call(statement, "POST", url, sql, &reply, err));
    if (reply.status == 400 && !was_presto && strcasestr(reply.body.data, "User must be set")) {
        target->is_presto = true;
        TRY(call(statement, "POST", url, sql, &reply, err));
    }
    return take_reply(statement, &reply, err);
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

bool client_next_row(ClientStatement *statement, bool waits, bool *found, Error *err) {
    for (WebReply reply;
         !(*found = statement->has_rows = statement->has_rows && json_scan_element(&statement->rows));) {
        if (!waits || !statement->next_uri)
            return true;
        TRY(call(statement, "GET", begin_request(statement), "", &reply, err) &&
            take_reply(statement, &reply, err));
    }
    return json_scan_token(&statement->rows).kind == JSON_KIND_ARRAY ||
           fail_with(err, ERR_REMOTE_TASK_ERROR, "A row of the result is malformed");
}

void client_cancel(ClientStatement *statement) {
    if (statement->next_uri)
        call(statement, "DELETE", begin_request(statement), "", &(WebReply){0}, &(Error){0});
    statement->next_uri = NULL;
}

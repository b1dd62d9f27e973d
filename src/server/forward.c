// server/forward.c: the form of a forwarded request, and which headers go along.
#include "server/forward.h"

#include "cluster/messages.h"

static bool has_prefix(const char *name, const char *prefix) {
    return strncasecmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_of_protocol(const char *name) {
    return (has_prefix(name, "X-Trino-") || has_prefix(name, "X-Presto-")) &&
           !strcasestr(name, "-Extra-Credential");
}

static void code_required(Codec *codec, const char **string) {
    codec_string(codec, string);
    codec->failed |= !*string;
}

static void code_request(Codec *codec, HttpRequest *request) {
    code_required(codec, &request->method);
    code_required(codec, &request->path);
    code_required(codec, &request->origin);
    codec_string(codec, &request->principal);
    CODEC_LIST(codec, &request->headers);
    for (uint32_t i = 0; i < request->headers.count; i++) {
        code_required(codec, &request->headers.items[i].name);
        code_required(codec, &request->headers.items[i].value);
    }
    codec_text(codec, &request->body);
}

void forward_prepare(const HttpRequest *request, const char *peer_origin, HttpCall *call) {
    HttpRequest passed = *request;
    passed.headers = (HttpHeaders){0};
    FOR_EACH (header,
              request->headers) // without authentication, credentials are admitted only as a bare name
        if (is_of_protocol(header.name) ||
            (!request->principal && strcasecmp(header.name, "Authorization") == 0))
            LIST_PUSH(request->arena, &passed.headers, header);
    Codec codec = codec_writer(request->arena);
    code_request(&codec, &passed);
    *call = (HttpCall){.method = "POST",
                       .origin = peer_origin,
                       .path = FORWARD_PATH,
                       .body = buffer_text(&codec.out),
                       .timeout_ms = SILENCE_MS,
                       .header_arena = request->arena};
}

bool forward_unpack(HttpRequest *request) {
    Codec codec = codec_reader(request->arena, request->body);
    HttpRequest passed = *request;
    code_request(&codec, &passed);
    TRY(!codec.failed);
    *request = passed;
    return request->is_forwarded = true;
}

void forward_respond(HttpRequest *request, const HttpCall *call) {
    HttpHeaders headers = {0};
    FOR_EACH (line, call->header_lines) {
        const char *colon = strchrnul(line, ':'), *value = colon + strspn(colon, ": ");
        LIST_PUSH(request->arena, &headers,
                  (HttpHeader){text_to_string(request->arena, (Text){line, (size_t)(colon - line)}),
                               text_to_string(request->arena, (Text){value, strcspn(value, "\r\n")})});
    }
    const char *type = http_header(headers, "Content-Type");
    Arena *owner = arena_create(arena_budget(request->arena));
    Text body = {call->reply_bytes ? arena_copy(owner, call->reply.data, call->reply_bytes) : "",
                 call->reply_bytes};
    HttpResponse *response = http_response_create(owner, type ? type : "text/plain", &body, 1);
    FOR_EACH (header, headers)
        if (is_of_protocol(header.name) || strcasecmp(header.name, "WWW-Authenticate") == 0 ||
            strcasecmp(header.name, "Allow") == 0)
            http_response_add_header(response, header.name, header.value);
    http_respond(request, call->status, response);
    http_response_release(response);
}

// net/http_message.c: reading a request's headers, and making responses.
#include "net/http_response.h"

#include "base/base64.h"
#include "base/utf8.h"

enum { MAX_BASIC_BYTES = 4 << 10 };

const char *http_header(HttpHeaders headers, const char *name) {
    FOR_EACH (header, headers)
        if (strcasecmp(header.name, name) == 0)
            return *header.value ? header.value : NULL;
    return NULL;
}

const char *http_credentials(const HttpRequest *request, const char *scheme) {
    const char *value = http_header(request->headers, MHD_HTTP_HEADER_AUTHORIZATION);
    size_t size = strlen(scheme);
    TRY(value && strncasecmp(value, scheme, size) == 0 && value[size] == ' ');
    return value + size + strspn(value + size, " ");
}

bool http_basic_credentials(const HttpRequest *request, const char **user, const char **password) {
    const char *encoded = http_credentials(request, "Basic");
    TRY(encoded && strlen(encoded) <= MAX_BASIC_BYTES);
    char *bytes = arena_alloc(request->arena, strlen(encoded) + 1),
         *end = base64_decode(bytes, text_of(encoded), BASE64_STANDARD);
    TRY(end && !memchr(bytes, '\0', (size_t)(end - bytes)));
    const char *pair = http_text(request->arena,
                                 text_to_string(request->arena, (Text){bytes, (size_t)(end - bytes)})),
               *colon = strchr(pair, ':');
    TRY(colon);
    *user = text_to_string(request->arena, (Text){pair, colon - pair});
    *password = colon + 1;
    return true;
}

const char *http_text(Arena *arena, const char *bytes) {
    if (utf8_is_valid(text_of(bytes)))
        return bytes;
    TextBuffer text = {.arena = arena};
    for (; *bytes; bytes++)
        buffer_commit(&text, utf8_encode((unsigned char)*bytes, buffer_reserve(&text, UTF8_MAX_BYTES)));
    return text.data;
}

static void destroy_owner(void *arena) { arena_destroy(arena); }

HttpResponse *http_response_create(Arena *owner, const char *content_type, const Text *pieces,
                                   uint32_t count) {
    HttpResponse *response = ARENA_NEW(owner, HttpResponse);
    struct MHD_IoVec *vectors = ARENA_ARRAY(owner, struct MHD_IoVec, count);
    for (uint32_t i = 0; i < count; i++) {
        vectors[i] = (struct MHD_IoVec){pieces[i].data, pieces[i].size};
        response->size_bytes += pieces[i].size;
    }
    if (!(response->queued = MHD_create_response_from_iovec(vectors, count, destroy_owner, owner))) {
        arena_destroy(owner);
        return NULL; // responding with it gives status 500
    }
    http_response_add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    http_response_add_header(response, "X-Content-Type-Options", "nosniff");
    return response;
}

void http_response_add_header(HttpResponse *response, const char *name, const char *value) {
    if (response)
        MHD_add_response_header(response->queued, name, value);
}

void http_response_release(HttpResponse *response) {
    if (response)
        MHD_destroy_response(response->queued);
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

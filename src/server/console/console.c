// server/console/console.c: serving the console. Every link is relative, so that it works below any prefix.
#include "server/console/console.h"

#include "base/hash.h"
#include "server/console/files.h"

#include <inttypes.h>

static const HttpHeader safeguards[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Frame-Options", "DENY"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-cache"},
};

static bool wants_page(const HttpRequest *request) {
    const char *accepted = http_header(request->headers, "Accept");
    return accepted && path_after(accepted, "text/html");
}

bool console_is_open(const HttpRequest *request) {
    const char *path = request->path;
    if (path_after(path, CONSOLE_QUERY_PATH))
        return wants_page(request);
    return strcmp(path, "/") == 0 || strcmp(path, "/ui") == 0 ||
           (path_after(path, CONSOLE_PATH) && !path_after(path, CONSOLE_API_PATH));
}

void console_resolve_info_uri(HttpRequest *request) {
    const char *id = path_after(request->path, CONSOLE_QUERY_PATH);
    if (id && !wants_page(request) && strcmp(request->method, "GET") == 0)
        request->path = string_format(request->arena, "/v1/query/%s", id);
}

static void redirect(HttpRequest *request, const char *location) {
    http_respond_text(request, 302, "", (HttpHeaders){&(HttpHeader){"Location", location}, 1, 0});
}

void console_get_query(UNUSED void *context, HttpRequest *request, const char *id) {
    if (id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        respond_status(request, 404, "Not found");
    else
        redirect(request, string_format(request->arena, "../#/query/%s", id));
}

static const char *type_of(const char *name) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (strcmp(extension, types[i][0]) == 0)
            return types[i][1];
    return "text/plain; charset=utf-8";
}

void console_get_file(UNUSED void *context, HttpRequest *request, const char *name) {
    const ConsoleFile *file = console_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name) {
        respond_status(request, 404, "Not found");
        return;
    }
    Text content = {file->start, (size_t)(file->end - file->start)};
    const char *tag = string_format(request->arena, "\"%016" PRIx64 "\"", hash_text(content)),
               *held = http_header(request->headers, "If-None-Match");
    HttpResponse *response =
        http_response_create(arena_create(arena_budget(request->arena)), type_of(name), &content, 1);
    http_response_add_header(response, "ETag", tag);
    for (size_t i = 0; i < COUNT_OF(safeguards); i++)
        http_response_add_header(response, safeguards[i].name, safeguards[i].value);
    http_respond(request, held && strstr(held, tag) ? 304 : 200, response);
    http_response_release(response);
}

void console_get_home(void *context, HttpRequest *request, UNUSED const char *rest) {
    if (strcmp(request->path, CONSOLE_PATH) == 0)
        console_get_file(context, request, "index.html");
    else
        redirect(request, "ui/");
}

// server/routes.c: matching paths with patterns.
#include "server/routes.h"

// Gives what the star matched, or NULL if the path does not fit.
static const char *match(const char *pattern, const HttpRequest *request) {
    size_t fixed = strcspn(pattern, "*");
    if (strncmp(request->path, pattern, fixed) != 0)
        return NULL;
    const char *rest = request->path + fixed;
    if (!pattern[fixed])
        return !*rest || strcmp(rest, "/") == 0 ? "" : NULL;
    const char *suffix = pattern + fixed + 1;
    size_t size = strlen(rest), suffix_size = strlen(suffix);
    if (size <= suffix_size || strcmp(rest + size - suffix_size, suffix) != 0)
        return NULL;
    return text_to_string(request->arena, (Text){rest, size - suffix_size});
}

void routes_dispatch(const Route *routes, void *context, HttpRequest *request) {
    TextBuffer allowed = {.arena = request->arena};
    for (const Route *route = routes; route->pattern; route++) {
        const char *rest = match(route->pattern, request);
        if (!rest)
            continue;
        if (!route->method || strcmp(request->method, route->method) == 0) {
            route->handler(context, request, rest);
            return;
        }
        buffer_printf(&allowed, "%s%s", allowed.size ? ", " : "", route->method);
    }
    if (allowed.size)
        http_respond_text(request, 405, "Method not allowed",
                          (HttpHeaders){&(HttpHeader){"Allow", allowed.data}, 1, 0});
    else
        respond_status(request, 404, "Not found");
}

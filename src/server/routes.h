// server/routes.h: picking a request's handler from a table.
#pragma once
#include "net/http_server.h"

// `rest` is what the pattern's star matched.
typedef void Handler(void *context, HttpRequest *request, const char *rest);

// A table ends with zeros.
typedef struct Route {
    const char *method;  // NULL for any
    const char *pattern; // with at most one star
    Handler *handler;
} Route;

// Responds with 404 or 405 if no route fits.
void routes_dispatch(const Route *routes, void *context, HttpRequest *request);

// What follows `prefix`, or NULL if the path does not begin with it.
static inline const char *path_after(const char *path, const char *prefix) {
    return strncmp(path, prefix, strlen(prefix)) == 0 ? path + strlen(prefix) : NULL;
}

static inline void respond_status(HttpRequest *request, uint32_t status, const char *text) {
    http_respond_text(request, status, text, (HttpHeaders){0});
}

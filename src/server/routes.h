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

static inline void respond_status(HttpRequest *request, uint32_t status, const char *text) {
    http_respond_text(request, status, text, (HttpHeaders){0});
}

// server/cursors.h: /v1/statement. A cursor is one client's way through a query's pages.
// All of it runs on the network loop's thread.
#pragma once
#include "net/http_server.h"
#include "server/server.h"

// Start with the first three fields.
typedef struct Cursors {
    Engine *engine;
    HttpServer *http;
    const ServerOptions *options;
    struct Cursor *newest;
    int64_t sweep_ns; // when to look for cursors to drop
} Cursors;

#define CURSOR_PATH "/v1/statement/executing/"

void cursors_post(Cursors *cursors, HttpRequest *request);
// `place` is what follows CURSOR_PATH in a nextUri.
void cursors_get(Cursors *cursors, HttpRequest *request, const char *place);
void cursors_delete(Cursors *cursors, HttpRequest *request, const char *place);
// Abandons and drops what is due, and gives the time at which to call it again.
int64_t cursors_sweep(Cursors *cursors, int64_t now_ns);
void cursors_close(Cursors *cursors);

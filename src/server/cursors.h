// server/cursors.h: /v1/statement. A cursor is one client's way through a query's pages.
// All of it runs on the network loop's thread.
#pragma once
#include "net/http_server.h"
#include "server/server.h"

// Start with the first four fields.
typedef struct Cursors {
    Engine *engine;
    Loop *loop;
    HttpServer *http;
    const ServerOptions *options;
    struct Cursor *newest;
    LoopJob sweep; // abandons and drops what is due, while there are cursors
} Cursors;

#define CURSOR_PATH "/v1/statement/executing/"

void cursors_post(Cursors *cursors, HttpRequest *request);
// `place` is what follows CURSOR_PATH in a nextUri.
void cursors_get(Cursors *cursors, HttpRequest *request, const char *place);
void cursors_delete(Cursors *cursors, HttpRequest *request, const char *place);
// Whether a client may still come for a page.
bool cursors_are_awaited(const Cursors *cursors);
void cursors_close(Cursors *cursors);

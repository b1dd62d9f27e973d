// server/login/refreshed.h: a value that is loaded again and again, off the loop: passwords, keys,
// certificates. All but load() runs on the loop, so the value may be used there until the caller returns to
// it.
#pragma once
#include "net/http_server.h"
#include "server/login/errand.h"

typedef struct Site {
    Arena *arena; // dies on the loop, after the last request
    Loop *loop;
    HttpServer *http;
} Site;

// Start with the first four fields.
typedef struct Refreshed {
    void *(*load)(const void *context, Arena *arena, Error *err);
    const void *context;
    int64_t period_ns;
    // A failure is logged, and the value stays. But if this is set, a second in a row drops the value: one
    // may be a file half written.
    bool fails_closed;

    void *value; // NULL if there is none
    Arena *arena, *next_arena;
    void *next_value;
    Error fault;
    uint32_t failure_count;
    int64_t tried_ns;
    Errand errand;
    LoopJob timer;
    HttpSignal has_tried;
} Refreshed;

// These keep it fresh as long as the site's arena lives. The first loads at once, and waits.
MUST_USE bool refreshed_load(Refreshed *refreshed, Site site, Error *err);
void refreshed_load_soon(Refreshed *refreshed, Site site);
// Suspends the request for an early load. False if there has just been one.
bool refreshed_await(Refreshed *refreshed, HttpRequest *request);

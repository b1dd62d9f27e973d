// server/login/refreshed.c: a timer, an errand, and the change of values.
#include "server/login/refreshed.h"

#include "base/cpu.h"
#include "query/etc/config_file.h"

#define LEAST_PAUSE_NS NANOS_PER_SECOND // between loads that requests ask for
#define RETRY_NS (10 * NANOS_PER_SECOND)

static void load(Errand *errand) {
    Refreshed *refreshed = CONTAINER_OF(errand, Refreshed, errand);
    refreshed->next_arena = arena_create(NULL);
    refreshed->next_value = refreshed->load(refreshed->context, refreshed->next_arena, &refreshed->fault);
}

static void adopt(Refreshed *refreshed) {
    refreshed->failure_count = refreshed->next_value ? 0 : refreshed->failure_count + 1;
    if (refreshed->next_value || (refreshed->fails_closed && refreshed->failure_count > 1)) {
        arena_destroy(refreshed->arena);
        refreshed->arena = refreshed->next_arena;
        refreshed->value = refreshed->next_value;
    } else {
        arena_destroy(refreshed->next_arena);
    }
    refreshed->next_arena = NULL;
    refreshed->tried_ns = clock_monotonic_ns();
    loop_post_at(refreshed->errand.loop, &refreshed->timer,
                 refreshed->tried_ns +
                     MIN(refreshed->period_ns, refreshed->failure_count ? RETRY_NS : INT64_MAX));
}

static void on_loaded(Errand *errand) {
    Refreshed *refreshed = CONTAINER_OF(errand, Refreshed, errand);
    adopt(refreshed);
    if (refreshed->failure_count == (refreshed->fails_closed ? 2 : 1))
        config_report(&(ConfigFile){.path = refreshed->value ? "what was read before stays in use"
                                                             : "nobody can log in this way"},
                      "%s", refreshed->fault.message);
    http_signal_close(&refreshed->has_tried);
}

static void start_loading(LoopJob *job) {
    Refreshed *refreshed = CONTAINER_OF(job, Refreshed, timer);
    if (!refreshed->errand.is_running)
        errand_start(&refreshed->errand);
}

static void stop(void *object) {
    Refreshed *refreshed = object;
    errand_abandon(&refreshed->errand);
    loop_cancel(refreshed->errand.loop, &refreshed->timer);
    arena_destroy(refreshed->next_arena);
    arena_destroy(refreshed->arena);
}

static void settle(Refreshed *refreshed, Site site) {
    refreshed->errand = (Errand){.loop = site.loop, .work = load, .done = on_loaded};
    refreshed->timer.run = start_loading;
    refreshed->has_tried.server = site.http;
    arena_defer(site.arena, stop, refreshed);
}

bool refreshed_load(Refreshed *refreshed, Site site, Error *err) {
    settle(refreshed, site);
    load(&refreshed->errand);
    adopt(refreshed);
    if (!refreshed->value)
        *err = refreshed->fault;
    return refreshed->value != NULL;
}

void refreshed_load_soon(Refreshed *refreshed, Site site) {
    settle(refreshed, site);
    start_loading(&refreshed->timer);
}

bool refreshed_await(Refreshed *refreshed, HttpRequest *request) {
    TRY(refreshed->tried_ns < request->arrival_ns - LEAST_PAUSE_NS || !refreshed->tried_ns);
    start_loading(&refreshed->timer);
    http_suspend(request, &refreshed->has_tried, INT64_MAX);
    return true;
}

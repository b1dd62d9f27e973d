// query/manager.c: the threads that move queries along, and the lists of live and past queries.
// Planning threads do whatever may block or needs a deep stack. One housekeeper enforces deadlines and frees
// what finished queries held, so that no response waits for that.
#include "query/internal.h"

#include "base/cpu.h"
#include "protocol/units.h"

#include <malloc.h>
#include <sys/mman.h>
#include <time.h>

enum {
    MIN_PLANNERS = 4,
    KEPT_STACK_BYTES = 256 << 10,
    HISTORY_QUERIES = 1000,
    HISTORY_BYTES = 2 << 20,
    TRIM_DELAY_NS = 500000000, // so that queries in quick succession reuse the pool
};

static bool is_done(const Query *query) { return query_state_is_done(query->status.state); }

static Query *oldest_scheduled(const Engine *engine) {
    Query *oldest = NULL;
    for (Query *query = engine->live; query; query = query->older)
        if (query->scheduled && !query->working && !is_done(query))
            oldest = query;
    return oldest;
}

// Gives back the pages that a deep statement has touched.
static void trim_stack(char *stack_bottom) {
    size_t unused_bytes = (size_t)((char *)__builtin_frame_address(0) - stack_bottom) - KEPT_STACK_BYTES;
    madvise(stack_bottom, unused_bytes / KEPT_STACK_BYTES * KEPT_STACK_BYTES, MADV_DONTNEED);
}

static bool wake_planner(Engine *engine);

static void *run_planner(void *context) {
    Engine *engine = context;
    pthread_attr_t attributes;
    void *stack_bottom;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack_bottom, &(size_t){0});
    pthread_attr_destroy(&attributes);

    pthread_mutex_lock(&engine->lock);
    while (!engine->stopping) {
        Query *query = oldest_scheduled(engine);
        if (!query) {
            pthread_cond_wait(&engine->work_due, &engine->lock);
            continue;
        }
        query->scheduled = false;
        query->working = true;
        engine->idle_planner_count--;
        if (oldest_scheduled(engine))
            wake_planner(engine);
        pthread_mutex_unlock(&engine->lock);
        query_work(query);
        trim_stack(stack_bottom);
        pthread_mutex_lock(&engine->lock);
        engine->idle_planner_count++;
        query->working = false;
        if (is_done(query))
            pthread_cond_signal(&engine->housekeeping_due);
    }
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

// False if there is no planning thread, and none can be started.
static bool wake_planner(Engine *engine) {
    uint32_t limit = MIN(MAX(engine->options.thread_count, MIN_PLANNERS), MAX_PLANNERS);
    if (engine->idle_planner_count == 0 && engine->planner_count < limit && !engine->stopping) {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, PLANNER_STACK_BYTES);
        if (pthread_create(&engine->planners[engine->planner_count], &attributes, run_planner, engine) == 0) {
            engine->planner_count++;
            engine->idle_planner_count++;
        }
        pthread_attr_destroy(&attributes);
    }
    pthread_cond_signal(&engine->work_due);
    return engine->planner_count > 0;
}

void manager_schedule(Query *query) {
    static const Error no_thread = {.code = ERR_GENERIC_INSUFFICIENT_RESOURCES,
                                    .message = "Cannot start a planning thread"};
    bool attended = query->scheduled || query->working;
    query->scheduled = true;
    if (!attended && !wake_planner(query->engine))
        query_end(query, &no_thread);
}

static Query *find_freeable(const Engine *engine) {
    Query *query = engine->live;
    while (query && (!is_done(query) || query->working || query->reading))
        query = query->older;
    return query;
}

void manager_await_freed_memory(Engine *engine) {
    while (budget_pressure(&engine->budget, 0) > 0.25 && find_freeable(engine))
        pthread_cond_wait(&engine->memory_freed, &engine->lock);
}

// Keeps the newest queries that fit; none with a limit of zero.
static void trim_history(Engine *engine, uint32_t limit) {
    Query **link = &engine->history;
    size_t size_bytes = 0;
    for (uint32_t count = 0; *link && count < limit && size_bytes < HISTORY_BYTES; count++) {
        size_bytes += arena_size_bytes((*link)->arena);
        link = &(*link)->older;
    }
    while (*link) {
        Query *query = *link;
        *link = query->older;
        query_unreference(query);
    }
}

static void count_work(EngineCounts *counts, const QueryStats *stats) {
    counts->processed_rows += stats->processed_rows;
    counts->physical_bytes += stats->physical_bytes;
    counts->cpu_ns += stats->cpu_ns;
}

static void report_if_drained(Engine *engine) {
    if (engine->live || !engine->drained)
        return;
    engine->drained(engine->drained_context);
    engine->drained = NULL;
}

static void retire(Engine *engine, Query *query) {
    QueryStats stats = query_snapshot(query).stats; // keeps the task's last progress
    Task *task = query->task;
    query->task = NULL;
    pthread_mutex_unlock(&engine->lock);
    if (task)
        task_destroy(task);
    if (query->statement)
        arena_destroy(query->statement->arena);
    pthread_mutex_lock(&engine->lock);
    query->statement = NULL;
    Query **link = &engine->live;
    while (*link != query)
        link = &(*link)->older;
    *link = query->older;
    engine->live_count--;
    query->older = engine->history;
    engine->history = query;
    trim_history(engine, HISTORY_QUERIES);
    count_work(&engine->retired, &stats);
    pthread_cond_broadcast(&engine->memory_freed);
    report_if_drained(engine);
}

// Gives the next deadline.
static int64_t enforce_deadlines(Engine *engine, int64_t now_ns) {
    int64_t next_ns = INT64_MAX;
    for (Query *query = engine->live; query; query = query->older) {
        if (query->deadline_ns > now_ns) {
            next_ns = MIN(next_ns, query->deadline_ns);
        } else if (!is_done(query)) {
            Arena *arena = arena_create(NULL);
            Error reason;
            fail_with(&reason, ERR_EXCEEDED_TIME_LIMIT, "Query exceeded maximum time limit of %s",
                      duration_format(arena, query->values.max_run_ns));
            arena_destroy(arena);
            query_interrupt(query, &reason);
        }
    }
    return next_ns;
}

static void *run_housekeeper(void *context) {
    Engine *engine = context;
    int64_t trim_ns = INT64_MAX;
    pthread_mutex_lock(&engine->lock);
    while (!engine->stopping || engine->live) {
        int64_t now_ns = clock_monotonic_ns(), next_ns = enforce_deadlines(engine, now_ns);
        Query *query = find_freeable(engine);
        if (query) {
            retire(engine, query);
            trim_ns = engine->live ? INT64_MAX : clock_monotonic_ns() + TRIM_DELAY_NS;
        } else if (trim_ns <= now_ns) {
            trim_ns = INT64_MAX;
            if (engine->live)
                continue;
            pthread_mutex_unlock(&engine->lock);
            memory_trim();
            malloc_trim(0);
            pthread_mutex_lock(&engine->lock);
        } else {
            next_ns = MIN(next_ns, trim_ns);
            pthread_cond_timedwait(&engine->housekeeping_due, &engine->lock,
                                   &(struct timespec){next_ns / 1000000000, next_ns % 1000000000});
        }
    }
    trim_history(engine, 0);
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

bool manager_start(Engine *engine, Error *err) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&engine->housekeeping_due, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_cond_init(&engine->work_due, NULL);
    pthread_cond_init(&engine->memory_freed, NULL);
    pthread_mutex_init(&engine->lock, NULL);
    int status = pthread_create(&engine->housekeeper, NULL, run_housekeeper, engine);
    engine->started = status == 0;
    return engine->started ||
           fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start a thread: %s", strerror(status));
}

void engine_stop(Engine *engine) {
    static const Error reason = {.code = ERR_SERVER_SHUTTING_DOWN, .message = "Server is shutting down"};
    if (!engine->started)
        return;
    engine->started = false;
    pthread_mutex_lock(&engine->lock);
    engine->stopping = true;
    for (Query *query = engine->live; query; query = query->older)
        query_interrupt(query, &reason);
    pthread_cond_broadcast(&engine->work_due);
    pthread_cond_signal(&engine->housekeeping_due);
    pthread_mutex_unlock(&engine->lock);
    for (uint32_t i = 0; i < engine->planner_count; i++)
        pthread_join(engine->planners[i], NULL);
    pthread_join(engine->housekeeper, NULL);
}

void engine_visit_queries(Engine *engine, const char *id,
                          void (*visit)(void *context, const QueryStatus *status), void *context) {
    pthread_mutex_lock(&engine->lock);
    Query *const lists[] = {engine->live, engine->history};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (Query *query = lists[i]; query; query = query->older) {
            if (id && strcmp(query->status.id, id) != 0)
                continue;
            QueryStatus status = query_snapshot(query);
            visit(context, &status);
        }
    }
    pthread_mutex_unlock(&engine->lock);
}

void engine_cancel_query(Engine *engine, const char *id, const Error *reason) {
    pthread_mutex_lock(&engine->lock);
    for (Query *query = engine->live; query; query = query->older)
        if (strcmp(query->status.id, id) == 0)
            query_interrupt(query, reason);
    pthread_mutex_unlock(&engine->lock);
}

void engine_drain(Engine *engine, void (*drained)(void *context), void *context) {
    pthread_mutex_lock(&engine->lock);
    engine->draining = true;
    engine->drained = drained;
    engine->drained_context = context;
    report_if_drained(engine);
    pthread_mutex_unlock(&engine->lock);
}

EngineCounts engine_counts(Engine *engine) {
    pthread_mutex_lock(&engine->lock);
    EngineCounts counts = engine->retired;
    for (Query *query = engine->live; query; query = query->older) {
        QueryStats stats = query_snapshot(query).stats;
        count_work(&counts, &stats);
        if (query->status.state == QUERY_QUEUED) {
            counts.queued_queries++;
        } else if (!is_done(query)) {
            counts.running_queries++;
            counts.running_splits += stats.started_splits - stats.completed_splits;
            counts.memory_bytes += stats.memory_bytes;
        }
    }
    pthread_mutex_unlock(&engine->lock);
    return counts;
}

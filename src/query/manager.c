// query/manager.c: the threads that move queries along, and the lists of live and past queries.
// Planning threads do whatever may block or needs a deep stack. One housekeeper enforces deadlines and frees
// what finished queries held, so that no response waits for that.
#include "query/internal.h"

#include "base/cpu.h"
#include "base/thread.h"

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

static bool is_idle(const Engine *engine) { return TAILQ_EMPTY(&engine->live); }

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
        Query *query = TAILQ_FIRST(&engine->workable);
        if (!query) {
            pthread_cond_wait(&engine->work_due, &engine->lock);
            continue;
        }
        query->scheduled = false;
        query->working = true;
        manager_review(query);
        engine->idle_planner_count--;
        if (!TAILQ_EMPTY(&engine->workable))
            wake_planner(engine);
        pthread_mutex_unlock(&engine->lock);
        query_work(query);
        trim_stack(stack_bottom);
        pthread_mutex_lock(&engine->lock);
        engine->idle_planner_count++;
        query->working = false;
        manager_review(query);
    }
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

// False if there is no planning thread, and none can be started.
static bool wake_planner(Engine *engine) {
    uint32_t limit = MIN(MAX(engine->options.thread_count, MIN_PLANNERS), MAX_PLANNERS);
    if (engine->idle_planner_count == 0 && engine->planner_count < limit && !engine->stopping &&
        thread_start(&engine->planners[engine->planner_count], PLANNER_STACK_BYTES, run_planner, engine) ==
            0) {
        engine->planner_count++;
        engine->idle_planner_count++;
    }
    pthread_cond_signal(&engine->work_due);
    return engine->planner_count > 0;
}

void manager_review(Query *query) {
    Engine *engine = query->engine;
    QueryList *list = query->working || query->retired ? NULL
                      : is_done(query)                 ? (query->reading ? NULL : &engine->freeable)
                      : query->scheduled               ? &engine->workable
                                                       : NULL;
    if (list == query->waits_in)
        return;
    if (query->waits_in)
        TAILQ_REMOVE(query->waits_in, query, turn);
    if ((query->waits_in = list))
        TAILQ_INSERT_TAIL(list, query, turn);
    if (list == &engine->freeable)
        pthread_cond_signal(&engine->housekeeping_due);
}

void manager_schedule(Query *query) {
    static const Error no_thread = {.code = ERR_GENERIC_INSUFFICIENT_RESOURCES,
                                    .message = "Cannot start a planning thread"};
    bool attended = query->scheduled || query->working;
    query->scheduled = true;
    manager_review(query);
    if (!attended && !wake_planner(query->engine))
        query_end(query, &no_thread);
}

void manager_enlist(Query *query) {
    Engine *engine = query->engine;
    struct tm parts;
    char time[20];
    strftime(time, sizeof time, "%Y%m%d_%H%M%S",
             gmtime_r(&(time_t){query->status.stats.created_us / 1000000}, &parts));
    query->ticket.arrival = engine->query_count++;
    query->status.id = string_format(query->arena, "%s_%05u_%s", time,
                                     (uint32_t)(query->ticket.arrival % 100000), engine->node_id);
    TAILQ_INSERT_HEAD(&engine->live, query, link);
}

void manager_watch(Query *query) {
    Engine *engine = query->engine;
    int64_t deadline_ns = time_limits_enforce(query, clock_monotonic_ns());
    if (deadline_ns < engine->deadline_ns) {
        engine->deadline_ns = deadline_ns;
        pthread_cond_signal(&engine->housekeeping_due);
    }
}

void manager_await_freed_memory(Engine *engine) {
    while (!TAILQ_EMPTY(&engine->freeable) && budget_pressure(&engine->budget, 0) > 0.25)
        pthread_cond_wait(&engine->memory_freed, &engine->lock);
}

// Keeps the newest queries that fit, the very newest whatever its size; none with a limit of zero.
static void trim_history(Engine *engine, uint32_t limit) {
    for (Query *oldest; (oldest = TAILQ_LAST(&engine->history, QueryList));) {
        size_t newer_bytes = engine->history_bytes - arena_size_bytes(oldest->arena);
        if (engine->history_count <= limit && newer_bytes < HISTORY_BYTES)
            break;
        TAILQ_REMOVE(&engine->history, oldest, link);
        engine->history_count--;
        engine->history_bytes = newer_bytes;
        query_unreference(oldest);
    }
}

static void count_work(EngineCounts *counts, const QueryStats *stats) {
    counts->processed_rows += stats->processed_rows;
    counts->physical_bytes += stats->physical_bytes;
    counts->cpu_ns += stats->cpu_ns;
}

static void retire(Engine *engine, Query *query) {
    query_free_work(query);
    QueryStatus status = query_snapshot(query, NULL);
    query->retired = true;
    manager_review(query);
    TAILQ_REMOVE(&engine->live, query, link);
    TAILQ_INSERT_HEAD(&engine->history, query, link);
    engine->history_count++;
    engine->history_bytes += arena_size_bytes(query->arena);
    trim_history(engine, HISTORY_QUERIES);
    count_work(&engine->retired, &status.stats);
    pthread_cond_broadcast(&engine->memory_freed);
    if (engine->options.observer) { // only this thread takes a query out of the history
        pthread_mutex_unlock(&engine->lock);
        engine->options.observer->ended(engine->options.observer, &status);
        pthread_mutex_lock(&engine->lock);
    }
}

static void enforce_deadlines(Engine *engine, int64_t now_ns) {
    if (now_ns < engine->deadline_ns)
        return;
    engine->deadline_ns = INT64_MAX;
    for (Query *query = TAILQ_FIRST(&engine->live); query; query = TAILQ_NEXT(query, link))
        manager_watch(query);
}

static void *run_housekeeper(void *context) {
    Engine *engine = context;
    int64_t trim_ns = INT64_MAX;
    pthread_mutex_lock(&engine->lock);
    while (!engine->stopping || !is_idle(engine)) {
        int64_t now_ns = clock_monotonic_ns();
        enforce_deadlines(engine, now_ns);
        int64_t next_ns = admission_review(engine, now_ns);
        Query *query = TAILQ_FIRST(&engine->freeable);
        if (query) {
            retire(engine, query);
            trim_ns = is_idle(engine) ? clock_monotonic_ns() + TRIM_DELAY_NS : INT64_MAX;
        } else if (trim_ns <= now_ns) {
            trim_ns = INT64_MAX;
            if (!is_idle(engine))
                continue;
            pthread_mutex_unlock(&engine->lock);
            memory_trim();
            pthread_mutex_lock(&engine->lock);
        } else {
            next_ns = MIN(MIN(next_ns, trim_ns), engine->deadline_ns);
            pthread_cond_timedwait(&engine->housekeeping_due, &engine->lock,
                                   &(struct timespec){next_ns / 1000000000, next_ns % 1000000000});
        }
    }
    trim_history(engine, 0);
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

bool manager_start(Engine *engine, Error *err) {
    TAILQ_INIT(&engine->live);
    TAILQ_INIT(&engine->history);
    TAILQ_INIT(&engine->workable);
    TAILQ_INIT(&engine->freeable);
    engine->deadline_ns = INT64_MAX;
    engine->groups = groups_create(engine->arena);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&engine->housekeeping_due, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_cond_init(&engine->work_due, NULL);
    pthread_cond_init(&engine->memory_freed, NULL);
    pthread_mutex_init(&engine->lock, NULL);
    int status = thread_start(&engine->housekeeper, 0, run_housekeeper, engine);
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
    for (Query *query = TAILQ_FIRST(&engine->live); query; query = TAILQ_NEXT(query, link))
        query_interrupt(query, &reason);
    pthread_cond_broadcast(&engine->work_due);
    pthread_cond_signal(&engine->housekeeping_due);
    pthread_mutex_unlock(&engine->lock);
    for (uint32_t i = 0; i < engine->planner_count; i++)
        pthread_join(engine->planners[i], NULL);
    pthread_join(engine->housekeeper, NULL);
}

// Goes through the live queries and then the history. Start with NULL.
static Query *next_query(Engine *engine, const Query *query) {
    Query *next = query ? TAILQ_NEXT(query, link) : TAILQ_FIRST(&engine->live);
    return next || (query && query->retired) ? next : TAILQ_FIRST(&engine->history);
}

static Query *find_query(Engine *engine, const char *id) {
    Query *query = next_query(engine, NULL);
    while (query && strcmp(query->status.id, id) != 0)
        query = next_query(engine, query);
    return query;
}

bool engine_visit_queries(Engine *engine, const Access *asker, const char *id,
                          void (*visit)(void *context, const QueryStatus *status), void *context) {
    Arena *scratch = arena_create(NULL);
    bool sees_all = true;
    pthread_mutex_lock(&engine->lock);
    for (Query *query = id ? find_query(engine, id) : next_query(engine, NULL); query;
         query = id ? NULL : next_query(engine, query)) {
        if (!access_allows_on_query(asker, ACTION_VIEW_QUERY, &query->client)) {
            sees_all = false;
            continue;
        }
        QueryStatus status = query_snapshot(query, scratch);
        if (id && query->execution)
            execution_add_operators(query->execution, status.stages, scratch);
        visit(context, &status);
        arena_reset(scratch);
    }
    pthread_mutex_unlock(&engine->lock);
    arena_destroy(scratch);
    return sees_all;
}

CancelOutcome engine_cancel_query(Engine *engine, const Access *asker, const char *id, const Error *reason) {
    pthread_mutex_lock(&engine->lock);
    Query *query = find_query(engine, id);
    CancelOutcome outcome = !query ? CANCEL_NOT_FOUND
                            : !access_allows_on_query(asker, ACTION_KILL_QUERY, &query->client)
                                ? CANCEL_DENIED
                            : query->status.state < QUERY_FINISHING ? CANCEL_DONE
                                                                    : CANCEL_TOO_LATE;
    if (query && outcome != CANCEL_DENIED)
        query_interrupt(query, reason);
    pthread_mutex_unlock(&engine->lock);
    return outcome;
}

EngineCounts engine_counts(Engine *engine) {
    pthread_mutex_lock(&engine->lock);
    EngineCounts counts = engine->retired;
    for (Query *query = TAILQ_FIRST(&engine->live); query; query = TAILQ_NEXT(query, link)) {
        QueryStats stats = query_snapshot(query, NULL).stats;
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

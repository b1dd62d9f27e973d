// cli/embedded.c: running statements in this process.
#include "base/cpu.h"
#include "cli/connection.h"
#include "cli/signals.h"
#include "query/local_session.h"
#include "query/query.h"

#include <semaphore.h>
#include <time.h>

enum { WATCH_NS = 50 * NANOS_PER_MILLI };

typedef struct Embedded {
    Connection connection;
    Engine *engine;
    sem_t news;
} Embedded;

typedef struct Reading {
    Query *query;
    Receiver *receiver;
    Arena *arena;
    ResultColumns columns; // a copy, once a page has come
    int64_t watched_ns;
    bool is_refused; // by the receiver
} Reading;

static void post_news(void *news) { sem_post(news); }

static void await_news(sem_t *news) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanos = until.tv_nsec + WATCH_NS;
    until = (struct timespec){until.tv_sec + nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND};
    sem_timedwait(news, &until);
}

static Progress progress_of(const QueryStatus *status) {
    const QueryStats *stats = &status->stats;
    return (Progress){.state = query_state_name(status->state),
                      .fraction = query_fraction(stats),
                      .rows = stats->processed_rows,
                      .bytes = stats->physical_bytes,
                      .cpu_ns = stats->cpu_ns,
                      .peak_memory_bytes = stats->peak_memory_bytes,
                      .spilled_bytes = stats->spilled_bytes};
}

static bool watch(Reading *reading, Error *err) {
    QueryStatus status = query_status(reading->query);
    Progress progress = progress_of(&status);
    reading->watched_ns = clock_monotonic_ns();
    reading->is_refused |= !reading->receiver->watch(reading->receiver, &progress, err);
    return !reading->is_refused;
}

// An update's one row is its count, which the outcome has.
static bool take(Reading *reading, const Page *page, Error *err) {
    if (!reading->columns.count) {
        QueryStatus status = query_status(reading->query);
        if (status.update_type)
            return true;
        FOR_EACH (column, status.columns)
            LIST_PUSH(reading->arena, &reading->columns,
                      (ResultColumn){text_to_string(reading->arena, text_of(column.name)),
                                     type_copy(reading->arena, column.type)});
    }
    reading->is_refused |= !reading->receiver->take(reading->receiver, reading->columns, page, err);
    return !reading->is_refused;
}

static bool read_page(void *context, const Page *page, uint32_t *row, Error *err) {
    Reading *reading = context;
    *row = page->row_count;
    if (is_interrupted)
        *err = query_canceled;
    return !is_interrupted && take(reading, page, err) &&
           (clock_monotonic_ns() - reading->watched_ns < WATCH_NS || watch(reading, err));
}

// A write that is too far on to be cancelled is waited for, so that the outcome is true.
static bool follow(Embedded *embedded, Reading *reading, Outcome *out, Error *err) {
    while (query_read(reading->query, read_page, reading) != READ_END) {
        if (is_interrupted)
            query_cancel(reading->query, &query_canceled);
        else if (!reading->is_refused && !watch(reading, err))
            query_cancel(reading->query, err);
        await_news(&embedded->news);
    }
    QueryStatus status = query_status(reading->query);
    out->progress = progress_of(&status);
    if (status.error)
        *err = *status.error;
    TRY(!status.error && !reading->is_refused);
    ClientState *state = &embedded->connection.state;
    client_session_apply(state->arena, &state->session, &status.change);
    if (!status.update_type)
        return take(reading, &(Page){0}, err);
    out->update_type = text_to_string(reading->arena, text_of(status.update_type));
    out->update_count = status.columns.count ? status.update_count : -1;
    return true;
}

static bool run(Connection *connection, Text sql, Receiver *receiver, Arena *arena, Outcome *out) {
    Embedded *embedded = CONTAINER_OF(connection, Embedded, connection);
    QueryListener listener = {post_news, &embedded->news};
    Reading reading = {query_submit(embedded->engine, &connection->state.session, sql, listener), receiver,
                       arena, .watched_ns = clock_monotonic_ns()};
    Error err;
    *out = (Outcome){0};
    bool ok = follow(embedded, &reading, out, &err);
    query_release(reading.query);
    if (!ok)
        out->failure = (Failure){reading.is_refused ? NULL : error_name(err.code),
                                 text_to_string(arena, text_of(err.message)), err.position};
    return ok;
}

static void close_embedded(void *object) {
    Embedded *embedded = object;
    arena_destroy(embedded->connection.arena);
    engine_destroy(embedded->engine);
    sem_destroy(&embedded->news);
}

Connection *embedded_open(Arena *arena, const CommandOptions *options, Error *err) {
    Embedded *embedded = ARENA_NEW(arena, Embedded);
    TRY(embedded->engine = engine_create(&options->engine, err));
    Arena *own = arena_create(engine_budget(embedded->engine));
    embedded->connection = (Connection){
        .arena = own, .state = {.arena = own, .session = local_session(own, &options->session)}, .run = run};
    sem_init(&embedded->news, 0, 0);
    arena_defer(arena, close_embedded, embedded);
    return &embedded->connection;
}

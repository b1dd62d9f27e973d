// connector/database/link.c: the pool has no cap, since a query that waited for a link could hold the one it
// needs. Threads and ranges bound how many are in use.
#include "connector/database/database.h"

#include "base/cpu.h"

#include <errno.h>
#include <poll.h>
#include <time.h>

#define SECOND_NS INT64_C(1000000000)
enum { MOST_IDLE = 16, IDLE_SECONDS = 30, SILENT_SECONDS = 2, FIRST_PROBE_SECONDS = 3, PROBE_SECONDS = 20 };

static bool fail_silent(const Database *database, Error *err) {
    return database_fail(database, err, "%s does not answer", database->settings.address);
}

static void link_close(Link *link) {
    link->database->kind->close(link);
    arena_destroy(link->arena);
}

static Link *connect_to(Database *database, uint32_t host, bool *is_silent, Error *err) {
    const DatabaseUrl *url = &database->settings.url;
    Arena *arena = arena_create(NULL);
    Link *link = arena_alloc(arena, database->kind->link_bytes);
    *link = (Link){.arena = arena,
                   .database = database,
                   .descriptor = -1,
                   .deadline_ns = clock_monotonic_ns() + database->settings.connect_timeout_ns};
    if (database->kind->connect(link, url->hosts.items[host], url->ports.items[host], err)) {
        link->deadline_ns = 0;
        return link;
    }
    *is_silent |= clock_monotonic_ns() >= link->deadline_ns;
    link_close(link);
    return NULL;
}

// To the first host that takes it. `*is_silent` tells a server that does not answer from one that refuses.
static Link *open_link(Database *database, bool *is_silent, Error *err) {
    LinkPool *pool = &database->pool;
    Link *link = NULL;
    pthread_mutex_lock(&pool->lock);
    *is_silent = clock_monotonic_ns() < pool->silent_until_ns;
    pthread_mutex_unlock(&pool->lock);
    TRY(!*is_silent || fail_silent(database, err));
    for (uint32_t host = 0; !link && host < database->settings.url.hosts.count; host++)
        link = connect_to(database, host, is_silent, err);
    if ((*is_silent &= !link)) {
        pthread_mutex_lock(&pool->lock);
        pool->silent_until_ns = clock_monotonic_ns() + SILENT_SECONDS * SECOND_NS;
        pthread_mutex_unlock(&pool->lock);
    }
    return link;
}

bool database_answers(Database *database) {
    bool is_silent;
    Link *probe = open_link(database, &is_silent, &(Error){0});
    if (probe)
        link_close(probe);
    return !is_silent;
}

// A statement may take any time, so a long silence is tested with another connection.
bool link_wait(Link *link, int descriptor, short events, Error *err) {
    int64_t probe_ns = clock_monotonic_ns() + FIRST_PROBE_SECONDS * SECOND_NS;
    for (;;) {
        TRY(cancel_check(err));
        int ready = poll(&(struct pollfd){descriptor, events, 0}, 1, BACKGROUND_CHECK_MS);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR)
            return database_fail(link->database, err, "%s", strerror(errno));
        if (clock_monotonic_ns() < (link->deadline_ns ? link->deadline_ns : probe_ns))
            continue;
        if (link->deadline_ns || !database_answers(link->database))
            return fail_silent(link->database, err);
        probe_ns = clock_monotonic_ns() + PROBE_SECONDS * SECOND_NS;
    }
}

static void end_job(LinkPool *pool) {
    pool->job_count--;
    pthread_cond_broadcast(&pool->has_changed);
    pthread_mutex_unlock(&pool->lock);
}

// Runs for as long as there are idle links, and closes the old ones.
static void reap(BackgroundJob *job) {
    LinkPool *pool = CONTAINER_OF(job, LinkPool, reaper);
    pthread_mutex_lock(&pool->lock);
    while (pool->idle) {
        Link **place = &pool->idle;
        while ((*place)->next)
            place = &(*place)->next;
        Link *oldest = *place;
        int64_t due_ns = oldest->idle_since_ns + IDLE_SECONDS * SECOND_NS;
        if (!pool->is_closing && pool->idle_count <= MOST_IDLE && clock_monotonic_ns() < due_ns) {
            pthread_cond_timedwait(&pool->has_changed, &pool->lock,
                                   &(struct timespec){due_ns / SECOND_NS, due_ns % SECOND_NS});
            continue;
        }
        *place = NULL;
        pool->idle_count--;
        pthread_mutex_unlock(&pool->lock);
        link_close(oldest);
        pthread_mutex_lock(&pool->lock);
    }
    pool->is_reaping = false;
    end_job(pool);
}

static void keep(Link *link) {
    LinkPool *pool = &link->database->pool;
    pthread_mutex_lock(&pool->lock);
    link->idle_since_ns = clock_monotonic_ns();
    pool->silent_until_ns = 0; // it has answered
    link->next = pool->idle;
    pool->idle = link;
    if (++pool->idle_count > MOST_IDLE)
        pthread_cond_broadcast(&pool->has_changed);
    bool starts_reaper = !pool->is_reaping;
    pool->is_reaping = true;
    pool->job_count += starts_reaper;
    pthread_mutex_unlock(&pool->lock);
    if (starts_reaper)
        background_start(&pool->reaper);
}

static void settle(BackgroundJob *job) {
    Link *link = (Link *)job;
    LinkPool *pool = &link->database->pool;
    Arena *scratch = arena_create(NULL);
    if (link->is_busy && !link->was_refused)
        link->database->kind->interrupt(link);
    if (!link->is_busy && !link->is_spent && link_end(link, "ROLLBACK", scratch, &(Error){0}))
        keep(link);
    else
        link_close(link);
    arena_destroy(scratch);
    pthread_mutex_lock(&pool->lock);
    end_job(pool);
}

static void give_back(void *object) {
    Link *link = object;
    LinkPool *pool = &link->database->pool;
    if (!link->is_busy && !link->in_transaction && !link->is_spent) {
        keep(link);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->job_count++;
    pthread_mutex_unlock(&pool->lock);
    link->job = (BackgroundJob){.run = settle};
    background_start(&link->job);
}

// A server says nothing to an idle client but that it is closing.
static Link *take_idle(LinkPool *pool) {
    for (;;) {
        pthread_mutex_lock(&pool->lock);
        Link *link = pool->idle;
        pool->idle = link ? link->next : NULL;
        pool->idle_count -= link != NULL;
        pthread_mutex_unlock(&pool->lock);
        if (!link || poll(&(struct pollfd){link->descriptor, POLLIN, 0}, 1, 0) == 0)
            return link;
        link_close(link);
    }
}

Link *link_take(Database *database, Arena *owner, Error *err) {
    Link *link = take_idle(&database->pool);
    TRY(link || (link = open_link(database, &(bool){false}, err)));
    arena_defer(owner, give_back, link);
    return link;
}

bool link_run(Link *link, const char *sql, Arena *arena, Answer *out, Error *err) {
    Answer answer = {0};
    link->is_busy = true;
    TRY(link->database->kind->run(link, sql, arena, &answer, err));
    link->is_busy = false;
    if (out)
        *out = answer;
    return true;
}

bool link_begin(Link *link, const char *sql, Arena *arena, Error *err) {
    link->in_transaction = true;
    return link_run(link, sql, arena, NULL, err);
}

bool link_end(Link *link, const char *sql, Arena *arena, Error *err) {
    link->in_transaction = false;
    return link_run(link, sql, arena, NULL, err);
}

bool database_run(Database *database, const char *sql, Arena *arena, Answer *out, Error *err) {
    Arena *owner = arena_create(NULL);
    Link *link = link_take(database, owner, err);
    bool ok = link && link_run(link, sql, arena, out, err);
    arena_destroy(owner);
    return ok;
}

void pool_open(LinkPool *pool) {
    pthread_condattr_t attributes;
    *pool = (LinkPool){.lock = PTHREAD_MUTEX_INITIALIZER, .reaper.run = reap};
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&pool->has_changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

void pool_close(LinkPool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->has_changed);
    while (pool->job_count)
        pthread_cond_wait(&pool->has_changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&pool->has_changed);
}

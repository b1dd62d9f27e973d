// exec/prefetch.c: a split is prepared, which tells its size; waits, without a thread, until the window has
// room for that; and is fetched. The oldest never waits, so drivers always get one.
#include "exec/prefetch.h"

#include "net/background.h"

enum {
    FIRST_SPLITS = 16,
    MOST_SPLITS = 64,
    FIRST_WINDOW_BYTES = 32 << 20,
    MOST_WINDOW_BYTES = 1 << 30,
    LEAST_SPLIT_BYTES = 1 << 20,
    MOST_SPLIT_BYTES = 512 << 20,
    MEMORY_SHARES = 10, // one for the window, and one for the splits that drivers are reading
};
static const double tight_pressure = 0.75; // above which nothing is fetched ahead

typedef struct Ahead {
    BackgroundJob job;
    Prefetcher *owner;
    Split split;
    enum { PREPARING, PREPARED, FETCHING, ARRIVED } state;
    FetchedSplit *fetched;
    struct Ahead *next;
} Ahead;

struct Prefetcher {
    Slot *slot;
    const SplitFetching *fetching;
    const Table *table;
    const Scan *scan;
    size_t most_window_bytes, most_split_bytes;
    atomic_bool is_cancelled;

    pthread_mutex_t lock; // guards the rest, and the splits' states
    pthread_cond_t has_settled;
    Arena *arena;
    Ahead *oldest, *spare;
    uint32_t count, most_count, job_count;
    size_t held_bytes, window_bytes;
    bool has_failed;
    Error error;
};

// These two need the lock.
static bool admit(Prefetcher *self, Ahead *ahead) {
    size_t size = ahead->fetched->size_bytes;
    if (size && ahead != self->oldest &&
        (self->held_bytes + size > self->window_bytes ||
         budget_pressure(slot_budget(self->slot), size) > tight_pressure))
        return false;
    self->held_bytes += size;
    ahead->state = FETCHING;
    return true;
}

// One that has waited for room, and now has it; or NULL.
static Ahead *admit_next(Prefetcher *self) {
    Ahead *ahead = self->oldest;
    while (ahead && ahead->state != PREPARED)
        ahead = ahead->next;
    TRY(ahead && admit(self, ahead));
    self->job_count++;
    return ahead;
}

static void advance(BackgroundJob *job) {
    Ahead *ahead = (Ahead *)job;
    Prefetcher *self = ahead->owner;
    Error err;
    bool ok = cancel_check(&err), is_admitted = true;
    if (ok && !ahead->fetched) {
        ok =
            (ahead->fetched = self->fetching->prepare(self->table, self->scan, &ahead->split,
                                                      self->most_split_bytes, slot_budget(self->slot), &err));
        pthread_mutex_lock(&self->lock);
        if (ok && !(is_admitted = admit(self, ahead)))
            ahead->state = PREPARED;
        pthread_mutex_unlock(&self->lock);
    }
    if (is_admitted) {
        ok = ok && self->fetching->fetch(ahead->fetched, &err);
        pthread_mutex_lock(&self->lock);
        if (ok) {
            ahead->state = ARRIVED;
        } else if (!self->is_cancelled) {
            self->is_cancelled = self->has_failed = true;
            self->error = err;
        }
        pthread_mutex_unlock(&self->lock);
        task_wake(self->slot->task);
    }
    pthread_mutex_lock(&self->lock);
    self->job_count--;
    pthread_cond_signal(&self->has_settled);
    pthread_mutex_unlock(&self->lock);
}

bool prefetcher_has_room(Prefetcher *self) {
    pthread_mutex_lock(&self->lock);
    bool has_room =
        !self->count || (self->count < self->most_count && self->held_bytes < self->window_bytes &&
                         budget_pressure(slot_budget(self->slot), 0) < tight_pressure);
    pthread_mutex_unlock(&self->lock);
    return has_room && !self->is_cancelled;
}

void prefetcher_add(Prefetcher *self, const Split *split) {
    pthread_mutex_lock(&self->lock);
    Ahead *ahead = self->spare ? self->spare : ARENA_NEW(self->arena, Ahead), **link = &self->oldest;
    self->spare = ahead->next;
    *ahead =
        (Ahead){{.run = advance, .is_cancelled = &self->is_cancelled}, self, *split, PREPARING, NULL, NULL};
    while (*link)
        link = &(*link)->next;
    *link = ahead;
    self->count++;
    self->job_count++;
    pthread_mutex_unlock(&self->lock);
    background_start(&ahead->job);
}

// Needs the lock.
static FetchedSplit *take_arrived(Prefetcher *self) {
    Ahead **link = &self->oldest;
    while (*link && (*link)->state != ARRIVED && self->slot->pipeline->driver_count > 1)
        link = &(*link)->next;
    Ahead *ahead = *link;
    TRY(ahead && ahead->state == ARRIVED);
    *link = ahead->next;
    ahead->next = self->spare;
    self->spare = ahead;
    self->count--;
    self->held_bytes -= ahead->fetched->size_bytes;
    self->most_count += self->most_count < MAX(MOST_SPLITS, 2 * self->slot->pipeline->driver_count);
    self->window_bytes = MIN(self->window_bytes + ahead->fetched->size_bytes, self->most_window_bytes);
    return ahead->fetched;
}

Step prefetcher_take(Prefetcher *self, FetchedSplit **out, Error *err) {
    pthread_mutex_lock(&self->lock);
    Step step = self->has_failed              ? STEP_FAILED
                : (*out = take_arrived(self)) ? STEP_MORE
                : self->count                 ? STEP_BLOCKED
                                              : STEP_DONE;
    if (step == STEP_FAILED)
        *err = self->error;
    for (Ahead *ahead; step == STEP_MORE && (ahead = admit_next(self));) {
        pthread_mutex_unlock(&self->lock);
        background_start(&ahead->job);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return step;
}

void prefetcher_cancel(Prefetcher *self) { self->is_cancelled = true; }

// No driver runs any more. Requests notice the flag within BACKGROUND_CHECK_MS.
static void destroy(void *object) {
    Prefetcher *self = object;
    prefetcher_cancel(self);
    pthread_mutex_lock(&self->lock);
    for (Ahead *ahead = self->oldest; ahead; ahead = ahead->next)
        self->job_count -= background_withdraw(&ahead->job);
    while (self->job_count)
        pthread_cond_wait(&self->has_settled, &self->lock);
    pthread_mutex_unlock(&self->lock);
    for (Ahead *ahead = self->oldest; ahead; ahead = ahead->next)
        arena_destroy(ahead->fetched ? ahead->fetched->arena : NULL);
}

Prefetcher *prefetcher_create(Slot *slot, const SplitFetching *fetching, const Table *table,
                              const Scan *scan) {
    Prefetcher *self = ARENA_NEW(slot->arena, Prefetcher);
    size_t share = budget_limit(slot_budget(slot)) / MEMORY_SHARES,
           driver_count = slot->pipeline->driver_count;
    *self =
        (Prefetcher){.slot = slot,
                     .fetching = fetching,
                     .table = table,
                     .scan = scan,
                     .most_window_bytes = MIN(share, MOST_WINDOW_BYTES),
                     .most_split_bytes = MIN(MAX(share / driver_count, LEAST_SPLIT_BYTES), MOST_SPLIT_BYTES),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_settled = PTHREAD_COND_INITIALIZER,
                     .arena = arena_child(slot->arena),
                     .most_count = (uint32_t)MAX(FIRST_SPLITS, driver_count),
                     .window_bytes = MIN(share, FIRST_WINDOW_BYTES)};
    arena_defer(slot->arena, destroy, self);
    return self;
}

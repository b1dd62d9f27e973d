// adbc/feed.c: the queue of batches between a program and the drivers that scan them.
#include "adbc/feed.h"

#include "base/cpu.h"
#include "net/background.h"

enum {
    CLAIM_ROWS = 32 * PAGE_ROWS, // that a driver takes at once
    MOST_ORDERED_ROWS = 131072,  // one driver reads so few, which keeps their order and makes one file
    LEAST_HELD_BATCHES = 64,
};

typedef struct Held {
    Arena *arena;
    ArrowArray batch;
    int64_t claimed_rows;
    uint32_t reader_count;
    STAILQ_ENTRY(Held) link;
} Held;

struct Feed {
    Table table;
    BoundData *bound;
    Operation *operation;
    uint32_t split_count;
    bool is_complete; // it had all its rows before any query

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t has_changed;
    STAILQ_HEAD(, Held) held;
    Held *unclaimed; // the first that has such rows
    uint32_t held_count;
    int64_t unclaimed_rows;
    bool has_ended, is_touched;
};

typedef struct FeedSplits {
    SplitSource source;
    uint32_t left;
} FeedSplits;

typedef struct FeedSource {
    PageSource source;
    Feed *feed;
    const Scan *scan;
    Held *held;
    int64_t first, end, claim_end; // of the page's rows, and of those that it has taken
} FeedSource;

// Each split is whatever rows its driver can get.
static bool next_split(SplitSource *source, Split *split, bool *found, UNUSED Error *err) {
    FeedSplits *splits = (FeedSplits *)source;
    *split = (Split){0};
    *found = splits->left;
    splits->left -= *found;
    return true;
}

static SplitSource *list_splits(const Table *table, Arena *arena, UNUSED Error *err) {
    FeedSplits *splits = ARENA_NEW(arena, FeedSplits);
    *splits = (FeedSplits){{.next = next_split}, ((const Feed *)table)->split_count};
    return &splits->source;
}

static bool open_split(UNUSED PageSource *source, UNUSED const Split *split, UNUSED Error *err) {
    return true;
}

static bool claim_rows(FeedSource *self, Error *err) {
    Feed *feed = self->feed;
    pthread_mutex_lock(&feed->lock);
    feed->is_touched = true;
    if (self->held && --self->held->reader_count == 0)
        sem_post(&feed->operation->news); // the pump may need that room before it can bring more
    while (!feed->unclaimed && !feed->has_ended && !cancel_is_set()) {
        int64_t due_us = clock_epoch_us() + BACKGROUND_CHECK_MS * INT64_C(1000);
        pthread_cond_timedwait(&feed->has_changed, &feed->lock,
                               &(struct timespec){due_us / 1000000, due_us % 1000000 * 1000});
    }
    Held *held = self->held = feed->unclaimed;
    if (held) {
        self->end = held->claimed_rows;
        self->claim_end = held->claimed_rows = MIN(self->end + CLAIM_ROWS, held->batch.length);
        held->reader_count++;
        feed->unclaimed_rows -= self->claim_end - self->end;
        feed->unclaimed = held->claimed_rows == held->batch.length ? STAILQ_NEXT(held, link) : held;
    }
    pthread_mutex_unlock(&feed->lock);
    sem_post(&feed->operation->news);
    return cancel_check(err);
}

static bool next_rows(PageSource *source, uint32_t *row_count, Error *err) {
    FeedSource *self = (FeedSource *)source;
    TRY(self->end < self->claim_end || claim_rows(self, err));
    self->first = self->end;
    self->end = MIN(self->first + PAGE_ROWS, self->claim_end);
    *row_count = (uint32_t)(self->end - self->first);
    return true;
}

static Vector *load_column(void *source, uint32_t column, Rows rows, Arena *arena, Error *err) {
    const FeedSource *self = source;
    return arrow_import_column(self->feed->bound->root, &self->held->batch, self->scan->columns[column],
                               self->first, rows, arena, err);
}

static PageSource *read_table(const Table *table, const Scan *scan, Arena *arena, UNUSED Error *err) {
    Feed *feed = (Feed *)table;
    FeedSource *self = ARENA_NEW(arena, FeedSource);
    *self = (FeedSource){
        .source = {.open = open_split, .next = next_rows, .load = load_column, .waits = !feed->is_complete},
        .feed = feed,
        .scan = scan};
    return &self->source;
}

static bool count_rows(UNUSED Table *table, double *count, UNUSED Error *err) {
    *count = -1;
    return true;
}

static bool no_statistics(UNUSED Table *table, UNUSED uint32_t column, UNUSED ColumnStatistics *out,
                          UNUSED Error *err) {
    return true;
}

// Releases the oldest batch, if it has been read or `is_forced`. False if it has not.
static bool release_oldest(Feed *feed, bool is_forced) {
    pthread_mutex_lock(&feed->lock);
    Held *held = STAILQ_FIRST(&feed->held);
    bool is_done = held && (is_forced || (held->claimed_rows == held->batch.length && !held->reader_count));
    if (is_done) {
        STAILQ_REMOVE_HEAD(&feed->held, link);
        feed->held_count--;
    }
    pthread_mutex_unlock(&feed->lock);
    TRY(is_done);
    ARROW_RELEASE(&held->batch);
    arena_destroy(held->arena);
    return true;
}

static void release_all(void *feed) {
    while (release_oldest(feed, true))
        continue;
}

static bool has_room(Feed *feed) {
    pthread_mutex_lock(&feed->lock);
    bool has = !feed->has_ended && feed->held_count < LEAST_HELD_BATCHES + 2 * feed->split_count &&
               feed->unclaimed_rows <= MOST_ORDERED_ROWS + (int64_t)feed->split_count * CLAIM_ROWS;
    pthread_mutex_unlock(&feed->lock);
    return has;
}

static bool pump(Feed *feed, Error *err) {
    ArrowArray batch;
    TRY(adbc_bound_take_batch(feed->bound, &batch, err));
    Arena *arena = batch.release ? arena_create(NULL) : NULL;
    Held *held = arena ? arena_copy(arena, &(Held){.arena = arena, .batch = batch}, sizeof *held) : NULL;
    pthread_mutex_lock(&feed->lock);
    feed->has_ended = !held;
    if (held) {
        STAILQ_INSERT_TAIL(&feed->held, held, link);
        feed->held_count++;
        feed->unclaimed = feed->unclaimed ? feed->unclaimed : held;
        feed->unclaimed_rows += batch.length;
    }
    pthread_cond_broadcast(&feed->has_changed);
    pthread_mutex_unlock(&feed->lock);
    return true;
}

Feed *adbc_feed_create(Arena *owner, BoundData *bound, Operation *operation, Error *err) {
    static const TableOps ops = {.row_count = count_rows,
                                 .column_statistics = no_statistics,
                                 .splits = list_splits,
                                 .read = read_table};
    Feed *feed = ARENA_NEW(owner, Feed);
    *feed =
        (Feed){.table = {.ops = &ops, .name = {ATTACHED_CATALOG, ATTACHED_SCHEMA, ATTACHED_TABLE}},
               .bound = bound,
               .operation = operation,
               .split_count = executor_thread_count(engine_executor(operation->connection->database->engine)),
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .has_changed = PTHREAD_COND_INITIALIZER,
               .held = STAILQ_HEAD_INITIALIZER(feed->held)};
    arena_defer(owner, release_all, feed);
    FOR_EACH (field, bound->root->children)
        LIST_PUSH(owner, &feed->table.columns,
                  (ColumnDef){.name = string_format(owner, "c%u", field_at), .type = field.type});
    while (has_room(feed) && !operation->is_cancelled)
        TRY(pump(feed, err));
    feed->is_complete = feed->has_ended;
    if (feed->is_complete && feed->unclaimed_rows <= MOST_ORDERED_ROWS)
        feed->split_count = 1;
    return feed;
}

// A stream that fails never ends, so nothing is committed.
bool adbc_feed_run(Feed *feed, Text sql, int64_t *changed_rows, Error *err) {
    Operation *operation = feed->operation;
    TRY(adbc_operation_submit(operation, sql, (Attachments){.table = &feed->table}, err));
    bool ok = true;
    while (ok && query_read(operation->query, adbc_discard_rows, NULL) != READ_END) {
        while (release_oldest(feed, false))
            continue;
        if (has_room(feed))
            ok = pump(feed, err);
        else
            adbc_operation_wait(operation);
    }
    QueryStatus status;
    if ((ok = ok && adbc_operation_settle(operation, &status, err)))
        *changed_rows = status.update_count;
    adbc_operation_close_query(operation);
    return ok;
}

bool adbc_feed_is_whole(const Feed *feed) { return !feed->is_touched; }

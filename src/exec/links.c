// exec/links.c: the bounded queues of frames and splits.
#include "exec/links.h"

#include <pthread.h>

enum { OUTBOX_BYTES = 8 << 20, INBOX_BYTES = 4 << 20, LEAST_FETCH_BYTES = 64 << 10 };

// A ring that doubles when it is full.
typedef struct FrameQueue {
    Frame **frames;
    uint32_t capacity;
    uint64_t first, end; // frames are numbered from zero
    size_t size_bytes;
    bool ended;
} FrameQueue;

// What an outbox and an inbox both are: a queue for each peer, under one lock.
typedef struct Queues {
    pthread_mutex_t lock;
    Arena *arena;
    FrameQueue *queues;
    uint32_t count, open_count;
    size_t size_bytes;
} Queues;

static size_t bound_of(const Queues *all, size_t usual_bytes) {
    return MIN(usual_bytes, budget_limit(arena_budget(all->arena)) / 128);
}

struct Outbox {
    Queues all; // a queue has ended when its reader wants no more
    bool finished;
};

struct Inbox {
    Queues all; // a queue has ended when its sender has no more
    uint32_t next;
    bool closed;
};

static Frame *frame_at(const FrameQueue *queue, uint64_t number) {
    return queue->frames[number & (queue->capacity - 1)];
}

static void push(Queues *all, FrameQueue *queue, Frame *frame) {
    if (queue->end - queue->first == queue->capacity) {
        uint32_t capacity = MAX(4, 2 * queue->capacity);
        Frame **frames = ARENA_RAW(all->arena, Frame *, capacity);
        for (uint64_t number = queue->first; number < queue->end; number++)
            frames[number & (capacity - 1)] = frame_at(queue, number);
        queue->frames = frames;
        queue->capacity = capacity;
    }
    queue->frames[queue->end++ & (queue->capacity - 1)] = frame;
    queue->size_bytes += frame->bytes.size;
    all->size_bytes += frame->bytes.size;
}

static Frame *pop(Queues *all, FrameQueue *queue) {
    Frame *frame = frame_at(queue, queue->first++);
    queue->size_bytes -= frame->bytes.size;
    all->size_bytes -= frame->bytes.size;
    return frame;
}

static void drop_before(Queues *all, FrameQueue *queue, uint64_t number) {
    while (queue->first < number)
        frame_release(pop(all, queue));
}

static void end_queue(Queues *all, FrameQueue *queue) {
    all->open_count -= !queue->ended;
    queue->ended = true;
}

static void drop_all(void *object) {
    Queues *all = object;
    for (FrameQueue *queue = all->queues; queue < all->queues + all->count; queue++)
        drop_before(all, queue, queue->end);
}

static void *queues_create(Arena *owner, size_t size_bytes, uint32_t count) {
    Queues *all = arena_alloc(owner, size_bytes);
    *all = (Queues){PTHREAD_MUTEX_INITIALIZER,
                    arena_child(owner),
                    ARENA_ARRAY(owner, FrameQueue, count),
                    count,
                    count,
                    0};
    arena_defer(owner, drop_all, all);
    return all;
}

Outbox *outbox_create(Arena *arena, uint32_t reader_count) {
    return queues_create(arena, sizeof(Outbox), reader_count);
}
uint32_t outbox_reader_count(const Outbox *outbox) { return outbox->all.count; }

bool outbox_is_full(Outbox *outbox) {
    pthread_mutex_lock(&outbox->all.lock);
    bool full = outbox->all.size_bytes >=
                MAX(bound_of(&outbox->all, OUTBOX_BYTES), (size_t)outbox->all.count * LEAST_FETCH_BYTES);
    pthread_mutex_unlock(&outbox->all.lock);
    return full;
}

void outbox_add(Outbox *outbox, uint32_t reader, Frame *frame) {
    Queues *all = &outbox->all;
    pthread_mutex_lock(&all->lock);
    for (uint32_t i = reader == EVERY_READER ? 0 : reader; i < all->count && i <= reader; i++) {
        if (!all->queues[i].ended) {
            frame->references++;
            push(all, &all->queues[i], frame);
        }
    }
    pthread_mutex_unlock(&all->lock);
    frame_release(frame);
}

void outbox_finish(Outbox *outbox) {
    pthread_mutex_lock(&outbox->all.lock);
    outbox->finished = true;
    pthread_mutex_unlock(&outbox->all.lock);
}

bool outbox_is_drained(Outbox *outbox) {
    pthread_mutex_lock(&outbox->all.lock);
    bool drained = outbox->all.open_count == 0;
    pthread_mutex_unlock(&outbox->all.lock);
    return drained;
}

bool outbox_fetch(Outbox *outbox, uint32_t reader, uint64_t token, size_t most_bytes, Delivery *out) {
    FrameQueue *queue = &outbox->all.queues[reader];
    *out = (Delivery){0};
    pthread_mutex_lock(&outbox->all.lock);
    bool valid = token >= queue->first && token <= queue->end;
    if (valid) {
        drop_before(&outbox->all, queue, token);
        for (size_t size_bytes = 0;
             token < queue->end && size_bytes < most_bytes && out->count < COUNT_OF(out->frames); token++) {
            Frame *frame = out->frames[out->count++] = frame_at(queue, token);
            frame->references++;
            size_bytes += frame->bytes.size;
        }
        out->complete = outbox->finished && token == queue->end;
        if (out->complete && out->count == 0)
            end_queue(&outbox->all, queue);
    }
    pthread_mutex_unlock(&outbox->all.lock);
    return valid;
}

bool outbox_has_news(Outbox *outbox, uint32_t reader) {
    const FrameQueue *queue = &outbox->all.queues[reader];
    pthread_mutex_lock(&outbox->all.lock);
    bool has_news = !queue->ended && (outbox->finished || queue->first < queue->end);
    pthread_mutex_unlock(&outbox->all.lock);
    return has_news;
}

void outbox_close(Outbox *outbox, uint32_t reader) {
    FrameQueue *queue = &outbox->all.queues[reader];
    pthread_mutex_lock(&outbox->all.lock);
    drop_before(&outbox->all, queue, queue->end);
    end_queue(&outbox->all, queue);
    pthread_mutex_unlock(&outbox->all.lock);
}

Inbox *inbox_create(Arena *arena, uint32_t sender_count) {
    return queues_create(arena, sizeof(Inbox), sender_count);
}
uint32_t inbox_sender_count(const Inbox *inbox) { return inbox->all.count; }

// Each sender has a share of its own, since a merge may need any of them next. It is refilled at half.
static size_t room_in(const Inbox *inbox, const FrameQueue *queue) {
    size_t share = MAX(bound_of(&inbox->all, INBOX_BYTES) / inbox->all.count, LEAST_FETCH_BYTES);
    return queue->size_bytes <= share / 2 ? share - queue->size_bytes : 0;
}

size_t inbox_room(Inbox *inbox, uint32_t sender) {
    pthread_mutex_lock(&inbox->all.lock);
    size_t room = room_in(inbox, &inbox->all.queues[sender]);
    pthread_mutex_unlock(&inbox->all.lock);
    return room;
}

void inbox_add(Inbox *inbox, uint32_t sender, Frame *frame) {
    pthread_mutex_lock(&inbox->all.lock);
    if (inbox->closed)
        frame_release(frame);
    else
        push(&inbox->all, &inbox->all.queues[sender], frame);
    pthread_mutex_unlock(&inbox->all.lock);
}

void inbox_finish(Inbox *inbox, uint32_t sender) {
    pthread_mutex_lock(&inbox->all.lock);
    end_queue(&inbox->all, &inbox->all.queues[sender]);
    pthread_mutex_unlock(&inbox->all.lock);
}

Frame *inbox_take(Inbox *inbox, uint32_t sender, bool *ended, bool *was_full) {
    Queues *all = &inbox->all;
    pthread_mutex_lock(&all->lock);
    FrameQueue *queue = &all->queues[sender == ANY_SENDER ? 0 : sender];
    while (sender == ANY_SENDER && all->size_bytes &&
           (queue = &all->queues[inbox->next++ % all->count])->size_bytes == 0) {
    }
    bool had_room = room_in(inbox, queue) > 0;
    Frame *frame = queue->size_bytes ? pop(all, queue) : NULL;
    *was_full = !had_room && room_in(inbox, queue) > 0;
    *ended = sender == ANY_SENDER ? all->open_count == 0 : queue->ended;
    pthread_mutex_unlock(&all->lock);
    return frame;
}

void inbox_close(Inbox *inbox) {
    pthread_mutex_lock(&inbox->all.lock);
    inbox->closed = true;
    drop_all(&inbox->all);
    pthread_mutex_unlock(&inbox->all.lock);
}

bool inbox_is_closed(Inbox *inbox) {
    pthread_mutex_lock(&inbox->all.lock);
    bool closed = inbox->closed;
    pthread_mutex_unlock(&inbox->all.lock);
    return closed;
}

struct SplitQueue {
    pthread_mutex_t lock;
    Arena *arena;
    LIST(Split) splits;
    uint32_t low_mark; // when this many are taken, it is time to ask
    bool has_all;
    SplitDemand demand;
};

SplitQueue *split_queue_create(Arena *arena) {
    SplitQueue *queue = ARENA_NEW(arena, SplitQueue);
    *queue = (SplitQueue){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena_child(arena)};
    return queue;
}

void split_queue_add(SplitQueue *queue, const Split *splits, uint32_t count, bool are_last) {
    pthread_mutex_lock(&queue->lock);
    for (uint32_t i = 0; i < count; i++) {
        Split split = splits[i];
        const char *before =
            queue->splits.count ? queue->splits.items[queue->splits.count - 1].location : NULL;
        if (split.location)
            split.location = before && strcmp(before, split.location) == 0
                                 ? before
                                 : text_to_string(queue->arena, text_of(split.location));
        if (split.details.size)
            split.details.data = arena_copy(queue->arena, split.details.data, split.details.size);
        LIST_PUSH(queue->arena, &queue->splits, split);
    }
    queue->has_all |= are_last;
    if (count) {
        queue->low_mark = queue->splits.count - (queue->splits.count - queue->demand.taken) / 2;
        queue->demand.starving = false;
    }
    pthread_mutex_unlock(&queue->lock);
}

bool split_queue_take(SplitQueue *queue, Split *split, bool *ended, bool *asks) {
    SplitDemand *demand = &queue->demand;
    pthread_mutex_lock(&queue->lock);
    bool found = demand->taken < queue->splits.count;
    if (found)
        *split = queue->splits.items[demand->taken++];
    *ended = queue->has_all;
    *asks = !queue->has_all && (found ? demand->taken == queue->low_mark : !demand->starving);
    demand->starving = !found && !queue->has_all;
    demand->requests += *asks;
    pthread_mutex_unlock(&queue->lock);
    return found;
}

SplitDemand split_queue_demand(SplitQueue *queue) {
    pthread_mutex_lock(&queue->lock);
    SplitDemand demand = queue->demand;
    pthread_mutex_unlock(&queue->lock);
    return demand;
}

// net/loop.c: epoll, a queue of posted jobs and a heap of timers.
#include "net/loop.h"

#include "base/arena.h"
#include "base/cpu.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    MAX_EVENTS = 128,
    JOBS_SLICE_NS = 500000, // after which descriptors and timers get their turn
};

struct Loop {
    Arena *arena;
    pthread_t thread;
    int epoll_fd, wake_fd;
    bool is_stopping;
    LIST(LoopJob *) timers; // a binary heap by due time
    struct epoll_event events[MAX_EVENTS];
    int event_count; // of the batch at hand

    pthread_mutex_t lock; // guards the rest, and the links of posted jobs
    LoopJob posted;       // the head of a ring
    bool may_sleep;
};

void loop_post(Loop *loop, LoopJob *job) {
    pthread_mutex_lock(&loop->lock);
    if (!job->is_posted) {
        job->is_posted = true;
        job->previous = loop->posted.previous;
        job->next = &loop->posted;
        job->previous->next = job->next->previous = job;
    }
    bool wakes = loop->may_sleep;
    int wake_fd = loop->wake_fd;
    loop->may_sleep = false;
    pthread_mutex_unlock(&loop->lock);
    if (wakes)
        eventfd_write(wake_fd, 1);
}

// Needs the lock.
static void unpost(LoopJob *job) {
    job->previous->next = job->next;
    job->next->previous = job->previous;
    job->is_posted = false;
}

static LoopJob *timer_at(const Loop *loop, uint32_t place) { return loop->timers.items[place - 1]; }

static void place_timer(Loop *loop, LoopJob *job, uint32_t place) {
    loop->timers.items[place - 1] = job;
    job->timer = place;
}

// Puts `job` into the hole at `place`, or as far above or below it as it belongs.
static void settle_timer(Loop *loop, LoopJob *job, uint32_t place) {
    for (; place > 1 && timer_at(loop, place / 2)->due_ns > job->due_ns; place /= 2)
        place_timer(loop, timer_at(loop, place / 2), place);
    for (uint32_t child; (child = 2 * place) <= loop->timers.count; place = child) {
        child +=
            child < loop->timers.count && timer_at(loop, child + 1)->due_ns < timer_at(loop, child)->due_ns;
        if (timer_at(loop, child)->due_ns >= job->due_ns)
            break;
        place_timer(loop, timer_at(loop, child), place);
    }
    place_timer(loop, job, place);
}

static void remove_timer(Loop *loop, LoopJob *job) {
    LoopJob *last = loop->timers.items[--loop->timers.count];
    if (last != job)
        settle_timer(loop, last, job->timer);
    job->timer = 0;
}

void loop_post_at(Loop *loop, LoopJob *job, int64_t due_ns) {
    job->due_ns = due_ns;
    if (!job->timer)
        LIST_PUSH(loop->arena, &loop->timers, job);
    settle_timer(loop, job, job->timer ? job->timer : loop->timers.count);
}

void loop_cancel(Loop *loop, LoopJob *job) {
    if (job->timer)
        remove_timer(loop, job);
    pthread_mutex_lock(&loop->lock);
    if (job->is_posted)
        unpost(job);
    pthread_mutex_unlock(&loop->lock);
}

bool loop_watch(Loop *loop, LoopWatch *watch, uint32_t events) {
    if (events == watch->events)
        return true;
    int change = !events ? EPOLL_CTL_DEL : watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    if (epoll_ctl(loop->epoll_fd, change, watch->fd, &(struct epoll_event){events, {watch}}) != 0 && events)
        return false;
    watch->events = events;
    for (int i = 0; !events && i < loop->event_count; i++)
        if (loop->events[i].data.ptr == watch)
            loop->events[i].data.ptr = NULL;
    return true;
}

// With no job to give, it leaves the loop marked as asleep, so that the next posting wakes it.
static LoopJob *take_job(Loop *loop) {
    pthread_mutex_lock(&loop->lock);
    LoopJob *job = loop->posted.next;
    loop->may_sleep = job == &loop->posted;
    if (loop->may_sleep)
        job = NULL;
    else
        unpost(job);
    pthread_mutex_unlock(&loop->lock);
    return job;
}

// Gives how long the loop may sleep, as epoll takes it.
static int run_jobs(Loop *loop) {
    int64_t now_ns = clock_monotonic_ns(), end_ns = now_ns + JOBS_SLICE_NS;
    while (loop->timers.count && timer_at(loop, 1)->due_ns <= now_ns) {
        LoopJob *job = timer_at(loop, 1);
        remove_timer(loop, job);
        loop_post(loop, job);
    }
    for (LoopJob *job; (job = take_job(loop));) {
        job->run(job);
        if ((now_ns = clock_monotonic_ns()) > end_ns || loop->is_stopping)
            return 0;
    }
    if (!loop->timers.count)
        return -1;
    int64_t due_ns = timer_at(loop, 1)->due_ns;
    return due_ns <= now_ns ? 0 : (int)MIN((due_ns - now_ns) / 1000000 + 1, INT32_MAX);
}

static void *run_loop(void *context) {
    Loop *loop = context;
    for (int timeout_ms = 0; !loop->is_stopping; timeout_ms = run_jobs(loop)) {
        int count = epoll_wait(loop->epoll_fd, loop->events, MAX_EVENTS, timeout_ms);
        pthread_mutex_lock(&loop->lock);
        loop->may_sleep = false;
        pthread_mutex_unlock(&loop->lock);
        loop->event_count = count;
        for (int i = 0; i < count; i++) {
            LoopWatch *watch = loop->events[i].data.ptr;
            if (watch)
                watch->ready(watch, loop->events[i].events);
        }
        loop->event_count = 0;
    }
    return NULL;
}

static void free_loop(Loop *loop) {
    if (loop->epoll_fd >= 0)
        close(loop->epoll_fd);
    if (loop->wake_fd >= 0)
        close(loop->wake_fd);
    arena_destroy(loop->arena);
}

Loop *loop_create(size_t stack_bytes, Error *err) {
    Arena *arena = arena_create(NULL);
    Loop *loop = ARENA_NEW(arena, Loop);
    *loop = (Loop){.arena = arena,
                   .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
                   .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .posted = {.previous = &loop->posted, .next = &loop->posted}};
    // Each write is an edge, so the counter never has to be read.
    struct epoll_event wake = {EPOLLIN | EPOLLET, {NULL}};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    int status = loop->epoll_fd < 0 || loop->wake_fd < 0 ||
                         epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, loop->wake_fd, &wake) != 0
                     ? errno
                     : pthread_create(&loop->thread, &attributes, run_loop, loop);
    pthread_attr_destroy(&attributes);
    if (status == 0)
        return loop;
    free_loop(loop);
    return fail_null(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start the network thread: %s",
                     strerror(status));
}

typedef struct Call {
    LoopJob job;
    void (*function)(void *context);
    void *context;
    sem_t done;
} Call;

static void run_call(LoopJob *job) {
    Call *call = CONTAINER_OF(job, Call, job);
    call->function(call->context);
    sem_post(&call->done);
}

void loop_call(Loop *loop, void (*function)(void *context), void *context) {
    Call call = {.job.run = run_call, .function = function, .context = context};
    sem_init(&call.done, 0, 0);
    loop_post(loop, &call.job);
    while (sem_wait(&call.done) != 0)
        continue;
    sem_destroy(&call.done);
}

static void stop(void *loop) { ((Loop *)loop)->is_stopping = true; }

void loop_destroy(Loop *loop) {
    loop_call(loop, stop, loop);
    pthread_join(loop->thread, NULL);
    free_loop(loop);
}

// net/background.c: a queue of jobs, and detached threads that take them.
#include "net/background.h"

#include "base/cpu.h"
#include "base/thread.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_THREADS = 256,
    MAX_WIDTH = 64,
    IDLE_SECONDS = 30,
    STACK_BYTES = 8 << 20, // as the executor's: footers and schemas are read by recursion
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_jobs, has_no_threads;
    BackgroundJob ring;
    uint32_t queued_count, thread_count, free_count;
    bool is_ending;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .has_jobs = PTHREAD_COND_INITIALIZER,
          .has_no_threads = PTHREAD_COND_INITIALIZER,
          .ring = {.previous = &pool.ring, .next = &pool.ring}};

static _Thread_local uint32_t job_depth;

bool background_is_current(void) { return job_depth; }

bool background_sleep(uint32_t duration_ms, Error *err) {
    int64_t end_ns = clock_monotonic_ns() + duration_ms * INT64_C(1000000);
    for (int64_t left_ns; (left_ns = end_ns - clock_monotonic_ns()) > 0;) {
        TRY(cancel_check(err));
        usleep((useconds_t)MIN(left_ns / 1000 + 1, BACKGROUND_CHECK_MS * INT64_C(1000)));
    }
    return true;
}

void background_await(pthread_mutex_t *lock, pthread_cond_t *has_changed, const bool *is_running,
                      atomic_bool *is_cancelled) {
    pthread_mutex_lock(lock);
    while (*is_running) {
        if (cancel_is_set())
            *is_cancelled = true;
        int64_t due_us = clock_epoch_us() + BACKGROUND_CHECK_MS * INT64_C(1000);
        pthread_cond_timedwait(has_changed, lock,
                               &(struct timespec){due_us / 1000000, due_us % 1000000 * 1000});
    }
    pthread_mutex_unlock(lock);
}

// Needs the lock.
static void unqueue(BackgroundJob *job) {
    job->previous->next = job->next;
    job->next->previous = job->previous;
    job->next = NULL;
    pool.queued_count--;
}

static void run_job(BackgroundJob *job) {
    const atomic_bool *before = cancel_watch(job->is_cancelled);
    job_depth++;
    job->run(job);
    job_depth--;
    cancel_watch(before);
}

static void *serve(UNUSED void *nothing) {
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        struct timespec due = {.tv_sec = time(NULL) + IDLE_SECONDS};
        while (!pool.queued_count && !pool.is_ending &&
               pthread_cond_timedwait(&pool.has_jobs, &pool.lock, &due) != ETIMEDOUT)
            continue;
        pool.free_count--;
        if (!pool.queued_count)
            break;
        BackgroundJob *job = pool.ring.next;
        unqueue(job);
        pthread_mutex_unlock(&pool.lock);
        run_job(job);
        pthread_mutex_lock(&pool.lock);
        pool.free_count++;
    }
    if (--pool.thread_count == 0)
        pthread_cond_signal(&pool.has_no_threads);
    pthread_mutex_unlock(&pool.lock);
    return NULL;
}

static bool add_thread(void) {
    pthread_t thread;
    return thread_start(&thread, STACK_BYTES, serve, NULL) == 0 && pthread_detach(thread) == 0;
}

void background_end_threads(void) {
    pthread_mutex_lock(&pool.lock);
    pool.is_ending = true;
    pthread_cond_broadcast(&pool.has_jobs);
    while (pool.thread_count)
        pthread_cond_wait(&pool.has_no_threads, &pool.lock);
    pool.is_ending = false;
    pthread_mutex_unlock(&pool.lock);
}

void background_start(BackgroundJob *job) {
    pthread_mutex_lock(&pool.lock);
    if (pool.queued_count >= pool.free_count && pool.thread_count < MAX_THREADS && add_thread()) {
        pool.thread_count++;
        pool.free_count++;
    }
    bool has_threads = pool.thread_count;
    if (has_threads) {
        job->previous = pool.ring.previous;
        job->next = &pool.ring;
        job->previous->next = job->next->previous = job;
        pool.queued_count++;
        pthread_cond_signal(&pool.has_jobs);
    }
    pthread_mutex_unlock(&pool.lock);
    if (!has_threads) // the system gives none
        run_job(job);
}

bool background_withdraw(BackgroundJob *job) {
    pthread_mutex_lock(&pool.lock);
    bool is_queued = job->next;
    if (is_queued)
        unqueue(job);
    pthread_mutex_unlock(&pool.lock);
    return is_queued;
}

typedef struct Batch {
    bool (*work)(void *context, uint32_t index, Error *err);
    void *context;
    uint32_t count;
    pthread_mutex_t lock; // guards the rest
    pthread_cond_t has_ended;
    uint32_t next, helper_count;
    uint32_t failed_index; // the least, so that the error does not depend on timing; `count` for none
    Error *err;
} Batch;

typedef struct Helper {
    BackgroundJob job;
    Batch *batch;
} Helper;

// Needs the lock.
static void work_through(Batch *batch) {
    while (batch->next < batch->failed_index) {
        uint32_t index = batch->next++;
        Error err;
        pthread_mutex_unlock(&batch->lock);
        bool ok = cancel_check(&err) && batch->work(batch->context, index, &err);
        pthread_mutex_lock(&batch->lock);
        if (!ok && index < batch->failed_index) {
            batch->failed_index = index;
            *batch->err = err;
        }
    }
}

static void help(BackgroundJob *job) {
    Batch *batch = ((Helper *)job)->batch;
    pthread_mutex_lock(&batch->lock);
    work_through(batch);
    batch->helper_count--;
    pthread_cond_signal(&batch->has_ended);
    pthread_mutex_unlock(&batch->lock);
}

bool background_for_each(uint32_t count, uint32_t width,
                         bool (*work)(void *context, uint32_t index, Error *err), void *context, Error *err) {
    Helper helpers[MAX_WIDTH];
    uint32_t helper_count = MAX(MIN(MIN(count, width), MAX_WIDTH), 1) - 1;
    Batch batch = {work,         context, count, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0,
                   helper_count, count,   err};
    for (uint32_t i = 0; i < helper_count; i++) {
        helpers[i] = (Helper){{.run = help, .is_cancelled = cancel_flag}, &batch};
        background_start(&helpers[i].job);
    }
    pthread_mutex_lock(&batch.lock);
    work_through(&batch);
    for (uint32_t i = 0; i < helper_count; i++)
        batch.helper_count -= background_withdraw(&helpers[i].job);
    while (batch.helper_count)
        pthread_cond_wait(&batch.has_ended, &batch.lock);
    pthread_mutex_unlock(&batch.lock);
    return batch.failed_index == count;
}

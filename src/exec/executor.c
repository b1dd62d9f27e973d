// exec/executor.c: the multilevel queue and its threads.
#include "exec/executor.h"

#include "base/cpu.h"
#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

enum { LEVEL_COUNT = 5, SLICE_NS = 20 * 1000 * 1000, STACK_BYTES = 64 << 20 }; // expressions recurse
static const uint64_t level_starts_ms[LEVEL_COUNT] = {0, 100, 1000, 10000, 60000};

typedef struct Level {
    Runnable *first, *last;
    uint64_t charged_ns; // its time, doubled for each level above it; the lowest runs next
} Level;

typedef struct Thread {
    Executor *executor;
    pthread_t handle;
    const Level *level; // of what it runs; NULL when it is idle, or has been told to yield
    Deadline deadline_ns;
} Thread;

struct Executor {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    Level levels[LEVEL_COUNT];
    uint64_t floor_ns; // the charge of the level that ran last
    bool stopping;
    uint32_t thread_count, idle_count;
    Thread threads[];
};

static _Thread_local const Runnable *running;

// A short query makes many short steps, and each would otherwise wait out a long query's slice.
static void make_way(Executor *executor, const Level *level) {
    Thread *lowest = NULL;
    for (Thread *thread = executor->threads; thread < executor->threads + executor->thread_count; thread++)
        if (thread->level && thread->level > (lowest ? lowest->level : level))
            lowest = thread;
    if (lowest) {
        lowest->level = NULL;
        lowest->deadline_ns = 0;
    }
}

void executor_submit(Executor *executor, Runnable *runnable, uint64_t task_cpu_ns) {
    Level *level = executor->levels;
    for (size_t i = 1; i < LEVEL_COUNT; i++)
        level += task_cpu_ns / 1000000 >= level_starts_ms[i];
    runnable->next = NULL;
    bool is_yielding = runnable == running; // it has had its turn
    pthread_mutex_lock(&executor->lock);
    level->charged_ns = MAX(level->charged_ns, executor->floor_ns); // an idle level saves up no share
    *(level->first ? &level->last->next : &level->first) = runnable;
    level->last = runnable;
    if (executor->idle_count)
        pthread_cond_signal(&executor->has_work);
    else if (!is_yielding)
        make_way(executor, level);
    pthread_mutex_unlock(&executor->lock);
}

static Level *next_level(Executor *executor) {
    Level *best = NULL;
    for (Level *level = executor->levels; level < executor->levels + LEVEL_COUNT; level++)
        if (level->first && (!best || level->charged_ns < best->charged_ns))
            best = level;
    return best;
}

static void *run_thread(void *argument) {
    Thread *thread = argument;
    Executor *executor = thread->executor;
    pthread_mutex_lock(&executor->lock);
    while (!executor->stopping) {
        Level *level = next_level(executor);
        if (!level) {
            executor->idle_count++;
            pthread_cond_wait(&executor->has_work, &executor->lock);
            executor->idle_count--;
            continue;
        }
        Runnable *runnable = level->first;
        level->first = runnable->next;
        executor->floor_ns = level->charged_ns;
        int64_t start_ns = clock_monotonic_ns();
        thread->level = level;
        thread->deadline_ns = start_ns + SLICE_NS;
        pthread_mutex_unlock(&executor->lock);
        running = runnable;
        runnable->run(runnable, &thread->deadline_ns);
        uint64_t used_ns = (uint64_t)(clock_monotonic_ns() - start_ns);
        pthread_mutex_lock(&executor->lock);
        thread->level = NULL;
        level->charged_ns += used_ns << (level - executor->levels);
    }
    pthread_mutex_unlock(&executor->lock);
    return NULL;
}

Executor *executor_create(uint32_t thread_count, Error *err) {
    Executor *executor = calloc(1, sizeof *executor + thread_count * sizeof(Thread));
    if (!executor)
        return fail_null(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "No memory for %u threads", thread_count);
    pthread_mutex_init(&executor->lock, NULL);
    pthread_cond_init(&executor->has_work, NULL);
    int status = 0;
    while (status == 0 && executor->thread_count < thread_count) {
        Thread *thread = &executor->threads[executor->thread_count];
        thread->executor = executor;
        status = thread_start(&thread->handle, STACK_BYTES, run_thread, thread);
        executor->thread_count += status == 0;
    }
    if (status == 0)
        return executor;
    executor_destroy(executor);
    return fail_null(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start %u threads: %s", thread_count,
                     strerror(status));
}

void executor_destroy(Executor *executor) {
    pthread_mutex_lock(&executor->lock);
    executor->stopping = true;
    pthread_cond_broadcast(&executor->has_work);
    pthread_mutex_unlock(&executor->lock);
    for (uint32_t i = 0; i < executor->thread_count; i++)
        pthread_join(executor->threads[i].handle, NULL);
    pthread_mutex_destroy(&executor->lock);
    pthread_cond_destroy(&executor->has_work);
    free(executor);
}

uint32_t executor_thread_count(const Executor *executor) { return executor->thread_count; }

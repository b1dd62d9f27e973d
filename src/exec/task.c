// exec/task.c: starts pipelines when what they read is ready, parks blocked drivers, and ends the task.
#include "base/cpu.h"
#include "exec/task_state.h"

#include <inttypes.h>

// A second pipeline fills the cores while the first one's last drivers end; more would only hold more memory.
enum { MOST_RUNNING_PIPELINES = 2 };

const TaskOptions *task_options(const Task *task) { return &task->options; }

static void submit(Driver *driver) {
    executor_submit(driver->task->options.executor, &driver->runnable, driver->task->cpu_ns);
}

void task_wake(Task *task) {
    pthread_mutex_lock(&task->lock);
    task->wakes++;
    while (task->blocked) {
        Driver *driver = task->blocked;
        task->blocked = driver->next_blocked;
        submit(driver);
    }
    pthread_mutex_unlock(&task->lock);
}

void task_cancel(Task *task, const Error *reason) {
    pthread_mutex_lock(&task->lock);
    if (!task->failed)
        task->error = *reason;
    task->failed = true;
    pthread_mutex_unlock(&task->lock);
    task_wake(task);
}

void task_add_progress(Task *task, TaskProgress more) {
    pthread_mutex_lock(&task->lock);
    task->progress.processed_rows += more.processed_rows;
    task->progress.physical_bytes += more.physical_bytes;
    task->progress.spilled_bytes += more.spilled_bytes;
    task->progress.started_splits += more.started_splits;
    task->progress.completed_splits += more.completed_splits;
    pthread_mutex_unlock(&task->lock);
}

TaskProgress task_progress(const Task *task) {
    pthread_mutex_t *lock = (pthread_mutex_t *)&task->lock;
    pthread_mutex_lock(lock);
    TaskProgress progress = task->progress;
    pthread_mutex_unlock(lock);
    progress.cpu_ns = task->cpu_ns;
    return progress;
}

static void release_slot(Slot *slot) {
    for (uint32_t i = 0; slot->arena && i < slot->pipeline->driver_count; i++)
        if (slot->operators[i])
            arena_destroy(slot->operators[i]->arena);
    arena_destroy(slot->arena);
    slot->arena = NULL;
}

static void run_slice(Runnable *runnable, int64_t deadline_ns);

// The task's lock is held for these two.
static void mark_ready(Task *task, Pipeline *pipeline) {
    *(task->first_ready ? &task->last_ready->next_ready : &task->first_ready) = pipeline;
    task->last_ready = pipeline;
}

static void start_pipelines(Task *task) {
    while (task->first_ready && task->running_pipelines < MOST_RUNNING_PIPELINES && !task->failed) {
        Pipeline *pipeline = task->first_ready;
        task->first_ready = pipeline->next_ready;
        task->running_pipelines++;
        task->live_drivers += pipeline->live_drivers = pipeline->driver_count;
        for (uint32_t i = 0; i < pipeline->driver_count; i++) {
            Driver *driver = ARENA_NEW(task->arena, Driver);
            *driver = (Driver){.runnable.run = run_slice,
                               .task = task,
                               .pipeline = pipeline,
                               .index = i,
                               .feeds = ARENA_RAW(task->arena, struct Feed, pipeline->slots.count)};
            submit(driver);
        }
    }
}

static void end_pipeline(Task *task, Pipeline *pipeline) {
    pthread_mutex_lock(&task->lock);
    task->running_pipelines--;
    task->finished = pipeline == task->pipelines.items[0];
    FOR_EACH (dependent, pipeline->dependents)
        if (--dependent->awaited == 0)
            mark_ready(task, dependent);
    // Nobody else reads a dependency list once its pipeline has run: keep in it those that lost their last
    // reader.
    uint32_t unread_count = 0;
    FOR_EACH (dependency, pipeline->dependencies)
        if (--dependency->readers == 0)
            pipeline->dependencies.items[unread_count++] = dependency;
    pipeline->dependencies.count = unread_count;
    start_pipelines(task);
    pthread_mutex_unlock(&task->lock);
    if (pipeline == task->pipelines.items[0]) // the result need not wait for memory to be freed
        task->options.notify(task->options.context);
    for (uint32_t i = 0; i + 1 < pipeline->slots.count; i++)
        release_slot(pipeline->slots.items[i]);
    FOR_EACH (dependency, pipeline->dependencies)
        release_slot(dependency->slots.items[dependency->slots.count - 1]);
}

static void end_driver(Driver *driver) {
    Task *task = driver->task;
    pthread_mutex_lock(&task->lock);
    bool last = --driver->pipeline->live_drivers == 0, failed = task->failed;
    pthread_mutex_unlock(&task->lock);
    if (failed)
        task->options.notify(task->options.context);
    else if (last)
        end_pipeline(task, driver->pipeline);
    pthread_mutex_lock(&task->lock);
    if (--task->live_drivers == 0)
        pthread_cond_signal(&task->idle);
    pthread_mutex_unlock(&task->lock);
}

static void run_slice(Runnable *runnable, int64_t deadline_ns) {
    Driver *driver = (Driver *)runnable;
    Task *task = driver->task;
    uint64_t wakes = task->wakes; // a wake from here on may have come too late for the driver to see
    int64_t start_ns = clock_monotonic_ns();
    Step step = driver_run(driver, deadline_ns);
    task->cpu_ns += (uint64_t)(clock_monotonic_ns() - start_ns);
    if (step == STEP_FAILED)
        task_cancel(task, &driver->err);
    if (step == STEP_FAILED || step == STEP_DONE) {
        end_driver(driver);
        return;
    }
    pthread_mutex_lock(&task->lock);
    if (step == STEP_BLOCKED && task->wakes == wakes) {
        driver->next_blocked = task->blocked;
        task->blocked = driver;
    } else {
        submit(driver);
    }
    pthread_mutex_unlock(&task->lock);
}

Task *task_start(const Plan *plan, const TaskOptions *options, Error *err) {
    Arena *arena = arena_create(options->budget);
    Task *task = ARENA_NEW(arena, Task);
    *task = (Task){.options = *options, .arena = arena, .slots.arena = arena};
    pthread_mutex_init(&task->lock, NULL);
    pthread_cond_init(&task->idle, NULL);
    task_compile(task, plan);
    if (!budget_check(options->budget, err)) {
        task_destroy(task);
        return NULL;
    }
    pthread_mutex_lock(&task->lock);
    FOR_EACH (pipeline, task->pipelines)
        if (pipeline->awaited == 0)
            mark_ready(task, pipeline);
    start_pipelines(task);
    pthread_mutex_unlock(&task->lock);
    return task;
}

TaskPoll task_poll(Task *task, const Page **page, Error *err) {
    pthread_mutex_lock(&task->lock);
    bool failed = task->failed, finished = task->finished;
    if (failed)
        *err = task->error;
    pthread_mutex_unlock(&task->lock);
    if (failed)
        return TASK_FAILED;
    *page = output_take(task->output);
    return *page ? TASK_PAGE : finished ? TASK_FINISHED : TASK_PENDING;
}

void task_annotate(void *context, const Plan *node, TextBuffer *out) {
    const Task *task = context;
    uint64_t rows = 0, busy_ns = 0, peak_bytes = 0, spilled_bytes = 0;
    for (const Slot *slot = map_get(&task->slots, (uintptr_t)node); slot; slot = slot->next_of_node) {
        rows += slot->output_rows;
        busy_ns += slot->busy_ns;
        peak_bytes += slot->budget.peak_bytes;
        spilled_bytes += slot->spilled_bytes;
    }
    buffer_printf(out, "rows: %" PRIu64 ", time: %.2f ms, memory: %.2f MB", rows, (double)busy_ns / 1e6,
                  (double)peak_bytes / (1 << 20));
    if (spilled_bytes)
        buffer_printf(out, ", spilled: %.2f MB", (double)spilled_bytes / (1 << 20));
}

void task_destroy(Task *task) {
    task_cancel(task, &(Error){.code = ERR_USER_CANCELED, .message = "Query was canceled"});
    pthread_mutex_lock(&task->lock);
    while (task->live_drivers)
        pthread_cond_wait(&task->idle, &task->lock);
    pthread_mutex_unlock(&task->lock);
    FOR_EACH (pipeline, task->pipelines) {
        FOR_EACH (slot, pipeline->slots) {
            release_slot(slot);
            pthread_mutex_destroy(&slot->lock);
        }
    }
    pthread_mutex_destroy(&task->lock);
    pthread_cond_destroy(&task->idle);
    arena_destroy(task->arena);
}

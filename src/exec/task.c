// exec/task.c: starts pipelines when what they read is ready, parks blocked drivers, and ends the task.
#include "base/cpu.h"
#include "exec/task_state.h"

// A second pipeline fills the cores while the first one's last drivers end; more would only hold more memory.
enum { MOST_RUNNING_PIPELINES = 2 };
enum { ASIDE_SLICE_NS = 50000000 };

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
    progress_add(&task->progress, &more);
    pthread_mutex_unlock(&task->lock);
}

TaskProgress task_progress(const Task *task) {
    pthread_mutex_t *lock = (pthread_mutex_t *)&task->lock;
    pthread_mutex_lock(lock);
    TaskProgress progress = task->progress;
    pthread_mutex_unlock(lock);
    progress.cpu_ns = task->cpu_ns;
    progress.spilled_bytes = task->spill.spilled_bytes;
    progress.total_splits = progress.started_splits;
    progress.memory_bytes = task->options.budget->used_bytes;
    progress.peak_memory_bytes = task->options.budget->peak_bytes;
    return progress;
}

static void release_slot(Slot *slot) {
    for (uint32_t i = 0; slot->arena && i < slot->pipeline->driver_count; i++)
        if (slot->operators[i])
            arena_destroy(slot->operators[i]->arena);
    arena_destroy(slot->arena);
    slot->arena = NULL;
}

// Readers go first, since they borrow from what they read.
static void release_slots(Pipelines pipelines, const Slot *spared) {
    FOR_EACH (pipeline, pipelines)
        FOR_EACH (slot, pipeline->slots)
            if (slot != spared)
                release_slot(slot);
}

void round_release(Round *round) {
    release_slots(round->pipelines, NULL);
    round->pipelines = (Pipelines){0};
    arena_reset(round->arena);
}

static void run_slice(Runnable *runnable, const Deadline *deadline_ns);

// Every slice ends with a pass over the slots, which a union of many thousands should not pay for unasked.
static bool is_metered(const Task *task, const Pipeline *pipeline) {
    return task->options.time_operators && !pipeline->round &&
           (task->options.is_analyzed || pipeline->slots.count <= 4 * MOST_SHOWN_OPERATORS);
}

// The task's lock is held for these three.
static void start_pipeline(Task *task, Pipeline *pipeline) {
    task->live_drivers += pipeline->live_drivers = pipeline->driver_count;
    for (uint32_t i = 0; i < pipeline->driver_count; i++) {
        Arena *arena = pipeline->round ? pipeline->round->arena : task->arena;
        Driver *driver = ARENA_NEW(arena, Driver);
        *driver = (Driver){.runnable.run = run_slice,
                           .task = task,
                           .pipeline = pipeline,
                           .index = i,
                           .feeds = ARENA_RAW(arena, struct Feed, pipeline->slots.count)};
        if (is_metered(task, pipeline))
            driver->meter.tallies = ARENA_ARRAY(arena, Tally, pipeline->slots.count);
        submit(driver);
    }
}

// One that may wait starts at once: held back, it could keep what it waits for from going on.
static void mark_ready(Task *task, Pipeline *pipeline) {
    if (pipeline->may_wait && !task->failed) {
        start_pipeline(task, pipeline);
        return;
    }
    *(task->first_ready ? &task->last_ready->next_ready : &task->first_ready) = pipeline;
    task->last_ready = pipeline;
}

static void start_pipelines(Task *task) {
    while (task->first_ready && task->running_pipelines < MOST_RUNNING_PIPELINES && !task->failed) {
        Pipeline *pipeline = task->first_ready;
        task->first_ready = pipeline->next_ready;
        task->running_pipelines++;
        start_pipeline(task, pipeline);
    }
}

static void start_all(Task *task, Pipelines pipelines) {
    pthread_mutex_lock(&task->lock);
    FOR_EACH (pipeline, pipelines)
        if (pipeline->awaited == 0)
            mark_ready(task, pipeline);
    start_pipelines(task);
    pthread_mutex_unlock(&task->lock);
}

void round_start(Round *round, Task *task) {
    round->unended = round->pipelines.count;
    start_all(task, round->pipelines);
}

// Rounds follow one another, so all of theirs is taken to be on the path. The task's lock is held.
static void end_path(Task *task, Pipeline *pipeline) {
    PipelinePath *path = &pipeline->path;
    path_end_stretch(path, pipeline->driver_count);
    task->path.whole_ns += path->cpu_ns;
    if (pipeline->round) {
        task->rounds_ns += path->length_ns;
        return;
    }
    task->path.length_ns = MAX(task->path.length_ns, path->length_ns);
    FOR_EACH (dependent, pipeline->dependents)
        dependent->path.length_ns = MAX(dependent->path.length_ns, path->length_ns);
}

CriticalPath task_critical_path(Task *task) {
    pthread_mutex_lock(&task->lock);
    CriticalPath path = {task->path.length_ns + task->rounds_ns, task->path.whole_ns};
    pthread_mutex_unlock(&task->lock);
    return path;
}

static void end_pipeline(Task *task, Pipeline *pipeline) {
    pipeline->has_ended = true;
    if (pipeline->is_helped)
        task_wake(task);
    pthread_mutex_lock(&task->lock);
    task->running_pipelines -= !pipeline->may_wait;
    task->ended_pipelines += !pipeline->round;
    bool finished = task->finished = task->ended_pipelines == task->pipelines.count;
    end_path(task, pipeline);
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
    if (finished) // the result need not wait for memory to be freed
        task->options.notify(task->options.context);
    for (uint32_t i = 0; i + 1 < pipeline->slots.count; i++)
        release_slot(pipeline->slots.items[i]);
    FOR_EACH (dependency, pipeline->dependencies)
        release_slot(dependency->slots.items[dependency->slots.count - 1]);
    if (pipeline->round && atomic_fetch_sub(&pipeline->round->unended, 1) == 1) // which frees the pipeline
        task_wake(task);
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
    // Decided under the lock that counts it out, or two that end together would each leave it to the other.
    if (task->live_drivers == 1 && task->failed && !task->finished) {
        pthread_mutex_unlock(&task->lock);
        release_slots(task->pipelines, (const Slot *)task->output);
        pthread_mutex_lock(&task->lock);
    }
    if (--task->live_drivers == 0)
        pthread_cond_signal(&task->idle);
    pthread_mutex_unlock(&task->lock);
}

static void run_driver(Driver *driver, const Deadline *deadline_ns) {
    Task *task = driver->task;
    uint64_t wakes = task->wakes; // a wake from here on may have come too late for the driver to see
    int64_t start_ns = clock_monotonic_ns();
    driver->must_wait = false;
    if (task->options.is_analyzed)
        piece_clock_resume(&driver->clock);
    cancel_watch(&task->failed);
    Step step = driver_run(driver, deadline_ns);
    cancel_watch(NULL); // cleaning up is not to be cancelled
    if (step == STEP_DONE)
        driver_end_piece(driver);
    else if (task->options.is_analyzed)
        piece_clock_pause(&driver->clock);
    int64_t end_ns = clock_monotonic_ns();
    task->cpu_ns += (uint64_t)(end_ns - start_ns);
    if (driver->meter.tallies)
        driver_report_slice(driver, start_ns, end_ns);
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

static void run_aside(BackgroundJob *job) {
    Deadline deadline_ns = clock_monotonic_ns() + ASIDE_SLICE_NS;
    run_driver(CONTAINER_OF(job, Driver, aside), &deadline_ns);
}

// A driver that may wait still takes its turn in the executor's queue, but only to hand it on.
static void run_slice(Runnable *runnable, const Deadline *deadline_ns) {
    Driver *driver = (Driver *)runnable;
    if (!driver->must_wait) {
        run_driver(driver, deadline_ns);
        return;
    }
    driver->aside = (BackgroundJob){.run = run_aside, .is_cancelled = &driver->task->failed};
    background_start(&driver->aside);
}

Task *task_start(PlanList roots, const TaskOptions *options, Error *err) {
    Arena *arena = arena_create(options->budget);
    Task *task = ARENA_NEW(arena, Task);
    *task =
        (Task){.options = *options, .started_ns = clock_monotonic_ns(), .arena = arena, .slots.arena = arena};
    pthread_mutex_init(&task->lock, NULL);
    pthread_cond_init(&task->idle, NULL);
    const Settings *settings = &options->session->settings;
    spill_account_open(&task->spill, settings->no_spill ? NULL : options->spill, settings->max_spill_bytes);
    task_compile(task, roots);
    if (!task_check_memory(task, err)) {
        task_destroy(task);
        return NULL;
    }
    start_all(task, task->pipelines);
    return task;
}

TaskPoll task_outcome(Task *task, Error *err) {
    pthread_mutex_lock(&task->lock);
    TaskPoll outcome = task->wrong_join ? TASK_PENDING
                       : task->failed   ? TASK_FAILED
                       : task->finished ? TASK_FINISHED
                                        : TASK_PENDING;
    if (outcome == TASK_FAILED)
        *err = task->error;
    pthread_mutex_unlock(&task->lock);
    return outcome;
}

TaskPoll task_poll(Task *task, const Page **page, Error *err) {
    TaskPoll outcome = task_outcome(task, err);
    TRY(outcome);
    return (*page = output_take(task->output)) ? TASK_PAGE : task->failed ? task_outcome(task, err) : outcome;
}

const Plan *task_wrong_join(const Task *task) { return task->wrong_join; }

bool task_is_idle(Task *task) {
    pthread_mutex_lock(&task->lock);
    bool idle = task->live_drivers == 0;
    pthread_mutex_unlock(&task->lock);
    return idle;
}

NodeStats task_node_stats(const Task *task, const Plan *node) {
    pthread_mutex_t *lock = (pthread_mutex_t *)&task->lock;
    NodeStats stats = {0};
    pthread_mutex_lock(lock);
    for (const Slot *slot = map_get(&task->slots, (uintptr_t)node); slot; slot = slot->next_of_node)
        node_stats_add(&stats, (NodeStats){slot->output_rows, slot->busy_ns, slot->memory.budget.peak_bytes,
                                           slot->spilled_bytes, slot->work});
    pthread_mutex_unlock(lock);
    return stats;
}

void task_destroy(Task *task) {
    task_cancel(task, &(Error){.code = ERR_USER_CANCELED, .message = "Query was canceled"});
    pthread_mutex_lock(&task->lock);
    while (task->live_drivers)
        pthread_cond_wait(&task->idle, &task->lock);
    pthread_mutex_unlock(&task->lock);
    release_slots(task->pipelines, NULL);
    spill_account_close(&task->spill);
    pthread_mutex_destroy(&task->lock);
    pthread_cond_destroy(&task->idle);
    arena_destroy(task->arena);
}

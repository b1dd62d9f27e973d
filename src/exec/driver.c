// exec/driver.c: moves pages through one driver's operators, and then through its sink's phases.
#include "base/cpu.h"
#include "exec/task_state.h"

enum { CALLS_BETWEEN_CHECKS = 8 };

void driver_end_piece(Driver *driver) {
    if (driver->task->options.is_analyzed)
        path_end_piece(&driver->pipeline->path, &driver->clock);
}

static void end_stretch(Driver *driver) {
    driver_end_piece(driver);
    pthread_mutex_lock(&driver->task->lock);
    path_end_stretch(&driver->pipeline->path, driver->pipeline->driver_count);
    pthread_mutex_unlock(&driver->task->lock);
}

void operator_begin_piece(Operator *op) { driver_end_piece(CONTAINER_OF(op->err, Driver, err)); }

bool operator_arrive(Operator *op) {
    Driver *driver = CONTAINER_OF(op->err, Driver, err);
    op->has_arrived = true;
    driver_end_piece(driver);
    bool last = atomic_fetch_add(&op->slot->arrived, 1) + 1 == op->slot->pipeline->driver_count;
    if (last) {
        end_stretch(driver);
        task_wake(op->slot->task);
    }
    return last;
}

bool operator_await_others(Operator *op) {
    if (!op->has_arrived)
        operator_arrive(op);
    return op->slot->arrived == op->slot->pipeline->driver_count;
}

bool operator_may_wait(Operator *op) {
    Driver *driver = CONTAINER_OF(op->err, Driver, err);
    driver->must_wait = true;
    if (background_is_current())
        return true;
    task_wake(op->slot->task);
    return false;
}

void slot_stop_input(Slot *slot) {
    for (uint32_t i = slot->first_index; i < slot->index; i++) {
        Slot *input = slot->pipeline->slots.items[i];
        if (!atomic_exchange(&input->cut, true) && input->ops->stop)
            input->ops->stop(input);
    }
    task_wake(slot->task);
}

// An operator is made when it is first called: a union may have thousands.
static Operator *operator_for(Driver *driver, Slot *slot) {
    Operator *op = slot->operators[driver->index];
    if (op) {
        arena_reset(op->scratch);
        return op;
    }
    Arena *arena = arena_create(slot_budget(slot));
    op = slot->operators[driver->index] = arena_alloc(arena, slot->ops->operator_bytes);
    *op = (Operator){
        slot, arena, arena_child(arena), &driver->err, driver->meter.tallies ? &driver->meter : NULL, false};
    return !slot->ops->open || slot->ops->open(op) ? op : NULL;
}

static void report_rows(Driver *driver, Slot *slot) {
    Tally *tally = driver->meter.tallies ? &driver->meter.tallies[slot->index] : NULL;
    if (tally && tally->rows) {
        slot->output_rows += tally->rows;
        tally->rows = 0;
    }
}

void driver_report_slice(Driver *driver, int64_t start_ns, int64_t end_ns) {
    Task *task = driver->task;
    WorkSpan slice = {(uint64_t)(start_ns - task->started_ns), (uint64_t)(end_ns - task->started_ns)};
    Tally *tallies = driver->meter.tallies;
    int64_t ticks = 0; // a thread that moves to another socket may see its counter go back
    for (uint32_t i = 0; i < driver->pipeline->slots.count; i++)
        ticks += tallies[i].ticks = MAX(tallies[i].ticks, 0);
    double tick_ns = (double)(end_ns - start_ns) / (double)MAX(ticks, 1);
    pthread_mutex_lock(&task->lock);
    FOR_EACH (slot, driver->pipeline->slots) {
        Tally *tally = &tallies[slot_at];
        report_rows(driver, slot);
        if (tally->ticks)
            slot->busy_ns += (uint64_t)((double)tally->ticks * tick_ns);
        if (tally->has_worked)
            span_extend(&slot->work, slice);
        *tally = (Tally){0};
    }
    pthread_mutex_unlock(&task->lock);
}

static Step call_operator(Driver *driver, Slot *slot, const Page *in, const Page **out) {
    if (atomic_load_explicit(&slot->cut, memory_order_relaxed) || (!in && !slot->ops->produce))
        return STEP_DONE;
    Operator *op = operator_for(driver, slot);
    TRY(op);
    Step step = in ? slot->ops->process(op, in, out) : slot->ops->produce(op, out);
    if (op->meter) {
        meter_charge(op->meter, slot->index, in || *out);
        op->meter->tallies[slot->index].rows += *out && !slot->is_inner ? (*out)->row_count : 0;
    }
    return step;
}

// Frees what a finished source holds, so that a union of many does not add up their buffers.
static void retire_source(Driver *driver, Slot *slot) {
    Operator **op = &slot->operators[driver->index];
    if (*op && !slot->ops->process) {
        arena_destroy((*op)->arena);
        *op = NULL;
    }
}

static Step move_page(Driver *driver) {
    struct Feed *feed = driver->feed_count ? &driver->feeds[driver->feed_count - 1] : NULL;
    Slot *slot = feed ? feed->slot : driver->pipeline->slots.items[driver->producing];
    const Page *out = NULL;
    Step step = call_operator(driver, slot, feed ? feed->page : NULL, &out);
    if (step == STEP_FAILED || step == STEP_BLOCKED)
        return step;
    if (step == STEP_DONE && feed) {
        driver->feed_count--;
    } else if (step == STEP_DONE) {
        if (!out)
            retire_source(driver, slot);
        report_rows(driver, slot); // before the sink can tell another task that its rows have ended
        driver->producing++;
    }
    if (out && out->row_count)
        driver->feeds[driver->feed_count++] = (struct Feed){slot->consumer, out};
    return STEP_MORE;
}

// The last driver to run out of jobs asks the sink for the next phase, while the others wait.
static Step await_phase(Driver *driver, Slot *sink) {
    Pipeline *pipeline = driver->pipeline;
    pthread_mutex_lock(&driver->task->lock);
    bool leads = !driver->waiting && ++pipeline->waiting_drivers == pipeline->driver_count;
    driver->waiting = driver->phase == pipeline->phase;
    driver->phase = pipeline->phase;
    pthread_mutex_unlock(&driver->task->lock);
    if (!leads)
        return driver->waiting ? STEP_BLOCKED : pipeline->job_count ? STEP_MORE : STEP_DONE;
    uint32_t job_count = 0;
    end_stretch(driver);
    Operator *op = operator_for(driver, sink);
    TRY(op && sink->ops->next_phase(op, &job_count));
    end_stretch(driver);
    pthread_mutex_lock(&driver->task->lock);
    pipeline->job_count = job_count;
    pipeline->next_job = pipeline->waiting_drivers = 0;
    pipeline->phase++;
    pthread_mutex_unlock(&driver->task->lock);
    task_wake(driver->task);
    return STEP_MORE;
}

static Step run_job(Driver *driver) {
    Pipeline *pipeline = driver->pipeline;
    Slot *sink = pipeline->slots.items[pipeline->slots.count - 1];
    if (!sink->ops->next_phase)
        return STEP_DONE;
    driver_end_piece(driver);
    uint32_t job =
        driver->waiting || driver->phase == 0 ? UINT32_MAX : atomic_fetch_add(&pipeline->next_job, 1);
    bool has_job = job != UINT32_MAX && job < pipeline->job_count;
    Step step;
    if (has_job) {
        Operator *op = operator_for(driver, sink);
        step = op && sink->ops->run_job(op, job) ? STEP_MORE : STEP_FAILED;
    } else {
        step = await_phase(driver, sink);
    }
    if (driver->meter.tallies)
        meter_charge(&driver->meter, sink->index, has_job);
    return step;
}

Step driver_run(Driver *driver, const Deadline *deadline_ns) {
    driver->meter.mark = meter_ticks();
    for (uint32_t calls = 1; !atomic_load_explicit(&driver->task->failed, memory_order_relaxed); calls++) {
        bool has_pages = driver->feed_count || driver->producing < driver->pipeline->slots.count;
        Step step = has_pages ? move_page(driver) : run_job(driver);
        if (step != STEP_MORE)
            return step;
        if (calls % CALLS_BETWEEN_CHECKS && has_pages)
            continue;
        TRY(task_check_memory(driver->task, &driver->err));
        if (clock_monotonic_ns() >= *deadline_ns)
            return STEP_MORE;
    }
    return STEP_DONE;
}

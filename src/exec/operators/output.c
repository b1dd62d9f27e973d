// exec/operators/output.c: the bounded queue between a task and whoever reads its result, or its outlet.
#include "exec/task_state.h"

enum { MOST_PAGES = 64, MOST_BYTES = 4 << 20 };

struct OutputQueue {
    Slot slot;
    TypeList types;
    RowBuffer *pages[MOST_PAGES]; // a ring, under the slot's lock
    uint32_t first, count;
    size_t size_bytes;
    bool has_blocked;
    Arena *taken; // the reader's
};

static void release_pages(void *object) {
    OutputQueue *queue = object;
    for (uint32_t i = 0; i < queue->count; i++)
        row_buffer_destroy(queue->pages[(queue->first + i) % MOST_PAGES]);
}

// Small pages join the last one. The lock is held.
static Step enqueue(OutputQueue *queue, Operator *op, const Page *page) {
    RowBuffer *last = queue->count ? queue->pages[(queue->first + queue->count - 1) % MOST_PAGES] : NULL;
    if (op->slot->task->wrong_join)
        return STEP_DONE;
    op->slot->task->has_rows = true;
    if (queue->count == MOST_PAGES || queue->size_bytes >= MOST_BYTES) {
        queue->has_blocked = true;
        return STEP_BLOCKED;
    }
    if (!last || last->row_count + page->row_count > PAGE_ROWS)
        last = queue->pages[(queue->first + queue->count++) % MOST_PAGES] =
            row_buffer_create(slot_budget(&queue->slot), queue->types);
    queue->size_bytes -= row_buffer_size_bytes(last);
    bool ok = row_buffer_append_page(last, page, op->scratch, op->err);
    queue->size_bytes += row_buffer_size_bytes(last);
    return ok ? STEP_DONE : STEP_FAILED;
}

static Step process(Operator *op, const Page *in, UNUSED const Page **out) {
    OutputQueue *queue = (OutputQueue *)op->slot;
    TRY(page_load(in, op->err));
    pthread_mutex_lock(&queue->slot.lock);
    bool was_empty = queue->count == 0;
    Step step = enqueue(queue, op, in);
    if (step == STEP_FAILED) // before the reader can see a half-written page
        task_cancel(op->slot->task, op->err);
    pthread_mutex_unlock(&queue->slot.lock);
    const TaskOptions *options = task_options(op->slot->task);
    if (was_empty)
        options->notify(options->context);
    return step;
}

typedef struct OutletOperator {
    Operator op;
    PageSink *sink; // opened by the first page
} OutletOperator;

static Step feed_outlet(Operator *op, const Page *in, UNUSED const Page **out) {
    OutletOperator *self = (OutletOperator *)op;
    OutputQueue *queue = (OutputQueue *)op->slot;
    Task *task = op->slot->task;
    Outlet *outlet = task->options.outlet;
    pthread_mutex_lock(&queue->slot.lock);
    Step step = task->wrong_join ? STEP_DONE : outlet->is_full(outlet) ? STEP_BLOCKED : STEP_MORE;
    task->has_rows |= !task->wrong_join;
    queue->has_blocked |= step == STEP_BLOCKED;
    pthread_mutex_unlock(&queue->slot.lock);
    if (step != STEP_MORE)
        return step;
    if (!self->sink)
        self->sink = outlet->open(outlet, queue->types, op->arena);
    return self->sink->append(self->sink, in, op->err) ? STEP_DONE : STEP_FAILED;
}

static Step finish_outlet(Operator *op, UNUSED const Page **out) {
    PageSink *sink = ((OutletOperator *)op)->sink;
    return !sink || sink->finish(sink, op->err) ? STEP_DONE : STEP_FAILED;
}

void task_give_up(Task *task, const Plan *join) {
    pthread_mutex_lock(&task->output->slot.lock);
    if (!task->has_rows && !task->failed) {
        task->wrong_join = join;
        task_cancel(task, &(Error){.code = ERR_ABANDONED_TASK});
    }
    pthread_mutex_unlock(&task->output->slot.lock);
}

const Page *output_take(OutputQueue *queue) {
    arena_reset(queue->taken);
    pthread_mutex_lock(&queue->slot.lock);
    RowBuffer *buffer = queue->count && !queue->slot.task->failed ? queue->pages[queue->first] : NULL;
    if (buffer) {
        queue->first = (queue->first + 1) % MOST_PAGES;
        queue->count--;
        queue->size_bytes -= row_buffer_size_bytes(buffer);
    }
    bool wakes = queue->has_blocked && queue->count <= MOST_PAGES / 2 && queue->size_bytes <= MOST_BYTES / 2;
    queue->has_blocked &= !wakes;
    pthread_mutex_unlock(&queue->slot.lock);
    if (wakes)
        task_wake(queue->slot.task);
    if (!buffer)
        return NULL;
    return row_buffer_page(queue->taken, row_buffer_give(queue->taken, buffer), 0, PAGE_ROWS);
}

OutputQueue *compile_output(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {.operator_bytes = sizeof(Operator), .process = process};
    static const OperatorOps outlet_ops = {
        .operator_bytes = sizeof(OutletOperator), .process = feed_outlet, .produce = finish_outlet};
    OutputQueue *queue = compile_consumer(compiler, pipeline, plan, NULL, &ops, sizeof *queue);
    if (queue->slot.task->options.outlet)
        queue->slot.ops = &outlet_ops;
    queue->types = exprs_types(compiler_arena(compiler), plan->outputs);
    queue->taken = arena_child(queue->slot.arena);
    arena_defer(queue->slot.arena, release_pages, queue);
    return queue;
}

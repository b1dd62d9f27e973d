// exec/operators/send.c: divides rows among the tasks of another stage.
// At the root of a fragment it sends the fragment's rows. Elsewhere it passes its input on, and sends the
// keys of a join filter; if they are too many it stops, and says so with a null.
#include "exec/operator.h"
#include "vector/select.h"

enum {
    FRAME_BYTES = 256 << 10,
    LEAST_FRAME_BYTES = 16 << 10,
    PENDING_BYTES = 4 << 20,
    MOST_FILTER_KEYS = 16 << 20
};

typedef struct SendSlot {
    Slot slot;
    Outbox *outbox; // NULL if this task sends nothing
    TypeList types;
    uint32_t target_count; // one for a broadcast
    atomic_uint_fast64_t key_count;
} SendSlot;

typedef struct SendOperator {
    Operator op;
    Evaluator *evaluator;
    RowBuffer **pending; // for each target
    uint32_t frame_rows; // doubles from one, so that the first rows of a slow scan do not wait
    uint32_t next_target;
} SendOperator;

static bool open_send(Operator *op) {
    SendOperator *self = (SendOperator *)op;
    const Plan *plan = op->slot->plan;
    self->evaluator = operator_evaluator(op, plan->outputs, plan->exprs);
    self->pending = ARENA_ARRAY(op->arena, RowBuffer *, ((SendSlot *)op->slot)->target_count);
    self->frame_rows = 1;
    return true;
}

static bool flush(SendOperator *self, uint32_t target) {
    const SendSlot *slot = (const SendSlot *)self->op.slot;
    RowBuffer *rows = self->pending[target];
    if (!rows || rows->row_count == 0)
        return true;
    Page *page = page_new(self->op.scratch, slot->types.count, rows->row_count);
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i] = &rows->columns[i];
    TaskLinks *links = slot_links(&slot->slot);
    Frame *frame = frame_create(links->budget, page, self->op.err);
    TRY(frame);
    bool broadcasts = slot->slot.plan->exchange->kind == EXCHANGE_BROADCAST;
    uint64_t copies = broadcasts ? outbox_reader_count(slot->outbox) : 1;
    task_add_progress(slot->slot.task, (TaskProgress){.sent_rows = copies * rows->row_count,
                                                      .sent_bytes = copies * frame->bytes.size});
    outbox_add(slot->outbox, broadcasts ? EVERY_READER : target, frame);
    row_buffer_clear(rows);
    links->notify(links);
    return true;
}

static bool append(SendOperator *self, uint32_t target, const Page *page, Rows rows) {
    enum { MOST_FRAME_ROWS = 1 << 20 };
    Operator *op = &self->op;
    const SendSlot *slot = (const SendSlot *)op->slot;
    if (rows.count == 0)
        return true;
    if (!self->pending[target])
        self->pending[target] = row_buffer_in(op->arena, slot->types);
    const RowBuffer *pending = self->pending[target];
    TRY(row_buffer_append(self->pending[target], (const Vector *const *)page->columns, rows, op->scratch,
                          op->err));
    if (pending->row_count < self->frame_rows &&
        row_buffer_size_bytes(pending) <
            MIN(FRAME_BYTES, MAX(LEAST_FRAME_BYTES, PENDING_BYTES / slot->target_count)))
        return true;
    self->frame_rows = MIN(2 * MAX(self->frame_rows, pending->row_count), MOST_FRAME_ROWS);
    return flush(self, target);
}

// Tables and local partitions use the hash as it is, so it is mixed again for this. One past the last
// target stands for all of them.
static uint32_t *choose_targets(SendOperator *self, const Page *page) {
    const SendSlot *slot = (const SendSlot *)self->op.slot;
    uint32_t count = page->row_count, *targets = ARENA_RAW(self->op.scratch, uint32_t, count),
             key_count = page->column_count - slot->types.count;
    const uint64_t *hashes =
        key_count ? vectors_hash(self->op.scratch, (const Vector *const *)page->columns + slot->types.count,
                                 key_count, count)
                  : NULL;
    for (uint32_t i = 0; i < count; i++)
        targets[i] = hashes
                         ? (uint32_t)(((hashes[i] * 0x9E3779B97F4A7C15ull) >> 32) * slot->target_count >> 32)
                         : (self->next_target + (uint32_t)((uint64_t)i * slot->target_count / count)) %
                               slot->target_count;
    const Exchange *exchange = slot->slot.plan->exchange;
    for (uint32_t key = 0; hashes && key < exchange->hot.count; key++) {
        uint32_t target = exchange->copies_hot ? slot->target_count : self->next_target;
        for (uint32_t i = 0; i < count; i++)
            targets[i] = hashes[i] == exchange->hot.hashes[key] ? target : targets[i];
    }
    self->next_target = (self->next_target + 1) % slot->target_count;
    return targets;
}

static bool divide(SendOperator *self, const Page *page) {
    uint32_t target_count = ((const SendSlot *)self->op.slot)->target_count, count = page->row_count;
    if (target_count == 1)
        return append(self, 0, page, rows_all(count));
    const uint32_t *targets = choose_targets(self, page);
    Arena *scratch = self->op.scratch;
    Rows *parts = rows_by_number(scratch, targets, count, target_count + 1);
    for (uint32_t target = 0; target < target_count; target++)
        TRY(append(self, target, page, parts[target]) && append(self, target, page, parts[target_count]));
    return true;
}

static bool send_keys(SendOperator *self, const Page *in) {
    SendSlot *slot = (SendSlot *)self->op.slot;
    Arena *scratch = self->op.scratch;
    uint64_t most =
        MOST_FILTER_KEYS / outbox_reader_count(slot->outbox) /
        (slot->slot.plan->exchange->first_sender_only ? 1 : slot_links(&slot->slot)->sender_count);
    uint64_t before = atomic_fetch_add(&slot->key_count, in->row_count);
    if (before > most)
        return true;
    Page *page = evaluator_run(self->evaluator, in, scratch, self->op.err);
    TRY(page && page_load(page, self->op.err));
    if (before + in->row_count > most) {
        page->columns[0] = vector_constant(scratch, slot->types.items[0], (Value){.is_null = true}, 1);
        return append(self, 0, page, rows_all(1)) && flush(self, 0);
    }
    const uint8_t *nulls = vector_flatten(scratch, page->columns[0])->nulls;
    return append(self, 0, page,
                  nulls ? rows_where(scratch, nulls, in->row_count, false) : rows_all(in->row_count));
}

static Step process(Operator *op, const Page *in, const Page **out) {
    SendOperator *self = (SendOperator *)op;
    Outbox *outbox = ((SendSlot *)op->slot)->outbox;
    bool wanted = outbox && !outbox_is_drained(outbox);
    if (wanted && outbox_is_full(outbox))
        return STEP_BLOCKED;
    if (op->slot->consumer) {
        TRY(!wanted || send_keys(self, in));
        *out = in;
    } else if (wanted) {
        const Page *page = evaluator_run(self->evaluator, in, op->scratch, op->err);
        TRY(page && page_load(page, op->err) && divide(self, page));
        op->slot->output_rows += in->row_count;
    } else {
        slot_stop_input(op->slot);
    }
    return STEP_DONE;
}

static Step finish(Operator *op, UNUSED const Page **out) {
    const SendSlot *slot = (const SendSlot *)op->slot;
    for (uint32_t target = 0; target < slot->target_count; target++)
        TRY(flush((SendOperator *)op, target));
    if (operator_arrive(op) && slot->outbox) {
        outbox_finish(slot->outbox);
        slot_notify_links(op->slot);
    }
    return STEP_DONE;
}

void compile_send(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(SendOperator), .open = open_send, .process = process, .produce = finish};
    SendSlot *slot = compile_consumer(compiler, pipeline, plan_input(plan), plan, &ops, sizeof *slot);
    slot->outbox = slot_links(&slot->slot)->outbox(slot_links(&slot->slot), plan);
    slot->types =
        exprs_types(compiler_arena(compiler), exprs_slice(plan->exprs, 0, plan->exchange->column_count));
    slot->target_count =
        !slot->outbox || plan->exchange->kind == EXCHANGE_BROADCAST ? 1 : outbox_reader_count(slot->outbox);
    pipeline->may_wait = true;
}

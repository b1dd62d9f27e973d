// exec/operators/receive.c: the rows that the tasks of another stage send, as they come or merged in order.
#include "exec/operator.h"

typedef struct ReceiveSlot {
    Slot slot;
    Inbox *inbox;
    TypeList types;
    uint32_t *key_channels;
} ReceiveSlot;

// A place in what one sender, or any, has sent.
typedef struct Stream {
    Arena *arena; // holds the frame
    Frame *frame;
    size_t offset;
    const Page *page; // of any size
    uint32_t row;
} Stream;

typedef struct ReceiveOperator {
    Operator op;
    Stream *streams; // for a merge, one for each sender
    RowBuffer *merged;
    const uint32_t *order;
    Arena *sorting;
    uint32_t next_row;
} ReceiveOperator;

static bool open_receive(Operator *op) {
    ReceiveOperator *self = (ReceiveOperator *)op;
    const ReceiveSlot *slot = (const ReceiveSlot *)op->slot;
    uint32_t count = op->slot->plan->exprs.count ? inbox_sender_count(slot->inbox) : 1;
    self->streams = ARENA_ARRAY(op->arena, Stream, count);
    for (uint32_t i = 0; i < count; i++)
        self->streams[i].arena = arena_child(op->arena);
    self->merged = row_buffer_in(op->arena, slot->types);
    self->sorting = arena_child(op->arena);
    return true;
}

// MORE if the stream now has rows.
static Step fill(const ReceiveSlot *slot, Stream *stream, uint32_t sender, Error *err) {
    while (!stream->page || stream->row == stream->page->row_count) {
        stream->row = 0;
        stream->page =
            stream->frame ? frame_read(stream->frame, &stream->offset, slot->types, stream->arena) : NULL;
        if (stream->page) {
            task_add_progress(slot->slot.task, (TaskProgress){.received_rows = stream->page->row_count});
            continue;
        }
        TRY(!stream->frame || stream->offset == stream->frame->bytes.size ||
            fail_with(err, ERR_SERIALIZATION_ERROR, "A page from another task is malformed"));
        arena_reset(stream->arena);
        bool ended, was_full;
        *stream =
            (Stream){.arena = stream->arena, .frame = inbox_take(slot->inbox, sender, &ended, &was_full)};
        if (was_full)
            slot_notify_links(&slot->slot);
        if (!stream->frame)
            return ended ? STEP_DONE : STEP_BLOCKED;
        arena_defer(stream->arena, frame_release, stream->frame);
        task_add_progress(slot->slot.task, (TaskProgress){.received_bytes = stream->frame->bytes.size});
    }
    return STEP_MORE;
}

static uint32_t rows_at_hand(const Stream *stream) {
    return MIN(PAGE_ROWS, stream->page->row_count - stream->row);
}

static Page *take_rows(Stream *stream, uint32_t count, Arena *arena) {
    stream->row += count;
    return page_slice(arena, stream->page, stream->row - count, count);
}

static Step produce(Operator *op, const Page **out) {
    Stream *stream = ((ReceiveOperator *)op)->streams;
    Step step = fill((const ReceiveSlot *)op->slot, stream, ANY_SENDER, op->err);
    if (step == STEP_MORE)
        *out = take_rows(stream, rows_at_hand(stream), op->scratch);
    return step;
}

static const Vector *keys_of(const ReceiveSlot *slot, Vector *const *columns, Arena *arena) {
    Vector *keys = ARENA_RAW(arena, Vector, slot->slot.plan->exprs.count);
    for (uint32_t i = 0; i < slot->slot.plan->exprs.count; i++)
        keys[i] = *columns[slot->key_channels[i]];
    return keys;
}

// No row to come can precede the least of the senders' last rows at hand, so all rows up to it are sorted
// now.
static Step merge_batch(ReceiveOperator *self) {
    Operator *op = &self->op;
    const ReceiveSlot *slot = (const ReceiveSlot *)op->slot;
    const SortOrder *orders = op->slot->plan->merge_orders;
    uint32_t key_count = op->slot->plan->exprs.count, sender_count = inbox_sender_count(slot->inbox),
             bound_row = 0;
    const Vector *bound = NULL;
    for (uint32_t sender = 0; sender < sender_count; sender++) {
        Stream *stream = &self->streams[sender];
        Step step = fill(slot, stream, sender, op->err);
        if (step == STEP_BLOCKED || step == STEP_FAILED)
            return step;
        const Vector *keys = step == STEP_MORE ? keys_of(slot, stream->page->columns, op->scratch) : NULL;
        if (keys && (!bound || rows_compare(keys, stream->row + rows_at_hand(stream) - 1, bound, bound_row,
                                            orders, key_count) < 0)) {
            bound = keys;
            bound_row = stream->row + rows_at_hand(stream) - 1;
        }
    }
    if (!bound)
        return STEP_DONE;
    row_buffer_clear(self->merged);
    for (Stream *stream = self->streams; stream < self->streams + sender_count; stream++) {
        if (!stream->page)
            continue;
        const Page *rows = page_slice(op->scratch, stream->page, stream->row, rows_at_hand(stream));
        uint32_t count = rows_up_to(keys_of(slot, rows->columns, op->scratch), rows->row_count, bound,
                                    bound_row, orders, key_count);
        TRY(row_buffer_append_page(self->merged, take_rows(stream, count, op->scratch), op->scratch,
                                   op->err));
    }
    Vector **columns = ARENA_RAW(op->scratch, Vector *, slot->types.count);
    for (uint32_t i = 0; i < slot->types.count; i++)
        columns[i] = &self->merged->columns[i];
    arena_reset(self->sorting);
    self->next_row = 0;
    self->order = vectors_sort(self->sorting, keys_of(slot, columns, op->scratch), orders, key_count,
                               self->merged->row_count, op->err);
    return self->order ? STEP_MORE : STEP_FAILED;
}

static Step produce_merged(Operator *op, const Page **out) {
    ReceiveOperator *self = (ReceiveOperator *)op;
    if (self->next_row == self->merged->row_count)
        return merge_batch(self);
    Page *page = page_new(op->scratch, self->merged->types.count,
                          MIN(PAGE_ROWS, self->merged->row_count - self->next_row));
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i] = vector_select(op->scratch, &self->merged->columns[i],
                                         (Rows){self->order + self->next_row, page->row_count});
    self->next_row += page->row_count;
    *out = page;
    return STEP_MORE;
}

// Or else the senders would wait for room, and keep their other readers waiting.
static void stop(Slot *slot) {
    inbox_close(((ReceiveSlot *)slot)->inbox);
    slot_notify_links(slot);
}

void compile_receive(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps plain = {
        .operator_bytes = sizeof(ReceiveOperator), .open = open_receive, .produce = produce, .stop = stop};
    static const OperatorOps merging = {.operator_bytes = sizeof(ReceiveOperator),
                                        .open = open_receive,
                                        .produce = produce_merged,
                                        .stop = stop};
    Arena *arena = compiler_arena(compiler);
    ReceiveSlot *slot =
        compiler_add_slot(compiler, pipeline, plan, plan->exprs.count ? &merging : &plain, sizeof *slot);
    ExprSet columns = expr_set_of(arena, plan->outputs);
    slot->inbox = slot_links(&slot->slot)->inbox(slot_links(&slot->slot), plan);
    slot->types = exprs_types(arena, plan->outputs);
    slot->key_channels = expr_set_positions(arena, &columns, plan->exprs);
    pipeline->may_wait = pipeline->is_parallel = true;
    pipeline->is_ordered |= plan->exchange->kind == EXCHANGE_MERGE;
}

// exec/operators/write.c: gives rows to a connector's sinks, and then a row for each sink: its count, and its
// fragment.
#include "exec/spill.h"
#include "spi/sink_place.h"

enum { LEAST_SHARE_BYTES = 1 << 20, MOST_SHARE_BYTES = 256 << 20 };

typedef struct WriteSlot {
    Slot slot;
    uint32_t *channels;
    SinkGroup group; // under the slot's lock
} WriteSlot;

typedef struct WriteOperator {
    Operator op;
    SinkPlace place;
    PageSink *sink; // opened by the first page, or to help with what the others have left
    SpillFile *spill_file;
    uint64_t row_count;
} WriteOperator;

static const void *spill(void *context, const Page *page, Error *err) {
    WriteOperator *self = context;
    SpilledPage *spilled = ARENA_NEW(self->op.arena, SpilledPage);
    return spill_write(self->spill_file, page, spilled, err) && spill_flush(self->spill_file, err) ? spilled
                                                                                                   : NULL;
}

static Page *unspill(const void *spilled, TypeList types, Arena *arena, Error *err) {
    return spill_read(*(const SpilledPage *)spilled, types, arena, err);
}

static SinkGroup group_of(Slot *slot, const Settings *settings) {
    uint32_t count = slot->pipeline->driver_count;
    size_t share = MIN(MAX(budget_limit(slot_budget(slot)) / 8 / count, LEAST_SHARE_BYTES), MOST_SHARE_BYTES);
    if (settings->spill_threshold_bytes)
        share = MIN(share, settings->spill_threshold_bytes);
    return (SinkGroup){.arena = arena_child(slot->arena), .count = count, .share_bytes = share};
}

static bool open_sink(WriteOperator *self) {
    Operator *op = &self->op;
    WriteSlot *slot = (WriteSlot *)op->slot;
    TableWrite *write = op->slot->plan->write;
    const Settings *settings = &task_options(op->slot->task)->session->settings;
    self->spill_file = spill_file_create(op, op->arena);
    self->place =
        (SinkPlace){&slot->group, task_spill_account(op->slot->task)->space ? spill : NULL, unspill, self};
    pthread_mutex_lock(&op->slot->lock);
    if (!slot->group.arena)
        slot->group = group_of(op->slot, settings);
    self->sink = write->open_sink(write, &self->place, op->arena, op->err);
    pthread_mutex_unlock(&op->slot->lock);
    return self->sink;
}

static bool must_move(Operator *op) { return op->slot->plan->write->is_remote && !operator_may_wait(op); }

static Step append(Operator *op, const Page *in, UNUSED const Page **out) {
    WriteOperator *self = (WriteOperator *)op;
    if (must_move(op))
        return STEP_BLOCKED;
    const Page *page =
        page_pick(op->scratch, in, ((WriteSlot *)op->slot)->channels, op->slot->plan->write->columns.count);
    TRY(self->sink || open_sink(self));
    TRY(page_load(page, op->err) && self->sink->append(self->sink, page, op->err));
    self->row_count += page->row_count;
    return STEP_DONE;
}

static Step finish(Operator *op, const Page **out) {
    WriteOperator *self = (WriteOperator *)op;
    if (!op->has_arrived && self->sink && self->sink->seal) {
        if (must_move(op))
            return STEP_BLOCKED;
        TRY(self->sink->seal(self->sink, op->err));
    }
    if (!operator_await_others(op))
        return STEP_BLOCKED;
    if (!self->sink && !((WriteSlot *)op->slot)->group.shared)
        return STEP_DONE;
    if (must_move(op))
        return STEP_BLOCKED;
    bool is_done = true;
    TRY(self->sink || open_sink(self));
    TRY(!self->sink->work || self->sink->work(self->sink, &is_done, op->err));
    if (!is_done)
        return STEP_MORE;
    TRY(self->sink->finish(self->sink, op->err));
    Text fragment = self->sink->fragment;
    Page *page = page_new(op->scratch, 2, 1);
    page->columns[0] = vector_constant(op->scratch, &type_bigint, (Value){.integer = self->row_count}, 1);
    page->columns[1] = vector_constant(op->scratch, &type_varbinary,
                                       (Value){.is_null = !fragment.size, .text = fragment}, 1);
    *out = page;
    return STEP_DONE;
}

void compile_write(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(WriteOperator), .process = append, .produce = finish};
    WriteSlot *slot = compile_consumer(compiler, pipeline, plan_input(plan), plan, &ops, sizeof *slot);
    ExprSet columns = expr_set_of(compiler_arena(compiler), plan_input(plan)->outputs);
    slot->channels = expr_set_positions(compiler_arena(compiler), &columns, plan->exprs);
}

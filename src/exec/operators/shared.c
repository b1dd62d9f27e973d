// exec/operators/shared.c: keeps a result that several parts of the plan read, and reads it.
#include "exec/spill.h"

enum { PART_ROWS = 8 * PAGE_ROWS };

typedef LIST(SpilledPage) SpilledPages;

typedef struct KeepSlot {
    Slot slot;
    TypeList types;
    RowBuffers parts; // borrowed from the operators
    SpilledPages spilled;
} KeepSlot;

typedef struct KeepOperator {
    Operator op;
    RowBuffers *parts;
    size_t size_bytes; // of the full parts
    SpillFile *file;
    SpilledPages spilled;
} KeepOperator;

static bool open_keep(Operator *op) {
    KeepOperator *self = (KeepOperator *)op;
    self->parts = row_buffers_in(op->arena);
    self->file = spill_file_create(op);
    return true;
}

static bool spill_parts(KeepOperator *self) {
    Operator *op = &self->op;
    FOR_EACH (part, *self->parts) {
        for (uint32_t row = 0; row < part->row_count; row += PAGE_ROWS) {
            SpilledPage spilled;
            arena_reset(op->scratch);
            TRY(spill_write(self->file, row_buffer_page(op->scratch, part, row, PAGE_ROWS), &spilled,
                            op->err));
            LIST_PUSH(op->arena, &self->spilled, spilled);
        }
    }
    row_buffers_destroy(self->parts);
    self->size_bytes = 0;
    return true;
}

// What stays in memory cannot give way later, so it may take only half of what is to be had.
static Step keep(Operator *op, const Page *in, UNUSED const Page **out) {
    KeepOperator *self = (KeepOperator *)op;
    uint32_t part_count = self->parts->count;
    TRY(row_buffers_append(self->parts, op->arena, ((KeepSlot *)op->slot)->types, in, PART_ROWS, op->scratch,
                           op->err));
    if (part_count && self->parts->count > part_count)
        self->size_bytes += row_buffer_size_bytes(self->parts->items[part_count - 1]);
    size_t held_bytes = self->size_bytes + row_buffer_size_bytes(self->parts->items[self->parts->count - 1]);
    return !operator_should_spill(op, held_bytes, op->slot->budget.used_bytes) || spill_parts(self)
               ? STEP_DONE
               : STEP_FAILED;
}

static Step publish(Operator *op, UNUSED const Page **out) {
    KeepOperator *self = (KeepOperator *)op;
    KeepSlot *slot = (KeepSlot *)op->slot;
    TRY(!op->slot->spilled_bytes || spill_parts(self));
    pthread_mutex_lock(&op->slot->lock);
    FOR_EACH (part, *self->parts)
        LIST_PUSH(op->slot->arena, &slot->parts, part);
    FOR_EACH (page, self->spilled)
        LIST_PUSH(op->slot->arena, &slot->spilled, page);
    pthread_mutex_unlock(&op->slot->lock);
    return STEP_DONE;
}

Slot *compile_shared_sink(Compiler *compiler, Pipeline *reader, const SharedPlan *shared) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(KeepOperator), .open = open_keep, .process = keep, .produce = publish};
    KeepSlot *slot = compile_consumer(compiler, compiler_add_pipeline(compiler, reader), shared->plan, NULL,
                                      &ops, sizeof *slot);
    slot->types = exprs_types(compiler_arena(compiler), shared->plan->outputs);
    return &slot->slot;
}

typedef struct ReadSlot {
    Slot slot;
    const KeepSlot *kept;
    uint32_t *channels;
    atomic_uint next_part;
} ReadSlot;

typedef struct ReadOperator {
    Operator op;
    const RowBuffer *part;
    uint32_t row;
} ReadOperator;

static Step read_kept(Operator *op, const Page **out) {
    ReadOperator *self = (ReadOperator *)op;
    ReadSlot *slot = (ReadSlot *)op->slot;
    const KeepSlot *kept = slot->kept;
    const Page *page = NULL;
    if (!self->part || self->row == self->part->row_count) {
        uint32_t next = atomic_fetch_add(&slot->next_part, 1);
        if (next >= kept->parts.count + kept->spilled.count)
            return STEP_DONE;
        self->part = next < kept->parts.count ? kept->parts.items[next] : NULL;
        self->row = 0;
        TRY(self->part || (page = spill_read(kept->spilled.items[next - kept->parts.count], kept->types,
                                             op->scratch, op->err)));
    }
    page = page ? page : row_buffer_page(op->scratch, self->part, self->row, PAGE_ROWS);
    self->row += page->row_count;
    *out = page_pick(op->scratch, page, slot->channels, op->slot->plan->outputs.count);
    return STEP_MORE;
}

void compile_shared_scan(Compiler *compiler, Pipeline *pipeline, const Plan *plan, Slot *sink) {
    static const OperatorOps ops = {.operator_bytes = sizeof(ReadOperator), .produce = read_kept};
    ReadSlot *slot = compiler_add_slot(compiler, pipeline, plan, &ops, sizeof *slot);
    ExprSet columns = expr_set_of(compiler_arena(compiler), plan->shared->plan->outputs);
    slot->kept = (const KeepSlot *)sink;
    slot->channels = expr_set_positions(compiler_arena(compiler), &columns, plan->exprs);
    pipeline->is_parallel |= sink->pipeline->is_parallel || sink->pipeline->is_ordered;
}

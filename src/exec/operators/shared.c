// exec/operators/shared.c: keeps a result that several parts of the plan read, and reads it.
#include "exec/operator.h"

enum { PART_ROWS = 8 * PAGE_ROWS };

typedef struct KeepSlot {
    Slot slot;
    TypeList types;
    RowBuffers parts; // borrowed from the operators
} KeepSlot;

typedef struct KeepOperator {
    Operator op;
    RowBuffers *parts;
} KeepOperator;

static bool open_keep(Operator *op) { return (((KeepOperator *)op)->parts = row_buffers_in(op->arena)); }

static Step keep(Operator *op, const Page *in, UNUSED const Page **out) {
    TRY(row_buffers_append(((KeepOperator *)op)->parts, op->arena, ((KeepSlot *)op->slot)->types, in,
                           PART_ROWS, op->scratch, op->err));
    return STEP_DONE;
}

static Step publish(Operator *op, UNUSED const Page **out) {
    KeepSlot *slot = (KeepSlot *)op->slot;
    pthread_mutex_lock(&op->slot->lock);
    FOR_EACH (part, *((KeepOperator *)op)->parts)
        LIST_PUSH(op->slot->arena, &slot->parts, part);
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
    if (!self->part || self->row == self->part->row_count) {
        uint32_t next = atomic_fetch_add(&slot->next_part, 1);
        if (next >= slot->kept->parts.count)
            return STEP_DONE;
        self->part = slot->kept->parts.items[next];
        self->row = 0;
    }
    *out = page_pick(op->scratch, row_buffer_page(op->scratch, self->part, self->row, PAGE_ROWS),
                     slot->channels, op->slot->plan->outputs.count);
    self->row += (*out)->row_count;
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

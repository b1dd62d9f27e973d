// exec/operators/shared.c: keeps a result that several parts of the plan read, and reads it.
#include "exec/kept_rows.h"

typedef struct KeepSlot {
    Slot slot;
    KeptRows rows;
} KeepSlot;

typedef struct KeepOperator {
    Operator op;
    Keeper *keeper;
} KeepOperator;

static bool open_keep(Operator *op) {
    return (((KeepOperator *)op)->keeper = keeper_create(op, op->arena, slot_kept_rows(op->slot)->types));
}

static Step keep(Operator *op, const Page *in, UNUSED const Page **out) {
    return keeper_add(((KeepOperator *)op)->keeper, in) ? STEP_DONE : STEP_FAILED;
}

static Step publish(Operator *op, UNUSED const Page **out) {
    return keeper_finish(((KeepOperator *)op)->keeper, &((KeepSlot *)op->slot)->rows, op->slot->arena)
               ? STEP_DONE
               : STEP_FAILED;
}

Slot *compile_keep(Compiler *compiler, Pipeline *reader, const Plan *plan) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(KeepOperator), .open = open_keep, .process = keep, .produce = publish};
    KeepSlot *slot =
        compile_consumer(compiler, compiler_add_pipeline(compiler, reader), plan, NULL, &ops, sizeof *slot);
    slot->rows.types = exprs_types(compiler_arena(compiler), plan->outputs);
    return &slot->slot;
}

const KeptRows *slot_kept_rows(const Slot *sink) { return &((const KeepSlot *)sink)->rows; }

typedef struct ReadSlot {
    Slot slot;
    const KeptRows *rows;
    uint32_t *channels, channel_count;
    atomic_uint next_part;
} ReadSlot;

typedef struct ReadOperator {
    Operator op;
    KeptReader reader;
} ReadOperator;

static Step read_kept(Operator *op, const Page **out) {
    ReadSlot *slot = (ReadSlot *)op->slot;
    const Page *page;
    TRY(kept_read(slot->rows, &((ReadOperator *)op)->reader, &slot->next_part, op, &page));
    *out = page ? page_pick(op->scratch, page, slot->channels, slot->channel_count) : NULL;
    return page ? STEP_MORE : STEP_DONE;
}

void compile_kept_scan(Compiler *compiler, Pipeline *pipeline, const Plan *plan, const KeptRows *rows,
                       ExprList all, ExprList columns) {
    static const OperatorOps ops = {.operator_bytes = sizeof(ReadOperator), .produce = read_kept};
    ReadSlot *slot = compiler_add_slot(compiler, pipeline, plan, &ops, sizeof *slot);
    ExprSet kept = expr_set_of(compiler_arena(compiler), all);
    slot->rows = rows;
    slot->channels = expr_set_positions(compiler_arena(compiler), &kept, columns);
    slot->channel_count = columns.count;
    pipeline->is_parallel |= rows->parts.count + rows->spilled.count > 1; // known only in a round
}

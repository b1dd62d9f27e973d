// exec/operators/write.c: gives rows to a connector's sinks, and then a row for each sink: its count, and its
// fragment.
#include "exec/operator.h"

typedef struct WriteSlot {
    Slot slot;
    uint32_t *channels;
} WriteSlot;

typedef struct WriteOperator {
    Operator op;
    PageSink *sink; // opened by the first page
    uint64_t row_count;
} WriteOperator;

static Step append(Operator *op, const Page *in, UNUSED const Page **out) {
    WriteOperator *self = (WriteOperator *)op;
    WriteSlot *slot = (WriteSlot *)op->slot;
    const Plan *plan = op->slot->plan;
    if (plan->write->is_remote && !operator_may_wait(op))
        return STEP_BLOCKED;
    const Page *page = page_pick(op->scratch, in, slot->channels, plan->exprs.count);
    TRY(self->sink || (self->sink = plan->write->open_sink(plan->write, op->arena, op->err)));
    TRY(page_load(page, op->err) && self->sink->append(self->sink, page, op->err));
    self->row_count += page->row_count;
    return STEP_DONE;
}

static Step finish(Operator *op, const Page **out) {
    WriteOperator *self = (WriteOperator *)op;
    if (!self->sink)
        return STEP_DONE;
    if (op->slot->plan->write->is_remote && !operator_may_wait(op))
        return STEP_BLOCKED;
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

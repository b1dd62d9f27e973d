// exec/operators/sort.c: sort and top-n: the sink that feeds a sorter, the helper that merges, and the source
// that reads it.
#include "exec/sorter.h"

enum { LEAST_HELPED_ROWS = 64 << 10 };

typedef struct SinkSlot {
    Slot slot;
    ExprList exprs;
    Sorter *sorter;
    TopBound bound;
} SinkSlot;

typedef struct SinkOperator {
    Operator op;
    Evaluator *evaluator;
    RunWriter *writer;
} SinkOperator;

static RunWriter *writer_of(Operator *op) { return ((SinkOperator *)op)->writer; }

static bool open_sink(Operator *op) {
    SinkOperator *self = (SinkOperator *)op;
    const SinkSlot *slot = (const SinkSlot *)op->slot;
    self->evaluator = operator_evaluator(op, plan_input(op->slot->plan)->outputs, slot->exprs);
    self->writer = run_writer_create(slot->sorter, op, op->arena);
    return true;
}

static Step add_rows(Operator *op, const Page *in, UNUSED const Page **out) {
    const Page *page = evaluator_run(((SinkOperator *)op)->evaluator, in, op->scratch, op->err);
    return page && run_writer_add(writer_of(op), page) ? STEP_DONE : STEP_FAILED;
}

static Step finish_runs(Operator *op, UNUSED const Page **out) {
    return run_writer_finish(writer_of(op)) ? STEP_DONE : STEP_FAILED;
}

static bool next_phase(Operator *op, uint32_t *job_count) {
    return sorter_next_phase(writer_of(op), job_count);
}
static bool run_job(Operator *op, uint32_t job) { return sorter_run_job(writer_of(op), job); }

typedef struct MergingSlot {
    Slot slot;
    Sorter *sorter;
    const Pipeline *reader;
} MergingSlot;

static Step merge_ahead(Operator *op, UNUSED const Page **out) {
    const MergingSlot *slot = (const MergingSlot *)op->slot;
    return slot->reader->has_ended ? STEP_DONE : sorter_merge_ahead(slot->sorter, op);
}

static void compile_merging(Compiler *compiler, Pipeline *reader, const SinkSlot *sink) {
    static const OperatorOps ops = {.operator_bytes = sizeof(Operator), .produce = merge_ahead};
    MergingSlot *slot =
        compiler_add_slot(compiler, compiler_add_helper(compiler, reader, sink->slot.pipeline),
                          sink->slot.plan, &ops, sizeof *slot);
    slot->sorter = sink->sorter;
    slot->reader = reader;
}

Sorter *compile_sorter(Compiler *compiler, Pipeline *reader, const Plan *plan, Sorting sorting) {
    static const OperatorOps ops = {.operator_bytes = sizeof(SinkOperator),
                                    .open = open_sink,
                                    .process = add_rows,
                                    .produce = finish_runs,
                                    .next_phase = next_phase,
                                    .run_job = run_job};
    SinkSlot *slot = compile_consumer(compiler, compiler_add_pipeline(compiler, reader), plan_input(plan),
                                      plan, &ops, sizeof *slot);
    slot->exprs = sorting.exprs;
    slot->sorter = sorter_create(slot->slot.arena, sorting, &slot->bound);
    if (sorting.count != NO_LIMIT)
        top_bound_connect(&slot->bound, &slot->slot, sorting.exprs.items[0], sorting.orders[0]);
    if (sorting.count >= LEAST_HELPED_ROWS && slot->slot.pipeline->is_parallel &&
        !slot->slot.pipeline->is_ordered)
        compile_merging(compiler, reader, slot);
    reader->is_ordered = true;
    return slot->sorter;
}

typedef struct SourceSlot {
    Slot slot;
    Sorter *sorter;
    uint32_t *channels;
} SourceSlot;

static Step produce(Operator *op, const Page **out) {
    const SourceSlot *slot = (const SourceSlot *)op->slot;
    Step step = sorter_read(slot->sorter, op, out);
    if (*out)
        *out = page_pick(op->scratch, *out, slot->channels, op->slot->plan->outputs.count);
    return step;
}

void compile_sort(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {.operator_bytes = sizeof(Operator), .produce = produce};
    uint32_t *channels;
    Sorting sorting =
        sorting_of(compiler_arena(compiler), plan->exprs, plan->sort.orders, plan->outputs, &channels);
    sorting.count = plan->sort.count;
    Sorter *sorter = compile_sorter(compiler, pipeline, plan, sorting);
    SourceSlot *slot = compiler_add_slot(compiler, pipeline, plan, &ops, sizeof *slot);
    slot->sorter = sorter;
    slot->channels = channels;
}

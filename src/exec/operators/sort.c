// exec/operators/sort.c: sort and top-n.
#include "exec/sorted_runs.h"

typedef struct SortedSlot {
    Slot slot;
    SortSlot *sort;
    uint32_t *channels;
} SortedSlot;

static Step produce(Operator *op, const Page **out) {
    const SortedSlot *slot = (const SortedSlot *)op->slot;
    Step step = sorted_runs_read(slot->sort, op, out);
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
    SortSlot *sort = compile_sorted_runs(compiler, pipeline, plan, sorting);
    SortedSlot *slot = compiler_add_slot(compiler, pipeline, plan, &ops, sizeof *slot);
    slot->sort = sort;
    slot->channels = channels;
}

// exec/operators/build_filter.c: builds a join filter from the keys that another stage sends.
// A null among them says that they were too many: see send.c.
#include "exec/key_filter.h"
#include "exec/operator.h"

enum { PART_ROWS = 32 * PAGE_ROWS };

typedef struct FilterSlot {
    Slot slot;
    TypeList types;
    JoinFilterCell *cell;
    RowBuffers *parts; // under the lock
    KeyFilter *filter;
    atomic_bool is_incomplete;
} FilterSlot;

// The scan does as well without it.
static bool is_too_large(Operator *op) {
    const Budget *budget = slot_budget(op->slot);
    return budget->used_bytes > budget_limit(budget) / 4;
}

static Step collect(Operator *op, const Page *in, UNUSED const Page **out) {
    FilterSlot *slot = (FilterSlot *)op->slot;
    if (in->columns[0]->nulls || is_too_large(op)) {
        slot->is_incomplete = true;
        slot_stop_input(op->slot);
        return STEP_DONE;
    }
    pthread_mutex_lock(&op->slot->lock);
    bool ok =
        row_buffers_append(slot->parts, op->slot->arena, slot->types, in, PART_ROWS, op->scratch, op->err);
    pthread_mutex_unlock(&op->slot->lock);
    return ok ? STEP_DONE : STEP_FAILED;
}

static bool next_phase(Operator *op, uint32_t *job_count) {
    FilterSlot *slot = (FilterSlot *)op->slot;
    if (slot->filter || slot->is_incomplete) {
        row_buffers_destroy(slot->parts);
        return true;
    }
    *job_count = slot->parts->count;
    TRY(slot->cell->filter = slot->filter = key_filter_create(
            op->slot->arena, key_summary_of_parts(*slot->parts, 0), *slot->parts, 0, op->err));
    slot->filter->has_null = op->slot->plan->join_filters.items[0].nulls_match; // nulls are not sent
    return true;
}

static bool run_job(Operator *op, uint32_t job) {
    FilterSlot *slot = (FilterSlot *)op->slot;
    key_filter_add(slot->filter, &slot->parts->items[job]->columns[0], op->scratch);
    return true;
}

void compile_build_filter(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(Operator), .process = collect, .next_phase = next_phase, .run_job = run_job};
    FilterSlot *slot = compile_consumer(compiler, pipeline, plan_input(plan), plan, &ops, sizeof *slot);
    slot->types = exprs_types(compiler_arena(compiler), plan->exprs);
    slot->parts = row_buffers_in(slot->slot.arena);
    slot->cell = compiler_join_filter(compiler, plan->join_filters.items[0].id);
    slot->cell->producer = pipeline;
}

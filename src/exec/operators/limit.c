// exec/operators/limit.c: OFFSET and LIMIT, also with ties and for each partition.
#include "exec/operator.h"
#include "vector/select.h"

typedef struct LimitSlot {
    Slot slot;
    atomic_uint_fast64_t seen;
    uint32_t *key_channels;
} LimitSlot;

// With keys the input is sorted, and so has one driver.
typedef struct LimitOperator {
    Operator op;
    RowBuffer *previous; // the keys of the last row
    uint64_t position;   // of the next row in its partition
    bool within_limit;   // the last row was before the end, or tied with one that was
} LimitOperator;

static uint64_t end_of(const Plan *plan) {
    return (uint64_t)plan->limit.offset + (uint64_t)plan->limit.count;
}

static Step count_rows(Operator *op, const Page *in, const Page **out) {
    const Plan *plan = op->slot->plan;
    uint64_t first = atomic_fetch_add(&((LimitSlot *)op->slot)->seen, in->row_count),
             end = first + in->row_count;
    if (end >= end_of(plan))
        slot_stop_input(op->slot);
    uint32_t *rows = ARENA_RAW(op->scratch, uint32_t, in->row_count), count = 0;
    for (uint64_t row = MAX(first, (uint64_t)plan->limit.offset); row < MIN(end, end_of(plan)); row++)
        rows[count++] = (uint32_t)(row - first);
    *out = page_narrow(op->scratch, in, (Rows){rows, count});
    return STEP_DONE;
}

// For each row, whether the keys from `first` to `end` are those of the row before it.
static const uint8_t *same_as_before(const LimitOperator *self, const Page *keys, uint32_t first,
                                     uint32_t end) {
    Arena *scratch = self->op.scratch;
    uint8_t *same = memset(arena_alloc_raw(scratch, keys->row_count), 1, keys->row_count);
    uint32_t *before = ARENA_RAW(scratch, uint32_t, keys->row_count);
    for (uint32_t i = 0; i < keys->row_count; i++)
        before[i] = i;
    same[0] = self->previous->row_count > 0;
    for (uint32_t key = first; key < end; key++) {
        const Vector *flat = vector_flatten(scratch, keys->columns[key]);
        vector_match(scratch, vector_slice(scratch, flat, 1, keys->row_count - 1), flat, before, same + 1);
        if (same[0])
            vector_match(scratch, vector_slice(scratch, flat, 0, 1), &self->previous->columns[key], before,
                         same);
    }
    return same;
}

static Step count_sorted_rows(Operator *op, const Page *in, const Page **out) {
    LimitOperator *self = (LimitOperator *)op;
    const Plan *plan = op->slot->plan;
    const Page *keys = page_pick(op->scratch, in, ((LimitSlot *)op->slot)->key_channels, plan->exprs.count);
    TRY(page_load(keys, op->err));
    uint32_t partition_count = plan->limit.partition_count, last = in->row_count - 1;
    const uint8_t *same_partition = same_as_before(self, keys, 0, partition_count);
    const uint8_t *tied = partition_count < keys->column_count
                              ? same_as_before(self, keys, partition_count, keys->column_count)
                              : NULL;
    uint8_t *keep = arena_alloc_raw(op->scratch, in->row_count);
    for (uint32_t i = 0; i < in->row_count; i++, self->position++) {
        self->position *= same_partition[i];
        self->within_limit =
            self->position < end_of(plan) || (tied && tied[i] && self->within_limit && self->position > 0);
        keep[i] = self->within_limit && self->position >= (uint64_t)plan->limit.offset;
    }
    if (partition_count == 0 && !self->within_limit)
        slot_stop_input(op->slot);
    row_buffer_clear(self->previous);
    TRY(row_buffer_append(self->previous, (const Vector *const *)keys->columns, (Rows){&last, 1}, op->scratch,
                          op->err));
    *out = page_narrow(op->scratch, in, rows_where(op->scratch, keep, in->row_count, true));
    return STEP_DONE;
}

static bool open_sorted(Operator *op) {
    ((LimitOperator *)op)->previous = row_buffer_in(op->arena, exprs_types(op->arena, op->slot->plan->exprs));
    return true;
}

void compile_limit(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps plain = {.operator_bytes = sizeof(Operator), .process = count_rows};
    static const OperatorOps sorted = {
        .operator_bytes = sizeof(LimitOperator), .open = open_sorted, .process = count_sorted_rows};
    LimitSlot *slot = compile_consumer(compiler, pipeline, plan_input(plan), plan,
                                       plan->exprs.count ? &sorted : &plain, sizeof *slot);
    ExprSet columns = expr_set_of(compiler_arena(compiler), plan->outputs);
    slot->key_channels = expr_set_positions(compiler_arena(compiler), &columns, plan->exprs);
}

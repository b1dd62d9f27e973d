// exec/operators/window.c: finds each row's partition, peers and frames, and calls the window's functions.
#include "function/window.h"

#include "exec/sorted_partitions.h"
#include "vector/select.h"

typedef LIST(uint32_t) Positions;

typedef struct WindowSlot {
    Slot slot;
    SortedPartitions *sorted;
    ExprSet operands;   // the input's columns that are passed on, then what the functions read but constants
    uint32_t *channels; // of those, in a batch
    Positions passed;   // where the output has each of the former
} WindowSlot;

typedef struct Bound {
    BoundKind kind;
    const Vector *offset, *key;
} Bound;

typedef struct BoundCall {
    WindowCall call;
    FrameUnit unit;
    Bound start, end;
} BoundCall;

typedef struct WindowOperator {
    Operator op;
    SortedBatch batch;
    BoundCall *calls;
    uint32_t row, peer, partition; // the next row, and what it is in
    // For each row of the page at hand:
    uint32_t *peer_of, *partition_of;
} WindowOperator;

static bool open_window(Operator *op) {
    WindowOperator *self = (WindowOperator *)op;
    sorted_batch_open(&self->batch, ((const WindowSlot *)op->slot)->sorted, op);
    self->calls = ARENA_ARRAY(op->arena, BoundCall, op->slot->plan->added.count);
    FOR_EACH (expr, window_calls(op->slot->plan)) {
        const Aggregate *function = expr->args.items[WINDOW_CALL]->aggregate.function;
        WindowFrame frame = expr->frame;
        self->calls[expr_at] = (BoundCall){
            .unit = frame.unit,
            .start.kind = frame.start,
            .end.kind = frame.end,
            .call = {function,
                     evaluator_lambdas(op->arena, operator_environment(op), aggregate_lambdas(function)),
                     frame.ignores_nulls, frame.has_fixed_offsets, frame.start == BOUND_UNBOUNDED,
                     frame.end == BOUND_UNBOUNDED, .scratch = op->scratch, .err = op->err}};
    }
    return true;
}

static const Vector *operand(const WindowOperator *self, const Expr *expr) {
    const WindowSlot *slot = (const WindowSlot *)self->op.slot;
    Arena *arena = self->batch.arena;
    if (expr->kind != EXPR_CONSTANT)
        return &self->batch.rows->columns[slot->channels[expr_set_find(&slot->operands, expr)]];
    Value value = expr->value;
    if (!value.is_null && expr->type->layout == LAYOUT_STR) // kernels read past the end
        value.text.data = arena_copy(arena, value.text.data, value.text.size);
    return vector_constant(arena, expr->type, value, self->batch.rows->row_count);
}

static void begin_batch(WindowOperator *self) {
    Arena *arena = self->batch.arena;
    self->row = self->peer = self->partition = 0;
    FOR_EACH (expr, window_calls(self->op.slot->plan)) {
        BoundCall *bound = &self->calls[expr_at];
        const Expr *const *parts = expr->args.items, *call = parts[WINDOW_CALL];
        const Vector **args = ARENA_RAW(arena, const Vector *, call->args.count);
        FOR_EACH (arg, call->args)
            args[arg_at] = operand(self, arg);
        bound->call.args = args;
        bound->call.kept =
            call->aggregate.filtered ? vector_flags(arena, args[call->args.count - 1], true) : NULL;
        bound->call.row_count = self->batch.rows->row_count;
        bound->call.arena = arena;
        bound->call.state = NULL;
        bound->start = (Bound){bound->start.kind, operand(self, parts[WINDOW_START]),
                               operand(self, parts[WINDOW_START_KEY])};
        bound->end =
            (Bound){bound->end.kind, operand(self, parts[WINDOW_END]), operand(self, parts[WINDOW_END_KEY])};
    }
}

static WindowPage locate_rows(WindowOperator *self) {
    Arena *scratch = self->op.scratch;
    const uint32_t *starts = self->batch.peer_starts, *firsts = self->batch.partition_peers;
    uint32_t count = MIN(PAGE_ROWS, self->batch.rows->row_count - self->row), peer = self->peer,
             partition = self->partition;
    Span *partitions = ARENA_RAW(scratch, Span, count), *peers = ARENA_RAW(scratch, Span, count);
    uint32_t *numbers = ARENA_RAW(scratch, uint32_t, count);
    self->peer_of = ARENA_RAW(scratch, uint32_t, count);
    self->partition_of = ARENA_RAW(scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        peer += self->row + i == starts[peer + 1];
        partition += peer == firsts[partition + 1];
        peers[i] = (Span){starts[peer], starts[peer + 1]};
        partitions[i] = (Span){starts[firsts[partition]], starts[firsts[partition + 1]]};
        numbers[i] = peer - firsts[partition];
        self->peer_of[i] = peer;
        self->partition_of[i] = partition;
    }
    self->peer = peer;
    self->partition = partition;
    return (WindowPage){self->row, count, partitions, peers, NULL, numbers};
}

// Whether `row` lies before a RANGE's bound: strictly for a start, or also at it for an end.
static ALWAYS_INLINE bool lies_before(const Vector *key, uint32_t row, Value limit, SortOrder order,
                                      bool is_end) {
    if (vector_is_null(key, row))
        return order.nulls_first;
    int sign;
    if (layout_is_integer(key->layout)) {
        int128 value = load_integer(key->layout, key->values, vector_slot(key, row));
        sign = (value > limit.integer) - (value < limit.integer);
    } else {
        sign = value_compare(key->type, vector_get(key, row), limit);
    }
    return (order.descending ? -sign : sign) < is_end;
}

// The first row of `rows` that does not lie before the bound. It is looked for in doubling steps from `hint`.
static uint32_t search_range(const Vector *key, Span rows, uint32_t hint, Value limit, SortOrder order,
                             bool is_end) {
    if (hint > rows.start && hint <= rows.end && lies_before(key, hint - 1, limit, order, is_end))
        rows.start = hint;
    for (uint32_t step = 1; step <= rows.end - rows.start; step *= 2) {
        if (!lies_before(key, rows.start + step - 1, limit, order, is_end)) {
            rows.end = rows.start + step - 1;
            break;
        }
        rows.start += step;
    }
    while (rows.start < rows.end) {
        uint32_t middle = rows.start + (rows.end - rows.start) / 2;
        if (lies_before(key, middle, limit, order, is_end))
            rows.start = middle + 1;
        else
            rows.end = middle;
    }
    return rows.start;
}

static ALWAYS_INLINE uint32_t edge_of(Span span, bool is_end) { return is_end ? span.end : span.start; }

// The row or group `offset` away from number `at`, or past it for an end, within `all`.
static ALWAYS_INLINE uint32_t step_away(const Bound *bound, uint32_t row, uint32_t at, Span all,
                                        bool is_end) {
    int64_t offset = MIN(
        load_i64(bound->offset->layout, bound->offset->values, vector_slot(bound->offset, row)), UINT32_MAX);
    int64_t to = (int64_t)at + is_end + (bound->kind == BOUND_PRECEDING ? -offset : offset);
    return (uint32_t)MAX(MIN(to, all.end), all.start);
}

static ALWAYS_INLINE void find_edges(const WindowOperator *self, const WindowPage *page, FrameUnit unit,
                                     const Bound *bound, bool is_end, Span *frames) {
    const SortedBatch *batch = &self->batch;
    const Plan *plan = self->op.slot->plan;
    for (uint32_t i = 0, row = page->first, edge = 0; i < page->count; i++, row++) {
        if (bound->kind == BOUND_UNBOUNDED) {
            edge = edge_of(page->partitions[i], is_end);
        } else if (unit == FRAME_ROWS) {
            edge = bound->kind == BOUND_CURRENT ? row + is_end
                                                : step_away(bound, row, row, page->partitions[i], is_end);
        } else if (bound->kind == BOUND_CURRENT || (unit == FRAME_RANGE && vector_is_null(bound->key, row))) {
            edge = edge_of(page->peers[i], is_end);
        } else if (unit == FRAME_GROUPS) {
            const uint32_t *groups = batch->partition_peers + self->partition_of[i];
            edge = batch->peer_starts[step_away(bound, row, self->peer_of[i], (Span){groups[0], groups[1]},
                                                is_end)];
        } else {
            edge = search_range(bound->key, page->partitions[i], edge, vector_get(bound->offset, row),
                                plan->window.orders[plan->window.partition_count], is_end);
        }
        if (is_end)
            frames[i].end = MAX(edge, frames[i].start);
        else
            frames[i].start = edge;
    }
}

static Step produce(Operator *op, const Page **out) {
    WindowOperator *self = (WindowOperator *)op;
    const WindowSlot *slot = (const WindowSlot *)op->slot;
    const Plan *plan = op->slot->plan;
    if (!self->batch.rows || self->row == self->batch.rows->row_count) {
        Step step = sorted_batch_next(&self->batch);
        if (self->batch.rows)
            begin_batch(self);
        return step;
    }
    WindowPage rows = locate_rows(self);
    Page *page = page_new(op->scratch, plan->outputs.count, rows.count);
    FOR_EACH (output, slot->passed)
        page->columns[output] = vector_slice(
            op->scratch, &self->batch.rows->columns[slot->channels[output_at]], rows.first, rows.count);
    Span *frames = ARENA_RAW(op->scratch, Span, rows.count);
    rows.frames = frames;
    for (uint32_t i = 0; i < plan->added.count; i++) {
        BoundCall *bound = &self->calls[i];
        if (window_basis(bound->call.function) == BASIS_FRAMES) {
            find_edges(self, &rows, bound->unit, &bound->start, false, frames);
            find_edges(self, &rows, bound->unit, &bound->end, true, frames);
        }
        TRY(page->columns[plan_input(plan)->outputs.count + i] =
                (Vector *)window_evaluate(&bound->call, &rows));
    }
    self->row += rows.count;
    *out = page;
    return STEP_MORE;
}

static bool needs_peers(const Plan *plan) {
    FOR_EACH (expr, window_calls(plan)) {
        WindowBasis basis = window_basis(expr->args.items[WINDOW_CALL]->aggregate.function);
        WindowFrame frame = expr->frame;
        bool is_whole = frame.start == BOUND_UNBOUNDED && frame.end == BOUND_UNBOUNDED;
        if (basis == BASIS_PEERS || (basis == BASIS_FRAMES && frame.unit != FRAME_ROWS && !is_whole))
            return true;
    }
    return false;
}

void compile_window(Compiler *compiler, Pipeline *pipeline, const Plan *plan, ExprList read) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(WindowOperator), .open = open_window, .produce = produce};
    Arena *arena = compiler_arena(compiler);
    ExprSet operands = expr_set_new(arena), wanted = expr_set_new(arena);
    Positions passed = {0};
    exprs_collect_columns(&wanted, read);
    FOR_EACH (column, plan_input(plan)->outputs) {
        if (expr_set_has(&wanted, column)) {
            expr_set_add(&operands, column);
            LIST_PUSH(arena, &passed, column_at);
        }
    }
    FOR_EACH (call, window_calls(plan))
        FOR_EACH (arg, exprs_concat(arena, call->args.items[WINDOW_CALL]->args,
                                    exprs_slice(call->args, WINDOW_START, call->args.count - 1)))
            if (arg->kind != EXPR_CONSTANT)
                expr_set_add(&operands, arg);
    uint32_t *channels;
    SortedPartitions *sorted =
        compile_sorted_partitions(compiler, pipeline, plan, operands.list, needs_peers(plan), &channels);
    WindowSlot *slot = compiler_add_slot(compiler, pipeline, plan, &ops, sizeof *slot);
    slot->sorted = sorted;
    slot->operands = operands;
    slot->channels = channels;
    slot->passed = passed;
}

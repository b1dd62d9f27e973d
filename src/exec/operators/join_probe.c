// exec/operators/join_probe.c: the streaming half of a join.
// If the build has spilled, the left rows are partitioned alike, and once all have come each driver joins
// whole partitions with a table of its own.
#include "exec/operators/join_matcher.h"
#include "exec/partition_walk.h"

enum { CACHED_BYTES = 4 << 20 };

typedef enum SpillStage {
    STAGE_COLLECTING,
    STAGE_CLAIMING,
    STAGE_LOADING,
    STAGE_BUILDING,
    STAGE_PROBING,
    STAGE_DRAINING
} SpillStage;

typedef struct ProbeOperator {
    Operator op;
    JoinMatcher *matcher;
    // For a spilled join:
    Evaluator *evaluator;
    Partitioner *partitioner;
    SpillStage stage;
    Arena *table_arena, *page_arena;
    JoinTable *table;
    PartitionWalk *walk;
    uint32_t next_job, job_count, next_build_row;
} ProbeOperator;

static bool open_probe(Operator *op) {
    ProbeOperator *self = (ProbeOperator *)op;
    ProbeSlot *slot = (ProbeSlot *)op->slot;
    self->matcher = join_matcher_create(op);
    if (!slot->build->table) {
        self->evaluator = operator_evaluator(op, plan_input(op->slot->plan)->outputs, slot->spilled_exprs);
        self->partitioner = partitioner_create(op, exprs_types(op->arena, slot->spilled_exprs),
                                               slot->spilled_key_channels, slot->build->layout.key_count);
        self->walk = partition_walk_create(op, &slot->build->partitioners, &slot->partitioners,
                                           &slot->next_partition, CACHED_BYTES);
        self->table_arena = slot_holding_arena(op->slot, op->arena);
        self->page_arena = arena_child(op->arena);
    }
    return true;
}

static Step probe(Operator *op, const Page *in, const Page **out) {
    ProbeOperator *self = (ProbeOperator *)op;
    const BuildSlot *build = ((const ProbeSlot *)op->slot)->build;
    if (!build->has_rows && !join_keeps_left(op->slot->plan->join.kind)) {
        slot_stop_input(op->slot);
        return STEP_DONE;
    }
    if (!self->partitioner)
        return join_matcher_probe(self->matcher, build->table, in, out);
    const Page *page = evaluator_run(self->evaluator, in, op->scratch, op->err);
    return page && partitioner_add(self->partitioner, page, op->scratch, op->err) ? STEP_DONE : STEP_FAILED;
}

static Step finish_collecting(ProbeOperator *self) {
    Operator *op = &self->op;
    TRY(op->has_arrived ||
        partitioner_publish(self->partitioner, true, &((ProbeSlot *)op->slot)->partitioners));
    if (!operator_await_others(op))
        return STEP_BLOCKED;
    self->stage = STAGE_CLAIMING;
    return STEP_MORE;
}

static Step claim_partitions(ProbeOperator *self) {
    Piece piece;
    arena_reset(self->table_arena);
    Step step = partition_walk_advance(self->walk, &piece);
    if (!piece.is_ready)
        return step;
    holding_arena_expect_paging(self->table_arena, piece.is_large);
    self->table = join_table_create(self->table_arena, &((ProbeSlot *)self->op.slot)->build->layout);
    self->next_build_row = 0;
    self->stage = STAGE_LOADING;
    return STEP_MORE;
}

static Step load_table(ProbeOperator *self) {
    Operator *op = &self->op;
    const Page *page;
    TRY(partition_walk_read(self->walk, op->scratch, &page));
    if (!page)
        self->stage = STAGE_BUILDING;
    return !page || row_buffers_append(self->table->parts, self->table_arena, self->table->layout->types,
                                       page, JOIN_PART_ROWS, op->scratch, op->err)
               ? STEP_MORE
               : STEP_FAILED;
}

static Step build_table(ProbeOperator *self) {
    Operator *op = &self->op;
    if (self->next_job < self->job_count) {
        join_table_run_job(self->table, self->next_job++, op->scratch);
        return STEP_MORE;
    }
    self->next_job = 0;
    TRY(join_table_next_phase(self->table, &self->job_count, op->err));
    if (self->job_count)
        return STEP_MORE;
    const BuildSlot *build = ((ProbeSlot *)op->slot)->build;
    TRY(range_index_build(self->table, &build->keys, build_payload(build), op));
    self->stage = STAGE_PROBING;
    return STEP_MORE;
}

static Step probe_partition(ProbeOperator *self, const Page **out) {
    const Page *page = NULL;
    if (!join_matcher_is_busy(self->matcher)) {
        arena_reset(self->page_arena);
        TRY(partition_walk_read(self->walk, self->page_arena, &page));
        if (!page) {
            self->stage = STAGE_DRAINING;
            return STEP_MORE;
        }
    }
    return join_matcher_probe(self->matcher, self->table, page, out) ? STEP_MORE : STEP_FAILED;
}

static Step join_partitions(ProbeOperator *self, const Page **out) {
    switch (self->stage) {
    case STAGE_COLLECTING: return finish_collecting(self);
    case STAGE_CLAIMING: return claim_partitions(self);
    case STAGE_LOADING: return load_table(self);
    case STAGE_BUILDING: return build_table(self);
    case STAGE_PROBING: return probe_partition(self, out);
    case STAGE_DRAINING: break;
    }
    if (self->table->matched && self->next_build_row < self->table->rows->row_count)
        *out = join_matcher_right_rows(self->matcher, self->table, self->next_build_row);
    else
        self->stage = STAGE_CLAIMING;
    self->next_build_row += PAGE_ROWS;
    return STEP_MORE;
}

static Step produce(Operator *op, const Page **out) {
    ProbeOperator *self = (ProbeOperator *)op;
    ProbeSlot *slot = (ProbeSlot *)op->slot;
    if (self->partitioner)
        return join_partitions(self, out);
    const JoinTable *table = slot->build->table;
    if (!table->matched)
        return STEP_DONE;
    if (!operator_await_others(op))
        return STEP_BLOCKED;
    operator_begin_piece(op);
    uint32_t first = atomic_fetch_add(&slot->next_build_row, PAGE_ROWS);
    if (first >= table->rows->row_count)
        return STEP_DONE;
    *out = join_matcher_right_rows(self->matcher, table, first);
    return STEP_MORE;
}

static void add_columns_among(ExprSet *set, ExprList columns, const ExprSet *wanted) {
    FOR_EACH (column, columns)
        if (expr_set_has(wanted, column))
            expr_set_add(set, column);
}

// The columns of the right side that probes read. `wanted` gets all that they read.
static ExprList payload_of(Arena *scratch, const Plan *plan, const JoinKeys *keys, ExprList read,
                           ExprSet *wanted) {
    ExprSet payload = expr_set_new(scratch);
    exprs_collect_columns(wanted, keys->residual);
    exprs_collect_columns(wanted, read);
    add_columns_among(&payload, plan_right(plan)->outputs, wanted);
    return payload.list;
}

Slot *compile_join_table(Compiler *compiler, Pipeline *reader, const Plan *plan) {
    Arena *arena = compiler_arena(compiler);
    JoinKeys keys = plan_join_keys(arena, plan);
    ExprSet wanted = expr_set_new(arena);
    return &compile_join_build(compiler, reader, plan, keys,
                               payload_of(arena, plan, &keys, plan->outputs, &wanted))
                ->slot;
}

void compile_join(Compiler *compiler, Pipeline *pipeline, const Plan *plan, ExprList read) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(ProbeOperator), .open = open_probe, .process = probe, .produce = produce};
    Arena *arena = compiler_arena(compiler);
    ExprList left_columns = plan_input(plan)->outputs;
    JoinKeys keys = plan_join_keys(arena, plan);
    Arena *scratch = arena_create(arena_budget(arena));
    ExprSet wanted = expr_set_new(scratch), left = expr_set_new(scratch);
    exprs_collect_columns(&wanted, keys.residual);
    add_columns_among(&left, left_columns, &wanted);
    uint32_t residual_count = left.list.count;
    ExprList payload = payload_of(scratch, plan, &keys, read, &wanted);
    add_columns_among(&left, left_columns, &wanted);
    ExprList left_read = exprs_copy(arena, left.list.items, left.list.count);
    const BuildSlot *build = (const BuildSlot *)compiler_prepared(compiler, plan);
    payload = exprs_copy(arena, payload.items, payload.count);
    arena_destroy(scratch);

    build = build ? build : compile_join_build(compiler, pipeline, plan, keys, payload);
    ExprList right_read = build_payload(build);
    ProbeSlot *slot = compile_consumer(compiler, pipeline, plan_input(plan), plan, &ops, sizeof *slot);
    scratch = arena_create(arena_budget(arena));
    ExprSet inputs = expr_set_of(scratch, left_columns), outputs = expr_set_of(scratch, plan->outputs);
    slot->build = build;
    slot->left_read = left_read;
    slot->payload = right_read;
    slot->residual_count = residual_count;
    slot->left_channels = expr_set_positions(arena, &inputs, left_read);
    slot->output_channels = expr_set_positions(arena, &outputs, exprs_concat(arena, left_read, right_read));
    slot->spilled_key_channels = expr_set_positions(arena, &inputs, keys.left);
    slot->spilled_exprs = exprs_copy(arena, inputs.list.items, inputs.list.count);
    arena_destroy(scratch);
    pipeline->is_parallel |= build->layout.tracks_matches;
}

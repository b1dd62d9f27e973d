// exec/operators/aggregate.c: aggregation in two steps.
// Each driver first aggregates its own rows, and passes the groups on in intermediate form.
// It stops looking keys up while that reduces little. They are divided by hash, perhaps on another node, and
// each partition is merged on its own, in a table that fits the cache. Partitions spill, so memory need hold
// only a few.
#include "exec/group_table.h"
#include "exec/partition_walk.h"
#include "vector/select.h"

enum {
    FIRST_REVIEW_GROUPS = 128 << 10,
    CACHED_GROUPS = 256 << 10, // a hash table with more pays only if most rows find their group in it
    MOST_GROUPS = 2 << 20,     // and beyond this, a lookup costs more than partitioning the row
    WIDE_GROUP_BYTES = 112,    // with its slots; for wider ones, the memory that partitions take costs more
    ROWS_FOR_A_GROUP = 16,     // so many rows so far make it likely that many more will come
    BYPASSED_ROWS = 16 << 20,
    MERGED_BYTES = 256 << 10,
    PAGE_BYTES = 4 << 20, // of groups, which may hold long lists
};

// What all three slots know.
typedef struct AggregateSlot {
    Slot slot;
    TypeList key_types, types; // of intermediate rows: the keys, then each aggregate's
    ExprList aggregates;
    ExprList inputs;        // first step: the keys, then each aggregate's arguments and filter
    uint32_t *key_channels; // for the sink, with:
    Partitioners partitioners;
    const struct AggregateSlot *sink; // for the last step, with:
    atomic_uint next_partition;
} AggregateSlot;

typedef struct PartialOperator {
    Operator op;
    Evaluator *evaluator;
    GroupTable *table;
    uint32_t review_groups;
    bool flushing;
    uint32_t next_group;
    int64_t bypassed_rows; // to go
    uint64_t seen_rows;
} PartialOperator;

// Fills the columns after the keys, for the groups from `first` on.
static bool extract(GroupTable *table, bool final, uint32_t first, Page *page, Arena *scratch, Error *err) {
    Vector **columns = page->columns + table->key_count;
    for (uint32_t i = 0; i < table->accumulators.count; i++) {
        Accumulator *accumulator = group_table_accumulator(table, i, scratch, err);
        const Aggregate *aggregate = accumulator->aggregate;
        TRY((final ? aggregate->ops->finish : aggregate->ops->intermediate)(accumulator, first,
                                                                            page->row_count, columns));
        columns += final ? 1 : aggregate->intermediate_count;
    }
    return true;
}

static Page *page_of_groups(GroupTable *table, bool final, uint32_t first, uint32_t column_count,
                            Arena *scratch, Error *err) {
    uint64_t fitting = (uint64_t)PAGE_BYTES * table->group_count / (group_table_size_bytes(table) + 1) + 1;
    Page *page =
        page_new(scratch, column_count, (uint32_t)MIN(MIN(fitting, PAGE_ROWS), table->group_count - first));
    for (uint32_t i = 0; i < table->key_count; i++)
        page->columns[i] = group_table_key(table, i, first, page->row_count, scratch);
    return extract(table, final, first, page, scratch, err) ? page : NULL;
}

static bool is_loose(const Operator *op) { return op->slot->plan->step == AGGREGATE_LOOSE; }

static uint32_t partial_column_count(const Operator *op) {
    return is_loose(op) ? op->slot->plan->outputs.count : ((const AggregateSlot *)op->slot)->types.count;
}

// One group may outgrow memory, with a list or a sketch of its rows.
static GroupTable *create_table(Operator *op) {
    const AggregateSlot *slot = (const AggregateSlot *)op->slot;
    return group_table_create(slot_holding_arena(op->slot, op->arena), operator_environment(op),
                              slot->key_types, slot->aggregates);
}

static bool open_partial(Operator *op) {
    PartialOperator *self = (PartialOperator *)op;
    const AggregateSlot *slot = (const AggregateSlot *)op->slot;
    self->evaluator = operator_evaluator(op, plan_input(op->slot->plan)->outputs, slot->inputs);
    self->table = create_table(op);
    self->review_groups = FIRST_REVIEW_GROUPS;
    return true;
}

static Step flush_groups(Operator *op, const Page **out) {
    PartialOperator *self = (PartialOperator *)op;
    self->flushing = self->next_group < self->table->group_count;
    if (self->flushing) {
        TRY(*out = page_of_groups(self->table, is_loose(op), self->next_group, partial_column_count(op),
                                  op->scratch, op->err));
        self->next_group += (*out)->row_count;
        return STEP_MORE;
    }
    group_table_clear(self->table, true);
    self->review_groups = FIRST_REVIEW_GROUPS;
    self->next_group = 0;
    return STEP_DONE;
}

static bool accumulate(PartialOperator *self, const Page *inputs, const uint32_t *groups) {
    const AggregateSlot *slot = (const AggregateSlot *)self->op.slot;
    Arena *scratch = self->op.scratch;
    Vector **columns = inputs->columns + slot->key_types.count;
    FOR_EACH (aggregate, slot->aggregates) {
        uint32_t arg_count = aggregate->args.count - aggregate->aggregate.filtered;
        Rows rows = aggregate->aggregate.filtered ? rows_where_true(scratch, columns[arg_count])
                                                  : rows_all(inputs->row_count);
        const Vector **args = ARENA_RAW(scratch, const Vector *, arg_count);
        for (uint32_t i = 0; i < arg_count; i++)
            args[i] = vector_flatten(scratch, vector_gather(scratch, columns[i], rows));
        columns += aggregate->args.count;
        Accumulator *accumulator = group_table_accumulator(self->table, aggregate_at, scratch, self->op.err);
        const AggregateOps *ops = accumulator->aggregate->ops;
        TRY(rows.count == 0 ||
            (slot->slot.plan->step == AGGREGATE_MERGE ? ops->merge : ops->add)(
                accumulator, rows_compose(scratch, (Rows){groups, 0}, rows).index, args, rows.count));
    }
    return true;
}

static const Page *bypass(PartialOperator *self, const Page *inputs) {
    const AggregateSlot *slot = (const AggregateSlot *)self->op.slot;
    Operator *op = &self->op;
    Rows heads;
    const uint32_t *groups = group_table_assign_runs(self->table, (const Vector *const *)inputs->columns,
                                                     inputs->row_count, &heads, op->scratch, op->err);
    TRY(groups && accumulate(self, inputs, groups));
    Page *page = page_new(op->scratch, partial_column_count(op), heads.count);
    for (uint32_t i = 0; i < slot->key_types.count; i++)
        page->columns[i] = vector_gather(op->scratch, inputs->columns[i], heads);
    self->bypassed_rows -= inputs->row_count;
    self->next_group = self->table->group_count; // they need no flush
    return extract(self->table, is_loose(op), 0, page, op->scratch, op->err) ? page : NULL;
}

// Drawing g different keys from n takes about g * g / 2n repeats, which tells whether all groups will fit.
static bool should_flush(PartialOperator *self) {
    const GroupTable *table = self->table;
    uint64_t groups = table->group_count, repeats = table->lookups - groups;
    size_t size_bytes = group_table_size_bytes(table);
    bool short_of_memory = table->key_count && operator_should_spill(&self->op, size_bytes, 2 * size_bytes);
    if (groups < self->review_groups && !short_of_memory)
        return false;
    bool is_dear_to_keep = short_of_memory || size_bytes > groups * WIDE_GROUP_BYTES;
    uint64_t most = group_table_is_array(table) || is_dear_to_keep || repeats >= 3 * groups
                        ? MOST_GROUPS
                        : MIN(MAX(CACHED_GROUPS, self->seen_rows / ROWS_FOR_A_GROUP), MOST_GROUPS);
    if (!short_of_memory && groups < most && repeats >= groups * groups / 2 / most) {
        self->review_groups *= 2;
        return false;
    }
    self->bypassed_rows = repeats < (is_dear_to_keep ? groups / 2 : 3 * groups / 2) ? BYPASSED_ROWS : 0;
    return true;
}

static Step add_rows(Operator *op, const Page *in, const Page **out) {
    PartialOperator *self = (PartialOperator *)op;
    if (self->flushing)
        return flush_groups(op, out);
    const Page *inputs = evaluator_run(self->evaluator, in, op->scratch, op->err);
    TRY(inputs && page_load(inputs, op->err));
    self->seen_rows += in->row_count;
    if (self->next_group) { // the last page was bypassed
        group_table_clear(self->table, false);
        self->next_group = 0;
    }
    if (self->bypassed_rows > 0)
        return (*out = bypass(self, inputs)) ? STEP_DONE : STEP_FAILED;
    const uint32_t *groups = group_table_find(self->table, (const Vector *const *)inputs->columns,
                                              in->row_count, op->scratch, op->err);
    TRY(groups && accumulate(self, inputs, groups));
    return should_flush(self) ? flush_groups(op, out) : STEP_DONE;
}

typedef struct SinkOperator {
    Operator op;
    Partitioner *partitioner;
} SinkOperator;

static bool open_sink(Operator *op) {
    const AggregateSlot *slot = (const AggregateSlot *)op->slot;
    return (((SinkOperator *)op)->partitioner =
                partitioner_create(op, slot->types, slot->key_channels, slot->key_types.count));
}

static Step add_groups(Operator *op, const Page *in, UNUSED const Page **out) {
    return partitioner_add(((SinkOperator *)op)->partitioner, in, op->scratch, op->err) ? STEP_DONE
                                                                                        : STEP_FAILED;
}

static Step finish_sink(Operator *op, UNUSED const Page **out) {
    return partitioner_publish(((SinkOperator *)op)->partitioner, false,
                               &((AggregateSlot *)op->slot)->partitioners)
               ? STEP_DONE
               : STEP_FAILED;
}

typedef struct FinalOperator {
    Operator op;
    GroupTable *table;
    PartitionWalk *walk;
    bool merging;
    uint32_t next_group;
} FinalOperator;

static bool open_final(Operator *op) {
    FinalOperator *self = (FinalOperator *)op;
    AggregateSlot *slot = (AggregateSlot *)op->slot;
    self->table = create_table(op);
    self->walk =
        partition_walk_create(op, &slot->sink->partitioners, NULL, &slot->next_partition, MERGED_BYTES);
    return true;
}

static bool merge_page(GroupTable *table, const Page *page, Arena *scratch, Error *err) {
    const Vector *const *columns = (const Vector *const *)page->columns;
    const uint32_t *groups = group_table_find(table, columns, page->row_count, scratch, err);
    TRY(groups);
    columns += table->key_count;
    for (uint32_t i = 0; i < table->accumulators.count; i++) {
        Accumulator *accumulator = group_table_accumulator(table, i, scratch, err);
        TRY(accumulator->aggregate->ops->merge(accumulator, groups, columns, page->row_count));
        columns += accumulator->aggregate->intermediate_count;
    }
    return true;
}

static Step produce_groups(Operator *op, const Page **out) {
    FinalOperator *self = (FinalOperator *)op;
    GroupTable *table = self->table;
    if (self->merging) {
        const Page *page;
        TRY(partition_walk_read(self->walk, op->scratch, &page));
        self->merging = page;
        return !page || merge_page(table, page, op->scratch, op->err) ? STEP_MORE : STEP_FAILED;
    }
    if (self->next_group < table->group_count) {
        TRY(*out = page_of_groups(table, true, self->next_group, op->slot->plan->outputs.count, op->scratch,
                                  op->err));
        self->next_group += (*out)->row_count;
        return STEP_MORE;
    }
    Piece piece;
    Step step = partition_walk_advance(self->walk, &piece);
    if (!piece.is_ready)
        return step;
    group_table_clear(table, false);
    self->merging = true;
    self->next_group = 0;
    // Without keys there is a group even if there were no rows.
    return table->key_count || group_table_find(table, NULL, 0, op->scratch, op->err) ? STEP_MORE
                                                                                      : STEP_FAILED;
}

static AggregateSlot *describe(Arena *arena, AggregateSlot *slot) {
    const Plan *plan = slot->slot.plan;
    ExprSet keys = expr_set_new(arena);
    slot->inputs = aggregate_keys(plan);
    slot->key_channels = expr_set_positions(arena, &keys, slot->inputs);
    slot->aggregates = after_keys(plan, plan->exprs);
    slot->key_types = exprs_types(arena, slot->inputs);
    slot->types = exprs_types(arena, slot->inputs);
    FOR_EACH (aggregate, slot->aggregates) {
        FOR_EACH (arg, aggregate->args)
            LIST_PUSH(arena, &slot->inputs, arg);
        for (uint32_t i = 0; i < aggregate->aggregate.function->intermediate_count; i++)
            LIST_PUSH(arena, &slot->types, aggregate->aggregate.function->intermediate_types[i]);
    }
    return slot;
}

void compile_aggregate(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps partial_ops = {.operator_bytes = sizeof(PartialOperator),
                                            .open = open_partial,
                                            .process = add_rows,
                                            .produce = flush_groups};
    static const OperatorOps sink_ops = {.operator_bytes = sizeof(SinkOperator),
                                         .open = open_sink,
                                         .process = add_groups,
                                         .produce = finish_sink};
    static const OperatorOps final_ops = {
        .operator_bytes = sizeof(FinalOperator), .open = open_final, .produce = produce_groups};
    Arena *arena = compiler_arena(compiler);
    Pipeline *collecting = step_is_last(plan->step) ? compiler_add_pipeline(compiler, pipeline) : pipeline;
    const OperatorOps *first_ops = plan->step == AGGREGATE_FINAL ? &sink_ops : &partial_ops;
    AggregateSlot *first = describe(
        arena, compile_consumer(compiler, collecting, plan_input(plan), plan, first_ops, sizeof *first));
    if (!step_is_last(plan->step))
        return;
    first->slot.is_inner = true;
    const AggregateSlot *sink =
        plan->step == AGGREGATE_FINAL
            ? first
            : describe(arena, compile_next(compiler, collecting, plan, &sink_ops, sizeof *sink));
    describe(arena, compiler_add_slot(compiler, pipeline, plan, &final_ops, sizeof *sink))->sink = sink;
    pipeline->is_parallel |= plan->key_count > 0;
}

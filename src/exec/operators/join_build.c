// exec/operators/join_build.c: collects a join's right rows, and builds its table and filters.
// If they outgrow memory they are partitioned to disk instead, and the probe joins one partition at a time.
// Without an equality there is nothing to partition by, so the table is paged.
#include "exec/operators/join_build.h"

#include "vector/select.h"

typedef struct BuildOperator {
    Operator op;
    Evaluator *evaluator;
    RowParts parts;
    KeySummary first_key;
    Partitioner *partitioner;
} BuildOperator;

const uint8_t *join_unmatchable(const JoinKeys *keys, const Vector *const *vectors, uint32_t count,
                                Arena *scratch) {
    uint8_t *flags = NULL;
    for (uint32_t key = 0; key < keys->left.count; key++) {
        const Vector *vector = vectors[key];
        bool may_have_null =
            vector->encoding == VECTOR_DICTIONARY ? vector->dictionary->nulls : vector->nulls;
        if (keys->nulls_match[key] || !(may_have_null || type_is_float(vector->type)))
            continue;
        const uint8_t *equals_itself =
            vector_flags(scratch, vector_compare(scratch, COMPARE_EQ, vector, vector), true);
        flags = flags ? flags : arena_alloc(scratch, count);
        for (uint32_t i = 0; i < count; i++)
            flags[i] |= equals_itself[i] ^ 1;
    }
    return flags;
}

static bool open_build(Operator *op) {
    BuildOperator *self = (BuildOperator *)op;
    self->evaluator =
        operator_evaluator(op, plan_right(op->slot->plan)->outputs, ((BuildSlot *)op->slot)->exprs);
    const JoinLayout *layout = &((BuildSlot *)op->slot)->layout;
    Arena *holding = slot_holding_arena(op->slot, op->arena);
    holding_arena_expect_paging(holding, layout->key_count == 0);
    self->parts = row_parts_in(holding, layout->types, JOIN_PART_ROWS);
    return true;
}

static bool start_spilling(BuildOperator *self, Error *err) {
    BuildSlot *slot = (BuildSlot *)self->op.slot;
    Arena *scratch = arena_child(self->op.scratch);
    slot->spills = true;
    self->partitioner =
        partitioner_create(&self->op, slot->layout.types, slot->layout.key_channels, slot->layout.key_count);
    for (; self->parts.buffers->count;
         row_buffer_destroy(self->parts.buffers->items[--self->parts.buffers->count])) {
        const RowBuffer *part = self->parts.buffers->items[self->parts.buffers->count - 1];
        for (uint32_t row = 0; row < part->row_count; row += PAGE_ROWS) {
            arena_reset(scratch);
            TRY(partitioner_add(self->partitioner, row_buffer_page(scratch, part, row, PAGE_ROWS), scratch,
                                err));
        }
    }
    return true;
}

static const Page *drop_unmatchable(BuildSlot *slot, const Page *page, Arena *scratch, Error *err) {
    const Page *keys = page_pick(scratch, page, slot->layout.key_channels, slot->layout.key_count);
    TRY(page_load(keys, err));
    const uint8_t *flags =
        join_unmatchable(&slot->keys, (const Vector *const *)keys->columns, page->row_count, scratch);
    bool tells_nulls = flags && slot->slot.plan->join.kind == JOIN_MARK_IN;
    const uint8_t *nulls = tells_nulls ? vector_flatten(scratch, keys->columns[0])->nulls : NULL;
    if (nulls && memchr(nulls, 1, page->row_count))
        slot->has_null_key = true;
    return flags ? page_narrow(scratch, page, rows_where(scratch, flags, page->row_count, false)) : page;
}

// Asked each time that the rows have doubled. Starting again must lose less than it saves on the rows that
// the scan's progress foretells.
static bool is_wrong_side(const BuildSlot *slot, uint64_t rows, uint32_t more) {
    enum { UNREPORTED_ROWS = 32 * PAGE_ROWS }; // by a scan, on average
    static const double saved_ns_per_row = 10, least_gain = 2;
    const Pipeline *pipeline = slot->slot.pipeline;
    double most_rows = slot->slot.plan->join.most_build_rows;
    TRY(most_rows && task_options(slot->slot.task)->may_give_up && (double)(rows + more) >= most_rows &&
        ((double)rows < most_rows || bit_width(rows) < bit_width(rows + more)));
    double growth = pipeline->table_rows /
                    (double)(pipeline->read_rows + (uint64_t)pipeline->driver_count * UNREPORTED_ROWS);
    return (double)rows * MAX(growth, 1) * saved_ns_per_row >
               least_gain * (double)task_progress(slot->slot.task).cpu_ns ||
           pipeline->table_rows < most_rows; // rows multiply in it, so there is no telling
}

// A table takes a second copy of the rows but for their long strings, and a place for each; a directory takes
// more. Every driver is taken to have as much as this one.
static bool outgrows_memory(BuildOperator *self) {
    enum { DENSE_BYTES = 6, HASHED_BYTES = 16 }; // for a row
    const BuildSlot *slot = (const BuildSlot *)self->op.slot;
    const JoinLayout *layout = &slot->layout;
    const RowBuffer *last = self->parts.buffers->items[self->parts.buffers->count - 1];
    key_summary_add(&self->first_key, key_summary_of(&last->columns[layout->key_channels[0]]));
    uint64_t rows = self->first_key.count = slot->row_count;
    bool is_dense = join_layout_is_dense(layout, self->first_key);
    size_t row_bytes = (row_buffer_size_bytes(last) - arena_size_bytes(last->strings)) / last->row_count;
    return operator_should_spill(&self->op, row_parts_size_bytes(&self->parts),
                                 is_dense && layout->tests_only
                                     ? key_filter_plan(self->first_key).span / 8
                                     : rows * (row_bytes + (is_dense ? DENSE_BYTES : HASHED_BYTES)));
}

static Step collect(Operator *op, const Page *in, UNUSED const Page **out) {
    BuildOperator *self = (BuildOperator *)op;
    BuildSlot *slot = (BuildSlot *)op->slot;
    const Page *page = evaluator_run(self->evaluator, in, op->scratch, op->err);
    TRY(page && (join_keeps_right(op->slot->plan->join.kind) ||
                 (page = drop_unmatchable(slot, page, op->scratch, op->err))));
    if (!slot->has_rows)
        slot->has_rows = true;
    if (page->row_count == 0)
        return STEP_DONE;
    if (is_wrong_side(slot, atomic_fetch_add(&slot->row_count, page->row_count), page->row_count))
        task_give_up(op->slot->task, op->slot->plan);
    if (self->partitioner)
        return partitioner_add(self->partitioner, page, op->scratch, op->err) ? STEP_DONE : STEP_FAILED;

    TRY(row_parts_append(&self->parts, page, op->scratch, op->err));
    if (slot->layout.key_count && (slot->spills || outgrows_memory(self)))
        TRY(start_spilling(self, op->err));
    return STEP_DONE;
}

// Waits for the others, since a driver that spills makes all of them do so.
static Step finish_collecting(Operator *op, UNUSED const Page **out) {
    BuildOperator *self = (BuildOperator *)op;
    BuildSlot *slot = (BuildSlot *)op->slot;
    if (!operator_await_others(op))
        return STEP_BLOCKED;
    TRY(!slot->spills || ((self->partitioner || start_spilling(self, op->err)) &&
                          partitioner_publish(self->partitioner, true, &slot->partitioners)));
    pthread_mutex_lock(&op->slot->lock);
    if (!self->partitioner && !slot->table)
        slot->table = join_table_create(slot->table_arena, &slot->layout);
    FOR_EACH (part, *self->parts.buffers)
        LIST_PUSH(slot->table_arena, slot->table->parts, part);
    self->parts.buffers->count = 0;
    pthread_mutex_unlock(&op->slot->lock);
    return STEP_DONE;
}

static void publish_filters(BuildSlot *slot, KeyFilter **filters) {
    FOR_EACH (filter, slot->slot.plan->join_filters)
        slot->cells[filter_at]->filter = filters[exprs_find(slot->keys.right, filter.expr)];
}

// A filter saves most when it saves left rows from being spilled. And where a probe only asks whether a key
// is there, an exact one is all the table that it needs.
static bool plan_spilled_filters(BuildSlot *slot, uint32_t *job_count, Error *err) {
    const JoinLayout *layout = &slot->layout;
    Arena *arena = slot->slot.arena;
    slot->spilled_filters = ARENA_ARRAY(arena, KeyFilter *, layout->key_count);
    for (uint32_t i = 0; i < layout->key_count; i++) {
        KeySummary keys = partitions_summarize(slot->partitioners, i);
        bool is_table = layout->tests_only && join_layout_is_dense(layout, keys);
        if (!(is_table || layout->wants_filter[i]) ||
            key_filter_plan(keys).word_count * sizeof(uint64_t) > budget_limit(arena_budget(arena)) / 6)
            continue;
        TRY(slot->spilled_filters[i] = key_filter_create(arena, keys, (RowBuffers){0}, 0, err));
        *job_count = PARTITION_COUNT;
        if (is_table)
            slot->table = join_table_of_bitmap(slot->table_arena, layout, slot->spilled_filters[i]);
    }
    publish_filters(slot, slot->spilled_filters);
    return true;
}

static bool fill_spilled_filters(const BuildSlot *slot, uint32_t partition, Operator *op) {
    Arena *scratch = arena_child(op->scratch);
    PartitionReader reader = {
        slot->partitioners, {partition, partition + 1}, .disk.buffer = arena_block(op->scratch)};
    for (const Page *page;; arena_reset(scratch)) {
        TRY(partition_read(&reader, scratch, &page, op->err));
        if (!page)
            return true;
        for (uint32_t i = 0; i < slot->layout.key_count; i++)
            if (slot->spilled_filters[i])
                key_filter_add(slot->spilled_filters[i], page->columns[slot->layout.key_channels[i]],
                               scratch);
    }
}

static bool next_phase(Operator *op, uint32_t *job_count) {
    BuildSlot *slot = (BuildSlot *)op->slot;
    if (slot->spills)
        return slot->spilled_filters || plan_spilled_filters(slot, job_count, op->err);
    TRY(join_table_next_phase(slot->table, job_count, op->err));
    publish_filters(slot, slot->table->filters);
    return *job_count || range_index_build(slot->table, &slot->keys, build_payload(slot), op);
}

static bool run_job(Operator *op, uint32_t job) {
    const BuildSlot *slot = (const BuildSlot *)op->slot;
    if (slot->spills)
        return fill_spilled_filters(slot, job, op);
    join_table_run_job(slot->table, job, op->scratch);
    return true;
}

BuildSlot *compile_join_build(Compiler *compiler, Pipeline *reader, const Plan *plan, JoinKeys keys,
                              ExprList payload) {
    static const OperatorOps ops = {.operator_bytes = sizeof(BuildOperator),
                                    .open = open_build,
                                    .process = collect,
                                    .produce = finish_collecting,
                                    .next_phase = next_phase,
                                    .run_job = run_job};
    Arena *arena = compiler_arena(compiler);
    BuildSlot *slot = compile_consumer(compiler, compiler_add_pipeline(compiler, reader), plan_right(plan),
                                       plan, &ops, sizeof *slot);
    ExprSet exprs = expr_set_of(arena, payload);
    JoinKind kind = plan->join.kind;
    slot->keys = keys;
    slot->table_arena = slot_holding_arena(&slot->slot, slot->slot.arena);
    holding_arena_expect_paging(slot->table_arena, keys.right.count == 0);
    slot->layout = (JoinLayout){.payload_count = payload.count,
                                .key_count = keys.right.count,
                                .key_channels = expr_set_positions(arena, &exprs, keys.right),
                                .wants_filter = ARENA_ARRAY(arena, bool, keys.right.count),
                                .tests_only = !join_gives_right(kind) && keys.residual.count == 0,
                                .tracks_matches = join_keeps_right(kind) || kind == JOIN_RIGHT_SEMI};
    slot->exprs = exprs.list;
    slot->layout.types = exprs_types(arena, exprs.list);
    slot->cells = ARENA_ARRAY(arena, JoinFilterCell *, plan->join_filters.count);
    FOR_EACH (filter, plan->join_filters) {
        slot->cells[filter_at] = compiler_join_filter(compiler, filter.id);
        slot->cells[filter_at]->producer = slot->slot.pipeline;
        slot->layout.wants_filter[exprs_find(keys.right, filter.expr)] = true;
    }
    return slot;
}

// exec/sorted_partitions.c: the sink, and the loading of batches.
#include "exec/sorted_partitions.h"

#include "exec/rank_filter.h"
#include "vector/select.h"

enum { BATCH_BYTES = 1 << 20 };

typedef struct DividingOperator {
    Operator op;
    Evaluator *evaluator;
    Partitioner *partitioner;
    RankFilter *filter;
} DividingOperator;

static bool open_sink(Operator *op) {
    DividingOperator *self = (DividingOperator *)op;
    const SortedSlot *slot = (const SortedSlot *)op->slot;
    self->evaluator = operator_evaluator(op, plan_input(op->slot->plan)->outputs, slot->exprs);
    self->partitioner = partitioner_create(op, slot->types, slot->key_channels, slot->partition_count);
    if (slot->rank_limit && slot->key_count > slot->partition_count)
        self->filter = rank_filter_create(op->arena, slot->types, slot->partition_count,
                                          slot->orders[slot->partition_count], slot->rank_limit);
    return true;
}

static Step add_rows(Operator *op, const Page *in, UNUSED const Page **out) {
    DividingOperator *self = (DividingOperator *)op;
    const Page *page = evaluator_run(self->evaluator, in, op->scratch, op->err);
    TRY(page && (!self->filter || (page = rank_filter_apply(self->filter, page, op->scratch, op->err))));
    return partitioner_add(self->partitioner, page, op->scratch, op->err) ? STEP_DONE : STEP_FAILED;
}

static Step finish_sink(Operator *op, UNUSED const Page **out) {
    return partitioner_publish(((DividingOperator *)op)->partitioner, false,
                               &((SortedSlot *)op->slot)->partitioners)
               ? STEP_DONE
               : STEP_FAILED;
}

SortedSlot *compile_sorted_partitions(Compiler *compiler, Pipeline *reader, const Plan *plan, ExprList keys,
                                      uint32_t partition_count, const SortOrder *orders, ExprList wanted,
                                      uint32_t **channels) {
    static const OperatorOps ops = {.operator_bytes = sizeof(DividingOperator),
                                    .open = open_sink,
                                    .process = add_rows,
                                    .produce = finish_sink};
    Arena *arena = compiler_arena(compiler);
    SortedSlot *slot = compile_consumer(compiler, compiler_add_pipeline(compiler, reader), plan_input(plan),
                                        plan, &ops, sizeof *slot);
    ExprSet kept = expr_set_new(arena);
    slot->orders = ARENA_ARRAY(arena, SortOrder, keys.count);
    FOR_EACH (key, keys) {
        if (!expr_set_has(&kept, key))
            slot->orders[expr_set_add(&kept, key)] = orders[key_at];
        slot->partition_count = key_at < partition_count ? kept.list.count : slot->partition_count;
    }
    slot->key_count = kept.list.count;
    slot->key_channels = expr_set_positions(arena, &kept, kept.list);
    *channels = expr_set_positions(arena, &kept, wanted);
    slot->exprs = kept.list;
    slot->types = exprs_types(arena, kept.list);
    reader->is_parallel |=
        partition_count > 0 && (slot->slot.pipeline->is_parallel || slot->slot.pipeline->is_ordered);
    reader->is_ordered |= partition_count == 0;
    return slot;
}

// Clears same[i] for each row i, from one on, that differs from the row before it in these columns.
static void compare_neighbours(const RowBuffer *rows, uint32_t first_key, uint32_t end_key, uint8_t *same,
                               Arena *scratch) {
    for (uint32_t key = first_key; key < end_key; key++) {
        for (uint32_t row = 1; row < rows->row_count; row += PAGE_ROWS) {
            uint32_t count = MIN(PAGE_ROWS, rows->row_count - row);
            arena_reset(scratch);
            const uint8_t *equal =
                vector_compare(scratch, COMPARE_SAME, vector_slice(scratch, &rows->columns[key], row, count),
                               vector_slice(scratch, &rows->columns[key], row - 1, count))
                    ->values;
            for (uint32_t i = 0; i < count; i++)
                same[row + i] &= equal[i];
        }
    }
}

static bool find_boundaries(const SortedSlot *slot, SortedBatch *batch, Operator *op) {
    uint32_t count = batch->rows->row_count, peer_count = 0;
    uint8_t *same_partition = arena_try_alloc(op->scratch, 2 * (size_t)count, op->err);
    uint32_t *peer_starts = arena_try_alloc(batch->arena, 2 * (count + 1ull) * sizeof(uint32_t), op->err);
    TRY(same_partition && peer_starts);
    uint8_t *same_peers = same_partition + count;
    uint32_t *partition_peers = peer_starts + count + 1;
    Arena *scratch = arena_child(op->scratch);
    memset(same_partition, 1, count);
    same_partition[0] = false;
    compare_neighbours(batch->rows, 0, slot->partition_count, same_partition, scratch);
    compare_neighbours(batch->rows, slot->partition_count, slot->key_count,
                       memcpy(same_peers, same_partition, count), scratch);
    batch->partition_count = 0;
    for (uint32_t row = 0; row <= count; row++) {
        partition_peers[batch->partition_count] = peer_count;
        peer_starts[peer_count] = row;
        batch->partition_count += row < count && !same_partition[row];
        peer_count += row < count && !same_peers[row];
    }
    batch->peer_starts = peer_starts;
    batch->partition_peers = partition_peers;
    return true;
}

static bool sort_batch(const SortedSlot *slot, SortedBatch *batch, Operator *op) {
    RowBuffer *rows = batch->unsorted;
    const uint32_t *order =
        vectors_sort(op->scratch, rows->columns, slot->orders, slot->key_count, rows->row_count, op->err);
    TRY(order);
    uint32_t in_place = 0;
    while (in_place < rows->row_count && order[in_place] == in_place)
        in_place++;
    TRY(in_place == rows->row_count || row_buffer_reorder(rows, order, op->err));
    batch->rows = rows;
    return find_boundaries(slot, batch, op);
}

Step sorted_batch_next(SortedSlot *slot, SortedBatch *batch, Operator *op) {
    if (!batch->unsorted) {
        operator_begin_piece(op);
        arena_reset(batch->arena);
        batch->reader =
            (PartitionReader){.partitioners = slot->partitioners,
                              .range = partitions_claim(slot->partitioners, &slot->next_range, BATCH_BYTES)};
        if (batch->reader.range.first == PARTITION_COUNT)
            return STEP_DONE;
        batch->unsorted = row_buffer_in(batch->arena, slot->types);
        batch->unsorted->capacity = partitions_row_count(slot->partitioners, batch->reader.range);
    }
    const Page *page;
    TRY(partition_read(&batch->reader, op->scratch, &page, op->err));
    if (page)
        return row_buffer_append_page(batch->unsorted, page, op->scratch, op->err) ? STEP_MORE : STEP_FAILED;
    TRY(batch->unsorted->row_count == 0 || sort_batch(slot, batch, op));
    batch->unsorted = NULL;
    return STEP_MORE;
}

// exec/sorted_partitions.c: the sink, and the loading of batches.
#include "exec/sorted_partitions.h"

#include "exec/rank_filter.h"
#include "vector/select.h"

enum { BATCH_BYTES = 1 << 20 };

struct SortedPartitions {
    Sorting sorting; // what a batch's columns hold
    TypeList types;
    uint32_t partition_count, *key_channels;
    SortSlot *whole; // or else:
    Partitioners partitioners;
    atomic_uint next_range;
};

typedef struct DividingSlot {
    Slot slot;
    SortedPartitions *partitions;
} DividingSlot;

typedef struct DividingOperator {
    Operator op;
    Evaluator *evaluator;
    Partitioner *partitioner;
    RankFilter *filter;
} DividingOperator;

static bool open_sink(Operator *op) {
    DividingOperator *self = (DividingOperator *)op;
    const SortedPartitions *all = ((const DividingSlot *)op->slot)->partitions;
    int64_t rank_limit = op->slot->plan->window.rank_limit;
    self->evaluator = operator_evaluator(op, plan_input(op->slot->plan)->outputs, all->sorting.exprs);
    self->partitioner = partitioner_create(op, all->types, all->key_channels, all->partition_count);
    if (rank_limit && all->sorting.key_count > all->partition_count)
        self->filter = rank_filter_create(op->arena, all->types, all->partition_count,
                                          all->sorting.orders[all->partition_count], rank_limit);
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
                               &((DividingSlot *)op->slot)->partitions->partitioners)
               ? STEP_DONE
               : STEP_FAILED;
}

SortedPartitions *compile_sorted_partitions(Compiler *compiler, Pipeline *reader, const Plan *plan,
                                            ExprList wanted, uint32_t **channels) {
    static const OperatorOps ops = {.operator_bytes = sizeof(DividingOperator),
                                    .open = open_sink,
                                    .process = add_rows,
                                    .produce = finish_sink};
    Arena *arena = compiler_arena(compiler);
    SortedPartitions *all = ARENA_NEW(arena, SortedPartitions);
    ExprSet dividing = expr_set_of(arena, window_partition(plan));
    all->sorting = sorting_of(arena, window_keys(plan), plan->window.orders, wanted, channels);
    all->types = exprs_types(arena, all->sorting.exprs);
    all->partition_count = dividing.list.count;
    all->key_channels = expr_set_positions(arena, &dividing, dividing.list);
    const Plan *input = plan_input(plan);
    bool is_merged = input->kind == PLAN_RECEIVE && input->exchange->kind == EXCHANGE_MERGE;
    if (!all->partition_count && all->sorting.key_count && !plan->window.rank_limit && !is_merged) {
        all->whole = compile_sorted_runs(compiler, reader, plan, all->sorting);
        return all;
    }
    DividingSlot *slot = compile_consumer(compiler, compiler_add_pipeline(compiler, reader), plan_input(plan),
                                          plan, &ops, sizeof *slot);
    slot->partitions = all;
    reader->is_parallel |=
        all->partition_count && (slot->slot.pipeline->is_parallel || slot->slot.pipeline->is_ordered);
    reader->is_ordered |= all->partition_count == 0;
    return all;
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

static bool find_boundaries(const SortedPartitions *all, SortedBatch *batch, Operator *op) {
    uint32_t count = batch->rows->row_count, peer_count = 0;
    uint8_t *same_partition = arena_try_alloc(op->scratch, 2 * (size_t)count, op->err);
    uint32_t *peer_starts = arena_try_alloc(batch->arena, 2 * (count + 1ull) * sizeof(uint32_t), op->err);
    TRY(same_partition && peer_starts);
    uint8_t *same_peers = same_partition + count;
    uint32_t *partition_peers = peer_starts + count + 1;
    Arena *scratch = arena_child(op->scratch);
    memset(same_partition, 1, count);
    same_partition[0] = false;
    compare_neighbours(batch->rows, 0, all->partition_count, same_partition, scratch);
    compare_neighbours(batch->rows, all->partition_count, all->sorting.key_count,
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

// False if none is left.
static bool claim_batch(SortedPartitions *all, SortedBatch *batch) {
    PartitionRange range = partitions_claim(all->partitioners, &all->next_range, BATCH_BYTES);
    TRY(range.first < PARTITION_COUNT);
    batch->reader = (PartitionReader){.partitioners = all->partitioners, .range = range};
    RowBuffer *rows = batch->unsorted = row_buffer_in(batch->arena, all->types);
    rows->capacity = all->whole ? (uint32_t)MIN(sorted_runs_row_count(all->whole), INT32_MAX)
                                : partitions_row_count(all->partitioners, range);
    rows->borrows_strings = all->whole && sorted_runs_keep_strings(all->whole);
    return true;
}

Step sorted_batch_next(SortedPartitions *all, SortedBatch *batch, Operator *op) {
    if (!batch->unsorted) {
        operator_begin_piece(op);
        arena_reset(batch->arena);
        if (!claim_batch(all, batch))
            return STEP_DONE;
    }
    RowBuffer *rows = batch->unsorted;
    const Page *page = NULL;
    Step step = all->whole ? sorted_runs_read(all->whole, op, &page)
                : partition_read(&batch->reader, op->scratch, &page, op->err) ? STEP_DONE
                                                                              : STEP_FAILED;
    TRY(step && (!page || row_buffer_append_page(rows, page, op->scratch, op->err)));
    if (page || step == STEP_MORE)
        return STEP_MORE;
    batch->unsorted = NULL;
    if (rows->row_count == 0)
        return STEP_MORE;
    TRY(all->whole || row_buffer_sort(rows, all->sorting.orders, all->sorting.key_count, op->err));
    batch->rows = rows;
    return find_boundaries(all, batch, op) ? STEP_MORE : STEP_FAILED;
}

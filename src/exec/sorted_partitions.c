// exec/sorted_partitions.c: the sink that divides the rows.
#include "exec/sorted_partitions.h"

#include "exec/rank_filter.h"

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
    TRY(page && (!self->filter || (page = rank_filter_apply(self->filter, page, op))));
    return partitioner_add(self->partitioner, page, op->scratch, op->err) ? STEP_DONE : STEP_FAILED;
}

static Step finish_sink(Operator *op, UNUSED const Page **out) {
    return partitioner_publish(((DividingOperator *)op)->partitioner, false,
                               &((DividingSlot *)op->slot)->partitions->partitioners)
               ? STEP_DONE
               : STEP_FAILED;
}

SortedPartitions *compile_sorted_partitions(Compiler *compiler, Pipeline *reader, const Plan *plan,
                                            ExprList wanted, bool finds_peers, uint32_t **channels) {
    static const OperatorOps ops = {.operator_bytes = sizeof(DividingOperator),
                                    .open = open_sink,
                                    .process = add_rows,
                                    .produce = finish_sink};
    Arena *arena = compiler_arena(compiler);
    SortedPartitions *all = ARENA_NEW(arena, SortedPartitions);
    ExprSet dividing = expr_set_of(arena, window_partition(plan));
    ExprSet kept = expr_set_new(arena);
    *channels = expr_set_positions(arena, &kept, wanted);
    all->sorting =
        sorting_of(arena, window_keys(plan), plan->window.orders, kept.list, &all->wanted_channels);
    all->wanted_types = exprs_types(arena, kept.list);
    all->types = exprs_types(arena, all->sorting.exprs);
    all->partition_count = dividing.list.count;
    all->peer_key_count = finds_peers ? all->sorting.key_count : all->partition_count;
    all->key_channels = expr_set_positions(arena, &dividing, dividing.list);
    const Plan *input = plan_input(plan);
    bool is_merged = input->kind == PLAN_RECEIVE && input->exchange->kind == EXCHANGE_MERGE;
    if (!all->partition_count && all->sorting.key_count && !plan->window.rank_limit && !is_merged) {
        all->whole = compile_sorter(compiler, reader, plan, all->sorting);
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

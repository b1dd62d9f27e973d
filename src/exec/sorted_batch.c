// exec/sorted_batch.c: loads batches of sorted partitions, and finds where their keys change.
#include "exec/sorted_partitions.h"
#include "vector/select.h"

enum { BATCH_BYTES = 1 << 20 };

typedef enum LoadStage {
    STAGE_CLAIMING,
    STAGE_GATHERING, // a piece that is sorted where it lies
    STAGE_SORTING,   // one that is too large for that, into runs
    STAGE_MERGING,
    STAGE_COPYING, // rows that come in order; the keys are not kept unless they are wanted
    STAGE_ENDED
} LoadStage;

typedef struct BatchLoader {
    SortedPartitions *all;
    Operator *op;
    SortedBatch *batch;
    LoadStage stage;
    PartitionWalk *walk;
    RowBuffer *rows, *last_keys;
    uint32_t row_count, peer_count; // whose boundaries have been found
    Arena *sorter_arena;
    Sorter *sorter; // NULL if there are no keys
    RunWriter *writer;
    uint32_t next_job, job_count;
} BatchLoader;

void sorted_batch_open(SortedBatch *batch, SortedPartitions *all, Operator *op) {
    *batch = (SortedBatch){.arena = slot_holding_arena(op->slot, op->arena),
                           .loader = ARENA_NEW(op->arena, BatchLoader)};
    *batch->loader = (BatchLoader){
        .all = all,
        .op = op,
        .batch = batch,
        .walk = partition_walk_create(op, &all->partitioners, NULL, &all->next_range, BATCH_BYTES),
        .last_keys = row_buffer_in(op->arena, (TypeList){all->types.items, all->peer_key_count, 0}),
        .sorter_arena = arena_child(op->arena)};
}

// Clears same[i] for each row i that differs from the row before it in these columns.
static void compare_neighbours(const BatchLoader *loader, const Page *page, uint32_t first_key,
                               uint32_t end_key, uint8_t *restrict same, Arena *scratch) {
    uint32_t count = page->row_count - 1;
    for (uint32_t key = first_key; key < end_key; key++) {
        const Vector *column = page->columns[key];
        const uint8_t *equal = vector_compare(scratch, COMPARE_SAME, vector_slice(scratch, column, 1, count),
                                              vector_slice(scratch, column, 0, count))
                                   ->values;
        for (size_t i = 0; i < count; i++)
            same[i + 1] &= equal[i];
        same[0] = same[0] &&
                  *(const uint8_t *)vector_compare(scratch, COMPARE_SAME, vector_slice(scratch, column, 0, 1),
                                                   &loader->last_keys->columns[key])
                       ->values;
    }
}

// The page has the sorting's columns, and follows those before it.
static bool note_boundaries(BatchLoader *loader, const Page *page, Arena *scratch) {
    const SortedPartitions *all = loader->all;
    SortedBatch *batch = loader->batch;
    uint32_t count = page->row_count;
    uint8_t *same_partition = memset(arena_alloc_raw(scratch, count), 1, count);
    same_partition[0] = loader->row_count > 0;
    compare_neighbours(loader, page, 0, all->partition_count, same_partition, scratch);
    uint8_t *same_peers = arena_copy(scratch, same_partition, count);
    compare_neighbours(loader, page, all->partition_count, all->peer_key_count, same_peers, scratch);
    uint32_t *partition_peers = batch->partition_peers, *peer_starts = batch->peer_starts,
             partition_count = batch->partition_count, peer_count = loader->peer_count,
             first = loader->row_count;
    for (uint32_t i = 0; i < count; i++) {
        partition_peers[partition_count] = peer_count;
        peer_starts[peer_count] = first + i;
        partition_count += !same_partition[i];
        peer_count += !same_peers[i];
    }
    partition_peers[batch->partition_count = partition_count] = loader->peer_count = peer_count;
    peer_starts[peer_count] = loader->row_count = first + count;
    row_buffer_clear(loader->last_keys);
    return row_buffer_append(loader->last_keys, (const Vector *const *)page->columns,
                             (Rows){&(uint32_t){count - 1}, 1}, scratch, loader->op->err);
}

static bool begin_batch(BatchLoader *loader, uint64_t row_count, bool is_copied) {
    const SortedPartitions *all = loader->all;
    SortedBatch *batch = loader->batch;
    Error *err = loader->op->err;
    TRY(row_count < INT32_MAX || fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES,
                                           "A partition of a window cannot have more than 2 billion rows"));
    holding_arena_expect_paging(batch->arena, is_copied);
    loader->rows = row_buffer_in(batch->arena, is_copied ? all->wanted_types : all->types);
    loader->rows->capacity = (uint32_t)row_count;
    loader->row_count = loader->peer_count = batch->partition_count = 0;
    size_t most_partitions = all->partition_count ? row_count : 1,
           most_peers = all->peer_key_count ? row_count : 1;
    return (batch->peer_starts = arena_try_alloc(batch->arena, (most_peers + 1) * sizeof(uint32_t), err)) &&
           (batch->partition_peers =
                arena_try_alloc(batch->arena, (most_partitions + 1) * sizeof(uint32_t), err));
}

static Step claim(BatchLoader *loader) {
    SortedPartitions *all = loader->all;
    arena_reset(loader->batch->arena);
    if (all->whole) {
        TRY(begin_batch(loader, sorter_row_count(loader->sorter = all->whole), true));
        loader->rows->borrows_strings = sorter_keeps_strings(all->whole);
        loader->stage = STAGE_COPYING;
        return STEP_MORE;
    }
    Piece piece;
    Step step = partition_walk_advance(loader->walk, &piece);
    if (!piece.is_ready || piece.row_count == 0)
        return step;
    loader->stage = !all->sorting.key_count ? STAGE_COPYING
                    : piece.is_large        ? STAGE_SORTING
                                            : STAGE_GATHERING;
    if (loader->stage != STAGE_SORTING)
        return begin_batch(loader, piece.row_count, loader->stage == STAGE_COPYING) ? STEP_MORE : STEP_FAILED;
    loader->sorter = sorter_create(loader->sorter_arena, all->sorting, NULL);
    loader->writer = run_writer_create(loader->sorter, loader->op, loader->sorter_arena);
    return STEP_MORE;
}

static bool sort_in_place(BatchLoader *loader) {
    const SortedPartitions *all = loader->all;
    RowBuffer *rows = loader->rows;
    Arena *arena = loader->batch->arena, *scratch = arena_child(loader->op->scratch);
    TRY(row_buffer_sort(rows, all->sorting.orders, all->sorting.key_count, loader->op->err));
    for (uint32_t row = 0; row < rows->row_count; row += PAGE_ROWS, arena_reset(scratch))
        TRY(note_boundaries(loader, row_buffer_page(scratch, rows, row, PAGE_ROWS), scratch));
    RowBuffer *view = ARENA_NEW(arena, RowBuffer);
    *view = (RowBuffer){all->wanted_types, rows->row_count,
                        .columns = ARENA_RAW(arena, Vector, all->wanted_types.count)};
    for (uint32_t i = 0; i < view->types.count; i++)
        view->columns[i] = rows->columns[all->wanted_channels[i]];
    loader->batch->rows = view;
    loader->stage = STAGE_CLAIMING;
    return true;
}

static bool gather(BatchLoader *loader) {
    Operator *op = loader->op;
    const Page *page;
    TRY(partition_walk_read(loader->walk, op->scratch, &page));
    return page ? row_buffer_append_page(loader->rows, page, op->scratch, op->err) : sort_in_place(loader);
}

static bool make_runs(BatchLoader *loader) {
    const Page *page;
    TRY(partition_walk_read(loader->walk, loader->op->scratch, &page));
    loader->stage = page ? STAGE_SORTING : STAGE_MERGING;
    return page ? run_writer_add(loader->writer, page) : run_writer_finish(loader->writer);
}

static bool merge_runs(BatchLoader *loader) {
    if (loader->next_job < loader->job_count)
        return sorter_run_job(loader->writer, loader->next_job++);
    loader->next_job = 0;
    TRY(sorter_next_phase(loader->writer, &loader->job_count));
    loader->stage = loader->job_count ? STAGE_MERGING : STAGE_COPYING;
    return loader->job_count || begin_batch(loader, sorter_row_count(loader->sorter), true);
}

static Step copy(BatchLoader *loader) {
    const SortedPartitions *all = loader->all;
    Operator *op = loader->op;
    const Page *page = NULL;
    Step step = loader->sorter ? sorter_read(loader->sorter, op, &page)
                : partition_walk_read(loader->walk, op->scratch, &page) ? STEP_DONE
                                                                        : STEP_FAILED;
    if (step != STEP_FAILED && page)
        return note_boundaries(loader, page, op->scratch) &&
                       row_buffer_append_page(
                           loader->rows,
                           page_pick(op->scratch, page, all->wanted_channels, all->wanted_types.count),
                           op->scratch, op->err)
                   ? STEP_MORE
                   : STEP_FAILED;
    if (step != STEP_DONE)
        return step;
    arena_empty(loader->sorter_arena);
    loader->batch->rows = loader->row_count ? loader->rows : NULL;
    loader->stage = all->whole ? STAGE_ENDED : STAGE_CLAIMING;
    return STEP_MORE;
}

Step sorted_batch_next(SortedBatch *batch) {
    BatchLoader *loader = batch->loader;
    batch->rows = NULL;
    switch (loader->stage) {
    case STAGE_CLAIMING: return claim(loader);
    case STAGE_GATHERING: TRY(gather(loader)); break;
    case STAGE_SORTING: TRY(make_runs(loader)); break;
    case STAGE_MERGING: TRY(merge_runs(loader)); break;
    case STAGE_COPYING: return copy(loader);
    case STAGE_ENDED: return STEP_DONE;
    }
    return STEP_MORE;
}

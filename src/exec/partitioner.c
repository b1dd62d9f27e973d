// exec/partitioner.c: partitioned runs in memory, and partitions on disk.
#include "exec/partitioner.h"

enum { BATCH_ROWS = 128 << 10, BATCH_BYTES = 4 << 20 };

typedef struct Run {
    RowBuffer *rows;
    uint32_t starts[PARTITION_COUNT + 1];
} Run;

struct Partitioner {
    Operator *op;
    const uint32_t *key_channels;
    uint32_t key_count;
    RowBuffer *batch;
    Arena *scratch;
    LIST(Run) runs;
    size_t run_bytes, partition_bytes[PARTITION_COUNT], partition_rows[PARTITION_COUNT];
    SpillFile *file;
    SpilledPages *spilled; // by partition
};

static void release_runs(void *object) {
    Partitioner *partitioner = object;
    for (; partitioner->runs.count; partitioner->runs.count--)
        row_buffer_destroy(partitioner->runs.items[partitioner->runs.count - 1].rows);
    partitioner->run_bytes = 0;
}

static void release_batch(void *object) { row_buffer_destroy(((Partitioner *)object)->batch); }

Partitioner *partitioner_create(Operator *op, TypeList types, const uint32_t *key_channels,
                                uint32_t key_count) {
    Partitioner *partitioner = ARENA_NEW(op->arena, Partitioner);
    *partitioner = (Partitioner){.op = op,
                                 .key_channels = key_channels,
                                 .key_count = key_count,
                                 .batch = row_buffer_create(&op->slot->budget, types),
                                 .scratch = arena_child(op->arena)};
    arena_defer(op->arena, release_runs, partitioner);
    arena_defer(op->arena, release_batch, partitioner);
    return partitioner;
}

static void find_partitions(Partitioner *partitioner, uint8_t *partitions, uint32_t *counts) {
    const RowBuffer *batch = partitioner->batch;
    for (uint32_t first = 0; first < batch->row_count; first += PAGE_ROWS) {
        uint32_t count = MIN(PAGE_ROWS, batch->row_count - first);
        arena_reset(partitioner->scratch);
        const Vector **keys = ARENA_RAW(partitioner->scratch, const Vector *, partitioner->key_count);
        for (uint32_t i = 0; i < partitioner->key_count; i++)
            keys[i] = vector_slice(partitioner->scratch, &batch->columns[partitioner->key_channels[i]], first,
                                   count);
        const uint64_t *hashes = vectors_hash(partitioner->scratch, keys, partitioner->key_count, count);
        for (uint32_t i = 0; i < count; i++)
            counts[partitions[first + i] = (uint8_t)(hashes[i] >> (64 - PARTITION_BITS))]++;
    }
}

static bool close_batch(Partitioner *partitioner, Error *err) {
    RowBuffer *batch = partitioner->batch;
    if (batch->row_count == 0)
        return true;
    Block block = {0};
    TRY(block_reserve(&block, &partitioner->op->slot->budget, batch->row_count * (sizeof(uint32_t) + 1),
                      err));
    uint32_t *order = block.data, cursors[PARTITION_COUNT] = {0};
    uint8_t *partitions = (uint8_t *)(order + batch->row_count);
    find_partitions(partitioner, partitions, cursors);
    Run run = {0};
    for (uint32_t i = 0; i < PARTITION_COUNT; i++) {
        run.starts[i + 1] = run.starts[i] + cursors[i];
        partitioner->partition_rows[i] += cursors[i];
        cursors[i] = run.starts[i];
    }
    for (uint32_t row = 0, count = batch->row_count; row < count; row++)
        order[cursors[partitions[row]]++] = row;
    run.rows = row_buffer_gather(batch, (Rows){order, batch->row_count}, err);
    block_free(&block);
    TRY(run.rows);
    LIST_PUSH(partitioner->op->arena, &partitioner->runs, run);
    size_t size_bytes = row_buffer_size_bytes(run.rows);
    partitioner->run_bytes += size_bytes;
    for (uint32_t i = 0; i < PARTITION_COUNT; i++)
        partitioner->partition_bytes[i] +=
            (size_bytes / batch->row_count + 1) * (run.starts[i + 1] - run.starts[i]);
    row_buffer_clear(batch);
    return true;
}

// Writes the batch, which holds rows of one partition.
static bool write_batch(Partitioner *partitioner, uint32_t partition, Error *err) {
    SpilledPage spilled;
    if (partitioner->batch->row_count == 0)
        return true;
    TRY(spill_write(partitioner->file,
                    row_buffer_page(partitioner->scratch, partitioner->batch, 0, PAGE_ROWS), &spilled, err));
    LIST_PUSH(partitioner->op->arena, &partitioner->spilled[partition], spilled);
    row_buffer_clear(partitioner->batch);
    return true;
}

static bool spill_partition(Partitioner *partitioner, uint32_t partition, Error *err) {
    RowBuffer *batch = partitioner->batch;
    for (const Run *run = partitioner->runs.items; run < partitioner->runs.items + partitioner->runs.count;
         run++) {
        for (uint32_t row = run->starts[partition]; row < run->starts[partition + 1];) {
            arena_reset(partitioner->scratch);
            const Page *page =
                row_buffer_page(partitioner->scratch, run->rows, row,
                                MIN(run->starts[partition + 1] - row, PAGE_ROWS - batch->row_count));
            row += page->row_count;
            TRY(row_buffer_append_page(batch, page, partitioner->scratch, err));
            TRY(batch->row_count < PAGE_ROWS || write_batch(partitioner, partition, err));
        }
    }
    return write_batch(partitioner, partition, err);
}

// The batch is empty.
static bool spill_runs(Partitioner *partitioner, Error *err) {
    if (!partitioner->file) {
        partitioner->file = spill_file_create(partitioner->op, partitioner->op->arena);
        partitioner->spilled =
            arena_alloc(partitioner->op->arena, PARTITION_COUNT * sizeof *partitioner->spilled);
    }
    for (uint32_t i = 0; i < PARTITION_COUNT && partitioner->runs.count; i++)
        TRY(spill_partition(partitioner, i, err));
    release_runs(partitioner);
    return true;
}

static bool spill_if_short(Partitioner *partitioner, Error *err) {
    return !operator_should_spill(partitioner->op, partitioner->run_bytes, 0) || spill_runs(partitioner, err);
}

bool partitioner_add(Partitioner *partitioner, const Page *page, Arena *scratch, Error *err) {
    RowBuffer *batch = partitioner->batch;
    TRY(row_buffer_append_page(batch, page, scratch, err));
    if (batch->row_count + PAGE_ROWS <= BATCH_ROWS && row_buffer_size_bytes(batch) < BATCH_BYTES)
        return true;
    return close_batch(partitioner, err) && spill_if_short(partitioner, err);
}

bool partitioner_publish(Partitioner *partitioner, bool spill_all, Partitioners *list) {
    Slot *slot = partitioner->op->slot;
    Error *err = partitioner->op->err;
    TRY(close_batch(partitioner, err) &&
        (spill_all || partitioner->file ? spill_runs(partitioner, err) : spill_if_short(partitioner, err)));
    row_buffer_keep_only_strings(partitioner->batch);
    pthread_mutex_lock(&slot->lock);
    LIST_PUSH(slot->arena, list, partitioner);
    pthread_mutex_unlock(&slot->lock);
    return true;
}

PartitionRange partitions_claim(Partitioners partitioners, atomic_uint *next, size_t bytes) {
    PartitionRange range = {.first = atomic_load(next)};
    do {
        size_t total = 0;
        for (range.end = range.first; range.end < PARTITION_COUNT; range.end++) {
            FOR_EACH (partitioner, partitioners)
                total += partitioner->partition_bytes[range.end];
            if (total > bytes && range.end > range.first)
                break;
        }
    } while (!atomic_compare_exchange_weak(next, &range.first, range.end));
    return range;
}

uint32_t partitions_row_count(Partitioners partitioners, PartitionRange range) {
    size_t total = 0;
    FOR_EACH (partitioner, partitioners)
        for (uint32_t i = range.first; i < range.end; i++)
            total += partitioner->partition_rows[i];
    return (uint32_t)MIN(total, INT32_MAX);
}

bool partition_read(PartitionReader *reader, Arena *arena, const Page **page, Error *err) {
    PartitionRange range = reader->range;
    for (*page = NULL; reader->partitioner < reader->partitioners.count;
         *reader = (PartitionReader){reader->partitioners, range, .partitioner = reader->partitioner + 1}) {
        const Partitioner *partitioner = reader->partitioners.items[reader->partitioner];
        for (; reader->run < partitioner->runs.count; reader->run++, reader->row = 0) {
            const Run *run = &partitioner->runs.items[reader->run];
            uint32_t row = run->starts[range.first] + reader->row;
            if (row < run->starts[range.end]) {
                *page = row_buffer_page(arena, run->rows, row, run->starts[range.end] - row);
                reader->row += (*page)->row_count;
                return true;
            }
        }
        for (; partitioner->file && range.first + reader->spilled_partition < range.end;
             reader->spilled_partition++, reader->spilled_page = 0) {
            uint32_t partition = range.first + reader->spilled_partition;
            if (reader->spilled_page < partitioner->spilled[partition].count)
                return (*page = spill_read(partitioner->spilled[partition].items[reader->spilled_page++],
                                           partitioner->batch->types, arena, err));
        }
    }
    return true;
}

// exec/partitioner.c: partitioned runs in memory, and partitions on disk.
#include "exec/partitioner.h"

enum {
    BATCH_ROWS = 63 * PAGE_ROWS, // with their padding, two columns of words fill a chunk of the pool

    MOST_BATCH_BYTES = 4 << 20,
    LEAST_BATCH_BYTES = 512 << 10,
    SPILLED_RUN_BYTES = 16 << 20
};

typedef struct Run {
    RowBuffer *rows;
    uint32_t starts[PARTITION_COUNT + 1];
} Run;

struct Partitioner {
    Operator *op;
    Arena *arena, *scratch;
    const uint32_t *key_channels;
    uint32_t key_count, shift;
    RowBuffer *batch;
    size_t batch_bytes;
    KeySummary *keys;
    LIST(Run) runs;
    size_t run_bytes, partition_bytes[PARTITION_COUNT], partition_rows[PARTITION_COUNT];
    SpillFile *file;
    LIST(const uint64_t *) spilled_runs; // where in the file each partition starts, and the last ends
};

static void release_runs(void *object) {
    Partitioner *partitioner = object;
    for (; partitioner->runs.count; partitioner->runs.count--)
        row_buffer_destroy(partitioner->runs.items[partitioner->runs.count - 1].rows);
    partitioner->run_bytes = 0;
}

static Partitioner *create(Operator *op, Arena *arena, TypeList types, const uint32_t *key_channels,
                           uint32_t key_count, uint32_t shift) {
    size_t share_bytes = budget_limit(slot_budget(op->slot)) / 24 / op->slot->pipeline->driver_count;
    Partitioner *partitioner = ARENA_NEW(arena, Partitioner);
    *partitioner = (Partitioner){.op = op,
                                 .arena = arena,
                                 .scratch = arena_child(arena),
                                 .key_channels = key_channels,
                                 .key_count = key_count,
                                 .shift = shift,
                                 .batch = row_buffer_in(arena, types),
                                 .batch_bytes = MAX(MIN(share_bytes, MOST_BATCH_BYTES), LEAST_BATCH_BYTES),
                                 .keys = ARENA_ARRAY(arena, KeySummary, key_count)};
    arena_defer(arena, release_runs, partitioner);
    return partitioner;
}

Partitioner *partitioner_create(Operator *op, TypeList types, const uint32_t *key_channels,
                                uint32_t key_count) {
    return create(op, op->arena, types, key_channels, key_count, 64 - PARTITION_BITS);
}

Partitioner *partitioner_create_finer(Operator *op, Arena *arena, const Partitioner *parent) {
    return create(op, arena, parent->batch->types, parent->key_channels, parent->key_count,
                  parent->shift - PARTITION_BITS);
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
        for (uint32_t i = 0, shift = partitioner->shift; i < count; i++)
            counts[partitions[first + i] = (uint8_t)(hashes[i] >> shift)]++;
    }
}

static bool close_batch(Partitioner *partitioner, Error *err) {
    RowBuffer *batch = partitioner->batch;
    if (batch->row_count == 0)
        return true;
    Block block = {0};
    TRY(block_reserve(&block, arena_budget(partitioner->arena), batch->row_count * (sizeof(uint32_t) + 1),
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
    LIST_PUSH(partitioner->arena, &partitioner->runs, run);
    for (uint32_t i = 0; i < partitioner->key_count; i++)
        key_summary_add(&partitioner->keys[i], key_summary_of(&batch->columns[partitioner->key_channels[i]]));
    size_t size_bytes = row_buffer_size_bytes(run.rows);
    partitioner->run_bytes += size_bytes;
    for (uint32_t i = 0; i < PARTITION_COUNT; i++)
        partitioner->partition_bytes[i] +=
            (size_bytes / batch->row_count + 1) * (run.starts[i + 1] - run.starts[i]);
    row_buffer_clear(batch);
    return true;
}

static bool spill_partition(Partitioner *partitioner, uint32_t partition, Error *err) {
    for (const Run *run = partitioner->runs.items; run < partitioner->runs.items + partitioner->runs.count;
         run++) {
        for (uint32_t row = run->starts[partition], end = run->starts[partition + 1]; row < end;
             row += PAGE_ROWS) {
            arena_reset(partitioner->scratch);
            TRY(spill_write(partitioner->file,
                            row_buffer_page(partitioner->scratch, run->rows, row, end - row), NULL, err));
        }
    }
    return true;
}

// The runs become one on disk, so that a partition is read in long pieces.
static bool spill_runs(Partitioner *partitioner, Error *err) {
    if (partitioner->runs.count == 0)
        return true;
    if (!partitioner->file)
        partitioner->file = spill_file_create(partitioner->op, partitioner->arena);
    uint64_t *starts = ARENA_RAW(partitioner->arena, uint64_t, PARTITION_COUNT + 1);
    starts[0] = spill_file_size(partitioner->file);
    for (uint32_t i = 0; i < PARTITION_COUNT; i++) {
        TRY(spill_partition(partitioner, i, err));
        starts[i + 1] = spill_file_size(partitioner->file);
    }
    LIST_PUSH(partitioner->arena, &partitioner->spilled_runs, starts);
    release_runs(partitioner);
    return spill_flush(partitioner->file, err);
}

// Once some runs are on disk, all will be, and they are best written while they are in the cache.
static bool spill_if_short(Partitioner *partitioner, Error *err) {
    bool is_due = (partitioner->file && partitioner->run_bytes >= SPILLED_RUN_BYTES) ||
                  operator_should_spill(partitioner->op, partitioner->run_bytes, 0);
    return !is_due || spill_runs(partitioner, err);
}

bool partitioner_add(Partitioner *partitioner, const Page *page, Arena *scratch, Error *err) {
    RowBuffer *batch = partitioner->batch;
    TRY(row_buffer_append_page(batch, page, scratch, err));
    if (batch->row_count + PAGE_ROWS <= BATCH_ROWS && row_buffer_size_bytes(batch) < partitioner->batch_bytes)
        return true;
    return close_batch(partitioner, err) && spill_if_short(partitioner, err);
}

bool partitioner_finish(Partitioner *partitioner, bool spill_all) {
    Error *err = partitioner->op->err;
    TRY(close_batch(partitioner, err));
    row_buffer_keep_only_strings(partitioner->batch);
    arena_empty(partitioner->batch->strings);
    return spill_all || partitioner->file ? spill_runs(partitioner, err) : spill_if_short(partitioner, err);
}

bool partitioner_publish(Partitioner *partitioner, bool spill_all, Partitioners *list) {
    Slot *slot = partitioner->op->slot;
    TRY(partitioner_finish(partitioner, spill_all));
    pthread_mutex_lock(&slot->lock);
    LIST_PUSH(slot->arena, list, partitioner);
    pthread_mutex_unlock(&slot->lock);
    return true;
}

bool partitions_have_keys(Partitioners partitioners) { return partitioners.items[0]->key_count > 0; }

size_t partitions_size_bytes(Partitioners partitioners, PartitionRange range) {
    size_t total = 0;
    FOR_EACH (partitioner, partitioners)
        for (uint32_t i = range.first; i < range.end; i++)
            total += partitioner->partition_bytes[i];
    return total;
}

uint64_t partitions_row_count(Partitioners partitioners, PartitionRange range) {
    uint64_t total = 0;
    FOR_EACH (partitioner, partitioners)
        for (uint32_t i = range.first; i < range.end; i++)
            total += partitioner->partition_rows[i];
    return total;
}

KeySummary partitions_summarize(Partitioners partitioners, uint32_t key) {
    KeySummary summary = {0};
    FOR_EACH (partitioner, partitioners)
        key_summary_add(&summary, partitioner->keys[key]);
    return summary;
}

PartitionRange partitions_claim(Partitioners partitioners, atomic_uint *next, size_t bytes) {
    PartitionRange range = {.first = atomic_load(next)};
    do {
        size_t total = 0;
        for (range.end = range.first; range.end < PARTITION_COUNT; range.end++) {
            total += partitions_size_bytes(partitioners, (PartitionRange){range.end, range.end + 1});
            if (total > bytes && range.end > range.first)
                break;
        }
    } while (!atomic_compare_exchange_weak(next, &range.first, range.end));
    return range;
}

static bool read_spilled(PartitionReader *reader, const Partitioner *partitioner, Arena *arena,
                         const Page **page, Error *err) {
    while (!reader->disk.unread.size_bytes && reader->spilled_run < partitioner->spilled_runs.count) {
        const uint64_t *starts = partitioner->spilled_runs.items[reader->spilled_run++];
        uint64_t offset = starts[reader->range.first];
        reader->disk = (SpillReader){{partitioner->file, offset, starts[reader->range.end] - offset},
                                     .buffer = reader->disk.buffer};
    }
    return spill_read_next(&reader->disk, partitioner->batch->types, arena, page, err);
}

static const Page *read_kept(PartitionReader *reader, const Partitioner *partitioner, Arena *arena) {
    for (; reader->run < partitioner->runs.count; reader->run++, reader->row = 0) {
        const Run *run = &partitioner->runs.items[reader->run];
        uint32_t row = run->starts[reader->range.first] + reader->row, end = run->starts[reader->range.end];
        if (row < end) {
            reader->row += MIN(end - row, PAGE_ROWS);
            return row_buffer_page(arena, run->rows, row, end - row);
        }
    }
    return NULL;
}

bool partition_read(PartitionReader *reader, Arena *arena, const Page **page, Error *err) {
    for (*page = NULL; reader->partitioner < reader->partitioners.count; reader->partitioner++) {
        const Partitioner *partitioner = reader->partitioners.items[reader->partitioner];
        TRY(read_spilled(reader, partitioner, arena, page, err));
        if (*page || (*page = read_kept(reader, partitioner, arena)))
            break;
        reader->spilled_run = reader->run = 0;
    }
    return true;
}

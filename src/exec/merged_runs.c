// exec/merged_runs.c: merges sorted runs in batches.
// The runs' pages are put in order of their first rows and dealt into batches. A batch, with what is left of
// the pages before it, holds all rows of one range of keys, so batches are merged independently: by any
// driver, a few ahead of the one that is being read. If a page of every run is too much for memory, passes
// first merge groups of runs into longer ones on disk.
#include "exec/sorter_state.h"

enum {
    LEAST_BATCH_PAGES = 28, // two columns of strings then fit in a chunk of the pool
    LEAST_MERGED_RUNS = 4
};

typedef struct RunPage {
    const Run *run;
    uint32_t run_number, index;
} RunPage;

typedef struct Merge {
    Runs runs;
    RunPage *pages;
    uint32_t page_count, page_rows; // the second on average
} Merge;

typedef struct Batch {
    const Merge *merge;
    uint32_t first, end; // of the merge's pages
    RowBuffer *rows;     // from when it is merged until it has been read or spilled
    atomic_bool is_merged;
    Run *spilled;
} Batch;

static bool append_keys(RowBuffer *keys, const RowBuffer *more, Operator *op) {
    for (uint32_t i = 0; i < more->row_count; i += PAGE_ROWS)
        TRY(row_buffer_append_page(keys, row_buffer_page(op->scratch, more, i, PAGE_ROWS), op->scratch,
                                   op->err));
    return true;
}

static const Merge *plan_merge(Sorter *sorter, Runs runs, Operator *op) {
    RowBuffer *first_rows = row_buffer_in(op->scratch, sorter->key_types);
    LIST(RunPage) pages = {0};
    uint64_t row_count = 0;
    FOR_EACH (run, runs) {
        row_count += run->row_count;
        for (uint32_t i = 0; i < run->first_rows->row_count; i++)
            LIST_PUSH(op->scratch, &pages, (RunPage){run, run_at, i});
        TRY(append_keys(first_rows, run->first_rows, op));
    }
    const uint32_t *order = vectors_sort(op->scratch, first_rows->columns, sorter->sorting.orders,
                                         sorter->key_types.count, pages.count, op->err);
    TRY(order);
    Merge *merge = ARENA_NEW(sorter->pass_arena, Merge);
    *merge = (Merge){runs, ARENA_RAW(sorter->pass_arena, RunPage, pages.count), pages.count,
                     (uint32_t)(row_count / pages.count)};
    for (uint32_t i = 0; i < pages.count; i++)
        merge->pages[i] = pages.items[order[i]];
    return merge;
}

static void release_batch(void *batch) { row_buffer_destroy(((Batch *)batch)->rows); }

// A batch reads a page of each run twice, so on disk it takes more pages if there is room for them.
static bool add_batches(Sorter *sorter, Runs runs, uint32_t most_pages, Operator *op) {
    const Merge *merge = plan_merge(sorter, runs, op);
    TRY(merge);
    uint32_t size = MIN(MAX(LEAST_BATCH_PAGES, runs.count * (sorter->has_spilled ? 4 : 1)), most_pages);
    for (uint32_t page = 0; page < merge->page_count; page += size) {
        Batch *batch = ARENA_NEW(sorter->pass_arena, Batch);
        *batch = (Batch){merge, page, .end = MIN(page + size, merge->page_count)};
        arena_defer(sorter->pass_arena, release_batch, batch);
        LIST_PUSH(sorter->pass_arena, &sorter->batches, batch);
    }
    return true;
}

// How many runs can be merged at once, and how many pages more a batch can take.
static uint32_t fitting_pages(const Sorter *sorter, const Operator *op) {
    size_t size_bytes = 1, page_count = 1;
    FOR_EACH (run, sorter->runs) {
        page_count += run->spilled.count;
        FOR_EACH (page, run->spilled)
            size_bytes += page.size_bytes;
    }
    size_t fitting = operator_allowance(op) / (size_bytes / page_count + 1) / 2;
    return sorter->has_spilled ? (uint32_t)MIN(MAX(fitting, LEAST_MERGED_RUNS), INT32_MAX) : INT32_MAX;
}

// A batch from disk is as large as one driver may take on. The first rows lie in the first batches.
static uint32_t fitting_batches(const Sorter *sorter, const Operator *op) {
    uint32_t count = MIN(sorter->writers.count * (sorter->has_spilled ? 1 : 2), sorter->batches.count);
    size_t held_bytes = slot_budget(op->slot)->used_bytes;
    bool is_mostly_read = (uint64_t)sorter->sorting.count >= sorter->row_count / 8;
    bool has_room = sorter->has_spilled ||
                    !operator_should_spill(op, held_bytes, held_bytes / sorter->batches.count * count);
    return sorter->writers.count > 1 && is_mostly_read && has_room ? count : 1;
}

static bool begin_pass(Sorter *sorter, Operator *op, uint32_t *job_count) {
    uint32_t run_count = sorter->runs.count, fitting = fitting_pages(sorter, op),
             merge_count = (run_count + fitting - 1) / fitting;
    sorter->state = SORTER_READING;
    if (run_count <= 1)
        return true;
    for (uint32_t left = merge_count, first = 0, count; left; left--, first += count) {
        count = (run_count - first) / left;
        TRY(add_batches(sorter, (Runs){sorter->runs.items + first, count, 0}, fitting, op));
    }
    if (merge_count > 1) {
        sorter->state = SORTER_MERGING_TO_DISK;
        *job_count = sorter->batches.count;
    } else {
        sorter->most_held_batches = fitting_batches(sorter, op);
    }
    return true;
}

// Each merge's batches become one run, and the files of the runs before are closed.
static bool end_pass_to_disk(Sorter *sorter, RunWriter *leader) {
    Arena *arena = leader->merged.arena;
    const Merge *merge = NULL;
    Run *run = NULL;
    sorter->runs.count = 0;
    FOR_EACH (batch, sorter->batches) {
        if (batch->merge != merge)
            LIST_PUSH(sorter->arena, &sorter->runs, run = run_create(sorter, arena));
        merge = batch->merge;
        run->row_count += batch->spilled->row_count;
        FOR_EACH (page, batch->spilled->spilled)
            LIST_PUSH(arena, &run->spilled, page);
        TRY(append_keys(run->first_rows, batch->spilled->first_rows, leader->op));
    }
    arena_reset(sorter->pass_arena);
    sorter->batches = (__typeof__(sorter->batches)){0};
    FOR_EACH (writer, sorter->writers) {
        Generation old = writer->runs;
        writer->runs = writer->merged;
        writer->merged = old;
        generation_begin(&writer->merged, writer->op);
    }
    return true;
}

bool sorter_next_phase(RunWriter *writer, uint32_t *job_count) {
    Sorter *sorter = writer->sorter;
    *job_count = 0;
    return (sorter->state != SORTER_MERGING_TO_DISK || end_pass_to_disk(sorter, writer)) &&
           begin_pass(sorter, writer->op, job_count);
}

static Page *read_page(const Sorter *sorter, const Run *run, uint32_t index, Arena *arena, Error *err) {
    return run->rows ? row_buffer_page(arena, run->rows, index * PAGE_ROWS, PAGE_ROWS)
                     : spill_read(run->spilled.items[index], sorter->types, arena, err);
}

// How many rows of a sorted page do not come after the first row of the page at `boundary`.
static uint32_t rows_before(const Sorter *sorter, const Merge *merge, const Vector *keys, uint32_t count,
                            uint32_t boundary) {
    if (boundary >= merge->page_count)
        return count;
    RunPage page = merge->pages[boundary];
    return rows_up_to(keys, count, page.run->first_rows->columns, page.index, sorter->sorting.orders,
                      sorter->key_types.count);
}

// Appends the rows of the page at `position` that belong to the batch.
static bool take_rows(const Sorter *sorter, Batch *batch, uint32_t position, Arena *scratch, Error *err) {
    const Merge *merge = batch->merge;
    RunPage at = merge->pages[position];
    arena_reset(scratch);
    Page *page = read_page(sorter, at.run, at.index, scratch, err);
    TRY(page);
    Vector *keys = ARENA_RAW(scratch, Vector, sorter->key_types.count);
    for (uint32_t i = 0; i < sorter->key_types.count; i++)
        keys[i] = *page->columns[i];
    uint32_t from =
        position < batch->first ? rows_before(sorter, merge, keys, page->row_count, batch->first) : 0;
    page =
        page_slice(scratch, page, from, rows_before(sorter, merge, keys, page->row_count, batch->end) - from);
    batch->rows->borrows_strings = at.run->rows;
    return row_buffer_append_page(batch->rows, page, scratch, err);
}

static bool merge_batch(const Sorter *sorter, Batch *batch, Operator *op) {
    const Merge *merge = batch->merge;
    batch->rows = row_buffer_create(slot_budget(op->slot), sorter->types);
    batch->rows->capacity = (uint32_t)MIN(sorter->row_count, (batch->end - batch->first + 2ull) *
                                                                 MIN(merge->page_rows * 9 / 8, PAGE_ROWS));
    Arena *reading = arena_child(op->scratch);
    bool *seen = ARENA_ARRAY(op->scratch, bool, merge->runs.count);
    for (uint32_t position = batch->first, unseen = merge->runs.count;
         position-- > 0 && unseen;) { // each run's last page before the batch
        if (!seen[merge->pages[position].run_number]) {
            seen[merge->pages[position].run_number] = true;
            unseen--;
            TRY(take_rows(sorter, batch, position, reading, op->err));
        }
    }
    for (uint32_t position = batch->first; position < batch->end; position++)
        TRY(take_rows(sorter, batch, position, reading, op->err));
    return row_buffer_sort(batch->rows, sorter->sorting.orders, sorter->sorting.key_count, op->err);
}

static void drop_rows(Batch *batch) {
    row_buffer_destroy(batch->rows);
    batch->rows = NULL;
}

bool sorter_run_job(RunWriter *writer, uint32_t job) {
    const Sorter *sorter = writer->sorter;
    Batch *batch = sorter->batches.items[job];
    TRY(merge_batch(sorter, batch, writer->op));
    batch->spilled = run_create(sorter, writer->merged.arena);
    batch->spilled->row_count = batch->rows->row_count;
    TRY(run_spill_rows(batch->spilled, batch->rows, writer->merged.file, writer->op));
    drop_rows(batch);
    return true;
}

// Merges the first batch that no driver has taken. BLOCKED while too many are held, and DONE if none is left.
static Step merge_next(Sorter *sorter, Operator *op) {
    uint32_t next = sorter->next_merged;
    do {
        if (next == sorter->batches.count)
            return STEP_DONE;
        if (next >= sorter->next_read + sorter->most_held_batches)
            return STEP_BLOCKED;
    } while (!atomic_compare_exchange_weak(&sorter->next_merged, &next, next + 1));
    TRY(merge_batch(sorter, sorter->batches.items[next], op));
    sorter->batches.items[next]->is_merged = true;
    return STEP_MORE;
}

Step sorter_merge_ahead(Sorter *sorter, Operator *op) {
    operator_begin_piece(op);
    Step step = sorter->most_held_batches > 1 ? merge_next(sorter, op) : STEP_DONE;
    if (step != STEP_MORE)
        return step;
    task_wake(op->slot->task); // the reader, and this driver too: a batch may have taken all its slice
    return STEP_BLOCKED;
}

// Those that merge ahead are woken for several batches at once, since waking them takes the reader's time.
static void end_batch(Sorter *sorter, Operator *op) {
    drop_rows(sorter->batches.items[sorter->next_read]);
    sorter->read_rows = 0;
    uint32_t next = ++sorter->next_read;
    if (sorter->most_held_batches > 1 && sorter->next_merged - next <= sorter->most_held_batches / 2)
        task_wake(op->slot->task);
    if (next == sorter->batches.count)
        FOR_EACH (run, sorter->runs)
            if (run->rows)
                row_buffer_keep_only_strings(run->rows);
}

static Step read_batches(Sorter *sorter, Operator *op, const Page **out) {
    if (sorter->next_read == sorter->batches.count)
        return STEP_DONE;
    const Batch *batch = sorter->batches.items[sorter->next_read];
    if (!batch->is_merged) {
        Step step = merge_next(sorter, op);
        return step == STEP_DONE ? STEP_BLOCKED : step;
    }
    if (sorter->read_rows == batch->rows->row_count) {
        end_batch(sorter, op);
        return STEP_MORE;
    }
    *out = row_buffer_page(op->scratch, batch->rows, sorter->read_rows, PAGE_ROWS);
    sorter->read_rows += (*out)->row_count;
    return STEP_MORE;
}

static Step read_run(Sorter *sorter, Operator *op, const Page **out) {
    const Run *run = sorter->runs.items[0];
    if (sorter->next_read == run->first_rows->row_count)
        return STEP_DONE;
    return (*out = read_page(sorter, run, sorter->next_read++, op->scratch, op->err)) ? STEP_MORE
                                                                                      : STEP_FAILED;
}

Step sorter_read(Sorter *sorter, Operator *op, const Page **out) {
    if (sorter->rows_left == 0)
        return STEP_DONE;
    Step step = (sorter->runs.count == 1 ? read_run : read_batches)(sorter, op, out);
    if (*out && (*out)->row_count > sorter->rows_left)
        *out = page_slice(op->scratch, *out, 0, (uint32_t)sorter->rows_left);
    sorter->rows_left -= *out ? (*out)->row_count : 0;
    return step;
}

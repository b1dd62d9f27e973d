// exec/sorted_runs.c: sorted runs, and batches that merge them.
// Each driver sorts runs, which may spill. The runs' pages are then put in order of their first rows and
// dealt into batches. A batch, with what is left of the pages before it, holds all rows of one range of keys,
// so batches are merged independently: in parallel when memory allows, else one by one as they are read.
#include "exec/sorted_runs.h"
#include "exec/spill.h"
#include "exec/top_bound.h"
#include "vector/select.h"

// A run is sorted in the cache. But a batch takes a page of every run, so runs get longer as there are more.
enum { FIRST_RUN_ROWS = 128 << 10, RUNS_OF_A_LENGTH = 32, MOST_DOUBLINGS = 3, LEAST_BATCH_PAGES = 32 };

typedef struct Run {
    RowBuffer *rows;       // NULL once spilled
    SpilledPages spilled;  // then these
    RowBuffer *first_rows; // the keys of each page's first row
    uint32_t row_count;
} Run;

typedef struct RunPage {
    const Run *run;
    uint32_t run_number, index;
} RunPage;

struct SortSlot {
    Slot slot;
    Sorting sorting;
    TypeList types, key_types;
    TopBound bound;
    atomic_uint run_count;
    LIST(Run *) runs;
    RunPage *pages;
    uint32_t page_count, batch_pages;
    uint64_t row_count;
    RowBuffers *batches; // each is NULL until it is merged, and after it is read
    uint32_t read_batches, read_rows;
    int64_t rows_left;
};

typedef struct SortOperator {
    Operator op;
    Evaluator *evaluator;
    RowBuffers *pending; // one buffer
    LIST(Run *) runs;
    size_t run_bytes;
    SpillFile *file;
    const Vector *threshold; // top-n: the first key of the last row that is needed so far
} SortOperator;

// Leaves the rows that are wanted, in order.
static bool sort_buffer(const SortSlot *slot, RowBuffer **rows, Arena *scratch, Error *err) {
    const Sorting *sorting = &slot->sorting;
    bool compares_strings = false; // then they move too, or merging would read all over the run
    FOR_EACH (type, slot->key_types)
        compares_strings |= type->layout == LAYOUT_STR && arena_size_bytes((*rows)->strings);
    uint32_t count = (uint32_t)MIN(sorting->count, (*rows)->row_count);
    if (count == (*rows)->row_count && !compares_strings)
        return row_buffer_sort(*rows, sorting->orders, sorting->key_count, err);
    const uint32_t *order =
        vectors_sort(scratch, (*rows)->columns, sorting->orders, sorting->key_count, (*rows)->row_count, err);
    RowBuffer *first = order ? row_buffer_gather(*rows, (Rows){order, count}, err) : NULL;
    TRY(first);
    row_buffer_destroy(*rows);
    *rows = first;
    return true;
}

static void release_run(void *object) {
    Run *run = object;
    row_buffer_destroy(run->rows);
}

static bool open_sort(Operator *op) {
    SortOperator *self = (SortOperator *)op;
    self->evaluator = operator_evaluator(op, plan_input(op->slot->plan)->outputs,
                                         ((const SortSlot *)op->slot)->sorting.exprs);
    self->pending = row_buffers_in(op->arena);
    self->file = spill_file_create(op, op->arena);
    return true;
}

static bool close_run(SortOperator *self) {
    Operator *op = &self->op;
    SortSlot *slot = (SortSlot *)op->slot;
    if (self->pending->count == 0)
        return true;
    TRY(sort_buffer(slot, &self->pending->items[0], op->scratch, op->err));
    Run *run = ARENA_NEW(op->arena, Run);
    run->rows = self->pending->items[--self->pending->count];
    run->row_count = run->rows->row_count;
    arena_defer(op->arena, release_run, run);
    slot->run_count++;
    self->threshold = NULL;
    run->first_rows = row_buffer_in(op->arena, slot->key_types);
    for (uint32_t row = 0; row < run->rows->row_count; row += PAGE_ROWS)
        TRY(row_buffer_append_page(run->first_rows, row_buffer_page(op->scratch, run->rows, row, 1),
                                   op->scratch, op->err));
    self->run_bytes += row_buffer_size_bytes(run->rows);
    LIST_PUSH(op->arena, &self->runs, run);
    return true;
}

static bool spill_runs(SortOperator *self) {
    FOR_EACH (run, self->runs) {
        if (!run->rows)
            continue;
        TRY(spill_write_rows(self->file, run->rows, &run->spilled));
        row_buffer_destroy(run->rows);
        run->rows = NULL;
    }
    self->run_bytes = 0;
    return true;
}

// Drops the rows that lie beyond the threshold before their other columns are decoded.
static const Page *drop_beyond_threshold(SortOperator *self, const Page *page) {
    const SortSlot *slot = (const SortSlot *)self->op.slot;
    Arena *scratch = self->op.scratch;
    TRY(vector_load(page->columns[0], self->op.err));
    const Vector *limit =
        vector_constant(scratch, self->threshold->type, vector_get(self->threshold, 0), page->row_count);
    const Vector *beyond = vector_compare(
        scratch, slot->sorting.orders[0].descending ? COMPARE_LT : COMPARE_GT, page->columns[0], limit);
    return page_narrow(scratch, page,
                       rows_where(scratch, vector_flags(scratch, beyond, true), page->row_count, false));
}

static bool keep_top_rows(SortOperator *self) {
    SortSlot *slot = (SortSlot *)self->op.slot;
    RowBuffer **rows = &self->pending->items[0];
    if ((*rows)->row_count / 2 < slot->sorting.count)
        return true;
    TRY(sort_buffer(slot, rows, self->op.scratch, self->op.err));
    self->threshold =
        vector_gather((*rows)->arena, &(*rows)->columns[0], (Rows){&(uint32_t){(*rows)->row_count - 1}, 1});
    top_bound_tighten(&slot->bound, self->threshold, self->op.scratch);
    return true;
}

static uint32_t run_rows(const SortSlot *slot) {
    uint32_t rows = FIRST_RUN_ROWS << MIN(slot->run_count / RUNS_OF_A_LENGTH, MOST_DOUBLINGS);
    return slot->sorting.count < FIRST_RUN_ROWS << MOST_DOUBLINGS ? UINT32_MAX : rows - PAGE_ROWS;
}

static Step add_rows(Operator *op, const Page *in, UNUSED const Page **out) {
    SortOperator *self = (SortOperator *)op;
    const SortSlot *slot = (const SortSlot *)op->slot;
    const Page *page = evaluator_run(self->evaluator, in, op->scratch, op->err);
    TRY(page && (!self->threshold || (page = drop_beyond_threshold(self, page))));
    if (page->row_count == 0)
        return STEP_DONE;
    TRY(row_buffers_append(self->pending, op->arena, slot->types, page, UINT32_MAX, op->scratch, op->err) &&
        keep_top_rows(self));
    const RowBuffer *rows = self->pending->items[0];
    size_t size_bytes = row_buffer_size_bytes(rows),
           sorting_bytes = (size_bytes + (size_t)rows->row_count * 40) * op->slot->pipeline->driver_count;
    bool spills = operator_should_spill(op, size_bytes + self->run_bytes, sorting_bytes);
    TRY((rows->row_count < run_rows(slot) && (!spills || self->run_bytes)) || close_run(self));
    return !spills || spill_runs(self) ? STEP_DONE : STEP_FAILED;
}

static Step finish_runs(Operator *op, UNUSED const Page **out) {
    SortOperator *self = (SortOperator *)op;
    TRY(close_run(self) && (!atomic_load(&op->slot->spilled_bytes) || spill_runs(self)));
    pthread_mutex_lock(&op->slot->lock);
    FOR_EACH (run, self->runs)
        LIST_PUSH(op->slot->arena, &((SortSlot *)op->slot)->runs, run);
    pthread_mutex_unlock(&op->slot->lock);
    return STEP_DONE;
}

static bool order_pages(SortSlot *slot, Arena *scratch, Error *err) {
    RowBuffer *first_rows = row_buffer_in(scratch, slot->key_types);
    LIST(RunPage) pages = {0};
    FOR_EACH (run, slot->runs) {
        slot->row_count += run->row_count;
        for (uint32_t i = 0; i < run->first_rows->row_count; i++)
            LIST_PUSH(scratch, &pages, (RunPage){run, run_at, i});
        for (uint32_t i = 0; i < run->first_rows->row_count; i += PAGE_ROWS)
            TRY(row_buffer_append_page(first_rows, row_buffer_page(scratch, run->first_rows, i, PAGE_ROWS),
                                       scratch, err));
    }
    const uint32_t *order = vectors_sort(scratch, first_rows->columns, slot->sorting.orders,
                                         slot->key_types.count, pages.count, err);
    TRY(order);
    slot->pages = ARENA_RAW(slot->slot.arena, RunPage, pages.count);
    slot->page_count = pages.count;
    for (uint32_t i = 0; i < pages.count; i++)
        slot->pages[i] = pages.items[order[i]];
    return true;
}

static bool plan_batches(Operator *op, uint32_t *job_count) {
    SortSlot *slot = (SortSlot *)op->slot;
    FOR_EACH (run, slot->batches ? slot->runs : (__typeof__(slot->runs)){0}) // all are merged
        row_buffer_keep_only_strings(run->rows);
    if (slot->batches)
        return true;
    TRY(order_pages(slot, op->scratch, op->err));
    slot->batches = row_buffers_in(op->slot->arena);
    slot->batch_pages = MAX(LEAST_BATCH_PAGES, slot->runs.count);
    for (uint32_t page = 0; page < slot->page_count; page += slot->batch_pages)
        LIST_PUSH(op->slot->arena, slot->batches, NULL);
    size_t held_bytes = op->slot->budget.used_bytes;
    // The first rows lie in the first batches, which are merged as they are read.
    bool is_mostly_unread = (uint64_t)slot->sorting.count < slot->row_count / 8;
    *job_count =
        op->slot->spilled_bytes || is_mostly_unread || operator_should_spill(op, held_bytes, held_bytes)
            ? 0
            : slot->batches->count;
    return true;
}

// How many rows of a sorted page do not come after the first row of the page at `boundary`.
static uint32_t rows_before_batch(const SortSlot *slot, const Vector *keys, uint32_t count,
                                  uint32_t boundary) {
    if (boundary >= slot->page_count)
        return count;
    RunPage page = slot->pages[boundary];
    return rows_up_to(keys, count, page.run->first_rows->columns, page.index, slot->sorting.orders,
                      slot->key_types.count);
}

// Appends the rows of the page at `position` that belong to the batch of pages from `first` to `end`.
static bool take_rows(const SortSlot *slot, uint32_t position, uint32_t first, uint32_t end, RowBuffer *rows,
                      Arena *scratch, Error *err) {
    RunPage at = slot->pages[position];
    arena_reset(scratch);
    Page *page = at.run->rows ? row_buffer_page(scratch, at.run->rows, at.index * PAGE_ROWS, PAGE_ROWS)
                              : spill_read(at.run->spilled.items[at.index], slot->types, scratch, err);
    TRY(page);
    Vector *keys = ARENA_RAW(scratch, Vector, slot->key_types.count);
    for (uint32_t i = 0; i < slot->key_types.count; i++)
        keys[i] = *page->columns[i];
    uint32_t from = position < first ? rows_before_batch(slot, keys, page->row_count, first) : 0;
    page = page_slice(scratch, page, from, rows_before_batch(slot, keys, page->row_count, end) - from);
    rows->borrows_strings = at.run->rows;
    return row_buffer_append_page(rows, page, scratch, err);
}

static bool merge_batch(const SortSlot *slot, Operator *op, uint32_t batch) {
    uint32_t first = batch * slot->batch_pages, end = MIN(first + slot->batch_pages, slot->page_count);
    RowBuffer *rows = slot->batches->items[batch] = row_buffer_create(&op->slot->budget, slot->types);
    rows->capacity = (uint32_t)MIN(slot->row_count, (end - first + 2ull) * PAGE_ROWS);
    Arena *reading = arena_child(op->scratch);
    bool *seen = ARENA_ARRAY(op->scratch, bool, slot->runs.count);
    for (uint32_t position = first, unseen = slot->runs.count;
         position-- > 0 && unseen;) { // each run's last page before the batch
        if (!seen[slot->pages[position].run_number]) {
            seen[slot->pages[position].run_number] = true;
            unseen--;
            TRY(take_rows(slot, position, first, end, rows, reading, op->err));
        }
    }
    for (uint32_t position = first; position < end; position++)
        TRY(take_rows(slot, position, first, end, rows, reading, op->err));
    return row_buffer_sort(rows, slot->sorting.orders, slot->sorting.key_count, op->err);
}

static bool run_job(Operator *op, uint32_t job) { return merge_batch((const SortSlot *)op->slot, op, job); }

Step sorted_runs_read(SortSlot *slot, Operator *op, const Page **out) {
    if (slot->read_batches == slot->batches->count || slot->rows_left == 0)
        return STEP_DONE;
    RowBuffer **rows = &slot->batches->items[slot->read_batches];
    if (!*rows)
        return merge_batch(slot, op, slot->read_batches) ? STEP_MORE : STEP_FAILED;
    if (slot->read_rows == (*rows)->row_count) {
        row_buffer_destroy(*rows);
        *rows = NULL;
        slot->read_batches++;
        slot->read_rows = 0;
        return STEP_MORE;
    }
    *out = row_buffer_page(op->scratch, *rows, slot->read_rows, (uint32_t)MIN(PAGE_ROWS, slot->rows_left));
    slot->read_rows += (*out)->row_count;
    slot->rows_left -= (*out)->row_count;
    return STEP_MORE;
}

bool sorted_runs_keep_strings(const SortSlot *slot) { return !slot->slot.spilled_bytes; }
uint64_t sorted_runs_row_count(const SortSlot *slot) { return slot->row_count; }

Sorting sorting_of(Arena *arena, ExprList keys, const SortOrder *orders, ExprList wanted,
                   uint32_t **channels) {
    ExprSet kept = expr_set_new(arena);
    SortOrder *kept_orders = ARENA_ARRAY(arena, SortOrder, keys.count);
    FOR_EACH (key, keys)
        if (!expr_set_has(&kept, key))
            kept_orders[expr_set_add(&kept, key)] = orders[key_at];
    uint32_t key_count = kept.list.count;
    *channels = expr_set_positions(arena, &kept, wanted);
    return (Sorting){kept.list, key_count, kept_orders, NO_LIMIT};
}

SortSlot *compile_sorted_runs(Compiler *compiler, Pipeline *reader, const Plan *plan, Sorting sorting) {
    static const OperatorOps ops = {.operator_bytes = sizeof(SortOperator),
                                    .open = open_sort,
                                    .process = add_rows,
                                    .produce = finish_runs,
                                    .next_phase = plan_batches,
                                    .run_job = run_job};
    SortSlot *slot = compile_consumer(compiler, compiler_add_pipeline(compiler, reader), plan_input(plan),
                                      plan, &ops, sizeof *slot);
    slot->sorting = sorting;
    slot->types = exprs_types(compiler_arena(compiler), sorting.exprs);
    slot->key_types = (TypeList){slot->types.items, sorting.key_count, 0};
    slot->rows_left = sorting.count;
    if (sorting.count != NO_LIMIT)
        top_bound_connect(&slot->bound, &slot->slot, sorting.exprs.items[0], sorting.orders[0]);
    reader->is_ordered = true;
    return slot;
}

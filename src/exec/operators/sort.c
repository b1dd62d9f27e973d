// exec/operators/sort.c: sort and top-n.
// Each driver sorts runs, which may spill. The runs' pages are then put in order of their first rows and
// dealt into batches. A batch, with what is left of the pages before it, holds all rows of one range of keys,
// so batches are merged independently: in parallel when memory allows, else one by one as they are read.
#include "exec/spill.h"
#include "vector/select.h"

enum { RUN_ROWS = 1 << 20, LEAST_BATCH_PAGES = 32 };

typedef struct Run {
    RowBuffer *rows;       // NULL once spilled
    SpilledPages spilled;  // then these
    RowBuffer *first_rows; // the keys of each page's first row
} Run;

typedef struct RunPage {
    const Run *run;
    uint32_t run_number, index;
} RunPage;

typedef struct SortSlot {
    Slot slot;
    TypeList types, key_types; // rows are kept with their keys first
    SortOrder *orders;
    uint32_t *input_channels, *output_channels;
    LIST(Run *) runs;
    RunPage *pages;
    uint32_t page_count, batch_pages;
    RowBuffers *batches; // each is NULL until it is merged, and after it is read
} SortSlot;

typedef struct SortOperator {
    Operator op;
    RowBuffers *pending; // one buffer
    LIST(Run *) runs;
    size_t run_bytes;
    SpillFile *file;
    const Vector *threshold; // top-n: the first key of the last row that is needed so far
} SortOperator;

// The first `count` rows in order.
static RowBuffer *sort_buffer(const SortSlot *slot, const RowBuffer *rows, int64_t count, Arena *scratch,
                              Error *err) {
    const uint32_t *order =
        vectors_sort(scratch, rows->columns, slot->orders, slot->key_types.count, rows->row_count, err);
    return order ? row_buffer_gather(rows, (Rows){order, (uint32_t)MIN(count, rows->row_count)}, err) : NULL;
}

static void release_run(void *object) {
    Run *run = object;
    row_buffer_destroy(run->rows);
}

static bool open_sort(Operator *op) {
    SortOperator *self = (SortOperator *)op;
    self->pending = row_buffers_in(op->arena);
    self->file = spill_file_create(op, op->arena);
    return true;
}

static bool close_run(SortOperator *self) {
    Operator *op = &self->op;
    const SortSlot *slot = (const SortSlot *)op->slot;
    if (self->pending->count == 0)
        return true;
    Run *run = ARENA_NEW(op->arena, Run);
    arena_defer(op->arena, release_run, run);
    TRY(run->rows =
            sort_buffer(slot, self->pending->items[0], op->slot->plan->sort.count, op->scratch, op->err));
    row_buffers_destroy(self->pending);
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
    const Vector *beyond = vector_compare(scratch, slot->orders[0].descending ? COMPARE_LT : COMPARE_GT,
                                          page->columns[0], limit);
    return page_narrow(scratch, page,
                       rows_where(scratch, vector_flags(scratch, beyond, true), page->row_count, false));
}

static bool keep_top_rows(SortOperator *self, int64_t count) {
    RowBuffer **rows = &self->pending->items[0];
    if ((*rows)->row_count < 2 * count + PAGE_ROWS / 8)
        return true;
    RowBuffer *top =
        sort_buffer((const SortSlot *)self->op.slot, *rows, count, self->op.scratch, self->op.err);
    TRY(top);
    row_buffer_destroy(*rows);
    *rows = top;
    self->threshold = vector_gather(top->arena, &top->columns[0], (Rows){&(uint32_t){top->row_count - 1}, 1});
    return true;
}

static Step add_rows(Operator *op, const Page *in, UNUSED const Page **out) {
    SortOperator *self = (SortOperator *)op;
    const SortSlot *slot = (const SortSlot *)op->slot;
    const Page *page = page_pick(op->scratch, in, slot->input_channels, slot->types.count);
    TRY(!self->threshold || (page = drop_beyond_threshold(self, page)));
    TRY(row_buffers_append(self->pending, op->arena, slot->types, page, UINT32_MAX, op->scratch, op->err));
    TRY(op->slot->plan->kind != PLAN_TOP_N || keep_top_rows(self, op->slot->plan->sort.count));
    const RowBuffer *rows = self->pending->items[0];
    size_t size_bytes = row_buffer_size_bytes(rows),
           sorting_bytes = (size_bytes + (size_t)rows->row_count * 40) * op->slot->pipeline->driver_count;
    bool spills = operator_should_spill(op, size_bytes + self->run_bytes, sorting_bytes);
    TRY((rows->row_count < RUN_ROWS && (!spills || self->run_bytes)) || close_run(self));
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
        for (uint32_t i = 0; i < run->first_rows->row_count; i++)
            LIST_PUSH(scratch, &pages, (RunPage){run, run_at, i});
        for (uint32_t i = 0; i < run->first_rows->row_count; i += PAGE_ROWS)
            TRY(row_buffer_append_page(first_rows, row_buffer_page(scratch, run->first_rows, i, PAGE_ROWS),
                                       scratch, err));
    }
    const uint32_t *order =
        vectors_sort(scratch, first_rows->columns, slot->orders, slot->key_types.count, pages.count, err);
    TRY(order);
    slot->pages = ARENA_RAW(slot->slot.arena, RunPage, pages.count);
    slot->page_count = pages.count;
    for (uint32_t i = 0; i < pages.count; i++)
        slot->pages[i] = pages.items[order[i]];
    return true;
}

static bool plan_batches(Operator *op, uint32_t *job_count) {
    SortSlot *slot = (SortSlot *)op->slot;
    if (slot->batches)
        return true;
    TRY(order_pages(slot, op->scratch, op->err));
    slot->batches = row_buffers_in(op->slot->arena);
    slot->batch_pages = MAX(LEAST_BATCH_PAGES, slot->runs.count);
    for (uint32_t page = 0; page < slot->page_count; page += slot->batch_pages)
        LIST_PUSH(op->slot->arena, slot->batches, NULL);
    size_t held_bytes = op->slot->budget.used_bytes;
    *job_count = op->slot->spilled_bytes || operator_should_spill(op, held_bytes, held_bytes)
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
    return rows_up_to(keys, count, page.run->first_rows->columns, page.index, slot->orders,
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
    return row_buffer_append_page(rows, page, scratch, err);
}

static bool merge_batch(const SortSlot *slot, Operator *op, uint32_t batch) {
    uint32_t first = batch * slot->batch_pages, end = MIN(first + slot->batch_pages, slot->page_count);
    RowBuffer *rows = row_buffer_in(op->scratch, slot->types);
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
    return (slot->batches->items[batch] = sort_buffer(slot, rows, NO_LIMIT, op->scratch, op->err));
}

static bool run_job(Operator *op, uint32_t job) { return merge_batch((const SortSlot *)op->slot, op, job); }

typedef struct MergedSlot {
    Slot slot;
    const SortSlot *sort;
    uint32_t batch, row;
    int64_t rows_left;
} MergedSlot;

static Step produce_sorted(Operator *op, const Page **out) {
    MergedSlot *slot = (MergedSlot *)op->slot;
    const SortSlot *sort = slot->sort;
    if (slot->batch == sort->batches->count || slot->rows_left == 0)
        return STEP_DONE;
    RowBuffer **rows = &sort->batches->items[slot->batch];
    if (!*rows)
        return merge_batch(sort, op, slot->batch) ? STEP_MORE : STEP_FAILED;
    if (slot->row == (*rows)->row_count) {
        row_buffer_destroy(*rows);
        *rows = NULL;
        slot->batch++;
        slot->row = 0;
        return STEP_MORE;
    }
    const Page *page =
        row_buffer_page(op->scratch, *rows, slot->row, (uint32_t)MIN(PAGE_ROWS, slot->rows_left));
    slot->row += page->row_count;
    slot->rows_left -= page->row_count;
    *out = page_pick(op->scratch, page, sort->output_channels, op->slot->plan->outputs.count);
    return STEP_MORE;
}

void compile_sort(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps sort_ops = {.operator_bytes = sizeof(SortOperator),
                                         .open = open_sort,
                                         .process = add_rows,
                                         .produce = finish_runs,
                                         .next_phase = plan_batches,
                                         .run_job = run_job};
    static const OperatorOps sorted_ops = {.operator_bytes = sizeof(Operator), .produce = produce_sorted};
    Arena *arena = compiler_arena(compiler);
    SortSlot *sort = compile_consumer(compiler, compiler_add_pipeline(compiler, pipeline), plan_input(plan),
                                      plan, &sort_ops, sizeof *sort);
    ExprSet kept = expr_set_new(arena), inputs = expr_set_of(arena, plan->outputs);
    sort->orders = ARENA_ARRAY(arena, SortOrder, plan->exprs.count);
    FOR_EACH (key, plan->exprs)
        if (!expr_set_has(&kept, key))
            sort->orders[expr_set_add(&kept, key)] = plan->sort.orders[key_at];
    sort->key_types = exprs_types(arena, kept.list);
    sort->output_channels = expr_set_positions(arena, &kept, plan->outputs);
    sort->input_channels = expr_set_positions(arena, &inputs, kept.list);
    sort->types = exprs_types(arena, kept.list);
    MergedSlot *sorted = compiler_add_slot(compiler, pipeline, plan, &sorted_ops, sizeof *sorted);
    sorted->sort = sort;
    sorted->rows_left = plan->sort.count;
    pipeline->is_ordered = true;
}

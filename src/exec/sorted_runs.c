// exec/sorted_runs.c: a driver's rows become sorted runs, which spill when memory is short.
#include "exec/sorter_state.h"
#include "vector/select.h"

// A run is sorted in the cache. But a batch takes a page of every run, so runs get longer as there are more.
// For the same reason, pages on disk are small.
enum { FIRST_RUN_ROWS = 128 << 10, RUNS_OF_A_LENGTH = 32, MOST_DOUBLINGS = 3, SPILLED_PAGE_BYTES = 64 << 10 };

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

Sorter *sorter_create(Arena *arena, Sorting sorting, TopBound *bound) {
    Sorter *sorter = ARENA_NEW(arena, Sorter);
    TypeList types = exprs_types(arena, sorting.exprs);
    *sorter = (Sorter){.sorting = sorting,
                       .types = types,
                       .key_types = {types.items, sorting.key_count, 0},
                       .bound = bound,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .arena = arena_child(arena),
                       .pass_arena = arena_child(arena),
                       .rows_left = sorting.count};
    return sorter;
}

bool sorter_keeps_strings(const Sorter *sorter) { return !sorter->has_spilled; }
uint64_t sorter_row_count(const Sorter *sorter) { return sorter->row_count; }

void generation_begin(Generation *generation, Operator *op) {
    arena_empty(generation->arena);
    generation->file = spill_file_create(op, generation->arena);
}

RunWriter *run_writer_create(Sorter *sorter, Operator *op, Arena *arena) {
    RunWriter *writer = ARENA_NEW(arena, RunWriter);
    *writer = (RunWriter){sorter, op, .runs.arena = arena_child(arena), .merged.arena = arena_child(arena)};
    generation_begin(&writer->runs, op);
    generation_begin(&writer->merged, op);
    writer->pending = row_buffers_in(writer->runs.arena);
    return writer;
}

static void release_run(void *run) { row_buffer_destroy(((Run *)run)->rows); }

Run *run_create(const Sorter *sorter, Arena *arena) {
    Run *run = ARENA_NEW(arena, Run);
    run->first_rows = row_buffer_in(arena, sorter->key_types);
    arena_defer(arena, release_run, run);
    return run;
}

static bool note_first_rows(Run *run, const RowBuffer *rows, uint32_t page_rows, Operator *op) {
    uint32_t firsts[PAGE_ROWS];
    const Page *all =
        &(Page){0, run->first_rows->types.count, ARENA_RAW(op->scratch, Vector *, rows->types.count)};
    for (uint32_t i = 0; i < all->column_count; i++)
        all->columns[i] = &rows->columns[i];
    for (uint32_t row = 0, count; row < rows->row_count;) {
        for (count = 0; count < PAGE_ROWS && row < rows->row_count; row += page_rows)
            firsts[count++] = row;
        TRY(row_buffer_append(run->first_rows, (const Vector *const *)all->columns, (Rows){firsts, count},
                              op->scratch, op->err));
    }
    return true;
}

bool run_spill_rows(Run *run, const RowBuffer *rows, SpillFile *file, Operator *op) {
    uint64_t fitting = (uint64_t)SPILLED_PAGE_BYTES * rows->row_count / (row_buffer_size_bytes(rows) + 1);
    uint32_t page_rows = (uint32_t)MIN(MAX(fitting, 1), PAGE_ROWS);
    return note_first_rows(run, rows, page_rows, op) &&
           spill_write_rows(file, rows, page_rows, &run->spilled);
}

// Leaves the rows that are wanted, in order.
static bool sort_buffer(const Sorter *sorter, RowBuffer **rows, Arena *scratch, Error *err) {
    const Sorting *sorting = &sorter->sorting;
    bool compares_strings = false; // then they move too, or merging would read all over the run
    FOR_EACH (type, sorter->key_types)
        compares_strings |= type->layout == LAYOUT_STR && arena_size_bytes((*rows)->strings);
    uint32_t count = (uint32_t)MIN(sorting->count, (*rows)->row_count);
    if (count == (*rows)->row_count && (!compares_strings || sorter->has_spilled))
        return row_buffer_sort(*rows, sorting->orders, sorting->key_count, err);
    const uint32_t *order =
        vectors_sort(scratch, (*rows)->columns, sorting->orders, sorting->key_count, (*rows)->row_count, err);
    RowBuffer *first = order ? row_buffer_gather(*rows, (Rows){order, count}, err) : NULL;
    TRY(first);
    row_buffer_destroy(*rows);
    *rows = first;
    return true;
}

static bool close_run(RunWriter *writer) {
    Operator *op = writer->op;
    if (writer->pending->count == 0)
        return true;
    TRY(sort_buffer(writer->sorter, &writer->pending->items[0], op->scratch, op->err));
    Run *run = run_create(writer->sorter, writer->runs.arena);
    run->rows = writer->pending->items[--writer->pending->count];
    run->row_count = run->rows->row_count;
    writer->sorter->run_count++;
    writer->threshold = NULL;
    writer->closed_bytes += row_buffer_size_bytes(run->rows);
    LIST_PUSH(writer->runs.arena, &writer->closed, run);
    return note_first_rows(run, run->rows, PAGE_ROWS, op);
}

static bool spill_runs(RunWriter *writer) {
    writer->sorter->has_spilled = true;
    FOR_EACH (run, writer->closed) {
        if (!run->rows)
            continue;
        row_buffer_clear(run->first_rows);
        TRY(run_spill_rows(run, run->rows, writer->runs.file, writer->op));
        row_buffer_destroy(run->rows);
        run->rows = NULL;
    }
    writer->closed_bytes = 0;
    return true;
}

// Drops the rows that lie beyond the threshold before their other columns are decoded.
static const Page *drop_beyond_threshold(const RunWriter *writer, const Page *page) {
    Arena *scratch = writer->op->scratch;
    TRY(vector_load(page->columns[0], writer->op->err));
    const Vector *limit =
        vector_constant(scratch, writer->threshold->type, vector_get(writer->threshold, 0), page->row_count);
    const Vector *beyond =
        vector_compare(scratch, writer->sorter->sorting.orders[0].descending ? COMPARE_LT : COMPARE_GT,
                       page->columns[0], limit);
    return page_narrow(scratch, page,
                       rows_where(scratch, vector_flags(scratch, beyond, true), page->row_count, false));
}

static bool keep_top_rows(RunWriter *writer) {
    const Sorter *sorter = writer->sorter;
    RowBuffer **rows = &writer->pending->items[0];
    if ((*rows)->row_count / 2 < sorter->sorting.count)
        return true;
    TRY(sort_buffer(sorter, rows, writer->op->scratch, writer->op->err));
    writer->threshold =
        vector_gather((*rows)->arena, &(*rows)->columns[0], (Rows){&(uint32_t){(*rows)->row_count - 1}, 1});
    top_bound_tighten(sorter->bound, writer->threshold, writer->op->scratch);
    return true;
}

static uint32_t run_rows(const Sorter *sorter) {
    uint32_t rows = FIRST_RUN_ROWS << MIN(sorter->run_count / RUNS_OF_A_LENGTH, MOST_DOUBLINGS);
    return sorter->sorting.count < FIRST_RUN_ROWS << MOST_DOUBLINGS ? UINT32_MAX : rows - PAGE_ROWS;
}

bool run_writer_add(RunWriter *writer, const Page *page) {
    enum { SORTING_BYTES = 40 }; // for a row, besides its copy
    Operator *op = writer->op;
    const Sorter *sorter = writer->sorter;
    TRY(!writer->threshold || (page = drop_beyond_threshold(writer, page)));
    if (page->row_count == 0)
        return true;
    TRY(row_buffers_append(writer->pending, writer->runs.arena, sorter->types, page, UINT32_MAX, op->scratch,
                           op->err) &&
        keep_top_rows(writer));
    const RowBuffer *rows = writer->pending->items[0];
    size_t size_bytes = row_buffer_size_bytes(rows),
           sorting_bytes =
               (size_bytes + (size_t)rows->row_count * SORTING_BYTES) * op->slot->pipeline->driver_count;
    bool is_short = operator_should_spill(op, size_bytes + writer->closed_bytes, sorting_bytes);
    TRY((rows->row_count < run_rows(sorter) && (!is_short || writer->closed_bytes)) || close_run(writer));
    return !(is_short || (sorter->has_spilled && writer->closed_bytes)) || spill_runs(writer);
}

bool run_writer_finish(RunWriter *writer) {
    Sorter *sorter = writer->sorter;
    TRY(close_run(writer) && (!sorter->has_spilled || spill_runs(writer)));
    pthread_mutex_lock(&sorter->lock);
    LIST_PUSH(sorter->arena, &sorter->writers, writer);
    FOR_EACH (run, writer->closed) {
        LIST_PUSH(sorter->arena, &sorter->runs, run);
        sorter->row_count += run->row_count;
    }
    pthread_mutex_unlock(&sorter->lock);
    return true;
}

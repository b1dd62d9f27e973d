// exec/row_filter.c: adaptive filtering.
#include "exec/row_filter.h"

#include "base/cpu.h"
#include "vector/select.h"

#include <stdlib.h>

enum { FIRST_REVIEW_PAGES = 2, REVIEW_PAGES = 64, MEASURED_PAGES = 4, REST_REVIEWS = 8 };
static const double load_ns = 1; // for a value; the real time comes in lumps, one for each stored page
static const double useless_passing = 0.8; // the share of rows above which a join filter does not pay

typedef struct Term {
    Evaluator *evaluator; // or else:
    const KeyFilter *keys;
    uint32_t channel, column_count;
    double rows_in, rows_out, timed_rows, busy_ns, rank;
    uint32_t resting; // reviews
    // What the keys say of each entry of a dictionary, once enough rows have come with it:
    uint64_t dictionary_id, dictionary_rows;
    const uint8_t *entry_flags;
    Arena *arena;
} Term;

struct RowFilter {
    Arena *arena;
    LIST(Term) movable, fixed;
    uint32_t pages_left; // before the next review
};

static void add_term(RowFilter *filter, Operator *op, ExprList inputs, const Expr *expr,
                     uint32_t column_count) {
    Term term = {.evaluator = operator_evaluator(op, inputs, EXPRS(op->arena, expr)),
                 .column_count = column_count};
    if (expr->can_fail || expr->is_volatile)
        LIST_PUSH(op->arena, &filter->fixed, term);
    else
        LIST_PUSH(op->arena, &filter->movable, term);
}

RowFilter *row_filter_create(Operator *op, ExprList inputs, ExprList conjuncts) {
    RowFilter *filter = ARENA_NEW(op->arena, RowFilter);
    *filter = (RowFilter){.arena = op->arena, .pages_left = FIRST_REVIEW_PAGES};
    // Tests of one column form one term, which a dictionary answers with one lookup.
    ExprSet tested = expr_set_new(op->arena);
    ExprList *tests = ARENA_ARRAY(op->arena, ExprList, inputs.count);
    FOR_EACH (conjunct, conjuncts) {
        ExprSet columns = expr_set_new(op->scratch);
        expr_collect_columns(&columns, conjunct);
        if (columns.list.count != 1 || conjunct->can_fail || conjunct->is_volatile) {
            add_term(filter, op, inputs, conjunct, columns.list.count);
            continue;
        }
        ExprList *same_column = &tests[expr_set_add(&tested, columns.list.items[0])];
        LIST_PUSH(op->arena, same_column, conjunct);
    }
    for (uint32_t i = 0; i < tested.list.count; i++)
        add_term(filter, op, inputs, expr_and(op->arena, tests[i]), 1);
    return filter;
}

void row_filter_add_keys(RowFilter *filter, uint32_t channel, const KeyFilter *keys) {
    LIST_PUSH(
        filter->arena, &filter->movable,
        (Term){.keys = keys, .channel = channel, .column_count = 1, .arena = arena_child(filter->arena)});
}

static const uint8_t *test_keys(Term *term, const Vector *column, Arena *scratch) {
    enum { MOST_ENTRIES = 1 << 17 };
    if (column->encoding != VECTOR_DICTIONARY || column->dictionary->count > MOST_ENTRIES)
        return key_filter_test(term->keys, column, scratch);
    if (column->dictionary_id != term->dictionary_id) {
        term->dictionary_id = column->dictionary_id;
        term->dictionary_rows = 0;
        term->entry_flags = NULL;
    }
    term->dictionary_rows += column->count;
    if (!term->entry_flags && 4 * term->dictionary_rows < column->dictionary->count)
        return key_filter_test(term->keys, column, scratch);
    if (!term->entry_flags) {
        arena_reset(term->arena);
        term->entry_flags = key_filter_test(term->keys, column->dictionary, term->arena);
    }
    uint8_t *flags = arena_alloc_raw(scratch, column->count);
    values_gather(1, flags, term->entry_flags, (Rows){column->codes, column->count});
    return flags;
}

static const Page *apply_term(Term *term, const Page *page, bool timed, Rows *kept, Arena *scratch,
                              Error *err) {
    TRY(term->keys ? vector_load(page->columns[term->channel], err)
                   : evaluator_load(term->evaluator, page, err));
    int64_t start_ns = timed ? clock_monotonic_ns() : 0;
    Rows rows;
    if (term->keys) {
        rows = rows_where(scratch, test_keys(term, page->columns[term->channel], scratch), page->row_count,
                          true);
    } else {
        const Page *result = evaluator_run(term->evaluator, page, scratch, err);
        TRY(result);
        rows = rows_where_true(scratch, result->columns[0]);
    }
    if (timed) {
        term->busy_ns += (double)(clock_monotonic_ns() - start_ns);
        term->timed_rows += page->row_count;
    }
    term->rows_in += page->row_count;
    term->rows_out += rows.count;
    if (kept)
        *kept = rows_compose(scratch, *kept, rows);
    return page_narrow(scratch, page, rows);
}

static int by_rank(const void *first, const void *second) {
    double a = ((const Term *)first)->rank, b = ((const Term *)second)->rank;
    return (a > b) - (a < b);
}

// The cost of dropping a row decides. A term that has seen nothing goes first, to be measured.
static void review(RowFilter *filter) {
    for (Term *term = filter->movable.items; term < filter->movable.items + filter->movable.count; term++) {
        if (term->resting) {
            term->resting--;
            continue;
        }
        double passing = term->rows_out / (term->rows_in + 1e-9),
               row_ns = term->busy_ns / (term->timed_rows + 1) + load_ns * term->column_count;
        term->rank = term->rows_in ? row_ns / (1.001 - passing) : 0;
        if (term->keys && passing > useless_passing && term->rows_in >= PAGE_ROWS)
            term->resting = REST_REVIEWS;
        term->rows_in /= 2; // the past fades
        term->rows_out /= 2;
        term->busy_ns /= 2;
        term->timed_rows /= 2;
    }
    if (filter->movable.count > 1)
        qsort(filter->movable.items, filter->movable.count, sizeof(Term), by_rank);
    filter->pages_left = REVIEW_PAGES;
}

const Page *row_filter_apply(RowFilter *filter, const Page *page, Rows *kept, Arena *scratch, Error *err) {
    if (kept)
        *kept = rows_all(page->row_count);
    if (filter->pages_left == 0)
        review(filter);
    bool timed = --filter->pages_left < MEASURED_PAGES;
    for (uint32_t i = 0; i < filter->movable.count && page->row_count; i++)
        TRY(filter->movable.items[i].resting ||
            (page = apply_term(&filter->movable.items[i], page, timed, kept, scratch, err)));
    for (uint32_t i = 0; i < filter->fixed.count && page->row_count; i++)
        TRY(page = apply_term(&filter->fixed.items[i], page, false, kept, scratch, err));
    return page;
}

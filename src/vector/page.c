// vector/page.c: pages and lazy vectors.
#include "vector/page.h"

#include "vector/lazy.h"
#include "vector/select.h"

Page *page_new(Arena *arena, uint32_t column_count, uint32_t row_count) {
    Page *page = ARENA_RAW(arena, Page, 1);
    *page = (Page){row_count, column_count, ARENA_ARRAY(arena, Vector *, column_count)};
    return page;
}

Page *page_slice(Arena *arena, const Page *page, uint32_t first, uint32_t count) {
    Page *slice = page_new(arena, page->column_count, count);
    for (uint32_t i = 0; i < page->column_count; i++)
        slice->columns[i] = vector_slice(arena, page->columns[i], first, count);
    return slice;
}

Page *page_pick(Arena *arena, const Page *page, const uint32_t *channels, uint32_t count) {
    Page *picked = page_new(arena, count, page->row_count);
    for (uint32_t i = 0; i < count; i++)
        picked->columns[i] = page->columns[channels[i]];
    return picked;
}

Vector *vector_lazy(Arena *arena, const Type *type, VectorLoader *load, void *source, uint32_t column,
                    Rows rows) {
    struct {
        Vector vector;
        Lazy lazy;
    } *both = arena_alloc_raw(arena, sizeof *both);
    both->lazy = (Lazy){load, source, column, rows, arena, NULL};
    both->vector = (Vector){.type = type, .encoding = VECTOR_LAZY, .count = rows.count, .lazy = &both->lazy};
    return &both->vector;
}

static Vector *load_selected(void *source, UNUSED uint32_t column, Rows rows, Arena *arena,
                             UNUSED Error *err) {
    return vector_gather(arena, source, rows);
}

Vector *vector_select(Arena *arena, const Vector *vector, Rows rows) {
    if (!rows.index || vector->encoding == VECTOR_CONSTANT)
        return vector_gather(arena, vector, rows);
    return vector_lazy(arena, vector->type, load_selected, (void *)vector, 0, rows);
}

bool lazy_step(Vector *vector, Error *err) {
    const Lazy *lazy = vector->lazy;
    assert(!lazy->successor);
    const Vector *loaded = lazy->load(lazy->source, lazy->column, lazy->rows, lazy->arena, err);
    TRY(loaded);
    assert(loaded->count == vector->count);
    const Type *type = vector->type;
    *vector = *loaded;
    vector->type = type;
    return true;
}

bool vector_load(Vector *vector, Error *err) {
    while (vector->encoding == VECTOR_LAZY)
        TRY(lazy_step(vector, err));
    return true;
}

bool page_load(const Page *page, Error *err) {
    for (uint32_t i = 0; i < page->column_count; i++)
        TRY(vector_load(page->columns[i], err));
    return true;
}

const Page *page_narrow(Arena *arena, const Page *page, Rows rows) {
    if (rows.count == page->row_count)
        return page;
    Page *narrow = page_new(arena, page->column_count, rows.count);
    // Columns that came the same way share their rows, so each selection is composed once.
    enum { REMEMBERED = 8 };
    const uint32_t *seen[REMEMBERED] = {0};
    Rows composed[REMEMBERED];
    uint32_t seen_count = 0;
    for (uint32_t i = 0; i < page->column_count; i++) {
        Vector *column = page->columns[i];
        if (column->encoding != VECTOR_LAZY) {
            narrow->columns[i] = vector_select(arena, column, rows);
            continue;
        }
        Lazy *lazy = column->lazy;
        if (!lazy->successor) {
            uint32_t at = 0;
            while (at < seen_count && seen[at] != lazy->rows.index)
                at++;
            if (at == seen_count) {
                at = seen_count < REMEMBERED ? seen_count++ : 0;
                seen[at] = lazy->rows.index;
                composed[at] = rows_compose(arena, lazy->rows, rows);
            }
            lazy->successor =
                vector_lazy(arena, column->type, lazy->load, lazy->source, lazy->column, composed[at]);
        }
        narrow->columns[i] = lazy->successor;
    }
    return narrow;
}

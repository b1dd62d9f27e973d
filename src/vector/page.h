// vector/page.h: a batch of rows, and the lazy vectors that let rows be dropped before they are decoded.
// A page is borrowed until its producer is called again. Whoever keeps rows copies them: vector/builder.h.
#pragma once
#include "vector/vector.h"

enum { PAGE_ROWS = 2048 }; // no page has more

typedef struct Page {
    uint32_t row_count, column_count;
    Vector **columns;
} Page;

Page *page_new(Arena *arena, uint32_t column_count, uint32_t row_count);

// Of a page that is loaded.
Page *page_slice(Arena *arena, const Page *page, uint32_t first, uint32_t count);
// The same rows with the columns at `channels`.
Page *page_pick(Arena *arena, const Page *page, const uint32_t *channels, uint32_t count);

// Calls `load(source, column, some of rows, arena)` at most once, when a reader asks.
Vector *vector_lazy(Arena *arena, const Type *type, VectorLoader *load, void *source, uint32_t column,
                    Rows rows);
// `rows` of a vector that is not lazy, gathered when a reader asks.
Vector *vector_select(Arena *arena, const Vector *vector, Rows rows);
MUST_USE bool vector_load(Vector *vector, Error *err);
MUST_USE bool page_load(const Page *page, Error *err);

// Keeps only `rows`, which ascend strictly, without loading anything. The lazy vectors of `page` pass to
// the result, so `page` must not be read again.
const Page *page_narrow(Arena *arena, const Page *page, Rows rows);

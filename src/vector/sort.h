// vector/sort.h: ordering rows by flat key vectors.
#pragma once
#include "vector/vector.h"

typedef struct SortOrder {
    bool descending, nulls_first;
} SortOrder;

// The row numbers in order, in `arena`. Rows that tie keep their order. NaN is the greatest number.
MUST_USE uint32_t *vectors_sort(Arena *arena, const Vector *keys, const SortOrder *orders, uint32_t key_count,
                                uint32_t count, Error *err);
// The same order, for one row of `left` and one of `right`.
int rows_compare(const Vector *left, uint32_t left_row, const Vector *right, uint32_t right_row,
                 const SortOrder *orders, uint32_t key_count);
// How many of `count` sorted rows do not come after a row of `bound`.
uint32_t rows_up_to(const Vector *keys, uint32_t count, const Vector *bound, uint32_t bound_row,
                    const SortOrder *orders, uint32_t key_count);
// A word for each row of a vector that is not lazy. A row that comes before another has no greater word,
// whatever their vectors' widths; rows that differ may have the same.
uint64_t *vector_sort_words(Arena *arena, const Vector *key, SortOrder order);
uint64_t value_sort_word(const Type *type, Value value, SortOrder order); // which is not null

// vector/select.h: from flags to row numbers.
#pragma once
#include "vector/vector.h"

// The rows whose byte, 0 or 1, equals `wanted`.
Rows rows_where(Arena *arena, const uint8_t *flags, uint32_t count, bool wanted);
// A byte for each row of a boolean vector that is not lazy: whether it is `wanted`, and not null.
const uint8_t *vector_flags(Arena *arena, const Vector *booleans, bool wanted);
static inline Rows rows_where_true(Arena *arena, const Vector *booleans) {
    return rows_where(arena, vector_flags(arena, booleans, true), booleans->count, true);
}
// outer[inner[i]] for each i.
Rows rows_compose(Arena *arena, Rows outer, Rows inner);
// A flat boolean vector over `flags`, which it borrows.
Vector *vector_of_flags(Arena *arena, const uint8_t *flags, uint8_t *nulls, uint32_t count);
// For each number below `limit`, the rows that have it.
Rows *rows_by_number(Arena *arena, const uint32_t *numbers, uint32_t count, uint32_t limit);

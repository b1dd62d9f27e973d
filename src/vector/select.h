// vector/select.h: from flags to row numbers.
#pragma once
#include "vector/vector.h"

// One register, where the processor has such. SHUFFLE picks words by the low three bits of `places`.
typedef uint32_t EightWords __attribute__((vector_size(32)));
#ifdef __clang__
#define SHUFFLE(words, places)                                                                  \
    ((EightWords){(words)[(places)[0] % 8], (words)[(places)[1] % 8], (words)[(places)[2] % 8], \
                  (words)[(places)[3] % 8], (words)[(places)[4] % 8], (words)[(places)[5] % 8], \
                  (words)[(places)[6] % 8], (words)[(places)[7] % 8]})
#else
#define SHUFFLE __builtin_shuffle
#endif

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
uint8_t *numbers_equal(Arena *arena, const uint32_t *numbers, size_t count, uint32_t wanted); // flags
// Gives the rows that are not null `numbers` in turn, or without those 0, 1, ...; and the others `fill`.
uint32_t *numbers_spread(Arena *arena, const uint32_t *numbers, const uint8_t *nulls, uint32_t count,
                         uint32_t fill);

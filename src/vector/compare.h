// vector/compare.h: comparing and hashing vectors that are not lazy.
#pragma once
#include "vector/vector.h"

// COMPARE_SAME is IS NOT DISTINCT FROM: null is the same as null, and NaN as NaN.
typedef enum CompareOp {
    COMPARE_EQ,
    COMPARE_NE,
    COMPARE_LT,
    COMPARE_LE,
    COMPARE_GT,
    COMPARE_GE,
    COMPARE_SAME
} CompareOp;

// a op b is b compare_mirror(op) a.
CompareOp compare_mirror(CompareOp op);
const char *compare_symbol(CompareOp op);

// SQL's comparison of two vectors of one type, as a flat or constant boolean vector.
Vector *vector_compare(Arena *arena, CompareOp op, const Vector *left, const Vector *right);

// Clears same[i] unless row i of `left` is the same as row right_rows[i] of flat `right`.
void vector_match(Arena *arena, const Vector *left, const Vector *right, const uint32_t *right_rows,
                  uint8_t *same);

// A hash for each row of the keys. It depends on the values alone, not on width, encoding or CPU, and is
// equal for rows that are the same. Tables use its low bits and partitions its high bits.
uint64_t *vectors_hash(Arena *arena, const Vector *const *keys, uint32_t key_count, uint32_t count);

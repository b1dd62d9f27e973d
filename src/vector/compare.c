// vector/compare.c: comparison kernels.
#include "vector/compare.h"

#include "base/cpu.h"
#include "vector/select.h"

CompareOp compare_mirror(CompareOp op) {
    static const CompareOp mirrors[] = {COMPARE_EQ, COMPARE_NE, COMPARE_GT,  COMPARE_GE,
                                        COMPARE_LT, COMPARE_LE, COMPARE_SAME};
    return mirrors[op];
}

const char *compare_symbol(CompareOp op) {
    static const char *const symbols[] = {"=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"};
    return symbols[op];
}

// `step` is a constant in each caller: 1 for a flat right side, 0 for a constant one.
#define DEFINE_COMPARE(name, T)                                                                       \
    static ALWAYS_INLINE void name##_as(size_t step, CompareOp op, uint8_t *restrict out, const T *a, \
                                        const T *b, size_t n) {                                       \
        switch (op) {                                                                                 \
        case COMPARE_EQ:                                                                              \
            for (size_t i = 0; i < n; i++)                                                            \
                out[i] = a[i] == b[i * step];                                                         \
            break;                                                                                    \
        case COMPARE_NE:                                                                              \
            for (size_t i = 0; i < n; i++)                                                            \
                out[i] = a[i] != b[i * step];                                                         \
            break;                                                                                    \
        case COMPARE_LT:                                                                              \
            for (size_t i = 0; i < n; i++)                                                            \
                out[i] = a[i] < b[i * step];                                                          \
            break;                                                                                    \
        case COMPARE_LE:                                                                              \
            for (size_t i = 0; i < n; i++)                                                            \
                out[i] = a[i] <= b[i * step];                                                         \
            break;                                                                                    \
        case COMPARE_GT:                                                                              \
            for (size_t i = 0; i < n; i++)                                                            \
                out[i] = a[i] > b[i * step];                                                          \
            break;                                                                                    \
        case COMPARE_GE:                                                                              \
            for (size_t i = 0; i < n; i++)                                                            \
                out[i] = a[i] >= b[i * step];                                                         \
            break;                                                                                    \
        case COMPARE_SAME:                                                                            \
            for (size_t i = 0; i < n; i++)                                                            \
                out[i] = (a[i] == b[i * step]) | (IS_NAN(a[i]) & IS_NAN(b[i * step]));                \
            break;                                                                                    \
        }                                                                                             \
    }                                                                                                 \
    KERNEL static void name(CompareOp op, uint8_t *restrict out, const void *a, const void *b,        \
                            bool constant, size_t n) {                                                \
        if (constant)                                                                                 \
            name##_as(0, op, out, a, b, n);                                                           \
        else                                                                                          \
            name##_as(1, op, out, a, b, n);                                                           \
    }
#define IS_NAN(value) __builtin_isnan((double)(value))
DEFINE_COMPARE(compare_i8, uint8_t)
DEFINE_COMPARE(compare_i32, int32_t)
DEFINE_COMPARE(compare_i64, int64_t)
DEFINE_COMPARE(compare_i128, int128)
DEFINE_COMPARE(compare_f32, float)
DEFINE_COMPARE(compare_f64, double)

// Two words decide, so there is no branch to mispredict.
KERNEL static void equal_short(uint8_t *restrict out, const Str *strings, Str wanted, bool negates,
                               size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = (((strings[i].head ^ wanted.head) | (strings[i].tail ^ wanted.tail)) == 0) ^ negates;
}

static void compare_str(CompareOp op, uint8_t *restrict out, const void *left, const void *right,
                        bool constant, size_t count) {
    const Str *a = left, *b = right;
    size_t step = !constant;
    if (op == COMPARE_EQ || op == COMPARE_NE || op == COMPARE_SAME) {
        if (constant && b->size <= STR_INLINE_BYTES) {
            equal_short(out, a, *b, op == COMPARE_NE, count);
            return;
        }
        for (size_t i = 0; i < count; i++)
            out[i] = str_equal(&a[i], &b[i * step]) != (op == COMPARE_NE);
        return;
    }
    const bool outcomes[] = {op == COMPARE_LT || op == COMPARE_LE, op == COMPARE_LE || op == COMPARE_GE,
                             op == COMPARE_GT || op == COMPARE_GE};
    for (size_t i = 0; i < count; i++) {
        int order = str_compare(&a[i], &b[i * step]);
        out[i] = outcomes[1 + (order > 0) - (order < 0)];
    }
}

static void unify_widths(Arena *arena, const Vector **left, const Vector **right) {
    Layout layout = MAX((*left)->layout, (*right)->layout);
    *left = vector_to_layout(arena, *left, layout);
    *right = vector_to_layout(arena, *right, layout);
}

Vector *vector_compare(Arena *arena, CompareOp op, const Vector *left, const Vector *right) {
    if (left->encoding == VECTOR_CONSTANT && right->encoding != VECTOR_CONSTANT)
        return vector_compare(arena, compare_mirror(op), right, left);
    left = vector_decode(arena, left);
    right = vector_decode(arena, right);
    unify_widths(arena, &left, &right);
    static void (*const kernels[])(CompareOp, uint8_t *, const void *, const void *, bool, size_t) = {
        compare_i8, compare_i32, compare_i64, compare_i128, compare_f32, compare_f64, compare_str};
    uint32_t count = left->encoding == VECTOR_CONSTANT ? 1 : left->count;
    uint8_t *out = arena_alloc_raw(arena, count);
    kernels[left->layout](op, out, left->values, right->values, right->encoding == VECTOR_CONSTANT, count);
    uint8_t *nulls = vectors_any_null(arena, (const Vector *[]){left, right}, 2, count);
    if (nulls && op == COMPARE_SAME) {
        for (uint32_t i = 0; i < count; i++)
            out[i] = nulls[i] ? vector_is_null(left, i) && vector_is_null(right, i) : out[i];
        nulls = NULL;
    }
    Vector *result = vector_of_flags(arena, out, nulls, left->count);
    result->encoding = left->encoding;
    return result;
}

KERNEL static void bytes_and(uint8_t *restrict out, const uint8_t *restrict bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] &= bytes[i];
}

void vector_match(Arena *arena, const Vector *left, const Vector *right, const uint32_t *right_rows,
                  uint8_t *same) {
    const Vector *gathered = vector_gather(arena, right, (Rows){right_rows, left->count});
    bytes_and(same, vector_compare(arena, COMPARE_SAME, gathered, left)->values, left->count);
}

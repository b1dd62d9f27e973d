// vector/gather.c: picking rows out of a vector, and putting them in place.
#include "base/cpu.h"
#include "vector/select.h"

static ALWAYS_INLINE void gather_as(size_t size, void *restrict out, const void *restrict values, Rows rows) {
#pragma GCC unroll 8
    for (size_t i = 0; i < rows.count; i++)
        memcpy((char *)out + i * size, (const char *)values + rows.index[i] * size, size);
}

void values_gather(size_t size, void *restrict out, const void *restrict values, Rows rows) {
    FOR_SIZE(size, gather_as, out, values, rows);
}

static void *gather(Arena *arena, size_t size, const void *values, Rows rows) {
    void *out = arena_alloc_raw(arena, rows.count * size);
    values_gather(size, out, values, rows);
    return out;
}

Vector *vector_gather(Arena *arena, const Vector *vector, Rows rows) {
    Vector *result = vector_alias(arena, vector);
    result->count = rows.count;
    if (!rows.index || vector->encoding == VECTOR_CONSTANT)
        return result;
    if (vector->encoding == VECTOR_DICTIONARY) {
        result->codes = gather(arena, sizeof(uint32_t), vector->codes, rows);
        return result;
    }
    result->values = gather(arena, layout_size(vector->layout), vector->values, rows);
    if (vector->nulls) {
        uint8_t *nulls = vector->only_null && vector->only_null + 1 == vector->nulls + vector->count
                             ? numbers_equal(arena, rows.index, rows.count, vector->count - 1)
                             : gather(arena, 1, vector->nulls, rows);
        result->nulls = memchr(nulls, 1, rows.count) ? nulls : NULL;
    }
    return result;
}

Vector *vector_slice(Arena *arena, const Vector *vector, uint32_t first, uint32_t count) {
    Vector *result = vector_alias(arena, vector);
    result->count = count;
    if (vector->encoding == VECTOR_DICTIONARY) {
        result->codes += first;
    } else if (vector->encoding == VECTOR_FLAT && count) {
        result->values = (char *)vector->values + first * layout_size(vector->layout);
        result->nulls =
            vector->nulls && memchr(vector->nulls + first, 1, count) ? vector->nulls + first : NULL;
    }
    return result;
}

static ALWAYS_INLINE void scatter_as(size_t size, void *restrict out, const void *restrict values,
                                     Rows rows) {
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++)
        memcpy((char *)out + rows.index[i] * size, (const char *)values + i * size, size);
}

void values_scatter(size_t size, void *restrict out, const void *restrict values, Rows rows) {
    if (rows.index)
        FOR_SIZE(size, scatter_as, out, values, rows);
    else
        memcpy(out, values, rows.count * size);
}

void vector_scatter(Arena *arena, Vector *target, const Vector *source, Rows rows) {
    values_scatter(layout_size(target->layout), target->values, source->values, rows);
    if (!source->nulls)
        return;
    if (!target->nulls)
        target->nulls = arena_alloc(arena, target->count);
    values_scatter(1, target->nulls, source->nulls, rows);
}

// vector/vector.c: making vectors, reading single values, and changing encoding or width.
#include "vector/vector.h"

#include "base/cpu.h"
#include "vector/flat.h"

Vector *vector_new(Arena *arena, const Type *type, Layout layout, uint32_t count) {
    Vector *vector = ARENA_RAW(arena, Vector, 1);
    *vector = (Vector){.type = type, .layout = layout, .count = count};
    vector->values = arena_alloc_raw(arena, count * layout_size(layout));
    return vector;
}

void vector_set_null(Arena *arena, Vector *vector, uint32_t row) {
    if (!vector->nulls)
        vector->nulls = arena_alloc(arena, vector->count);
    vector->nulls[row] = 1;
    size_t size = layout_size(vector->layout);
    memset((char *)vector->values + row * size, 0, size);
}

void vector_set(Arena *arena, Vector *vector, uint32_t row, Value value) {
    flat_store(arena, vector, row, &value);
}

Vector *vector_from_values(Arena *arena, const Type *type, const Value *values, uint32_t count) {
    Layout layout = type->layout;
    int128 min = INT128_MAX, max = INT128_MIN;
    bool narrows = layout != LAYOUT_I8 && layout_is_integer(layout);
    for (uint32_t i = 0; narrows && i < count; i++) {
        if (!values[i].is_null) {
            min = MIN(min, values[i].integer);
            max = MAX(max, values[i].integer);
        }
    }
    if (min > max)
        min = max = 0;
    Vector *vector = vector_new(arena, type, narrows ? layout_for_bounds(min, max) : layout, count);
    vector->has_bounds = narrows && vector->layout != LAYOUT_I128;
    vector->bounds = (Bounds){(int64_t)min, (int64_t)max};
    for (uint32_t i = 0; i < count; i++)
        vector_set(arena, vector, i, values[i]);
    return vector;
}

Vector *vector_constant(Arena *arena, const Type *type, Value value, uint32_t count) {
    Vector *vector = vector_from_values(arena, type, &value, 1);
    vector->encoding = VECTOR_CONSTANT;
    vector->count = count;
    return vector;
}

Vector *vector_dictionary(Arena *arena, const Vector *entries, uint64_t id, const uint32_t *codes,
                          uint32_t count) {
    Vector *vector = ARENA_RAW(arena, Vector, 1);
    *vector = (Vector){.type = entries->type,
                       .encoding = VECTOR_DICTIONARY,
                       .layout = entries->layout,
                       .count = count,
                       .has_bounds = entries->has_bounds,
                       .bounds = entries->bounds,
                       .codes = codes,
                       .dictionary = entries,
                       .dictionary_id = id};
    return vector;
}

uint64_t dictionary_id_new(void) {
    static atomic_uint_fast64_t last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

Vector *vector_alias(Arena *arena, const Vector *vector) {
    assert(vector->encoding != VECTOR_LAZY);
    return arena_copy(arena, vector, sizeof *vector);
}

Value vector_get(const Vector *vector, uint32_t row) {
    assert(vector->encoding != VECTOR_LAZY);
    if (vector->encoding == VECTOR_DICTIONARY)
        return vector_get(vector->dictionary, vector->codes[row]);
    if (vector_is_null(vector, row))
        return (Value){.is_null = true};
    row = vector_slot(vector, row);
    if (vector->layout == LAYOUT_STR)
        return (Value){.text = str_text((const Str *)vector->values + row)};
    if (layout_is_integer(vector->layout))
        return (Value){.integer = load_integer(vector->layout, vector->values, row)};
    return (Value){.number = load_double(vector->layout, vector->values, row)};
}

#define DEFINE_MEASURE(name, T)                                \
    KERNEL static Bounds name(const T *values, size_t count) { \
        T min = values[0], max = values[0];                    \
        for (size_t i = 0; i < count; i++) {                   \
            min = MIN(min, values[i]);                         \
            max = MAX(max, values[i]);                         \
        }                                                      \
        return (Bounds){min, max};                             \
    }
DEFINE_MEASURE(measure_i32, int32_t)
DEFINE_MEASURE(measure_i64, int64_t)

static Bounds measure_around_nulls(const Vector *vector, uint32_t count) {
    Bounds bounds = {INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < count; i++) {
        int64_t value = load_i64(vector->layout, vector->values, i);
        bounds.min = !vector->nulls[i] && value < bounds.min ? value : bounds.min;
        bounds.max = !vector->nulls[i] && value > bounds.max ? value : bounds.max;
    }
    return bounds.min <= bounds.max ? bounds : (Bounds){0, 0};
}

Bounds vector_bounds(const Vector *vector) {
    if (vector->layout == LAYOUT_I8)
        return (Bounds){0, 1};
    if (vector->has_bounds)
        return vector->bounds;
    if (vector->encoding == VECTOR_DICTIONARY)
        return vector_bounds(vector->dictionary);
    uint32_t count = vector->encoding == VECTOR_CONSTANT ? 1 : vector->count;
    if (count == 0)
        return (Bounds){0, 0};
    if (vector->nulls)
        return measure_around_nulls(vector, count);
    return vector->layout == LAYOUT_I32 ? measure_i32(vector->values, count)
                                        : measure_i64(vector->values, count);
}

static ALWAYS_INLINE void fill_as(size_t size, void *restrict out, const void *restrict value, size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy((char *)out + i * size, value, size);
}

KERNEL static void fill(size_t size, void *restrict out, const void *restrict value, size_t count) {
    FOR_SIZE(size, fill_as, out, value, count);
}

const Vector *vector_flatten(Arena *arena, const Vector *vector) {
    if (vector->encoding != VECTOR_CONSTANT)
        return vector_decode(arena, vector);
    Vector *flat = vector_new(arena, vector->type, vector->layout, vector->count);
    fill(layout_size(vector->layout), flat->values, vector->values, vector->count);
    if (vector_is_null(vector, 0))
        flat->nulls = memset(arena_alloc_raw(arena, vector->count), 1, vector->count);
    flat->has_bounds = vector->has_bounds;
    flat->bounds = vector->bounds;
    return flat;
}

const Vector *vector_decode(Arena *arena, const Vector *vector) {
    assert(vector->encoding != VECTOR_LAZY);
    if (vector->encoding != VECTOR_DICTIONARY)
        return vector;
    Vector *flat = vector_gather(arena, vector->dictionary, (Rows){vector->codes, vector->count});
    flat->type = vector->type;
    return flat;
}

static ALWAYS_INLINE void convert_as(Layout to, void *restrict out, Layout from, const void *restrict values,
                                     size_t count) {
    for (size_t i = 0; i < count; i++)
        store_integer(to, out, i, load_integer(from, values, i));
}

KERNEL void values_convert(Layout to, void *restrict out, Layout from, const void *restrict values,
                           size_t count) {
    if (to == from)
        memcpy(out, values, count * layout_size(to));
    else if (to == LAYOUT_I32 && from == LAYOUT_I64)
        for (size_t i = 0; i < count; i++)
            ((int32_t *)out)[i] = (int32_t)((const int64_t *)values)[i];
    else if (to == LAYOUT_I64 && from == LAYOUT_I32)
        for (size_t i = 0; i < count; i++)
            ((int64_t *)out)[i] = ((const int32_t *)values)[i];
    else
        convert_as(to, out, from, values, count);
}

const Vector *vector_to_layout(Arena *arena, const Vector *vector, Layout layout) {
    if (vector->layout == layout)
        return vector;
    uint32_t count = vector->encoding == VECTOR_CONSTANT ? 1 : vector->count;
    Vector *result = vector_alias(arena, vector);
    result->layout = layout;
    result->has_bounds &= layout != LAYOUT_I128;
    result->values = arena_alloc_raw(arena, count * layout_size(layout));
    values_convert(layout, result->values, vector->layout, vector->values, count);
    return result;
}

KERNEL static void bytes_or(uint8_t *restrict out, const uint8_t *restrict bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] |= bytes[i];
}

uint8_t *vectors_any_null(Arena *arena, const Vector *const *vectors, uint32_t vector_count, uint32_t count) {
    uint8_t *nulls = NULL;
    for (uint32_t i = 0; i < vector_count; i++) {
        const Vector *vector = vectors[i];
        if (vector->encoding == VECTOR_CONSTANT) {
            if (vector_is_null(vector, 0))
                return memset(arena_alloc_raw(arena, count), 1, count);
        } else if (vector->nulls && nulls) {
            bytes_or(nulls, vector->nulls, count);
        } else if (vector->nulls) {
            nulls = arena_copy(arena, vector->nulls, count);
        }
    }
    return nulls;
}

size_t strings_long_bytes(const Str *strings, uint32_t count) {
    size_t size_bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        size_bytes += strings[i].size > STR_INLINE_BYTES ? strings[i].size : 0;
    return size_bytes;
}

bool strings_retain(Arena *arena, Str *strings, uint32_t count, Error *err) {
    size_t size_bytes = strings_long_bytes(strings, count);
    if (size_bytes == 0)
        return true;
    char *copy = arena_try_alloc(arena, size_bytes, err);
    TRY(copy);
    for (uint32_t i = 0; i < count; i++) {
        if (strings[i].size > STR_INLINE_BYTES) {
            __builtin_prefetch(strings[MIN(i + 8, count - 1)].pointer);
            strings[i].pointer = memcpy(copy, strings[i].pointer, strings[i].size);
            copy += strings[i].size;
        }
    }
    return true;
}

// vector/vector.h: a column of values, in one of four encodings.
// A vector is borrowed from its producer, lives in an arena, and does not change once it is handed on,
// except that a lazy vector becomes what it loads. Kernels are dense: they take no selection, and any count.
#pragma once
#include "type/value.h"
#include "vector/str.h"

typedef enum Encoding {
    VECTOR_FLAT,       // a value for each row
    VECTOR_CONSTANT,   // one value for all rows
    VECTOR_DICTIONARY, // a code for each row; null is an entry like any other
    VECTOR_LAZY,       // not produced until vector_load(); never leaves its driver
} Encoding;

// Row numbers. A NULL `index` stands for 0, 1, ... count - 1.
typedef struct Rows {
    const uint32_t *index;
    uint32_t count;
} Rows;

static ALWAYS_INLINE uint32_t rows_at(Rows rows, uint32_t i) { return rows.index ? rows.index[i] : i; }
static inline Rows rows_all(uint32_t count) { return (Rows){NULL, count}; }

typedef struct Bounds {
    int64_t min, max;
} Bounds;

typedef struct Vector Vector;

// Produces `rows` of something as a vector in `arena`, with rows.count rows. Only a nest is lazy: see nest.h.
typedef Vector *VectorLoader(void *source, uint32_t column, Rows rows, Arena *arena, Error *err);

struct Vector {
    const Type *type;
    Encoding encoding;
    Layout layout; // of `values`, or of the dictionary's
    uint32_t count;
    // Only for I32 and I64. Bounds cover every row that is not null, need not be tight, and come from the
    // values themselves, never from a file's statistics: array indexes and overflow checks rest on them.
    bool has_bounds;
    Bounds bounds;

    // Flat and constant. A null slot holds any number, but 0 or 1 for a boolean and a valid Str.
    void *values;
    uint8_t *nulls; // 1 for null; NULL when no row is
    // If this points to the last of those, no other row is null.
    const uint8_t *only_null;

    // Dictionary. Equal ids mean equal entries, so work on the entries can be remembered.
    const uint32_t *codes;
    const Vector *dictionary; // flat; entries may repeat or be unused
    uint64_t dictionary_id;

    struct Lazy *lazy;
};

// Calls an inline `kernel(size, ...)` with the size of a layout as a constant.
#define FOR_SIZE(size, kernel, ...)         \
    ((size) == 4   ? kernel(4, __VA_ARGS__) \
     : (size) == 8 ? kernel(8, __VA_ARGS__) \
     : (size) == 1 ? kernel(1, __VA_ARGS__) \
                   : kernel(16, __VA_ARGS__))

// With a constant `layout` the switch folds, and loops over these vectorise.
static ALWAYS_INLINE int128 load_integer(Layout layout, const void *values, size_t i) {
    switch (layout) {
    case LAYOUT_I8: return ((const uint8_t *)values)[i];
    case LAYOUT_I32: return ((const int32_t *)values)[i];
    case LAYOUT_I64: return ((const int64_t *)values)[i];
    default: return ((const int128 *)values)[i];
    }
}

static ALWAYS_INLINE int64_t load_i64(Layout layout, const void *values, size_t i) {
    return layout == LAYOUT_I32   ? ((const int32_t *)values)[i]
           : layout == LAYOUT_I64 ? ((const int64_t *)values)[i]
                                  : (int64_t)load_integer(layout, values, i);
}

static ALWAYS_INLINE void store_integer(Layout layout, void *values, size_t i, int128 value) {
    switch (layout) {
    case LAYOUT_I8: ((uint8_t *)values)[i] = (uint8_t)value; break;
    case LAYOUT_I32: ((int32_t *)values)[i] = (int32_t)value; break;
    case LAYOUT_I64: ((int64_t *)values)[i] = (int64_t)value; break;
    default: ((int128 *)values)[i] = value; break;
    }
}

static ALWAYS_INLINE double load_double(Layout layout, const void *values, size_t i) {
    return layout == LAYOUT_F32 ? ((const float *)values)[i] : ((const double *)values)[i];
}

static inline Layout layout_for_bounds(int128 min, int128 max) {
    return min >= INT32_MIN && max <= INT32_MAX   ? LAYOUT_I32
           : min >= INT64_MIN && max <= INT64_MAX ? LAYOUT_I64
                                                  : LAYOUT_I128;
}

// One row of a flat or constant vector.
static ALWAYS_INLINE uint32_t vector_slot(const Vector *vector, uint32_t row) {
    return vector->encoding == VECTOR_CONSTANT ? 0 : row;
}
static ALWAYS_INLINE bool vector_is_null(const Vector *vector, uint32_t row) {
    return vector->nulls && vector->nulls[vector_slot(vector, row)];
}

// A flat vector whose values are yet to be written.
Vector *vector_new(Arena *arena, const Type *type, Layout layout, uint32_t count);
Vector *vector_constant(Arena *arena, const Type *type, Value value, uint32_t count); // borrows the text
Vector *vector_from_values(Arena *arena, const Type *type, const Value *values,
                           uint32_t count); // borrows the texts
Vector *vector_dictionary(Arena *arena, const Vector *entries, uint64_t id, const uint32_t *codes,
                          uint32_t count);
uint64_t dictionary_id_new(void); // never zero, never repeated in a process
// The same values under another header, for the caller to change: its type, say. Not for a lazy vector.
Vector *vector_alias(Arena *arena, const Vector *vector);

// For a flat vector that is being written.
void vector_set(Arena *arena, Vector *vector, uint32_t row, Value value); // borrows the text
void vector_set_null(Arena *arena, Vector *vector, uint32_t row);

// The rest take any vector that is not lazy. Results may share memory with it.
Value vector_get(const Vector *vector, uint32_t row); // borrows the text
// Of an I32 or I64 vector: those that it carries, or else measured now.
Bounds vector_bounds(const Vector *vector);
const Vector *vector_flatten(Arena *arena, const Vector *vector);
// Flat, or constant if it was.
const Vector *vector_decode(Arena *arena, const Vector *vector);
// Flat or constant integers in another width, which must hold them.
const Vector *vector_to_layout(Arena *arena, const Vector *vector, Layout layout);
Vector *vector_gather(Arena *arena, const Vector *vector, Rows rows); // keeps the encoding
Vector *vector_slice(Arena *arena, const Vector *vector, uint32_t first, uint32_t count);
// Writes flat `source` to `rows` of flat `target`, of the same layout. Long strings stay borrowed.
void vector_scatter(Arena *arena, Vector *target, const Vector *source, Rows rows);
// A byte for each of the `count` rows that is null in any of the flat or constant vectors; NULL if none is.
uint8_t *vectors_any_null(Arena *arena, const Vector *const *vectors, uint32_t vector_count, uint32_t count);
// Copies values, changing the width of integers. Those that do not fit are cut.
void values_convert(Layout to, void *restrict out, Layout from, const void *restrict values, size_t count);
void values_gather(size_t size, void *restrict out, const void *restrict values, Rows rows); // with an index
void values_scatter(size_t size, void *restrict out, const void *restrict values, Rows rows);
size_t strings_long_bytes(const Str *strings, uint32_t count);
// Copies the long strings among `strings` into `arena`, and points them there.
MUST_USE bool strings_retain(Arena *arena, Str *strings, uint32_t count, Error *err);

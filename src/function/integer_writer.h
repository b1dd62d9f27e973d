// function/integer_writer.h: fills an integer vector whose width is known only once its values are.
// It writes 64 bits until a value needs 128, and ends with the narrowest width and tight bounds.
#pragma once
#include "vector/vector.h"

typedef struct IntegerWriter {
    Arena *arena;
    Vector *vector;
    int64_t *narrow; // NULL once the vector is I128
    Bounds bounds;
} IntegerWriter;

// Gives flat `vector` new values. Write each row once, in order, or skip it if it is null.
static ALWAYS_INLINE IntegerWriter integers_begin(Arena *arena, Vector *vector) {
    vector->layout = LAYOUT_I64;
    vector->values = ARENA_RAW(arena, int64_t, vector->count);
    return (IntegerWriter){arena, vector, vector->values, {INT64_MAX, INT64_MIN}};
}

static ALWAYS_INLINE IntegerWriter integers_new(Arena *arena, const Type *type, uint32_t count) {
    Vector *vector = vector_new(arena, type, LAYOUT_I64, count);
    return (IntegerWriter){arena, vector, vector->values, {INT64_MAX, INT64_MIN}};
}

static ALWAYS_INLINE void integers_put(IntegerWriter *writer, uint32_t row, int128 value) {
    int64_t low = (int64_t)value;
    if (LIKELY(writer->narrow && value == low)) {
        writer->narrow[row] = low;
        writer->bounds = (Bounds){MIN(writer->bounds.min, low), MAX(writer->bounds.max, low)};
        return;
    }
    if (writer->narrow) {
        int128 *wide = ARENA_RAW(writer->arena, int128, writer->vector->count);
        for (uint32_t i = 0; i < row; i++)
            wide[i] = writer->narrow[i];
        writer->vector->values = wide;
        writer->vector->layout = LAYOUT_I128;
        writer->narrow = NULL;
    }
    ((int128 *)writer->vector->values)[row] = value;
}

static ALWAYS_INLINE void integers_put_null(IntegerWriter *writer, uint32_t row) {
    vector_set_null(writer->arena, writer->vector, row);
}

static ALWAYS_INLINE Vector *integers_end(const IntegerWriter *writer) {
    Vector *vector = writer->vector;
    vector->has_bounds = writer->narrow != NULL;
    if (!vector->has_bounds)
        return vector;
    vector->bounds = writer->bounds.min <= writer->bounds.max ? writer->bounds : (Bounds){0, 0};
    Layout layout = layout_for_bounds(vector->bounds.min, vector->bounds.max);
    vector->values = vector_to_layout(writer->arena, vector, layout)->values;
    vector->layout = layout;
    return vector;
}

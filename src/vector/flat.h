// vector/flat.h: vector_get() and vector_set() for loops over flat vectors, where a call would pass each
// value through memory.
#pragma once
#include "vector/vector.h"

// `slot` is a row of a flat vector, or zero for a constant.
static ALWAYS_INLINE Value flat_get(const Vector *vector, uint32_t slot) {
    if (vector->nulls && vector->nulls[slot])
        return (Value){.is_null = true};
    if (vector->layout == LAYOUT_STR)
        return (Value){.text = str_text((const Str *)vector->values + slot)};
    if (layout_is_integer(vector->layout))
        return (Value){.integer = load_integer(vector->layout, vector->values, slot)};
    return (Value){.number = load_double(vector->layout, vector->values, slot)};
}

static ALWAYS_INLINE void flat_set(Arena *arena, Vector *vector, uint32_t row, Value value) {
    if (value.is_null)
        vector_set_null(arena, vector, row);
    else if (vector->layout == LAYOUT_STR)
        ((Str *)vector->values)[row] = str_borrow(value.text);
    else if (vector->layout == LAYOUT_F64)
        ((double *)vector->values)[row] = value.number;
    else if (vector->layout == LAYOUT_F32)
        ((float *)vector->values)[row] = (float)value.number;
    else
        store_integer(vector->layout, vector->values, row, value.integer);
}

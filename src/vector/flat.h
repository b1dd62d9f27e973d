// vector/flat.h: vector_get() and vector_set() for loops over flat vectors.
// These go by pointer: a Value is written in pieces, and a copy of the whole has to wait for those stores.
#pragma once
#include "vector/vector.h"

// `slot` is a row of a flat vector, or zero for a constant. Gives `out`.
static ALWAYS_INLINE Value *flat_load(const Vector *vector, uint32_t slot, Value *out) {
    out->is_null = vector->nulls && vector->nulls[slot];
    if (out->is_null)
        out->integer = 0;
    else if (vector->layout == LAYOUT_STR)
        out->text = str_text((const Str *)vector->values + slot);
    else if (layout_is_integer(vector->layout))
        out->integer = load_integer(vector->layout, vector->values, slot);
    else
        out->number = load_double(vector->layout, vector->values, slot);
    return out;
}

static ALWAYS_INLINE void flat_store(Arena *arena, Vector *vector, uint32_t row, const Value *value) {
    if (value->is_null)
        vector_set_null(arena, vector, row);
    else if (vector->layout == LAYOUT_STR)
        ((Str *)vector->values)[row] = str_borrow(value->text);
    else if (vector->layout == LAYOUT_F64)
        ((double *)vector->values)[row] = value->number;
    else if (vector->layout == LAYOUT_F32)
        ((float *)vector->values)[row] = (float)value->number;
    else
        store_integer(vector->layout, vector->values, row, value->integer);
}

// function/collections/writing.h: packing a result straight from the slots of other arrays.
// These append to a StrWriter, so their bodies have the result form `text`.
#pragma once
#include "function/adapter.h"

enum { SHORT_COPY_BYTES = 16 };

// As mempcpy(), for a text that can be read past its end, and room for SHORT_COPY_BYTES past `out`. Most
// elements are short, and one fixed-size copy is several times faster than a call.
static ALWAYS_INLINE char *copy_element(char *out, Text text) {
    if (text.size <= SHORT_COPY_BYTES)
        memcpy(out, text.data, SHORT_COPY_BYTES);
    else
        memcpy(out, text.data, text.size);
    return out + text.size;
}

// One array of the elements of `count` arrays, at least one.
MUST_USE bool write_joined(StrWriter *out, const ArrayView *arrays, size_t count);
// The array of the elements at `positions`.
MUST_USE bool write_chosen(StrWriter *out, const ArrayView *array, const uint32_t *positions, uint32_t count);
MUST_USE bool write_map_of(StrWriter *out, const ArrayView *keys, const ArrayView *values);
MUST_USE bool write_chosen_entries(StrWriter *out, const MapView *map, const uint32_t *positions,
                                   uint32_t count);

// An array of `count` arrays, none null: call write_outer(), then write each and call finish_inner().
MUST_USE bool write_outer(StrWriter *out, const Type *inner, uint32_t count);
static inline void finish_inner(StrWriter *out, const Type *inner, uint32_t count, uint32_t index) {
    store_size(out->data + (2 + (size_t)index) * sizeof(uint32_t),
               out->size - array_fixed_bytes(inner, count, false));
}

static inline const Type *result_field(const Call *call, uint32_t index) {
    return type_field(call->function->result, index);
}

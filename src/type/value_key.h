// type/value_key.h: what makes values of any comparable type equal, and bytes that stand for them.
#pragma once
#include "type/value.h"

#include <math.h>

typedef enum Truth { TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN } Truth;

// SQL's `=`: unknown if a null, at any depth, leaves it open. NaN equals nothing. Maps use `scratch`.
Truth value_equals(Arena *scratch, const Type *type, Value a, Value b);
// Whether it is null or has a null inside.
bool value_is_indeterminate(const Type *type, Value value);
// Appends bytes that are equal for values that are not distinct and, if the type has an order, are ordered as
// value_compare() orders them, nulls last. No value's bytes begin another's.
void value_append_key(TextBuffer *out, const Type *type, Value value);
// The same, but with `nan_first` a NaN comes before every other number.
void value_append_sort_key(TextBuffer *out, const Type *type, Value value, bool nan_first);

// Fails unless `arena` has room for what any of those may take for the value.
MUST_USE bool value_check_key_room(const Arena *arena, const Type *type, Value value, Error *err);

// A word that orders as the number does, and is the same for both zeros.
static ALWAYS_INLINE uint64_t number_key(double number, bool nan_first) {
    number += 0.0;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return isnan(number) ? (nan_first ? 0 : UINT64_MAX) : bits >> 63 ? ~bits : bits | 1ull << 63;
}

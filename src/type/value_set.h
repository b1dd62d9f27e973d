// type/value_set.h: values of one comparable type, each once, numbered in the order of their arrival.
// Two values are the same when they are not distinct: null is a value, NaN is one, and -0.0 is 0.0.
// Texts are borrowed. Clearing takes constant time and keeps the memory, so one set serves row after row.
#pragma once
#include "type/nested.h"

#define VALUE_ABSENT UINT32_MAX

// Start with value_set_new().
typedef struct ValueSet {
    Arena *arena;
    const Type *type;
    Value *items; // by number
    uint32_t count;

    uint32_t capacity, null_at, mask; // `mask` is zero while the items are few enough to scan
    union SetKey *keys;
    uint32_t *slots;
    Arena *key_bytes, *probe_bytes; // only for nested types that have a key form
} ValueSet;

static inline ValueSet value_set_new(Arena *arena, const Type *type) {
    return (ValueSet){arena, type, .null_at = VALUE_ABSENT};
}
void value_set_clear(ValueSet *set);
// Gives the value's number, which is the former count if the value is new.
MUST_USE bool value_set_add(ValueSet *set, const Value *value, uint32_t *number, Error *err);
uint32_t value_set_find(ValueSet *set, const Value *value); // its number, or VALUE_ABSENT
// The same for each element of an array, and faster. `numbers` has room for one each.
MUST_USE bool value_set_add_array(ValueSet *set, const ArrayView *array, uint32_t *numbers, Error *err);
void value_set_find_array(ValueSet *set, const ArrayView *array, uint32_t *numbers);

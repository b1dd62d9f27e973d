// type/value_set.c: a list that is scanned while it is short, and gains an open-addressing table beyond.
#include "type/value_set.h"

#include "base/hash.h"
#include "type/value_key.h"

#include <math.h>

enum { FEW = 6, FIRST_SLOTS = 64, SLOTS_PER_ITEM = 4 };

// Bits or bytes that are equal just when the values are the same.
typedef union SetKey {
    uint128 bits;
    Text text;
} SetKey;

static ALWAYS_INLINE bool has_text(const ValueSet *set) { return set->type->layout == LAYOUT_STR; }

static SetKey nested_key(ValueSet *set, const Value *value) {
    if (set->probe_bytes)
        arena_reset(set->probe_bytes);
    else
        set->probe_bytes = arena_child(set->arena);
    TextBuffer bytes = {.arena = set->probe_bytes};
    value_append_key(&bytes, set->type, *value);
    return (SetKey){.text = buffer_text(&bytes)};
}

static ALWAYS_INLINE SetKey key_of(ValueSet *set, const Value *value) {
    if (has_text(set))
        return type_has_key_form(set->type) ? nested_key(set, value) : (SetKey){.text = value->text};
    if (!type_is_float(set->type))
        return (SetKey){(uint128)value_ordinal(set->type, *value)};
    uint64_t bits;
    memcpy(&bits, &(double){isnan(value->number) ? NAN : value->number + 0.0}, sizeof bits);
    return (SetKey){bits};
}

static ALWAYS_INLINE bool is_key_at(const ValueSet *set, bool text, uint32_t number, SetKey key) {
    Text other = set->keys[number].text;
    return text ? other.size == key.text.size && (!other.size || *other.data == *key.text.data) &&
                      text_equal(other, key.text)
                : set->keys[number].bits == key.bits;
}

// The slot that holds the key's number, or the empty one where it would go.
static ALWAYS_INLINE uint32_t *slot_of(const ValueSet *set, bool text, SetKey key) {
    uint64_t at = text ? hash_text(key.text)
                       : hash_mix((uint64_t)key.bits + (uint64_t)(key.bits >> 64) * 0x9E3779B97F4A7C15);
    for (;; at++) {
        uint32_t *slot = &set->slots[at & set->mask];
        if (*slot == VALUE_ABSENT || is_key_at(set, text, *slot, key))
            return slot;
    }
}

static ALWAYS_INLINE uint32_t scan(const ValueSet *set, bool text, SetKey key) {
    for (uint32_t number = 0; number < set->count; number++)
        if (number != set->null_at && is_key_at(set, text, number, key))
            return number;
    return VALUE_ABSENT;
}

// Leaves `*slot` alone while there is no table.
static ALWAYS_INLINE uint32_t find_key(const ValueSet *set, SetKey key, uint32_t **slot) {
    if (!set->mask)
        return has_text(set) ? scan(set, true, key) : scan(set, false, key);
    *slot = has_text(set) ? slot_of(set, true, key) : slot_of(set, false, key);
    return **slot;
}

uint32_t value_set_find(ValueSet *set, const Value *value) {
    return value->is_null ? set->null_at : find_key(set, key_of(set, value), &(uint32_t *){NULL});
}

static void rehash(ValueSet *set) {
    set->mask = set->mask ? 2 * set->mask + 1 : FIRST_SLOTS - 1;
    memset(set->slots, 0xFF, (set->mask + (size_t)1) * sizeof *set->slots);
    for (uint32_t number = 0; number < set->count; number++)
        if (number != set->null_at)
            *slot_of(set, has_text(set), set->keys[number]) = number;
}

static bool grow(ValueSet *set, Error *err) {
    size_t capacity = MAX(2 * (size_t)set->capacity, FIRST_SLOTS / SLOTS_PER_ITEM);
    if (capacity > UINT32_MAX / SLOTS_PER_ITEM)
        return fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "A set cannot hold more than %u values",
                         set->count);
    Value *items = arena_try_alloc(
        set->arena, capacity * (sizeof(Value) + sizeof(SetKey) + SLOTS_PER_ITEM * sizeof(uint32_t)), err);
    TRY(items);
    SetKey *keys = (SetKey *)(items + capacity);
    uint32_t *slots = (uint32_t *)(keys + capacity);
    if (set->count) {
        memcpy(items, set->items, set->count * sizeof *items);
        memcpy(keys, set->keys, set->count * sizeof *keys);
        memcpy(slots, set->slots, (set->mask + (size_t)1) * sizeof *slots);
    }
    set->items = items;
    set->keys = keys;
    set->slots = slots;
    set->capacity = (uint32_t)capacity;
    return true;
}

static bool keep_key_bytes(ValueSet *set, Text *key, Error *err) {
    if (!set->key_bytes)
        set->key_bytes = arena_child(set->arena);
    char *copy = arena_try_alloc(set->key_bytes, key->size, err);
    TRY(copy);
    key->data = memcpy(copy, key->data, key->size);
    return true;
}

// `slot` is where the number is to be noted.
static ALWAYS_INLINE uint32_t append(ValueSet *set, Value value, SetKey key, uint32_t *slot) {
    uint32_t number = *slot = set->count++;
    set->items[number] = value;
    set->keys[number] = key;
    if (UNLIKELY(set->count > MAX(FEW, set->mask / 2)))
        rehash(set);
    return number;
}

bool value_set_add(ValueSet *set, const Value *value, uint32_t *number, Error *err) {
    TRY(LIKELY(set->count < set->capacity) || grow(set, err));
    TRY(!type_is_nested(set->type) || !type_has_key_form(set->type) ||
        value_check_key_room(set->arena, set->type, *value, err));
    uint32_t *slot = value->is_null ? &set->null_at : number;
    SetKey key = value->is_null ? (SetKey){0} : key_of(set, value);
    *number = value->is_null ? set->null_at : find_key(set, key, &slot);
    if (*number != VALUE_ABSENT)
        return true;
    TRY(!set->probe_bytes || value->is_null || keep_key_bytes(set, &key.text, err));
    *number = append(set, *value, key, slot);
    return true;
}

// Whether the elements are their own keys, in one of the layouts that have a loop of their own.
static bool is_plain(const ArrayView *array) {
    Layout layout = array->type->layout;
    return !array->nulls && !type_has_key_form(array->type) &&
           (layout == LAYOUT_I32 || layout == LAYOUT_I64 || layout == LAYOUT_STR);
}

#define FOR_PLAIN(layout, kernel, ...)                          \
    ((layout) == LAYOUT_I64   ? kernel(LAYOUT_I64, __VA_ARGS__) \
     : (layout) == LAYOUT_I32 ? kernel(LAYOUT_I32, __VA_ARGS__) \
                              : kernel(LAYOUT_STR, __VA_ARGS__))

static ALWAYS_INLINE SetKey plain_key(Layout layout, const ArrayView *array, uint32_t index) {
    return layout == LAYOUT_STR
               ? (SetKey){.text = array_text(array, index)}
               : (SetKey){(uint128)slot_load(layout, array->slots + index * layout_size(layout)).integer};
}

static ALWAYS_INLINE bool add_plain(Layout layout, ValueSet *set, ArrayView array, uint32_t *numbers,
                                    Error *err) {
    for (uint32_t i = 0; i < array.count; i++) {
        TRY(LIKELY(set->count < set->capacity) || grow(set, err));
        if (UNLIKELY(!set->mask))
            rehash(set);
        SetKey key = plain_key(layout, &array, i);
        uint32_t *slot = slot_of(set, layout == LAYOUT_STR, key);
        numbers[i] = *slot != VALUE_ABSENT
                         ? *slot
                         : append(set,
                                  layout == LAYOUT_STR ? (Value){.text = key.text}
                                                       : (Value){.integer = (int128)key.bits},
                                  key, slot);
    }
    return true;
}

bool value_set_add_array(ValueSet *set, const ArrayView *array, uint32_t *numbers, Error *err) {
    if (is_plain(array))
        return FOR_PLAIN(array->type->layout, add_plain, set, *array, numbers, err);
    for (uint32_t i = 0; i < array->count; i++) {
        Value element = array_get(array, i);
        TRY(value_set_add(set, &element, &numbers[i], err));
    }
    return true;
}

static ALWAYS_INLINE void find_plain(Layout layout, const ValueSet *set, ArrayView array, uint32_t *numbers) {
    for (uint32_t i = 0; i < array.count; i++)
        numbers[i] = *slot_of(set, layout == LAYOUT_STR, plain_key(layout, &array, i));
}

void value_set_find_array(ValueSet *set, const ArrayView *array, uint32_t *numbers) {
    if (set->mask && is_plain(array)) {
        FOR_PLAIN(array->type->layout, find_plain, set, *array, numbers);
        return;
    }
    for (uint32_t i = 0; i < array->count; i++) {
        Value element = array_get(array, i);
        numbers[i] = value_set_find(set, &element);
    }
}

void value_set_clear(ValueSet *set) {
    set->count = set->mask = 0;
    set->null_at = VALUE_ABSENT;
    if (set->key_bytes)
        arena_reset(set->key_bytes);
}

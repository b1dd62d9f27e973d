// format/maps.c: packing maps densely, and again one by one where keys repeat.
#include "format/maps.h"
#include "format/bytes.h"
#include "type/value_set.h"

enum { FEW_KEYS = 16 };

// Compares each pair, by what equal keys are sure to share.
static ALWAYS_INLINE bool may_repeat_among_few(const Vector *keys, uint32_t first, uint32_t end) {
    bool repeats = false;
    if (keys->layout == LAYOUT_STR) {
        const Str *strings = keys->values;
        for (uint32_t i = first; i < end; i++)
            for (uint32_t j = first; j < i; j++)
                repeats |= str_equal(&strings[i], &strings[j]);
        return repeats;
    }
    for (uint32_t i = first; i < end; i++)
        for (uint32_t j = first; j < i; j++)
            repeats |= load_i64(keys->layout, keys->values, i) == load_i64(keys->layout, keys->values, j);
    return repeats;
}

// Replaces the two packed arrays if keys repeat.
static bool drop_repeats(Arena *arena, ValueSet *set, const Type *value_type, Text *keys, Text *values,
                         uint32_t *numbers, Error *err) {
    ArrayView key_view = array_view(set->type, *keys), value_view = array_view(value_type, *values);
    value_set_clear(set);
    TRY(value_set_add_array(set, &key_view, numbers, err));
    if (set->count == key_view.count)
        return true;
    Value *last = ARENA_RAW(arena, Value, set->count);
    for (uint32_t i = 0; i < key_view.count; i++)
        last[numbers[i]] = array_get(&value_view, i);
    return pack_array(arena, type_array(arena, set->type), set->items, set->count, keys, err) &&
           pack_array(arena, type_array(arena, value_type), last, set->count, values, err);
}

bool format_pack_maps(Arena *arena, const Vector *keys, const Vector *values, const uint32_t *offsets,
                      uint32_t count, Str *out, Error *err) {
    keys = vector_flatten(arena, keys);
    uint32_t entry_count = offsets[count] - offsets[0];
    if (keys->nulls && memchr(keys->nulls + offsets[0], 1, entry_count))
        return fail_damaged(err, "a map has a null key");
    Str *key_arrays = ARENA_RAW(arena, Str, count), *value_arrays = ARENA_RAW(arena, Str, count);
    TRY(arrays_pack(arena, &(Unpacked){keys, offsets}, count, key_arrays, err));
    TRY(arrays_pack(arena, &(Unpacked){values, offsets}, count, value_arrays, err));
    size_t size_bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        size_bytes += sizeof(uint32_t) + key_arrays[i].size + value_arrays[i].size;
    char *bytes = arena_try_alloc(arena, size_bytes, err);
    TRY(bytes);
    ValueSet set = value_set_new(arena, keys->type);
    uint32_t *numbers = ARENA_RAW(arena, uint32_t, entry_count);
    bool is_plain = !(keys->type->traits & KEY_FORM);
    for (uint32_t i = 0; i < count; i++) {
        Text key_array = str_text(&key_arrays[i]), value_array = str_text(&value_arrays[i]);
        uint32_t length = offsets[i + 1] - offsets[i];
        if (is_plain && length <= FEW_KEYS ? may_repeat_among_few(keys, offsets[i], offsets[i + 1])
                                           : length > 1)
            TRY(drop_repeats(arena, &set, values->type, &key_array, &value_array, numbers, err));
        size_bytes = sizeof(uint32_t) + key_array.size + value_array.size;
        TRY(size_bytes <= NESTED_MAX_BYTES || nested_reserve(arena, size_bytes, err)); // which refuses it
        memcpy(mempcpy(store_size(bytes, key_array.size), key_array.data, key_array.size), value_array.data,
               value_array.size);
        out[i] = str_borrow_padded(bytes, (uint32_t)size_bytes);
        bytes += size_bytes;
    }
    return true;
}

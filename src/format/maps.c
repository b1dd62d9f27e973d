// format/maps.c: checking the keys of maps, and packing again one by one where they repeat.
#include "format/maps.h"
#include "format/bytes.h"
#include "type/nested.h"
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

// Whether no map has a code twice, and no two codes stand for one key.
static bool codes_differ(Arena *arena, const Vector *keys, const uint32_t *offsets, uint32_t count) {
    const Vector *entries = keys->dictionary;
    ValueSet set = value_set_new(arena, keys->type);
    uint32_t *last_map = ARENA_RAW(arena, uint32_t, entries->count); // counted from one
    Error ignored;
    for (uint32_t code = 0, number, before = 0; code < entries->count; code++, before = set.count) {
        Value key = vector_get(entries, code);
        last_map[code] = key.is_null ? UINT32_MAX : 0;
        TRY(key.is_null || (value_set_add(&set, &key, &number, &ignored) && number == before));
    }
    bool repeats = false;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t at = offsets[i]; at < offsets[i + 1]; at++) {
            repeats |= last_map[keys->codes[at]] > i;
            last_map[keys->codes[at]] = i + 1;
        }
    }
    return !repeats;
}

// Whether it is cheaply seen that no key is null or repeats.
static bool keys_are_sound(Arena *arena, const Vector *keys, const uint32_t *offsets, uint32_t count) {
    uint32_t entry_count = offsets[count] - offsets[0];
    if (keys->encoding == VECTOR_DICTIONARY && keys->dictionary->count <= entry_count / 4 &&
        codes_differ(arena, keys, offsets, count))
        return true;
    keys = vector_flatten(arena, keys);
    TRY(!(keys->type->traits & KEY_FORM) &&
        !(keys->nulls && memchr(keys->nulls + offsets[0], 1, entry_count)));
    for (uint32_t i = 0; i < count; i++)
        TRY(offsets[i + 1] - offsets[i] <= FEW_KEYS &&
            !may_repeat_among_few(keys, offsets[i], offsets[i + 1]));
    return true;
}

static bool drop_repeats(Arena *arena, const Type *type, Str *maps, uint32_t count, uint32_t entry_count,
                         Error *err) {
    ValueSet set = value_set_new(arena, type_field(type, 0));
    uint32_t *numbers = ARENA_RAW(arena, uint32_t, entry_count);
    for (uint32_t i = 0; i < count; i++) {
        MapView map = map_view(type, str_text(&maps[i]));
        if (map.keys.nulls)
            return fail_damaged(err, "a map has a null key");
        value_set_clear(&set);
        TRY(value_set_add_array(&set, &map.keys, numbers, err));
        if (set.count == map.keys.count)
            continue;
        Value *last = arena_try_alloc(arena, set.count * sizeof *last, err);
        TRY(last);
        for (uint32_t at = 0; at < map.keys.count; at++)
            last[numbers[at]] = array_get(&map.values, at);
        Text packed;
        TRY(pack_map(arena, type, set.items, last, set.count, &packed, err));
        maps[i] = str_borrow_padded(packed.data, (uint32_t)packed.size);
    }
    return true;
}

Vector *format_maps(Arena *arena, Nest maps, Error *err) {
    TRY(vector_load(maps.parts[0], err));
    bool is_sound = keys_are_sound(arena, maps.parts[0], maps.offsets, maps.count);
    Vector *vector = vector_of_nest(arena, maps);
    TRY(is_sound || (vector_load(vector, err) && drop_repeats(arena, maps.type, vector->values, maps.count,
                                                              maps.offsets[maps.count], err)));
    return vector;
}

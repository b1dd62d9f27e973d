// vector/hash.c: hash kernels. Each value becomes one word, whatever its width, and words are combined.
#include "base/hash.h"

#include "base/cpu.h"
#include "vector/compare.h"

#include <math.h>

static const uint64_t null_word = 0x9E3779B97F4A7C15ull;

static ALWAYS_INLINE uint64_t word_of(Layout layout, const void *values, size_t i) {
    if (layout == LAYOUT_STR) {
        const Str *str = (const Str *)values + i;
        return str->size <= STR_INLINE_BYTES ? hash_mix(str->head) + str->tail : hash_text(str_text(str));
    }
    if (layout == LAYOUT_I128) {
        int128 value = ((const int128 *)values)[i];
        int64_t low = (int64_t)value;
        return (uint64_t)low + hash_mix((uint64_t)((value - low) >> 64)); // as I64 whenever it fits
    }
    if (layout_is_integer(layout))
        return (uint64_t)load_i64(layout, values, i);
    double number = load_double(layout, values, i) + 0.0; // no -0.0
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return isnan(number) ? 1 : bits;
}

static ALWAYS_INLINE void combine_as(Layout layout, uint64_t *restrict hashes, const void *values,
                                     size_t count) {
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_combine(hashes[i], word_of(layout, values, i));
}

KERNEL static void combine(uint64_t *restrict hashes, Layout layout, const void *values, size_t count) {
    if (layout == LAYOUT_I32)
        combine_as(LAYOUT_I32, hashes, values, count);
    else if (layout == LAYOUT_I64)
        combine_as(LAYOUT_I64, hashes, values, count);
    else if (layout == LAYOUT_STR)
        combine_as(LAYOUT_STR, hashes, values, count);
    else
        combine_as(layout, hashes, values, count);
}

static uint64_t *words_of(Arena *arena, const Vector *flat) {
    uint64_t *words = ARENA_RAW(arena, uint64_t, flat->count);
    for (uint32_t i = 0; i < flat->count; i++)
        words[i] = flat->nulls && flat->nulls[i] ? null_word : word_of(flat->layout, flat->values, i);
    return words;
}

static void hash_column(Arena *arena, const Vector *key, uint64_t *hashes) {
    if (key->encoding == VECTOR_DICTIONARY && key->layout == LAYOUT_STR &&
        key->dictionary->count < key->count) {
        const uint64_t *words = words_of(arena, key->dictionary);
        for (uint32_t i = 0; i < key->count; i++)
            hashes[i] = hash_combine(hashes[i], words[key->codes[i]]);
        return;
    }
    key = vector_flatten(arena, key);
    if (key->nulls)
        combine(hashes, LAYOUT_I64, words_of(arena, key), key->count);
    else
        combine(hashes, key->layout, key->values, key->count);
}

uint64_t *vectors_hash(Arena *arena, const Vector *const *keys, uint32_t key_count, uint32_t count) {
    uint64_t *hashes = ARENA_ARRAY(arena, uint64_t, count);
    for (uint32_t i = 0; i < key_count; i++)
        hash_column(arena, keys[i], hashes);
    return hashes;
}

// base/hash.h: hashes that are the same on every CPU, and a small map for planning.
#pragma once
#include "base/text.h"

// A bijection in which every input bit reaches every output bit.
static ALWAYS_INLINE uint64_t hash_mix(uint64_t value) {
    value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93ull;
    value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93ull;
    return value ^ (value >> 32);
}

static ALWAYS_INLINE uint64_t hash_combine(uint64_t hash, uint64_t value) {
    return hash_mix((hash << 23 | hash >> 41) + value);
}

uint64_t hash_text(Text text);

// Maps a 64-bit key to pointers. Start with `{.arena = arena}`. A key may be put more than once, so that
// a hash can serve as the key: map_next() visits all its values.
typedef struct Map {
    Arena *arena;
    struct MapEntry *entries;
    uint32_t count, capacity;
} Map;

void map_put(Map *map, uint64_t key, const void *value); // never NULL
// Start `*cursor` at zero. NULL ends the values.
void *map_next(const Map *map, uint64_t key, uint32_t *cursor);
static inline void *map_get(const Map *map, uint64_t key) { return map_next(map, key, &(uint32_t){0}); }

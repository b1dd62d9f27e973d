// base/hash.c: the hash of bytes, and the open-addressing map.
#include "base/hash.h"

#include <xxhash.h>

typedef struct MapEntry {
    uint64_t key;
    const void *value;
} MapEntry;

uint64_t hash_text(Text text) { return XXH3_64bits(text.data, text.size); }

static void grow(Map *map) {
    Map larger = {.arena = map->arena, .capacity = MAX(16, 2 * map->capacity)};
    larger.entries = ARENA_ARRAY(map->arena, MapEntry, larger.capacity);
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            map_put(&larger, map->entries[i].key, map->entries[i].value);
    *map = larger;
}

void map_put(Map *map, uint64_t key, const void *value) {
    if (2 * map->count >= map->capacity)
        grow(map);
    uint64_t slot = hash_mix(key);
    while (map->entries[slot & (map->capacity - 1)].value)
        slot++;
    map->entries[slot & (map->capacity - 1)] = (MapEntry){key, value};
    map->count++;
}

void *map_next(const Map *map, uint64_t key, uint32_t *cursor) {
    while (map->count) {
        const MapEntry *entry = &map->entries[(hash_mix(key) + (*cursor)++) & (map->capacity - 1)];
        if (!entry->value || entry->key == key)
            return (void *)entry->value;
    }
    return NULL;
}

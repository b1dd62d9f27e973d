// base/cache.c: a hash table of entries, and a queue of those that are not in use.
#include "base/cache.h"
#include "base/hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { FIRST_BUCKETS = 256 };
// Small entries lie in malloc's heap, which seldom shrinks when they go. So they get only part of the
// capacity.
enum { SMALL_BYTES = 16 << 10, SMALL_SHARE = 8 };
static const double most_pressure_to_admit = 0.5;

typedef struct CacheEntry {
    Block memory; // holds this and the key
    struct Cache *cache;
    uint64_t hash, noted_by;
    Text key;
    // Under the cache's lock:
    struct CacheEntry *next_in_bucket;
    TAILQ_ENTRY(CacheEntry) idle;
    uint32_t users;
    bool is_kept; // once it has no users

    pthread_mutex_t making;
    Budget budget; // of the arena
    Arena *arena;
    const void *_Atomic value; // NULL in a note, and while it is made
} CacheEntry;

// Nothing is charged to a budget under the lock, since that may call give_way().
typedef struct Cache {
    Budget budget;
    size_t capacity_bytes;
    pthread_mutex_t lock;
    CacheEntry **buckets;
    size_t bucket_count, entry_count, small_idle_bytes;
    TAILQ_HEAD(, CacheEntry) idle; // oldest first
} Cache;

static Cache *cache_of(const Arena *holder) {
    const Budget *budget = arena_budget(holder);
    while (budget && budget->parent)
        budget = budget->parent;
    return budget ? budget->cache : NULL;
}

static size_t entry_bytes(const CacheEntry *entry) {
    return entry->memory.size_bytes + OVERREAD_BYTES + entry->budget.used_bytes;
}

static size_t small_bytes(const CacheEntry *entry) {
    return entry_bytes(entry) < SMALL_BYTES ? entry_bytes(entry) : 0;
}

// Where the key's entry is, or would be.
static CacheEntry **link_to(const Cache *cache, Text key, uint64_t hash) {
    CacheEntry **link = &cache->buckets[hash & (cache->bucket_count - 1)];
    while (*link && ((*link)->hash != hash || !text_equal((*link)->key, key)))
        link = &(*link)->next_in_bucket;
    return link;
}

static void free_entry(CacheEntry *entry) {
    arena_destroy(entry->arena);
    pthread_mutex_destroy(&entry->making);
    block_free(&entry->memory);
}

static void remove_entry(Cache *cache, CacheEntry *entry) {
    *link_to(cache, entry->key, entry->hash) = entry->next_in_bucket;
    cache->entry_count--;
    free_entry(entry);
}

static void start_using(Cache *cache, CacheEntry *entry) {
    if (entry->users++)
        return;
    TAILQ_REMOVE(&cache->idle, entry, idle);
    cache->budget.parent->yielding_bytes -= entry_bytes(entry);
    cache->small_idle_bytes -= small_bytes(entry);
}

static void evict(Cache *cache, size_t capacity_bytes) {
    const Budget *process = cache->budget.parent;
    for (CacheEntry *oldest;
         (oldest = TAILQ_FIRST(&cache->idle)) && (cache->budget.used_bytes > capacity_bytes ||
                                                  cache->small_idle_bytes > capacity_bytes / SMALL_SHARE ||
                                                  process->used_bytes > process->limit_bytes);) {
        start_using(cache, oldest);
        remove_entry(cache, oldest);
    }
}

static void give_way(Cache *cache) {
    pthread_mutex_lock(&cache->lock);
    evict(cache, cache->capacity_bytes);
    pthread_mutex_unlock(&cache->lock);
}

static void stop_using(void *object) {
    CacheEntry *entry = object;
    Cache *cache = entry->cache;
    pthread_mutex_lock(&cache->lock);
    if (--entry->users == 0 && entry->is_kept) {
        TAILQ_INSERT_TAIL(&cache->idle, entry, idle);
        cache->budget.parent->yielding_bytes += entry_bytes(entry);
        cache->small_idle_bytes += small_bytes(entry);
    } else if (entry->users == 0) {
        remove_entry(cache, entry);
    }
    evict(cache, cache->capacity_bytes);
    pthread_mutex_unlock(&cache->lock);
}

// Without the memory, the chains just get longer.
static void add_buckets(Cache *cache) {
    size_t count = 2 * cache->bucket_count;
    CacheEntry **buckets = calloc(count, sizeof(CacheEntry *));
    if (!buckets)
        return;
    for (size_t i = 0; i < cache->bucket_count; i++) {
        for (CacheEntry *entry = cache->buckets[i], *next; entry; entry = next) {
            next = entry->next_in_bucket;
            entry->next_in_bucket = buckets[entry->hash & (count - 1)];
            buckets[entry->hash & (count - 1)] = entry;
        }
    }
    free(cache->buckets);
    cache->buckets = buckets;
    cache->bucket_count = count;
}

// The key's entry, which the caller is then a user of.
static CacheEntry *acquire(Cache *cache, Text key, uint64_t user) {
    Block memory = block_overdraw(&cache->budget, sizeof(CacheEntry) + key.size);
    CacheEntry *fresh = memory.data;
    *fresh = (CacheEntry){.memory = memory,
                          .cache = cache,
                          .hash = hash_text(key),
                          .noted_by = user,
                          .key = {memcpy(fresh + 1, key.data, key.size), key.size},
                          .users = 1,
                          .making = PTHREAD_MUTEX_INITIALIZER,
                          .budget.parent = &cache->budget};
    pthread_mutex_lock(&cache->lock);
    CacheEntry **link = link_to(cache, key, fresh->hash), *found = *link;
    if (found) {
        start_using(cache, found);
    } else {
        *link = fresh;
        if (++cache->entry_count > cache->bucket_count)
            add_buckets(cache);
    }
    pthread_mutex_unlock(&cache->lock);
    if (found)
        free_entry(fresh);
    return found ? found : fresh;
}

static void set_kept(CacheEntry *entry, bool is_kept) {
    pthread_mutex_lock(&entry->cache->lock);
    entry->is_kept = is_kept;
    pthread_mutex_unlock(&entry->cache->lock);
}

const void *cache_get(Text key, Lifetime lifetime, CacheMaker *make, void *context, Arena *holder,
                      Error *err) {
    Cache *cache = cache_of(holder);
    if (!cache)
        return make(context, holder, err);
    CacheEntry *entry = acquire(cache, key, 0);
    arena_defer(holder, stop_using, entry);
    pthread_mutex_lock(&entry->making);
    if (!entry->value) {
        Arena *arena = arena_create(&entry->budget);
        const void *value = make(context, arena, err);
        if (value)
            entry->arena = arena;
        else
            arena_destroy(arena);
        entry->value = value;
        set_kept(entry, value && lifetime == WHILE_THERE_IS_ROOM);
    }
    const void *value = entry->value;
    pthread_mutex_unlock(&entry->making);
    return value;
}

void cache_note(Text key, uint64_t user, const Arena *holder) {
    Cache *cache = cache_of(holder);
    if (!cache)
        return;
    CacheEntry *entry = acquire(cache, key, user);
    set_kept(entry, true);
    stop_using(entry);
}

const void *cache_find(Text key, uint64_t user, Arena *holder, bool *is_wanted) {
    Cache *cache = cache_of(holder);
    *is_wanted = false;
    TRY(cache);
    uint64_t hash = hash_text(key);
    pthread_mutex_lock(&cache->lock);
    CacheEntry *entry = *link_to(cache, key, hash);
    const void *value = entry ? entry->value : NULL;
    if (value)
        start_using(cache, entry);
    else if (entry && entry->noted_by != user)
        *is_wanted = budget_pressure(&cache->budget, 0) < most_pressure_to_admit;
    pthread_mutex_unlock(&cache->lock);
    if (value)
        arena_defer(holder, stop_using, entry);
    return value;
}

static void destroy_cache(void *object) {
    Cache *cache = object;
    evict(cache, 0);
    assert(cache->entry_count == 0);
    cache->budget.parent->cache = NULL;
    free(cache->buckets);
}

void cache_create(Budget *process, size_t capacity_bytes, Arena *arena) {
    Cache *cache = ARENA_NEW(arena, Cache);
    *cache = (Cache){.budget.parent = process,
                     .capacity_bytes = capacity_bytes,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .buckets = calloc(FIRST_BUCKETS, sizeof(CacheEntry *)),
                     .bucket_count = FIRST_BUCKETS};
    TAILQ_INIT(&cache->idle);
    if (!cache->buckets)
        return;
    process->cache = cache;
    process->give_way = give_way;
    arena_defer(arena, destroy_cache, cache);
}

// base/pool.c: where blocks come from.
// Small blocks come from malloc, middling ones are runs of units in pooled 2 MB chunks, and large ones are
// mappings of their own. Chunks and mappings ask for huge pages, which makes first touch five times
// cheaper and random access twice as fast.
#include "base/pool.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    UNIT_BYTES = 32 << 10,
    CHUNK_BYTES = 64 * UNIT_BYTES,
    LEAST_IDLE_BYTES = 32 << 20,
    RESERVE_BYTES = 64 << 20,
    CHUNKS_SEARCHED = 16,
    MOST_SPARES = 256
};

#ifdef STRETTO_SANITIZED
static const size_t least_pooled_bytes = SIZE_MAX; // sanitizers see only what malloc hands out
#else
static const size_t least_pooled_bytes = UNIT_BYTES / 2;
#endif

typedef struct Chunk {
    char *data;
    uint64_t free_units;           // a bit for each unit
    uint64_t absent_units;         // those of them that have been given back to the system
    struct Chunk *previous, *next; // in the pool's ring while any unit is free
} Chunk;

typedef struct Mapping {
    char *data;
    size_t size_bytes;
} Mapping;

// Mappings that were freed, chunks among them, are spares for blocks of just their size. For any other, as
// many bytes of them go back to the system first, so they do not raise the peak.
static struct {
    pthread_mutex_t lock;
    Chunk ring;
    Mapping spares[MOST_SPARES]; // oldest first
    size_t spare_count, spare_bytes, most_spare_bytes;
    size_t resident_bytes, most_resident_bytes; // of all mappings
    size_t gap_bytes;                           // of the free units that are resident
    char *reserve;                              // never touched, so it takes addresses and no memory
    atomic_bool has_spent_reserve;
} pool = {PTHREAD_MUTEX_INITIALIZER,
          {.previous = &pool.ring, .next = &pool.ring},
          .most_spare_bytes = LEAST_IDLE_BYTES,
          .most_resident_bytes = SIZE_MAX};

static char *map_aligned(size_t size_bytes) {
    char *start =
        mmap(NULL, size_bytes + CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    // Addresses go downwards, so the last place adjoins the mapping before. The system allows 65,530 apart.
    size_t head = CHUNK_BYTES - (uintptr_t)start % CHUNK_BYTES;
    munmap(start, head);
    if (head < CHUNK_BYTES)
        munmap(start + head + size_bytes, CHUNK_BYTES - head);
    madvise(start + head, size_bytes, MADV_HUGEPAGE);
    return start + head;
}

static size_t units_bytes(uint64_t units) { return (size_t)__builtin_popcountll(units) * UNIT_BYTES; }
static uint64_t unit_mask(size_t first, size_t count) { return (~0ull >> (64 - count)) << first; }

// The pool's lock is held for these three.
static char *take_spare(size_t at) {
    Mapping spare = pool.spares[at];
    memmove(pool.spares + at, pool.spares + at + 1, (--pool.spare_count - at) * sizeof spare);
    pool.spare_bytes -= spare.size_bytes;
    return spare.data;
}

// Lets go of the lock for each, since the system takes its time.
static void unmap_spares(size_t kept_bytes, size_t kept_count) {
    while (pool.spare_bytes > kept_bytes || pool.spare_count > kept_count) {
        size_t size_bytes = pool.spares[0].size_bytes;
        char *data = take_spare(0);
        pool.resident_bytes -= size_bytes;
        pthread_mutex_unlock(&pool.lock);
        munmap(data, size_bytes);
        pthread_mutex_lock(&pool.lock);
    }
}

// Gaps and spares are charged to no budget, so they go when the process would pass its limit with them. That
// breaks up huge pages, which is why it waits so long.
static void make_resident(size_t size_bytes) {
    if ((pool.resident_bytes += size_bytes) <= pool.most_resident_bytes)
        return;
    unmap_spares(0, 0);
    if (pool.resident_bytes <= pool.most_resident_bytes || pool.gap_bytes < pool.most_resident_bytes / 32)
        return;
    for (Chunk *chunk = pool.ring.next; chunk != &pool.ring; chunk = chunk->next) {
        for (uint64_t gaps; (gaps = chunk->free_units & ~chunk->absent_units);) {
            size_t first = (size_t)__builtin_ctzll(gaps);
            uint64_t gap = gaps & ~(gaps + (1ull << first));
            madvise(chunk->data + first * UNIT_BYTES, units_bytes(gap), MADV_DONTNEED);
            chunk->absent_units |= gap;
            pool.gap_bytes -= units_bytes(gap);
            pool.resident_bytes -= units_bytes(gap);
        }
    }
}

static char *take_mapping(size_t size_bytes, bool *is_zeroed) {
    pthread_mutex_lock(&pool.lock);
    size_t at = pool.spare_count;
    while (at && pool.spares[at - 1].size_bytes != size_bytes)
        at--;
    char *data = at ? take_spare(at - 1) : NULL;
    if (!data)
        unmap_spares(pool.spare_bytes - MIN(pool.spare_bytes, size_bytes), MOST_SPARES);
    pthread_mutex_unlock(&pool.lock);
    *is_zeroed = !data;
    if (!data && (data = map_aligned(size_bytes))) {
        pthread_mutex_lock(&pool.lock);
        make_resident(size_bytes);
        pthread_mutex_unlock(&pool.lock);
    }
    return data;
}

static void return_mapping(char *data, size_t size_bytes, size_t absent_bytes) {
    pthread_mutex_lock(&pool.lock);
    bool is_kept = size_bytes <= pool.most_spare_bytes / 4 && absent_bytes == 0;
    pool.resident_bytes -= is_kept ? 0 : size_bytes - absent_bytes;
    if (is_kept) {
        unmap_spares(pool.most_spare_bytes - size_bytes, MOST_SPARES - 1);
        pool.spares[pool.spare_count++] = (Mapping){data, size_bytes};
        pool.spare_bytes += size_bytes;
    }
    pthread_mutex_unlock(&pool.lock);
    if (!is_kept)
        munmap(data, size_bytes);
}

static void ring_remove(Chunk *chunk) {
    chunk->previous->next = chunk->next;
    chunk->next->previous = chunk->previous;
}

static void ring_insert(Chunk *chunk, Chunk *after) {
    chunk->previous = after;
    chunk->next = after->next;
    after->next->previous = chunk;
    after->next = chunk;
}

// A bit for each place where `count` free units begin.
static uint64_t free_runs(uint64_t free_units, size_t count) {
    for (size_t i = 1; i < count && free_units; i++)
        free_units &= free_units >> 1;
    return free_units;
}

static Chunk *chunk_with_room(size_t units) {
    for (int i = 0; i < CHUNKS_SEARCHED && pool.ring.next != &pool.ring; i++) {
        Chunk *chunk = pool.ring.next;
        if (free_runs(chunk->free_units, units))
            return chunk;
        ring_remove(chunk);
        ring_insert(chunk, pool.ring.previous);
    }
    pthread_mutex_unlock(&pool.lock);
    Chunk *chunk = malloc(sizeof *chunk);
    char *data = chunk ? take_mapping(CHUNK_BYTES, &(bool){false}) : NULL;
    pthread_mutex_lock(&pool.lock);
    if (!data) {
        free(chunk);
        return NULL;
    }
    *chunk = (Chunk){.data = data, .free_units = ~0ull};
    pool.gap_bytes += CHUNK_BYTES;
    ring_insert(chunk, &pool.ring);
    return chunk;
}

static void take_units(Block *block, size_t units) {
    pthread_mutex_lock(&pool.lock);
    Chunk *chunk = chunk_with_room(units);
    if (chunk) {
        size_t first = (size_t)__builtin_ctzll(free_runs(chunk->free_units, units));
        uint64_t taken = unit_mask(first, units), absent = taken & chunk->absent_units;
        chunk->free_units &= ~taken;
        chunk->absent_units &= ~taken;
        pool.gap_bytes -= units_bytes(taken & ~absent);
        if (!chunk->free_units)
            ring_remove(chunk);
        block->data = chunk->data + first * UNIT_BYTES;
        block->chunk = chunk;
        if (absent)
            make_resident(units_bytes(absent));
    }
    pthread_mutex_unlock(&pool.lock);
}

static void return_units(const Block *block, size_t units) {
    Chunk *chunk = block->chunk;
    pthread_mutex_lock(&pool.lock);
    if (chunk->free_units)
        ring_remove(chunk);
    chunk->free_units |= unit_mask((size_t)((char *)block->data - chunk->data) / UNIT_BYTES, units);
    bool is_free = chunk->free_units == ~0ull;
    pool.gap_bytes += units * UNIT_BYTES;
    if (is_free)
        pool.gap_bytes -= units_bytes(~chunk->absent_units);
    else
        ring_insert(chunk, &pool.ring);
    pthread_mutex_unlock(&pool.lock);
    if (is_free) {
        return_mapping(chunk->data, CHUNK_BYTES, units_bytes(chunk->absent_units));
        free(chunk);
    }
}

// The pool's lock is held.
static void hold_reserve(bool holds) {
    if (holds && !pool.reserve)
        pool.reserve = map_aligned(RESERVE_BYTES);
    if (!holds && pool.reserve)
        munmap(pool.reserve, RESERVE_BYTES);
    pool.reserve = holds ? pool.reserve : NULL;
}

bool pool_spend_reserve(void) {
    pthread_mutex_lock(&pool.lock);
    bool has_any = pool.reserve || pool.spare_count;
    pool.has_spent_reserve = true;
    hold_reserve(false);
    unmap_spares(0, 0);
    pthread_mutex_unlock(&pool.lock);
    return has_any;
}

bool pool_restore_reserve(void) {
    if (!pool.has_spent_reserve)
        return true;
    pthread_mutex_lock(&pool.lock);
    unmap_spares(0, 0);
    hold_reserve(true);
    bool is_restored = pool.reserve;
    pool.has_spent_reserve = !is_restored;
    pthread_mutex_unlock(&pool.lock);
    return is_restored;
}

void memory_set_limits(size_t idle_bytes, size_t resident_bytes) {
    pthread_mutex_lock(&pool.lock);
    hold_reserve(idle_bytes > 0);
    pool.most_spare_bytes = idle_bytes ? MAX(idle_bytes, LEAST_IDLE_BYTES) : 0;
    pool.most_resident_bytes = resident_bytes;
    unmap_spares(pool.most_spare_bytes, MOST_SPARES);
    pthread_mutex_unlock(&pool.lock);
}

void memory_trim(void) {
    pthread_mutex_lock(&pool.lock);
    unmap_spares(0, 0);
    pthread_mutex_unlock(&pool.lock);
    malloc_trim(0);
}

size_t pool_footprint(size_t size_bytes) {
    size_t padded = round_up(size_bytes + OVERREAD_BYTES, 64);
    return padded < least_pooled_bytes ? padded : round_up(padded, UNIT_BYTES);
}

static bool is_mapping(size_t footprint_bytes) {
    return footprint_bytes >= least_pooled_bytes && footprint_bytes > CHUNK_BYTES;
}

size_t pool_cost(size_t footprint_bytes) {
    return footprint_bytes < least_pooled_bytes || is_mapping(footprint_bytes)
               ? footprint_bytes
               : CHUNK_BYTES / (CHUNK_BYTES / footprint_bytes);
}

Block pool_obtain(Budget *budget, size_t footprint_bytes, bool *is_zeroed) {
    Block block = {.size_bytes = footprint_bytes - OVERREAD_BYTES, .budget = budget};
    if (footprint_bytes < least_pooled_bytes)
        block.data = aligned_alloc(64, footprint_bytes);
    else if (is_mapping(footprint_bytes))
        block.data = take_mapping(footprint_bytes, is_zeroed);
    else
        take_units(&block, footprint_bytes / UNIT_BYTES);
    return block;
}

void pool_return(const Block *block) {
    size_t footprint_bytes = block->size_bytes + OVERREAD_BYTES;
    if (block->chunk)
        return_units(block, footprint_bytes / UNIT_BYTES);
    else if (is_mapping(footprint_bytes))
        return_mapping(block->data, footprint_bytes, 0);
    else
        free(block->data);
}

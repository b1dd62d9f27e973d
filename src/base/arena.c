// base/arena.c: bump allocation from a chain of blocks.
#include "base/arena.h"

#include <string.h>

enum { FIRST_BYTES = 1 << 10, LARGEST_BYTES = 256 << 10, KEPT_BYTES = 4 << 20, HEADER_BYTES = 64 };

typedef struct Segment {
    Block block; // holds this header, then the allocations
    struct Segment *next;
} Segment;
static_assert(sizeof(Segment) <= HEADER_BYTES, "allocations follow the header");

typedef struct Deferred {
    void (*release)(void *);
    void *object;
    struct Deferred *next;
} Deferred;

struct Arena {
    char *cursor, *end;
    Segment *used, *spare;
    Deferred *deferred;
    size_t size_bytes; // of the used segments
    Block self;
};

Arena *arena_create(Budget *budget) {
    Block self = block_overdraw(budget, sizeof(Arena));
    Arena *arena = self.data;
    *arena = (Arena){.self = self};
    return arena;
}

static void release_arena(void *arena) { arena_destroy(arena); }

Arena *arena_child(Arena *parent) {
    Arena *child = arena_create(arena_budget(parent));
    arena_defer(parent, release_arena, child);
    return child;
}

static void free_segments(Segment *segment) {
    for (Segment *next; segment; segment = next) {
        next = segment->next;
        block_free(&segment->block);
    }
}

void arena_reset(Arena *arena) {
    for (; arena->deferred; arena->deferred = arena->deferred->next)
        arena->deferred->release(arena->deferred->object);
    size_t kept_bytes = 0;
    for (const Segment *segment = arena->spare; segment; segment = segment->next)
        kept_bytes += segment->block.size_bytes;
    for (Segment *segment = arena->used, *next; segment; segment = next) {
        next = segment->next;
        kept_bytes += segment->block.size_bytes;
#ifdef STRETTO_SANITIZED
        kept_bytes = KEPT_BYTES + 1; // so that a use after the reset is seen
#endif
        if (kept_bytes > KEPT_BYTES) {
            block_free(&segment->block);
        } else {
            segment->next = arena->spare;
            arena->spare = segment;
        }
    }
    arena->used = NULL;
    arena->cursor = arena->end = NULL;
    arena->size_bytes = 0;
}

void arena_empty(Arena *arena) {
    arena_reset(arena);
    free_segments(arena->spare);
    arena->spare = NULL;
}

void arena_destroy(Arena *arena) {
    if (!arena)
        return;
    arena_empty(arena);
    block_free(&arena->self);
}

Budget *arena_budget(const Arena *arena) { return arena->self.budget; }
size_t arena_size_bytes(const Arena *arena) { return arena->size_bytes; }

static Segment *take_spare(Arena *arena, size_t size_bytes) {
    for (Segment **link = &arena->spare; *link; link = &(*link)->next) {
        Segment *segment = *link;
        if (segment->block.size_bytes >= size_bytes) {
            *link = segment->next;
            return segment;
        }
    }
    return NULL;
}

// Without `err` the budget may be overdrawn.
static void *allocate_in_new_segment(Arena *arena, size_t size_bytes, Error *err) {
    size_t needed = size_bytes + HEADER_BYTES;
    Segment *segment = take_spare(arena, needed);
    if (!segment) {
        size_t usual =
            MIN(next_power_of_two(arena->size_bytes + FIRST_BYTES), LARGEST_BYTES) - OVERREAD_BYTES;
        Block block = {0};
        if (err)
            TRY(block_reserve(&block, arena_budget(arena), MAX(needed, usual), err));
        else
            block = block_overdraw(arena_budget(arena), MAX(needed, usual));
        segment = block.data;
        segment->block = block;
    }
    segment->next = arena->used;
    arena->used = segment;
    arena->size_bytes += segment->block.size_bytes;
    char *start = (char *)segment + HEADER_BYTES;
    if (segment->block.size_bytes - needed >= (size_t)(arena->end - arena->cursor)) {
        arena->cursor = start + size_bytes;
        arena->end = (char *)segment + segment->block.size_bytes;
    }
    return start;
}

static inline void *allocate(Arena *arena, size_t size_bytes, Error *err) {
    // Arrays start on a cache line, so that no vector load straddles two.
    size_t gap = size_bytes >= 512 ? -(uintptr_t)arena->cursor & 63 : 0;
    size_bytes = round_up(size_bytes + !size_bytes, 16);
    if (UNLIKELY(gap + size_bytes > (size_t)(arena->end - arena->cursor)))
        return allocate_in_new_segment(arena, size_bytes, err);
    char *start = arena->cursor + gap;
    arena->cursor = start + size_bytes;
    return start;
}

void *arena_alloc_raw(Arena *arena, size_t size_bytes) { return allocate(arena, size_bytes, NULL); }
void *arena_alloc(Arena *arena, size_t size_bytes) {
    return memset(arena_alloc_raw(arena, size_bytes), 0, size_bytes);
}

void *arena_try_alloc(Arena *arena, size_t size_bytes, Error *err) {
    return allocate(arena, MIN(size_bytes, SIZE_MAX / 2), err);
}

// So much is granted without asking, since a small query must not fail when others have filled the memory.
enum { GRANTED_BYTES = 4 << 20 };

bool arena_check_growth(const Arena *arena, Error *err) {
    return arena->size_bytes <= GRANTED_BYTES || budget_check(arena_budget(arena), err);
}

bool arena_check_room(const Arena *arena, size_t size_bytes, Error *err) {
    if (size_bytes <= GRANTED_BYTES)
        return true;
    TRY(budget_charge(arena_budget(arena), size_bytes, err));
    budget_release(arena_budget(arena), size_bytes);
    return true;
}

void *arena_copy(Arena *arena, const void *data, size_t size_bytes) {
    void *copy = arena_alloc_raw(arena, size_bytes);
    return size_bytes ? memcpy(copy, data, size_bytes) : copy;
}

void arena_defer(Arena *arena, void (*release)(void *), void *object) {
    Deferred *deferred = ARENA_NEW(arena, Deferred);
    *deferred = (Deferred){release, object, arena->deferred};
    arena->deferred = deferred;
}

static void release_block(void *block) { block_free(block); }

Block *arena_block(Arena *arena) {
    Block *block = ARENA_NEW(arena, Block);
    arena_defer(arena, release_block, block);
    return block;
}

void *list_make_room(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_bytes) {
    if (count < *capacity)
        return items;
    *capacity = MAX(4, 2 * count);
    void *larger = arena_alloc_raw(arena, *capacity * item_bytes);
    return count ? memcpy(larger, items, count * item_bytes) : larger;
}

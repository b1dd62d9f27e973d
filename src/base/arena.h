// base/arena.h: memory for objects that die together (a statement's, an operator's, a page's).
// An arena owns its blocks and the releases deferred to it. Allocations never move, are aligned to 16
// bytes, and can be read for OVERREAD_BYTES past their end. One thread uses an arena at a time.
#pragma once
#include "base/memory.h"

typedef struct Arena Arena;

Arena *arena_create(Budget *budget); // NULL: charged to nobody
// An arena on the same budget that dies with `parent`, and is never destroyed by hand.
Arena *arena_child(Arena *parent);
void arena_destroy(Arena *arena); // takes NULL
// Runs the deferred releases and forgets every allocation, but keeps memory for the next ones.
void arena_reset(Arena *arena);
// The same, and keeps none.
void arena_empty(Arena *arena);
Budget *arena_budget(const Arena *arena);
size_t arena_size_bytes(const Arena *arena);

// These cannot fail, so the size must be bounded by a page or by the SQL text: see base/memory.h.
void *arena_alloc(Arena *arena, size_t size_bytes); // zeroed
void *arena_alloc_raw(Arena *arena, size_t size_bytes);
void *arena_copy(Arena *arena, const void *data, size_t size_bytes);
// For sizes that data, a file or an argument decides. Not zeroed.
MUST_USE void *arena_try_alloc(Arena *arena, size_t size_bytes, Error *err);
// Before work whose size follows the data, but which has no way to fail: fails unless so much more would fit
// the budget now. It reserves nothing, so the work must follow at once.
MUST_USE bool arena_check_room(const Arena *arena, size_t size_bytes, Error *err);
// Between steps that are each granted their memory: fails if the arena has grown large, and overdrawn the
// budget.
MUST_USE bool arena_check_growth(const Arena *arena, Error *err);
// Calls `release` when the arena dies or is reset, newest first.
void arena_defer(Arena *arena, void (*release)(void *), void *object);
// An empty block that is freed with the arena.
Block *arena_block(Arena *arena);

#define ARENA_NEW(arena, T) ((T *)arena_alloc(arena, sizeof(T)))
#define ARENA_ARRAY(arena, T, count) ((T *)arena_alloc(arena, sizeof(T) * (size_t)(count)))
#define ARENA_RAW(arena, T, count) ((T *)arena_alloc_raw(arena, sizeof(T) * (size_t)(count)))

// A growing array in an arena. Zero is empty. A copy may be read, but only one copy may be pushed to.
#define LIST(T)                   \
    struct {                      \
        T *items;                 \
        uint32_t count, capacity; \
    }
#define LIST_PUSH(arena, list, ...)                                                                     \
    do {                                                                                                \
        __typeof__(*(list)->items) pushed_item = __VA_ARGS__;                                           \
        (list)->items =                                                                                 \
            list_make_room(arena, (list)->items, (list)->count, &(list)->capacity, sizeof pushed_item); \
        (list)->items[(list)->count++] = pushed_item;                                                   \
    } while (0)
// Declares `item` as a copy of each element in turn, and `item_at` as its position. The list is evaluated
// once, so later pushes are not visited. `break` and `continue` work as usual.
#define FOR_EACH(item, ...)                                                                           \
    for (uint32_t item##_at = 0, item##_go = 1, item##_once = 1; item##_once; item##_once = 0)        \
        for (__typeof__(__VA_ARGS__) item##_list = (__VA_ARGS__);                                     \
             item##_go && item##_at < item##_list.count; item##_at++)                                 \
            for (__typeof__(*item##_list.items) item = (item##_go = 0, item##_list.items[item##_at]); \
                 !item##_go; item##_go = 1)

void *list_make_room(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_bytes);

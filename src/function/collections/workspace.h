// function/collections/workspace.h: memory that a call's rows use in turn. It occupies call->state.
#pragma once
#include "function/adapter.h"
#include "type/value_set.h"

// The distinct elements of an array, or keys of a map, that all the rows of a page share.
typedef struct SharedIndex {
    bool applies; // to the page at hand
    uint32_t argument;
    ValueSet set;
    uint32_t *positions;    // by number: where each first occurs
    bool has_open_elements; // some element has a null inside
    Arena *arena;
    Text packed; // a copy of what is indexed
} SharedIndex;

typedef struct Workspace {
    ValueSet sets[2];
    Block *blocks[3];
    Arena *scratch;
    SharedIndex index;
    const char *checked_keys; // see make_map()
    MapWriter entries;        // see workspace_entries()
    Call growth;              // lets `entries` grow in lasting memory
    uint64_t random;
} Workspace;

static ALWAYS_INLINE Workspace *workspace_of(Call *call) {
    return LIKELY(call->state) ? call->state : (call->state = ARENA_NEW(call->lasting, Workspace));
}

// Emptied. Comparing maps takes memory, which a page of large values must not pile up.
static inline Arena *workspace_scratch(Call *call) {
    Workspace *workspace = workspace_of(call);
    if (workspace->scratch)
        arena_reset(workspace->scratch);
    else
        workspace->scratch = arena_child(call->lasting);
    return workspace->scratch;
}

// One of the sets, emptied. A call always asks for the same type.
static inline ValueSet *workspace_set(Call *call, uint32_t which, const Type *type) {
    ValueSet *set = &workspace_of(call)->sets[which];
    if (set->arena)
        value_set_clear(set);
    else
        *set = value_set_new(call->lasting, type);
    return set;
}

// An empty list of entries, for group_by_key().
static inline MapWriter *workspace_entries(Call *call) {
    Workspace *workspace = workspace_of(call);
    workspace->growth = (Call){.arena = call->lasting, .err = call->err};
    workspace->entries.keys.call = workspace->entries.values.call = &workspace->growth;
    map_begin_row(&workspace->entries);
    return &workspace->entries;
}

// One of the blocks, whose bytes are undefined; NULL if memory is refused.
MUST_USE void *workspace_block(Call *call, uint32_t which, size_t size_bytes);
#define WORKSPACE_ARRAY(call, which, T, count) \
    ((T *)workspace_block(call, which, sizeof(T) * (size_t)(count)))
// The first block, holding 0, 1, ... count - 1.
MUST_USE uint32_t *workspace_positions(Call *call, uint32_t count);

// Indexes the argument if it is one large value for many rows, and keeps the index until the value changes.
MUST_USE bool workspace_index(Call *call, const Vector *const *args, uint32_t argument);
static ALWAYS_INLINE SharedIndex *shared_index(Call *call, uint32_t argument) {
    SharedIndex *index = &workspace_of(call)->index;
    return index->applies && index->argument == argument ? index : NULL;
}

// These define name##_indexed: name##_loop, with shared_index() set for the argument, or for one of two.
#define INDEXED(name, argument)                                                       \
    static bool name##_indexed(Call *call, const Vector *const *args, Vector *out) {  \
        return workspace_index(call, args, argument) && name##_loop(call, args, out); \
    }
#define INDEXED_EITHER(name)                                                                              \
    static bool name##_indexed(Call *call, const Vector *const *args, Vector *out) {                      \
        return workspace_index(call, args, 1) &&                                                          \
               (shared_index(call, 1) || workspace_index(call, args, 0)) && name##_loop(call, args, out); \
    }

// Both give each element's number in the set, in the last block; NULL on failure.
static inline MUST_USE const uint32_t *set_add_all(Call *call, ValueSet *set, const ArrayView *array) {
    uint32_t *numbers = WORKSPACE_ARRAY(call, 2, uint32_t, array->count);
    return numbers && value_set_add_array(set, array, numbers, call->err) ? numbers : NULL;
}
static inline MUST_USE const uint32_t *set_find_all(Call *call, ValueSet *set, const ArrayView *array) {
    uint32_t *numbers = WORKSPACE_ARRAY(call, 2, uint32_t, array->count);
    if (numbers)
        value_set_find_array(set, array, numbers);
    return numbers;
}

// The elements of an argument: the shared index if it applies, or else the second set. NULL on failure.
static inline MUST_USE ValueSet *argument_set(Call *call, uint32_t argument, const ArrayView *elements) {
    SharedIndex *index = shared_index(call, argument);
    ValueSet *set = index ? &index->set : workspace_set(call, 1, elements->type);
    return index || set_add_all(call, set, elements) ? set : NULL;
}

// function/sketches/hyperloglog.h: counts distinct hashes in little memory (Flajolet and others, 2007).
// It starts sparse, as a set of 32-bit entries, which counts all but exactly. With more than a quarter as
// many entries as registers it becomes dense. Either way it depends on the set of hashes alone.
//
//   sparse  | h | index bits | the entries |
//   dense   | H | index bits | a byte for each register |
#pragma once
#include "function/sketches/sketch.h"

enum { HYPERLOGLOG_FEWEST_BITS = 4, HYPERLOGLOG_MOST_BITS = 16, HYPERLOGLOG_FEW = 6 };

typedef struct HyperLogLog {
    union {
        uint32_t few[HYPERLOGLOG_FEW]; // the entries, until there are more
        uint32_t *slots;
        uint8_t *registers;
    };
    uint32_t count;     // of entries
    uint8_t index_bits; // zero until it is given a size
    uint8_t slot_bits;  // zero while there are few
    bool is_dense;
} HyperLogLog;

MUST_USE bool hyperloglog_add_sparse(Accumulator *accumulator, HyperLogLog *sketch, uint64_t hash);

// One more than the zeros that follow the index.
static ALWAYS_INLINE uint8_t hyperloglog_rank(uint64_t hash, uint32_t index_bits) {
    return (uint8_t)(__builtin_clzll(hash << index_bits | 1ull << (index_bits - 1)) + 1);
}

static ALWAYS_INLINE MUST_USE bool hyperloglog_add(Accumulator *accumulator, HyperLogLog *sketch,
                                                   uint64_t hash) {
    if (!sketch->is_dense)
        return hyperloglog_add_sparse(accumulator, sketch, hash);
    uint8_t *kept = &sketch->registers[hash >> (64 - sketch->index_bits)];
    uint8_t rank = hyperloglog_rank(hash, sketch->index_bits);
    *kept = MAX(*kept, rank);
    return true;
}

// Where the search for an entry starts, before masking. The last 6 bits may not be the hash's.
static ALWAYS_INLINE uint32_t hyperloglog_home(uint32_t entry) { return entry >> 6; }

static ALWAYS_INLINE void hyperloglog_prefetch(const HyperLogLog *sketch, uint64_t hash) {
    if (sketch->is_dense)
        __builtin_prefetch(&sketch->registers[hash >> (64 - sketch->index_bits)]);
    else if (sketch->slot_bits)
        __builtin_prefetch(
            &sketch->slots[hyperloglog_home((uint32_t)(hash >> 32)) & ((1u << sketch->slot_bits) - 1)]);
}

MUST_USE bool hyperloglog_make_dense(Accumulator *accumulator, HyperLogLog *sketch);
int64_t hyperloglog_estimate(const HyperLogLog *sketch);
SketchMergeFn hyperloglog_merge;
GroupValueFn hyperloglog_bytes; // null if it has no size

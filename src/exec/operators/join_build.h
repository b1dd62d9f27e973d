// exec/operators/join_build.h: what the two halves of a join share.
#pragma once
#include "exec/partitioner.h"
#include "exec/range_index.h"

enum { JOIN_PART_ROWS = 31 * PAGE_ROWS }; // with their padding, its columns divide the pool's chunks

typedef struct BuildSlot {
    Slot slot;
    atomic_uint_fast64_t row_count; // so far
    JoinKeys keys;
    JoinLayout layout;
    ExprList exprs;         // of the collected columns
    JoinFilterCell **cells; // for each of the plan's join filters
    atomic_bool has_rows, has_null_key, spills;
    Arena *table_arena;
    // Once it has ended, the first or else the second:
    JoinTable *table;
    Partitioners partitioners;
    KeyFilter **spilled_filters; // for each key, or NULL
} BuildSlot;

static inline ExprList build_payload(const BuildSlot *build) {
    return exprs_slice(build->exprs, 0, build->layout.payload_count);
}

// `payload` lists the right columns that probes read.
BuildSlot *compile_join_build(Compiler *compiler, Pipeline *reader, const Plan *plan, JoinKeys keys,
                              ExprList payload);
// A flag for each row with a key that = never matches: null or NaN. NULL if there is none.
const uint8_t *join_unmatchable(const JoinKeys *keys, const Vector *const *vectors, uint32_t count,
                                Arena *scratch);

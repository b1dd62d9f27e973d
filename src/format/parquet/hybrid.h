// format/parquet/hybrid.h: small integers in runs that are either repeated or bit-packed, as levels,
// dictionary codes and booleans are stored.
#pragma once
#include "vector/vector.h"

// Which values of a page to decode: those at `first` plus each of `rows`. The sum may wrap, so that the rows
// of a batch that began in an earlier page serve unchanged. Decoders move only forwards.
typedef struct Picks {
    uint32_t first;
    Rows rows; // at least one, all within PAGE_ROWS of each other unless they have no index
} Picks;

static ALWAYS_INLINE uint32_t picks_at(Picks picks, uint32_t i) {
    return picks.first + rows_at(picks.rows, i);
}
static ALWAYS_INLINE uint32_t picks_end(Picks picks) { return picks_at(picks, picks.rows.count - 1) + 1; }

enum { HYBRID_SLACK = 16 }; // how many values past its count an output must have room for

typedef struct Hybrid {
    const uint8_t *at, *end; // the runs after this one
    uint32_t width;          // in bits, at most 32
    uint32_t run_start, run_end;
    const uint8_t *packed; // NULL when the run repeats `value`
    uint32_t value;
} Hybrid;

static inline Hybrid hybrid_of(const uint8_t *data, size_t size_bytes, uint32_t width) {
    return (Hybrid){.at = data, .end = data + size_bytes, .width = width};
}
// One bit for each value, with no run headers.
static inline Hybrid hybrid_of_bits(const uint8_t *data, size_t size_bytes) {
    return (Hybrid){.at = data,
                    .end = data,
                    .width = 1,
                    .run_end = (uint32_t)MIN(size_bytes * 8, INT32_MAX),
                    .packed = data};
}

// Whether the first run alone says that the first `count` values are all `value`.
bool hybrid_starts_with(Hybrid runs, uint32_t value, uint32_t count);
MUST_USE bool hybrid_pick(Hybrid *runs, Picks picks, uint32_t *out, Error *err);
// For a width of one: `count` values from `position` on, as bits. `bits` has a word more than they need; the
// bits after them, in their word, are clear.
MUST_USE bool hybrid_read_bits(Hybrid *runs, uint32_t position, uint32_t count, uint64_t *bits, Error *err);

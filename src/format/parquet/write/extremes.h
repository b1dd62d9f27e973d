// format/parquet/write/extremes.h: the least and greatest of stored values, as Parquet's statistics want
// them.
#pragma once
#include "format/parquet/write/schema.h"
#include "format/thrift_out.h"

typedef struct Extremes {
    uint64_t entry_count, null_count, nan_count; // an empty array counts as a null, as in Parquet
    bool has_range;                              // NaN is left out, and -0.0 is less than 0.0
    Value min, max;                              // stored
    Block *min_text, *max_text;                  // of one that owns its strings
} Extremes;

// One that owns its strings.
Extremes extremes_new(Arena *arena);
// Of `count` values in the stored layout, or strings that each follow their size, which it borrows.
Extremes extremes_measure(const StoredLeaf *leaf, const uint8_t *values, size_t count);
MUST_USE bool extremes_add(Extremes *total, const StoredLeaf *leaf, const Extremes *part, Budget *budget,
                           Error *err);

// Bounds as the file spells them: long strings are cut, and a zero covers both signs.
typedef struct SpelledBounds {
    bool is_known; // never with a NaN, which readers would take to lie within them
    Text min, max;
    bool min_is_exact, max_is_exact;
} SpelledBounds;

SpelledBounds extremes_spell(const StoredLeaf *leaf, const Extremes *extremes, Arena *arena);
// The fields of a Statistics struct, and its end. A `distinct_count` of zero is unknown.
void extremes_put(ThriftOut *out, const StoredLeaf *leaf, const Extremes *extremes, uint32_t distinct_count,
                  Arena *arena);

// format/parquet/delta.h: DELTA_BINARY_PACKED integers, read forwards from a padded buffer.
#pragma once
#include "base/error.h"

typedef struct Delta {
    const uint8_t *at, *end; // what follows this miniblock
    uint32_t miniblock_values, miniblock_count;
    uint64_t left;             // values not yet read
    uint64_t value, min_delta; // the last value read, or the first while `at_first`
    bool at_first;
    const uint8_t *widths, *widths_end; // of the block's remaining miniblocks
    const uint8_t *packed;
    uint32_t width, used; // of this miniblock, and how many of its values are read
} Delta;

MUST_USE bool delta_start(Delta *delta, const uint8_t *data, const uint8_t *end, Error *err);
// 32-bit values are the low halves.
MUST_USE bool delta_read(Delta *delta, uint32_t count, uint64_t *out, Error *err);
// Where the encoded values end, for a decoder that has read none.
MUST_USE const uint8_t *delta_end(Delta delta, Error *err);

// format/parquet/write/runs.h: small integers in runs that are repeated or bit-packed: see parquet/hybrid.h.
// Each call returns the end of what it wrote.
#pragma once
#include "base/core.h"

// The room that `count` values need, with what may be scribbled past their end.
static inline size_t runs_room_bytes(size_t count, uint32_t width) { return count * (width + 4) / 8 + 64; }

// `width` is from 1 to 16.
uint8_t *runs_encode(const uint16_t *values, size_t count, uint32_t width, uint8_t *out);
uint8_t *runs_repeat(uint16_t value, size_t count, uint32_t width, uint8_t *out);

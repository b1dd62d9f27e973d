// column/bitpack.h: unsigned integers of a fixed number of bits, back to back, in Parquet's order:
// value i lies in bits [i * width, (i + 1) * width), counted from the lowest bit of the first byte.
// Readers may touch OVERREAD_BYTES past the last value that they return, and write exactly `count` values.
// Each adds `base` to what it reads, wrapping.
#pragma once
#include "vector/vector.h"

static inline size_t bitpack_size_bytes(size_t count, uint32_t width) { return (count * width + 7) / 8; }

// One value, of 0 to 64 bits.
static ALWAYS_INLINE uint64_t bitpack_get(const uint8_t *packed, uint32_t width, size_t index) {
    size_t bit = index * width;
    uint64_t word;
    memcpy(&word, packed + bit / 8, 8);
    word >>= bit % 8;
    if (width <= 56)
        return word & ((1ull << width) - 1);
    return (word | (uint64_t)packed[bit / 8 + 8] << 1 << (63 - bit % 8)) & (~0ull >> (64 - width));
}

// Values first, first + 1, ... of up to 32 and up to 64 bits.
void bitpack_unpack32(const uint8_t *packed, uint32_t width, size_t first, uint32_t count, uint32_t base,
                      uint32_t *out);
void bitpack_unpack64(const uint8_t *packed, uint32_t width, size_t first, uint32_t count, uint64_t base,
                      uint64_t *out);

// Values first + rows_at(rows, i), for ascending rows. `first` may be negative, for a run that begins inside
// a batch.
void bitpack_select32(const uint8_t *packed, uint32_t width, ptrdiff_t first, Rows rows, uint32_t base,
                      uint32_t *out);
void bitpack_select64(const uint8_t *packed, uint32_t width, ptrdiff_t first, Rows rows, uint64_t base,
                      uint64_t *out);

// Writes bitpack_size_bytes(count, width) bytes. Each value less `base` must fit the width.
void bitpack_pack(const uint64_t *values, uint32_t count, uint64_t base, uint32_t width, uint8_t *packed);

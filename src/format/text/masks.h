// format/text/masks.h: 64 bytes of text at a time, as one bit for each.
#pragma once
#include "base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MASK_BYTES = 64 };

static ALWAYS_INLINE uint64_t mask_of_byte(const char *at, char byte) {
    typedef char Bytes __attribute__((vector_size(16)));
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < MASK_BYTES; i += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, at + i, sizeof bytes);
#ifdef __SSE2__
        mask |= (uint64_t)_mm_movemask_epi8((__m128i)(bytes == byte)) << i;
#else
        typedef uint64_t Words __attribute__((vector_size(16)));
        Words bits = ((Words)(bytes == byte) & 0x8040201008040201) * 0x0101010101010101 >> 56;
        mask |= (bits[0] | bits[1] << 8) << i;
#endif
    }
    return mask;
}

// Each opening quote and what follows it, up to but without the closing one.
static ALWAYS_INLINE uint64_t mask_quoted(uint64_t quotes, bool starts_inside) {
#pragma GCC unroll 6
    for (int shift = 1; shift < MASK_BYTES; shift *= 2)
        quotes ^= quotes << shift;
    return quotes ^ -(uint64_t)starts_inside;
}

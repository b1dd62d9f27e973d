// base/masks.h: 16 or 64 bytes of padded text at a time, as one bit for each.
#pragma once
#include "base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MASK_BYTES = 64, MASK_RUN_BYTES = 16 };

typedef uint8_t ByteRun __attribute__((vector_size(MASK_RUN_BYTES)));

static ALWAYS_INLINE ByteRun load_run(const char *at) {
    ByteRun run;
    memcpy(&run, at, sizeof run);
    return run;
}

// mempcpy() that may read and write a run past the end, which spares a short text the call.
static ALWAYS_INLINE char *copy_padded(char *out, Text text) {
    if (text.size > MASK_RUN_BYTES)
        return mempcpy(out, text.data, text.size);
    ByteRun run = load_run(text.data);
    memcpy(out, &run, sizeof run);
    return out + text.size;
}

// The first eight bytes, with zeros after the text's end. Texts whose words differ are in the words' order.
static ALWAYS_INLINE uint64_t text_word(Text text) {
    uint64_t word;
    memcpy(&word, text.data, sizeof word);
    uint32_t half = 4 * (uint32_t)MIN(text.size, sizeof word); // since a shift must be less than 64
    return __builtin_bswap64(word) & ~(UINT64_MAX >> half >> half);
}

// Of the result of a comparison.
static ALWAYS_INLINE uint64_t mask_of_matches(ByteRun matches) {
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)matches);
#else
    typedef uint64_t Words __attribute__((vector_size(MASK_RUN_BYTES)));
    Words bits = ((Words)matches & 0x8040201008040201) * 0x0101010101010101 >> 56;
    return bits[0] | bits[1] << 8;
#endif
}

static ALWAYS_INLINE uint64_t mask_of_run(const char *at, char byte) {
    return mask_of_matches((ByteRun)(load_run(at) == (uint8_t)byte));
}

static ALWAYS_INLINE uint64_t mask_of_byte(const char *at, char byte) {
    return mask_of_run(at, byte) | mask_of_run(at + 16, byte) << 16 | mask_of_run(at + 32, byte) << 32 |
           mask_of_run(at + 48, byte) << 48;
}

// Each opening quote and what follows it, up to but without the closing one.
static ALWAYS_INLINE uint64_t mask_quoted(uint64_t quotes, bool starts_inside) {
#pragma GCC unroll 6
    for (int shift = 1; shift < MASK_BYTES; shift *= 2)
        quotes ^= quotes << shift;
    return quotes ^ -(uint64_t)starts_inside;
}

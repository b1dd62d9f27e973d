// column/bitpack.c: packing and unpacking bits.
#include "column/bitpack.h"
#include "base/cpu.h"

#ifdef __x86_64__
#include "column/bitpack_avx2.h"

// Both unpack whole groups only, and return how many values that is.
TARGET_AVX2 static uint32_t unpack32_avx2(const uint8_t *packed, uint32_t width, size_t first, uint32_t count,
                                          uint32_t base, uint32_t *out) {
    count -= count % 16;
    bitpack_unpack_sixteens(packed, width, first, count, base, out);
    return count;
}

TARGET_AVX2 static uint32_t unpack64_avx2(const uint8_t *packed, uint32_t width, size_t first, uint32_t count,
                                          uint64_t base, uint64_t *out) {
    GroupShape shape = group_shape(width, first * width % 8);
    const uint8_t *group = packed + first * width / 8;
    __m256i bases = _mm256_set1_epi64x((int64_t)base);
    count -= count % 8;
    for (size_t i = 0; i < count; i += 8, group += width) {
        __m256i values = group_values(&shape, group, width > 25);
        __m256i lower = _mm256_cvtepu32_epi64(_mm256_castsi256_si128(values));
        __m256i upper = _mm256_cvtepu32_epi64(_mm256_extracti128_si256(values, 1));
        _mm256_storeu_si256((void *)(out + i), _mm256_add_epi64(lower, bases));
        _mm256_storeu_si256((void *)(out + i + 4), _mm256_add_epi64(upper, bases));
    }
    return count;
}
#endif

void bitpack_unpack32(const uint8_t *packed, uint32_t width, size_t first, uint32_t count, uint32_t base,
                      uint32_t *out) {
    if (width > 32)
        UNREACHABLE();
    uint32_t i = 0;
#ifdef __x86_64__
    if (count >= 16 && cpu_has_avx2())
        i = unpack32_avx2(packed, width, first, count, base, out);
#endif
    for (; i < count; i++)
        out[i] = base + (uint32_t)bitpack_get(packed, width, first + i);
}

void bitpack_unpack64(const uint8_t *packed, uint32_t width, size_t first, uint32_t count, uint64_t base,
                      uint64_t *out) {
    uint32_t i = 0;
#ifdef __x86_64__
    if (count >= 8 && width <= 32 && cpu_has_avx2())
        i = unpack64_avx2(packed, width, first, count, base, out);
#endif
    for (; i < count; i++)
        out[i] = base + bitpack_get(packed, width, first + i);
}

// Unpacking a value among its neighbours costs a fraction of extracting it alone.
enum { WINDOW_ROWS = 2048, DENSE_SHARE = 4, LEAST_DENSE_ROWS = 32 };

void bitpack_select32(const uint8_t *packed, uint32_t width, ptrdiff_t first, Rows rows, uint32_t base,
                      uint32_t *out) {
    if (width > 32)
        UNREACHABLE();
    if (!rows.index) {
        bitpack_unpack32(packed, width, (size_t)first, rows.count, base, out);
        return;
    }
    uint32_t span =
        rows.count < LEAST_DENSE_ROWS ? UINT32_MAX : rows.index[rows.count - 1] - rows.index[0] + 1;
    if (span <= WINDOW_ROWS && span <= DENSE_SHARE * rows.count && cpu_has_avx2()) {
        uint32_t window[WINDOW_ROWS], lowest = rows.index[0];
        bitpack_unpack32(packed, width, (size_t)(first + lowest), span, base, window);
        for (uint32_t i = 0; i < rows.count; i++)
            out[i] = window[rows.index[i] - lowest];
        return;
    }
    for (uint32_t i = 0; i < rows.count; i++)
        out[i] = base + (uint32_t)bitpack_get(packed, width, (size_t)(first + rows.index[i]));
}

void bitpack_select64(const uint8_t *packed, uint32_t width, ptrdiff_t first, Rows rows, uint64_t base,
                      uint64_t *out) {
    if (!rows.index) {
        bitpack_unpack64(packed, width, (size_t)first, rows.count, base, out);
        return;
    }
    for (uint32_t i = 0; i < rows.count; i++)
        out[i] = base + bitpack_get(packed, width, (size_t)(first + rows.index[i]));
}

void bitpack_pack(const uint64_t *values, uint32_t count, uint64_t base, uint32_t width, uint8_t *packed) {
    uint64_t word = 0;
    uint32_t filled = 0;
    for (uint32_t i = 0; width && i < count; i++) {
        uint64_t value = values[i] - base;
        word |= value << filled;
        filled += width;
        if (filled >= 64) {
            memcpy(packed, &word, 8);
            packed += 8;
            filled -= 64;
            word = value >> 1 >> (width - filled - 1);
        }
    }
    memcpy(packed, &word, (filled + 7) / 8);
}

// column/bitpack_avx2.h: the inner loop of dense unpacking, for callers whose runs are too short to pay for a
// call each. Include it under `#ifdef __x86_64__`.
#pragma once
#include "base/cpu.h"

#include <immintrin.h>

// Eight values fill `width` whole bytes, so every group of eight has its values at the same offsets.
// Each half of a register loads 16 bytes and shuffles the bytes of four values into their lanes.
typedef struct GroupShape {
    __m256i shuffle, shifts, mask;
    uint32_t upper_offset;
} GroupShape;

TARGET_AVX2 static ALWAYS_INLINE GroupShape group_shape(uint32_t width, uint32_t first_bit) {
    uint32_t upper_bit = first_bit + 4 * width;
    __m256i starts = _mm256_setr_m128i(_mm_set1_epi32((int)first_bit), _mm_set1_epi32(upper_bit % 8));
    __m256i steps =
        _mm256_mullo_epi16(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3), _mm256_set1_epi32((int)width));
    __m256i bits = _mm256_add_epi32(starts, steps);
    __m256i bytes = _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101));
    return (GroupShape){.shuffle = _mm256_add_epi32(bytes, _mm256_set1_epi32(0x03020100)),
                        .shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7)),
                        .mask = _mm256_set1_epi32((int)((1ull << width) - 1)),
                        .upper_offset = upper_bit / 8};
}

TARGET_AVX2 static ALWAYS_INLINE __m256i group_bytes(const GroupShape *shape, const uint8_t *group) {
    __m256i bytes = _mm256_loadu2_m128i((const void *)(group + shape->upper_offset), (const void *)group);
    return _mm256_shuffle_epi8(bytes, shape->shuffle);
}

// A value of more than 25 bits can reach into a fifth byte.
TARGET_AVX2 static ALWAYS_INLINE __m256i group_values(const GroupShape *shape, const uint8_t *group,
                                                      bool five_bytes) {
    __m256i values = _mm256_srlv_epi32(group_bytes(shape, group), shape->shifts);
    if (five_bytes) {
        __m256i shifts = _mm256_sub_epi32(_mm256_set1_epi32(8), shape->shifts);
        values = _mm256_or_si256(values, _mm256_sllv_epi32(group_bytes(shape, group + 1), shifts));
    }
    return _mm256_and_si256(values, shape->mask);
}

// As bitpack_unpack32(), but `count` is rounded up to a multiple of 16.
TARGET_AVX2 static ALWAYS_INLINE void bitpack_unpack_sixteens(const uint8_t *packed, uint32_t width,
                                                              size_t first, uint32_t count, uint32_t base,
                                                              uint32_t *out) {
    GroupShape shape = group_shape(width, first * width % 8);
    const uint8_t *group = packed + first * width / 8;
    __m256i bases = _mm256_set1_epi32((int)base), *to = (__m256i *)out, *end = (__m256i *)(out + count);
    while (to < end)
        for (int i = 0; i < 2; i++, to++, group += width)
            _mm256_storeu_si256(to, _mm256_add_epi32(group_values(&shape, group, width > 25), bases));
}

// Seeded random numbers, and cmocka.
#pragma once
#include "base/core.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static inline uint64_t random_word(uint64_t *seed) {
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint32_t random_below(uint64_t *seed, uint32_t limit) {
    return (uint32_t)(random_word(seed) % limit);
}

static inline uint128 random_bits(uint64_t *seed, uint32_t bits) {
    uint128 high = random_word(seed);
    return (high << 64 | random_word(seed)) >> (128 - bits);
}

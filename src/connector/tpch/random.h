// connector/tpch/random.h: TPC-H's random numbers. Each draw multiplies the seed by 16807 modulo a prime,
// so the draw n places ahead is one multiplication by a power away.
#pragma once
#include "base/core.h"

enum { RANDOM_MULTIPLIER = 16807, RANDOM_MODULUS = INT32_MAX };

static ALWAYS_INLINE uint32_t random_multiply(uint32_t a, uint32_t b) {
    uint64_t product = (uint64_t)a * b;
    uint32_t folded = (uint32_t)(product & RANDOM_MODULUS) + (uint32_t)(product >> 31);
    return MIN(folded, folded - RANDOM_MODULUS);
}

static ALWAYS_INLINE uint32_t random_next(uint32_t seed) { return random_multiply(seed, RANDOM_MULTIPLIER); }

static inline uint32_t random_skip(uint32_t seed, uint64_t draws) {
    for (uint32_t power = RANDOM_MULTIPLIER; draws; draws /= 2, power = random_multiply(power, power))
        if (draws % 2)
            seed = random_multiply(seed, power);
    return seed;
}

// A number from zero towards `range`. The rounding of these two steps is part of the data's definition.
static ALWAYS_INLINE int32_t random_below(uint32_t seed, double range) {
    return (int32_t)((double)(int32_t)seed / RANDOM_MODULUS * range);
}

// The same without dividing. Ranges this small leave the quotient too far from a whole number to round to it.
static ALWAYS_INLINE uint32_t random_below_small(uint32_t seed, uint16_t range) {
    uint64_t product = (uint64_t)seed * range;
    return (uint32_t)((product + (product >> 31) + 1) >> 31);
}

// type/decimal.h: arithmetic on unscaled decimal values.
#pragma once
#include "type/type.h"

extern const int128 powers_of_ten[DECIMAL_MAX_PRECISION + 1];

static inline bool decimal_fits(int128 value, int32_t precision) {
    return value < powers_of_ten[precision] && value > -powers_of_ten[precision];
}

// Rounds halves away from zero. The divisor is not zero.
int128 divide_rounded(int128 dividend, int128 divisor);

static inline uint128 magnitude_of(int128 value) { return value < 0 ? -(uint128)value : (uint128)value; }

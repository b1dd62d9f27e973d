// type/half_float.h: IEEE 754's numbers of 16 bits, which other formats have and SQL reads as real.
#pragma once
#include "base/core.h"

#include <math.h>

static inline float half_to_float(uint32_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31
                     ? (fraction ? NAN : INFINITY)
                     : ldexpf((float)(exponent ? fraction + 1024 : fraction), MAX(exponent, 1) - 25);
    return bits >> 15 & 1 ? -size : size;
}

// type/decimal.c: arithmetic on unscaled decimal values.
#include "type/decimal.h"

#define E18 ((int128)1000000000000000000)
#define SIX_POWERS(from) (from), (from)*10, (from)*100, (from)*1000, (from)*10000, (from)*100000
#define EIGHTEEN_POWERS(from) SIX_POWERS(from), SIX_POWERS((from)*1000000), SIX_POWERS((from)*1000000000000)

const int128 powers_of_ten[DECIMAL_MAX_PRECISION + 1] = {
    EIGHTEEN_POWERS((int128)1), EIGHTEEN_POWERS(E18), (E18 * E18), (E18 * E18) * 10, (E18 * E18) * 100,
};

int128 divide_rounded(int128 dividend, int128 divisor) {
    uint128 top = magnitude_of(dividend), bottom = magnitude_of(divisor);
    uint128 quotient = (top | bottom) >> 64 ? top / bottom : (uint64_t)top / (uint64_t)bottom;
    uint128 remainder = top - quotient * bottom;
    quotient += remainder >= bottom - remainder;
    return (int128)((dividend < 0) != (divisor < 0) ? -quotient : quotient);
}

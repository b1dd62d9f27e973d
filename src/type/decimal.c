// type/decimal.c: arithmetic on unscaled decimal values.
#include "type/decimal.h"

#define E18 ((int128)1000000000000000000)
#define SIX_POWERS(from) (from), (from)*10, (from)*100, (from)*1000, (from)*10000, (from)*100000
#define EIGHTEEN_POWERS(from) SIX_POWERS(from), SIX_POWERS((from)*1000000), SIX_POWERS((from)*1000000000000)

const int128 powers_of_ten[DECIMAL_MAX_PRECISION + 1] = {
    EIGHTEEN_POWERS((int128)1), EIGHTEEN_POWERS(E18), (E18 * E18), (E18 * E18) * 10, (E18 * E18) * 100,
};

const double float_powers_of_ten[DECIMAL_MAX_PRECISION + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12,
    1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25,
    1e26, 1e27, 1e28, 1e29, 1e30, 1e31, 1e32, 1e33, 1e34, 1e35, 1e36, 1e37, 1e38};

int128 divide_rounded(int128 dividend, int128 divisor) {
    uint128 top = magnitude_of(dividend), bottom = magnitude_of(divisor);
    uint128 quotient = (top | bottom) >> 64 ? top / bottom : (uint64_t)top / (uint64_t)bottom;
    uint128 remainder = top - quotient * bottom;
    quotient += remainder >= bottom - remainder;
    return (int128)((dividend < 0) != (divisor < 0) ? -quotient : quotient);
}

bool decimal_rescale(int128 value, int64_t shift, int128 *out) {
    if (shift > DECIMAL_MAX_PRECISION || shift < -DECIMAL_MAX_PRECISION) {
        *out = 0;
        return shift < 0 || value == 0;
    }
    if (shift >= 0)
        return !__builtin_mul_overflow(value, powers_of_ten[shift], out);
    *out = divide_rounded(value, powers_of_ten[-shift]);
    return true;
}

// function/wide.c: schoolbook multiplication and division with 64-bit digits.
#include "function/wide.h"

Wide wide_multiply(uint128 a, uint128 b) {
    uint128 a_low = (uint64_t)a, a_high = a >> 64, b_low = (uint64_t)b, b_high = b >> 64;
    uint128 first = a_high * b_low + (a_low * b_low >> 64);
    uint128 second = a_low * b_high + (uint64_t)first;
    return (Wide){a_high * b_high + (first >> 64) + (second >> 64), a * b};
}

// One step of Knuth's algorithm D: divides `*rest` followed by `digit`, and leaves the remainder there.
// The divisor has its top bit set, so the guess from its top digit is at most 2 too large.
static uint64_t divide_step(uint128 *rest, uint64_t digit, uint128 divisor) {
    uint64_t top = (uint64_t)(divisor >> 64), bottom = (uint64_t)divisor;
    uint128 guess = MIN(*rest / top, UINT64_MAX), spare = *rest - guess * top;
    for (; spare <= UINT64_MAX && guess * bottom > (spare << 64 | digit); spare += top)
        guess--;
    *rest = (*rest << 64 | digit) - guess * divisor;
    return (uint64_t)guess;
}

uint128 wide_divide(Wide dividend, uint128 divisor, uint128 *remainder) {
    assert(dividend.high < divisor);
    if (dividend.high == 0) {
        uint128 quotient = dividend.low / divisor;
        *remainder = dividend.low - quotient * divisor;
        return quotient;
    }
    uint32_t shift =
        divisor >> 64 ? 64 - bit_width((uint64_t)(divisor >> 64)) : 128 - bit_width((uint64_t)divisor);
    uint128 rest = dividend.high << shift | dividend.low >> 1 >> (127 - shift), low = dividend.low << shift;
    uint128 quotient = (uint128)divide_step(&rest, (uint64_t)(low >> 64), divisor << shift) << 64;
    quotient |= divide_step(&rest, (uint64_t)low, divisor << shift);
    *remainder = rest >> shift;
    return quotient;
}

// type/shortest.c: the shortest digits of a float, by Giulietti's method ("The Schubfach way to render
// doubles").
#include "type/number_text.h"

#include <math.h>
#include <pthread.h>

enum { LEAST_POWER = -292, GREATEST_POWER = 324, LIMBS = 15 };

// The leading 128 bits of each power of ten, rounded up. Made on first use, in some microseconds.
static uint128 leading_bits[GREATEST_POWER - LEAST_POWER + 1];
static pthread_once_t leading_bits_once = PTHREAD_ONCE_INIT;

// Of a number of at least three limbs, least significant first.
static uint128 top_bits(const uint64_t *limbs) {
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    int shift = __builtin_clzll(limbs[top]);
    return ((uint128)limbs[top] << 64 | limbs[top - 1]) << shift | (uint128)limbs[top - 2] >> (64 - shift);
}

// A power of ten has the leading bits of the same power of five.
static void make_leading_bits(void) {
    enum { LAST_EXACT_POWER = 55 }; // 5^55 < 2^128
    uint64_t growing[LIMBS] = {[2] = 1}, shrinking[LIMBS] = {[LIMBS - 1] = 1ull << 63};
    for (int power = 0; power <= GREATEST_POWER; power++) {
        leading_bits[power - LEAST_POWER] = top_bits(growing) + (power > LAST_EXACT_POWER);
        uint128 carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64)
            growing[i] = (uint64_t)(carry += (uint128)growing[i] * 5);
    }
    for (int power = -1; power >= LEAST_POWER; power--) {
        uint128 rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 5) {
            rest = rest << 64 | shrinking[i];
            shrinking[i] = (uint64_t)(rest / 5);
        }
        leading_bits[power - LEAST_POWER] = top_bits(shrinking) + 1;
    }
}

// The product's top 64 bits of 192, made odd if it is inexact.
static uint64_t multiply_to_odd(uint128 power, uint64_t factor) {
    uint128 product = (power >> 64) * factor + ((uint128)(uint64_t)power * factor >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

// For mantissa * 2^exponent. At a power of two, the float below is nearer than the one above.
static Digits nearest_short_decimal(uint64_t mantissa, int32_t exponent, bool nearer_below) {
    int32_t power = (exponent * 1262611 - (nearer_below ? 524031 : 0)) >> 22; // log10 of the floats' spacing
    int32_t shift = exponent + ((-power * 1741647) >> 19) + 1;                // log2(10) in 19 bits
    uint128 scale = leading_bits[-power - LEAST_POWER];
    // In quarters of 10^power: the number, and the range that reads back as it.
    uint64_t exact = multiply_to_odd(scale, 4 * mantissa << shift);
    uint64_t low = multiply_to_odd(scale, (4 * mantissa - 2 + nearer_below) << shift) + (mantissa & 1);
    uint64_t high = multiply_to_odd(scale, (4 * mantissa + 2) << shift) - (mantissa & 1);

    uint64_t digits = exact / 4, shorter = digits / 10;
    bool down = low <= 40 * shorter, up = 40 * shorter + 40 <= high;
    if (digits >= 100 && down != up) // two digits are shown in any case
        return (Digits){shorter + up, power + 1};
    down = low <= 4 * digits;
    up = 4 * digits + 4 <= high;
    if (down == up)
        up = exact + (digits & 1) > 4 * digits + 2;
    return (Digits){digits + up, power};
}

Digits shortest_digits(double number, Layout layout) {
    bool single = layout == LAYOUT_F32;
    if (single ? (float)number == 0 : number == 0)
        return (Digits){0, 0};
    pthread_once(&leading_bits_once, make_leading_bits);
    union {
        float real;
        double number;
        uint64_t bits;
    } as = {.bits = 0};
    if (single)
        as.real = fabsf((float)number);
    else
        as.number = fabs(number);
    int32_t width = single ? 24 : 53, least_exponent = single ? -149 : -1074;
    int32_t steps = MAX((int32_t)(as.bits >> (width - 1)), 1) - 1, exponent = least_exponent + steps;
    uint64_t mantissa =
        as.bits - ((uint64_t)steps << (width - 1)); // which leaves a normal float's leading one
    // The very least floats would get one digit, where Java shows the nearest two: 4.9E-324.
    bool tiny = mantissa < (single ? 8 : 3);
    Digits result = nearest_short_decimal(tiny ? 10 * mantissa : mantissa, exponent,
                                          mantissa == 1ull << (width - 1) && exponent > least_exponent);
    result.exponent -= tiny;
    for (; result.digits % 10000 == 0; result.exponent += 4)
        result.digits /= 10000;
    for (; result.digits % 10 == 0; result.exponent++)
        result.digits /= 10;
    return result;
}

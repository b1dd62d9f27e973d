// type/number_text.h: numbers to and from their text.
#pragma once
#include "base/digits.h"
#include "type/decimal.h"

// A magnitude: digits * 10^exponent.
typedef struct Digits {
    uint64_t digits; // without trailing zeros
    int32_t exponent;
} Digits;

// The fewest digits that read back as a finite `number` of LAYOUT_F32 or LAYOUT_F64; the sign is ignored.
Digits shortest_digits(double number, Layout layout);

// The eight digits of a number under 10^8 as the values of a word's bytes, the first in the lowest. Each step
// divides all the lanes at once.
static ALWAYS_INLINE uint64_t spread_digits(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x7F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

static ALWAYS_INLINE char *store_digits(char *out, uint64_t digits, uint32_t skipped) {
    digits = (digits | EACH_BYTE * '0') >> 8 * skipped;
    memcpy(out, &digits, sizeof digits);
    return out + sizeof digits - skipped;
}

// From `least`, which is 1 to 8, to 8 digits of a number under 10^8. Writes eight bytes.
static ALWAYS_INLINE char *print_few_digits(char *out, uint32_t number, uint32_t least) {
    uint64_t digits = spread_digits(number);
    return store_digits(out, digits, (uint32_t)__builtin_ctzll(digits | UINT64_C(1) << 8 * (8 - least)) / 8);
}

// At least `least` digits, which is positive. Gives their end, and may write seven bytes past it.
char *print_digits(char *out, uint64_t number, uint32_t least);

static ALWAYS_INLINE char *print_integer(char *out, int64_t value, uint32_t least) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    *out = '-';
    out += value < 0;
    return magnitude < 100000000 && least <= 8 ? print_few_digits(out, (uint32_t)magnitude, least)
                                               : print_digits(out, magnitude, least);
}

enum { MOST_SMALL_SCALE = 7 };

// For a scale from 1 to MOST_SMALL_SCALE. The point lies among the last eight digits, so nothing is divided
// by a variable.
static ALWAYS_INLINE char *print_small_decimal(char *out, int64_t unscaled, uint32_t scale) {
    uint64_t magnitude = unscaled < 0 ? -(uint64_t)unscaled : (uint64_t)unscaled;
    uint32_t least = scale + 1;
    *out = '-';
    out += unscaled < 0;
    if (magnitude >= 100000000) {
        out = print_digits(out, magnitude / 100000000, 1);
        magnitude %= 100000000;
        least = 8;
    }
    char *point = print_few_digits(out, (uint32_t)magnitude, least) - scale;
    *point = '.';
    return store_digits(point + 1, spread_digits((uint32_t)magnitude), 8 - scale);
}

// These need room for NUMBER_TEXT_BYTES, write no terminator, and give the text's size.
enum { NUMBER_TEXT_BYTES = 48 };
size_t print_decimal(char *out, int128 unscaled, int32_t scale); // an integer has scale 0
// As Java's toString(): 0.001, 100.0, 1.0E7, NaN, -Infinity.
size_t print_float(char *out, double number, Layout layout);
// As a cast to varchar: 1.0E2, 0E0; a real keeps seven digits.
size_t print_float_scientific(char *out, double number, Layout layout);

// These read text as a cast from varchar does, and are false when it is no such number.
bool parse_integer(Text text, int64_t radix, int64_t *out);
bool parse_decimal(Text text, const Type *type, int128 *out); // rounds; false also when it does not fit
bool parse_float(Text text, Layout layout, double *out);

// The real or double that is nearest to digits * 10^exponent.
double nearest_float(int128 digits, int32_t exponent, Layout layout);

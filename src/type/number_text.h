// type/number_text.h: numbers to and from their text.
#pragma once
#include "type/decimal.h"

// A magnitude: digits * 10^exponent.
typedef struct Digits {
    uint64_t digits; // without trailing zeros
    int32_t exponent;
} Digits;

// The fewest digits that read back as a finite `number` of LAYOUT_F32 or LAYOUT_F64; the sign is ignored.
Digits shortest_digits(double number, Layout layout);

// These write at most NUMBER_TEXT_BYTES, with no terminator, and give how many.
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

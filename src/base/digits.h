// base/digits.h: decimal digits, eight at a time, in bytes that can be read past their end.
#pragma once
#include "base/text.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

// Digits become their values.
static ALWAYS_INLINE uint64_t load_digits(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word ^ EACH_BYTE * '0';
}

// The high bit of the first byte that is no digit, and perhaps of later ones.
static ALWAYS_INLINE uint64_t non_digits(uint64_t word) {
    return ((word + EACH_BYTE * 0x76) | word) & EACH_BYTE * 0x80;
}

static ALWAYS_INLINE uint64_t eight_digits(uint64_t word) {
    word = (word * 2561 >> 8) & 0x00FF00FF00FF00FF;
    word = (word * 6553601 >> 16) & 0x0000FFFF0000FFFF;
    return word * 42949672960001 >> 32;
}

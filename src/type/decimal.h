// type/decimal.h: arithmetic on unscaled decimal values.
#pragma once
#include "type/type.h"

extern const int128 powers_of_ten[DECIMAL_MAX_PRECISION + 1];
extern const double float_powers_of_ten[DECIMAL_MAX_PRECISION + 1];
enum { EXACT_DOUBLE_POWERS = 22 }; // a double holds the powers of ten up to this one exactly

static inline bool decimal_fits(int128 value, int32_t precision) {
    return value < powers_of_ten[precision] && value > -powers_of_ten[precision];
}

// Rounds halves away from zero. The divisor is not zero.
int128 divide_rounded(int128 dividend, int128 divisor);
// value * 10^shift, rounded in the same way; false if that overflows 128 bits.
bool decimal_rescale(int128 value, int64_t shift, int128 *out);

static inline uint128 magnitude_of(int128 value) { return value < 0 ? -(uint128)value : (uint128)value; }

static inline int32_t integer_type_bits(const Type *type) { return 8 << (type->kind - TYPE_TINYINT); }

// The range of an integer type, or of a decimal's unscaled values.
static inline int128 type_max_value(const Type *type) {
    return type->kind == TYPE_DECIMAL ? powers_of_ten[type->precision] - 1
                                      : INT64_MAX >> (64 - integer_type_bits(type));
}
static inline int128 type_min_value(const Type *type) {
    return -type_max_value(type) - (type->kind != TYPE_DECIMAL);
}

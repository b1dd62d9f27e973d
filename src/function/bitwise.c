// function/bitwise.c: functions on the bits of integers in two's complement.
#include "function/adapter.h"

#define OPERATOR_LOOP(name, operator)                                         \
    static bool name(Call *call UNUSED, int64_t *out, int64_t a, int64_t b) { \
        *out = a operator b;                                                  \
        return true;                                                          \
    }                                                                         \
    SCALAR_LOOP_2(name, i64, i64, i64)
OPERATOR_LOOP(bitwise_and, &)
OPERATOR_LOOP(bitwise_or, |)
OPERATOR_LOOP(bitwise_xor, ^)

static bool bitwise_not(Call *call UNUSED, int64_t *out, int64_t value) {
    *out = ~value;
    return true;
}
SCALAR_LOOP_1(bitwise_not, i64, i64)

static uint64_t low_bits(int64_t value, int64_t width) {
    return (uint64_t)value & UINT64_MAX >> (64 - width);
}
static int64_t extend_sign(uint64_t bits, int64_t width) {
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

static bool bit_count(Call *call, int64_t *out, int64_t value, int64_t width) {
    if (width < 2 || width > 64)
        return fail_argument(call, "bit_count takes from 2 to 64 bits, not %" PRId64, width);
    if (extend_sign((uint64_t)value, width) != value)
        return fail_argument(call, "%" PRId64 " cannot be represented in %" PRId64 " bits", value, width);
    *out = __builtin_popcountll(low_bits(value, width));
    return true;
}
SCALAR_LOOP_2(bit_count, i64, i64, i64)

static int64_t result_width(const Call *call) { return integer_type_bits(call->function->result); }

// A negative shift counts modulo 64, as in Java.
static bool left_shift(Call *call, int64_t *out, int64_t value, int64_t shift) {
    *out = shift >= 64 ? 0 : extend_sign((uint64_t)value << (shift & 63), result_width(call));
    return true;
}
SCALAR_LOOP_2(left_shift, i64, i64, i64)

static bool right_shift(Call *call, int64_t *out, int64_t value, int64_t shift) {
    int64_t width = result_width(call);
    *out = shift >= 64 ? 0 : extend_sign(low_bits(value, width) >> (shift & 63), width);
    return true;
}
SCALAR_LOOP_2(right_shift, i64, i64, i64)

static bool arithmetic_shift(Call *call UNUSED, int64_t *out, int64_t value, int64_t shift) {
    *out = value >> (MIN(shift, 63) & 63);
    return true;
}
SCALAR_LOOP_2(arithmetic_shift, i64, i64, i64)

// clang-format off
#define SHIFT_ROWS(T)                                                               \
    {"bitwise_left_shift(" T ", integer) -> " T, left_shift_loop,                   \
     .about = "Shifts the bits left by a number of places."},                       \
    {"bitwise_right_shift(" T ", integer) -> " T, right_shift_loop,                 \
     .about = "Shifts the bits right, and fills with zeros."},                      \
    {"bitwise_right_shift_arithmetic(" T ", integer) -> " T, arithmetic_shift_loop, \
     .about = "Shifts the bits right, and keeps the sign."}
// clang-format on

const ScalarDef bitwise_functions[] = {
    {"bitwise_and(bigint, bigint) -> bigint", bitwise_and_loop,
     .about = "The bits that are set in both numbers."},
    {"bitwise_or(bigint, bigint) -> bigint", bitwise_or_loop,
     .about = "The bits that are set in either number."},
    {"bitwise_xor(bigint, bigint) -> bigint", bitwise_xor_loop,
     .about = "The bits that are set in just one of the numbers."},
    {"bitwise_not(bigint) -> bigint", bitwise_not_loop, .about = "Flips every bit."},
    {"bit_count(bigint, bigint) -> bigint", bit_count_loop, CAN_FAIL,
     .about = "How many bits are set in a signed number of the given width."},
    SHIFT_ROWS("tinyint"),
    SHIFT_ROWS("smallint"),
    SHIFT_ROWS("integer"),
    SHIFT_ROWS("bigint"),
    {0},
};

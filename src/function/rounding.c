// function/rounding.c: abs, sign, ceil, floor, truncate and round, on every numeric type.
#include "function/adapter.h"
#include "type/decimal.h"

#include <math.h>

static const Type *operand_of(const Call *call) { return call->function->argument_types[0]; }

static bool check_range(Call *call, int128 value) {
    const Type *type = call->function->result;
    return (value >= type_min_value(type) && value <= type_max_value(type)) ||
           fail_with(call->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "The result of %s is out of range for %s",
                     call->function->name, type->name);
}

static bool abs_exact(Call *call, int128 *out, int128 value) {
    *out = (int128)magnitude_of(value);
    return check_range(call, *out);
}
SCALAR_LOOP_1(abs_exact, i128, i128)

static bool sign_exact(Call *call UNUSED, int64_t *out, int128 value) {
    *out = (value > 0) - (value < 0);
    return true;
}
SCALAR_LOOP_1(sign_exact, i64, i128)

static int128 divide_truncated(int128 value, int128 unit) {
    return value == (int64_t)value && unit == (int64_t)unit ? (int64_t)value / (int64_t)unit : value / unit;
}

static bool truncate_decimal(Call *call, int128 *out, int128 value) {
    *out = divide_truncated(value, powers_of_ten[operand_of(call)->scale]);
    return true;
}
SCALAR_LOOP_1(truncate_decimal, i128, i128)

static bool floor_decimal(Call *call, int128 *out, int128 value) {
    int128 unit = powers_of_ten[operand_of(call)->scale];
    *out = divide_truncated(value, unit);
    *out -= *out * unit > value;
    return true;
}
SCALAR_LOOP_1(floor_decimal, i128, i128)

static bool ceil_decimal(Call *call, int128 *out, int128 value) {
    floor_decimal(call, out, -value);
    *out = -*out;
    return true;
}
SCALAR_LOOP_1(ceil_decimal, i128, i128)

// The power of ten whose multiples have `places` decimal places; zero if it is beyond every decimal.
static int128 unit_for_places(const Call *call, int64_t places) {
    int64_t dropped = MAX(operand_of(call)->scale - places, 0);
    return dropped > DECIMAL_MAX_PRECISION ? 0 : powers_of_ten[dropped];
}

static bool round_exact_to(Call *call, int128 *out, int128 value, int64_t places) {
    int128 unit = unit_for_places(call, places);
    *out = unit ? divide_rounded(value, unit) * unit : 0;
    return check_range(call, *out);
}
SCALAR_LOOP_2(round_exact_to, i128, i128, i64)

static bool truncate_decimal_to(Call *call, int128 *out, int128 value, int64_t places) {
    int128 unit = unit_for_places(call, places);
    *out = unit ? divide_truncated(value, unit) * unit : 0;
    return true;
}
SCALAR_LOOP_2(truncate_decimal_to, i128, i128, i64)

// Trino rounds the product with a power of ten, so 2.675E0 goes up although it is a little less than that.
static bool round_float_to(Call *call UNUSED, double *out, double number, int64_t places) {
    double factor =
        places >= 0 && places <= EXACT_DOUBLE_POWERS ? float_powers_of_ten[places] : pow(10, (double)places);
    double scaled = number * factor;
    *out = !(fabs(scaled) < 0x1p63) ? number : factor == 0 ? scaled : round(scaled) / factor;
    return true;
}
SCALAR_LOOP_2(round_float_to, f64, f64, i64)

static double signum(double number) { return number > 0 ? 1 : number < 0 ? -1 : number; }

FLOAT_LOOP(abs_float, fabs)
FLOAT_LOOP(sign_float, signum)
FLOAT_LOOP(ceil_float, ceil)
FLOAT_LOOP(floor_float, floor)
FLOAT_LOOP(truncate_float, trunc)
FLOAT_LOOP(round_float, round)

// Dropping a fraction may carry into one more digit.
static bool bind_whole(Binding *binding) {
    const Type *type = binding->arguments[0];
    binding->result = type_decimal(binding->arena, type->precision - type->scale + (type->scale > 0), 0);
    return true;
}

// A cast rounds in just this way.
static bool bind_rounded(Binding *binding) {
    bind_whole(binding);
    const Function *cast =
        function_resolve_cast(binding->arena, binding->arguments[0], binding->result, binding->err);
    TRY(cast);
    binding->loop = cast->loop;
    binding->flags = cast->flags;
    return true;
}

static bool bind_truncated(Binding *binding) {
    const Type *type = binding->arguments[0];
    binding->result = type_decimal(binding->arena, MAX(type->precision - type->scale, 1), 0);
    return true;
}

static bool bind_places(Binding *binding) {
    const Type *type = binding->arguments[0];
    bool has_room = type->precision < DECIMAL_MAX_PRECISION;
    binding->result = type_decimal(binding->arena, type->precision + has_room, type->scale);
    binding->flags |= has_room ? 0 : CAN_FAIL;
    return true;
}

// clang-format off
#define INTEGER_ROWS(T)                                    \
    {"abs(" T ") -> " T, abs_exact_loop, CAN_FAIL},        \
    {"sign(" T ") -> " T, sign_exact_loop},                \
    {"ceil(" T ") -> " T, share_values_loop, OWN_VALUES},  \
    {"floor(" T ") -> " T, share_values_loop, OWN_VALUES}, \
    {"round(" T ") -> " T, share_values_loop, OWN_VALUES}, \
    {"round(" T ", integer) -> " T, round_exact_to_loop, CAN_FAIL}
#define FLOAT_ROWS(T)                                                                                         \
    {"abs(" T ") -> " T, abs_float_loop, .about = "The absolute value."},                                     \
    {"sign(" T ") -> " T, sign_float_loop, .about = "-1, 0 or 1, as the number is below, at or above zero."}, \
    {"ceil(" T ") -> " T, ceil_float_loop, .about = "Rounds up to a whole number."},                          \
    {"floor(" T ") -> " T, floor_float_loop, .about = "Rounds down to a whole number."},                      \
    {"truncate(" T ") -> " T, truncate_float_loop,                                                            \
     .about = "Rounds towards zero, to a whole number or to a number of decimal places."},                    \
    {"round(" T ") -> " T, round_float_loop,                                                                  \
     .about = "Rounds to a whole number or to a number of decimal places, halves away from zero."},           \
    {"round(" T ", integer) -> " T, round_float_to_loop}
// clang-format on

const ScalarDef rounding_functions[] = {
    FLOAT_ROWS("double"),
    INTEGER_ROWS("bigint"),
    INTEGER_ROWS("integer"),
    {"abs(decimal(p,s)) -> decimal(p,s)", abs_exact_loop},
    {"sign(decimal(p,s)) -> decimal(1,0)", sign_exact_loop},
    {"ceil(decimal(p,s)) -> decimal(rp,0)", ceil_decimal_loop, 0, bind_whole},
    {"floor(decimal(p,s)) -> decimal(rp,0)", floor_decimal_loop, 0, bind_whole},
    {"round(decimal(p,s)) -> decimal(rp,0)", NULL, 0, bind_rounded},
    {"round(decimal(p,s), integer) -> decimal(rp,s)", round_exact_to_loop, 0, bind_places},
    {"truncate(decimal(p,s)) -> decimal(rp,0)", truncate_decimal_loop, 0, bind_truncated},
    {"truncate(decimal(p,s), integer) -> decimal(p,s)", truncate_decimal_to_loop},
    FLOAT_ROWS("real"),
    INTEGER_ROWS("smallint"),
    INTEGER_ROWS("tinyint"),
    {0},
};

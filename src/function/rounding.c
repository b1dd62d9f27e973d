// function/rounding.c: abs, sign, ceil, floor, truncate and round, on every numeric type.
#include "function/adapter.h"
#include "function/arithmetic_kernels.h"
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

typedef enum Rounding { TO_NEAREST, TOWARDS_ZERO, DOWN, UP } Rounding;

static int128 divide(Rounding rounding, int128 value, int128 unit) {
    if (rounding == TO_NEAREST)
        return divide_rounded(value, unit);
    int128 quotient = value / unit, rest = value - quotient * unit;
    return quotient - (rounding == DOWN && rest < 0) + (rounding == UP && rest > 0);
}

// The power of ten whose multiples have `places` decimal places; zero if it is beyond every decimal.
static int128 unit_for_places(const Call *call, int64_t places) {
    int64_t dropped = MAX(operand_of(call)->scale - places, 0);
    return dropped > DECIMAL_MAX_PRECISION ? 0 : powers_of_ten[dropped];
}

// With a number of places the result keeps its scale, and without one it has none.
static bool keeps_scale(const Call *call) { return call->function->argument_count == 2; }

static int64_t places_at(const Call *call, const Vector *const *args, uint32_t row) {
    return keeps_scale(call) ? read_i64(reader_of(args[1]), row) : 0;
}

static int128 round_to_unit(const Call *call, Rounding rounding, int128 value, int128 unit) {
    return unit ? divide(rounding, value, unit) * (keeps_scale(call) ? unit : 1) : 0;
}

static bool round_row(Call *call, int128 *out, Rounding rounding, int128 value, int64_t places) {
    *out = round_to_unit(call, rounding, value, unit_for_places(call, places));
    return check_range(call, *out);
}

static Operand operand_new(Call *call, Bounds bounds, uint32_t count) {
    Layout layout = layout_for_bounds(bounds.min, bounds.max);
    return (Operand){arena_alloc_raw(call->arena, count * layout_size(layout)), layout, bounds};
}

// False, with no error, unless 64 bits do for the page and no row can fail.
static bool round_densely(Rounding rounding, Call *call, const Vector *const *args, Vector *out) {
    const int64_t limit = INT64_C(1) << 60;
    const Vector *in = args[0];
    TRY(in->encoding == VECTOR_FLAT && in->layout != LAYOUT_I128 &&
        (!keeps_scale(call) || args[1]->encoding == VECTOR_CONSTANT));
    int128 unit = unit_for_places(call, places_at(call, args, 0));
    Bounds bounds = vector_bounds(in);
    TRY(unit && unit < limit && bounds.min > -limit && bounds.max < limit);
    Bounds results = {(int64_t)round_to_unit(call, rounding, bounds.min, unit),
                      (int64_t)round_to_unit(call, rounding, bounds.max, unit)};
    TRY(results.min >= type_min_value(out->type) && results.max <= type_max_value(out->type));

    // Division goes towards zero, so for another direction whole units first bring every value to one side.
    int64_t divisor = (int64_t)unit, factor = keeps_scale(call) ? divisor : 1;
    int64_t units = rounding == DOWN ? MAX(1 - bounds.min / divisor, 0)
                    : rounding == UP ? MIN(-1 - bounds.max / divisor, 0)
                                     : 0;
    Operand dividends =
        operand_new(call, (Bounds){bounds.min + units * divisor, bounds.max + units * divisor}, out->count);
    Operand quotients = operand_new(
        call, (Bounds){dividends.bounds.min / divisor - 1, dividends.bounds.max / divisor + 1}, out->count);
    Operand result = operand_new(call, results, out->count);
    dense_linear((Operand){in->values, in->layout, bounds}, 1, units * divisor, dividends, out->count);
    TRY(dense_divide(rounding == TO_NEAREST ? DIVIDE_ROUNDED : DIVIDE, dividends,
                     (Operand){NULL, layout_for_bounds(divisor, divisor), {divisor, divisor}}, NULL,
                     quotients, out->count));
    dense_linear(quotients, factor, -units * factor, result, out->count);
    out->layout = result.layout;
    out->values = result.values;
    out->has_bounds = true;
    out->bounds = results;
    return true;
}

static bool round_page(Rounding rounding, Call *call, const Vector *const *args, Vector *out) {
    if (round_densely(rounding, call, args, out))
        return true;
    out->values = arena_alloc_raw(call->arena, out->count * layout_size(out->layout));
    for (uint32_t row = 0; row < out->count; row++) {
        int128 result;
        if (vector_is_null(out, row))
            continue;
        if (round_row(call, &result, rounding, read_i128(reader_of(args[0]), row),
                      places_at(call, args, row)))
            store_integer(out->layout, out->values, row, result);
        else
            TRY(absorb_error(call, out, row));
    }
    return true;
}

#define ROUNDING_LOOP(name, rounding)                                      \
    static bool name(Call *call, const Vector *const *args, Vector *out) { \
        return round_page(rounding, call, args, out);                      \
    }
ROUNDING_LOOP(round_exact_loop, TO_NEAREST)
ROUNDING_LOOP(truncate_decimal_loop, TOWARDS_ZERO)
ROUNDING_LOOP(floor_decimal_loop, DOWN)
ROUNDING_LOOP(ceil_decimal_loop, UP)

// Trino rounds the product with a power of ten, so 2.675E0 goes up although it is a little less than that.
static bool round_float_to(Call *call UNUSED, double *out, double number, int64_t places) {
    double factor =
        places >= 0 && places <= EXACT_DOUBLE_POWERS ? float_powers_of_ten[places] : pow(10, (double)places);
    double scaled = number * factor;
    *out = !(fabs(scaled) < 0x1p63) ? number : factor == 0 ? scaled : round(scaled) / factor;
    return true;
}
SCALAR_LOOP_2(round_float_to, f64, f64, i64)

static ALWAYS_INLINE double signum(double number) { return number > 0 ? 1 : number < 0 ? -1 : number; }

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
    {"round(" T ", integer) -> " T, round_exact_loop, OWN_VALUES | CAN_FAIL}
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
    {"ceil(decimal(p,s)) -> decimal(rp,0)", ceil_decimal_loop, OWN_VALUES, bind_whole},
    {"floor(decimal(p,s)) -> decimal(rp,0)", floor_decimal_loop, OWN_VALUES, bind_whole},
    {"round(decimal(p,s)) -> decimal(rp,0)", NULL, 0, bind_rounded},
    {"round(decimal(p,s), integer) -> decimal(rp,s)", round_exact_loop, OWN_VALUES, bind_places},
    {"truncate(decimal(p,s)) -> decimal(rp,0)", truncate_decimal_loop, OWN_VALUES, bind_truncated},
    {"truncate(decimal(p,s), integer) -> decimal(p,s)", truncate_decimal_loop, OWN_VALUES},
    FLOAT_ROWS("real"),
    INTEGER_ROWS("smallint"),
    INTEGER_ROWS("tinyint"),
    {0},
};

// function/time/operators.c: arithmetic with intervals.
#include "function/time/dense.h"

#include <math.h>

static bool fail_interval_range(Call *call) {
    return fail_with(call->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "The result is out of range for %s",
                     call->function->result->name);
}

static ALWAYS_INLINE bool return_interval(Call *call, int128 *out, int128 value) {
    *out = value;
    return (call->function->result->kind == TYPE_INTERVAL_YEAR ? value == (int32_t)value
                                                               : value == (int64_t)value) ||
           fail_interval_range(call);
}

// `value` is of the result's type, or of one that is held in the same way.
static ALWAYS_INLINE bool add_interval(Call *call, int128 *out, int128 value, int128 amount, TypeKind unit) {
    const Type *type = call->function->result;
    if (type->kind == unit)
        return return_interval(call, out, value + amount);
    if (unit == TYPE_INTERVAL_YEAR && type->kind == TYPE_DATE)
        return return_date(call, out, days_add_months((int64_t)value, (int64_t)amount));
    if (unit == TYPE_INTERVAL_YEAR) {
        Moment moment = moment_from_value(type, value);
        int64_t days = days_add_months(moment_local_days(moment), (int64_t)amount);
        return return_moment(call, out, amount == 0 ? moment : moment_on_day(moment, days));
    }
    if (type->kind == TYPE_DATE) {
        if ((int64_t)amount % MILLIS_PER_DAY != 0)
            return fail_argument(call, "Cannot add hours, minutes or seconds to a date");
        return return_date(call, out, (int64_t)value + (int64_t)amount / MILLIS_PER_DAY);
    }
    if (kind_is_time_of_day(type->kind)) {
        int128 picos = value_ordinal(type, (Value){.integer = value});
        picos = floor_modulo((int64_t)picos + (int64_t)(amount % MILLIS_PER_DAY) * PICOS_PER_MILLI,
                             SECONDS_PER_DAY * PICOS_PER_SECOND);
        *out = type_is_zoned(type) ? timestamp_tz_pack(picos, timestamp_tz_zone(value)) : picos;
        return true;
    }
    int128 second = type_holds_micros(type)        ? MICROS_PER_SECOND
                    : type->kind == TYPE_TIMESTAMP ? PICOS_PER_SECOND
                                                   : timestamp_tz_pack(PICOS_PER_SECOND, 0);
    *out = value + amount * ((int64_t)second / 1000);
    return (*out >= -TIMESTAMP_MAX_SECONDS * second && *out < (TIMESTAMP_MAX_SECONDS + 1) * second) ||
           fail_range(call);
}

static bool plus(Call *call, int128 *out, int128 value, int64_t interval) {
    return add_interval(call, out, value, interval, call->function->argument_types[1]->kind);
}
SCALAR_LOOP_2(plus, i128, i128, i64)

static bool plus_reversed(Call *call, int128 *out, int64_t interval, int128 value) {
    return add_interval(call, out, value, interval, call->function->argument_types[0]->kind);
}
SCALAR_LOOP_2(plus_reversed, i128, i64, i128)

static bool minus(Call *call, int128 *out, int128 value, int64_t interval) {
    return add_interval(call, out, value, -(int128)interval, call->function->argument_types[1]->kind);
}
SCALAR_LOOP_2(minus, i128, i128, i64)

static bool shift_densely(Call *call, const Vector *in, const Vector *intervals, int64_t sign, Vector *out) {
    bool are_months = intervals->type->kind == TYPE_INTERVAL_YEAR;
    return dense_shift(call, in, intervals, are_months ? (Span){.months = sign} : (Span){.millis = sign},
                       out);
}

static bool plus_page(Call *call, const Vector *const *args, Vector *out) {
    return shift_densely(call, args[0], args[1], 1, out) || plus_loop(call, args, out);
}

static bool minus_page(Call *call, const Vector *const *args, Vector *out) {
    return shift_densely(call, args[0], args[1], -1, out) || minus_loop(call, args, out);
}

// An interval has milliseconds, so the sum has at least those.
static bool bind_millis(Binding *binding) {
    if (binding->result->precision < 3)
        binding->result = type_sized(binding->arena, binding->result->kind, 3);
    return true;
}

// Halves round up. Between zoned timestamps Trino rounds the difference of what is left beyond their
// milliseconds, with halves away from zero.
static bool difference(Call *call, int64_t *out, int128 left, int128 right) {
    Moment a = argument_moment(call, 0, left), b = argument_moment(call, 1, right);
    bool down = call->function->argument_types[0]->kind == TYPE_TIMESTAMP_TZ &&
                a.picos % PICOS_PER_MILLI < b.picos % PICOS_PER_MILLI;
    *out = (a.seconds - b.seconds) * 1000 +
           floor_divide(a.picos - b.picos + PICOS_PER_MILLI / 2 - down, PICOS_PER_MILLI);
    return true;
}
SCALAR_LOOP_2(difference, i64, i128, i128)

static bool negate(Call *call, int128 *out, int128 interval) { return return_interval(call, out, -interval); }
SCALAR_LOOP_1(negate, i128, i128)

static bool times_integer(Call *call, int128 *out, int64_t a, int64_t b) {
    return return_interval(call, out, (int128)a * b);
}
SCALAR_LOOP_2(times_integer, i128, i64, i64)

static bool return_truncated(Call *call, int128 *out, double interval) {
    if (isnan(interval))
        return fail_argument(call, "An interval cannot be NaN");
    return fabs(interval) < 0x1p63 ? return_interval(call, out, (int64_t)interval)
                                   : fail_interval_range(call);
}

static bool times_double(Call *call, int128 *out, int64_t interval, double factor) {
    return return_truncated(call, out, (double)interval * factor);
}
SCALAR_LOOP_2(times_double, i128, i64, f64)

static bool double_times(Call *call, int128 *out, double factor, int64_t interval) {
    return times_double(call, out, interval, factor);
}
SCALAR_LOOP_2(double_times, i128, f64, i64)

static bool divide(Call *call, int128 *out, int64_t interval, double divisor) {
    return divisor == 0 ? fail_argument(call, "Cannot divide an interval by zero")
                        : return_truncated(call, out, (double)interval / divisor);
}
SCALAR_LOOP_2(divide, i128, i64, f64)

// clang-format off
#define DAYS "interval day to second"
#define MONTHS "interval year to month"
#define SHIFT_ROWS(type, interval, ...)                                       \
    {"$add(" type ", " interval ") -> " type, plus_page, __VA_ARGS__},          \
    {"$add(" interval ", " type ") -> " type, plus_reversed_loop, __VA_ARGS__}, \
    {"$subtract(" type ", " interval ") -> " type, minus_page, __VA_ARGS__}
#define INTERVAL_ROWS(type)                                                  \
    {"$add(" type ", " type ") -> " type, plus_loop, CAN_FAIL},               \
    {"$subtract(" type ", " type ") -> " type, minus_loop, CAN_FAIL},         \
    {"$negate(" type ") -> " type, negate_loop, CAN_FAIL},                    \
    {"$multiply(" type ", bigint) -> " type, times_integer_loop, CAN_FAIL},   \
    {"$multiply(bigint, " type ") -> " type, times_integer_loop, CAN_FAIL},   \
    {"$multiply(" type ", double) -> " type, times_double_loop, CAN_FAIL},    \
    {"$multiply(double, " type ") -> " type, double_times_loop, CAN_FAIL},    \
    {"$divide(" type ", double) -> " type, divide_loop, CAN_FAIL}
// clang-format on

const ScalarDef datetime_operators[] = {
    SHIFT_ROWS("date", DAYS, CAN_FAIL),
    SHIFT_ROWS("date", MONTHS, CAN_FAIL),
    SHIFT_ROWS("time(p)", DAYS, 0, bind_millis),
    SHIFT_ROWS("timestamp(p)", DAYS, CAN_FAIL, bind_millis),
    SHIFT_ROWS("timestamp(p)", MONTHS, CAN_FAIL),
    SHIFT_ROWS(ZONED, DAYS, CAN_FAIL, bind_millis),
    SHIFT_ROWS(ZONED, MONTHS, CAN_FAIL),
    SHIFT_ROWS(ZONED_TIME, DAYS, 0, bind_millis),
    {"$subtract(time(p), time(p)) -> " DAYS, difference_loop},
    {"$subtract(timestamp(p), timestamp(p)) -> " DAYS, difference_loop},
    {"$subtract(" ZONED ", " ZONED ") -> " DAYS, difference_loop},
    {"$subtract(" ZONED_TIME ", " ZONED_TIME ") -> " DAYS, difference_loop},
    INTERVAL_ROWS(DAYS),
    INTERVAL_ROWS(MONTHS),
    {0},
};

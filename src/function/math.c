// function/math.c: powers, logarithms, trigonometry, buckets and radixes.
#include "function/adapter.h"
#include "type/number_text.h"

#include <math.h>

static double to_degrees(double radians) { return radians * (180 / M_PI); }
static double to_radians(double degrees) { return degrees * (M_PI / 180); }

// The C library's cube root can miss by a unit, even for a perfect cube, and its long one is slow. A third of
// the bits is within 4%, and each of Halley's steps triples the digits.
static double cube_root(double number) {
    if (!isnormal(number))
        return (double)cbrtl(number);
    union {
        double number;
        uint64_t bits;
    } guess = {fabs(number)};
    guess.bits = guess.bits / 3 + 0x2A9F7893782DA1CE;
    long double root = copysign(guess.number, number);
    for (int step = 0; step < 3; step++) {
        long double cube = root * root * root;
        root -= root * (cube - number) / (2 * cube + number);
    }
    return (double)root;
}

// clang-format off
#define UNARY_FUNCTIONS(X) \
    X(sqrt, sqrt, "The square root.") \
    X(cbrt, cube_root, "The cube root.") \
    X(exp, exp, "Euler's number raised to a power.") \
    X(ln, log, "The natural logarithm.") \
    X(log2, log2, "The logarithm to base 2.") \
    X(log10, log10, "The logarithm to base 10.") \
    X(sin, sin, "The sine of an angle in radians.") \
    X(cos, cos, "The cosine of an angle in radians.") \
    X(tan, tan, "The tangent of an angle in radians.") \
    X(asin, asin, "The angle in radians that has this sine.") \
    X(acos, acos, "The angle in radians that has this cosine.") \
    X(atan, atan, "The angle in radians that has this tangent.") \
    X(sinh, sinh, "The hyperbolic sine.") \
    X(cosh, cosh, "The hyperbolic cosine.") \
    X(tanh, tanh, "The hyperbolic tangent.") \
    X(degrees, to_degrees, "Converts radians to degrees.") \
    X(radians, to_radians, "Converts degrees to radians.")
// clang-format on
#define UNARY_LOOP(name, function, text) FLOAT_LOOP(name##_double, function)
UNARY_FUNCTIONS(UNARY_LOOP)

#define CONSTANT_LOOP(name, value)                     \
    static bool name(Call *call UNUSED, double *out) { \
        *out = value;                                  \
        return true;                                   \
    }                                                  \
    SCALAR_LOOP_0(name, f64)
CONSTANT_LOOP(pi, M_PI)
CONSTANT_LOOP(euler, M_E)
CONSTANT_LOOP(not_a_number, NAN)
CONSTANT_LOOP(infinity, INFINITY)

#define TEST_LOOP(name, test)                                       \
    static bool name(Call *call UNUSED, bool *out, double number) { \
        *out = test(number);                                        \
        return true;                                                \
    }                                                               \
    SCALAR_LOOP_1(name, flag, f64)
TEST_LOOP(is_nan, isnan)
TEST_LOOP(is_finite, isfinite)
TEST_LOOP(is_infinite, isinf)

// Java differs from C in having no value for one to an infinite or undefined power.
static bool power(Call *call UNUSED, double *out, double base, double exponent) {
    *out = exponent == 2 ? base * base : fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent);
    return true;
}
SCALAR_LOOP_2(power, f64, f64, f64)

static bool logarithm(Call *call UNUSED, double *out, double base, double number) {
    *out = log(number) / log(base);
    return true;
}
SCALAR_LOOP_2(logarithm, f64, f64, f64)

static bool angle(Call *call UNUSED, double *out, double y, double x) {
    *out = atan2(y, x);
    return true;
}
SCALAR_LOOP_2(angle, f64, f64, f64)

static bool width_bucket(Call *call, int64_t *out, double value, double first, double last, int64_t count) {
    if (count <= 0)
        return fail_argument(call, "The number of buckets must be greater than 0");
    if (isnan(value))
        return fail_argument(call, "NaN belongs to no bucket");
    if (!isfinite(first) || !isfinite(last) || first == last)
        return fail_argument(call, "The bounds of the buckets must be finite, and must differ");
    double low = MIN(first, last), high = MAX(first, last);
    int128 bucket = value < low ? 0 : (int128)count + 1;
    if (value >= low && value < high)
        bucket = (int128)fmin((double)count * (value - low) / (high - low) + 1, (double)count);
    if (first > last)
        bucket = count - bucket + 1;
    *out = (int64_t)bucket;
    return bucket <= INT64_MAX ||
           fail_with(call->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "The bucket for %g is out of range", value);
}
SCALAR_LOOP_4(width_bucket, i64, f64, f64, f64, i64)

static bool check_radix(Call *call, int64_t radix) {
    return (radix >= 2 && radix <= 36) || fail_argument(call, "Radix must be between 2 and 36");
}

static bool to_base(Call *call, StrWriter *out, int64_t value, int64_t radix) {
    TRY(check_radix(call, radix));
    char digits[65], *end = digits + sizeof digits, *at = end;
    for (uint64_t rest = (uint64_t)magnitude_of(value); rest || at == end; rest /= (uint64_t)radix)
        *--at = "0123456789abcdefghijklmnopqrstuvwxyz"[rest % (uint64_t)radix];
    if (value < 0)
        *--at = '-';
    return writer_append(out, (Text){at, (size_t)(end - at)});
}
SCALAR_LOOP_2(to_base, text, i64, i64)

static bool from_base(Call *call, int64_t *out, Text text, int64_t radix) {
    TRY(check_radix(call, radix));
    return parse_integer(text, radix, out) ||
           fail_argument(call, "Not a valid base-%" PRId64 " number: %.*s", radix, (int)text.size, text.data);
}
SCALAR_LOOP_2(from_base, i64, text, i64)

// clang-format off
#define UNARY_ROW(name, function, text) {#name "(double) -> double", name##_double_loop, .about = (text)},

const ScalarDef math_functions[] = {
    UNARY_FUNCTIONS(UNARY_ROW)
    {"pi() -> double", pi_loop, .about = "The ratio of a circle's circumference to its diameter."},
    {"e() -> double", euler_loop, .about = "Euler's number."},
    {"nan() -> double", not_a_number_loop, .about = "The double that is not a number."},
    {"infinity() -> double", infinity_loop, .about = "Positive infinity."},
    {"is_nan(double) -> boolean", is_nan_loop, .about = "Whether the value is not a number."},
    {"is_nan(real) -> boolean", is_nan_loop},
    {"is_finite(double) -> boolean", is_finite_loop,
     .about = "Whether the value is neither infinite nor NaN."},
    {"is_infinite(double) -> boolean", is_infinite_loop,
     .about = "Whether the value is positive or negative infinity."},
    {"power(double, double) -> double", power_loop, .about = "The first number raised to the second."},
    {"log(double, double) -> double", logarithm_loop,
     .about = "The logarithm of the second number, to the first as base."},
    {"atan2(double, double) -> double", angle_loop,
     .about = "The angle in radians of the point with this y and x."},
    {"width_bucket(double, double, double, bigint) -> bigint", width_bucket_loop, CAN_FAIL,
     .about = "Which bucket holds the value: of n equal ones between two bounds, or by an array of bounds."},
    {"to_base(bigint, bigint) -> varchar(64)", to_base_loop, CAN_FAIL,
     .about = "The digits of a number in a radix from 2 to 36."},
    {"from_base(varchar(x), bigint) -> bigint", from_base_loop, CAN_FAIL,
     .about = "The number that digits spell in a radix from 2 to 36."},
    {0},
};
// clang-format on

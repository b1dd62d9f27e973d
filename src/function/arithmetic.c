// function/arithmetic.c: + - * / % and negation of numbers.
// For integers and decimals the operands' bounds give the result's. Where those fit 64 bits and the type,
// they choose the width and a kernel runs unchecked; otherwise each row is computed in 128 bits and checked.
#include "function/adapter.h"
#include "function/arithmetic_kernels.h"
#include "function/integer_writer.h"
#include "function/wide.h"
#include "type/decimal.h"

#include <math.h>

// The powers of ten by which the operands are multiplied first. At most one is not zero.
typedef struct Rescale {
    int32_t left, right;
} Rescale;

static Rescale rescale_for(Operation operation, const Function *function) {
    if (function->result->kind != TYPE_DECIMAL || operation == MULTIPLY || operation == NEGATE)
        return (Rescale){0, 0};
    int32_t scale = function->result->scale;
    int32_t left = function->argument_types[0]->scale, right = function->argument_types[1]->scale;
    return operation == DIVIDE_ROUNDED ? (Rescale){scale - left + right, 0}
                                       : (Rescale){scale - left, scale - right};
}

typedef struct Range {
    int128 min, max;
} Range;

static Range range_of_type(const Type *type) {
    if (type->kind == TYPE_DECIMAL)
        return (Range){1 - powers_of_ten[type->precision], powers_of_ten[type->precision] - 1};
    int64_t max = type->kind == TYPE_TINYINT    ? INT8_MAX
                  : type->kind == TYPE_SMALLINT ? INT16_MAX
                  : type->kind == TYPE_INTEGER  ? INT32_MAX
                                                : INT64_MAX;
    return (Range){-max - 1, max};
}

static Range range_with(Range range, int128 value) {
    return (Range){MIN(range.min, value), MAX(range.max, value)};
}

static Range range_of_result(Operation operation, Bounds a, Bounds b) {
    Range range = {INT128_MAX, INT128_MIN};
    switch (operation) {
    case ADD: return (Range){(int128)a.min + b.min, (int128)a.max + b.max};
    case SUBTRACT: return (Range){(int128)a.min - b.max, (int128)a.max - b.min};
    case NEGATE: return (Range){-(int128)a.max, -(int128)a.min};
    case MULTIPLY:
        for (int corner = 0; corner < 4; corner++)
            range = range_with(range, (int128)(corner & 1 ? a.min : a.max) * (corner & 2 ? b.min : b.max));
        return range;
    case MODULUS: {
        int128 limit = MAX(MAX(-(int128)b.min, b.max) - 1, 0);
        return (Range){MAX(MIN(a.min, 0), -limit), MIN(MAX(a.max, 0), limit)};
    }
    case DIVIDE:
    case DIVIDE_ROUNDED: {
        // The extremes lie at the ends of the negative divisors and of the positive ones.
        const int64_t divisors[] = {b.min, b.max, -1, 1};
        for (int corner = 0; corner < 8; corner++) {
            int128 dividend = corner & 1 ? a.min : a.max, divisor = divisors[corner / 2];
            if (divisor != 0 && divisor >= b.min && divisor <= b.max)
                range = range_with(range, operation == DIVIDE ? dividend / divisor
                                                              : divide_rounded(dividend, divisor));
        }
        return range.min <= range.max ? range : (Range){0, 0};
    }
    }
    UNREACHABLE();
}

// An operand that holds `range` and has no values yet; false if that takes more than 64 bits.
static bool operand_for_range(Range range, Operand *operand) {
    *operand =
        (Operand){NULL, layout_for_bounds(range.min, range.max), {(int64_t)range.min, (int64_t)range.max}};
    return operand->layout != LAYOUT_I128;
}

// The vector times 10^digits; false if that may take more than 64 bits.
static bool operand_of(Arena *arena, const Vector *vector, int32_t digits, Operand *operand) {
    Operand given;
    if (vector->encoding == VECTOR_CONSTANT) {
        int128 value = load_integer(vector->layout, vector->values, 0);
        TRY(operand_for_range((Range){value, value}, &given));
    } else {
        TRY(vector->layout != LAYOUT_I128);
        given = (Operand){vector->values, vector->layout, vector_bounds(vector)};
    }
    *operand = given;
    if (digits == 0)
        return true;
    TRY(digits <= 18);
    int128 factor = powers_of_ten[digits];
    TRY(operand_for_range((Range){given.bounds.min * factor, given.bounds.max * factor}, operand));
    if (given.values) {
        operand->values = arena_alloc_raw(arena, vector->count * layout_size(operand->layout));
        dense_linear(given, (int64_t)factor, 0, *operand, vector->count);
    }
    return true;
}

// Only 32-bit division runs in vectors, which repays a pass that narrows.
static Operand operand_narrowed(Arena *arena, Operand given, uint32_t count) {
    if (given.layout == layout_for_bounds(given.bounds.min, given.bounds.max))
        return given;
    Operand narrow = {ARENA_RAW(arena, int32_t, count), LAYOUT_I32, given.bounds};
    dense_linear(given, 1, 0, narrow, count);
    return narrow;
}

// False, with no error, when the rows have to be checked.
static bool compute_dense(Operation operation, Call *call, const Vector *const *args, Vector *out) {
    Rescale rescale = rescale_for(operation, call->function);
    Operand left, right = {0}, result;
    TRY(operand_of(call->arena, args[0], rescale.left, &left));
    TRY(operation == NEGATE || operand_of(call->arena, args[1], rescale.right, &right));
    TRY(left.values || right.values);

    // A decimal overflows only at 38 digits, though loose bounds may pass a smaller precision.
    const Type *type = call->function->result;
    Range range = range_of_result(operation, left.bounds, right.bounds), limit = range_of_type(type);
    bool fits_64 = operand_for_range(range, &result);
    TRY((fits_64 || operation == MULTIPLY) && result.layout <= type->layout);
    TRY(type->kind == TYPE_DECIMAL || (range.min >= limit.min && range.max <= limit.max));
    result.values = arena_alloc_raw(call->arena, out->count * layout_size(result.layout));

    Operand flat = left.values ? left : right;
    int64_t constant = left.values ? right.bounds.min : left.bounds.min;
    if (operation == DIVIDE || operation == DIVIDE_ROUNDED || operation == MODULUS)
        TRY(dense_divide(operation, operand_narrowed(call->arena, left, out->count),
                         operand_narrowed(call->arena, right, out->count), out->nulls, result, out->count));
    else if (!fits_64)
        dense_multiply_wide(left, right, result.values, out->count);
    else if (left.values && right.values)
        dense_combine(operation, left, right, result, out->count);
    else if (operation == MULTIPLY)
        dense_linear(flat, constant, 0, result, out->count);
    else if (operation == NEGATE || (operation == SUBTRACT && right.values))
        dense_linear(flat, -1, constant, result, out->count);
    else
        dense_linear(flat, 1, operation == SUBTRACT ? -constant : constant, result, out->count);
    out->values = result.values;
    out->layout = result.layout;
    out->has_bounds = fits_64;
    out->bounds = result.bounds;
    return true;
}

// These give false when 128 bits do not hold the result.
static ALWAYS_INLINE bool multiply_exact(int128 a, int128 b, int128 *product) {
    if (LIKELY(a == (int64_t)a && b == (int64_t)b)) {
        *product = (int128)(int64_t)a * (int64_t)b;
        return true;
    }
    return !__builtin_mul_overflow(a, b, product);
}

static ALWAYS_INLINE bool scale_up(int128 *value, int32_t digits) {
    return digits == 0 || multiply_exact(*value, powers_of_ten[digits], value);
}

// Long division of dividend * 10^digits, up to 38 digits at a step. The remainder is right in any case.
static bool divide_scaled(uint128 dividend, int32_t digits, uint128 divisor, uint128 *quotient,
                          uint128 *remainder) {
    bool overflow = false;
    *quotient = 0;
    *remainder = dividend;
    do {
        uint128 factor = (uint128)powers_of_ten[MIN(digits, DECIMAL_MAX_PRECISION)];
        Wide scaled = wide_multiply(*remainder, factor);
        if (scaled.high >= divisor) {
            overflow = true;
            scaled.high %= divisor;
        }
        overflow |= __builtin_mul_overflow(*quotient, factor, quotient);
        overflow |= __builtin_add_overflow(*quotient, wide_divide(scaled, divisor, remainder), quotient);
        digits -= DECIMAL_MAX_PRECISION;
    } while (digits > 0);
    return !overflow && *quotient < (uint128)INT128_MAX;
}

static ALWAYS_INLINE bool compute_row(Operation operation, int128 a, int128 b, Rescale rescale,
                                      int128 *result) {
    uint128 quotient, remainder;
    switch (operation) {
    case ADD:
    case SUBTRACT:
        TRY(scale_up(&a, rescale.left) && scale_up(&b, rescale.right));
        return !__builtin_add_overflow(a, operation == ADD ? b : -b, result);
    case MULTIPLY: return multiply_exact(a, b, result);
    case NEGATE: *result = -a; return true;
    case DIVIDE:
    case DIVIDE_ROUNDED:
        TRY(b && divide_scaled(magnitude_of(a), rescale.left, magnitude_of(b), &quotient, &remainder));
        quotient += operation == DIVIDE_ROUNDED && remainder >= magnitude_of(b) - remainder;
        *result = (a < 0) != (b < 0) ? -(int128)quotient : (int128)quotient;
        return true;
    case MODULUS:
        TRY(b);
        remainder = magnitude_of(a); // by a divisor that is too large to hold
        if (scale_up(&b, rescale.right))
            divide_scaled(magnitude_of(a), rescale.left, magnitude_of(b), &quotient, &remainder);
        *result = a < 0 ? -(int128)remainder : (int128)remainder;
        return true;
    }
    UNREACHABLE();
}

static void report_failure(Operation operation, Call *call, int128 a, int128 b) {
    static const char *const names[] = {"addition", "subtraction", "multiplication"};
    const Type *type = call->function->result;
    if (b == 0 && (operation == DIVIDE || operation == DIVIDE_ROUNDED || operation == MODULUS))
        fail_with(call->err, ERR_DIVISION_BY_ZERO, "Division by zero");
    else if (type->kind == TYPE_DECIMAL)
        fail_with(call->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "Decimal overflow");
    else if (operation == NEGATE)
        fail_with(call->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "%s negation overflow: %" PRId64, type->name,
                  (int64_t)a);
    else
        fail_with(call->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "%s %s overflow: %" PRId64 " %c %" PRId64,
                  type->name, operation < DIVIDE ? names[operation] : "division", (int64_t)a,
                  "+-*/"[MIN(operation, DIVIDE)], (int64_t)b);
}

static ALWAYS_INLINE bool compute_exact(Operation operation, Call *call, const Vector *const *args,
                                        Vector *out) {
    if (compute_dense(operation, call, args, out))
        return true;
    Rescale rescale = rescale_for(operation, call->function);
    Range limit = range_of_type(call->function->result);
    Reader left = reader_of(args[0]), right = reader_of(args[operation != NEGATE]);
    IntegerWriter writer = integers_begin(call->arena, out);
    const uint8_t *nulls = out->nulls;
    for (uint32_t row = 0, count = out->count; row < count; row++) {
        if (nulls && nulls[row])
            continue;
        int128 result;
        if (LIKELY(compute_row(operation, read_i128(left, row), read_i128(right, row), rescale, &result) &&
                   result >= limit.min && result <= limit.max)) {
            integers_put(&writer, row, result);
        } else {
            report_failure(operation, call, read_i128(left, row), read_i128(right, row));
            TRY(absorb_error(call, out, row));
        }
    }
    integers_end(&writer);
    return true;
}

static bool compute_floats(Operation operation, Call *call UNUSED, const Vector *const *args, Vector *out) {
    dense_floats(operation, args[0], args[1], out);
    return true;
}

#define OPERATOR_LOOP(name, compute, operation)                            \
    static bool name(Call *call, const Vector *const *args, Vector *out) { \
        return compute(operation, call, args, out);                        \
    }
OPERATOR_LOOP(add_loop, compute_exact, ADD)
OPERATOR_LOOP(subtract_loop, compute_exact, SUBTRACT)
OPERATOR_LOOP(multiply_loop, compute_exact, MULTIPLY)
OPERATOR_LOOP(divide_loop, compute_exact, DIVIDE)
OPERATOR_LOOP(divide_rounded_loop, compute_exact, DIVIDE_ROUNDED)
OPERATOR_LOOP(modulus_loop, compute_exact, MODULUS)
OPERATOR_LOOP(negate_loop, compute_exact, NEGATE)
OPERATOR_LOOP(float_add_loop, compute_floats, ADD)
OPERATOR_LOOP(float_subtract_loop, compute_floats, SUBTRACT)
OPERATOR_LOOP(float_multiply_loop, compute_floats, MULTIPLY)
OPERATOR_LOOP(float_divide_loop, compute_floats, DIVIDE)

// The C library takes a step for each bit by which the exponents differ, where one division does.
static bool float_modulus(Call *call UNUSED, double *out, double a, double b) {
    enum { FRACTION_BITS = 52, NOT_FINITE = 0x7FF };
    const uint64_t one = UINT64_C(1) << FRACTION_BITS;
    union {
        double number;
        uint64_t bits;
    } top = {fabs(a)}, bottom = {fabs(b)}, unit;
    uint64_t high = top.bits >> FRACTION_BITS, low = bottom.bits >> FRACTION_BITS;
    if (low <= FRACTION_BITS || high == NOT_FINITE || high - low > 64) {
        *out = fmod(a, b);
        return true;
    }
    uint64_t rest = (uint64_t)(((uint128)(top.bits % one + one) << (high - low)) % (bottom.bits % one + one));
    unit.bits = (low - FRACTION_BITS) << FRACTION_BITS;
    *out = copysign((double)(int64_t)rest * unit.number, a);
    return true;
}
SCALAR_LOOP_2(float_modulus, f64, f64, f64)

static bool float_negate_loop(Call *call, const Vector *const *args, Vector *out) {
    const Vector *minus_one = vector_constant(call->arena, out->type, (Value){.number = -1}, out->count);
    return float_multiply_loop(call, (const Vector *[]){args[0], minus_one}, out);
}

// A result that has all the digits it may need cannot overflow.
static bool bind_decimal(Binding *binding, int32_t precision, int32_t scale) {
    if (scale > DECIMAL_MAX_PRECISION)
        return fail_with(binding->err, ERR_INVALID_FUNCTION_ARGUMENT,
                         "DECIMAL scale must be in range [0, precision (38)]: %d", scale);
    if (precision > DECIMAL_MAX_PRECISION)
        binding->flags |= CAN_FAIL;
    binding->result = type_decimal(binding->arena, MIN(precision, DECIMAL_MAX_PRECISION), scale);
    return true;
}

static int32_t whole_digits(const Type *type) { return type->precision - type->scale; }

static bool bind_sum(Binding *binding) {
    const Type *a = binding->arguments[0], *b = binding->arguments[1];
    int32_t scale = MAX(a->scale, b->scale);
    return bind_decimal(binding, MAX(whole_digits(a), whole_digits(b)) + scale + 1, scale);
}

static bool bind_product(Binding *binding) {
    const Type *a = binding->arguments[0], *b = binding->arguments[1];
    return bind_decimal(binding, a->precision + b->precision, a->scale + b->scale);
}

static bool bind_quotient(Binding *binding) {
    const Type *a = binding->arguments[0], *b = binding->arguments[1];
    int32_t scale = MAX(a->scale, b->scale);
    return bind_decimal(binding, whole_digits(a) + b->scale + scale, scale);
}

static bool bind_remainder(Binding *binding) {
    const Type *a = binding->arguments[0], *b = binding->arguments[1];
    int32_t scale = MAX(a->scale, b->scale);
    return bind_decimal(binding, MIN(whole_digits(a), whole_digits(b)) + scale, scale);
}

// clang-format off
#define BINARY(name, integer_loop, decimal_loop, decimal_flags, bind, float_loop, ...)                     \
    {name "(tinyint, tinyint) -> tinyint", integer_loop, OWN_VALUES | CAN_FAIL, __VA_ARGS__},              \
    {name "(smallint, smallint) -> smallint", integer_loop, OWN_VALUES | CAN_FAIL},                        \
    {name "(integer, integer) -> integer", integer_loop, OWN_VALUES | CAN_FAIL},                           \
    {name "(bigint, bigint) -> bigint", integer_loop, OWN_VALUES | CAN_FAIL},                              \
    {name "(decimal(p,s), decimal(q,t)) -> decimal(rp,rs)", decimal_loop, OWN_VALUES | (decimal_flags), bind}, \
    {name "(real, real) -> real", float_loop},                                                             \
    {name "(double, double) -> double", float_loop}
// clang-format on

const ScalarDef arithmetic_functions[] = {
    BINARY("$add", add_loop, add_loop, 0, bind_sum, float_add_loop),
    BINARY("$subtract", subtract_loop, subtract_loop, 0, bind_sum, float_subtract_loop),
    BINARY("$multiply", multiply_loop, multiply_loop, 0, bind_product, float_multiply_loop),
    BINARY("$divide", divide_loop, divide_rounded_loop, CAN_FAIL, bind_quotient, float_divide_loop),
    BINARY("$modulus", modulus_loop, modulus_loop, CAN_FAIL, bind_remainder, float_modulus_loop,
           .about = "The remainder of a division, with the sign of the dividend."),
    {"$negate(tinyint) -> tinyint", negate_loop, OWN_VALUES | CAN_FAIL},
    {"$negate(smallint) -> smallint", negate_loop, OWN_VALUES | CAN_FAIL},
    {"$negate(integer) -> integer", negate_loop, OWN_VALUES | CAN_FAIL},
    {"$negate(bigint) -> bigint", negate_loop, OWN_VALUES | CAN_FAIL},
    {"$negate(decimal(p,s)) -> decimal(p,s)", negate_loop, OWN_VALUES},
    {"$negate(real) -> real", float_negate_loop},
    {"$negate(double) -> double", float_negate_loop},
    {0},
};

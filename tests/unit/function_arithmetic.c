// Arithmetic on integers and decimals of every width agrees with long arithmetic on decimal digits.
#include "function/function.h"
#include "function/wide.h"
#include "random_vectors.h"

#include <math.h>

static const char *const names[] = {"$add", "$subtract", "$multiply", "$divide", "$modulus", "$negate"};
enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULUS, NEGATE };

// dividend * 10^digits / divisor, one digit at a time, with no sum past 128 bits. False on overflow.
static bool long_division(uint128 dividend, int digits, uint128 divisor, uint128 *quotient,
                          uint128 *remainder) {
    bool fits = true;
    *quotient = dividend / divisor;
    *remainder = dividend % divisor;
    while (digits--) {
        fits &= *quotient < (uint128)powers_of_ten[37];
        *quotient *= 10;
        uint128 part = *remainder;
        for (int i = 1; i < 10; i++) {
            *remainder += part;
            *quotient += *remainder >= divisor;
            *remainder %= divisor;
        }
    }
    return fits;
}

// False where the operation fails.
static bool compute_plainly(int operation, const Function *function, int128 a, int128 b, int128 *result) {
    const Type *type = function->result;
    int a_digits = type->scale - function->argument_types[0]->scale;
    int b_scale = function->argument_types[operation != NEGATE]->scale, b_digits = type->scale - b_scale;
    uint128 quotient, remainder = magnitude_of(a);
    switch (operation) {
    case ADD:
    case SUBTRACT:
        TRY(!__builtin_mul_overflow(a, powers_of_ten[a_digits], &a));
        TRY(!__builtin_mul_overflow(b, (operation == ADD ? 1 : -1) * powers_of_ten[b_digits], &b));
        TRY(!__builtin_add_overflow(a, b, result));
        break;
    case MULTIPLY: TRY(!__builtin_mul_overflow(a, b, result)); break;
    case DIVIDE:
        TRY(b && long_division(magnitude_of(a), a_digits + b_scale, magnitude_of(b), &quotient, &remainder));
        quotient += type->kind == TYPE_DECIMAL && 2 * remainder >= magnitude_of(b);
        *result = (int128)quotient * ((a < 0) == (b < 0) ? 1 : -1);
        break;
    case MODULUS:
        TRY(b);
        if (!__builtin_mul_overflow(b, powers_of_ten[b_digits], &b))
            long_division(magnitude_of(a), a_digits, magnitude_of(b), &quotient, &remainder);
        *result = (int128)remainder * (a < 0 ? -1 : 1);
        break;
    default: *result = -a;
    }
    return *result >= least_of(type) && *result <= greatest_of(type);
}

static const Type *random_decimal(uint64_t *seed, Arena *arena) {
    uint32_t precision = random_below(seed, 4) ? 1 + random_below(seed, 38) : 38;
    uint32_t scale = random_below(seed, random_below(seed, 4) ? MIN(precision, 3) : precision + 1);
    return type_decimal(arena, (int32_t)precision, (int32_t)scale);
}

static void check_call(int operation, Call *call, const Vector *const *args, uint32_t count) {
    const Vector *out = function_call(call, args, count);
    for (uint32_t row = 0; row < count; row++) {
        Value a = vector_get(args[0], row), b = vector_get(args[operation != NEGATE], row);
        Value expected = {.is_null = a.is_null || b.is_null};
        if (!expected.is_null &&
            !compute_plainly(operation, call->function, a.integer, b.integer, &expected.integer)) {
            assert_true(call->function->flags & CAN_FAIL);
            expected.is_null = true;
            if (!call->null_on_error) {
                bool by_zero = (operation == DIVIDE || operation == MODULUS) && b.integer == 0;
                assert_null(out);
                assert_int_equal(call->err->code,
                                 by_zero ? ERR_DIVISION_BY_ZERO : ERR_NUMERIC_VALUE_OUT_OF_RANGE);
                return;
            }
        }
        if (out)
            assert_integer_at(out, row, expected);
    }
    assert_non_null(out);
}

static void exact_operators_agree_with_plain_arithmetic(void **state UNUSED) {
    const Type *integers[] = {&type_tinyint, &type_smallint, &type_integer, &type_bigint, &type_bigint};
    Arena *arena = arena_create(NULL);
    Error err;
    for (uint64_t trial = 0, seed = 1; trial < 30000; trial++, arena_reset(arena)) {
        int operation = (int)random_below(&seed, COUNT_OF(names));
        const Type *types[2];
        types[0] = types[1] = integers[random_below(&seed, COUNT_OF(integers))];
        if (random_below(&seed, 3)) {
            types[0] = random_decimal(&seed, arena);
            types[1] = random_decimal(&seed, arena);
        }
        const Function *function =
            function_resolve(arena, names[operation], types, operation == NEGATE ? 1 : 2, &err);
        if (!function) {
            assert_true(operation == MULTIPLY && types[0]->scale + types[1]->scale > 38);
            continue;
        }
        uint32_t count = 1 + random_below(&seed, 70);
        Vector *args[2];
        for (int i = 0; i < 2; i++) {
            args[i] = random_vector(&seed, arena, types[i], count);
            args[i]->encoding = random_below(&seed, 4) ? VECTOR_FLAT : VECTOR_CONSTANT;
        }
        Call call = {.function = function, .arena = arena, .null_on_error = trial % 2, .err = &err};
        check_call(operation, &call, (const Vector *const *)args, count);
    }
    arena_destroy(arena);
}

static void bounds_choose_the_width(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    Error err;
    const Type *money = type_decimal(arena, 15, 2);
    Call call = {.arena = arena, .err = &err};
    call.function = function_resolve(arena, "$multiply", (const Type *[]){money, money}, 2, &err);
    assert_string_equal(call.function->result->name, "decimal(30,4)");
    assert_false(call.function->flags & CAN_FAIL);
    const int64_t sizes[] = {46340, 46341, 3037000500};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const Vector *in =
            vector_from_values(arena, money, (Value[]){{.integer = 1}, {.integer = sizes[i]}}, 2);
        const Vector *out = function_call(&call, (const Vector *[]){in, in}, 2);
        assert_int_equal(out->layout, LAYOUT_I32 + i);
        assert_int_equal(out->has_bounds, out->layout != LAYOUT_I128);
    }
    arena_destroy(arena);
}

static double compute_float(int operation, double a, double b) {
    return (double[]){a + b, a - b, a * b, a / b, fmod(a, b), -a}[operation];
}

static void float_operators_follow_ieee(void **state UNUSED) {
    const double numbers[] = {0, -0.0, 1, -2.5, 0.1f, 3e38f, 1e-44f, INFINITY, NAN};
    enum { COUNT = 41 };
    Arena *arena = arena_create(NULL);
    Error err;
    for (uint64_t trial = 0, seed = 2; trial < 500; trial++, arena_reset(arena)) {
        int operation = (int)random_below(&seed, COUNT_OF(names));
        const Type *type = trial % 2 ? &type_real : &type_double;
        Vector *args[2];
        for (int i = 0; i < 2; i++) {
            args[i] = vector_new(arena, type, type->layout, COUNT);
            for (uint32_t row = 0; row < COUNT; row++)
                vector_set(arena, args[i], row,
                           (Value){.number = numbers[random_below(&seed, COUNT_OF(numbers))]});
            args[i]->encoding = random_below(&seed, 3) ? VECTOR_FLAT : VECTOR_CONSTANT;
        }
        Call call = {.arena = arena, .err = &err};
        call.function = function_resolve(arena, names[operation], (const Type *[]){type, type},
                                         operation == NEGATE ? 1 : 2, &err);
        const Vector *out = function_call(&call, (const Vector *const *)args, COUNT);
        for (uint32_t row = 0; row < COUNT; row++) {
            double expected =
                compute_float(operation, vector_get(args[0], row).number, vector_get(args[1], row).number);
            double actual = vector_get(out, row).number;
            expected = type == &type_real ? (float)expected : expected;
            assert_true(isnan(expected) ? isnan(actual)
                                        : actual == expected && !signbit(actual) == !signbit(expected));
        }
    }
    arena_destroy(arena);
}

static void wide_division_undoes_multiplication(void **state UNUSED) {
    for (uint64_t trial = 0, seed = 3; trial < 100000; trial++) {
        // Runs of ones and of zeros make the division correct its guesses.
        uint128 a = ~random_bits(&seed, 1 + random_below(&seed, 128)) >> random_below(&seed, 128), remainder;
        uint128 b = random_bits(&seed, 1 + random_below(&seed, 128)) | (uint128)1 << random_below(&seed, 128);
        uint128 extra = trial % 2 ? b - 1 : random_bits(&seed, 128) % b;
        Wide product = wide_multiply(a, b);
        product.high += __builtin_add_overflow(product.low, extra, &product.low);
        assert_true(wide_divide(product, b, &remainder) == a && remainder == extra);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_operators_agree_with_plain_arithmetic),
        cmocka_unit_test(bounds_choose_the_width),
        cmocka_unit_test(float_operators_follow_ieee),
        cmocka_unit_test(wide_division_undoes_multiplication),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

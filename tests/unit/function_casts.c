// Casts between numbers: every width and kernel agrees with a cast by way of text, and the flags are true.
#include "function/function.h"
#include "random_vectors.h"
#include "type/number_text.h"

#include <math.h>

enum { ROWS = 67, EXACT_TYPES = 14 };

static const Type *exact_type(Arena *arena, size_t i) {
    static const Type *const integers[] = {&type_tinyint, &type_smallint, &type_integer, &type_bigint};
    static const int32_t sizes[][2] = {{2, 2},  {5, 1},  {9, 0},  {12, 2},  {18, 0},
                                       {18, 9}, {19, 0}, {30, 4}, {38, 20}, {38, 38}};
    return i < 4 ? integers[i] : type_decimal(arena, sizes[i - 4][0], sizes[i - 4][1]);
}

// Under try(). Also checks the result's width and bounds, and that only a cast that can fail does.
static const Vector *cast(Arena *arena, const Vector *in, const Type *to) {
    Error err;
    Call call = {.function = function_resolve_cast(arena, in->type, to, &err),
                 .arena = arena,
                 .null_on_error = true,
                 .err = &err};
    const Vector *out = function_call(&call, &in, in->count);
    assert_non_null(out);
    assert_true(out->layout <= to->layout);
    for (uint32_t row = 0; row < in->count; row++) {
        Value value = vector_get(out, row);
        assert_true(value.is_null == vector_is_null(in, row) ||
                    (value.is_null && call.function->flags & CAN_FAIL));
        if (out->has_bounds && !value.is_null)
            assert_true(value.integer >= out->bounds.min && value.integer <= out->bounds.max);
    }
    return out;
}

static void check_exact_casts(Arena *arena, const Vector *in) {
    for (size_t t = 0; t < EXACT_TYPES; t++) {
        const Type *to = exact_type(arena, t), *wide = type_decimal(arena, 38, to->scale);
        const Vector *out = cast(arena, in, to);
        for (uint32_t row = 0; row < in->count; row++) {
            Value given = vector_get(in, row), got = vector_get(out, row);
            if (given.is_null)
                continue;
            TextBuffer text = {.arena = arena};
            value_format(&text, in->type, given);
            int128 expected = 0;
            if (type_is_float(in->type) && type_is_integer(to) && fabs(given.number) < 1e30) {
                text.size = 0; // an integer takes the exact value, not the shortest digits
                buffer_printf(&text, "%.60f", given.number);
            }
            bool fits = parse_decimal(buffer_text(&text), wide, &expected) &&
                        expected >= type_min_value(to) && expected <= type_max_value(to);
            assert_true(fits ? !got.is_null && got.integer == expected : got.is_null);
        }
    }
}

// Values of up to `digits` digits, and a null whose slot holds a number out of their bounds.
static Vector *exact_vector(Arena *arena, const Type *type, int32_t digits, uint64_t *seed) {
    Value values[ROWS] = {{.is_null = true}};
    for (uint32_t row = 1; row < ROWS; row++) {
        int128 value = (int128)random_bits(seed, 128) % powers_of_ten[digits];
        values[row].integer = MAX(MIN(value, type_max_value(type)), type_min_value(type));
    }
    Vector *vector = vector_from_values(arena, type, values, ROWS);
    store_integer(vector->layout, vector->values, 0, INT32_MIN);
    return vector;
}

static void exact_sources_agree_in_every_width(void **state UNUSED) {
    static const int32_t digit_counts[] = {1, 2, 4, 9, 10, 15, 16, 18, 19, 38};
    Arena *arena = arena_create(NULL);
    uint64_t seed = 1;
    for (size_t t = 0; t < EXACT_TYPES; t++) {
        for (size_t d = 0; d < COUNT_OF(digit_counts); d++) {
            arena_reset(arena);
            const Vector *narrowest = exact_vector(arena, exact_type(arena, t), digit_counts[d], &seed);
            for (Layout layout = narrowest->layout; layout <= narrowest->type->layout; layout++) {
                const Vector *in = vector_to_layout(arena, narrowest, layout);
                check_exact_casts(arena, in);
                const Vector *doubles = cast(arena, in, &type_double);
                for (uint32_t row = 1; row < ROWS; row++) {
                    int128 value = vector_get(in, row).integer;
                    double expected = in->type->layout == LAYOUT_I128
                                          ? nearest_float(value, -in->type->scale, LAYOUT_F64)
                                          : (double)value / pow(10, in->type->scale);
                    assert_true(vector_get(doubles, row).number == expected);
                }
            }
        }
    }
    arena_destroy(arena);
}

static void floats_round_their_shortest_digits(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    uint64_t seed = 2;
    for (int32_t exponent = -42; exponent <= 36; exponent++) {
        Value values[ROWS] = {{.is_null = true},
                              {.number = NAN},
                              {.number = -INFINITY},
                              {.number = 0x1p63},
                              {.number = -0x1p63}};
        for (uint32_t row = 5; row < ROWS; row++) { // many of them halves
            int128 digits = (int64_t)random_word(&seed) % powers_of_ten[row % 16] * 5;
            values[row].number = nearest_float(digits, exponent, LAYOUT_F64);
        }
        check_exact_casts(arena, vector_from_values(arena, &type_double, values, ROWS));
        check_exact_casts(arena, vector_from_values(arena, &type_real, values, ROWS));
        arena_reset(arena);
    }
    arena_destroy(arena);
}

static void casts_fail_only_if_some_value_does(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    for (size_t f = 0; f < EXACT_TYPES; f++) {
        const Type *from = exact_type(arena, f);
        Value ends[] = {{.integer = type_min_value(from)}, {.integer = type_max_value(from)}};
        const Vector *in = vector_from_values(arena, from, ends, 2);
        for (size_t t = 0; t < EXACT_TYPES + 43; t++) {
            const Type *to = t < EXACT_TYPES ? exact_type(arena, t)
                                             : type_sized(arena, TYPE_VARCHAR, (int32_t)t - EXACT_TYPES);
            const Vector *out = cast(arena, in, to);
            Error err;
            bool can_fail = function_resolve_cast(arena, from, to, &err)->flags & CAN_FAIL;
            assert_true(can_fail == (vector_is_null(out, 0) || vector_is_null(out, 1)));
            assert_true(!type_only_widens(from, to) || out->values == in->values);
        }
    }
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_sources_agree_in_every_width),
        cmocka_unit_test(floats_round_their_shortest_digits),
        cmocka_unit_test(casts_fail_only_if_some_value_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

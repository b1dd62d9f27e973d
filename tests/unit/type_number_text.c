// Printing and reading numbers, against the C library.
#include "base/hash.h"
#include "type/number_text.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static uint64_t next_random(uint64_t *seed) { return hash_mix(++*seed); }

static double library_read(const char *text, Layout layout) {
    return layout == LAYOUT_F32 ? strtof(text, NULL) : strtod(text, NULL);
}

// The digits read back, no fewer would, and they are the library's whenever its own read back.
static void check_shortest(double number, Layout layout) {
    if (!isfinite(number) || number == 0)
        return;
    char text[64];
    Digits shortest = shortest_digits(number, layout);
    int count = snprintf(text, sizeof text, "%" PRIu64, shortest.digits);
    snprintf(text, sizeof text, "%" PRIu64 "e%d", shortest.digits, shortest.exponent);
    assert_true(library_read(text, layout) == fabs(number));
    long double ours = strtold(text, NULL);
    if (count > 2) {
        snprintf(text, sizeof text, "%.*e", count - 2, number);
        assert_true(library_read(text, layout) != number);
        snprintf(text, sizeof text, "%.*e", count - 1, fabs(number));
        assert_true(library_read(text, layout) != fabs(number) || strtold(text, NULL) == ours);
    }
    double read;
    assert_true(parse_float((Text){text, print_float(text, number, layout)}, layout, &read));
    assert_true(read == number);
}

static void shortest_digits_are_shortest(void **state UNUSED) {
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        union {
            uint64_t bits;
            double number;
            float real;
        } random = {next_random(&seed)};
        check_shortest(random.number, LAYOUT_F64);
        check_shortest(random.real, LAYOUT_F32);
        check_shortest((double)(random.bits % 100000000) / 100, LAYOUT_F64);
        check_shortest((float)(random.bits % 100000) / 100, LAYOUT_F32);
    }
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        check_shortest(ldexp(1, exponent), LAYOUT_F64);
        check_shortest(nextafter(ldexp(1, exponent), 0), LAYOUT_F64);
        check_shortest(ldexpf(1, exponent), LAYOUT_F32);
    }
}

static void floats_print_as_in_java(void **state UNUSED) {
    static const char *const texts[] = {
        "0.0",       "-0.0",
        "1.0",       "100.0",
        "0.001",     "9.99E-4",
        "9999999.0", "1.0E7",
        "-123.456",  "0.0012345678901234567",
        "4.9E-324",  "1.7976931348623157E308",
        "2.0E23",    "NaN",
        "-Infinity",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char text[NUMBER_TEXT_BYTES];
        text[print_float(text, strtod(texts[i], NULL), LAYOUT_F64)] = '\0';
        assert_string_equal(text, texts[i]);
    }
}

static void decimals_read_back(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    uint64_t seed = 2;
    for (int32_t scale = 0; scale <= DECIMAL_MAX_PRECISION; scale++) {
        for (int32_t digits = 1; digits <= DECIMAL_MAX_PRECISION; digits++) {
            int128 value = (int128)((uint128)next_random(&seed) << 64), read;
            value = (value | next_random(&seed)) % powers_of_ten[digits];
            char text[NUMBER_TEXT_BYTES];
            size_t size = print_decimal(text, value, scale);
            text[size] = '\0';
            assert_true(parse_decimal((Text){text, size}, type_decimal(arena, 38, scale), &read));
            assert_true(read == value);
            assert_true(nearest_float(value, -scale, LAYOUT_F64) == strtod(text, NULL));
            assert_true(nearest_float(value, -scale, LAYOUT_F32) == strtof(text, NULL));
        }
    }
    arena_destroy(arena);
}

static void integers_print_as_printf_does(void **state UNUSED) {
    uint64_t seed = 3;
    for (uint32_t round = 0; round < 20000; round++) {
        int64_t value = round < 38 ? (int64_t)powers_of_ten[round / 2] - round % 2
                                   : (int64_t)next_random(&seed) >> round % 64;
        int least = round % 3 ? 1 : 1 + (int)(round % 29);
        char text[NUMBER_TEXT_BYTES], expected[NUMBER_TEXT_BYTES];
        *print_integer(text, value, (uint32_t)least) = '\0';
        snprintf(expected, sizeof expected, "%.*lld", least, (long long)value);
        assert_string_equal(text, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shortest_digits_are_shortest),
        cmocka_unit_test(floats_print_as_in_java),
        cmocka_unit_test(decimals_read_back),
        cmocka_unit_test(integers_print_as_printf_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

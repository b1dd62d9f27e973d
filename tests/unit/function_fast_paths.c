// What a function does for a whole page, or for ASCII, agrees with what it does for any single value.
#include "base/utf8.h"
#include "function/function.h"
#include "random_vectors.h"
#include "type/datetime.h"

#include <math.h>
#include <utf8proc.h>

enum { ROWS = 67 };

// Under try(), in UTC. The arguments end with NULL.
static const Vector *call_with(Arena *arena, const char *name, const Vector *const *args) {
    const Type *types[3];
    uint32_t count = 0;
    for (; args[count]; count++)
        types[count] = args[count]->type;
    Error err;
    Call call = {function_resolve(arena, name, types, count, &err),
                 &(Environment){.zone = ZONE_UTC},
                 arena,
                 arena,
                 .null_on_error = true,
                 .err = &err};
    assert_non_null(call.function);
    const Vector *out = function_call(&call, args, args[0]->count);
    assert_non_null(out);
    return out;
}
#define CALL(name, ...) call_with(arena, name, (const Vector *[]){__VA_ARGS__, NULL})

static void assert_same_integers(const Vector *fast, const Vector *plain) {
    for (uint32_t row = 0; row < ROWS; row++)
        assert_integer_at(fast, row, vector_get(plain, row));
}

static const Vector *constant_text(Arena *arena, const char *text, uint32_t count) {
    return vector_constant(arena, &type_varchar,
                           (Value){.text = text_of(text_to_string(arena, text_of(text)))}, count);
}

static const Vector *random_moments(uint64_t *seed, Arena *arena, const Type *type) {
    Value values[ROWS] = {{.is_null = true}};
    int64_t most_days = (int64_t)powers_of_ten[random_below(seed, 9)];
    for (uint32_t row = 1; row < ROWS; row++) {
        int64_t days = (int64_t)(random_word(seed) % (uint64_t)(2 * most_days)) - most_days;
        int64_t unit = (int64_t)powers_of_ten[TIMESTAMP_MICROS_PRECISION - type->precision];
        int64_t rest = row % 4 ? (int64_t)(random_word(seed) % MICROS_PER_DAY) / unit * unit : 0;
        values[row].integer = type->kind == TYPE_DATE ? days : days * MICROS_PER_DAY + rest;
    }
    Vector *vector = vector_from_values(arena, type, values, ROWS);
    store_integer(vector->layout, vector->values, 0, (int64_t)random_word(seed));
    return vector;
}

// A unit that is not constant takes the plain way.
static void calendar_pages_agree(void **state UNUSED) {
    static const char *const units[] = {"millisecond", "second", "minute",  "hour", "day",
                                        "week",        "month",  "quarter", "year"};
    uint64_t seed = 1;
    Arena *arena = arena_create(NULL);
    for (int round = 0; round < 2000; round++, arena_reset(arena)) {
        const Type *type = round % 4 ? type_sized(arena, TYPE_TIMESTAMP, (round % 4 - 1) * 3) : &type_date;
        const Vector *from = random_moments(&seed, arena, type), *to = random_moments(&seed, arena, type);
        const Vector *unit = constant_text(arena, units[random_below(&seed, COUNT_OF(units))], ROWS);
        const Vector *each = vector_flatten(arena, unit),
                     *counts = random_vector(&seed, arena, &type_bigint, ROWS);
        assert_same_integers(CALL("date_trunc", unit, from), CALL("date_trunc", each, from));
        assert_same_integers(CALL("date_add", unit, counts, from), CALL("date_add", each, counts, from));
        assert_same_integers(CALL("date_diff", unit, from, to), CALL("date_diff", each, from, to));

        Vector *intervals =
            random_vector(&seed, arena, round % 3 ? &type_interval_year : &type_interval_day, ROWS);
        if (round % 6 == 0)
            intervals =
                vector_constant(arena, &type_interval_day, (Value){.integer = -round * MILLIS_PER_DAY}, ROWS);
        assert_same_integers(CALL("$add", from, intervals), CALL("$add", intervals, from));
    }
    arena_destroy(arena);
}

static void timestamps_become_zoned(void **state UNUSED) {
    uint64_t seed = 2;
    Arena *arena = arena_create(NULL);
    const Type *type = type_sized(arena, TYPE_TIMESTAMP, 6), *zoned = type_sized(arena, TYPE_TIMESTAMP_TZ, 6);
    for (int round = 0; round < 50; round++) {
        const Vector *in = random_moments(&seed, arena, type);
        Call call = {function_resolve_cast(arena, type, zoned, &(Error){0}), &(Environment){.zone = ZONE_UTC},
                     .arena = arena};
        assert_same_integers(function_call(&call, &in, ROWS),
                             CALL("with_timezone", in, constant_text(arena, "UTC", ROWS)));
    }
    arena_destroy(arena);
}

// Values of 128 bits, and places that are not constant, take the plain way.
static void rounding_pages_agree(void **state UNUSED) {
    static const char *const names[] = {"floor", "ceil", "truncate", "round"};
    uint64_t seed = 3;
    Arena *arena = arena_create(NULL);
    for (int round = 0; round < 3000; round++, arena_reset(arena)) {
        int32_t precision = 1 + (int32_t)random_below(&seed, DECIMAL_MAX_PRECISION);
        const Type *type =
            type_decimal(arena, precision, (int32_t)random_below(&seed, (uint32_t)MIN(precision, 20) + 1));
        const Vector *in = random_vector(&seed, arena, type, ROWS);
        const char *name = names[round % 3];
        assert_same_integers(CALL(name, in), CALL(name, vector_to_layout(arena, in, LAYOUT_I128)));

        name = names[2 + round % 2];
        in = round % 4 == 1 ? random_vector(&seed, arena, round % 8 == 1 ? &type_tinyint : &type_bigint, ROWS)
                            : in;
        Value count = {.integer = (int32_t)random_below(&seed, 12) - 4};
        const Vector *places = vector_constant(arena, &type_integer, count, ROWS);
        assert_same_integers(CALL(name, in, places), CALL(name, in, vector_flatten(arena, places)));
    }
    arena_destroy(arena);
}

static const Vector *random_texts(uint64_t *seed, Arena *arena, const char *const *parts, size_t part_count,
                                  uint32_t count) {
    Value *texts = ARENA_ARRAY(arena, Value, count);
    for (uint32_t row = 0; row < count; row++) {
        TextBuffer text = {.arena = arena};
        buffer_puts(&text, "");
        for (uint32_t left = random_below(seed, 30); left > 0; left--)
            buffer_puts(&text, parts[random_below(seed, (uint32_t)part_count)]);
        texts[row].text = buffer_text(&text);
    }
    return vector_from_values(arena, &type_varchar, texts, count);
}

static void letter_case_agrees_with_utf8proc(void **state UNUSED) {
    static const char *const parts[] = {
        "a",    "Z",        "@[`{", "the quick brown fox", "é", "Ж", "ı", "Ⱥ", "ⱥ", "東", "𐐀", "\xC3",
        "\x80", "\xE2\xB1", "\xFF"};
    uint64_t seed = 4;
    Arena *arena = arena_create(NULL);
    const Vector *in = random_texts(&seed, arena, parts, COUNT_OF(parts), 2000);
    for (int to_upper = 0; to_upper < 2; to_upper++) {
        const Vector *out = CALL(to_upper ? "upper" : "lower", in);
        for (uint32_t row = 0; row < in->count; row++) {
            Text text = vector_get(in, row).text;
            TextBuffer expected = {.arena = arena};
            for (size_t at = 0, start = 0; at < text.size; start = at) {
                int32_t code = utf8_decode(text, &at);
                if (code == UTF8_INVALID)
                    buffer_append(&expected, (Text){text.data + start, at - start});
                else
                    buffer_commit(&expected,
                                  utf8_encode((to_upper ? utf8proc_toupper : utf8proc_tolower)(code),
                                              buffer_reserve(&expected, UTF8_MAX_BYTES)));
            }
            assert_true(text_equal(vector_get(out, row).text, buffer_text(&expected)));
        }
    }
    arena_destroy(arena);
}

// A shared first character changes no distance, and one beyond ASCII takes the plain way.
static void distances_agree(void **state UNUSED) {
    static const char *const parts[] = {"a", "b", "c", "abcabca"};
    uint64_t seed = 5;
    Arena *arena = arena_create(NULL);
    const Vector *accent = constant_text(arena, "é", ROWS);
    for (int round = 0; round < 30; round++) {
        const Vector *a = random_texts(&seed, arena, parts, COUNT_OF(parts), ROWS);
        const Vector *b = random_texts(&seed, arena, parts, COUNT_OF(parts), ROWS);
        assert_same_integers(
            CALL("hamming_distance", a, CALL("reverse", a)),
            CALL("hamming_distance", CALL("concat", accent, a), CALL("reverse", CALL("concat", a, accent))));
        assert_same_integers(
            CALL("levenshtein_distance", a, b),
            CALL("levenshtein_distance", CALL("concat", accent, a), CALL("concat", accent, b)));
    }
    arena_destroy(arena);
}

// A call of few rows neither compiles its pattern for ASCII nor looks for its literals.
static void patterns_agree(void **state UNUSED) {
    enum { TEXTS = 6 * ROWS };
    static const char *const parts[] = {"k",  "S",    "ab", "a", "1", "_",      " ", "\n",
                                        "\r", "\x1C", "$",  "-", "b", "kelvin", "é"};
    static const char *const patterns[] = {
        "",           ".",         "(?i)k.*s",     "(?i)\\u212A",       "(?i)[\\x80-\\xFF]",
        "\\b\\w",     "\\B.",      "\\p{L}+",      "\\P{Lu}\\d?",       "[[:punct:]]",
        "\\p{Space}", "(?m)^.|.$", "[^a]b",        "[a-z&&[^k]]+",      "\\R",
        "\\h",        "\\X",       "(?<=a)b",      "(a|ab)(\\1)?",      "é|a",
        "\\xE9",      "(?s).{3}$", "\\p{IsLatin}", "\\p{InBasicLatin}b"};
    uint64_t seed = 6;
    Arena *arena = arena_create(NULL);
    static const char *const pieces[] = {"a",     "b",    "k",     "S",        "ab",    "\\$",  "\\-",
                                         " ",     ".",    ".*",    "*",        "+",     "?",    "{0,2}",
                                         "{",     "$",    "^",     "|",        "(",     ")",    "(a|k)",
                                         "(?:b)", "(?i)", "(?m)",  "(?x)",     "(?!a)", "[a)]", "[\\]a]",
                                         "\\s",   "\\b",  "\\x61", "\\Qa*\\E", "é",     "\\n"};
    for (size_t i = 0; i < 400; i++, arena_reset(arena)) {
        TextBuffer made = {.arena = arena};
        buffer_puts(&made, i % 3 ? "" : "(?i)");
        for (uint32_t left = 1 + random_below(&seed, 5); left > 0; left--)
            buffer_puts(&made, pieces[random_below(&seed, random_below(&seed, 3) ? COUNT_OF(pieces) : 5)]);
        buffer_puts(&made, i % 4 ? "" : "$");
        const char *pattern = i < COUNT_OF(patterns) ? patterns[i] : made.data;
        const Vector *texts = random_texts(&seed, arena, parts, COUNT_OF(parts), TEXTS);
        const Vector *many = CALL("regexp_replace", texts, constant_text(arena, pattern, TEXTS),
                                  constant_text(arena, "<$0>", TEXTS));
        const Vector *few =
            CALL("regexp_replace", vector_slice(arena, texts, TEXTS / 2, TEXTS / 3),
                 constant_text(arena, pattern, TEXTS / 3), constant_text(arena, "<$0>", TEXTS / 3));
        for (uint32_t row = 0; row < few->count; row++) {
            Value expected = vector_get(few, row), got = vector_get(many, TEXTS / 2 + row);
            assert_true(expected.is_null ? got.is_null : !got.is_null && text_equal(got.text, expected.text));
        }
    }
    arena_destroy(arena);
}

static void append_json(uint64_t *seed, TextBuffer *out, int depth) {
    static const char *const scalars[] = {
        "null", "-0",   "12",        "1.50",   "1e3",
        "true", "\"\"", "\"a\\nb\"", "\"é😀\"", "\"more than sixteen bytes\""};
    static const char *const keys[] = {"",           "a",        "b", "\\u0061", "ab", "long key 1",
                                       "long key 2", "long key", "é", "\\uFF21", "😀",  "\\u0000"};
    uint32_t kind = depth > 2 ? 0 : random_below(seed, 4);
    buffer_puts(out, kind == 0 ? scalars[random_below(seed, COUNT_OF(scalars))] : kind == 1 ? "[" : "{ ");
    for (uint32_t i = 0, count = kind ? random_below(seed, depth ? 5 : 40) : 0; i < count; i++) {
        buffer_puts(out, i ? ", " : "");
        if (kind > 1)
            buffer_printf(out, "\"%s\":", keys[random_below(seed, COUNT_OF(keys))]);
        append_json(seed, out, depth + 1);
    }
    buffer_puts(out, kind == 0 ? "" : kind == 1 ? "]" : "}");
}

// A deep document is sorted as a tree.
static void canonical_json_agrees(void **state UNUSED) {
    uint64_t seed = 7;
    Arena *arena = arena_create(NULL);
    for (int round = 0; round < 300; round++, arena_reset(arena)) {
        TextBuffer json = {.arena = arena};
        append_json(&seed, &json, 0);
        const Vector *text = constant_text(arena, json.data, 1),
                     *opening = constant_text(arena, "[[[[[[[[[[[[[[[[", 1),
                     *closing = constant_text(arena, "]]]]]]]]]]]]]]]]", 1);
        Value shallow =
            vector_get(CALL("concat", opening, CALL("json_format", CALL("json_parse", text)), closing), 0);
        Value deep = vector_get(CALL("json_parse", CALL("concat", opening, text, closing)), 0);
        assert_true(!shallow.is_null && !deep.is_null && text_equal(shallow.text, deep.text));
    }
    arena_destroy(arena);
}

static void remainders_and_roots_agree_with_the_library(void **state UNUSED) {
    enum { COUNT = 2000 };
    uint64_t seed = 8;
    Arena *arena = arena_create(NULL);
    Vector *a = vector_new(arena, &type_double, LAYOUT_F64, COUNT),
           *b = vector_new(arena, &type_double, LAYOUT_F64, COUNT);
    double *tops = a->values, *bottoms = b->values;
    for (uint32_t row = 0; row < COUNT; row++) {
        int exponent = (int)random_below(&seed, 2200) - 1150;
        tops[row] = row % 4 ? ldexp((double)(int64_t)random_word(&seed), exponent) : pow(row - 1000.0, 3);
        bottoms[row] =
            row % 4 ? ldexp((double)(int64_t)random_word(&seed), exponent + 5 - (int)(row % 80)) : row % 28;
    }
    const double *rests = CALL("$modulus", a, b)->values, *roots = CALL("cbrt", a)->values;
    for (uint32_t row = 0; row < COUNT; row++) {
        double rest = fmod(tops[row], bottoms[row]), root = (double)cbrtl(tops[row]);
        assert_true(isnan(rest) ? isnan(rests[row])
                                : rests[row] == rest && !signbit(rests[row]) == !signbit(rest));
        assert_true(roots[row] == root || (row % 4 && nextafter(root, roots[row]) == roots[row]));
    }
    arena_destroy(arena);
}

// Against sorting, and against rows, which are compared field by field.
static void array_orders_agree(void **state UNUSED) {
    static const char *const parts[] = {"a", "b", "é", "eight by", ",", ",", ","};
    uint64_t seed = 9;
    Arena *arena = arena_create(NULL);
    const Vector *first = vector_constant(arena, &type_bigint, (Value){.integer = 1}, ROWS);
    for (int round = 0; round < 50; round++) {
        const Vector *words = CALL("split", random_texts(&seed, arena, parts, COUNT_OF(parts), ROWS),
                                   constant_text(arena, ",", ROWS));
        const Vector *greatest = CALL("array_max", words), *least = CALL("array_min", words);
        const Vector *down = CALL("element_at", CALL("array_sort_desc", words), first),
                     *up = CALL("element_at", CALL("array_sort", words), first);
        for (uint32_t row = 0; row < ROWS; row++)
            assert_true(text_equal(vector_get(greatest, row).text, vector_get(down, row).text) &&
                        text_equal(vector_get(least, row).text, vector_get(up, row).text));

        const Vector *a = CALL("cardinality", words), *b = CALL("length", greatest);
        assert_same_integers(CALL("$order", CALL("$array", a, a, b), CALL("$array", a, b, a)),
                             CALL("$order", CALL("$row", a, a, b), CALL("$row", a, b, a)));
    }
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calendar_pages_agree),
        cmocka_unit_test(timestamps_become_zoned),
        cmocka_unit_test(rounding_pages_agree),
        cmocka_unit_test(letter_case_agrees_with_utf8proc),
        cmocka_unit_test(distances_agree),
        cmocka_unit_test(patterns_agree),
        cmocka_unit_test(array_orders_agree),
        cmocka_unit_test(canonical_json_agrees),
        cmocka_unit_test(remainders_and_roots_agree_with_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

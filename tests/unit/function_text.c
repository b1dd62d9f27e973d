// LIKE and searching agree with plain methods, and no string or date function is upset by any argument.
#include "base/utf8.h"
#include "function/registry.h"
#include "function/signature.h"
#include "function/text/search.h"
#include "random_vectors.h"
#include "type/datetime.h"

enum { ROWS = 64 };

static Text random_text(uint64_t *seed, Arena *arena, const char *const *parts, size_t count, uint32_t most) {
    TextBuffer text = {.arena = arena};
    buffer_puts(&text, "");
    for (uint32_t left = random_below(seed, most + 1); left > 0; left--)
        buffer_puts(&text, parts[random_below(seed, (uint32_t)count)]);
    return buffer_text(&text);
}

static Vector *call_function(Arena *arena, const char *name, const Vector *const *args, uint32_t count,
                             Error *err) {
    const Type *types[4];
    for (uint32_t i = 0; i < count; i++)
        types[i] = args[i]->type;
    Call call = {.function = function_resolve(arena, name, types, count, err),
                 .arena = arena,
                 .lasting = arena,
                 .err = err};
    assert_non_null(call.function);
    return function_call(&call, args, args[0]->count);
}

static bool plain_like(const char *text, const char *pattern) {
    while (pattern[0] == '%' && pattern[1] == '%')
        pattern++;
    if (*pattern == '%' && plain_like(text, pattern + 1))
        return true;
    if (!*text || !*pattern)
        return !*text && !*pattern;
    if (*pattern == '%' || *pattern == '_')
        return plain_like(text + utf8_next((Text){text, strnlen(text, UTF8_MAX_BYTES)}, 0),
                          pattern + (*pattern == '_'));
    return *text == *pattern && plain_like(text + 1, pattern + 1);
}

static void like_agrees_with_backtracking(void **state UNUSED) {
    static const char *const parts[] = {"a", "b", "c", "é", "aaaa", "abcab", "%", "%", "%", "_"};
    uint64_t seed = 1, matched = 0;
    Arena *arena = arena_create(NULL);
    for (int round = 0; round < 1500; round++, arena_reset(arena)) {
        Value texts[ROWS] = {0}, pattern = {.text = random_text(&seed, arena, parts, COUNT_OF(parts), 6)};
        for (uint32_t row = 0; row < ROWS; row++)
            texts[row].text = random_text(&seed, arena, parts, 6, row % 8 ? 6 : 50);
        const Vector *args[] = {vector_from_values(arena, &type_varchar, texts, ROWS),
                                vector_constant(arena, &type_varchar, pattern, ROWS)};
        if (round % 4 == 0)
            args[1] = vector_flatten(arena, args[1]);
        const Vector *out = call_function(arena, "$like", args, 2, &(Error){0});
        for (uint32_t row = 0; row < ROWS; row++) {
            bool expected = plain_like(texts[row].text.data, pattern.text.data);
            assert_int_equal((int)vector_get(out, row).integer, expected);
            matched += expected;
        }
    }
    assert_true(matched > 5000);
    arena_destroy(arena);
}

static void find_agrees_with_memmem(void **state UNUSED) {
    static const char *const parts[] = {"a", "aaaaaaa", "b"};
    uint64_t seed = 2;
    Arena *arena = arena_create(NULL);
    for (int round = 0; round < 10000; round++, arena_reset(arena)) {
        Text text = random_text(&seed, arena, parts, 3, 50), needle = random_text(&seed, arena, parts, 3, 12);
        size_t from = random_below(&seed, (uint32_t)text.size + 1);
        const char *expected = memmem(text.data + from, text.size - from, needle.data, needle.size);
        assert_int_equal(text_find(text, from, needle),
                         expected ? (size_t)(expected - text.data) : NOT_FOUND);
    }
    arena_destroy(arena);
}

// Broken UTF-8, pieces of every kind of pattern, and numbers and times at the ends of their ranges.
static Value awkward_value(uint64_t *seed, Arena *arena, const Type *type) {
    static const char *const parts[] = {
        "\x80",       "\xC3", "\xF0\x9F",  "\xFF", "é",  " ",   "a",    "%",    "_",   "\\",
        "[",          "]",    "(",         ")",    "^",  "&&",  "$",    "{",    "-",   ":",
        "'",          "1",    "999999999", "=",    "%Y", "%f",  "yy",   "S",    "ZZZ", "z",
        "w",          "D",    "T",         ".",    "-W", "day", "year", "hour", "NFD", "Asia/Tokyo",
        "2024-02-29", "a://", "/",         "?",    "#",  "%C3", "::",
    };
    static const int64_t numbers[] = {0, 1, -1, 2, 13, 70000, -86400000, INT32_MIN, INT64_MIN, INT64_MAX};
    int64_t number = numbers[random_below(seed, COUNT_OF(numbers))];
    Value value = {.is_null = random_below(seed, 16) == 0};
    if (type->layout == LAYOUT_STR) {
        value.text = random_text(seed, arena, parts, COUNT_OF(parts), random_below(seed, 2) ? 1 : 9);
    } else if (type_is_float(type)) {
        value.number = (double)number / random_below(seed, 3);
    } else if (type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_TZ) {
        Moment moment = {number / 2, PICOS_PER_SECOND - 1, ZONE_UTC};
        zone_find(text_of(random_below(seed, 2) ? "America/Santiago" : "+14:00"), &moment.zone);
        moment_to_value(type, moment, &value.integer);
    } else {
        value.integer = type->layout == LAYOUT_I32 ? (int32_t)number : number;
    }
    return value;
}

static void check_awkward_call(uint64_t *seed, Arena *arena, const char *text) {
    Signature signature;
    signature_parse(arena, text, &signature);
    uint32_t count = signature.parameters.count + signature.is_variadic;
    const Type *types[4];
    for (uint32_t i = 0; i < count; i++) {
        const Parameter *parameter = signature_parameter(&signature, i);
        int32_t size = 1 + (int32_t)random_below(seed, 12);
        types[i] = parameter->form == FORM_FIXED     ? parameter->type
                   : parameter->kind == TYPE_DECIMAL ? type_decimal(arena, DECIMAL_MAX_PRECISION, size)
                   : parameter->kind == TYPE_VARCHAR ? &type_varchar
                                                     : type_sized(arena, parameter->kind, size);
    }
    Error err;
    const char *name = text_to_string(arena, (Text){text, strcspn(text, "(")});
    Call call = {function_resolve(arena, name, types, count, &err), &(Environment){0}, arena, arena,
                 .err = &err};
    assert_non_null(call.function);
    const Vector *args[4];
    for (uint32_t i = 0; i < count; i++) {
        const Type *type = call.function->argument_types[i];
        Value value = awkward_value(seed, arena, type);
        args[i] = vector_from_values(arena, type, &value, 1);
    }
    const Vector *out = function_call(&call, args, 1);
    if (!out && !(call.function->flags & CAN_FAIL))
        fail_msg("%s failed: %s", text, err.message);
    if (out && out->has_bounds && !vector_is_null(out, 0))
        assert_true(vector_get(out, 0).integer >= out->bounds.min &&
                    vector_get(out, 0).integer <= out->bounds.max);
}

static void only_functions_that_say_so_fail(void **state UNUSED) {
    extern const ScalarDef string_functions[], unicode_functions[], encoding_functions[], like_functions[],
        regexp_functions[], datetime_operators[], datetime_functions[], datetime_field_functions[],
        datetime_unit_functions[], datetime_pattern_functions[], iso8601_functions[], digest_functions[],
        url_functions[], address_functions[], quantity_functions[];
    static const ScalarDef *const tables[] = {
        string_functions,        unicode_functions,          encoding_functions, like_functions,
        regexp_functions,        datetime_operators,         datetime_functions, datetime_field_functions,
        datetime_unit_functions, datetime_pattern_functions, iso8601_functions,  digest_functions,
        url_functions,           address_functions,          quantity_functions,
    };
    uint64_t seed = 3;
    Arena *arena = arena_create(NULL);
    for (size_t table = 0; table < COUNT_OF(tables); table++)
        for (const ScalarDef *row = tables[table]; row->signature; row++)
            for (int round = 0; round < 300 && !strstr(row->signature, "function(");
                 round++, arena_reset(arena))
                check_awkward_call(&seed, arena, row->signature);
    arena_destroy(arena);
}

// Trino wraps or saturates here.
static void interval_overflow_is_an_error(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    Error err;
    const Vector *args[] = {vector_constant(arena, &type_interval_year, (Value){.integer = 12}, 1),
                            vector_constant(arena, &type_bigint, (Value){.integer = INT32_MAX}, 1)};
    assert_null(call_function(arena, "$multiply", args, 2, &err));
    assert_int_equal(err.code, ERR_NUMERIC_VALUE_OUT_OF_RANGE);
    arena_destroy(arena);
}

static void endless_backtracking_is_an_error(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    Error err;
    Value text = {.text = text_of(string_format(arena, "%060d!", 0))}, pattern = {.text = text_of("^(0+)+$")};
    const Vector *args[] = {vector_constant(arena, &type_varchar, text, 1),
                            vector_constant(arena, &type_varchar, pattern, 1)};
    assert_null(call_function(arena, "regexp_like", args, 2, &err));
    assert_int_equal(err.code, ERR_GENERIC_INSUFFICIENT_RESOURCES);
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(like_agrees_with_backtracking),    cmocka_unit_test(find_agrees_with_memmem),
        cmocka_unit_test(only_functions_that_say_so_fail),  cmocka_unit_test(interval_overflow_is_an_error),
        cmocka_unit_test(endless_backtracking_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

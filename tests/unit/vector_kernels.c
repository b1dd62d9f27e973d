// Hashing, comparing, selecting and sorting agree with plain code, in every width and encoding.
#include "random_columns.h"
#include "vector/compare.h"
#include "vector/page.h"
#include "vector/select.h"
#include "vector/sort.h"

#include <stdlib.h>

static void hashes_depend_on_the_values_alone(void **state) {
    Arena *arena = *state;
    for (uint64_t trial = 0, seed = 1; trial < 400; trial++, arena_reset(arena)) {
        uint32_t count = 1 + random_below(&seed, 100);
        const Vector *keys[2], *disguised[2];
        for (int i = 0; i < 2; i++) {
            keys[i] = random_column(&seed, arena, random_type(&seed), count);
            disguised[i] = disguise(&seed, arena, keys[i]);
        }
        const uint64_t *hashes = vectors_hash(arena, keys, 2, count);
        assert_memory_equal(hashes, vectors_hash(arena, disguised, 2, count), count * sizeof *hashes);
        hashes = vectors_hash(arena, keys, 1, count);
        for (uint32_t row = 0; row < count; row++)
            assert_int_equal(hashes[row] == hashes[0], rows_same(keys[0], row, keys[0], 0));
    }
}

static Value plain_compare(const Type *type, CompareOp op, Value a, Value b) {
    if (op == COMPARE_SAME)
        return (Value){.integer = values_same(type, a, b)};
    if (a.is_null || b.is_null)
        return (Value){.is_null = true};
    if (type_is_float(type) && (isnan(a.number) || isnan(b.number)))
        return (Value){.integer = op == COMPARE_NE};
    int order = value_compare(type, a, b);
    const bool outcomes[] = {order == 0, order != 0, order<0, order <= 0, order> 0, order >= 0};
    return (Value){.integer = outcomes[op]};
}

static void comparisons_agree_with_plain_code(void **state) {
    Arena *arena = *state;
    for (uint64_t trial = 0, seed = 2; trial < 3000; trial++, arena_reset(arena)) {
        const Type *type = random_type(&seed);
        uint32_t count = 1 + random_below(&seed, 150);
        const Vector *left = random_column(&seed, arena, type, count + 1);
        const Vector *right = trial % 2 ? left : random_column(&seed, arena, type, count + 1);
        left = vector_slice(arena, left, 0, count);
        right = vector_slice(arena, right, 1, count);
        CompareOp op = random_below(&seed, COMPARE_SAME + 1);
        const Vector *other = disguise(&seed, arena, right);
        const Vector *result = vector_compare(arena, op, disguise(&seed, arena, left), other);
        Rows true_rows = rows_where_true(arena, result);
        uint32_t found = 0;
        for (uint32_t row = 0; row < count; row++) {
            Value expected = plain_compare(type, op, vector_get(left, row), vector_get(right, row));
            assert_integer_at(result, row, expected);
            if (expected.integer)
                assert_int_equal(rows_at(true_rows, found++), row);
        }
        assert_int_equal(true_rows.count, found);
    }
}

static void flags_become_rows(void **state) {
    Arena *arena = *state;
    for (uint64_t count = 0, seed = 3; count <= PAGE_ROWS; count += 1 + count / 64, arena_reset(arena)) {
        Rows expected = random_rows(&seed, arena, count);
        bool wanted = random_below(&seed, 2);
        // The bytes past the end look wanted too.
        uint8_t *flags = memset(arena_alloc(arena, count + OVERREAD_BYTES), wanted, count + OVERREAD_BYTES);
        memset(flags, !wanted, count);
        for (uint32_t i = 0; i < expected.count; i++)
            flags[expected.index[i]] = wanted;
        Rows rows = rows_where(arena, flags, count, wanted);
        assert_int_equal(rows.count, expected.count);
        for (uint32_t i = 0; i < rows.count; i++)
            assert_int_equal(rows_at(rows, i), expected.index[i]);
    }
}

static void numbers_spread_over_the_rows_that_are_not_null(void **state) {
    Arena *arena = *state;
    for (uint64_t count = 0, seed = 7; count <= PAGE_ROWS; count += 1 + count / 16, arena_reset(arena)) {
        Rows present = random_rows(&seed, arena, count);
        uint8_t *nulls = memset(arena_alloc(arena, count), 1, count);
        uint32_t *numbers = ARENA_RAW(arena, uint32_t, present.count), fill = (uint32_t)random_word(&seed);
        for (uint32_t i = 0; i < present.count; i++) {
            nulls[present.index[i]] = 0;
            numbers[i] = (uint32_t)random_word(&seed);
        }
        const uint32_t *given = numbers_spread(arena, numbers, nulls, count, fill),
                       *counted = numbers_spread(arena, NULL, nulls, count, fill);
        for (uint32_t row = 0, next = 0; row < count; next += !nulls[row++]) {
            assert_int_equal(given[row], nulls[row] ? fill : numbers[next]);
            assert_int_equal(counted[row], nulls[row] ? fill : next);
        }
    }
}

static void rows_are_divided_by_number_in_order(void **state) {
    Arena *arena = *state;
    for (uint64_t trial = 0, seed = 8; trial < 200; trial++, arena_reset(arena)) {
        uint32_t count = random_below(&seed, 300), limit = 1 + trial % 20,
                 used = 1 + random_below(&seed, limit);
        uint32_t *numbers = ARENA_RAW(arena, uint32_t, count), *seen = ARENA_ARRAY(arena, uint32_t, limit);
        for (uint32_t row = 0; row < count; row++)
            numbers[row] = limit - 1 - random_below(&seed, used);
        const Rows *parts = rows_by_number(arena, numbers, count, limit);
        for (uint32_t row = 0; row < count; row++)
            assert_int_equal(rows_at(parts[numbers[row]], seen[numbers[row]]++), row);
        for (uint32_t number = 0; number < limit; number++)
            assert_int_equal(parts[number].count, seen[number]);
    }
}

static void gathering_and_flattening_keep_the_values(void **state) {
    Arena *arena = *state;
    for (uint64_t trial = 0, seed = 4; trial < 500; trial++, arena_reset(arena)) {
        uint32_t count = 1 + random_below(&seed, 200);
        const Vector *flat = random_column(&seed, arena, random_type(&seed), count);
        const Vector *vector = disguise(&seed, arena, flat), *flattened = vector_flatten(arena, vector);
        assert_int_equal(flattened->encoding, VECTOR_FLAT);
        assert_rows(flattened, flat, rows_all(count));
        Rows rows = random_rows(&seed, arena, count);
        assert_rows(vector_gather(arena, vector, rows), flat, rows);
        assert_rows(vector_slice(arena, vector, 0, count / 2), flat, rows_all(count / 2));
    }
}

typedef struct Source {
    const Vector *vector;
    uint32_t loads, rows_loaded;
} Source;

static Vector *load_counting(void *sources, uint32_t column, Rows rows, Arena *arena, Error *err) {
    Source *source = (Source *)sources + column;
    source->loads++;
    source->rows_loaded += rows.count;
    return source->vector ? vector_gather(arena, source->vector, rows)
                          : fail_null(err, ERR_NOT_SUPPORTED, "No");
}

static void a_narrowed_page_loads_only_its_rows_and_only_once(void **state) {
    enum { COLUMNS = 12, COUNT = 100 }; // more columns than page_narrow() remembers selections
    Arena *arena = *state;
    Error err;
    for (uint64_t trial = 0, seed = 5; trial < 100; trial++, arena_reset(arena)) {
        Source sources[COLUMNS] = {0};
        Page *whole = page_new(arena, COLUMNS + 1, COUNT);
        for (uint32_t i = 0; i < COLUMNS; i++) {
            const Type *type = random_type(&seed);
            sources[i].vector = random_column(&seed, arena, type, COUNT);
            uint32_t *own = ARENA_ARRAY(arena, uint32_t, COUNT);
            for (uint32_t row = 0; row < COUNT; row++)
                own[row] = row;
            whole->columns[i] =
                vector_lazy(arena, type, load_counting, sources, i, (Rows){i % 4 ? own : NULL, COUNT});
        }
        whole->columns[COLUMNS] = whole->columns[1];
        Rows first = random_rows(&seed, arena, COUNT), second = random_rows(&seed, arena, first.count);
        const Page *page = page_narrow(arena, whole, first);
        assert_true(vector_load(page->columns[0], &err));
        page = page_narrow(arena, page, second);
        assert_int_equal(sources[1].loads, 0);
        assert_true(page_load(page, &err));
        for (uint32_t i = 0; i <= COLUMNS; i++) {
            const Source *source = &sources[i < COLUMNS ? i : 1];
            assert_rows(page->columns[i], source->vector, rows_compose(arena, first, second));
            assert_true(source->loads == 1 && source->rows_loaded == (i ? second.count : first.count));
        }
    }
    assert_false(
        vector_load(vector_lazy(arena, &type_bigint, load_counting, &(Source){0}, 0, rows_all(1)), &err));
    assert_int_equal(err.code, ERR_NOT_SUPPORTED);
}

typedef struct Keys {
    Vector columns[5];
    SortOrder orders[5];
    uint32_t count;
} Keys;

static int plain_order(const Keys *keys, uint32_t left, uint32_t right) {
    for (uint32_t i = 0; i < keys->count; i++) {
        Value a = vector_get(&keys->columns[i], left), b = vector_get(&keys->columns[i], right);
        int order = a.is_null || b.is_null
                        ? (a.is_null - b.is_null) * (keys->orders[i].nulls_first ? -1 : 1)
                        : value_compare(keys->columns[i].type, a, b) * (keys->orders[i].descending ? -1 : 1);
        if (order)
            return order < 0 ? -1 : 1;
    }
    return 0;
}

static int plain_stable_order(const void *left, const void *right, void *keys) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = plain_order(keys, a, b);
    return order ? order : (a > b) - (a < b);
}

static void assert_sorts(Arena *arena, Keys *keys) {
    uint32_t count = keys->columns[0].count, *expected = ARENA_ARRAY(arena, uint32_t, count);
    for (uint32_t row = 0; row < count; row++)
        expected[row] = row;
    qsort_r(expected, count, sizeof *expected, plain_stable_order, keys);
    Error err;
    const uint32_t *sorted = vectors_sort(arena, keys->columns, keys->orders, keys->count, count, &err);
    assert_non_null(sorted);
    assert_memory_equal(sorted, expected, count * sizeof *sorted);
    for (uint32_t row = 1; row < count; row++) {
        int order = rows_compare(keys->columns, row - 1, keys->columns, row, keys->orders, keys->count);
        assert_int_equal((order > 0) - (order < 0), plain_order(keys, row - 1, row));
    }
}

static void sorting_agrees_with_a_comparison_sort(void **state) {
    Arena *arena = *state;
    for (uint64_t trial = 0, seed = 6; trial < 400; trial++, arena_reset(arena)) {
        uint32_t count = random_below(&seed, 2u << random_below(&seed, 13));
        Keys keys = {.count = 1 + random_below(&seed, 3)};
        for (uint32_t i = 0; i < keys.count; i++) {
            keys.columns[i] = *random_column(&seed, arena, random_type(&seed), count);
            keys.orders[i] = (SortOrder){trial >> i & 1, random_below(&seed, 2)};
        }
        assert_sorts(arena, &keys);
    }
}

// Within a span of any number of bits, which may touch either end of the type; half are at the span's ends.
static Vector *spanning_column(uint64_t *seed, Arena *arena, uint32_t count) {
    uint64_t span = (UINT64_MAX >> random_below(seed, 64)) - random_below(seed, 2);
    const uint64_t firsts[] = {(uint64_t)INT64_MIN, INT64_MAX - span, -(span / 2)};
    uint64_t first = firsts[random_below(seed, COUNT_OF(firsts))];
    Value *values = ARENA_ARRAY(arena, Value, count);
    for (uint32_t i = 0, has_nulls = random_below(seed, 2); i < count; i++) {
        uint64_t distance = random_below(seed, 2) ? span * random_below(seed, 2) : random_word(seed) & span;
        values[i] =
            (Value){.integer = (int64_t)(first + distance), .is_null = has_nulls && !random_below(seed, 5)};
    }
    return vector_from_values(arena, &type_bigint, values, count);
}

static void keys_that_share_a_word_sort_as_they_do_apart(void **state) {
    Arena *arena = *state;
    for (uint64_t trial = 0, seed = 9; trial < 400; trial++, arena_reset(arena)) {
        uint32_t count = trial ? 1 + random_below(&seed, 200) : 70000; // that many get the widest digits
        Keys keys = {.count = 1 + random_below(&seed, COUNT_OF(keys.columns))};
        for (uint32_t i = 0; i < keys.count; i++) {
            keys.columns[i] = *spanning_column(&seed, arena, count);
            keys.orders[i] = (SortOrder){random_below(&seed, 2), random_below(&seed, 2)};
        }
        assert_sorts(arena, &keys);
    }
}

static void strings_sort_past_long_common_beginnings(void **state) {
    enum { LONGEST = 100 };
    Arena *arena = *state;
    for (uint64_t trial = 0, seed = 10; trial < 200; trial++, arena_reset(arena)) {
        uint32_t count = 1 + random_below(&seed, 200), common = random_below(&seed, LONGEST);
        Value *values = ARENA_ARRAY(arena, Value, count);
        for (uint32_t i = 0; i < count; i++) {
            char *bytes = memset(arena_alloc_raw(arena, LONGEST), trial % 3 ? 'a' : 0, LONGEST);
            bytes[common + random_below(&seed, LONGEST - common)] = (char)(0xFF * random_below(&seed, 2));
            values[i].text = (Text){bytes, common + random_below(&seed, LONGEST + 1 - common)};
        }
        Keys keys = {
            {*vector_from_values(arena, &type_varchar, values, count), *spanning_column(&seed, arena, count)},
            {{trial % 2, false}},
            2};
        assert_sorts(arena, &keys);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(hashes_depend_on_the_values_alone),
        ARENA_TEST(comparisons_agree_with_plain_code),
        ARENA_TEST(flags_become_rows),
        ARENA_TEST(numbers_spread_over_the_rows_that_are_not_null),
        ARENA_TEST(rows_are_divided_by_number_in_order),
        ARENA_TEST(gathering_and_flattening_keep_the_values),
        ARENA_TEST(a_narrowed_page_loads_only_its_rows_and_only_once),
        ARENA_TEST(sorting_agrees_with_a_comparison_sort),
        ARENA_TEST(keys_that_share_a_word_sort_as_they_do_apart),
        ARENA_TEST(strings_sort_past_long_common_beginnings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

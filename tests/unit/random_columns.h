// Seeded vectors of every layout, with repeats and nulls, and the same values in other widths and encodings.
#pragma once
#include "random_vectors.h"

#include <math.h>

static inline const Type *random_type(uint64_t *seed) {
    static const Type long_decimal = {TYPE_DECIMAL, LAYOUT_I128, 38, 0, .name = "decimal(38,0)"};
    static const Type *const types[] = {&type_boolean, &type_integer, &type_bigint,  &long_decimal,
                                        &type_real,    &type_double,  &type_varchar, &type_varchar};
    return types[random_below(seed, COUNT_OF(types))];
}

// Strings share long beginnings, and hold the least and the greatest byte.
static inline Value random_scalar(uint64_t *seed, Arena *arena, const Type *type) {
    static const double odd_numbers[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY};
    if (type->kind == TYPE_BOOLEAN)
        return (Value){.integer = random_below(seed, 2)};
    if (type_is_float(type))
        return (Value){.number = random_below(seed, 4)
                                     ? (int32_t)random_word(seed) / 7.0
                                     : odd_numbers[random_below(seed, COUNT_OF(odd_numbers))]};
    uint32_t size = random_below(seed, 30);
    char *bytes = arena_alloc(arena, size);
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = "\0\xff"
                   "aaaaaaaaaaaaaaaaaaab"[random_below(seed, 22)];
    return (Value){.text = {bytes, size}};
}

// Flat, and drawn from one value, a few or many.
static inline const Vector *random_column(uint64_t *seed, Arena *arena, const Type *type, uint32_t count) {
    uint32_t choices = 1 + random_below(seed, 1u << random_below(seed, 11));
    Vector *drawn;
    if (type_is_exact(type)) {
        drawn = random_vector(seed, arena, type, choices);
    } else {
        Value *values = ARENA_ARRAY(arena, Value, choices);
        for (uint32_t i = 0, has_nulls = random_below(seed, 2); i < choices; i++) {
            values[i] = random_scalar(seed, arena, type);
            values[i].is_null = has_nulls && random_below(seed, 5) == 0;
        }
        drawn = vector_from_values(arena, type, values, choices);
    }
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = random_below(seed, choices);
    return vector_gather(arena, drawn, (Rows){rows, count});
}

static inline bool values_same(const Type *type, Value a, Value b) {
    return a.is_null || b.is_null ? a.is_null == b.is_null : value_compare(type, a, b) == 0;
}

static inline bool rows_same(const Vector *left, uint32_t left_row, const Vector *right, uint32_t right_row) {
    return values_same(left->type, vector_get(left, left_row), vector_get(right, right_row));
}

// The values of a flat vector: perhaps wider, perhaps as a constant or with a dictionary.
static inline Vector *disguise(uint64_t *seed, Arena *arena, const Vector *flat) {
    if (type_is_exact(flat->type) && random_below(seed, 2))
        flat = vector_to_layout(arena, flat, flat->type->layout);
    uint32_t choice = random_below(seed, 3), entry_count = 0;
    if (choice == 0 || flat->count == 0)
        return vector_alias(arena, flat);
    uint32_t *codes = ARENA_ARRAY(arena, uint32_t, flat->count),
             *firsts = ARENA_ARRAY(arena, uint32_t, flat->count);
    for (uint32_t row = 0; row < flat->count; row++) {
        uint32_t code = entry_count - MIN(entry_count, 16); // so entries may repeat
        while (code < entry_count && !rows_same(flat, firsts[code], flat, row))
            code++;
        if (code == entry_count)
            firsts[entry_count++] = row;
        codes[row] = code;
    }
    if (choice == 1 && entry_count == 1)
        return vector_constant(arena, flat->type, vector_get(flat, 0), flat->count);
    return vector_dictionary(arena, vector_gather(arena, flat, (Rows){firsts, entry_count}),
                             dictionary_id_new(), codes, flat->count);
}

// `actual` holds `rows` of `source`, within any bounds that it claims.
static inline void assert_rows(const Vector *actual, const Vector *source, Rows rows) {
    assert_int_equal(actual->count, rows.count);
    for (uint32_t i = 0; i < rows.count; i++) {
        if (type_is_exact(source->type))
            assert_integer_at(actual, i, vector_get(source, rows_at(rows, i)));
        else
            assert_true(rows_same(actual, i, source, rows_at(rows, i)));
    }
}

// Ascending, and anything from none of the rows to all.
static inline Rows random_rows(uint64_t *seed, Arena *arena, uint32_t count) {
    uint32_t *index = ARENA_ARRAY(arena, uint32_t, count), kept = 0, in_8 = random_below(seed, 9);
    for (uint32_t row = 0; row < count; row++)
        if (random_below(seed, 8) < in_8)
            index[kept++] = row;
    return (Rows){index, kept};
}

// A test's state is an arena, and all that is charged to its budget must come back.
static inline int arena_setup(void **state) {
    static Budget budget;
    budget.limit_bytes = 0;
    *state = arena_create(&budget);
    return 0;
}

static inline int arena_teardown(void **state) {
    Budget *budget = arena_budget(*state);
    arena_destroy(*state);
    return budget->used_bytes != 0;
}

#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, arena_setup, arena_teardown)

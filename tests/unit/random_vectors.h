// Seeded integer vectors of every width, with loose bounds and with garbage under their nulls.
#pragma once
#include "random.h"
#include "type/decimal.h"
#include "vector/vector.h"

static inline int128 greatest_of(const Type *type) {
    return type->kind == TYPE_DECIMAL    ? powers_of_ten[type->precision] - 1
           : type->kind == TYPE_TINYINT  ? INT8_MAX
           : type->kind == TYPE_SMALLINT ? INT16_MAX
           : type->layout == LAYOUT_I32  ? INT32_MAX
                                         : INT64_MAX;
}

static inline int128 least_of(const Type *type) { return -greatest_of(type) - (type->kind != TYPE_DECIMAL); }

static inline Vector *random_vector(uint64_t *seed, Arena *arena, const Type *type, uint32_t count) {
    static const uint8_t sizes[] = {1, 3, 7, 12, 15, 16, 24, 31, 31, 32, 40, 46, 47, 48, 62, 63, 64, 90, 127};
    uint32_t bits = sizes[random_below(seed, COUNT_OF(sizes))], signs = random_below(seed, 4);
    int128 max = (int128)(~(uint128)0 >> (128 - bits)), min = -max - 1;
    max = signs == 0 ? -1 : MIN(max, greatest_of(type));
    min = signs == 1 ? 1 : signs == 2 ? 0 : MAX(min, least_of(type));
    Layout layout = layout_for_bounds(min, max);
    if (layout < type->layout && random_below(seed, 3) == 0)
        layout++;
    Vector *vector = vector_new(arena, type, layout, count);
    vector->has_bounds = layout != LAYOUT_I128 && random_below(seed, 2);
    vector->bounds = (Bounds){(int64_t)min, (int64_t)max};
    uint32_t nulls_in_8 = random_below(seed, 2) ? 0 : 1 + random_below(seed, 8);
    uint32_t ends_in_8 = random_below(seed, 9);
    vector->nulls = nulls_in_8 ? arena_alloc(arena, count) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        int128 value = min + (int128)(random_bits(seed, 128) % ((uint128)max - (uint128)min + 1));
        if (random_below(seed, 8) < ends_in_8)
            value = random_below(seed, 1 + ends_in_8) ? max : min;
        if (random_below(seed, 8) < nulls_in_8) {
            const int128 garbage[] = {0, -1, INT32_MIN, INT64_MIN, (int128)random_bits(seed, 128)};
            vector->nulls[i] = 1;
            value = garbage[random_below(seed, COUNT_OF(garbage))];
        }
        store_integer(layout, vector->values, i, value);
    }
    return vector;
}

// The vector has `expected` at `row`, within its bounds and no wider than its type.
static inline void assert_integer_at(const Vector *vector, uint32_t row, Value expected) {
    Value value = vector_get(vector, row);
    assert_true(vector->layout <= vector->type->layout);
    assert_int_equal(value.is_null, expected.is_null);
    if (value.is_null)
        return;
    assert_int_equal((int64_t)value.integer, (int64_t)expected.integer);
    assert_true(value.integer == expected.integer);
    assert_true(!vector->has_bounds ||
                (value.integer >= vector->bounds.min && value.integer <= vector->bounds.max));
}

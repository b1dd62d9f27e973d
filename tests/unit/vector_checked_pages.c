// A page from another node is refused unless what it says of itself is true.
#include "type/nested.h"
#include "vector/serial.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Of the column as a page, without the last `cut_bytes`.
static bool is_taken(Arena *arena, Vector *column, const Type *read_as, size_t cut_bytes) {
    Page page = {column->count, 1, &column};
    size_t size_bytes = page_serial_size(&page);
    char *bytes = arena_alloc_raw(arena, size_bytes);
    page_serialize(&page, bytes);
    return page_deserialize_checked(arena, (TypeList){&read_as, 1, 0}, (Text){bytes, size_bytes - cut_bytes});
}

static void numbers_keep_their_bounds_and_flags(void **arena) {
    const Value values[] = {{.integer = 1}, {.is_null = true}, {.integer = 9}};
    Vector *numbers = vector_from_values(*arena, &type_bigint, values, COUNT_OF(values));
    numbers->has_bounds = true;
    numbers->bounds = (Bounds){1, 9};
    assert_true(is_taken(*arena, numbers, &type_bigint, 0));
    assert_false(is_taken(*arena, numbers, &type_bigint, 16));
    assert_false(is_taken(*arena, numbers, &type_varchar, 0));
    numbers->bounds.max = 8;
    assert_false(is_taken(*arena, numbers, &type_bigint, 0));
    numbers->has_bounds = false;
    numbers->nulls[1] = 2;
    assert_false(is_taken(*arena, numbers, &type_bigint, 0));
    assert_false(
        is_taken(*arena, vector_from_values(*arena, &type_boolean, values + 2, 1), &type_boolean, 0));
}

static void nested_values_lie_within_their_bytes(void **arena) {
    const Type *type = type_array(*arena, &type_varchar);
    const Value elements[] = {{.text = text_of("first")}, {.text = text_of("second")}};
    Value array = {0};
    assert_true(pack_array(*arena, type, elements, COUNT_OF(elements), &array.text, &(Error){0}));
    assert_true(is_taken(*arena, vector_from_values(*arena, type, &array, 1), type, 0));
    for (size_t at = 0; at < array_fixed_bytes(&type_varchar, COUNT_OF(elements), false); at++) {
        Value damaged = value_copy(*arena, type, array);
        ((char *)damaged.text.data)[at] ^= 0x40;
        assert_false(is_taken(*arena, vector_from_values(*arena, type, &damaged, 1), type, 0));
    }
}

static int create_arena(void **arena) { return !(*arena = arena_create(NULL)); }

static int destroy_arena(void **arena) {
    arena_destroy(*arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_keep_their_bounds_and_flags),
                                       cmocka_unit_test(nested_values_lie_within_their_bytes)};
    return cmocka_run_group_tests(tests, create_arena, destroy_arena);
}

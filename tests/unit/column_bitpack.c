// Bits come back as they were packed, at every width and from every start.
#include "base/hash.h"
#include "column/bitpack.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { COUNT = 300, BASE = 1000 };

static void matches_the_parquet_specification(UNUSED void **state) {
    uint8_t packed[3];
    bitpack_pack((uint64_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 8, 0, 3, packed);
    assert_memory_equal(packed, "\x88\xC6\xFA", 3);
}

static void check_rows(const uint8_t *packed, uint32_t width, ptrdiff_t first, Rows rows,
                       const uint64_t *values) {
    uint64_t wide[COUNT + 1] = {0};
    uint32_t narrow[COUNT + 1] = {0};
    bitpack_select64(packed, width, first, rows, BASE, wide);
    if (width <= 32)
        bitpack_select32(packed, width, first, rows, BASE, narrow);
    for (uint32_t i = 0; i < rows.count; i++) {
        assert_int_equal(wide[i], values[first + rows_at(rows, i)]);
        if (width <= 32)
            assert_int_equal(narrow[i], (uint32_t)wide[i]);
    }
    assert_true(wide[rows.count] == 0 && narrow[rows.count] == 0);
}

static void round_trips(UNUSED void **state) {
    for (uint32_t width = 0; width <= 64; width++) {
        uint64_t values[COUNT];
        for (uint32_t i = 0; i < COUNT; i++)
            values[i] = BASE + (width ? hash_combine(width, i) >> (64 - width) : 0);
        uint8_t packed[COUNT * 8 + OVERREAD_BYTES];
        memset(packed, 0xFF, sizeof packed);
        bitpack_pack(values, COUNT, BASE, width, packed);
        assert_int_equal(packed[bitpack_size_bytes(COUNT, width)], 0xFF);
        for (uint32_t first = 0; first < 17; first++)
            check_rows(packed, width, first, rows_all(COUNT - first), values);
        for (uint32_t step = 1; step < 12; step++) {
            uint32_t index[COUNT], count = 0;
            for (uint32_t row = 7; row < COUNT; row += step)
                index[count++] = row;
            check_rows(packed, width, -5, (Rows){index, count}, values);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_the_parquet_specification),
                                       cmocka_unit_test(round_trips)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

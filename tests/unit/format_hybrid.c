// Dense, selected and sparse reads of Parquet's runs give the values that were encoded, at every width.
#include "base/hash.h"
#include "column/bitpack.h"
#include "format/parquet/hybrid.h"
#include "vector/page.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { COUNT = 6 * PAGE_ROWS, LONGEST_RUN = 63 * 8 };

static uint64_t draw(uint64_t *seed, uint64_t limit) { return hash_mix(++*seed) % limit; }

static size_t encode_random(uint32_t width, uint64_t *values, uint8_t *bytes, uint64_t *seed) {
    uint8_t *at = bytes;
    for (uint32_t done = 0, count; done < COUNT; done += count) {
        bool is_packed = draw(seed, 2);
        uint32_t units = 1 + (uint32_t)draw(seed, 63);
        count = is_packed ? 8 * units : units;
        for (uint32_t i = 0; i < count; i++)
            values[done + i] = is_packed || !i ? draw(seed, 1ull << width) : values[done];
        *at++ = (uint8_t)(units << 1 | is_packed);
        bitpack_pack(values + done, is_packed ? count : 1, 0, width, at);
        at += bitpack_size_bytes(is_packed ? count : 1, width);
    }
    return (size_t)(at - bytes);
}

static void picks_what_was_encoded(UNUSED void **state) {
    static uint64_t values[COUNT + LONGEST_RUN];
    static uint8_t bytes[6 * (COUNT + LONGEST_RUN)];
    uint64_t seed = 0;
    Error err;
    for (uint32_t width = 0; width <= 32; width++) {
        size_t size = encode_random(width, values, bytes, &seed);
        Hybrid runs = hybrid_of(bytes, size, width), cut = hybrid_of(bytes, size / 2, width);
        uint32_t index[PAGE_ROWS], out[PAGE_ROWS + HYBRID_SLACK];
        for (uint32_t batch = 0; batch < COUNT / PAGE_ROWS; batch++) {
            Picks picks = {batch * PAGE_ROWS, {index, 0}};
            for (uint32_t row = batch; row < PAGE_ROWS; row++)
                if (!draw(&seed, batch % 3 == 0 ? 1 : batch % 3 == 1 ? 2 : 50))
                    index[picks.rows.count++] = row;
            assert_true(hybrid_pick(&runs, picks, out, &err));
            for (uint32_t i = 0; i < picks.rows.count; i++)
                assert_int_equal(out[i], values[picks_at(picks, i)]);
        }
        assert_false(hybrid_pick(&cut, (Picks){COUNT - 1, rows_all(1)}, out, &err));
        assert_int_equal(err.code, ERR_HIVE_BAD_DATA);
    }
}

static void reads_bits_from_any_position(UNUSED void **state) {
    static uint64_t values[COUNT + LONGEST_RUN];
    static uint8_t bytes[6 * (COUNT + LONGEST_RUN)];
    uint64_t bits[PAGE_ROWS / 64 + 1];
    Error err;
    for (uint64_t trial = 0, seed = 0; trial < 20; trial++) {
        size_t size = encode_random(1, values, bytes, &seed);
        Hybrid runs = hybrid_of(bytes, size, 1), cut = hybrid_of(bytes, size / 2, 1);
        for (uint32_t position = 0, count; position + PAGE_ROWS <= COUNT; position += count) {
            position += (uint32_t)draw(&seed, 3);
            count = trial % 2 ? 64 * (uint32_t)draw(&seed, 33) : (uint32_t)draw(&seed, 2u << draw(&seed, 11));
            count = MIN(count, COUNT - position);
            memset(bits, 0xFF, sizeof bits);
            assert_true(hybrid_read_bits(&runs, position, count, bits, &err));
            for (uint32_t i = 0; i < (count / 64 + 1) * 64; i++)
                assert_int_equal(bits[i / 64] >> i % 64 & 1, i < count && values[position + i]);
        }
        assert_false(hybrid_read_bits(&cut, COUNT - 1, 1, bits, &err));
        assert_int_equal(err.code, ERR_HIVE_BAD_DATA);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(picks_what_was_encoded),
                                       cmocka_unit_test(reads_bits_from_any_position)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

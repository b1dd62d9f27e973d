// Our Snappy decoder accepts, refuses and produces exactly what Google's does.
#include "base/hash.h"
#include "format/snappy.h"

#include <setjmp.h>
#include <snappy-c.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MAX_BYTES = 200000, SHAPE_COUNT = 8 };

static uint64_t draw(uint64_t *seed, uint64_t limit) { return hash_mix(++*seed) % limit; }

// Decodes in random steps, between buffers that have no more room than is promised. Returns the verdict.
static bool check(const uint8_t *stream, size_t stream_bytes, size_t out_bytes, uint64_t *seed) {
    uint8_t *in = calloc(stream_bytes + OVERREAD_BYTES, 1), *out = malloc(out_bytes + SNAPPY_SLACK_BYTES);
    char *expected = malloc(out_bytes + 1);
    memcpy(in, stream, stream_bytes);
    size_t size = out_bytes;
    bool valid =
        snappy_uncompress((char *)in, stream_bytes, expected, &size) == SNAPPY_OK && size == out_bytes;
    Snappy snappy;
    bool ok = snappy_start(&snappy, in, stream_bytes, out, out_bytes);
    for (size_t ready = 0; ok && ready < out_bytes;) {
        size_t before = ready, step = 1 + draw(seed, 30000);
        ready = MIN(out_bytes, ready + step);
        ok = snappy_advance(&snappy, ready);
        assert_true(!valid || (ok && memcmp(out + before, expected + before, ready - before) == 0));
    }
    assert_int_equal(ok, valid);
    assert_true(!valid || memcmp(out, expected, out_bytes) == 0);
    free(in);
    free(out);
    free(expected);
    return valid;
}

static void check_with_damage(uint8_t *stream, size_t stream_bytes, size_t out_bytes, uint64_t *seed) {
    assert_true(check(stream, stream_bytes, out_bytes, seed));
    assert_false(check(stream, draw(seed, stream_bytes), out_bytes, seed));
    for (int i = 0; i < 6; i++) {
        uint8_t *byte = &stream[draw(seed, i % 2 ? stream_bytes : MIN(stream_bytes, 300))], old = *byte;
        *byte = i < 2 ? 0 : (uint8_t)draw(seed, 256);
        check(stream, stream_bytes, out_bytes, seed);
        *byte = old;
    }
}

// Each shape leads to another of the decoder's loops.
static void fill(uint8_t *data, size_t size, uint64_t shape, uint64_t *seed) {
    static const char *const words[] = {"a ", "quick ", "furiously final ",
                                        "https://example.org/a/longer/path/than/most/"};
    for (uint64_t at = 0, key = 0, length; at < size; at += length) {
        uint64_t value = shape == 0 ? draw(seed, 2000000) : shape == 1 ? ++key : (key += !draw(seed, 4));
        const void *item = &value;
        length = shape == 3 ? 4 : 8;
        if (shape == 4 || shape == 5) {
            item = words[draw(seed, shape - 1)];
            length = strlen(item);
        } else if (shape >= 6) {
            value = draw(seed, shape == 6 ? 4 : 40) ? hash_mix(++*seed) : 0;
        }
        memcpy(data + at, item, MIN(length, size - at));
    }
}

static void agrees_on_compressed_columns(UNUSED void **state) {
    static uint8_t data[MAX_BYTES], stream[2 * MAX_BYTES];
    for (uint64_t round = 0, seed = 0; round < 240; round++) {
        size_t size = 1 + draw(&seed, round < 40 ? MAX_BYTES : 9000), stream_bytes = sizeof stream;
        fill(data, size, round % SHAPE_COUNT, &seed);
        assert_int_equal(snappy_compress((char *)data, size, (char *)stream, &stream_bytes), SNAPPY_OK);
        check_with_damage(stream, stream_bytes, size, &seed);
    }
}

static uint8_t *put(uint8_t *at, uint64_t tag, uint64_t number, size_t number_bytes) {
    *at = (uint8_t)tag;
    return (uint8_t *)memcpy(at + 1, &number, number_bytes) + number_bytes;
}

// Other compressors use forms that Google's does not: short copies, COPY_4 and padded literal sizes.
static void agrees_on_every_form_of_element(UNUSED void **state) {
    static uint8_t stream[8 * MAX_BYTES];
    for (uint64_t round = 0, seed = 0; round < 500; round++) {
        size_t out_bytes = 1 + draw(&seed, round % 50 ? 9000 : MAX_BYTES), longest = 4 << draw(&seed, 5);
        uint64_t close_in_8 = draw(&seed, 9), farthest = 1 << draw(&seed, 18), rarity = 1 << draw(&seed, 10);
        uint8_t *at = stream;
        for (size_t rest = out_bytes; rest; rest >>= 7)
            *at++ = (uint8_t)(rest | (rest > 127) << 7);
        for (size_t made = 0, size; made < out_bytes; made += size) {
            size = 1 + draw(&seed, MIN(longest, out_bytes - made));
            bool is_rare = !draw(&seed, rarity);
            if (!made || !draw(&seed, 3)) {
                size_t extra = is_rare || size > 60 ? 1 + draw(&seed, 4) : 0;
                at = put(at, (extra ? 59 + extra : size - 1) << 2, size - 1, extra);
                for (size_t i = 0; i < size; i++)
                    *at++ = (uint8_t)draw(&seed, 256);
                continue;
            }
            uint64_t offset =
                made >= 8 && draw(&seed, 8) < close_in_8 ? 8 : 1 + draw(&seed, MIN(made, farthest));
            if (is_rare || offset > UINT16_MAX)
                at = put(at, (size - 1) << 2 | 3, offset, 4);
            else if (size >= 4 && size < 12 && offset < 2048)
                at = put(at, offset >> 8 << 5 | (size - 4) << 2 | 1, offset, 1);
            else
                at = put(at, (size - 1) << 2 | 2, offset, 2);
        }
        check_with_damage(stream, (size_t)(at - stream), out_bytes, &seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_on_compressed_columns),
                                       cmocka_unit_test(agrees_on_every_form_of_element)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

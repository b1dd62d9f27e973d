// Sizes and depths that a file only claims are refused before memory is taken for them.
#include "format/avro/avro.h"
#include "format/codec.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool takes_avro_depth(uint32_t depth) {
    Arena *arena = arena_create(NULL);
    const char *schema = "\"int\"";
    for (uint32_t i = 0; i < depth; i++)
        schema = string_format(arena, "{\"type\": \"array\", \"items\": %s}", schema);
    bool ok = avro_parse_schema(arena, text_of(schema), &(Error){0});
    arena_destroy(arena);
    return ok;
}

static void avro_schemas_have_a_depth(void **state UNUSED) {
    assert_true(takes_avro_depth(64));
    assert_false(takes_avro_depth(65));
}

static void claimed_sizes_are_checked_for_every_codec(void **state UNUSED) {
    static const uint8_t stored[(1 << 20) + OVERREAD_BYTES];
    Budget budget = {.limit_bytes = 1 << 20};
    Arena *arena = arena_create(&budget);
    Codecs *codecs = codecs_new(arena);
    Block *buffer = arena_block(arena);
    Content content;
    Error err;
    for (Compression codec = CODEC_SNAPPY; codec <= CODEC_ZSTD; codec++) {
        assert_false(content_open(&content, codecs, codec, stored, 2, buffer, 1 << 30, &err));
        assert_int_equal(err.code, ERR_HIVE_BAD_DATA);
        assert_false(content_open(&content, codecs, codec, stored, 1 << 20, buffer, (size_t)1 << 31, &err));
        assert_int_equal(err.code, ERR_HIVE_BAD_DATA);
        assert_false(content_open(&content, codecs, codec, stored, 1 << 20, buffer, 16 << 20, &err));
        assert_int_equal(err.code, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT);
    }
    assert_true(budget.peak_bytes <= budget.limit_bytes);
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(avro_schemas_have_a_depth),
                                       cmocka_unit_test(claimed_sizes_are_checked_for_every_codec)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

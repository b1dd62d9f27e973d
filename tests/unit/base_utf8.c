// The quick check of UTF-8 against utf8proc's decoder.
#include "base/utf8.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool decodes(Text text) {
    for (size_t at = 0; at < text.size;)
        TRY(utf8_decode(text, &at) != UTF8_INVALID);
    return true;
}

static void every_start_of_a_character_is_judged_as_it_decodes(UNUSED void **state) {
    static const char tails[][2] = {"\x80\xBF",
                                    "\xBF"
                                    "a",
                                    "a\x80", "\xC2\x80"};
    char bytes[] = "eight or more....";
    char *character = bytes + sizeof bytes - 1 - UTF8_MAX_BYTES;
    for (uint32_t start = 0; start <= UINT16_MAX; start++) {
        for (size_t i = 0; i < COUNT_OF(tails) * UTF8_MAX_BYTES; i++) {
            memcpy(mempcpy(character, &start, 2), tails[i / UTF8_MAX_BYTES], 2);
            Text text = {bytes, sizeof bytes - 1 - i % UTF8_MAX_BYTES};
            assert_int_equal(utf8_is_valid(text), decodes(text));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_start_of_a_character_is_judged_as_it_decodes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

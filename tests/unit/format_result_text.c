// The quick ways of writing results as JSON and as CSV agree with plain ones.
#include "base/utf8.h"
#include "format/csv/quote.h"
#include "protocol/json.h"
#include "random_vectors.h"

enum { ROWS = 2000 };

static void random_strings(Arena *arena, Value *strings) {
    static const char *const parts[] = {
        "a",    "plain text", "sixteen bytes ~!", " ", ",", "\"",   "\\",  "\n", "\r",
        "\x01", "\x7F",       "\xC2\x85",         "é", "😀", "\xC3", "\x80"};
    uint64_t seed = 1;
    for (uint32_t row = 0; row < ROWS; row++) {
        TextBuffer text = {.arena = arena};
        for (uint32_t left = random_below(&seed, 8); left > 0; left--)
            buffer_puts(&text, parts[random_below(&seed, row % 2 ? 4 : COUNT_OF(parts))]);
        size_t size = text.size;
        buffer_puts(&text, "\",\\"); // what lies beyond the end must not count
        strings[row] = (Value){.text = {text.data, size}};
    }
}

static void append_json_plainly(TextBuffer *out, Text text) {
    for (size_t at = 0, start = 0; at < text.size; start = at) {
        int32_t code = utf8_decode(text, &at);
        if (code == '"' || code == '\\' || code == '\n' || code == '\r')
            buffer_printf(out, "\\%c", code == '\n' ? 'n' : code == '\r' ? 'r' : code);
        else if (code < ' ' || (code >= 0x7F && code < 0xA0))
            buffer_printf(out, "\\u%04x", code == UTF8_INVALID ? UNICODE_REPLACEMENT : code);
        else
            buffer_append(out, (Text){text.data + start, at - start});
    }
}

static void json_agrees(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    Value *strings = ARENA_RAW(arena, Value, ROWS);
    random_strings(arena, strings);
    TextBuffer expected = {.arena = arena}, singly = {.arena = arena};
    for (uint32_t row = 0; row < ROWS; row++) {
        buffer_puts(&expected, row ? ",[\"" : "[\"");
        append_json_plainly(&expected, strings[row].text);
        buffer_puts(&expected, "\"]");
        buffer_puts(&singly, row ? ",[" : "[");
        json_append_text(&singly, strings[row].text);
        buffer_puts(&singly, "]");
    }
    Page *page = page_new(arena, 1, ROWS);
    page->columns[0] = vector_from_values(arena, &type_varchar, strings, ROWS);
    JsonRows rows = {.arena = arena, .block = arena_block(arena)};
    assert_true(json_rows_append(&rows, page, &(uint32_t){0}, 1 << 20, &(Error){0}));
    assert_true(text_equal(json_rows_text(&rows), buffer_text(&expected)));
    assert_true(text_equal(buffer_text(&singly), buffer_text(&expected)));
    arena_destroy(arena);
}

static void csv_agrees(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    Value *strings = ARENA_RAW(arena, Value, ROWS);
    random_strings(arena, strings);
    for (uint32_t row = 0; row < ROWS; row++) {
        Text text = strings[row].text;
        bool quoted = !text.size || text.data[0] == ' ' || text.data[text.size - 1] == ' ' ||
                      strpbrk(text_to_string(arena, text), ",\"\r\n");
        TextBuffer expected = {.arena = arena};
        buffer_puts(&expected, quoted ? "\"" : "");
        for (size_t at = 0; at < text.size; at++)
            buffer_printf(&expected, text.data[at] == '"' ? "\"%c" : "%c", text.data[at]);
        buffer_puts(&expected, quoted ? "\"" : "");
        char *out = arena_alloc_raw(arena, csv_field_room(text));
        assert_true(
            text_equal((Text){out, (size_t)(csv_write_field(out, text, ',') - out)}, buffer_text(&expected)));
    }
    arena_destroy(arena);
}

// Each is made into JSON by a form of its own, and shown by the general one.
static void numbers_and_dates_agree(void **state UNUSED) {
    uint64_t seed = 2;
    Arena *arena = arena_create(NULL);
    for (int round = 0; round < 300; round++, arena_reset(arena)) {
        const Type *type = round % 12 == 10   ? &type_date
                           : round % 12 == 11 ? &type_bigint
                                              : type_decimal(arena, 20, round % 12);
        Page *page = page_new(arena, 1, 50);
        page->columns[0] = random_vector(&seed, arena, type, page->row_count);
        TextBuffer expected = {.arena = arena};
        for (uint32_t row = 0; row < page->row_count; row++) {
            Value value = vector_get(page->columns[0], row);
            const char *quote = value.is_null || type == &type_bigint ? "" : "\"";
            buffer_printf(&expected, "%s[%s%s", row ? "," : "", quote, value.is_null ? "null" : "");
            if (!value.is_null)
                value_format(&expected, type, value);
            buffer_printf(&expected, "%s]", quote);
        }
        JsonRows rows = {.arena = arena, .block = arena_block(arena)};
        assert_true(json_rows_append(&rows, page, &(uint32_t){0}, 1 << 20, &(Error){0}));
        assert_true(text_equal(json_rows_text(&rows), buffer_text(&expected)));
    }
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(json_agrees), cmocka_unit_test(csv_agrees),
                                       cmocka_unit_test(numbers_and_dates_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

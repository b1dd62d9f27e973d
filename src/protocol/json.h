// protocol/json.h: strings and result rows as JSON.
// Bytes that are not UTF-8 become U+FFFD, and every control character is escaped, so the text is also safe
// on a terminal.
#pragma once
#include "protocol/statement.h"
#include "vector/page.h"

void json_append_text(TextBuffer *out, Text text);
void json_append_string(TextBuffer *out, const char *string); // NULL is null
// `prefix` as it is, and then the string; or nothing, if that is NULL.
void json_append_field(TextBuffer *out, const char *prefix, const char *string);
static inline const char *json_boolean(bool value) { return value ? "true" : "false"; }

// Each as a string, with its colon.
typedef LIST(Text) JsonKeys;
JsonKeys json_keys_of(Arena *arena, NameList names);

// Start with `arena`, `block` and what differs from zero.
typedef struct JsonRows {
    Arena *arena;
    Block *block;  // has the text; on the arena's budget
    JsonKeys keys; // none: arrays with commas between them. Otherwise an object a line, with these keys
    bool round_to_millis;
    bool is_natural; // for files: decimals are numbers, rows with names are objects, and json is itself
    size_t size_bytes;
    TextBuffer scratch;
} JsonRows;

// Appends rows of a flat page from `*row` on, and moves `*row`, until it or `limit_bytes` is used up.
MUST_USE bool json_rows_append(JsonRows *rows, const Page *page, uint32_t *row, size_t limit_bytes,
                               Error *err);
static inline Text json_rows_text(const JsonRows *rows) {
    return (Text){rows->size_bytes ? rows->block->data : "", rows->size_bytes};
}

// One value of a string layout, as natural rows have it. Gives its end.
size_t json_value_room(const Type *type, Text text);
char *json_write_natural(char *out, const Type *type, Value value, TextBuffer *scratch);

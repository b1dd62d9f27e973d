// base/text.h: borrowed bytes, and strings built in an arena.
#pragma once
#include "base/arena.h"

#include <string.h>

// Not terminated; `data` is never NULL.
typedef struct Text {
    const char *data;
    size_t size;
} Text;

typedef LIST(const char *) NameList;

static inline Text text_of(const char *string) { return (Text){string, strlen(string)}; }
static inline bool text_equal(Text a, Text b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}
// By bytes, which for UTF-8 is by code points.
static inline int text_compare(Text a, Text b) {
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline Text text_without_padding(Text text) {
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

// `names` ends with NULL, or is NULL.
bool names_have(const char *const *names, const char *name);
char *text_to_string(Arena *arena, Text text);
PRINTF_LIKE(2, 3) char *string_format(Arena *arena, const char *format, ...);

// Start with `{.arena = arena}`. Once anything is appended, `data` is terminated.
typedef struct TextBuffer {
    Arena *arena;
    char *data;
    size_t size, capacity;
} TextBuffer;

// Room for `size` more bytes; write them, then call buffer_commit() with how many were written.
char *buffer_reserve(TextBuffer *buffer, size_t size);
void buffer_commit(TextBuffer *buffer, size_t size);
void buffer_append(TextBuffer *buffer, Text text);
static inline void buffer_puts(TextBuffer *buffer, const char *string) {
    buffer_append(buffer, text_of(string));
}
PRINTF_LIKE(2, 3) void buffer_printf(TextBuffer *buffer, const char *format, ...);
static inline const char *buffer_string(const TextBuffer *buffer) { return buffer->data ? buffer->data : ""; }
static inline Text buffer_text(const TextBuffer *buffer) {
    return (Text){buffer_string(buffer), buffer->size};
}

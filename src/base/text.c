// base/text.c: strings built in an arena.
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

char *text_to_string(Arena *arena, Text text) {
    char *string = arena_alloc_raw(arena, text.size + 1);
    memcpy(string, text.data, text.size);
    string[text.size] = '\0';
    return string;
}

char *buffer_reserve(TextBuffer *buffer, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        buffer->capacity = MAX(buffer->size + size + 1, 2 * buffer->capacity + 32);
        char *larger = arena_alloc_raw(buffer->arena, buffer->capacity);
        buffer->data = memcpy(larger, buffer_string(buffer), buffer->size);
    }
    return buffer->data + buffer->size;
}

void buffer_commit(TextBuffer *buffer, size_t size) {
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_append(TextBuffer *buffer, Text text) {
    memcpy(buffer_reserve(buffer, text.size), text.data, text.size);
    buffer_commit(buffer, text.size);
}

PRINTF_LIKE(2, 0) static void buffer_vprintf(TextBuffer *buffer, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args);
    vsnprintf(buffer_reserve(buffer, size), size + 1, format, again);
    va_end(again);
    buffer_commit(buffer, size);
}

void buffer_printf(TextBuffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(buffer, format, args);
    va_end(args);
}

char *string_format(Arena *arena, const char *format, ...) {
    TextBuffer buffer = {.arena = arena};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&buffer, format, args);
    va_end(args);
    return buffer.data;
}

bool names_have(const char *const *names, const char *name) {
    while (names && *names && strcmp(*names, name) != 0)
        names++;
    return names && *names;
}

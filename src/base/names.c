// base/names.c: folding the letter case of names.
#include "base/names.h"
#include "base/utf8.h"

#include <utf8proc.h>

const char *name_lower(Arena *arena, Text name) {
    TextBuffer lower = {.arena = arena};
    for (size_t at = 0; at < name.size;) {
        int32_t code_point = utf8_decode(name, &at);
        code_point = code_point == UTF8_INVALID ? UNICODE_REPLACEMENT : utf8proc_tolower(code_point);
        buffer_commit(&lower, utf8_encode(code_point, buffer_reserve(&lower, UTF8_MAX_BYTES)));
    }
    return buffer_string(&lower);
}

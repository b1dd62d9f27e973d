// base/utf8.h: code points in UTF-8. Any bytes are safe here. For counting and cutting, a character is a byte
// that is not a continuation (10xxxxxx), with all the continuations after it.
#pragma once
#include "base/text.h"

enum { UTF8_MAX_BYTES = 4, UTF8_INVALID = -1, UNICODE_REPLACEMENT = 0xFFFD };

static ALWAYS_INLINE bool utf8_is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

// Where the character at `at` ends; `at` is less than the size.
static ALWAYS_INLINE size_t utf8_next(Text text, size_t at) {
    do
        at++;
    while (at < text.size && utf8_is_continuation(text.data[at]));
    return at;
}

// Where the character before `at` starts; `at` is not zero.
static ALWAYS_INLINE size_t utf8_previous(Text text, size_t at) {
    do
        at--;
    while (at > 0 && utf8_is_continuation(text.data[at]));
    return at;
}

bool utf8_is_ascii(Text text);
bool utf8_is_valid(Text text);
size_t utf8_length(Text text);
// The first `count` characters, or all if there are fewer.
Text utf8_prefix(Text text, size_t count);

// The code point at `*at`, which is less than the size and moves past it. UTF8_INVALID stands for one stray
// byte, or for a lead byte and as many of the continuations that it calls for as are there.
int32_t utf8_decode(Text text, size_t *at);
bool unicode_is_scalar(int64_t code_point); // in range, and not a surrogate
// Returns how many bytes it wrote for the scalar value.
size_t utf8_encode(int32_t code_point, char out[UTF8_MAX_BYTES]);

void utf8_append_mended(TextBuffer *out, Text text); // with U+FFFD for each UTF8_INVALID

// The two UTF-16 units of a character beyond U+FFFF; and that character, or -1 if they are no pair.
static inline int32_t utf16_high(int32_t code) { return 0xD800 + ((code - 0x10000) >> 10); }
static inline int32_t utf16_low(int32_t code) { return 0xDC00 | (code & 0x3FF); }
static inline int32_t utf16_join(int32_t high, int32_t low) {
    bool is_pair = (high & ~0x3FF) == 0xD800 && (low & ~0x3FF) == 0xDC00;
    return is_pair ? 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF)) : -1;
}

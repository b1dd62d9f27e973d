// base/utf8.c: counting goes eight bytes at a time; utf8proc decodes and encodes.
#include "base/utf8.h"

#include <utf8proc.h>

#define HIGH_BITS UINT64_C(0x8080808080808080)

static uint64_t load_word(const char *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static size_t count_continuations(uint64_t word) {
    return ((word & ~(word << 1) & HIGH_BITS) >> 7) * UINT64_C(0x0101010101010101) >> 56;
}

bool utf8_is_ascii(Text text) {
    uint64_t bits = 0;
    if (text.size < 8) {
        for (size_t at = 0; at < text.size; at++)
            bits |= (uint8_t)text.data[at];
    } else {
        bits = load_word(text.data + text.size - 8);
        for (size_t at = 0; at + 8 < text.size; at += 8)
            bits |= load_word(text.data + at);
    }
    return !(bits & HIGH_BITS);
}

// The size of the well-formed character that starts with a byte beyond ASCII, or zero.
static size_t sequence_size(const uint8_t *bytes, size_t left) {
    uint8_t lead = bytes[0];
    size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    TRY(lead >= 0xC2 && lead <= 0xF4 && size <= left);
    // The second byte tells a form that is too long, a surrogate, and what lies beyond U+10FFFF.
    TRY(bytes[1] >= (lead == 0xE0   ? 0xA0
                     : lead == 0xF0 ? 0x90
                                    : 0x80) &&
        bytes[1] <= (lead == 0xED   ? 0x9F
                     : lead == 0xF4 ? 0x8F
                                    : 0xBF));
    return utf8_is_continuation((char)bytes[size / 2]) && utf8_is_continuation((char)bytes[size - 1]) ? size
                                                                                                      : 0;
}

bool utf8_is_valid(Text text) {
    if (utf8_is_ascii(text))
        return true;
    for (size_t at = 0, size; at < text.size; at += size) {
        const uint8_t *bytes = (const uint8_t *)text.data + at;
        size = bytes[0] >= 0x80 ? sequence_size(bytes, text.size - at)
               : at + 8 <= text.size && !(load_word(text.data + at) & HIGH_BITS) ? 8
                                                                                 : 1;
        TRY(size);
    }
    return true;
}

size_t utf8_length(Text text) {
    size_t continuations = 0, at = 0;
    for (; at + 8 <= text.size; at += 8)
        continuations += count_continuations(load_word(text.data + at));
    if (at > 0 && at < text.size) // the last word, without the bytes that are counted already
        continuations +=
            count_continuations(load_word(text.data + text.size - 8) >> 8 * (at + 8 - text.size));
    else
        for (; at < text.size; at++)
            continuations += utf8_is_continuation(text.data[at]);
    return text.size - continuations;
}

Text utf8_prefix(Text text, size_t count) {
    if (count >= text.size || count == 0)
        return (Text){text.data, count ? text.size : 0};
    size_t at = 0;
    for (; count >= 8 && at + 8 <= text.size; at += 8)
        count -= 8 - count_continuations(load_word(text.data + at));
    while (at < text.size && (utf8_is_continuation(text.data[at]) || count-- > 0))
        at++;
    return (Text){text.data, at};
}

int32_t utf8_decode(Text text, size_t *at) {
    const uint8_t *bytes = (const uint8_t *)text.data + *at;
    int32_t code_point = bytes[0];
    size_t left = text.size - *at, size = 1;
    if (code_point >= 0x80) {
        size_t wanted = code_point < 0xFE ? (size_t)__builtin_clz(~((uint32_t)code_point << 24)) : 1;
        while (size < MIN(wanted, left) && utf8_is_continuation((char)bytes[size]))
            size++;
        if (utf8proc_iterate(bytes, (utf8proc_ssize_t)size, &code_point) < 0)
            code_point = UTF8_INVALID;
    }
    *at += size;
    return code_point;
}

bool unicode_is_scalar(int64_t code_point) {
    return code_point == (int32_t)code_point && utf8proc_codepoint_valid((int32_t)code_point);
}

size_t utf8_encode(int32_t code_point, char out[UTF8_MAX_BYTES]) {
    return (size_t)utf8proc_encode_char(code_point, (uint8_t *)out);
}

void utf8_append_mended(TextBuffer *out, Text text) {
    for (size_t at = 0; at < text.size;) {
        int32_t code_point = utf8_decode(text, &at);
        buffer_commit(out, utf8_encode(code_point == UTF8_INVALID ? UNICODE_REPLACEMENT : code_point,
                                       buffer_reserve(out, UTF8_MAX_BYTES)));
    }
}

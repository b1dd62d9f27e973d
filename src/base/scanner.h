// base/scanner.h: reading small textual forms from left to right. What does not match is not consumed.
#pragma once
#include "base/text.h"

#include <strings.h>

typedef struct Scanner {
    const char *at, *end;
} Scanner;

static inline bool ascii_is_digit(int byte) { return (unsigned)(byte - '0') < 10; }
static inline bool ascii_is_letter(int byte) { return (unsigned)((byte | 0x20) - 'a') < 26; }

// -1 if the byte is not one.
static inline int hex_digit(int byte) {
    static const int8_t successors[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                           12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return successors[(uint8_t)byte] - 1;
}

static inline Scanner scanner_of(Text text) { return (Scanner){text.data, text.data + text.size}; }
static inline bool scan_done(const Scanner *in) { return in->at == in->end; }
static inline Text scan_rest(const Scanner *in) { return (Text){in->at, (size_t)(in->end - in->at)}; }
// -1 at the end.
static inline int scan_peek(const Scanner *in) { return scan_done(in) ? -1 : (uint8_t)*in->at; }

static inline bool scan_char(Scanner *in, char expected) {
    if (scan_done(in) || *in->at != expected)
        return false;
    in->at++;
    return true;
}

static inline bool scan_text(Scanner *in, Text expected) {
    if (scan_rest(in).size < expected.size || memcmp(in->at, expected.data, expected.size) != 0)
        return false;
    in->at += expected.size;
    return true;
}

// In any letter case.
static inline bool scan_word(Scanner *in, const char *word) {
    size_t size = strlen(word);
    if (scan_rest(in).size < size || strncasecmp(in->at, word, size) != 0)
        return false;
    in->at += size;
    return true;
}

static inline bool text_is_word(Text text, const char *word) {
    Scanner in = scanner_of(text);
    return scan_word(&in, word) && scan_done(&in);
}

// As many digits as there are, from `least` to `most`; no more than 18.
static inline bool scan_digits(Scanner *in, int least, int most, int64_t *out) {
    Scanner ahead = *in;
    int64_t value = 0;
    while (ahead.at - in->at < most && ascii_is_digit(scan_peek(&ahead)))
        value = value * 10 + (*ahead.at++ - '0');
    if (ahead.at - in->at < least)
        return false;
    *in = ahead;
    *out = value;
    return true;
}

// 1, or -1 after a minus sign.
static inline int scan_sign(Scanner *in) { return !scan_char(in, '+') && scan_char(in, '-') ? -1 : 1; }

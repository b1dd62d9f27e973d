// base/base64.c: three bytes are four digits.
#include "base/base64.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
static const char *const alphabets[] = {LETTERS_AND_DIGITS "+/", LETTERS_AND_DIGITS "-_"};

char *base64_encode(char *out, Text bytes, Base64Alphabet alphabet) {
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t size = MIN(bytes.size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < size ? (uint8_t)bytes.data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *out++ = i <= size ? alphabets[alphabet][bits >> (18 - 6 * i) & 63] : '=';
    }
    return out;
}

char *base64_decode(char *out, Text text, Base64Alphabet alphabet) {
    if (text.size > 0 && text.size % 4 == 0 && text.data[text.size - 1] == '=')
        text.size -= text.data[text.size - 2] == '=' ? 2 : 1;
    TRY(text.size % 4 != 1);
    uint32_t bits = 0, held = 0;
    for (size_t at = 0; at < text.size; at++) {
        const char *digit = memchr(alphabets[alphabet], text.data[at], 64);
        TRY(digit);
        bits = bits << 6 | (uint32_t)(digit - alphabets[alphabet]);
        held += 6;
        if (held >= 8) {
            held -= 8;
            *out++ = (char)(bits >> held);
        }
    }
    return out;
}

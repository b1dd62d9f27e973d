// base/base64.c: three bytes are four digits.
#include "base/base64.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
static const char *const alphabets[] = {LETTERS_AND_DIGITS "+/", LETTERS_AND_DIGITS "-_"};

// What is added to a digit to give its value; zero for any other byte.
#define COMMON_STEPS ['A' ... 'Z'] = -'A', ['a' ... 'z'] = 26 - 'a', ['0' ... '9'] = 52 - '0'
static const int8_t steps[][256] = {
    {COMMON_STEPS, ['+'] = 62 - '+', ['/'] = 63 - '/'},
    {COMMON_STEPS, ['-'] = 62 - '-', ['_'] = 63 - '_'},
};

// `size` is from 1 to 3.
static ALWAYS_INLINE char *encode_group(char *out, const char *bytes, size_t size, const char *digits) {
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; i++)
        bits = bits << 8 | (i < size ? (uint8_t)bytes[i] : 0);
    for (size_t i = 0; i < 4; i++)
        out[i] = (char)(i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=');
    return out + 4;
}

char *base64_encode(char *out, Text bytes, Base64Alphabet alphabet) {
    size_t at = 0;
    for (; at + 3 <= bytes.size; at += 3)
        out = encode_group(out, bytes.data + at, 3, alphabets[alphabet]);
    return at < bytes.size ? encode_group(out, bytes.data + at, bytes.size - at, alphabets[alphabet]) : out;
}

// `size` is from 2 to 4.
static ALWAYS_INLINE char *decode_group(char *out, const uint8_t *digits, size_t size, const int8_t *step) {
    uint32_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        TRY(step[digits[i]]);
        bits |= (uint32_t)(digits[i] + step[digits[i]]) << (18 - 6 * i);
    }
    for (size_t i = 0; i + 1 < size; i++)
        *out++ = (char)(bits >> (16 - 8 * i));
    return out;
}

char *base64_decode(char *out, Text text, Base64Alphabet alphabet) {
    if (text.size > 0 && text.size % 4 == 0 && text.data[text.size - 1] == '=')
        text.size -= text.data[text.size - 2] == '=' ? 2 : 1;
    TRY(text.size % 4 != 1);
    const uint8_t *digits = (const uint8_t *)text.data, *whole_end = digits + text.size / 4 * 4;
    for (; digits < whole_end; digits += 4)
        TRY(out = decode_group(out, digits, 4, steps[alphabet]));
    return text.size % 4 ? decode_group(out, digits, text.size % 4, steps[alphabet]) : out;
}

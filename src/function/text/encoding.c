// function/text/encoding.c: bytes as hexadecimal, base32 and base64 text, and numbers as bytes.
#include "base/base64.h"
#include "function/text/common.h"

#include <math.h>

static bool to_hex(Call *call UNUSED, StrWriter *out, Text bytes) {
    char *room = writer_reserve(out, 2 * bytes.size);
    TRY(room);
    for (size_t at = 0; at < bytes.size; at++) {
        room[2 * at] = "0123456789ABCDEF"[(uint8_t)bytes.data[at] >> 4];
        room[2 * at + 1] = "0123456789ABCDEF"[bytes.data[at] & 15];
    }
    out->size = 2 * bytes.size;
    return true;
}
SCALAR_LOOP_1(to_hex, text, text)

static bool from_hex(Call *call, StrWriter *out, Text text) {
    if (text.size % 2)
        return fail_argument(call, "Hexadecimal text cannot have an odd length: %zu", text.size);
    char *room = writer_reserve(out, text.size / 2);
    TRY(room);
    for (size_t at = 0; at < text.size; at += 2) {
        int high = hex_digit(text.data[at]), low = hex_digit(text.data[at + 1]);
        if (high < 0 || low < 0)
            return fail_argument(call, "Not a hexadecimal digit at byte %zu", at + 1 + (high >= 0));
        room[out->size++] = (char)(high << 4 | low);
    }
    return true;
}
SCALAR_LOOP_1(from_hex, text, text)

static bool encode(StrWriter *out, Text bytes, Base64Alphabet alphabet) {
    char *room = writer_reserve(out, base64_size(bytes.size));
    TRY(room);
    out->size = (size_t)(base64_encode(room, bytes, alphabet) - room);
    return true;
}

static bool decode(Call *call, StrWriter *out, Text text, Base64Alphabet alphabet) {
    char *room = writer_reserve(out, text.size);
    TRY(room);
    char *end = base64_decode(room, text, alphabet);
    if (!end)
        return fail_argument(call, "The text is not valid base64");
    out->size = (size_t)(end - room);
    return true;
}

static bool to_base64(Call *call UNUSED, StrWriter *out, Text in) { return encode(out, in, BASE64_STANDARD); }
SCALAR_LOOP_1(to_base64, text, text)

static bool to_base64url(Call *call UNUSED, StrWriter *out, Text in) { return encode(out, in, BASE64_URL); }
SCALAR_LOOP_1(to_base64url, text, text)

static bool from_base64(Call *call, StrWriter *out, Text in) {
    return decode(call, out, in, BASE64_STANDARD);
}
SCALAR_LOOP_1(from_base64, text, text)

static bool from_base64url(Call *call, StrWriter *out, Text in) { return decode(call, out, in, BASE64_URL); }
SCALAR_LOOP_1(from_base64url, text, text)

static bool to_base32(Call *call UNUSED, StrWriter *out, Text bytes) {
    size_t size = (bytes.size + 4) / 5 * 8;
    char *room = writer_reserve(out, size), *end = room;
    TRY(room);
    uint32_t bits = 0;
    int held = 0;
    for (size_t at = 0; at < bytes.size || held > 0; held -= 5) {
        if (held < 5) {
            bits = at < bytes.size ? bits << 8 | (uint8_t)bytes.data[at] : bits << (5 - held);
            held = at++ < bytes.size ? held + 8 : 5;
        }
        *end++ = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[bits >> (held - 5) & 31];
    }
    memset(end, '=', size - (size_t)(end - room));
    out->size = size;
    return true;
}
SCALAR_LOOP_1(to_base32, text, text)

static bool from_base32(Call *call, StrWriter *out, Text text) {
    while (text.size > 0 && text.data[text.size - 1] == '=')
        text.size--;
    char *room = writer_reserve(out, text.size);
    TRY(room);
    uint32_t bits = 0, held = 0;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t letter = (uint8_t)(text.data[at] - 'A'), digit = (uint8_t)(text.data[at] - '2');
        if (letter >= 26 && digit >= 6)
            return fail_argument(call, "Not a base32 digit at byte %zu", at + 1);
        bits = bits << 5 | (letter < 26 ? letter : digit + 26u);
        held += 5;
        if (held >= 8) {
            held -= 8;
            room[out->size++] = (char)(bits >> held);
        }
    }
    return held < 5 || fail_argument(call, "Base32 text cannot have %zu digits", text.size);
}
SCALAR_LOOP_1(from_base32, text, text)

static size_t size_of_number(const Type *type) { return layout_size(type->layout); }

static bool to_big_endian(Call *call, StrWriter *out, int64_t value) {
    return writer_append_big_endian(out, (uint64_t)value, size_of_number(call->function->argument_types[0]));
}
SCALAR_LOOP_1(to_big_endian, text, i64)

static bool from_big_endian(Call *call, int64_t *out, Text bytes) {
    size_t size = size_of_number(call->function->result);
    if (bytes.size != size)
        return fail_argument(call, "%s takes %zu bytes, not %zu", call->function->name, size, bytes.size);
    uint64_t bits;
    memcpy(&bits, bytes.data, sizeof bits);
    *out = (int64_t)__builtin_bswap64(bits) >> 8 * (sizeof bits - size);
    return true;
}
SCALAR_LOOP_1(from_big_endian, i64, text)

typedef union FloatBits {
    float single;
    double number;
    int32_t narrow;
    int64_t wide;
} FloatBits;

// All NaNs give the same bytes, since their sign depends on the CPU that made them.
static bool to_ieee754(Call *call, StrWriter *out, double number) {
    number = isnan(number) ? NAN : number;
    return to_big_endian(call, out,
                         call->function->argument_types[0]->kind == TYPE_REAL
                             ? (FloatBits){.single = (float)number}.narrow
                             : (FloatBits){.number = number}.wide);
}
SCALAR_LOOP_1(to_ieee754, text, f64)

static bool from_ieee754(Call *call, double *out, Text bytes) {
    int64_t bits = 0;
    TRY(from_big_endian(call, &bits, bytes));
    *out = call->function->result->kind == TYPE_REAL ? (FloatBits){.narrow = (int32_t)bits}.single
                                                     : (FloatBits){.wide = bits}.number;
    return true;
}
SCALAR_LOOP_1(from_ieee754, f64, text)

const ScalarDef encoding_functions[] = {
    {"to_hex(varbinary) -> varchar", to_hex_loop, .about = "Bytes as hexadecimal digits."},
    {"from_hex(varchar(x)) -> varbinary", from_hex_loop, CAN_FAIL,
     .about = "The bytes that hexadecimal digits spell."},
    {"from_hex(varbinary) -> varbinary", from_hex_loop, CAN_FAIL},
    {"to_base64(varbinary) -> varchar", to_base64_loop, .about = "Bytes as base64."},
    {"from_base64(varchar(x)) -> varbinary", from_base64_loop, CAN_FAIL,
     .about = "The bytes that base64 spells."},
    {"from_base64(varbinary) -> varbinary", from_base64_loop, CAN_FAIL},
    {"to_base64url(varbinary) -> varchar", to_base64url_loop,
     .about = "Bytes as base64 in the alphabet for URLs."},
    {"from_base64url(varchar(x)) -> varbinary", from_base64url_loop, CAN_FAIL,
     .about = "The bytes that base64 in the alphabet for URLs spells."},
    {"from_base64url(varbinary) -> varbinary", from_base64url_loop, CAN_FAIL},
    {"to_base32(varbinary) -> varchar", to_base32_loop, .about = "Bytes as base32."},
    {"from_base32(varchar(x)) -> varbinary", from_base32_loop, CAN_FAIL,
     .about = "The bytes that base32 spells."},
    {"from_base32(varbinary) -> varbinary", from_base32_loop, CAN_FAIL},
    {"to_big_endian_32(integer) -> varbinary", to_big_endian_loop,
     .about = "An integer's 4 bytes, the most significant first."},
    {"to_big_endian_64(bigint) -> varbinary", to_big_endian_loop,
     .about = "A bigint's 8 bytes, the most significant first."},
    {"from_big_endian_32(varbinary) -> integer", from_big_endian_loop, CAN_FAIL,
     .about = "The integer in 4 bytes, the most significant first."},
    {"from_big_endian_64(varbinary) -> bigint", from_big_endian_loop, CAN_FAIL,
     .about = "The bigint in 8 bytes, the most significant first."},
    {"to_ieee754_32(real) -> varbinary", to_ieee754_loop, .about = "A real's 4 bytes, the sign first."},
    {"to_ieee754_64(double) -> varbinary", to_ieee754_loop, .about = "A double's 8 bytes, the sign first."},
    {"from_ieee754_32(varbinary) -> real", from_ieee754_loop, CAN_FAIL,
     .about = "The real in 4 bytes, the sign first."},
    {"from_ieee754_64(varbinary) -> double", from_ieee754_loop, CAN_FAIL,
     .about = "The double in 8 bytes, the sign first."},
    {0},
};

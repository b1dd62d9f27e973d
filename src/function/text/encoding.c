// function/text/encoding.c: bytes as hexadecimal and base64 text.
#include "base/base64.h"
#include "function/text/common.h"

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

static int hex_digit(char byte) {
    int letter = (byte | 0x20) - 'a';
    return ascii_is_digit(byte) ? byte - '0' : letter >= 0 && letter < 6 ? letter + 10 : -1;
}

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

const ScalarDef encoding_functions[] = {
    {"to_hex(varbinary) -> varchar", to_hex_loop, .about = "Bytes as hexadecimal digits"},
    {"from_hex(varchar(x)) -> varbinary", from_hex_loop, CAN_FAIL,
     .about = "The bytes that hexadecimal digits spell"},
    {"from_hex(varbinary) -> varbinary", from_hex_loop, CAN_FAIL},
    {"to_base64(varbinary) -> varchar", to_base64_loop, .about = "Bytes as base64"},
    {"from_base64(varchar(x)) -> varbinary", from_base64_loop, CAN_FAIL,
     .about = "The bytes that base64 spells"},
    {"from_base64(varbinary) -> varbinary", from_base64_loop, CAN_FAIL},
    {"to_base64url(varbinary) -> varchar", to_base64url_loop,
     .about = "Bytes as base64 in the alphabet for URLs"},
    {"from_base64url(varchar(x)) -> varbinary", from_base64url_loop, CAN_FAIL,
     .about = "The bytes that base64 in the alphabet for URLs spells"},
    {"from_base64url(varbinary) -> varbinary", from_base64url_loop, CAN_FAIL},
    {0},
};

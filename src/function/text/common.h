// function/text/common.h: what the string functions share.
#pragma once
#include "base/scanner.h"
#include "base/utf8.h"
#include "function/compiled.h"

enum { SHARP_S = 0xDF }; // Unicode gives it no single capital, though utf8proc does

static ALWAYS_INLINE Text text_between(Text text, size_t start, size_t end) {
    return (Text){text.data + start, end - start};
}

// The last `size` bytes of `bits`, the most significant first.
static inline MUST_USE bool writer_append_big_endian(StrWriter *out, uint64_t bits, size_t size) {
    uint64_t swapped = __builtin_bswap64(bits);
    return writer_append(out, (Text){(const char *)&swapped + sizeof swapped - size, size});
}

// The whole result is `part` of an argument. A short part goes by one fixed-size copy, which the argument's
// padding allows and which is faster than borrowing it.
static ALWAYS_INLINE MUST_USE bool writer_share(StrWriter *out, Text part) {
    if (part.size > STR_INLINE_BYTES)
        return writer_borrow(out, part);
    char *room = writer_reserve(out, sizeof(Str));
    TRY(room);
    memcpy(room, part.data, sizeof(Str));
    out->size = part.size;
    return true;
}

static ALWAYS_INLINE MUST_USE bool writer_append_code_point(StrWriter *out, int32_t code_point) {
    char *room = writer_reserve(out, UTF8_MAX_BYTES);
    TRY(room);
    out->size += utf8_encode(code_point, room);
    return true;
}

// For one run of bytes, of which those beyond ASCII stay.
static ALWAYS_INLINE void change_ascii_case(char *out, const char *at, bool to_upper) {
    ByteRun run = load_run(at);
    run ^= (ByteRun)(run - (uint8_t)(to_upper ? 'a' : 'A') < 26) & 0x20;
    memcpy(out, &run, sizeof run);
}

// Takes char arguments as varchar, so that the body sees their padding.
static inline bool bind_padded(Binding *binding) {
    for (uint32_t i = 0; i < binding->count; i++)
        if (binding->arguments[i]->kind == TYPE_CHAR)
            binding->arguments[i] =
                type_sized(binding->arena, TYPE_VARCHAR, binding->arguments[i]->precision);
    return true;
}

static inline const Type *varchar_of_at_most(Arena *arena, int128 length) {
    return type_sized(arena, TYPE_VARCHAR, (int32_t)MIN(length, UNBOUNDED_LENGTH));
}

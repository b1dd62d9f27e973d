// vector/str.h: a string in a vector.
//
//   up to 12 bytes:  | size | the bytes, then zeros     |
//   longer:          | size | first 4 | pointer to all  |
//
// Most comparisons end in the first word, and short strings need no other memory.
#pragma once
#include "base/text.h"

enum { STR_INLINE_BYTES = 12, STR_MAX_BYTES = INT32_MAX };

typedef union Str {
    struct {
        uint32_t size;
        char bytes[STR_INLINE_BYTES];
    };
    struct {
        uint64_t head;
        union {
            uint64_t tail;
            const char *pointer;
        };
    };
} Str;
static_assert(sizeof(Str) == 16, "four strings fill a cache line");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the size is the low half of the head");

// For bytes in a block or an arena, which can be read past their end. A long string borrows them.
static ALWAYS_INLINE Str str_borrow_padded(const char *data, uint32_t size) {
    uint32_t first;
    uint64_t rest;
    memcpy(&first, data, 4);
    memcpy(&rest, data + 4, 8);
    if (size > STR_INLINE_BYTES)
        return (Str){.head = size | (uint64_t)first << 32, .pointer = data};
    uint128 bytes = ((uint128)rest << 32 | first) & (((uint128)1 << (8 * size)) - 1);
    return (Str){.head = size | (uint64_t)bytes << 32, .tail = (uint64_t)(bytes >> 32)};
}

// The same for any bytes.
static ALWAYS_INLINE Str str_borrow(Text text) {
    Str str = {.head = text.size, .tail = 0};
    if (text.size <= STR_INLINE_BYTES) {
        memcpy(str.bytes, text.data, text.size);
    } else {
        memcpy(str.bytes, text.data, 4);
        str.pointer = text.data;
    }
    return str;
}

// Points into `str` itself when the string is short.
static ALWAYS_INLINE Text str_text(const Str *str) {
    return (Text){str->size <= STR_INLINE_BYTES ? str->bytes : str->pointer, str->size};
}

static ALWAYS_INLINE bool str_equal(const Str *a, const Str *b) {
    return a->head == b->head && (a->tail == b->tail || (a->size > STR_INLINE_BYTES &&
                                                         memcmp(a->pointer, b->pointer, a->size) == 0));
}

static ALWAYS_INLINE int str_compare(const Str *a, const Str *b) {
    uint32_t first = __builtin_bswap32((uint32_t)(a->head >> 32)),
             second = __builtin_bswap32((uint32_t)(b->head >> 32));
    return first != second ? (first > second) - (first < second) : text_compare(str_text(a), str_text(b));
}

// format/thrift_out.h: writing Thrift's compact protocol. A struct's fields go in the order of their ids.
//
//   ThriftOut top = {&buffer}, inner = thrift_put_struct(&top, 3);
//   thrift_put_i32(&inner, 1, count); thrift_end(&inner); thrift_end(&top);
#pragma once
#include "format/thrift.h"

// One struct that is being written.
typedef struct ThriftOut {
    TextBuffer *buffer;
    int32_t last_id;
} ThriftOut;

enum { THRIFT_ELEMENT = 0 }; // in place of an id: the next element of a list

void thrift_put_bool(ThriftOut *out, int32_t id, bool value);
void thrift_put_byte(ThriftOut *out, int32_t id, int8_t value);
void thrift_put_i32(ThriftOut *out, int32_t id, int32_t value);
void thrift_put_i64(ThriftOut *out, int32_t id, int64_t value);
void thrift_put_binary(ThriftOut *out, int32_t id, Text value);
// `count` elements must follow. Booleans are THRIFT_TRUE.
void thrift_put_list(ThriftOut *out, int32_t id, ThriftType element, uint32_t count);
ThriftOut thrift_put_struct(ThriftOut *out, int32_t id);
// A struct that is already encoded, with its end.
void thrift_put_encoded(ThriftOut *out, int32_t id, Text fields);
void thrift_put_empty(ThriftOut *out, int32_t id);
void thrift_end(ThriftOut *out);

// Writes at most 10 bytes, and returns what follows them.
static inline uint8_t *write_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

// format/thrift_out.c: writing Thrift's compact protocol.
#include "format/thrift_out.h"

static void put_byte(ThriftOut *out, uint32_t byte) {
    buffer_append(out->buffer, (Text){&(char){(char)byte}, 1});
}

static void put_varint(ThriftOut *out, uint64_t value) {
    uint8_t *start = (uint8_t *)buffer_reserve(out->buffer, 10);
    buffer_commit(out->buffer, (size_t)(write_varint(start, value) - start));
}

static void put_header(ThriftOut *out, int32_t id, ThriftType type) {
    if (id == THRIFT_ELEMENT)
        return;
    assert(id > out->last_id && id - out->last_id < 16);
    put_byte(out, (uint32_t)(id - out->last_id) << 4 | type);
    out->last_id = id;
}

static void put_integer(ThriftOut *out, int32_t id, ThriftType type, int64_t value) {
    put_header(out, id, type);
    put_varint(out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void thrift_put_bool(ThriftOut *out, int32_t id, bool value) {
    if (id == THRIFT_ELEMENT)
        put_byte(out, value ? THRIFT_TRUE : THRIFT_FALSE);
    put_header(out, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_put_byte(ThriftOut *out, int32_t id, int8_t value) {
    put_header(out, id, THRIFT_BYTE);
    put_byte(out, (uint8_t)value);
}

void thrift_put_i32(ThriftOut *out, int32_t id, int32_t value) { put_integer(out, id, THRIFT_I32, value); }
void thrift_put_i64(ThriftOut *out, int32_t id, int64_t value) { put_integer(out, id, THRIFT_I64, value); }

void thrift_put_binary(ThriftOut *out, int32_t id, Text value) {
    put_header(out, id, THRIFT_BINARY);
    put_varint(out, value.size);
    buffer_append(out->buffer, value);
}

void thrift_put_list(ThriftOut *out, int32_t id, ThriftType element, uint32_t count) {
    put_header(out, id, THRIFT_LIST);
    put_byte(out, MIN(count, 15) << 4 | element);
    if (count >= 15)
        put_varint(out, count);
}

ThriftOut thrift_put_struct(ThriftOut *out, int32_t id) {
    put_header(out, id, THRIFT_STRUCT);
    return (ThriftOut){.buffer = out->buffer};
}

void thrift_put_encoded(ThriftOut *out, int32_t id, Text fields) {
    put_header(out, id, THRIFT_STRUCT);
    buffer_append(out->buffer, fields);
}

void thrift_put_empty(ThriftOut *out, int32_t id) { thrift_put_encoded(out, id, (Text){"", 1}); }
void thrift_end(ThriftOut *out) { put_byte(out, THRIFT_STOP); }

// format/thrift.c: Thrift's compact protocol.
#include "format/thrift.h"

enum { MAX_DEPTH = 32 };

static bool check(Thrift *in, bool ok) {
    if (LIKELY(ok && in->at <= in->end && !in->failed))
        return true;
    in->failed = true;
    in->at = in->end;
    return false;
}

bool thrift_next(Thrift *in, ThriftField *field) {
    uint8_t header = *in->at++;
    field->type = header & 15;
    if (header)
        field->id = header >> 4 ? field->id + (header >> 4) : (int16_t)read_zigzag(&in->at);
    return check(in, true) && header;
}

bool thrift_struct(Thrift *in, ThriftType type) { return check(in, type == THRIFT_STRUCT); }

int64_t thrift_integer(Thrift *in, ThriftType type) {
    int64_t value = type == THRIFT_BYTE ? (int8_t)*in->at++ : read_zigzag(&in->at);
    return check(in, type >= THRIFT_BYTE && type <= THRIFT_I64) ? value : 0;
}

Text thrift_binary(Thrift *in, ThriftType type) {
    uint64_t size = read_varint(&in->at);
    if (!check(in, type == THRIFT_BINARY && size <= (uint64_t)(in->end - in->at)))
        size = 0;
    in->at += size;
    return (Text){(const char *)in->at - size, size};
}

uint32_t thrift_list(Thrift *in, ThriftType type, ThriftType *element) {
    uint8_t header = *in->at++;
    uint64_t count = header >> 4 == 15 ? read_varint(&in->at) : header >> 4;
    *element = header & 15;
    return check(in, type == THRIFT_LIST && count <= (uint64_t)(in->end - in->at)) ? (uint32_t)count : 0;
}

// Skipping is most of the work of opening a Parquet file, so it keeps its place in a register.
// These return where the value ends, which may be a few bytes past `end`, or NULL.
static const uint8_t *skip_nested(const uint8_t *at, const uint8_t *end, ThriftType type, uint32_t depth);

static ALWAYS_INLINE const uint8_t *skip_value(const uint8_t *at, const uint8_t *end, ThriftType type,
                                               uint32_t depth) {
    if (type >= THRIFT_I16 && type <= THRIFT_I64) {
        read_varint(&at);
        return at;
    }
    if (type == THRIFT_BINARY) {
        uint64_t size = read_varint(&at);
        return at <= end && size <= (uint64_t)(end - at) ? at + size : NULL;
    }
    return type == THRIFT_TRUE || type == THRIFT_FALSE ? at : skip_nested(at, end, type, depth + 1);
}

// Outside a struct a boolean takes a byte, so every element takes at least one.
static ALWAYS_INLINE const uint8_t *skip_element(const uint8_t *at, const uint8_t *end, ThriftType type,
                                                 uint32_t depth) {
    if (!at || at >= end)
        return NULL;
    return type <= THRIFT_BYTE ? at + 1 : skip_value(at, end, type, depth);
}

static const uint8_t *skip_nested(const uint8_t *at, const uint8_t *end, ThriftType type, uint32_t depth) {
    if (depth > MAX_DEPTH)
        return NULL;
    if (type == THRIFT_STRUCT) {
        for (uint32_t open = 1; at && at < end;) {
            uint8_t header = *at++;
            if (!header) {
                if (!--open)
                    return at;
                continue;
            }
            if (UNLIKELY(header < 16))
                read_varint(&at);
            if ((header & 15) == THRIFT_STRUCT)
                open++;
            else
                at = skip_value(at, end, header & 15, depth);
        }
        return NULL;
    }
    if (type == THRIFT_LIST || type == THRIFT_SET) {
        uint8_t header = *at++;
        for (uint64_t count = header >> 4 == 15 ? read_varint(&at) : header >> 4; count && at; count--)
            at = skip_element(at, end, header & 15, depth);
        return at;
    }
    if (type == THRIFT_MAP) {
        uint64_t count = read_varint(&at);
        for (uint8_t types = count ? *at++ : 0; count && at; count--)
            at = skip_element(skip_element(at, end, types >> 4, depth), end, types & 15, depth);
        return at;
    }
    return type == THRIFT_BYTE     ? at + 1
           : type == THRIFT_DOUBLE ? at + 8
           : type == THRIFT_UUID   ? at + 16
                                   : NULL;
}

void thrift_skip(Thrift *in, ThriftType type) {
    const uint8_t *after = skip_value(in->at, in->end, type, 0);
    in->at = after ? after : in->end;
    check(in, after);
}

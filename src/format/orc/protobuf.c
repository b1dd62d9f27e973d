// format/orc/protobuf.c: the wire format of Protocol Buffers.
#include "format/orc/protobuf.h"

enum { WIRE_VARINT, WIRE_64, WIRE_BYTES, WIRE_32 = 5 };

bool proto_next(Proto *in) {
    if (in->at >= in->end)
        return false;
    uint64_t tag = read_varint(&in->at), wire = tag & 7,
             size = wire == WIRE_64   ? 8
                    : wire == WIRE_32 ? 4
                                      : UINT64_MAX;
    in->id = tag >> 3;
    in->number = wire == WIRE_64 ? load_u64(in->at) : 0;
    if (wire == WIRE_VARINT) {
        const uint8_t *after = in->at;
        in->number = read_varint(&after);
        size = (uint64_t)(after - in->at);
    } else if (wire == WIRE_BYTES) {
        size = read_varint(&in->at);
    }
    in->failed = in->at > in->end || size > (uint64_t)(in->end - in->at);
    in->bytes = (Text){(const char *)in->at, size};
    in->at = in->failed ? in->end : in->at + size;
    return !in->failed;
}

bool proto_take_number(Text *bytes, uint64_t *number) {
    TRY(bytes->size);
    const uint8_t *at = (const uint8_t *)bytes->data;
    *number = read_varint(&at);
    size_t size = (size_t)((const char *)at - bytes->data);
    TRY(size <= bytes->size);
    *bytes = (Text){bytes->data + size, bytes->size - size};
    return true;
}

// format/orc/protobuf.h: stepping through a Protocol Buffers message in a padded buffer, without copying it.
// A fault ends the message and sets `failed`.
//
//   for (Proto in = proto_of(message); proto_next(&in);)
//       if (in.id == 1) count = in.number;
#pragma once
#include "format/bytes.h"

typedef struct Proto {
    const uint8_t *at, *end;
    bool failed;
    // The current field. `bytes` are a string's or a message's, or else spell `number`, so that a repeated
    // field reads alike whether it is packed or not.
    uint64_t id, number;
    Text bytes;
} Proto;

static inline Proto proto_of(Text message) {
    return (Proto){.at = (const uint8_t *)message.data, .end = (const uint8_t *)message.data + message.size};
}

bool proto_next(Proto *in);
// Takes the first number off a repeated field's bytes; false if there is none.
bool proto_take_number(Text *bytes, uint64_t *number);

static ALWAYS_INLINE uint64_t unzigzag(uint64_t value) { return value >> 1 ^ -(value & 1); }

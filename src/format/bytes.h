// format/bytes.h: numbers at any alignment in a padded buffer, and the error for a damaged file.
#pragma once
#include "base/text.h"

static ALWAYS_INLINE uint32_t load_u32(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static ALWAYS_INLINE uint64_t load_u64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

// Reads at most 10 bytes. The caller checks afterwards that `*at` has not passed its end.
static ALWAYS_INLINE uint64_t read_varint(const uint8_t **at) {
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static ALWAYS_INLINE int64_t read_zigzag(const uint8_t **at) {
    uint64_t value = read_varint(at);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

// Says only what is wrong; the format's entry points add which file it is.
static inline bool fail_damaged(Error *err, const char *what) {
    return fail_with(err, ERR_HIVE_BAD_DATA, "%s", what);
}

// format/parquet/write/runs.c: the encoder of levels and dictionary codes.
#include "format/parquet/write/runs.h"
#include "format/thrift_out.h"

static const uint64_t LANES = 0x0001000100010001;

static ALWAYS_INLINE uint64_t load_four(const uint16_t *values) { return load_u64((const uint8_t *)values); }

static ALWAYS_INLINE uint64_t squeeze_four(uint64_t lanes, uint32_t width) {
    lanes = (lanes & 0x0000FFFF0000FFFF) | (lanes & 0xFFFF0000FFFF0000) >> (16 - width);
    return (uint32_t)lanes | lanes >> 32 << 2 * width;
}

static ALWAYS_INLINE uint8_t *pack_eight(const uint16_t *values, uint32_t width, uint8_t *out) {
    uint64_t high = squeeze_four(load_four(values + 4), width);
    uint64_t first = squeeze_four(load_four(values), width) | high << 1 << (4 * width - 1),
             second = high >> (64 - 4 * width);
    memcpy(out, &first, 8);
    memcpy(out + 8, &second, 8);
    return out + width;
}

static uint8_t *pack(const uint16_t *values, size_t count, uint32_t width, uint8_t *out) {
    if (!count)
        return out;
    out = write_varint(out, (count + 7) / 8 << 1 | 1);
    for (; count >= 8; count -= 8, values += 8)
        out = pack_eight(values, width, out);
    uint16_t last[8] = {0};
    return count ? pack_eight(memcpy(last, values, count * sizeof *values), width, out) : out;
}

uint8_t *runs_repeat(uint16_t value, size_t count, uint32_t width, uint8_t *out) {
    out = write_varint(out, count << 1);
    memcpy(out, &value, sizeof value);
    return out + (width + 7) / 8;
}

uint8_t *runs_encode(const uint16_t *values, size_t count, uint32_t width, uint8_t *out) {
    // A shorter repeat would save a few bytes at most, and slow its readers.
    size_t least_repeat = MAX(16, 64 / width), packed_from = 0;
    for (size_t at = 0; at + least_repeat <= count;) {
        uint64_t same = values[at] * LANES;
        if (LIKELY((load_four(values + at) ^ same) | (load_four(values + at + 4) ^ same))) {
            at += 8;
            continue;
        }
        size_t end = at + 8;
        while (end + 4 <= count && load_four(values + end) == same)
            end += 4;
        while (end < count && values[end] == values[at])
            end++;
        if (end - at < least_repeat) {
            at += (end - at) / 8 * 8;
            continue;
        }
        out = runs_repeat(values[at], end - at, width,
                          pack(values + packed_from, at - packed_from, width, out));
        at = packed_from = end;
    }
    return pack(values + packed_from, count - packed_from, width, out);
}

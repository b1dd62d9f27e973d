// format/parquet/delta.c: a first value, then blocks of a minimum delta and miniblocks of bit-packed
// excesses.
#include "format/parquet/delta.h"
#include "column/bitpack.h"
#include "format/bytes.h"

static bool fail_delta(Error *err) {
    return fail_damaged(err, "delta-encoded data is cut short or not valid");
}

bool delta_start(Delta *delta, const uint8_t *data, const uint8_t *end, Error *err) {
    uint64_t block_values = read_varint(&data), miniblock_count = read_varint(&data);
    uint64_t count = read_varint(&data), first = (uint64_t)read_zigzag(&data);
    if (data > end || !block_values || block_values > INT32_MAX || !miniblock_count ||
        miniblock_count > block_values || block_values % (8 * miniblock_count))
        return fail_delta(err);
    uint32_t miniblock_values = (uint32_t)(block_values / miniblock_count);
    *delta = (Delta){.at = data,
                     .end = end,
                     .miniblock_values = miniblock_values,
                     .miniblock_count = (uint32_t)miniblock_count,
                     .left = count,
                     .value = first,
                     .at_first = count > 0,
                     .used = miniblock_values};
    return true;
}

static bool next_miniblock(Delta *delta, Error *err) {
    if (delta->widths == delta->widths_end) {
        delta->min_delta = (uint64_t)read_zigzag(&delta->at);
        if (delta->end - delta->at < delta->miniblock_count)
            return fail_delta(err);
        delta->widths = delta->at;
        delta->widths_end = delta->at += delta->miniblock_count;
    }
    delta->width = *delta->widths++;
    delta->packed = delta->at;
    delta->used = 0;
    uint64_t left_bytes = (uint64_t)(delta->end - delta->at);
    if (delta->width > 64 || MIN(delta->left, delta->miniblock_values) * delta->width > left_bytes * 8)
        return fail_delta(err);
    delta->at += MIN((uint64_t)delta->miniblock_values / 8 * delta->width, left_bytes);
    return true;
}

bool delta_read(Delta *delta, uint32_t count, uint64_t *out, Error *err) {
    if (count > delta->left)
        return fail_delta(err);
    for (uint32_t step; count; count -= step, out += step, delta->left -= step) {
        if (delta->at_first) {
            delta->at_first = false;
            *out = delta->value;
            step = 1;
            continue;
        }
        if (delta->used == delta->miniblock_values)
            TRY(next_miniblock(delta, err));
        step = MIN(count, delta->miniblock_values - delta->used);
        bitpack_unpack64(delta->packed, delta->width, delta->used, step, delta->min_delta, out);
        uint64_t value = delta->value;
        for (uint32_t i = 0; i < step; i++)
            out[i] = value += out[i];
        delta->value = value;
        delta->used += step;
    }
    return true;
}

const uint8_t *delta_end(Delta delta, Error *err) {
    for (delta.left -= delta.at_first; delta.left; delta.left -= MIN(delta.left, delta.miniblock_values))
        TRY(next_miniblock(&delta, err));
    return delta.at;
}

// function/aggregates/count.c: count and count_if.
#include "base/cpu.h"
#include "function/aggregates/aggregates.h"
#include "function/integer_writer.h"

KERNEL uint32_t count_not_null(const uint8_t *nulls, uint32_t count) {
    uint32_t null_count = 0;
    for (size_t i = 0; nulls && i < count; i++)
        null_count += nulls[i];
    return count - null_count;
}

// The counters are the bytes of two words, which makes a loop that vectorises.
KERNEL void count_very_few(int64_t *counts, uint32_t group_count, const uint32_t *groups, size_t count) {
    enum { BLOCK_ROWS = 240 }; // whole vectors, and fewer than a byte can count
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        uint32_t both = 0, upper = 0;
        for (size_t i = first, end = MIN(count, first + BLOCK_ROWS); i < end; i++) {
            uint32_t one = 1u << (groups[i] * 8 % 32);
            both += one;
            upper += (int32_t)groups[i] >= 4 ? one : 0;
        }
        uint64_t bytes = (uint64_t)upper << 32 | (both - upper);
        for (uint32_t group = 0; group < group_count; group++, bytes >>= 8)
            counts[group] += bytes & 0xff;
    }
}

static ALWAYS_INLINE void count_grouped(Accumulator *accumulator, const uint32_t *groups, const uint8_t *skip,
                                        uint32_t count) {
    int64_t *counts = accumulator->states;
    uint32_t group_count = accumulator->group_count;
    if (group_count <= VERY_FEW_GROUPS && !skip) {
        count_very_few(counts, group_count, groups, count);
        return;
    }
    size_t row = 0;
    if (suits_lanes(accumulator, count)) {
        uint32_t lanes[LANES][FEW_GROUPS] = {0};
        for (; row + LANES <= count; row += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                lanes[lane][groups[row + lane]] += skip ? skip[row + lane] ^ 1 : 1;
        for (size_t group = 0; group < group_count; group++)
            for (size_t lane = 0; lane < LANES; lane++)
                counts[group] += lanes[lane][group];
    }
    for (; row < count; row++)
        counts[groups[row]] += skip ? skip[row] ^ 1 : 1;
}

static void count_rows(Accumulator *accumulator, const uint32_t *groups, const uint8_t *skip,
                       uint32_t count) {
    if (accumulator->group_count == 1)
        *(int64_t *)accumulator->states += count_not_null(skip, count);
    else if (skip)
        count_grouped(accumulator, groups, skip, count);
    else
        count_grouped(accumulator, groups, NULL, count);
}

static bool count_add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                      uint32_t count) {
    count_rows(accumulator, groups, accumulator->aggregate->argument_count ? inputs[0]->nulls : NULL, count);
    return true;
}

static bool count_if_add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                         uint32_t count) {
    const uint8_t *values = inputs[0]->values, *nulls = inputs[0]->nulls;
    uint8_t *skip = arena_alloc_raw(accumulator->scratch, count);
    for (size_t i = 0; i < count; i++)
        skip[i] = (values[i] ^ 1) | (nulls ? nulls[i] : 0);
    count_rows(accumulator, groups, skip, count);
    return true;
}

static bool count_merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                        uint32_t count) {
    int64_t *counts = accumulator->states;
    const Vector partial = *inputs[0];
    for (size_t i = 0; i < count; i++)
        counts[groups[i]] += load_i64(partial.layout, partial.values, i);
    return true;
}

static bool count_extract(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    const int64_t *counts = (const int64_t *)accumulator->states + first;
    IntegerWriter writer = integers_new(accumulator->scratch, &type_bigint, count);
    for (uint32_t i = 0; i < count; i++)
        integers_put(&writer, i, counts[i]);
    *out = integers_end(&writer);
    return true;
}

const AggregateOps count_ops = {sizeof(int64_t), count_add, count_merge, count_extract, count_extract};
const AggregateOps count_if_ops = {sizeof(int64_t), count_if_add, count_merge, count_extract, count_extract};

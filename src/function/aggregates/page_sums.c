// function/aggregates/page_sums.c: sums in words of 32 or 64 bits that cannot overflow.
// Grouped rows come in batches, and each of LANES lanes sums its rows' distances from the least value.
#include "function/aggregates/page_sums.h"

#include "base/cpu.h"

// The halves of 64-bit values are added apart, and unsigned, which vectorises.
static ALWAYS_INLINE int128 reduce_as(Layout layout, const void *values, const uint8_t *nulls, size_t count) {
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = (uint64_t)(load_i64(layout, values, i) & row_mask(nulls, i));
        low += layout == LAYOUT_I32 ? value : (uint32_t)value;
        high += (value ^ 1ull << 63) >> 32;
    }
    return layout == LAYOUT_I32 ? (int64_t)low
                                : (int128)(((uint128)high << 32) + low - ((uint128)count << 63));
}

KERNEL int128 sum_one_group(const Vector *input, size_t count) {
    const void *values = input->values;
    const uint8_t *nulls = input->nulls;
    if (input->layout == LAYOUT_I32)
        return nulls ? reduce_as(LAYOUT_I32, values, nulls, count)
                     : reduce_as(LAYOUT_I32, values, NULL, count);
    return nulls ? reduce_as(LAYOUT_I64, values, nulls, count) : reduce_as(LAYOUT_I64, values, NULL, count);
}

enum {
    LANE_ROW_BITS = 8,
    BATCH_ROWS = LANES << LANE_ROW_BITS,
    COUNT_SHIFT = 64 - (LANE_ROW_BITS + 1),
    MAX_SPREAD_BITS = COUNT_SHIFT - LANE_ROW_BITS,
    MASKED_GROUPS = 4,
};

typedef struct Batch {
    const uint32_t *groups;
    const void *values;
    const uint8_t *nulls;
    size_t count; // a multiple of LANES
    uint32_t group_count;
    Layout layout;
    uint64_t least, spread;
} Batch;

// A lane's word counts rows in its top bits, so a row costs one addition to memory.
static ALWAYS_INLINE void sum_in_memory_as(Layout layout, const uint8_t *nulls, const Batch *batch,
                                           PageSums *out) {
    uint64_t lanes[LANES][FEW_GROUPS] = {0}, one_row = 1ull << COUNT_SHIFT, bias = one_row - batch->least;
    for (size_t row = 0; row < batch->count; row += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane][batch->groups[row + lane]] +=
                ((uint64_t)load_i64(layout, batch->values, row + lane) + bias) &
                (uint64_t)row_mask(nulls, row + lane);
    for (size_t group = 0; group < batch->group_count; group++) {
        uint64_t sum = 0;
        for (size_t lane = 0; lane < LANES; lane++) {
            sum += lanes[lane][group] % one_row;
            out->counts[group] += (int64_t)(lanes[lane][group] / one_row);
        }
        out->sums[group] += sum;
    }
}

static void sum_in_memory(const Batch *batch, PageSums *out) {
    if (batch->layout == LAYOUT_I32 && batch->nulls)
        sum_in_memory_as(LAYOUT_I32, batch->nulls, batch, out);
    else if (batch->layout == LAYOUT_I32)
        sum_in_memory_as(LAYOUT_I32, NULL, batch, out);
    else if (batch->nulls)
        sum_in_memory_as(LAYOUT_I64, batch->nulls, batch, out);
    else
        sum_in_memory_as(LAYOUT_I64, NULL, batch, out);
}

#ifdef __x86_64__
#include <immintrin.h>

// Compares each row's group with MASKED_GROUPS of them, whose sums stay in registers.
TARGET_AVX2 static ALWAYS_INLINE void sum_masked_as(Layout layout, bool narrow, const Batch *batch,
                                                    const uint32_t *wanted, uint32_t wanted_count,
                                                    PageSums *out) {
    __m256i sums[MASKED_GROUPS] = {0}, keys[MASKED_GROUPS];
    __m256i least =
        narrow ? _mm256_set1_epi32((int32_t)batch->least) : _mm256_set1_epi64x((int64_t)batch->least);
    for (size_t i = 0; i < MASKED_GROUPS; i++)
        keys[i] = narrow ? _mm256_set1_epi32((int32_t)wanted[i]) : _mm256_set1_epi64x(wanted[i]);
    for (size_t row = 0; row < batch->count; row += narrow ? 8 : 4) {
        const void *group_at = batch->groups + row,
                   *value_at = (const char *)batch->values + row * layout_size(layout);
        __m256i groups =
            narrow ? _mm256_loadu_si256(group_at) : _mm256_cvtepu32_epi64(_mm_loadu_si128(group_at));
        __m256i values = narrow || layout == LAYOUT_I64 ? _mm256_loadu_si256(value_at)
                                                        : _mm256_cvtepi32_epi64(_mm_loadu_si128(value_at));
        values = narrow ? _mm256_sub_epi32(values, least) : _mm256_sub_epi64(values, least);
        for (size_t i = 0; i < MASKED_GROUPS; i++) {
            __m256i same = narrow ? _mm256_cmpeq_epi32(groups, keys[i]) : _mm256_cmpeq_epi64(groups, keys[i]);
            sums[i] += values & same; // nothing carries out of a narrow lane
        }
    }
    for (size_t i = 0; i < MIN(wanted_count, MASKED_GROUPS); i++) {
        uint64_t sum = 0;
        for (size_t lane = 0; lane < 4; lane++) {
            uint64_t word = (uint64_t)sums[i][lane];
            sum += narrow ? (word >> 32) + (uint32_t)word : word;
        }
        out->sums[wanted[i]] += sum;
    }
}

// Counts first, since groups that have no row here need no pass.
TARGET_AVX2 static void sum_masked(const Batch *batch, PageSums *out) {
    int64_t counts[VERY_FEW_GROUPS] = {0};
    uint32_t present[VERY_FEW_GROUPS] = {0}, present_count = 0;
    count_very_few(counts, batch->group_count, batch->groups, batch->count);
    for (uint32_t group = 0; group < batch->group_count; group++) {
        out->counts[group] += counts[group];
        if (counts[group])
            present[present_count++] = group;
    }
    for (uint32_t i = 0; i < present_count; i += MASKED_GROUPS) {
        if (batch->layout == LAYOUT_I64)
            sum_masked_as(LAYOUT_I64, false, batch, present + i, present_count - i, out);
        else if (batch->spread >> (32 - LANE_ROW_BITS))
            sum_masked_as(LAYOUT_I32, false, batch, present + i, present_count - i, out);
        else
            sum_masked_as(LAYOUT_I32, true, batch, present + i, present_count - i, out);
    }
}
#endif

static void sum_batch(const Batch *batch, PageSums *out) {
#ifdef __x86_64__
    if (batch->group_count <= VERY_FEW_GROUPS && !batch->nulls && cpu_has_avx2()) {
        sum_masked(batch, out);
        return;
    }
#endif
    sum_in_memory(batch, out);
}

size_t sum_few_groups(PageSums *out, uint32_t group_count, const uint32_t *groups, const Vector *input,
                      size_t count) {
    Bounds bounds = vector_bounds(input);
    Batch batch = {.group_count = group_count,
                   .layout = input->layout,
                   .least = (uint64_t)bounds.min,
                   .spread = (uint64_t)bounds.max - (uint64_t)bounds.min};
    if (batch.spread >> MAX_SPREAD_BITS)
        return 0;
    memset(out->sums, 0, group_count * sizeof out->sums[0]);
    memset(out->counts, 0, group_count * sizeof out->counts[0]);
    count -= count % LANES;
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        batch.groups = groups + first;
        batch.values = (const char *)input->values + first * layout_size(input->layout);
        batch.nulls = input->nulls ? input->nulls + first : NULL;
        batch.count = MIN(count - first, BATCH_ROWS);
        sum_batch(&batch, out);
    }
    for (size_t group = 0; group < group_count; group++)
        out->sums[group] += (int128)out->counts[group] * bounds.min;
    return count;
}

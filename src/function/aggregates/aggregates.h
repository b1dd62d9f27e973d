// function/aggregates/aggregates.h: the implementations that table.c binds to signatures.
// The hot ones have three regimes. One group is a vector reduction. With few groups, neighbouring rows would
// wait for each other's stores, so row i adds to lane i % LANES of a table that lasts for the call. With
// many groups, rows go straight to small states.
#pragma once
#include "function/aggregate.h"

enum { VERY_FEW_GROUPS = 8, FEW_GROUPS = 64, LANES = 8 };

static inline void push_intermediate(Aggregate *aggregate, const Type *type) {
    aggregate->intermediate_types[aggregate->intermediate_count++] = type;
}

static ALWAYS_INLINE void *state_of(const Accumulator *accumulator, uint32_t group) {
    return (char *)accumulator->states + group * accumulator->aggregate->ops->state_bytes;
}

enum { CACHED_GROUPS = 1024, PREFETCH_ROWS = 8 };

// For a state that starts with a pointer into the heap. Any other word does no harm.
static ALWAYS_INLINE void prefetch_contents(const void *state) {
    const void *contents;
    memcpy((void *)&contents, state, sizeof contents);
    __builtin_prefetch(contents);
}

// With many groups: fetches the state of a row that is far ahead, and the contents of a nearer one's.
static ALWAYS_INLINE void prefetch_rows(const Accumulator *accumulator, size_t state_bytes,
                                        const uint32_t *groups, uint32_t row, uint32_t count) {
    if (accumulator->group_count > CACHED_GROUPS && row + 3 * PREFETCH_ROWS < count) {
        __builtin_prefetch((char *)accumulator->states + groups[row + 3 * PREFETCH_ROWS] * state_bytes);
        prefetch_contents((char *)accumulator->states + groups[row + 2 * PREFETCH_ROWS] * state_bytes);
    }
}

// Gives one group's value. `out` starts as null, and its text must last as long as the scratch arena's.
typedef bool GroupValueFn(Accumulator *accumulator, void *state, Value *out);

static ALWAYS_INLINE MUST_USE bool extract_each(Accumulator *accumulator, uint32_t first, uint32_t count,
                                                const Type *type, GroupValueFn *value_of, Vector **out) {
    *out = vector_new(accumulator->scratch, type, type->layout, count);
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_ROWS < count)
            prefetch_contents(state_of(accumulator, first + i + PREFETCH_ROWS));
        Value value = {.is_null = true};
        TRY(value_of(accumulator, state_of(accumulator, first + i), &value));
        vector_set(accumulator->scratch, *out, i, value);
    }
    return true;
}

// Defines value_of##_each, an ExtractFn that gives the result.
#define FINISH_EACH(value_of)                                                                             \
    static bool value_of##_each(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) { \
        return extract_each(accumulator, first, count, accumulator->aggregate->result, value_of, out);    \
    }

// Whether the rows repay clearing and folding the lanes.
static inline bool suits_lanes(const Accumulator *accumulator, uint32_t count) {
    return accumulator->group_count <= FEW_GROUPS && count >= 4 * FEW_GROUPS;
}

// All ones for a row that is not null, and zero for one that is. Takes NULL.
static ALWAYS_INLINE int64_t row_mask(const uint8_t *nulls, size_t row) {
    return nulls ? (int64_t)nulls[row] - 1 : -1;
}

// count.c. Intermediate: the count.
extern const AggregateOps count_ops, count_if_ops;
uint32_t count_not_null(const uint8_t *nulls, uint32_t count); // takes NULL
// Adds to the counts of up to VERY_FEW_GROUPS groups.
void count_very_few(int64_t *counts, uint32_t group_count, const uint32_t *groups, size_t count);

// exact_sum.c. Intermediates: the sum in 128 bits, or null; for an average the count; for a decimal of
// more than 18 digits ("long"), the carry.
extern const AggregateOps short_sum_ops, short_average_ops, long_sum_ops, long_average_ops;

// float_sum.c. Intermediates: the sum as a double, or null; except for sum, the count.
extern const AggregateOps float_sum_ops, float_average_ops, geometric_mean_ops;
// The values of a flat vector of reals, doubles or integers.
const double *values_as_doubles(Arena *arena, const Vector *vector, uint32_t count);

// word.c, for types of up to 64 bits. Intermediate: the result.
extern const AggregateOps word_min_ops, word_max_ops, word_any_ops, word_and_ops, word_or_ops, word_xor_ops;

// choice.c, for any type. Intermediates: the arguments of the chosen row.
extern const AggregateOps choice_min_ops, choice_max_ops, choice_any_ops, min_by_ops, max_by_ops;

// moments.c. Intermediates: the state's doubles.
extern const AggregateOps var_samp_ops, var_pop_ops, stddev_samp_ops, stddev_pop_ops, covar_samp_ops,
    covar_pop_ops, corr_ops, regr_slope_ops, regr_intercept_ops, regr_count_ops, regr_avgx_ops, regr_avgy_ops,
    regr_r2_ops, regr_sxx_ops, regr_sxy_ops, regr_syy_ops, skewness_ops, kurtosis_ops, entropy_ops;

// checksum.c. Intermediate: the sum of hashes.
extern const AggregateOps checksum_ops;

// reduce.c. Intermediates: the state, and whether there is one.
extern const AggregateOps reduce_ops;

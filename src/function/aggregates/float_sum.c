// function/aggregates/float_sum.c: sum and avg of reals and doubles, and geometric_mean. All add doubles.
// The order of additions is fixed by this source, so it does not depend on the instruction set.
#include "base/cpu.h"
#include "function/aggregates/aggregates.h"
#include "function/integer_writer.h"

#include <math.h>

// The count is a double too, so that one instruction adds both.
typedef double Total __attribute__((vector_size(16), aligned(8)));
enum { SUM, COUNT };

const double *values_as_doubles(Arena *arena, const Vector *vector, uint32_t count) {
    Layout layout = vector->layout;
    const void *values = vector->values;
    if (layout == LAYOUT_F64)
        return values;
    double *doubles = ARENA_RAW(arena, double, count);
    for (size_t i = 0; i < count; i++)
        doubles[i] = layout == LAYOUT_F32   ? ((const float *)values)[i]
                     : layout == LAYOUT_I32 ? ((const int32_t *)values)[i]
                                            : (double)((const int64_t *)values)[i];
    return doubles;
}

// Zero in place of a null, without a branch.
static ALWAYS_INLINE double value_at(const double *values, const uint8_t *nulls, size_t row) {
    union {
        double number;
        int64_t bits;
    } value = {values[row]};
    value.bits &= row_mask(nulls, row);
    return value.number;
}

static ALWAYS_INLINE Total total_of_row(const double *values, const uint8_t *nulls, size_t row) {
    return (Total){value_at(values, nulls, row), nulls ? nulls[row] ^ 1 : 1};
}

static ALWAYS_INLINE void add_rows(Accumulator *accumulator, const uint32_t *groups, const double *values,
                                   const uint8_t *nulls, uint32_t count) {
    Total *totals = accumulator->states;
    size_t row = 0;
    if (suits_lanes(accumulator, count) && accumulator->group_count == 1) {
        double sums[4 * LANES] = {0};
        for (; row + COUNT_OF(sums) <= count; row += COUNT_OF(sums))
            for (size_t lane = 0; lane < COUNT_OF(sums); lane++)
                sums[lane] += value_at(values, nulls, row + lane);
        for (size_t lane = 0; lane < COUNT_OF(sums); lane++)
            totals[0][SUM] += sums[lane];
        totals[0][COUNT] += count_not_null(nulls, (uint32_t)row);
    } else if (suits_lanes(accumulator, count)) {
        Total lanes[FEW_GROUPS][LANES];
        memset(lanes, 0, accumulator->group_count * sizeof lanes[0]);
        for (; row + LANES <= count; row += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                lanes[groups[row + lane]][lane] += total_of_row(values, nulls, row + lane);
        for (size_t group = 0; group < accumulator->group_count; group++)
            for (size_t lane = 0; lane < LANES; lane++)
                totals[group] += lanes[group][lane];
    }
    for (; row < count; row++)
        totals[groups[row]] += total_of_row(values, nulls, row);
}

KERNEL static void add_doubles(Accumulator *accumulator, const uint32_t *groups, const double *values,
                               const uint8_t *nulls, uint32_t count) {
    if (nulls)
        add_rows(accumulator, groups, values, nulls, count);
    else
        add_rows(accumulator, groups, values, NULL, count);
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    add_doubles(accumulator, groups, values_as_doubles(accumulator->scratch, inputs[0], count),
                inputs[0]->nulls, count);
    return true;
}

static bool add_logarithms(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                           uint32_t count) {
    const double *values = values_as_doubles(accumulator->scratch, inputs[0], count);
    double *logarithms = ARENA_RAW(accumulator->scratch, double, count);
    for (size_t i = 0; i < count; i++)
        logarithms[i] = log(values[i]);
    add_doubles(accumulator, groups, logarithms, inputs[0]->nulls, count);
    return true;
}

static bool merge_counted(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                          uint32_t count) {
    Total *totals = accumulator->states;
    const Vector sums = *inputs[0], counts = *inputs[1];
    for (size_t row = 0; row < count; row++)
        totals[groups[row]] += (Total){value_at(sums.values, sums.nulls, row),
                                       (double)load_i64(counts.layout, counts.values, row)};
    return true;
}

static ALWAYS_INLINE Vector *extract(Accumulator *accumulator, uint32_t first, uint32_t count,
                                     const Type *type, double (*value_of)(Total)) {
    const Total *totals = (const Total *)accumulator->states + first;
    Vector *out = vector_new(accumulator->scratch, type, type->layout, count);
    for (uint32_t i = 0; i < count; i++) {
        if (totals[i][COUNT] == 0)
            vector_set_null(accumulator->scratch, out, i);
        else if (type->layout == LAYOUT_F32)
            ((float *)out->values)[i] = (float)value_of(totals[i]);
        else
            ((double *)out->values)[i] = value_of(totals[i]);
    }
    return out;
}

static double sum_of(Total total) { return total[SUM]; }
static double average_of(Total total) { return total[SUM] / total[COUNT]; }
static double geometric_mean_of(Total total) { return exp(average_of(total)); }

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    out[0] = extract(accumulator, first, count, &type_double, sum_of);
    if (accumulator->aggregate->intermediate_count == 1)
        return true;
    const Total *totals = (const Total *)accumulator->states + first;
    IntegerWriter writer = integers_new(accumulator->scratch, &type_bigint, count);
    for (uint32_t i = 0; i < count; i++)
        integers_put(&writer, i, (int64_t)totals[i][COUNT]);
    out[1] = integers_end(&writer);
    return true;
}

#define DEFINE_OPS(ops, add, merge, value_of)                                                          \
    static bool ops##_finish(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) { \
        *out = extract(accumulator, first, count, accumulator->aggregate->result, value_of);           \
        return true;                                                                                   \
    }                                                                                                  \
    const AggregateOps ops = {sizeof(Total), add, merge, intermediate, ops##_finish}

DEFINE_OPS(float_sum_ops, add, add, sum_of);
DEFINE_OPS(float_average_ops, add, merge_counted, average_of);
DEFINE_OPS(geometric_mean_ops, add_logarithms, merge_counted, geometric_mean_of);

// function/aggregates/exact_sum.c: sum and avg of integers, decimals and intervals.
// Sums run wider than any count of rows can overflow, and only the final value is checked, so the order of
// the rows never decides whether a query fails.
#include "base/cpu.h"
#include "function/aggregates/aggregates.h"
#include "function/integer_writer.h"
#include "function/wide.h"
#include "type/decimal.h"

// The total is sum + carry * 2^128. A state is as much of this as its shape needs.
typedef struct __attribute__((packed, aligned(8))) Total {
    int128 sum;
    int64_t count, carry;
} Total;

// Named for their sizes in bytes. SUM_16 has no count: it is zero until a row comes, then 2 * sum + 1.
typedef enum Shape { SUM_16 = 16, COUNTED_24 = 24, CARRIED_32 = 32 } Shape;
static_assert(sizeof(Total) == CARRIED_32, "a shape is its size");

static Shape shape_of(const Accumulator *accumulator) {
    return (Shape)accumulator->aggregate->ops->state_bytes;
}

static ALWAYS_INLINE Total *state_at(Shape shape, void *states, size_t group) {
    return (Total *)((char *)states + group * shape);
}

// `sum` is zero if `rows` is.
static ALWAYS_INLINE void state_add(Shape shape, Total *state, int128 sum, int64_t rows) {
    if (shape == SUM_16) {
        state->sum = (state->sum + 2 * sum) | (rows != 0);
        return;
    }
    int128 total;
    if (UNLIKELY(__builtin_add_overflow(state->sum, sum, &total)) && shape == CARRIED_32)
        state->carry += sum < 0 ? -1 : 1;
    state->sum = total;
    state->count += rows;
}

// The count tells only whether it is zero, unless the aggregate is an average.
static ALWAYS_INLINE Total state_read(Shape shape, const Total *state) {
    if (shape == SUM_16)
        return (Total){state->sum >> 1, (int64_t)state->sum & 1, 0};
    return (Total){state->sum, state->count, shape == CARRIED_32 ? state->carry : 0};
}

// All ones for a row that is not null.
static ALWAYS_INLINE int64_t row_mask(const uint8_t *nulls, size_t row) {
    return nulls ? (int64_t)nulls[row] - 1 : -1;
}

// The halves of 64-bit values are added apart, and unsigned, which vectorises and cannot overflow.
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

KERNEL static int128 reduce(Layout layout, const void *values, const uint8_t *nulls, size_t count) {
    if (layout == LAYOUT_I32)
        return nulls ? reduce_as(LAYOUT_I32, values, nulls, count)
                     : reduce_as(LAYOUT_I32, values, NULL, count);
    return nulls ? reduce_as(LAYOUT_I64, values, nulls, count) : reduce_as(LAYOUT_I64, values, NULL, count);
}

// A lane's word counts rows in its top bits, and sums their distances from the least value in the rest, so a
// row costs one addition to memory.
enum {
    LANE_ROW_BITS = 8,
    LANE_SUM_BITS = 64 - (LANE_ROW_BITS + 1),
    LANE_VALUE_BITS = LANE_SUM_BITS - LANE_ROW_BITS
};
typedef uint64_t Lanes[LANES][FEW_GROUPS];

static ALWAYS_INLINE void fill_lanes(Lanes lanes, const uint32_t *groups, Layout layout, const void *values,
                                     const uint8_t *nulls, uint64_t bias, size_t first, size_t end) {
    for (size_t row = first; row < end; row += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane][groups[row + lane]] += ((uint64_t)load_i64(layout, values, row + lane) + bias) &
                                               (uint64_t)row_mask(nulls, row + lane);
}

// Returns how many of the rows it added.
static size_t add_by_lanes(Accumulator *accumulator, const uint32_t *groups, const Vector *input,
                           size_t count) {
    Bounds bounds = vector_bounds(input);
    if (((uint64_t)bounds.max - (uint64_t)bounds.min) >> LANE_VALUE_BITS)
        return 0;
    uint64_t one_row = 1ull << LANE_SUM_BITS, bias = one_row - (uint64_t)bounds.min;
    Shape shape = shape_of(accumulator);
    count -= count % LANES;
    for (size_t first = 0, end; first < count; first = end) {
        end = MIN(count, first + (LANES << LANE_ROW_BITS));
        Lanes lanes = {0};
        if (input->layout == LAYOUT_I32 && input->nulls)
            fill_lanes(lanes, groups, LAYOUT_I32, input->values, input->nulls, bias, first, end);
        else if (input->layout == LAYOUT_I32)
            fill_lanes(lanes, groups, LAYOUT_I32, input->values, NULL, bias, first, end);
        else if (input->nulls)
            fill_lanes(lanes, groups, LAYOUT_I64, input->values, input->nulls, bias, first, end);
        else
            fill_lanes(lanes, groups, LAYOUT_I64, input->values, NULL, bias, first, end);
        for (size_t group = 0; group < accumulator->group_count; group++) {
            int64_t sum = 0, rows = 0;
            for (size_t lane = 0; lane < LANES; lane++) {
                sum += (int64_t)(lanes[lane][group] % one_row);
                rows += (int64_t)(lanes[lane][group] / one_row);
            }
            state_add(shape, state_at(shape, accumulator->states, group), sum + (int128)rows * bounds.min,
                      rows);
        }
    }
    return count;
}

static ALWAYS_INLINE void scatter(Shape shape, void *states, const uint32_t *groups, Layout layout,
                                  const void *values, const uint8_t *nulls, size_t first, size_t end) {
    for (size_t row = first; row < end; row++) {
        int64_t mask = row_mask(nulls, row);
        int128 value = layout == LAYOUT_I128 ? load_integer(layout, values, row) & mask
                                             : load_i64(layout, values, row) & mask;
        state_add(shape, state_at(shape, states, groups[row]), value, -mask);
    }
}

static ALWAYS_INLINE void scatter_for_nulls(Shape shape, void *states, const uint32_t *groups, Layout layout,
                                            const Vector *input, size_t first, size_t end) {
    if (input->nulls)
        scatter(shape, states, groups, layout, input->values, input->nulls, first, end);
    else
        scatter(shape, states, groups, layout, input->values, NULL, first, end);
}

static ALWAYS_INLINE void scatter_for_layout(Shape shape, void *states, const uint32_t *groups,
                                             const Vector *input, size_t first, size_t end) {
    if (input->layout == LAYOUT_I32)
        scatter_for_nulls(shape, states, groups, LAYOUT_I32, input, first, end);
    else if (input->layout == LAYOUT_I64)
        scatter_for_nulls(shape, states, groups, LAYOUT_I64, input, first, end);
    else
        scatter_for_nulls(shape, states, groups, LAYOUT_I128, input, first, end);
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    const Vector *input = inputs[0];
    void *states = accumulator->states;
    Shape shape = shape_of(accumulator);
    size_t done = 0;
    if (input->layout != LAYOUT_I128 && accumulator->group_count == 1) {
        state_add(shape, states, reduce(input->layout, input->values, input->nulls, count),
                  count_not_null(input->nulls, count));
        return true;
    }
    if (input->layout != LAYOUT_I128 && suits_lanes(accumulator, count))
        done = add_by_lanes(accumulator, groups, input, count);
    switch (shape) {
    case SUM_16: scatter_for_layout(SUM_16, states, groups, input, done, count); break;
    case COUNTED_24: scatter_for_layout(COUNTED_24, states, groups, input, done, count); break;
    case CARRIED_32: scatter_for_layout(CARRIED_32, states, groups, input, done, count); break;
    }
    return true;
}

static bool has_counts(const Accumulator *accumulator) {
    const AggregateOps *ops = accumulator->aggregate->ops;
    return ops == &short_average_ops || ops == &long_average_ops;
}

static bool merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                  uint32_t count) {
    TRY(add(accumulator, groups, inputs, count));
    Shape shape = shape_of(accumulator);
    void *states = accumulator->states;
    if (has_counts(accumulator)) {
        const Vector counts = *inputs[1];
        for (size_t row = 0; row < count; row++) {
            int64_t rows = load_i64(counts.layout, counts.values, row);
            state_at(shape, states, groups[row])->count += rows - (rows > 0); // add() has counted one
        }
    }
    if (shape == CARRIED_32) {
        const Vector *carries = inputs[accumulator->aggregate->intermediate_count - 1];
        Bounds bounds = vector_bounds(carries);
        for (size_t row = 0; (bounds.min || bounds.max) && row < count; row++)
            state_at(shape, states, groups[row])->carry += load_i64(carries->layout, carries->values, row);
    }
    return true;
}

static Vector *extract_field(Accumulator *accumulator, uint32_t first, uint32_t count, bool is_carry) {
    Shape shape = shape_of(accumulator);
    IntegerWriter writer = integers_new(accumulator->scratch, &type_bigint, count);
    for (uint32_t i = 0; i < count; i++) {
        const Total *state = state_at(shape, accumulator->states, (size_t)first + i);
        integers_put(&writer, i, is_carry ? state->carry : state->count);
    }
    return integers_end(&writer);
}

// The low 128 bits of the totals. Also tells whether any has a carry.
static Vector *extract_sums(Accumulator *accumulator, uint32_t first, uint32_t count, const Type *type,
                            bool *carried) {
    Shape shape = shape_of(accumulator);
    void *states = state_at(shape, accumulator->states, first);
    IntegerWriter writer = integers_new(accumulator->scratch, type, count);
    int64_t carries = 0;
    for (uint32_t i = 0; i < count; i++) {
        Total total = state_read(shape, state_at(shape, states, i));
        carries |= total.carry;
        if (total.count)
            integers_put(&writer, i, total.sum);
        else
            integers_put_null(&writer, i);
    }
    *carried = carries != 0;
    return integers_end(&writer);
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    bool carried;
    *out++ = extract_sums(accumulator, first, count, accumulator->aggregate->intermediate_types[0], &carried);
    if (has_counts(accumulator))
        *out++ = extract_field(accumulator, first, count, false);
    if (shape_of(accumulator) == CARRIED_32)
        *out = carried ? extract_field(accumulator, first, count, true)
                       : vector_constant(accumulator->scratch, &type_bigint, (Value){.integer = 0}, count);
    return true;
}

static bool finish_sum(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    const Type *type = accumulator->aggregate->result;
    bool overflow;
    const Vector *sums = *out = extract_sums(accumulator, first, count, type, &overflow);
    overflow |= sums->layout > type->layout;
    for (uint32_t i = 0; !overflow && sums->layout == LAYOUT_I128 && i < count; i++)
        overflow =
            !vector_is_null(sums, i) && !decimal_fits(((const int128 *)sums->values)[i], type->precision);
    if (overflow && type->kind == TYPE_DECIMAL)
        return fail_with(accumulator->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "Decimal overflow");
    return !overflow ||
           fail_with(accumulator->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "%s addition overflow", type->name);
}

// Halves go away from zero.
static int128 decimal_average(Total total) {
    if (LIKELY(total.carry == 0))
        return divide_rounded(total.sum, total.count);
    bool negative = total.carry < 0;
    Wide wide = {(uint128)((int128)total.carry - (total.sum < 0)), (uint128)total.sum};
    if (negative)
        wide = (Wide){~wide.high + (wide.low == 0), -wide.low};
    uint128 remainder, quotient = wide_divide(wide, (uint128)total.count, &remainder);
    quotient += 2 * remainder >= (uint128)total.count;
    return negative ? -(int128)quotient : (int128)quotient;
}

// Halves go up, as with Java's Math.round().
static int128 interval_average(Total total) {
    int128 rounded = divide_rounded(total.sum, total.count);
    return rounded + (2 * (total.sum - rounded * total.count) == total.count);
}

static bool finish_average(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    const Type *type = accumulator->aggregate->result;
    Shape shape = shape_of(accumulator);
    void *states = state_at(shape, accumulator->states, first);
    if (type->kind == TYPE_DOUBLE) {
        Vector *means = *out = vector_new(accumulator->scratch, type, LAYOUT_F64, count);
        for (uint32_t i = 0; i < count; i++) {
            Total total = state_read(shape, state_at(shape, states, i));
            double sum = total.sum == (int64_t)total.sum ? (double)(int64_t)total.sum : (double)total.sum;
            if (total.count)
                ((double *)means->values)[i] = sum / (double)total.count;
            else
                vector_set_null(accumulator->scratch, means, i);
        }
        return true;
    }
    IntegerWriter writer = integers_new(accumulator->scratch, type, count);
    for (uint32_t i = 0; i < count; i++) {
        Total total = state_read(shape, state_at(shape, states, i));
        if (total.count)
            integers_put(&writer, i,
                         type->kind == TYPE_DECIMAL ? decimal_average(total) : interval_average(total));
        else
            integers_put_null(&writer, i);
    }
    *out = integers_end(&writer);
    return true;
}

const AggregateOps short_sum_ops = {SUM_16, add, merge, intermediate, finish_sum};
const AggregateOps short_average_ops = {COUNTED_24, add, merge, intermediate, finish_average};
const AggregateOps long_sum_ops = {CARRIED_32, add, merge, intermediate, finish_sum};
const AggregateOps long_average_ops = {CARRIED_32, add, merge, intermediate, finish_average};

// function/aggregates/exact_sum.c: sum and avg of integers, decimals and intervals.
// Sums run wider than any count of rows can overflow, and only the final value is checked, so the order of
// the rows never decides whether a query fails.
#include "function/aggregates/page_sums.h"
#include "function/integer_writer.h"
#include "function/wide.h"
#include "type/decimal.h"

// Stands for sum + carry * 2^128.
typedef struct Total {
    int128 sum;
    int64_t count, carry;
} Total;

// A total in words, which compilers add to better than to an int128. A state is as many as its shape needs.
typedef struct State {
    uint64_t low;
    int64_t high, count, carry;
} State;

// Named for their sizes in bytes. SUM_16 has no count: it is zero until a row comes, then 2 * sum + 1.
typedef enum Shape { SUM_16 = 16, COUNTED_24 = 24, CARRIED_32 = 32 } Shape;
static_assert(sizeof(State) == CARRIED_32, "a shape is its size");

static Shape shape_of(const Accumulator *accumulator) {
    return (Shape)accumulator->aggregate->ops->state_bytes;
}

static ALWAYS_INLINE State *state_at(Shape shape, void *states, size_t group) {
    return (State *)((char *)states + group * shape);
}

// The sum's two words are zero if `rows` is.
static ALWAYS_INLINE void add_words(Shape shape, State *state, uint64_t low, int64_t high, int64_t rows) {
    int64_t before = state->high;
    uint64_t total_low;
    state->high += high + __builtin_add_overflow(state->low, low, &total_low);
    state->low = total_low | (shape == SUM_16 && rows);
    if (shape != SUM_16)
        state->count += rows;
    if (shape == CARRIED_32 && UNLIKELY(((before ^ state->high) & (high ^ state->high)) < 0))
        state->carry += high < 0 ? -1 : 1;
}

static ALWAYS_INLINE void state_add(Shape shape, State *state, int128 sum, int64_t rows) {
    sum *= shape == SUM_16 ? 2 : 1;
    add_words(shape, state, (uint64_t)sum, (int64_t)(sum >> 64), rows);
}

// The count tells only whether it is zero, unless the aggregate is an average.
static ALWAYS_INLINE Total state_read(Shape shape, const State *state) {
    int128 sum = (int128)((uint128)state->high << 64 | state->low);
    if (shape == SUM_16)
        return (Total){sum >> 1, (int64_t)(state->low & 1), 0};
    return (Total){sum, state->count, shape == CARRIED_32 ? state->carry : 0};
}

static ALWAYS_INLINE void scatter(Shape shape, void *states, const uint32_t *groups, Layout layout,
                                  const void *values, const uint8_t *nulls, size_t first, size_t end) {
    for (size_t row = first; row < end; row++) {
        int64_t mask = row_mask(nulls, row);
        State *state = state_at(shape, states, groups[row]);
        int64_t value = load_i64(layout, values, row) & mask;
        if (layout == LAYOUT_I128)
            state_add(shape, state, load_integer(layout, values, row) & mask, -mask);
        else
            add_words(shape, state, (uint64_t)value << (shape == SUM_16), value >> 63, -mask);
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
        state_add(shape, states, sum_one_group(input, count), count_not_null(input->nulls, count));
        return true;
    }
    PageSums page;
    if (input->layout != LAYOUT_I128 && suits_lanes(accumulator, count))
        done = sum_few_groups(&page, accumulator->group_count, groups, input, count);
    for (size_t group = 0; done && group < accumulator->group_count; group++)
        state_add(shape, state_at(shape, states, group), page.sums[group], page.counts[group]);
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
        const State *state = state_at(shape, accumulator->states, (size_t)first + i);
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

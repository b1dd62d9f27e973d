// function/aggregates/choice.c: aggregates that keep the values of one row, of any type: min_by and max_by,
// and min, max and any_value of strings, nested values and 128-bit integers. Of equal rows the first wins.
#include "function/aggregates/aggregates.h"
#include "function/aggregates/cell.h"

// A state keeps each argument. The last argument is the key.
static ALWAYS_INLINE bool add(Wanted wanted, size_t width, Accumulator *accumulator, const uint32_t *groups,
                              const Vector *const *inputs, uint32_t count) {
    const Vector keys = *inputs[width - 1];
    for (uint32_t row = 0; row < count; row++) {
        Kept *kept = (Kept *)accumulator->states + groups[row] * width;
        if (accumulator->group_count > CACHED_GROUPS && row + 2 * PREFETCH_ROWS < count) {
            const Kept *ahead = (Kept *)accumulator->states + groups[row + 2 * PREFETCH_ROWS] * width;
            __builtin_prefetch(ahead);
            __builtin_prefetch(&ahead[width - 1].has_value);
        }
        if (keys.nulls && keys.nulls[row])
            continue;
        int lead = !kept[width - 1].has_value;
        TRY(lead || wanted == FIRST ||
            row_lead(wanted, &keys, row, &kept[width - 1].cell, &lead, accumulator->err));
        for (size_t i = 0; lead > 0 && i < width; i++)
            TRY(kept_set(accumulator, &kept[i], inputs[i], row));
    }
    return true;
}

static Vector *extract_argument(Accumulator *accumulator, uint32_t first, uint32_t count, uint32_t argument) {
    size_t width = accumulator->aggregate->argument_count;
    return kept_extract(accumulator, accumulator->aggregate->argument_types[argument],
                        (const Kept *)accumulator->states + first * width + argument, width * sizeof(Kept),
                        count);
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    for (uint32_t i = 0; i < accumulator->aggregate->argument_count; i++)
        TRY(out[i] = extract_argument(accumulator, first, count, i));
    return true;
}

static bool finish(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return (*out = extract_argument(accumulator, first, count, 0));
}

#define DEFINE_OPS(ops, wanted, width)                                                                   \
    static bool ops##_add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs, \
                          uint32_t count) {                                                              \
        return add(wanted, width, accumulator, groups, inputs, count);                                   \
    }                                                                                                    \
    const AggregateOps ops = {(width) * sizeof(Kept), ops##_add, ops##_add, intermediate, finish}

DEFINE_OPS(choice_min_ops, LEAST, 1);
DEFINE_OPS(choice_max_ops, GREATEST, 1);
DEFINE_OPS(choice_any_ops, FIRST, 1);
DEFINE_OPS(min_by_ops, LEAST, 2);
DEFINE_OPS(max_by_ops, GREATEST, 2);

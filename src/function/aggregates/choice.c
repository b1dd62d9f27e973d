// function/aggregates/choice.c: aggregates that keep the values of one row, of any type: min_by and max_by,
// and min, max and any_value of strings and 128-bit integers. Of equal rows the first wins.
#include "function/aggregates/aggregates.h"
#include "function/integer_writer.h"

#include <math.h>

// A value that outlives its page. A long string is in `buffer`, which is reused and at least doubles when it
// is replaced, so what the heap holds for a slot stays within a few times its longest string.
typedef struct __attribute__((packed, aligned(8))) Slot {
    union {
        int128 integer;
        double number;
        Str string;
    };
    char *buffer;
    uint32_t capacity;
    bool has_value;
} Slot;

// The sign that a comparison with the kept value has when the row replaces it.
typedef enum Wanted { LEAST = -1, FIRST = 0, GREATEST = 1 } Wanted;

static ALWAYS_INLINE bool row_wins(Wanted wanted, const Slot *slot, const Vector *keys, uint32_t row) {
    if (!slot->has_value || wanted == FIRST)
        return !slot->has_value;
    if (keys->layout == LAYOUT_STR) {
        const Str *string = (const Str *)keys->values + row, kept = slot->string;
        if (keys->type->kind == TYPE_CHAR)
            return wanted * value_compare(keys->type, (Value){.text = str_text(string)},
                                          (Value){.text = str_text(&kept)}) >
                   0;
        return !str_equal(string, &kept) && wanted * str_compare(string, &kept) > 0;
    }
    if (!layout_is_integer(keys->layout)) {
        // In Trino NaN loses to any number, for the least and the greatest alike.
        double number = load_double(keys->layout, keys->values, row);
        return !isnan(number) && !(wanted * number <= wanted * slot->number);
    }
    int128 integer = load_integer(keys->layout, keys->values, row), kept = slot->integer;
    if (type_is_zoned(keys->type) && integer >> ZONE_BITS == kept >> ZONE_BITS)
        return false;
    return wanted == LEAST ? integer < kept : integer > kept;
}

static bool slot_keep(Accumulator *accumulator, Slot *slot, const Vector *vector, uint32_t row) {
    slot->has_value = !vector_is_null(vector, row);
    if (!slot->has_value)
        return true;
    if (layout_is_integer(vector->layout)) {
        slot->integer = load_integer(vector->layout, vector->values, row);
        return true;
    }
    if (vector->layout != LAYOUT_STR) {
        slot->number = load_double(vector->layout, vector->values, row);
        return true;
    }
    Str string = ((const Str *)vector->values)[row];
    if (string.size > STR_INLINE_BYTES) {
        if (string.size > slot->capacity) {
            uint32_t capacity = MAX(string.size, 2 * slot->capacity);
            char *buffer = arena_try_alloc(accumulator->heap, capacity, accumulator->err);
            TRY(buffer);
            slot->buffer = buffer;
            slot->capacity = capacity;
        }
        string.pointer = memcpy(slot->buffer, string.pointer, string.size);
    }
    slot->string = string;
    return true;
}

// A state has a slot for each argument. The last argument is the key.
static ALWAYS_INLINE bool add(Wanted wanted, size_t width, Accumulator *accumulator, const uint32_t *groups,
                              const Vector *const *inputs, uint32_t count) {
    const Vector keys = *inputs[width - 1];
    Slot *states = accumulator->states;
    for (uint32_t row = 0; row < count; row++) {
        Slot *slots = states + groups[row] * width;
        if ((keys.nulls && keys.nulls[row]) || !row_wins(wanted, &slots[width - 1], &keys, row))
            continue;
        for (size_t i = 0; i < width; i++)
            TRY(slot_keep(accumulator, &slots[i], inputs[i], row));
    }
    return true;
}

static Vector *extract_argument(Accumulator *accumulator, uint32_t first, uint32_t count, uint32_t argument) {
    size_t width = accumulator->aggregate->argument_count;
    const Slot *slot = (const Slot *)accumulator->states + first * width + argument;
    const Type *type = accumulator->aggregate->argument_types[argument];
    if (layout_is_integer(type->layout) && type->layout != LAYOUT_I8) {
        IntegerWriter writer = integers_new(accumulator->scratch, type, count);
        for (uint32_t i = 0; i < count; i++, slot += width) {
            if (slot->has_value)
                integers_put(&writer, i, slot->integer);
            else
                integers_put_null(&writer, i);
        }
        return integers_end(&writer);
    }
    Vector *out = vector_new(accumulator->scratch, type, type->layout, count);
    for (uint32_t i = 0; i < count; i++, slot += width) {
        if (!slot->has_value)
            vector_set_null(accumulator->scratch, out, i);
        else if (type->layout == LAYOUT_STR)
            ((Str *)out->values)[i] = slot->string;
        else
            vector_set(accumulator->scratch, out, i,
                       type_is_float(type) ? (Value){.number = slot->number}
                                           : (Value){.integer = slot->integer});
    }
    return out;
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    for (uint32_t i = 0; i < accumulator->aggregate->argument_count; i++)
        out[i] = extract_argument(accumulator, first, count, i);
    return true;
}

static bool finish(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    *out = extract_argument(accumulator, first, count, 0);
    return true;
}

#define DEFINE_OPS(ops, wanted, width)                                                                   \
    static bool ops##_add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs, \
                          uint32_t count) {                                                              \
        return add(wanted, width, accumulator, groups, inputs, count);                                   \
    }                                                                                                    \
    const AggregateOps ops = {(width) * sizeof(Slot), ops##_add, ops##_add, intermediate, finish}

DEFINE_OPS(choice_min_ops, LEAST, 1);
DEFINE_OPS(choice_max_ops, GREATEST, 1);
DEFINE_OPS(choice_any_ops, FIRST, 1);
DEFINE_OPS(min_by_ops, LEAST, 2);
DEFINE_OPS(max_by_ops, GREATEST, 2);

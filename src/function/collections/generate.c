// function/collections/generate.c: arrays that are larger than their arguments. The limits are Trino's.
#include "function/collections/workspace.h"
#include "function/collections/writing.h"
#include "type/datetime.h"

enum { MAX_GENERATED = 10000, MAX_REPEAT_BYTES = 1000000, MAX_COMBINATION = 5, MAX_COMBINED = 100000 };

static bool check_direction(Call *call, int128 start, int128 stop, int128 step) {
    if (step == 0)
        return fail_argument(call, "step must not be zero");
    return (step > 0 ? stop >= start : stop <= start) ||
           fail_argument(call, "A sequence's step must lead from its start towards its stop");
}

static bool fail_too_long(Call *call) {
    return fail_argument(call, "result of sequence function must not have more than %d entries",
                         MAX_GENERATED);
}

static ALWAYS_INLINE void fill_steps(size_t width, char *slots, int128 value, int128 step, size_t count) {
    for (size_t i = 0; i < count; i++, value += step)
        memcpy(slots + i * width, &value, width);
}

static ALWAYS_INLINE bool sequence_by(Call *call, StrWriter *out, int128 start, int128 stop, int128 step) {
    TRY(check_direction(call, start, stop, step));
    int128 steps = step == 1 ? stop - start : (stop - start) / step;
    TRY(steps < MAX_GENERATED || fail_too_long(call));
    const Type *element = result_field(call, 0);
    size_t count = (size_t)steps + 1, size_bytes = array_fixed_bytes(element, count, false);
    char *room = writer_reserve(out, size_bytes);
    TRY(room);
    FOR_SIZE(layout_size(element->layout), fill_steps, store_size(room, count << 1), start, step, count);
    out->size = size_bytes;
    return true;
}
SCALAR_LOOP_3(sequence_by, text, i64, i64, i64)

static bool sequence(Call *call, StrWriter *out, int64_t start, int64_t stop) {
    return sequence_by(call, out, start, stop, stop >= start ? 1 : -1);
}
SCALAR_LOOP_2(sequence, text, i64, i64)

static bool sequence_of_days(Call *call, StrWriter *out, int64_t start, int64_t stop, int64_t millis) {
    if (millis % MILLIS_PER_DAY != 0)
        return fail_argument(call, "sequence step must be a day interval if start and end values are dates");
    return sequence_by(call, out, start, stop, millis / MILLIS_PER_DAY);
}
SCALAR_LOOP_3(sequence_of_days, text, i64, i64, i64)

// How many of a date's or timestamp's units make a day.
static int64_t units_per_day(const Type *type) {
    return type->kind == TYPE_DATE   ? 1
           : type_holds_micros(type) ? MICROS_PER_DAY
                                     : SECONDS_PER_DAY * PICOS_PER_SECOND;
}

// A step that is finer than the type is taken exactly, and each element is then rounded.
static bool sequence_of_times(Call *call, StrWriter *out, int128 start, int128 stop, int64_t millis) {
    const Type *type = result_field(call, 0);
    TRY(sequence_by(call, out, start, stop, (int128)millis * (units_per_day(type) / MILLIS_PER_DAY)));
    int64_t unit = MICROS_PER_SECOND;
    for (int32_t digit = 0; digit < MIN(type->precision, 3); digit++)
        unit /= 10;
    if (millis % (unit / 1000) == 0)
        return true;
    for (char *slot = out->data + sizeof(uint32_t); slot < out->data + out->size; slot += sizeof unit) {
        int64_t rounded = floor_divide((int64_t)slot_load(LAYOUT_I64, slot).integer + unit / 2, unit) * unit;
        memcpy(slot, &rounded, sizeof rounded);
    }
    return true;
}
SCALAR_LOOP_3(sequence_of_times, text, i128, i128, i64)

static bool sequence_of_months(Call *call, ArrayWriter *out, int128 start, int128 stop, int64_t step) {
    TRY(check_direction(call, start, stop, step));
    int64_t day = units_per_day(result_field(call, 0)), time = floor_modulo((int64_t)(start % day), day);
    for (int64_t first_day = (int64_t)((start - time) / day), months = 0;; months += step) {
        int128 value = (int128)days_add_months(first_day, months) * day + time;
        if (step > 0 ? value > stop : value < stop)
            return true;
        TRY((out->count < MAX_GENERATED || fail_too_long(call)) && array_add(out, (Value){.integer = value}));
    }
}
SCALAR_LOOP_3(sequence_of_months, array, i128, i128, i64)

static bool repeat(Call *call, ArrayWriter *out, Value element, Value times) {
    enum { OVERHEAD_BYTES = 4 }; // of each string, as Trino counts
    if (times.is_null)
        return return_null(call);
    if (times.integer < 0 || times.integer > MAX_GENERATED)
        return fail_argument(call, "count argument of repeat function must be from 0 to %d", MAX_GENERATED);
    size_t count = (size_t)times.integer;
    if (!element.is_null && result_field(call, 0)->layout == LAYOUT_STR &&
        count * (element.text.size + OVERHEAD_BYTES) > MAX_REPEAT_BYTES)
        return fail_argument(call, "result of repeat function must not take more than %d bytes",
                             MAX_REPEAT_BYTES);
    TRY(array_writer_grow(out, count));
    while (out->count < count)
        out->items[out->count++] = element;
    return true;
}
SCALAR_LOOP_2(repeat, array, value, value)

// In Trino's order: the first position moves fastest.
static void next_combination(uint32_t *positions, uint32_t size) {
    uint32_t i = 0;
    for (; i + 1 < size && positions[i] + 1 == positions[i + 1]; i++)
        positions[i] = i;
    positions[i]++;
}

static bool combinations(Call *call, StrWriter *out, ArrayView array, int64_t size) {
    if (size < 0 || size > MAX_COMBINATION)
        return fail_argument(call, "combination size must be from 0 to %d: %" PRId64, MAX_COMBINATION, size);
    int64_t count = size <= array.count;
    for (int64_t i = 1; count && i <= size; i++) {
        count = count * (array.count - size + i) / i;
        if (count * size > MAX_COMBINED)
            return fail_argument(call, "combinations exceed max size");
    }
    uint32_t positions[MAX_COMBINATION] = {0, 1, 2, 3, 4};
    TRY(write_outer(out, result_field(call, 0), (uint32_t)count));
    for (uint32_t i = 0; i < count; i++, next_combination(positions, (uint32_t)size)) {
        TRY(write_chosen(out, &array, positions, (uint32_t)size));
        finish_inner(out, result_field(call, 0), (uint32_t)count, i);
    }
    return true;
}
SCALAR_LOOP_2(combinations, text, array, i64)

// `count` runs of up to `size` elements, each `stride` after the one before.
static bool write_runs(Call *call, StrWriter *out, ArrayView array, uint32_t count, uint32_t size,
                       uint32_t stride) {
    TRY(write_outer(out, result_field(call, 0), count));
    for (uint32_t i = 0; i < count; i++) {
        ArrayView run = array_slice(array, i * stride, MIN(size, array.count - i * stride));
        TRY(write_joined(out, &run, 1));
        finish_inner(out, result_field(call, 0), count, i);
    }
    return true;
}

static bool ngrams(Call *call, StrWriter *out, ArrayView array, int64_t size) {
    if (size <= 0)
        return fail_argument(call, "N must be positive");
    return write_runs(call, out, array, (uint32_t)MAX(array.count - size, 0) + 1, (uint32_t)size, 1);
}
SCALAR_LOOP_2(ngrams, text, array, i64)

static bool chunks(Call *call, StrWriter *out, ArrayView array, int64_t size) {
    if (size <= 0)
        return fail_argument(call, "Invalid slice size: %" PRId64 ". Size must be greater than zero.", size);
    return write_runs(call, out, array, (uint32_t)((array.count + size - 1) / size), (uint32_t)size,
                      (uint32_t)size);
}
SCALAR_LOOP_2(chunks, text, array, i64)

const ScalarDef generator_functions[] = {
    {"sequence(bigint, bigint) -> array(bigint)", sequence_loop, CAN_FAIL,
     .about = "The numbers, dates or timestamps from a start to a stop, a step apart; at most 10,000."},
    {"sequence(bigint, bigint, bigint) -> array(bigint)", sequence_by_loop, CAN_FAIL},
    {"sequence(date, date) -> array(date)", sequence_loop, CAN_FAIL},
    {"sequence(date, date, interval day to second) -> array(date)", sequence_of_days_loop, CAN_FAIL},
    {"sequence(date, date, interval year to month) -> array(date)", sequence_of_months_loop, CAN_FAIL},
    {"sequence(timestamp(p), timestamp(p), interval day to second) -> array(timestamp(p))",
     sequence_of_times_loop, CAN_FAIL},
    {"sequence(timestamp(p), timestamp(p), interval year to month) -> array(timestamp(p))",
     sequence_of_months_loop, CAN_FAIL},
    {"repeat(T, integer) -> array(T)", repeat_loop, CAN_FAIL | TAKES_NULLS,
     .about = "An array that holds a value so many times; at most 10,000."},
    {"combinations(array(T), integer) -> array(array(T))", combinations_loop, CAN_FAIL,
     .about = "Every way to choose n of the elements, for n up to 5."},
    {"ngrams(array(T), integer) -> array(array(T))", ngrams_loop, CAN_FAIL,
     .about = "Every run of n adjacent elements."},
    {"array_split_into_chunks(array(T), integer) -> array(array(T))", chunks_loop, CAN_FAIL,
     .about = "The array cut into arrays of n elements; the last may be shorter."},
    {0},
};

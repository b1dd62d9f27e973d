// function/cast_numbers.c: casts among booleans, integers, decimals and floats.
// Booleans and integers count as decimals of scale 0. A dense kernel does a page when its bounds allow; the
// function of one value beside it does the other pages, and defines the result.
#include "base/cpu.h"
#include "function/adapter.h"
#include "type/number_text.h"

#include <math.h>
#include <stdlib.h>

// Adding this to a double of less than 2^51 rounds it, and leaves the integer in the sum's low bits. AVX2 has
// no instruction that converts between doubles and 64-bit integers.
#define ROUNDER 0x1.8p52
#define ROUNDER_BITS INT64_C(0x4338000000000000)
#define ROUNDER_LIMIT (INT64_C(1) << 51)

typedef union DoubleBits {
    double number;
    int64_t bits;
} DoubleBits;

static const Type *source_of(const Call *call) { return call->function->argument_types[0]; }

static bool fail_cast(Call *call, ErrorCode code, Value value) {
    TextBuffer text = {.arena = call->arena};
    value_format(&text, source_of(call), value);
    return fail_with(call->err, code, "Cannot cast %s %s to %s", source_of(call)->name, text.data,
                     call->function->result->name);
}

static void allocate_values(Call *call, Vector *out, Layout layout) {
    out->layout = layout;
    out->values = arena_alloc_raw(call->arena, out->count * layout_size(layout));
}

static bool rescale_within(int128 value, const Type *from, const Type *to, int128 *out) {
    return decimal_rescale(value, to->scale - from->scale, out) && *out >= type_min_value(to) &&
           *out <= type_max_value(to);
}

static bool exact_to_exact(Call *call, int128 *out, int128 value) {
    const Type *from = source_of(call), *to = call->function->result;
    bool integers = type_is_integer(from) && type_is_integer(to);
    return rescale_within(value, from, to, out) ||
           fail_cast(call, integers ? ERR_NUMERIC_VALUE_OUT_OF_RANGE : ERR_INVALID_CAST_ARGUMENT,
                     (Value){.integer = value});
}
SCALAR_LOOP_1(exact_to_exact, i128, i128)

static ALWAYS_INLINE void multiply_as(Layout to, void *restrict out, Layout from, const void *restrict in,
                                      int64_t factor, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t value = load_i64(from, in, i);
        store_integer(to, out, i, to == LAYOUT_I128 ? (int128)value * factor : value * factor);
    }
}

static ALWAYS_INLINE void multiply_from(Layout from, const Vector *in, int64_t factor, Vector *out) {
    if (out->layout == LAYOUT_I32)
        multiply_as(LAYOUT_I32, out->values, from, in->values, factor, out->count);
    else if (out->layout == LAYOUT_I64)
        multiply_as(LAYOUT_I64, out->values, from, in->values, factor, out->count);
    else
        multiply_as(LAYOUT_I128, out->values, from, in->values, factor, out->count);
}

KERNEL static void multiply(const Vector *in, int64_t factor, Vector *out) {
    if (in->layout == LAYOUT_I8)
        multiply_from(LAYOUT_I8, in, factor, out);
    else if (in->layout == LAYOUT_I32)
        multiply_from(LAYOUT_I32, in, factor, out);
    else
        multiply_from(LAYOUT_I64, in, factor, out);
}

// The divisor is even.
static void divide(const Vector *in, uint64_t divisor, Vector *out) {
    Reader reader = reader_of(in);
    for (uint32_t row = 0; row < out->count; row++) {
        int64_t value = read_i64(reader, row);
        int64_t quotient = (int64_t)(((uint64_t)magnitude_of(value) + divisor / 2) / divisor);
        store_integer(out->layout, out->values, row, value < 0 ? -quotient : quotient);
    }
}

static bool rescale_loop(Call *call, const Vector *const *args, Vector *out) {
    const Vector *in = args[0];
    const Type *from = source_of(call), *to = out->type;
    int32_t shift = to->scale - from->scale;
    bool narrow = in->layout != LAYOUT_I128 && abs(shift) <= 18;
    Bounds bounds = narrow ? vector_bounds(in) : (Bounds){0, 0};
    int128 min, max;
    if (!narrow || !rescale_within(bounds.min, from, to, &min) ||
        !rescale_within(bounds.max, from, to, &max)) {
        allocate_values(call, out, to->layout);
        return exact_to_exact_loop(call, args, out);
    }

    Layout layout = layout_for_bounds(min, max);
    if (shift == 0 && in->layout != LAYOUT_I8 && in->layout <= to->layout) {
        out->layout = in->layout;
        out->values = in->values;
    } else {
        allocate_values(call, out, layout);
        if (shift >= 0)
            multiply(in, (int64_t)powers_of_ten[shift], out);
        else
            divide(in, (uint64_t)powers_of_ten[-shift], out);
    }
    out->has_bounds = layout != LAYOUT_I128;
    out->bounds = (Bounds){(int64_t)min, (int64_t)max};
    return true;
}

static bool bind_rescale(Binding *binding) {
    const Type *from = binding->arguments[0], *to = binding->result;
    bool boolean = from->kind == TYPE_BOOLEAN;
    int128 rescaled;
    if (!rescale_within(boolean ? 0 : type_min_value(from), from, to, &rescaled) ||
        !rescale_within(boolean ? 1 : type_max_value(from), from, to, &rescaled))
        binding->flags |= CAN_FAIL;
    return true;
}

// As in Trino, a decimal of up to 18 digits takes one division of floats, and a longer one the nearest float.
static bool exact_to_float(Call *call, double *out, int128 value) {
    const Type *from = source_of(call);
    Layout layout = call->function->result->layout;
    double divisor = float_powers_of_ten[from->scale];
    if (from->layout == LAYOUT_I128)
        *out = nearest_float(value, -from->scale, layout);
    else
        *out =
            layout == LAYOUT_F32 ? (float)(int64_t)value / (float)divisor : (double)(int64_t)value / divisor;
    return true;
}
SCALAR_LOOP_1(exact_to_float, f64, i128)

static ALWAYS_INLINE void to_doubles_as(Layout layout, double *restrict out, const void *restrict in,
                                        bool divides, double divisor, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double whole = layout == LAYOUT_I32
                           ? ((const int32_t *)in)[i]
                           : (DoubleBits){.bits = ((const int64_t *)in)[i] + ROUNDER_BITS}.number - ROUNDER;
        out[i] = divides ? whole / divisor : whole;
    }
}

KERNEL static void to_doubles(const Vector *in, double divisor, Vector *out) {
    if (in->layout == LAYOUT_I32 && divisor == 1)
        to_doubles_as(LAYOUT_I32, out->values, in->values, false, divisor, out->count);
    else if (in->layout == LAYOUT_I32)
        to_doubles_as(LAYOUT_I32, out->values, in->values, true, divisor, out->count);
    else if (divisor == 1)
        to_doubles_as(LAYOUT_I64, out->values, in->values, false, divisor, out->count);
    else
        to_doubles_as(LAYOUT_I64, out->values, in->values, true, divisor, out->count);
}

static bool exact_to_double_loop(Call *call, const Vector *const *args, Vector *out) {
    const Vector *in = args[0];
    int32_t scale = source_of(call)->scale;
    bool small = in->layout == LAYOUT_I32;
    if (in->layout == LAYOUT_I64) {
        Bounds bounds = vector_bounds(in);
        small = bounds.min > -ROUNDER_LIMIT && bounds.max < ROUNDER_LIMIT;
    }
    if (!small || scale > EXACT_DOUBLE_POWERS)
        return exact_to_float_loop(call, args, out);
    to_doubles(in, float_powers_of_ten[scale], out);
    return true;
}

// A decimal rounds the float's shortest digits, not its exact value: 1.005E0 gives 1.01.
static bool float_to_exact(Call *call, int128 *out, double number) {
    const Type *to = call->function->result;
    bool converted = false;
    if (to->kind == TYPE_DECIMAL && isfinite(number)) {
        Digits shortest = shortest_digits(number, source_of(call)->layout);
        int128 digits = shortest.digits;
        converted = decimal_rescale(number < 0 ? -digits : digits, shortest.exponent + to->scale, out);
    } else if (fabs(number) <= 0x1p63) {
        *out = (int128)round(number);
        converted = true;
    }
    if (converted && *out >= type_min_value(to) && *out <= type_max_value(to))
        return true;
    bool out_of_range = to->kind < TYPE_BIGINT && !isnan(number);
    return fail_cast(call, out_of_range ? ERR_NUMERIC_VALUE_OUT_OF_RANGE : ERR_INVALID_CAST_ARGUMENT,
                     (Value){.number = number});
}

// `slack` bounds the relative error of a product. Only one that is farther than that from a half is sure.
static ALWAYS_INLINE bool round_floats_as(Layout layout, const void *restrict in, double factor, double limit,
                                          int64_t *restrict out, uint8_t *restrict unsure, size_t count) {
    double slack = layout == LAYOUT_F32 ? 0x1p-23 : 0x1p-50;
    uint8_t any = 0;
    for (size_t i = 0; i < count; i++) {
        double scaled = load_double(layout, in, i) * factor, sum = scaled + ROUNDER;
        out[i] = (DoubleBits){.number = sum}.bits - ROUNDER_BITS;
        unsure[i] =
            !((fabs(scaled - (sum - ROUNDER)) + fabs(scaled) * slack < 0.5) & (fabs(scaled) <= limit));
        any |= unsure[i];
    }
    return any;
}

// True if any row is marked in `unsure`.
KERNEL static bool round_floats(const Vector *in, double factor, double limit, Vector *out, uint8_t *unsure) {
    return in->layout == LAYOUT_F32
               ? round_floats_as(LAYOUT_F32, in->values, factor, limit, out->values, unsure, out->count)
               : round_floats_as(LAYOUT_F64, in->values, factor, limit, out->values, unsure, out->count);
}

static void change_layout(Call *call, Vector *out, Layout layout) {
    out->values = vector_to_layout(call->arena, out, layout)->values;
    out->layout = layout;
}

static bool float_to_exact_loop(Call *call, const Vector *const *args, Vector *out) {
    const Type *to = out->type;
    uint8_t *unsure = ARENA_RAW(call->arena, uint8_t, out->count);
    allocate_values(call, out, LAYOUT_I64);
    bool any_unsure =
        round_floats(args[0], float_powers_of_ten[to->scale], (double)type_max_value(to), out, unsure);
    for (uint32_t row = 0; any_unsure && row < out->count; row++) {
        if (!unsure[row] || vector_is_null(out, row))
            continue;
        int128 value;
        if (!float_to_exact(call, &value, read_f64(reader_of(args[0]), row))) {
            TRY(absorb_error(call, out, row));
            continue;
        }
        if (value != (int64_t)value && out->layout != LAYOUT_I128)
            change_layout(call, out, LAYOUT_I128);
        store_integer(out->layout, out->values, row, value);
    }
    if (to->layout == LAYOUT_I32)
        change_layout(call, out, LAYOUT_I32);
    return true;
}

KERNEL static void convert_floats(const Vector *in, Vector *out) {
    size_t count = out->count;
    float *restrict reals = in->layout == LAYOUT_F32 ? in->values : out->values;
    double *restrict doubles = in->layout == LAYOUT_F32 ? out->values : in->values;
    if (in->layout == LAYOUT_F32)
        for (size_t i = 0; i < count; i++)
            doubles[i] = reals[i];
    else
        for (size_t i = 0; i < count; i++)
            reals[i] = (float)doubles[i];
}

static bool float_to_float_loop(Call *call UNUSED, const Vector *const *args, Vector *out) {
    convert_floats(args[0], out);
    return true;
}

static bool exact_to_boolean(Call *call UNUSED, bool *out, int128 value) {
    *out = value != 0;
    return true;
}
SCALAR_LOOP_1(exact_to_boolean, flag, i128)

static bool float_to_boolean(Call *call UNUSED, bool *out, double number) {
    *out = number != 0;
    return true;
}
SCALAR_LOOP_1(float_to_boolean, flag, f64)

const CastDef number_casts[] = {
    {EXACT_KINDS | KIND(BOOLEAN), EXACT_KINDS, rescale_loop, OWN_VALUES, bind_rescale},
    {EXACT_KINDS | KIND(BOOLEAN), KIND(DOUBLE), exact_to_double_loop},
    {EXACT_KINDS | KIND(BOOLEAN), KIND(REAL), exact_to_float_loop},
    {EXACT_KINDS, KIND(BOOLEAN), exact_to_boolean_loop},
    {FLOAT_KINDS, EXACT_KINDS, float_to_exact_loop, OWN_VALUES | CAN_FAIL},
    {FLOAT_KINDS, FLOAT_KINDS, float_to_float_loop},
    {FLOAT_KINDS, KIND(BOOLEAN), float_to_boolean_loop},
    {0},
};

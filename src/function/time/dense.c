// function/time/dense.c: a timestamp is split into its day and the rest, so that months take 32-bit loops.
#include "function/time/dense.h"

#include <stdlib.h>

enum {
    FARTHEST_DAYS =
        1 << 24, // 45,000 years from 1970: two such values differ by milliseconds that a double holds
    FARTHEST_MONTHS = 1 << 19,
    EARLIER_ERAS = 1000, // months are counted from so long before the year 0, to be unsigned
};

static bool is_within(const Vector *vector, int64_t limit) {
    Bounds bounds = vector_bounds(vector);
    return bounds.min >= -limit && bounds.max <= limit;
}

static const Vector *flat_as(Call *call, const Vector *vector, Layout layout) {
    return vector_to_layout(call->arena, vector_flatten(call->arena, vector), layout);
}

static bool is_date(const Vector *vector) { return vector->type->kind == TYPE_DATE; }

// Flat and in its type's layout; or NULL.
static const Vector *ordinary(Call *call, const Vector *in) {
    TRY(is_date(in) || type_holds_micros(in->type));
    in = flat_as(call, in, in->type->layout);
    return is_within(in, FARTHEST_DAYS * (is_date(in) ? 1 : MICROS_PER_DAY)) ? in : NULL;
}

static const int32_t *days_of(Call *call, const Vector *in) {
    if (is_date(in))
        return in->values;
    const int64_t *micros = in->values;
    int32_t *days = ARENA_RAW(call->arena, int32_t, in->count);
    for (uint32_t row = 0, count = in->count; row < count; row++)
        days[row] = (int32_t)floor_divide(micros[row], MICROS_PER_DAY);
    return days;
}

static int32_t *room_for_days(Call *call, Vector *out) {
    return is_date(out) ? out->values : ARENA_RAW(call->arena, int32_t, out->count);
}

static ALWAYS_INLINE uint32_t month_number(CivilDate date) {
    return (uint32_t)((date.year + 400 * EARLIER_ERAS) * 12 + date.month - 1);
}

// As days_from_civil() counts it.
static ALWAYS_INLINE int32_t first_day_of(uint32_t month) {
    uint32_t year = (month - 2) / 12, from_march = month - 2 - 12 * year;
    uint32_t days = year * 1461 / 4 - year / 100 + year / 400 + (979 * from_march + 18) / 32;
    return (int32_t)days - EARLIER_ERAS * DAYS_PER_ERA - DAYS_FROM_YEAR_ZERO;
}

KERNEL static void truncate_days(const int32_t *restrict days, Span unit, int32_t *restrict out,
                                 size_t count) {
    if (unit.months) {
        for (size_t i = 0; i < count; i++) {
            uint32_t month = month_number(civil_from_date(days[i]));
            out[i] = first_day_of(month - (unit.months == 12  ? month % 12
                                           : unit.months == 3 ? month % 3
                                                              : 0));
        }
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = days[i] - (unit.millis == MILLIS_PER_DAY ? 0 : (days[i] % 7 + 10) % 7);
    }
}

bool dense_truncate(Call *call, const Vector *in, Span unit, Vector *out) {
    TRY(in = ordinary(call, in));
    int64_t *results = out->values;
    if (unit.millis && unit.millis < MILLIS_PER_DAY) {
        const int64_t *micros = in->values;
        for (uint32_t row = 0, count = out->count; row < count; row++) {
            uint64_t in_day = (uint64_t)floor_modulo(micros[row], MICROS_PER_DAY);
            uint32_t millis = (uint32_t)(in_day / 1000) / (uint32_t)unit.millis * (uint32_t)unit.millis;
            results[row] = micros[row] - (int64_t)in_day + (int64_t)millis * 1000;
        }
        return true;
    }
    int32_t *starts = room_for_days(call, out);
    truncate_days(days_of(call, in), unit, starts, out->count);
    for (uint32_t row = 0, count = is_date(in) ? 0 : out->count; row < count; row++)
        results[row] = starts[row] * MICROS_PER_DAY;
    return true;
}

KERNEL static void add_months(const int32_t *restrict days, const int32_t *restrict counts, int32_t months,
                              int32_t *restrict out, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CivilDate date = civil_from_date(days[i]);
        uint32_t month = month_number(date) + (uint32_t)(counts[i] * months);
        out[i] = MIN(first_day_of(month) + date.day, first_day_of(month + 1)) - 1;
    }
}

static bool shift_by_months(Call *call, const Vector *in, const Vector *counts, int32_t months, Vector *out) {
    const int32_t *days = days_of(call, in);
    int32_t *shifted = room_for_days(call, out);
    add_months(days, flat_as(call, counts, LAYOUT_I32)->values, months, shifted, out->count);
    for (uint32_t row = 0, count = is_date(in) ? 0 : out->count; row < count; row++)
        ((int64_t *)out->values)[row] =
            ((const int64_t *)in->values)[row] + (shifted[row] - days[row]) * MICROS_PER_DAY;
    return true;
}

bool dense_shift(Call *call, const Vector *in, const Vector *counts, Span unit, Vector *out) {
    TRY(in = ordinary(call, in));
    counts = vector_flatten(call->arena, counts);
    if (unit.months)
        return is_within(counts, FARTHEST_MONTHS / llabs(unit.months)) &&
               shift_by_months(call, in, counts, (int32_t)unit.months, out);
    TRY(is_within(counts, FARTHEST_DAYS * MILLIS_PER_DAY / llabs(unit.millis)));
    const int64_t *amounts = flat_as(call, counts, LAYOUT_I64)->values;
    if (is_date(in)) {
        int64_t fractions = 0;
        for (uint32_t row = 0, count = out->count; row < count; row++) {
            int64_t millis = amounts[row] * unit.millis;
            ((int32_t *)out->values)[row] =
                ((const int32_t *)in->values)[row] + (int32_t)(millis / MILLIS_PER_DAY);
            fractions |= millis % MILLIS_PER_DAY;
        }
        return !fractions;
    }
    TRY(out->type->precision >= 3 || unit.millis % 1000 == 0);
    for (uint32_t row = 0, count = out->count; row < count; row++)
        ((int64_t *)out->values)[row] =
            ((const int64_t *)in->values)[row] + amounts[row] * (unit.millis * 1000);
    return true;
}

static ALWAYS_INLINE int64_t millis_at(bool are_dates, const void *values, uint32_t row) {
    return are_dates ? ((const int32_t *)values)[row] * MILLIS_PER_DAY
                     : floor_divide(((const int64_t *)values)[row], 1000);
}

bool dense_difference(Call *call, const Vector *from, const Vector *to, Span unit, Vector *out) {
    TRY(unit.millis && (from = ordinary(call, from)) && (to = ordinary(call, to)));
    bool are_dates = is_date(from);
    const void *starts = from->values, *ends = to->values;
    int64_t *results = out->values;
    for (uint32_t row = 0, count = out->count; row < count; row++) {
        int64_t millis = millis_at(are_dates, ends, row) - millis_at(are_dates, starts, row);
        results[row] = (int64_t)((double)millis / (double)unit.millis);
    }
    return true;
}

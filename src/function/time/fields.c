// function/time/fields.c: the fields of dates, times and intervals.
// A value first becomes a day, or a millisecond of the day, so that every field comes from a 32-bit loop.
#include "base/cpu.h"
#include "function/time/common.h"

// The name, then the least and greatest values. Those of a year come from the input.
// clang-format off
#define DATE_FIELDS(X) \
    X(year, 0, 0) X(year_of_week, 0, 0) X(quarter, 1, 4) X(month, 1, 12) \
    X(week, 1, 53) X(day, 1, 31) X(day_of_week, 1, 7) X(day_of_year, 1, 366)
// clang-format on
#define TIME_FIELDS(X) X(hour, 0, 23) X(minute, 0, 59) X(second, 0, 59) X(millisecond, 0, 999)

static ALWAYS_INLINE int32_t year_of(int32_t days) { return civil_from_date(days).year; }
static ALWAYS_INLINE int32_t quarter_of(int32_t days) { return (civil_from_date(days).month + 2) / 3; }
static ALWAYS_INLINE int32_t month_of(int32_t days) { return civil_from_date(days).month; }
static ALWAYS_INLINE int32_t day_of(int32_t days) { return civil_from_date(days).day; }
static ALWAYS_INLINE int32_t year_of_week_of(int32_t days) { return iso_week_from_date(days).year; }
static ALWAYS_INLINE int32_t week_of(int32_t days) { return iso_week_from_date(days).week; }
static ALWAYS_INLINE int32_t day_of_week_of(int32_t days) { return (days % 7 + 10) % 7 + 1; }
static ALWAYS_INLINE int32_t day_of_year_of(int32_t days) { return day_of_year(days); }
static ALWAYS_INLINE int32_t hour_of(int32_t millis) { return millis / 3600000; }
static ALWAYS_INLINE int32_t minute_of(int32_t millis) { return millis / 60000 % 60; }
static ALWAYS_INLINE int32_t second_of(int32_t millis) { return millis / 1000 % 60; }
static ALWAYS_INLINE int32_t millisecond_of(int32_t millis) { return millis % 1000; }

static ALWAYS_INLINE int32_t part_of(Moment moment, bool is_time) {
    if (!is_time)
        return (int32_t)moment_local_days(moment);
    return (int32_t)(floor_modulo(moment_local_seconds(moment), SECONDS_PER_DAY) * 1000 +
                     moment.picos / PICOS_PER_MILLI);
}

// Each row's local day, or millisecond of the day. A call of one argument is constant only for a single row.
static ALWAYS_INLINE const Vector *days_or_times(Call *call, const Vector *in, bool is_time) {
    if (in->type->kind == TYPE_DATE)
        return vector_to_layout(call->arena, in, LAYOUT_I32);
    Vector *parts = vector_new(call->arena, &type_integer, LAYOUT_I32, in->count);
    parts->nulls = in->nulls;
    int32_t *out = parts->values;
    Reader values = reader_of(in);
    if (type_holds_micros(in->type)) {
        for (uint32_t row = 0, count = in->count; row < count; row++) {
            int64_t micros = read_i64(values, row);
            out[row] = (int32_t)(is_time ? floor_modulo(micros, MICROS_PER_DAY) / 1000
                                         : floor_divide(micros, MICROS_PER_DAY));
        }
    } else {
        for (uint32_t row = 0; row < in->count; row++)
            out[row] = vector_is_null(in, row)
                           ? 0
                           : part_of(moment_from_value(in->type, read_i128(values, row)), is_time);
    }
    return parts;
}

bool timestamp_to_date_loop(Call *call, const Vector *const *args, Vector *out) {
    out->layout = LAYOUT_I32;
    out->values = days_or_times(call, args[0], false)->values;
    return true;
}

typedef void FieldKernel(const int32_t *restrict in, int32_t *restrict out, size_t count);

static bool extract(Call *call, const Vector *in, Vector *out, FieldKernel *kernel, bool is_time,
                    Bounds bounds) {
    const Vector *parts = is_time ? days_or_times(call, in, true) : days_or_times(call, in, false);
    out->layout = LAYOUT_I32;
    out->values = ARENA_RAW(call->arena, int32_t, out->count);
    kernel(parts->values, out->values, out->count);
    if (bounds.min == bounds.max) { // a year, which grows with the day
        Bounds days = vector_bounds(parts);
        int32_t ends[] = {(int32_t)MAX(days.min, INT32_MIN), (int32_t)MIN(days.max, INT32_MAX)}, years[2];
        kernel(ends, years, 2);
        bounds = (Bounds){years[0], years[1]};
    }
    out->has_bounds = true;
    out->bounds = bounds;
    return true;
}

#define DEFINE_FIELD(name, is_time, min, max)                                                           \
    KERNEL static void name##_kernel(const int32_t *restrict in, int32_t *restrict out, size_t count) { \
        for (size_t i = 0; i < count; i++)                                                              \
            out[i] = name##_of(in[i]);                                                                  \
    }                                                                                                   \
    static bool name##_loop(Call *call, const Vector *const *args, Vector *out) {                       \
        return extract(call, args[0], out, name##_kernel, is_time, (Bounds){min, max});                 \
    }
#define DEFINE_DATE_FIELD(name, min, max) DEFINE_FIELD(name, false, min, max)
#define DEFINE_TIME_FIELD(name, min, max) DEFINE_FIELD(name, true, min, max)
DATE_FIELDS(DEFINE_DATE_FIELD)
TIME_FIELDS(DEFINE_TIME_FIELD)

// How many `unit`s an interval has beyond a whole number of the next larger ones, with its sign.
static ALWAYS_INLINE bool interval_field(int64_t *out, int64_t interval, int64_t unit, int64_t larger) {
    *out = (larger ? interval % larger : interval) / unit;
    return true;
}

#define DEFINE_INTERVAL_FIELD(name, unit, larger)                                    \
    static bool interval_##name(Call *call UNUSED, int64_t *out, int64_t interval) { \
        return interval_field(out, interval, unit, larger);                          \
    }                                                                                \
    SCALAR_LOOP_1(interval_##name, i64, i64)
DEFINE_INTERVAL_FIELD(year, 12, 0)
DEFINE_INTERVAL_FIELD(month, 1, 12)
DEFINE_INTERVAL_FIELD(day, MILLIS_PER_DAY, 0)
DEFINE_INTERVAL_FIELD(hour, 3600000, MILLIS_PER_DAY)
DEFINE_INTERVAL_FIELD(minute, 60000, 3600000)
DEFINE_INTERVAL_FIELD(second, 1000, 60000)
DEFINE_INTERVAL_FIELD(millisecond, 1, 1000)

static int32_t offset_seconds(const Call *call, int128 value) {
    Moment moment = argument_moment(call, 0, value);
    return zone_offset(moment.zone, moment.seconds);
}

static bool timezone_hour(Call *call, int64_t *out, int128 value) {
    return interval_field(out, offset_seconds(call, value), 3600, 0);
}
SCALAR_LOOP_1(timezone_hour, i64, i128)

static bool timezone_minute(Call *call, int64_t *out, int128 value) {
    return interval_field(out, offset_seconds(call, value), 60, 3600);
}
SCALAR_LOOP_1(timezone_minute, i64, i128)

static bool last_day_of_month(Call *call, int128 *out, int128 value) {
    int64_t days = moment_local_days(argument_moment(call, 0, value));
    CivilDate date = civil_from_days(days);
    return return_date(call, out, days - date.day + days_in_month(date.year, date.month));
}
SCALAR_LOOP_1(last_day_of_month, i128, i128)

// clang-format off
#define FIELD_ROWS(name, type, field, text)                                    \
    {#name "(" type ") -> bigint", field##_loop, OWN_VALUES, .about = (text)}, \
    {#name "(timestamp(p)) -> bigint", field##_loop, OWN_VALUES},              \
    {#name "(" ZONED ") -> bigint", field##_loop, OWN_VALUES}
#define DATE_ROWS(name, field, text) FIELD_ROWS(name, "date", field, text)
#define TIME_ROWS(name, text)                                      \
    FIELD_ROWS(name, "time(p)", name, text),                       \
    {#name "(" ZONED_TIME ") -> bigint", name##_loop, OWN_VALUES}, \
    {#name "(interval day to second) -> bigint", interval_##name##_loop}

const ScalarDef datetime_field_functions[] = {
    DATE_ROWS(year, year, "The year."),
    DATE_ROWS(year_of_week, year_of_week, "The year to which the ISO week belongs."),
    DATE_ROWS(quarter, quarter, "The quarter of the year, from 1 to 4."),
    DATE_ROWS(month, month, "The month of the year, from 1 to 12."),
    DATE_ROWS(week, week, "The ISO week of the year, from 1 to 53."),
    DATE_ROWS(day, day, "The day of the month, or an interval's whole days."),
    DATE_ROWS(day_of_week, day_of_week, "The day of the week, from 1 for Monday to 7 for Sunday."),
    DATE_ROWS(day_of_year, day_of_year, "The day of the year, from 1 to 366."),
    TIME_ROWS(hour, "The hour of the day, from 0 to 23."),
    TIME_ROWS(minute, "The minute of the hour."),
    TIME_ROWS(second, "The whole seconds of the minute."),
    TIME_ROWS(millisecond, "The whole milliseconds of the second."),
    DATE_ROWS(day_of_month, day, "The same as day."),
    DATE_ROWS(week_of_year, week, "The same as week."),
    DATE_ROWS(dow, day_of_week, "The same as day_of_week."),
    DATE_ROWS(doy, day_of_year, "The same as day_of_year."),
    DATE_ROWS(yow, year_of_week, "The same as year_of_week."),
    {"year(interval year to month) -> bigint", interval_year_loop},
    {"month(interval year to month) -> bigint", interval_month_loop},
    {"day(interval day to second) -> bigint", interval_day_loop},
    {"day_of_month(interval day to second) -> bigint", interval_day_loop},
    {"to_milliseconds(interval day to second) -> bigint", share_values_loop, OWN_VALUES,
     .about = "An interval's length in milliseconds."},
    {"timezone_hour(timestamp(p) with time zone) -> bigint", timezone_hour_loop,
     .about = "The whole hours of the zone's offset from UTC."},
    {"timezone_hour(" ZONED_TIME ") -> bigint", timezone_hour_loop},
    {"timezone_minute(timestamp(p) with time zone) -> bigint", timezone_minute_loop,
     .about = "The minutes of the zone's offset beyond its hours."},
    {"timezone_minute(" ZONED_TIME ") -> bigint", timezone_minute_loop},
    {"last_day_of_month(date) -> date", last_day_of_month_loop, CAN_FAIL,
     .about = "The last day of the value's month."},
    {"last_day_of_month(timestamp(p)) -> date", last_day_of_month_loop},
    {"last_day_of_month(timestamp(p) with time zone) -> date", last_day_of_month_loop},
    {"date(varchar(x)) -> date", text_to_datetime_loop, CAN_FAIL, .about = "The same as a cast to date."},
    {"date(timestamp(p)) -> date", timestamp_to_date_loop, OWN_VALUES},
    {"date(timestamp(p) with time zone) -> date", timestamp_to_date_loop, OWN_VALUES},
    {0},
};
// clang-format on

// type/datetime_format.c: dates, times and intervals as text.
#include "type/plain_text.h"

static ALWAYS_INLINE char *put_field(char *at, char separator, int64_t value, uint32_t width) {
    *at = separator;
    return print_integer(at + 1, value, width);
}

void digits_format(TextBuffer *out, int64_t value, int32_t width) {
    char *start = buffer_reserve(out, (size_t)width + NUMBER_TEXT_BYTES);
    buffer_commit(out, (size_t)(print_integer(start, value, (uint32_t)width) - start));
}

static ALWAYS_INLINE char *put_time(char *at, uint32_t seconds, int64_t picos, int32_t precision) {
    at = print_pairs(at, seconds / 3600, seconds / 60 % 60, seconds % 60, ':');
    *at = '.';
    store_digits(at + 1, spread_digits((uint32_t)(picos / PICOS_PER_MICRO)), 2);
    if (precision > TIMESTAMP_MICROS_PRECISION)
        store_digits(at + 1 + TIMESTAMP_MICROS_PRECISION, spread_digits((uint32_t)(picos % PICOS_PER_MICRO)),
                     2);
    return at + (precision > 0) + precision;
}

static char *put_interval(char *at, TypeKind kind, int64_t value) {
    uint64_t size = (uint64_t)magnitude_of(value);
    *at = '-';
    at += value < 0;
    if (kind == TYPE_INTERVAL_YEAR)
        return put_field(print_digits(at, size / 12, 1), '-', (int64_t)(size % 12), 1);
    at = print_digits(at, size / MILLIS_PER_DAY, 1);
    *at++ = ' ';
    return put_time(at, (uint32_t)(size % MILLIS_PER_DAY / 1000), (int64_t)(size % 1000) * PICOS_PER_MILLI,
                    3);
}

char *datetime_print(char *out, const Type *type, int128 value) {
    if (type->kind == TYPE_DATE)
        return print_date(out, (int64_t)value);
    if (type->kind == TYPE_INTERVAL_DAY || type->kind == TYPE_INTERVAL_YEAR)
        return put_interval(out, type->kind, (int64_t)value);
    Moment moment = moment_from_value(type, value);
    int64_t local = moment_local_seconds(moment);
    if (!kind_is_time_of_day(type->kind)) {
        out = print_date(out, floor_divide(local, SECONDS_PER_DAY));
        *out++ = ' ';
    }
    return put_time(out, (uint32_t)floor_modulo(local, SECONDS_PER_DAY), moment.picos, type->precision);
}

void datetime_format(TextBuffer *out, const Type *type, int128 value) {
    char *start = buffer_reserve(out, NUMBER_TEXT_BYTES);
    buffer_commit(out, (size_t)(datetime_print(start, type, value) - start));
    if (type->kind == TYPE_TIMESTAMP_TZ) {
        buffer_puts(out, " ");
        zone_format(out, timestamp_tz_zone(value));
    } else if (type->kind == TYPE_TIME_TZ) {
        zone_format_offset(out, zone_offset(timestamp_tz_zone(value), 0), ":");
    }
}

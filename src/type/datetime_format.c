// type/datetime_format.c: dates, times and intervals as text.
#include "type/datetime.h"
#include "type/decimal.h"

enum { MAX_DIGITS = 20, MAX_TEXT_BYTES = 64 };

static ALWAYS_INLINE char *put_digits(char *at, uint64_t value, int32_t width) {
    while (width < MAX_DIGITS && value >= (uint64_t)powers_of_ten[width])
        width++;
    for (int32_t i = width; i-- > 0; value /= 10)
        at[i] = (char)('0' + value % 10);
    return at + width;
}

static ALWAYS_INLINE char *put_field(char *at, char separator, uint64_t value, int32_t width) {
    *at = separator;
    return put_digits(at + 1, value, width);
}

static char *put_sign(char *at, int64_t value, uint64_t *magnitude) {
    *magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    *at = '-';
    return at + (value < 0);
}

void digits_format(TextBuffer *out, int64_t value, int32_t width) {
    uint64_t magnitude;
    char *start = buffer_reserve(out, (size_t)MAX(width, MAX_DIGITS) + 1);
    char *at = put_sign(start, value, &magnitude);
    buffer_commit(out, (size_t)(put_digits(at, magnitude, width) - start));
}

static char *put_date(char *at, int64_t days) {
    CivilDate date = civil_from_days(days);
    uint64_t year;
    at = put_sign(at, date.year, &year);
    if (date.year > 9999)
        *at++ = '+';
    at = put_field(put_digits(at, year, 4), '-', (uint64_t)date.month, 2);
    return put_field(at, '-', (uint64_t)date.day, 2);
}

static char *put_time(char *at, uint64_t seconds, int64_t picos, int32_t precision) {
    at = put_field(put_digits(at, seconds / 3600, 2), ':', seconds / 60 % 60, 2);
    at = put_field(at, ':', seconds % 60, 2);
    int64_t unit = (int64_t)powers_of_ten[TIME_MAX_PRECISION - precision];
    return precision ? put_field(at, '.', (uint64_t)(picos / unit), precision) : at;
}

static char *put_interval(char *at, TypeKind kind, int64_t value) {
    uint64_t size;
    at = put_sign(at, value, &size);
    if (kind == TYPE_INTERVAL_YEAR)
        return put_field(put_digits(at, size / 12, 1), '-', size % 12, 1);
    at = put_digits(at, size / MILLIS_PER_DAY, 1);
    *at++ = ' ';
    return put_time(at, size % MILLIS_PER_DAY / 1000, (int64_t)(size % 1000) * PICOS_PER_MILLI, 3);
}

void datetime_format(TextBuffer *out, const Type *type, int128 value) {
    char *start = buffer_reserve(out, MAX_TEXT_BYTES), *at = start;
    if (type->kind == TYPE_INTERVAL_DAY || type->kind == TYPE_INTERVAL_YEAR) {
        at = put_interval(at, type->kind, (int64_t)value);
    } else if (type->kind == TYPE_DATE) {
        at = put_date(at, (int64_t)value);
    } else {
        Moment moment = moment_from_value(type, value);
        int64_t local = moment_local_seconds(moment);
        if (!kind_is_time_of_day(type->kind)) {
            at = put_date(at, floor_divide(local, SECONDS_PER_DAY));
            *at++ = ' ';
        }
        at = put_time(at, (uint64_t)floor_modulo(local, SECONDS_PER_DAY), moment.picos, type->precision);
    }
    buffer_commit(out, (size_t)(at - start));
    if (type->kind == TYPE_TIMESTAMP_TZ) {
        buffer_puts(out, " ");
        zone_format(out, timestamp_tz_zone(value));
    } else if (type->kind == TYPE_TIME_TZ) {
        zone_format_offset(out, zone_offset(timestamp_tz_zone(value), 0), ":");
    }
}

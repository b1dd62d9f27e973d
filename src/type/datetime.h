// type/datetime.h: the proleptic Gregorian calendar, and the text forms of dates, times and intervals.
#pragma once
#include "type/value.h"
#include "type/zone.h"

#define SECONDS_PER_DAY INT64_C(86400)
#define MILLIS_PER_DAY (SECONDS_PER_DAY * 1000)
#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_DAY (SECONDS_PER_DAY * MICROS_PER_SECOND)
#define PICOS_PER_MICRO INT64_C(1000000)
#define PICOS_PER_MILLI INT64_C(1000000000)
#define PICOS_PER_SECOND INT64_C(1000000000000)
// Every timestamp's microseconds fit 64 bits: about 292,000 years each way.
#define TIMESTAMP_MAX_SECONDS (INT64_MAX / MICROS_PER_SECOND - 1)

enum { TIME_MAX_PRECISION = 12, TIMESTAMP_MICROS_PRECISION = 6 };

static inline bool kind_is_time_of_day(TypeKind kind) { return kind == TYPE_TIME || kind == TYPE_TIME_TZ; }
static inline bool type_holds_micros(const Type *type) {
    return type->kind == TYPE_TIMESTAMP && type->precision <= TIMESTAMP_MICROS_PRECISION;
}

// The divisor is positive.
static ALWAYS_INLINE int64_t floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}
static ALWAYS_INLINE int64_t floor_modulo(int64_t value, int64_t divisor) {
    return value - floor_divide(value, divisor) * divisor;
}

typedef struct CivilDate {
    int32_t year, month, day; // the year before 1 is 0; months and days count from 1
} CivilDate;

enum {
    DAYS_PER_ERA = 146097,        // 400 years, after which the calendar repeats
    DAYS_FROM_YEAR_ZERO = 719468, // from 1 March of that year to 1970
};

// Neri and Schneider's method, in 32 bits and with no branch, so that loops over it vectorise.
// Its years begin on 1 March, which puts the leap day last.
static ALWAYS_INLINE CivilDate civil_from_date(int32_t days) {
    int32_t eras = (days >> 28) * ((1 << 28) / DAYS_PER_ERA); // leaves a small, positive number of days
    uint32_t quarter_days = 4 * (uint32_t)(days - eras * DAYS_PER_ERA + DAYS_FROM_YEAR_ZERO) + 3;
    uint32_t century = quarter_days / DAYS_PER_ERA;
    uint32_t in_century = (quarter_days - century * DAYS_PER_ERA) | 3;
    uint32_t year = in_century / 1461, day = (in_century - year * 1461) / 4;
    uint32_t month = (2141 * day + 197913) >> 16, next_year = day >= 306;
    return (CivilDate){(int32_t)(100 * century + year + next_year) + 400 * eras,
                       (int32_t)(month - 12 * next_year), (int32_t)(day + 1 - (979 * month - 2919) / 32)};
}

// The same for a day that may lie beyond a date's range.
static inline CivilDate civil_from_days(int64_t days) {
    if (LIKELY(days == (int32_t)days))
        return civil_from_date((int32_t)days);
    CivilDate date = civil_from_date((int32_t)(days % DAYS_PER_ERA));
    date.year += (int32_t)(days / DAYS_PER_ERA * 400);
    return date;
}

// The month is from 1 to 12; a day beyond its end runs on into the next.
static inline int64_t days_from_civil(int64_t year, int32_t month, int32_t day) {
    int64_t march_year = year - (month <= 2), era = floor_divide(march_year, 400);
    uint32_t in_era = (uint32_t)(march_year - era * 400);
    uint32_t march_month = (uint32_t)(month <= 2 ? month + 12 : month);
    uint32_t days = in_era * 1461 / 4 - in_era / 100 + (979 * march_month - 2919) / 32;
    return era * DAYS_PER_ERA + days + day - 1 - DAYS_FROM_YEAR_ZERO;
}

static inline int32_t days_in_month(int64_t year, int32_t month) {
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return 30 + ((month + month / 8) & 1);
}

bool civil_is_valid(int64_t year, int64_t month, int64_t day);
// A day that the new month lacks becomes its last.
int64_t days_add_months(int64_t days, int64_t months);
static inline int32_t day_of_week(int64_t days) {
    return (int32_t)floor_modulo(days + 3, 7) + 1;
} // Monday: 1

// In 32 bits and with no branch, like civil_from_date().
static ALWAYS_INLINE int32_t day_of_year(int32_t days) {
    CivilDate date = civil_from_date(days);
    int32_t is_leap = (date.year & (date.year % 100 ? 3 : 15)) == 0;
    return (367 * date.month - 362) / 12 + date.day - (date.month > 2 ? 2 - is_leap : 0);
}

typedef struct IsoWeek {
    int32_t year, week;
} IsoWeek;

// A week belongs to the year of its Thursday. An era is whole weeks, and starts on a Thursday in 1970.
static ALWAYS_INLINE IsoWeek iso_week_from_date(int32_t days) {
    int32_t eras = days / DAYS_PER_ERA - 2,
            thursday = (int32_t)((uint32_t)(days - eras * DAYS_PER_ERA + 3) / 7 * 7);
    return (IsoWeek){civil_from_date(thursday).year + 400 * eras, (day_of_year(thursday) + 6) / 7};
}

IsoWeek iso_week_from_days(int64_t days);
int64_t days_from_iso_week(int64_t year, int32_t week, int32_t weekday);

static ALWAYS_INLINE int128 timestamp_tz_pack(int128 picos, ZoneId zone) {
    return picos * (1 << ZONE_BITS) + zone;
}
static ALWAYS_INLINE int128 timestamp_tz_picos(int128 value) { return value >> ZONE_BITS; }
static ALWAYS_INLINE ZoneId timestamp_tz_zone(int128 value) { return (ZoneId)value; }

// A date, time or timestamp in one form. One of a type without a zone is in UTC.
typedef struct Moment {
    int64_t seconds; // of the instant, since 1970; a time lies in the first day
    int64_t picos;   // less than a second, not negative
    ZoneId zone;
} Moment;

static inline Moment moment_from_micros(int64_t micros, ZoneId zone) {
    return (Moment){floor_divide(micros, MICROS_PER_SECOND),
                    floor_modulo(micros, MICROS_PER_SECOND) * PICOS_PER_MICRO, zone};
}

static inline Moment moment_from_picos(int128 picos, ZoneId zone) {
    // 10^12 is 2^12 * 5^12: for a thousand years around 1970, a shift spares the 128-bit division.
    int128 shifted = picos >> 12;
    int64_t seconds = shifted == (int64_t)shifted
                          ? floor_divide((int64_t)shifted, PICOS_PER_SECOND >> 12)
                          : (int64_t)(picos / PICOS_PER_SECOND - (picos % PICOS_PER_SECOND < 0));
    return (Moment){seconds, (int64_t)(picos - (int128)seconds * PICOS_PER_SECOND), zone};
}

static ALWAYS_INLINE Moment moment_from_value(const Type *type, int128 value) {
    if (type->kind == TYPE_DATE)
        return (Moment){.seconds = (int64_t)value * SECONDS_PER_DAY};
    if (type_is_zoned(type))
        return moment_from_picos(timestamp_tz_picos(value), timestamp_tz_zone(value));
    return type_holds_micros(type) ? moment_from_micros((int64_t)value, ZONE_UTC)
                                   : moment_from_picos(value, ZONE_UTC);
}

// Rounds to the type's precision, halves up; a date or a time takes its part, with the offset then in use.
// Beyond the type's range the result is false, and `*out` is at the nearer end.
bool moment_to_value(const Type *type, Moment moment, int128 *out);
// What the zone's clocks show, in seconds since 1970.
static inline int64_t moment_local_seconds(Moment moment) {
    return moment.zone == ZONE_UTC ? moment.seconds
                                   : moment.seconds + zone_offset(moment.zone, moment.seconds);
}

static inline int64_t moment_local_days(Moment moment) {
    return floor_divide(moment_local_seconds(moment), SECONDS_PER_DAY);
}
// The moment at which the clocks of `zone` show what those of `moment` do; see zone_to_instant().
static inline Moment moment_with_zone(Moment moment, ZoneId zone) {
    Moment result = {moment_local_seconds(moment), moment.picos, zone};
    if (zone != ZONE_UTC)
        zone_to_instant(zone, result.seconds, &result.seconds);
    return result;
}

// Appends a date, time, timestamp or interval as Trino shows it.
void datetime_format(TextBuffer *out, const Type *type, int128 value);
// The same without any zone, in room for NUMBER_TEXT_BYTES. Gives the end.
char *datetime_print(char *out, const Type *type, int128 value);
// Appends at least `width` digits, after a minus sign if need be.
void digits_format(TextBuffer *out, int64_t value, int32_t width);
// Reads text as a cast from varchar to a date, time or timestamp does; false if it is not one. A value of a
// type with a zone whose text names none is in `zone`.
bool datetime_parse(const Type *type, Text text, ZoneId zone, int128 *out);

// The digits after a decimal point, as picoseconds. Returns how many there were; 12 of them count.
size_t scan_fraction(Scanner *in, int64_t *picos);

// The literal `DATE 'text'`, `TIME 'text'` or `TIMESTAMP 'text'`, for TYPE_DATE, TYPE_TIME or
// TYPE_TIMESTAMP: the text decides the precision, and whether there is a zone. Errors have no position.
MUST_USE const Type *datetime_literal(Arena *arena, TypeKind kind, Text text, Value *out, Error *err);
// `INTERVAL [-] 'text' start [TO end]`. Fields are named "year" to "second", in any case; `end` may be NULL.
MUST_USE const Type *interval_literal(Text text, bool negative, const char *start, const char *end,
                                      Value *out, Error *err);

// type/datetime.c: calendar arithmetic, and the conversion between values and moments.
#include "type/datetime.h"

#include "type/decimal.h"

bool civil_is_valid(int64_t year, int64_t month, int64_t day) {
    return month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(year, (int32_t)month);
}

int64_t days_add_months(int64_t days, int64_t months) {
    CivilDate date = civil_from_days(days);
    months += date.month - 1;
    int64_t year = date.year + floor_divide(months, 12);
    int32_t month = (int32_t)floor_modulo(months, 12) + 1, last = days_in_month(year, month);
    return days_from_civil(year, month, MIN(date.day, last));
}

IsoWeek iso_week_from_days(int64_t days) {
    IsoWeek week = iso_week_from_date((int32_t)(days % DAYS_PER_ERA));
    week.year += (int32_t)(days / DAYS_PER_ERA * 400);
    return week;
}

int64_t days_from_iso_week(int64_t year, int32_t week, int32_t weekday) {
    int64_t in_first_week = days_from_civil(year, 1, 4);
    return in_first_week - day_of_week(in_first_week) + 7 * (int64_t)(week - 1) + weekday;
}

bool moment_to_value(const Type *type, Moment moment, int128 *out) {
    if (type->kind == TYPE_DATE) {
        int64_t days = moment_local_days(moment);
        *out = MAX(INT32_MIN, MIN(days, INT32_MAX));
        return *out == days;
    }
    int64_t seconds = type->kind == TYPE_TIMESTAMP_TZ ? moment.seconds : moment_local_seconds(moment);
    int64_t unit = (int64_t)powers_of_ten[TIME_MAX_PRECISION - type->precision];
    int64_t picos = moment.picos ? (moment.picos + unit / 2) / unit * unit : 0;
    if (picos == PICOS_PER_SECOND) {
        seconds++;
        picos = 0;
    }
    if (type->kind == TYPE_TIME) {
        *out = floor_modulo(seconds, SECONDS_PER_DAY) * PICOS_PER_SECOND + picos;
        return true;
    }
    if (type->kind == TYPE_TIME_TZ) {
        ZoneId zone = zone_fixed_at(moment.zone, moment.seconds);
        seconds = floor_modulo(seconds - zone_offset(zone, 0), SECONDS_PER_DAY);
        *out = timestamp_tz_pack(seconds * PICOS_PER_SECOND + picos, zone);
        return true;
    }
    int64_t kept = MAX(-TIMESTAMP_MAX_SECONDS, MIN(seconds, TIMESTAMP_MAX_SECONDS));
    if (type_holds_micros(type))
        *out = kept * MICROS_PER_SECOND + picos / PICOS_PER_MICRO;
    else
        *out = (int128)kept * PICOS_PER_SECOND + picos;
    if (type->kind == TYPE_TIMESTAMP_TZ)
        *out = timestamp_tz_pack(*out, moment.zone);
    return kept == seconds;
}

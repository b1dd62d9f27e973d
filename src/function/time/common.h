// function/time/common.h: what the date and time functions share.
#pragma once
#include "function/compiled.h"
#include "type/datetime.h"

// In signatures.
#define ZONED "timestamp(p) with time zone"
#define ZONED_TIME "time(p) with time zone"

static ALWAYS_INLINE Moment argument_moment(const Call *call, uint32_t index, int128 value) {
    return moment_from_value(call->function->argument_types[index], value);
}

static inline bool fail_range(Call *call) {
    return fail_argument(call, "The result is out of range for %s", call->function->result->name);
}

static inline MUST_USE bool return_moment(Call *call, int128 *out, Moment moment) {
    return moment_to_value(call->function->result, moment, out) || fail_range(call);
}

static inline MUST_USE bool return_date(Call *call, int128 *out, int64_t days) {
    *out = days;
    return days == (int32_t)days || fail_range(call);
}

// In whole milliseconds, so that now() never rounds up into a day that current_date has not reached.
static inline Moment query_start(const Call *call) {
    return moment_from_micros(call->environment->start_us / 1000 * 1000, call->environment->zone);
}

// A time has no date, so a zone's offset for it is the one in use when the query began.
static inline ZoneId current_offset(const Call *call, ZoneId zone) {
    return zone_fixed_at(zone, query_start(call).seconds);
}

// The moment on another day, with the same time on the clock.
static inline Moment moment_on_day(Moment moment, int64_t days) {
    int64_t seconds = days * SECONDS_PER_DAY + floor_modulo(moment_local_seconds(moment), SECONDS_PER_DAY);
    return moment_with_zone((Moment){seconds, moment.picos, ZONE_UTC}, moment.zone);
}

// Gives a timestamp a zone. Of two instants with that time on the clock, Trino here takes the one nearer to
// the timestamp read as UTC: the earlier in the west, the later in the east.
static inline Moment timestamp_in_zone(Moment local, ZoneId zone) {
    int32_t offset = zone_offset(zone, local.seconds);
    Moment nearer = {local.seconds - offset, local.picos, zone};
    return zone_offset(zone, nearer.seconds) == offset ? nearer : moment_with_zone(local, zone);
}

// Appends the value as a cast to varchar shows it.
void datetime_format_plainly(TextBuffer *out, const Type *type, int128 value);

// Appends it by a valid pattern of Joda-Time's, without quotes.
void moment_format_letters(TextBuffer *out, Moment moment, const char *letters);

// Casts that the function date() shares. The second is OWN_VALUES.
ScalarLoop text_to_datetime_loop, timestamp_to_date_loop;

// function/time/instants.c: the current time, changes of zone, and Unix time.
#include "function/time/common.h"

#include <math.h>

// The query's start, in the result's type.
static bool now(Call *call, int128 *out) { return return_moment(call, out, query_start(call)); }
SCALAR_LOOP_0(now, i128)

static bool current_timezone(Call *call, StrWriter *out) {
    TextBuffer *name = call_buffer(call);
    zone_format(name, call->environment->zone);
    return writer_append(out, buffer_text(name));
}
SCALAR_LOOP_0(current_timezone, text)

static void *find_zone(Call *call, Arena *arena, Text name, Text option UNUSED) {
    ZoneId *zone = ARENA_NEW(arena, ZoneId);
    if (zone_find(name, zone))
        return zone;
    bool from_unixtime = call->function->argument_types[0]->kind == TYPE_DOUBLE; // Trino's errors differ
    return fail_null(call->err, from_unixtime ? ERR_NOT_SUPPORTED : ERR_INVALID_FUNCTION_ARGUMENT,
                     "'%.*s' is not a valid time zone", QUOTED(name));
}

static bool find_offset(Call *call, int128 minutes, ZoneId *out) {
    return (minutes == (int64_t)minutes && zone_from_offset((int64_t)minutes, out)) ||
           fail_argument(call, "A time zone's offset must be from -14:00 to +14:00");
}

static bool at_named_zone(Call *call, int128 *out, int128 value, Text name) {
    const ZoneId *zone = call_compiled(call, find_zone, name, NO_OPTION);
    TRY(zone);
    bool is_time = call->function->result->kind == TYPE_TIME_TZ;
    *out = timestamp_tz_pack(timestamp_tz_picos(value), is_time ? current_offset(call, *zone) : *zone);
    return true;
}
SCALAR_LOOP_2(at_named_zone, i128, i128, text)

static bool at_offset(Call *call, int128 *out, int128 value, int64_t millis) {
    if (millis % 60000 != 0)
        return fail_argument(call, "Invalid time zone offset interval: interval contains seconds");
    ZoneId zone = ZONE_UTC;
    TRY(find_offset(call, millis / 60000, &zone));
    *out = timestamp_tz_pack(timestamp_tz_picos(value), zone);
    return true;
}
SCALAR_LOOP_2(at_offset, i128, i128, i64)

static bool with_timezone(Call *call, int128 *out, int128 value, Text name) {
    const ZoneId *zone = call_compiled(call, find_zone, name, NO_OPTION);
    return zone && return_moment(call, out, timestamp_in_zone(argument_moment(call, 0, value), *zone));
}
SCALAR_LOOP_2(with_timezone, i128, i128, text)

static bool from_seconds(Call *call, int128 *out, double seconds, ZoneId zone) {
    if (!(fabs(seconds) < (double)TIMESTAMP_MAX_SECONDS))
        return fail_range(call);
    double millis = floor(seconds * 1000);
    *out = timestamp_tz_pack((int128)((int64_t)millis + (seconds * 1000 - millis >= 0.5)) * PICOS_PER_MILLI,
                             zone);
    return true;
}

static bool from_unixtime(Call *call, int128 *out, double seconds) {
    return from_seconds(call, out, seconds, call->environment->zone);
}
SCALAR_LOOP_1(from_unixtime, i128, f64)

static bool from_unixtime_in_zone(Call *call, int128 *out, double seconds, Text name) {
    const ZoneId *zone = call_compiled(call, find_zone, name, NO_OPTION);
    return zone && from_seconds(call, out, seconds, *zone);
}
SCALAR_LOOP_2(from_unixtime_in_zone, i128, f64, text)

static bool from_unixtime_at_offset(Call *call, int128 *out, double seconds, int64_t hours, int64_t minutes) {
    ZoneId zone = ZONE_UTC;
    return find_offset(call, (int128)hours * 60 + minutes, &zone) && from_seconds(call, out, seconds, zone);
}
SCALAR_LOOP_3(from_unixtime_at_offset, i128, f64, i64, i64)

static bool from_unixtime_nanos(Call *call, int128 *out, int128 amount) {
    int128 nanos = divide_rounded(amount, powers_of_ten[call->function->argument_types[0]->scale]);
    if (magnitude_of(nanos) > (uint128)TIMESTAMP_MAX_SECONDS * (PICOS_PER_SECOND / 1000))
        return fail_range(call);
    *out = timestamp_tz_pack(nanos * 1000, call->environment->zone);
    return true;
}
SCALAR_LOOP_1(from_unixtime_nanos, i128, i128)

static bool to_unixtime(Call *call, double *out, int128 value) {
    Moment moment = argument_moment(call, 0, value);
    *out = (double)(moment.seconds * 1000 + moment.picos / PICOS_PER_MILLI) / 1000 +
           (double)(moment.picos % PICOS_PER_MILLI) / PICOS_PER_SECOND;
    return true;
}
SCALAR_LOOP_1(to_unixtime, f64, i128)

const ScalarDef datetime_functions[] = {
    {"now() -> timestamp(3) with time zone", now_loop,
     .about = "The instant at which the query began, in the session's zone."},
    {"current_timestamp() -> timestamp(3) with time zone", now_loop, .about = "The same as now."},
    {"current_time() -> time(3) with time zone", now_loop,
     .about = "The time of day at which the query began, with the session's offset."},
    {"current_date() -> date", now_loop, .about = "The day on which the query began, in the session's zone."},
    {"localtimestamp() -> timestamp(3)", now_loop,
     .about = "The session's date and time when the query began, without a zone."},
    {"localtime() -> time(3)", now_loop,
     .about = "The session's time of day when the query began, without a zone."},
    {"current_timezone() -> varchar", current_timezone_loop, .about = "The name of the session's zone."},
    {"at_timezone(" ZONED ", varchar(x)) -> " ZONED, at_named_zone_loop, CAN_FAIL,
     .about = "The same instant in another zone."},
    {"at_timezone(" ZONED ", interval day to second) -> " ZONED, at_offset_loop, CAN_FAIL},
    {"$at_timezone(" ZONED_TIME ", varchar(x)) -> " ZONED_TIME, at_named_zone_loop, CAN_FAIL},
    {"$at_timezone(" ZONED_TIME ", interval day to second) -> " ZONED_TIME, at_offset_loop, CAN_FAIL},
    {"with_timezone(timestamp(p), varchar(x)) -> " ZONED, with_timezone_loop, CAN_FAIL,
     .about = "The instant at which a zone's clocks show the timestamp."},
    {"from_unixtime(double) -> timestamp(3) with time zone", from_unixtime_loop, CAN_FAIL,
     .about = "The instant a number of seconds after 1970 began; in the session's zone unless one is given."},
    {"from_unixtime(double, varchar(x)) -> timestamp(3) with time zone", from_unixtime_in_zone_loop,
     CAN_FAIL},
    {"from_unixtime(double, bigint, bigint) -> timestamp(3) with time zone", from_unixtime_at_offset_loop,
     CAN_FAIL},
    {"from_unixtime_nanos(bigint) -> timestamp(9) with time zone", from_unixtime_nanos_loop,
     .about = "The instant a number of nanoseconds after 1970 began."},
    {"from_unixtime_nanos(decimal(p,s)) -> timestamp(9) with time zone", from_unixtime_nanos_loop, CAN_FAIL},
    {"to_unixtime(" ZONED ") -> double", to_unixtime_loop, .about = "The seconds since 1970 began in UTC."},
    {0},
};

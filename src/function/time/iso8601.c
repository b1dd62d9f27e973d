// function/time/iso8601.c: dates and timestamps in the extended forms of ISO 8601.
#include "function/time/common.h"

static bool to_iso8601(Call *call, StrWriter *out, int128 value) {
    const Type *type = call->function->argument_types[0];
    TextBuffer *text = call_buffer(call);
    datetime_format_plainly(text, type, value);
    if (type->kind != TYPE_DATE)
        *strchr(text->data, ' ') = 'T';
    if (type->kind == TYPE_TIMESTAMP_TZ) {
        Moment moment = moment_from_value(type, value);
        int32_t offset = zone_offset(moment.zone, moment.seconds);
        if (offset % 60 != 0)
            return fail_with(call->err, ERR_INVALID_ARGUMENTS, "ISO 8601 cannot show an offset with seconds");
        text->size = strcspn(text->data, " ");
        if (offset == 0)
            buffer_puts(text, "Z");
        else
            zone_format_offset(text, offset, ":");
    }
    return writer_append(out, buffer_text(text));
}
SCALAR_LOOP_1(to_iso8601, text, i128)

static bool bind_length(Binding *binding) {
    const Type *type = binding->arguments[0];
    size_t length = strlen("+123456-01-01T00:00:00") + (type->precision > 0) + (size_t)type->precision +
                    (type->kind == TYPE_TIMESTAMP_TZ ? strlen("+01:00") : 0);
    binding->result = type_sized(binding->arena, TYPE_VARCHAR, (int32_t)length);
    return true;
}

// 2024[-02[-29]], 2024-060 or 2024-W09[-4]. A longer year alone is refused: 20240229 does not mean one.
static bool scan_date(Scanner *in, int64_t *days) {
    int64_t sign = scan_sign(in), year, month = 1, week, day = 1;
    TRY(scan_digits(in, 1, 9, &year) && (year <= 9999 || scan_peek(in) == '-'));
    year *= sign;
    if (scan_text(in, text_of("-W"))) {
        TRY(scan_digits(in, 1, 2, &week) && (!scan_char(in, '-') || scan_digits(in, 1, 1, &day)));
        *days = days_from_iso_week(year, (int32_t)week, (int32_t)day);
        return day >= 1 && day <= 7 && iso_week_from_days(*days).year == year;
    }
    if (scan_char(in, '-')) {
        if (scan_digits(in, 3, 3, &day)) {
            *days = days_from_civil(year, 1, (int32_t)day);
            return civil_from_days(*days).year == year;
        }
        TRY(scan_digits(in, 1, 2, &month) && (!scan_char(in, '-') || scan_digits(in, 1, 2, &day)));
    }
    TRY(civil_is_valid(year, month, day));
    *days = days_from_civil(year, (int32_t)month, (int32_t)day);
    return true;
}

// Hours, then perhaps minutes and seconds; the last may have a fraction, which is cut to milliseconds.
static bool scan_time(Scanner *in, int64_t *millis) {
    for (int64_t unit = 3600, amount, picos;; unit /= 60) {
        TRY(scan_digits(in, 1, 2, &amount) && amount < (unit == 3600 ? 24 : 60));
        *millis += amount * unit * 1000;
        if (scan_char(in, '.') || scan_char(in, ',')) {
            TRY(scan_fraction(in, &picos));
            *millis += picos * unit / PICOS_PER_MILLI;
            return true;
        }
        if (unit == 1 || !scan_char(in, ':'))
            return true;
    }
}

static bool parse(Text text, bool has_time, ZoneId zone, Moment *out) {
    Scanner in = scanner_of(text);
    int64_t days = 0, millis = 0, minutes = 0;
    TRY((has_time && scan_peek(&in) == 'T') || scan_date(&in, &days));
    if (has_time && scan_word(&in, "T")) {
        TRY(!ascii_is_digit(scan_peek(&in)) || scan_time(&in, &millis));
        if (!scan_done(&in))
            TRY((scan_word(&in, "Z") || zone_scan_offset(&in, &minutes)) && zone_from_offset(minutes, &zone));
    }
    *out = moment_with_zone((Moment){days * SECONDS_PER_DAY + millis / 1000, millis % 1000 * PICOS_PER_MILLI},
                            zone);
    // The clocks may have skipped that time.
    return scan_done(&in) && moment_local_seconds(*out) == days * SECONDS_PER_DAY + millis / 1000;
}

static bool from_iso8601(Call *call, int128 *out, Text text) {
    bool has_time = call->function->result->kind != TYPE_DATE;
    Moment moment;
    if (!parse(text, has_time, has_time ? call->environment->zone : ZONE_UTC, &moment))
        return fail_argument(call, "Not a valid ISO 8601 %s: \"%.*s\"", has_time ? "timestamp" : "date",
                             QUOTED(text));
    return return_moment(call, out, moment);
}
SCALAR_LOOP_1(from_iso8601, i128, text)

static bool scan_field(Scanner *in, char separator, int64_t limit, int64_t *out) {
    return scan_char(in, separator) && scan_digits(in, 2, 2, out) && *out < limit;
}

// "Z" or "+05:30", and perhaps then the zone to show the instant in: "[Asia/Kolkata]".
static bool scan_strict_zone(Scanner *in, Moment *moment) {
    int64_t hours = 0, minutes = 0, seconds = 0;
    char sign = *in->at;
    TRY(scan_word(in, "Z") ||
        ((sign == '+' || sign == '-') && scan_field(in, sign, 19, &hours) &&
         scan_field(in, ':', 60, &minutes) && (scan_peek(in) != ':' || scan_field(in, ':', 1, &seconds))));
    minutes = (hours * 60 + minutes) * (sign == '-' ? -1 : 1);
    moment->seconds -= minutes * 60;
    if (!scan_char(in, '['))
        return scan_done(in) && zone_from_offset(minutes, &moment->zone);
    return !scan_done(in) && in->end[-1] == ']' &&
           zone_find((Text){in->at, scan_rest(in).size - 1}, &moment->zone);
}

// As java.time reads it: every field down to the minute is there, with all its digits.
static bool parse_strictly(Text text, ZoneId zone, Moment *out) {
    Scanner in = scanner_of(text);
    int64_t sign = scan_sign(&in), year, month, day, hour, minute, second = 0, picos = 0;
    bool has_sign = in.at > text.data;
    TRY(scan_digits(&in, has_sign && sign > 0 ? 5 : 4, has_sign ? 9 : 4, &year) &&
        scan_field(&in, '-', 13, &month) && scan_field(&in, '-', 32, &day) &&
        civil_is_valid(year, month, day));
    TRY(scan_field(&in, scan_peek(&in) == 't' ? 't' : 'T', 24, &hour) && scan_field(&in, ':', 60, &minute));
    if (scan_peek(&in) == ':')
        TRY(scan_field(&in, ':', 60, &second) && (!scan_char(&in, '.') || scan_fraction(&in, &picos) <= 9));
    int64_t days = days_from_civil(sign * year, (int32_t)month, (int32_t)day);
    *out = (Moment){days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second, picos};
    if (!scan_done(&in))
        return scan_strict_zone(&in, out);
    *out = moment_with_zone(*out, zone);
    return true;
}

static bool from_iso8601_nanos(Call *call, int128 *out, Text text) {
    Moment moment;
    if (!parse_strictly(text, call->environment->zone, &moment))
        return fail_argument(call, "Not a valid ISO 8601 timestamp: \"%.*s\"", QUOTED(text));
    return return_moment(call, out, moment);
}
SCALAR_LOOP_1(from_iso8601_nanos, i128, text)

const ScalarDef iso8601_functions[] = {
    {"to_iso8601(date) -> varchar(16)", to_iso8601_loop, .about = "The value as ISO 8601 text."},
    {"to_iso8601(timestamp(p)) -> varchar(n)", to_iso8601_loop, 0, bind_length},
    {"to_iso8601(timestamp(p) with time zone) -> varchar(n)", to_iso8601_loop, CAN_FAIL, bind_length},
    {"from_iso8601_date(varchar(x)) -> date", from_iso8601_loop, CAN_FAIL,
     .about = "Reads an ISO 8601 calendar, week or ordinal date."},
    {"from_iso8601_timestamp(varchar(x)) -> timestamp(3) with time zone", from_iso8601_loop, CAN_FAIL,
     .about = "Reads an ISO 8601 date with an optional time and offset."},
    {"from_iso8601_timestamp_nanos(varchar(x)) -> timestamp(9) with time zone", from_iso8601_nanos_loop,
     CAN_FAIL, .about = "Reads an ISO 8601 date and time, to the nanosecond."},
    {0},
};

// type/datetime_parse.c: dates, times and intervals from SQL's own spellings, in literals and in casts.
#include "type/datetime.h"
#include "type/decimal.h"

enum { MAX_QUOTED_BYTES = 100 };

size_t scan_fraction(Scanner *in, int64_t *picos) {
    const char *start = in->at;
    scan_digits(in, 0, TIME_MAX_PRECISION, picos);
    *picos *= (int64_t)powers_of_ten[TIME_MAX_PRECISION - (in->at - start)];
    while (ascii_is_digit(scan_peek(in)))
        in->at++;
    return (size_t)(in->at - start);
}

static void skip_blanks(Scanner *in) {
    while (!scan_done(in) && (uint8_t)*in->at <= ' ')
        in->at++;
}

// What a text says. Its moment's seconds are still those of the clock, not of the instant.
typedef struct Parsed {
    Moment moment;
    size_t precision;
    Text zone; // empty if none is named
} Parsed;

static bool scan_date(Scanner *in, int year_digits, Parsed *out) {
    int sign = scan_sign(in);
    int64_t year, month, day;
    TRY(scan_digits(in, year_digits, 9, &year) && scan_char(in, '-') && scan_digits(in, 1, 2, &month) &&
        scan_char(in, '-') && scan_digits(in, 1, 2, &day) && civil_is_valid(year, month, day));
    out->moment.seconds = days_from_civil(sign * year, (int32_t)month, (int32_t)day) * SECONDS_PER_DAY;
    return true;
}

static bool scan_time(Scanner *in, Parsed *out) {
    int64_t hour, minute, second = 0;
    TRY(scan_digits(in, 1, 2, &hour) && scan_char(in, ':') && scan_digits(in, 1, 2, &minute));
    if (scan_char(in, ':')) {
        TRY(scan_digits(in, 1, 2, &second));
        if (scan_char(in, '.')) {
            out->precision = scan_fraction(in, &out->moment.picos);
            TRY(out->precision > 0);
        }
    }
    out->moment.seconds += hour * 3600 + minute * 60 + second;
    return hour < 24 && minute < 60 && second < 60;
}

static bool parse(TypeKind kind, Text text, Parsed *out) {
    Scanner in = scanner_of(text);
    skip_blanks(&in);
    while (!scan_done(&in) && (uint8_t)in.end[-1] <= ' ')
        in.end--;
    *out = (Parsed){0};
    if (kind == TYPE_DATE)
        return scan_date(&in, 1, out) && scan_done(&in);
    if (kind_is_time_of_day(kind))
        TRY(scan_time(&in, out));
    else
        TRY(scan_date(&in, 4, out) &&
            (!scan_char(&in, ' ') || !ascii_is_digit(scan_peek(&in)) || scan_time(&in, out)));
    skip_blanks(&in);
    out->zone = scan_rest(&in);
    return true;
}

// A time's zone can only be an offset, in full.
static bool find_zone(TypeKind kind, Text name, ZoneId *out) {
    return (!kind_is_time_of_day(kind) || (name.size == strlen("+05:30") && name.data[3] == ':')) &&
           zone_find(name, out);
}

bool datetime_parse(const Type *type, Text text, ZoneId zone, int128 *out) {
    Parsed parsed;
    TRY(parse(type->kind, text, &parsed));
    TRY(parsed.zone.size == 0 || (type->kind != TYPE_TIME && find_zone(type->kind, parsed.zone, &zone)));
    bool uses_zone = type_is_zoned(type) || parsed.zone.size; // a time that its clocks skip moves on
    return moment_to_value(type, moment_with_zone(parsed.moment, uses_zone ? zone : ZONE_UTC), out);
}

static const Type *fail_literal(Error *err, Text text, const char *keyword) {
    return fail_null(err, ERR_INVALID_LITERAL, "'%.*s' is not a valid %s literal",
                     (int)MIN(text.size, MAX_QUOTED_BYTES), text.data, keyword);
}

const Type *datetime_literal(Arena *arena, TypeKind kind, Text text, Value *out, Error *err) {
    const char *keyword = kind == TYPE_DATE ? "DATE" : kind == TYPE_TIME ? "TIME" : "TIMESTAMP";
    Parsed parsed;
    if (!parse(kind, text, &parsed))
        return fail_literal(err, text, keyword);
    if (parsed.precision > TIME_MAX_PRECISION)
        return fail_null(err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "%s precision must be in range [0, 12]: %zu",
                         keyword, parsed.precision);
    Moment *moment = &parsed.moment;
    if (parsed.zone.size > 0) {
        Scanner in = scanner_of(parsed.zone);
        int64_t minutes;
        if (kind == TYPE_TIMESTAMP && zone_scan_offset(&in, &minutes) && scan_done(&in) &&
            !zone_from_offset(minutes, &moment->zone))
            return fail_null(err, ERR_NOT_SUPPORTED, "Time zone not supported: %.*s", (int)parsed.zone.size,
                             parsed.zone.data);
        if (!find_zone(kind, parsed.zone, &moment->zone) ||
            !zone_to_instant(moment->zone, moment->seconds, &moment->seconds))
            return fail_literal(err, text, keyword);
        kind = kind == TYPE_TIME ? TYPE_TIME_TZ : TYPE_TIMESTAMP_TZ;
    }
    const Type *type = kind == TYPE_DATE ? &type_date : type_sized(arena, kind, (int32_t)parsed.precision);
    *out = (Value){0};
    return moment_to_value(type, *moment, &out->integer) ? type : fail_literal(err, text, keyword);
}

enum { FIELD_YEAR, FIELD_MONTH, FIELD_DAY, FIELD_HOUR, FIELD_MINUTE, FIELD_SECOND, FIELD_COUNT };

static const struct {
    const char *name;
    char separator; // before it, unless it comes first
    int64_t size;   // in months or milliseconds
} interval_fields[FIELD_COUNT] = {
    {"year", 0, 12},        {"month", '-', 1},      {"day", 0, MILLIS_PER_DAY},
    {"hour", ' ', 3600000}, {"minute", ':', 60000}, {"second", ':', 1000},
};

static size_t find_interval_field(const char *name) {
    size_t field = 0;
    while (field < FIELD_COUNT && strcasecmp(name, interval_fields[field].name) != 0)
        field++;
    return field;
}

// Later fields may be left out, and any field may exceed the next larger unit.
static bool parse_interval(Text text, size_t first, size_t last, int128 *out) {
    TRY(first <= last && last < FIELD_COUNT && (first < FIELD_DAY) == (last < FIELD_DAY));
    Scanner in = scanner_of(text);
    int sign = scan_sign(&in);
    int128 total = 0;
    for (size_t field = first;; field++) {
        int64_t amount = 0, picos = 0;
        bool has_digits = scan_digits(&in, 1, 18, &amount);
        if (field == FIELD_SECOND && scan_char(&in, '.'))
            has_digits |= scan_fraction(&in, &picos) > 0;
        TRY(has_digits);
        total += (int128)amount * interval_fields[field].size + picos / PICOS_PER_MILLI;
        if (field == last || !scan_char(&in, interval_fields[field + 1].separator))
            break;
    }
    *out = sign * total;
    return scan_done(&in) && total <= (first < FIELD_DAY ? INT32_MAX : INT64_MAX);
}

const Type *interval_literal(Text text, bool negative, const char *start, const char *end, Value *out,
                             Error *err) {
    size_t first = find_interval_field(start);
    int128 value;
    if (!parse_interval(text, first, end ? find_interval_field(end) : first, &value))
        return fail_literal(err, text, "INTERVAL");
    *out = (Value){.integer = negative ? -value : value};
    return first < FIELD_DAY ? &type_interval_year : &type_interval_day;
}

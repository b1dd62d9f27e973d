// type/tzif.c: a TZif file lists past changes of offset, then gives a POSIX rule for every later year.
#include "type/tzif.h"

#include "base/scanner.h"
#include "type/datetime.h"

// The day and local time at which daylight saving starts or ends.
typedef struct YearlyChange {
    enum { BY_WEEKDAY, BY_DAY_SKIPPING_LEAP, BY_DAY } kind;
    int64_t month, week, day;
    int32_t seconds;
} YearlyChange;

struct Tzif {
    int64_t *changes; // ascending
    uint8_t *type_after;
    size_t change_count;
    LocalTimeType *types; // the first holds before any change

    bool has_rule, has_daylight;
    LocalTimeType standard, daylight;
    YearlyChange start, end;
};

static bool scan_abbreviation(Arena *arena, Scanner *in, const char **out) {
    bool quoted = scan_char(in, '<');
    const char *start = in->at;
    while (!scan_done(in) && (quoted ? *in->at != '>' : ascii_is_letter(*in->at)))
        in->at++;
    *out = text_to_string(arena, (Text){start, (size_t)(in->at - start)});
    return in->at > start && (!quoted || scan_char(in, '>'));
}

static bool scan_clock(Scanner *in, int32_t *out) {
    int sign = scan_sign(in);
    int64_t hours, minutes = 0, seconds = 0;
    TRY(scan_digits(in, 1, 3, &hours));
    TRY(!scan_char(in, ':') || scan_digits(in, 1, 2, &minutes));
    TRY(!scan_char(in, ':') || scan_digits(in, 1, 2, &seconds));
    *out = (int32_t)(sign * (hours * 3600 + minutes * 60 + seconds));
    return true;
}

static bool scan_change(Scanner *in, YearlyChange *out) {
    TRY(scan_char(in, ','));
    out->kind = scan_char(in, 'M') ? BY_WEEKDAY : scan_char(in, 'J') ? BY_DAY_SKIPPING_LEAP : BY_DAY;
    if (out->kind == BY_WEEKDAY)
        TRY(scan_digits(in, 1, 2, &out->month) && out->month >= 1 && out->month <= 12 && scan_char(in, '.') &&
            scan_digits(in, 1, 1, &out->week) && scan_char(in, '.'));
    TRY(scan_digits(in, 1, 3, &out->day));
    out->seconds = 2 * 3600;
    return !scan_char(in, '/') || scan_clock(in, &out->seconds);
}

// Such as "CET-1CEST,M3.5.0,M10.5.0/3", between line feeds. Its offsets count westwards.
static bool scan_rule(Arena *arena, Scanner *in, Tzif *zone) {
    TRY(scan_char(in, '\n'));
    zone->has_rule = !scan_char(in, '\n');
    if (!zone->has_rule)
        return true;
    int32_t west;
    TRY(scan_abbreviation(arena, in, &zone->standard.abbreviation) && scan_clock(in, &west));
    zone->standard.offset = -west;
    zone->has_daylight = !scan_char(in, '\n');
    if (!zone->has_daylight)
        return true;
    west -= 3600;
    TRY(scan_abbreviation(arena, in, &zone->daylight.abbreviation));
    TRY(scan_peek(in) == ',' || scan_clock(in, &west));
    zone->daylight.offset = -west;
    return scan_change(in, &zone->start) && scan_change(in, &zone->end) && scan_char(in, '\n');
}

static uint64_t take_big_endian(Scanner *in, size_t size) {
    uint64_t value = 0;
    while (size--)
        value = value << 8 | (uint8_t)*in->at++;
    return value;
}

typedef struct Header {
    size_t changes, types, name_bytes;
    size_t block_bytes; // of the data that follows, all of which is there
} Header;

static bool scan_header(Scanner *in, size_t time_bytes, Header *out) {
    enum { HEADER_BYTES = 44, VERSION_AND_PADDING_BYTES = 16 };
    TRY(scan_rest(in).size >= HEADER_BYTES && scan_text(in, text_of("TZif")) && scan_peek(in) >= '2');
    in->at += VERSION_AND_PADDING_BYTES;
    size_t utc_flags = take_big_endian(in, 4), standard_flags = take_big_endian(in, 4);
    size_t leap_seconds = take_big_endian(in, 4);
    out->changes = take_big_endian(in, 4);
    out->types = take_big_endian(in, 4);
    out->name_bytes = take_big_endian(in, 4);
    out->block_bytes = out->changes * (time_bytes + 1) + out->types * 6 + out->name_bytes +
                       leap_seconds * (time_bytes + 4) + standard_flags + utc_flags;
    return out->types > 0 && out->block_bytes <= scan_rest(in).size;
}

const Tzif *tzif_parse(Arena *arena, Text file) {
    Scanner in = scanner_of(file);
    Header header;
    TRY(scan_header(&in, 4, &header)); // the same data with 32-bit times comes first
    in.at += header.block_bytes;
    TRY(scan_header(&in, 8, &header));
    Scanner footer = {in.at + header.block_bytes, in.end};

    Tzif *zone = ARENA_NEW(arena, Tzif);
    zone->change_count = header.changes;
    zone->changes = ARENA_RAW(arena, int64_t, header.changes);
    zone->type_after = ARENA_RAW(arena, uint8_t, header.changes);
    zone->types = ARENA_RAW(arena, LocalTimeType, header.types);
    for (size_t i = 0; i < header.changes; i++)
        zone->changes[i] = (int64_t)take_big_endian(&in, 8);
    for (size_t i = 0; i < header.changes; i++) {
        zone->type_after[i] = (uint8_t)take_big_endian(&in, 1);
        TRY(zone->type_after[i] < header.types);
    }
    const char *names = text_to_string(arena, (Text){in.at + header.types * 6, header.name_bytes});
    for (size_t i = 0; i < header.types; i++) {
        int32_t offset = (int32_t)take_big_endian(&in, 4);
        size_t name = (uint8_t)take_big_endian(&in, 2); // after a daylight flag
        TRY(name < header.name_bytes);
        zone->types[i] = (LocalTimeType){offset, names + name};
    }
    return scan_rule(arena, &footer, zone) ? zone : NULL;
}

static int64_t change_local_seconds(const YearlyChange *change, int32_t year) {
    int64_t days = days_from_civil(year, 1, 1) + change->day;
    if (change->kind == BY_WEEKDAY) {
        int64_t first = days_from_civil(year, (int32_t)change->month, 1);
        int64_t day = floor_modulo(change->day - day_of_week(first), 7) + 7 * (change->week - 1);
        days = first + (day < days_in_month(year, (int32_t)change->month) ? day : day - 7);
    } else if (change->kind == BY_DAY_SKIPPING_LEAP) {
        days += (change->day >= 60 && days_in_month(year, 2) == 29) - 1;
    }
    return days * SECONDS_PER_DAY + change->seconds;
}

static const LocalTimeType *lookup_by_rule(const Tzif *zone, int64_t seconds) {
    if (!zone->has_daylight)
        return &zone->standard;
    int32_t year = civil_from_days(floor_divide(seconds + zone->standard.offset, SECONDS_PER_DAY)).year;
    int64_t start = change_local_seconds(&zone->start, year) - zone->standard.offset;
    int64_t end = change_local_seconds(&zone->end, year) - zone->daylight.offset;
    bool daylight = start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return daylight ? &zone->daylight : &zone->standard;
}

const LocalTimeType *tzif_lookup(const Tzif *zone, int64_t seconds) {
    size_t count = zone->change_count, last = 0;
    if (zone->has_rule && (count == 0 || seconds >= zone->changes[count - 1]))
        return lookup_by_rule(zone, seconds);
    if (count == 0 || seconds < zone->changes[0])
        return &zone->types[0];
    for (; count > 1; count -= count / 2)
        last += zone->changes[last + count / 2] <= seconds ? count / 2 : 0;
    return &zone->types[zone->type_after[last]];
}

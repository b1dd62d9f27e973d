// function/format/objects.c: values as the Java objects that format() takes them for: their text, their hash
// and, of dates and times, their fields.
#include "function/format/format.h"
#include "function/time/common.h"
#include "type/number_text.h"

#include <math.h>

enum { HAS_DATE = 1, HAS_TIME = 2, HAS_ZONE = 4, HAS_ALL = 7 };

// Zero for a time with a zone too, which is passed as text.
static uint32_t parts_held(const Type *type) {
    switch (type->kind) {
    case TYPE_DATE: return HAS_DATE;
    case TYPE_TIME: return HAS_TIME;
    case TYPE_TIMESTAMP: return HAS_DATE | HAS_TIME;
    case TYPE_TIMESTAMP_TZ: return HAS_ALL;
    default: return 0;
    }
}

// Rounded to nanoseconds.
static Moment moment_of(const Type *type, Value value) {
    if (type->precision <= 9)
        return moment_from_value(type, value.integer);
    Type nanos = {.kind = type->kind, .precision = 9};
    moment_to_value(&nanos, moment_from_value(type, value.integer), &value.integer);
    return moment_from_value(&nanos, value.integer);
}

// clang-format off
static const struct {
    const char *letters; // of Joda-Time's; empty if it has none for the field
    uint32_t needs;
} time_fields[128] = {
    ['H'] = {"HH", HAS_TIME}, ['I'] = {"hh", HAS_TIME}, ['k'] = {"H", HAS_TIME}, ['l'] = {"h", HAS_TIME},
    ['M'] = {"mm", HAS_TIME}, ['S'] = {"ss", HAS_TIME}, ['L'] = {"SSS", HAS_TIME}, ['N'] = {"", HAS_TIME},
    ['p'] = {"", HAS_TIME}, ['R'] = {"HH:mm", HAS_TIME}, ['T'] = {"HH:mm:ss", HAS_TIME},
    ['r'] = {"hh:mm:ss a", HAS_TIME},
    ['B'] = {"MMMM", HAS_DATE}, ['b'] = {"MMM", HAS_DATE}, ['h'] = {"MMM", HAS_DATE}, ['m'] = {"MM", HAS_DATE},
    ['A'] = {"EEEE", HAS_DATE}, ['a'] = {"EEE", HAS_DATE}, ['d'] = {"dd", HAS_DATE}, ['e'] = {"d", HAS_DATE},
    ['C'] = {"CC", HAS_DATE}, ['Y'] = {"YYYY", HAS_DATE}, ['y'] = {"YY", HAS_DATE}, ['j'] = {"DDD", HAS_DATE},
    ['D'] = {"MM/dd/YY", HAS_DATE}, ['F'] = {"YYYY-MM-dd", HAS_DATE},
    ['z'] = {"Z", HAS_ALL}, ['Z'] = {"z", HAS_ALL}, ['s'] = {"", HAS_ALL}, ['Q'] = {"", HAS_ALL},
    ['c'] = {"EEE MMM dd HH:mm:ss z YYYY", HAS_ALL},
};
// clang-format on

bool is_time_field(char field) { return ascii_is_letter(field) && time_fields[(uint8_t)field].letters; }

static int64_t second_of_day(Moment moment) {
    return floor_modulo(moment_local_seconds(moment), SECONDS_PER_DAY);
}

// An integer counts milliseconds since 1970.
bool format_time_field(TextBuffer *out, char field, const Type *type, Value value) {
    TRY(type_is_integer(type) || !(time_fields[(uint8_t)field].needs & ~parts_held(type)));
    Moment moment = type_is_integer(type) ? moment_from_picos(value.integer * PICOS_PER_MILLI, ZONE_UTC)
                                          : moment_of(type, value);
    switch (field) {
    case 'N': digits_format(out, moment.picos / 1000, 9); break;
    case 'p': buffer_puts(out, second_of_day(moment) < SECONDS_PER_DAY / 2 ? "am" : "pm"); break;
    case 's': digits_format(out, moment.seconds, 1); break;
    case 'Q': digits_format(out, moment.seconds * 1000 + moment.picos / PICOS_PER_MILLI, 1); break;
    default: moment_format_letters(out, moment, time_fields[(uint8_t)field].letters); break;
    }
    return true;
}

// Java takes UTC for a region.
static bool is_region(ZoneId zone) { return zone == ZONE_UTC || zone != zone_fixed_at(zone, 0); }

// ISO 8601, with the seconds, and each three digits of their fraction, only if something is left to show.
static void format_moment(TextBuffer *out, Moment moment, uint32_t parts) {
    if (parts & HAS_DATE) {
        datetime_format(out, &type_date, moment_local_days(moment));
        buffer_puts(out, "T");
    }
    moment_format_letters(out, moment, second_of_day(moment) % 60 || moment.picos ? "HH:mm:ss" : "HH:mm");
    buffer_puts(out, moment.picos ? "." : "");
    for (int64_t unit = PICOS_PER_MILLI, rest = moment.picos; rest; rest %= unit, unit /= 1000)
        digits_format(out, rest / unit, 3);
    if (!(parts & HAS_ZONE))
        return;
    int32_t offset = zone_offset(moment.zone, moment.seconds);
    if (offset)
        zone_format_offset(out, offset, ":");
    else
        buffer_puts(out, "Z");
    if (is_region(moment.zone)) {
        buffer_puts(out, "[");
        zone_format(out, moment.zone);
        buffer_puts(out, "]");
    }
}

// Below 0.000001, a BigDecimal has an exponent.
static void format_decimal(TextBuffer *out, int128 unscaled, int32_t scale) {
    int32_t places = 0;
    while (magnitude_of(unscaled) >= (uint128)powers_of_ten[places + 1])
        places++;
    bool is_tiny = scale - places > 6;
    buffer_commit(out,
                  print_decimal(buffer_reserve(out, NUMBER_TEXT_BYTES), unscaled, is_tiny ? places : scale));
    if (is_tiny)
        buffer_printf(out, "E%d", places - scale);
}

Text java_text(TextBuffer *scratch, const Type *type, Value value) {
    if (type->kind == TYPE_VARCHAR || type->kind == TYPE_JSON)
        return value.text;
    if (parts_held(type) & HAS_TIME)
        format_moment(scratch, moment_of(type, value), parts_held(type));
    else if (type->kind == TYPE_DECIMAL)
        format_decimal(scratch, value.integer, type->scale);
    else
        value_format(scratch, type, value);
    return buffer_text(scratch);
}

static uint32_t hash_long(uint64_t bits) { return (uint32_t)(bits ^ bits >> 32); }

static uint32_t hash_string(Text text) {
    uint32_t hash = 0;
    for (size_t at = 0; at < text.size;) {
        int32_t decoded = utf8_decode(text, &at);
        uint32_t code = decoded == UTF8_INVALID ? UNICODE_REPLACEMENT : (uint32_t)decoded;
        if (code > 0xFFFF) // a pair of surrogates
            hash = 31 * hash + (uint32_t)utf16_high(decoded);
        hash = 31 * hash + (code > 0xFFFF ? (uint32_t)utf16_low(decoded) : code);
    }
    return hash;
}

static uint32_t hash_moment(TextBuffer *scratch, Moment moment, uint32_t parts) {
    CivilDate date = civil_from_days(moment_local_days(moment));
    uint32_t year = (uint32_t)date.year, offset = (uint32_t)zone_offset(moment.zone, moment.seconds);
    uint32_t hash = hash_long((uint64_t)(second_of_day(moment) * PICOS_PER_SECOND + moment.picos) / 1000);
    if (parts & HAS_DATE)
        hash ^= (year & ~0x7FFu) ^ ((year << 11) + (uint32_t)(date.month << 6 | date.day));
    if (!(parts & HAS_ZONE))
        return hash;
    zone_format(scratch, moment.zone);
    uint32_t zone = is_region(moment.zone) ? hash_string(buffer_text(scratch)) : offset;
    return hash ^ offset ^ (zone << 3 | zone >> 29);
}

uint32_t java_hash(TextBuffer *scratch, const Type *type, Value value) {
    if (type->kind == TYPE_BOOLEAN)
        return value.integer ? 1231 : 1237;
    if (type_is_integer(type))
        return hash_long((uint64_t)value.integer);
    if (type_is_float(type)) {
        double number = isnan(value.number) ? NAN : value.number;
        uint64_t bits = 0;
        if (type->kind == TYPE_REAL)
            memcpy(&bits, &(float){(float)number}, sizeof(float));
        else
            memcpy(&bits, &number, sizeof number);
        return hash_long(bits);
    }
    if (type->kind == TYPE_DECIMAL) {
        uint32_t hash = 0;
        for (int shift = 96; shift >= 0; shift -= 32)
            hash = 31 * hash + (uint32_t)(magnitude_of(value.integer) >> shift);
        return 31 * (value.integer < 0 ? -hash : hash) + (uint32_t)type->scale;
    }
    return parts_held(type) ? hash_moment(scratch, moment_of(type, value), parts_held(type))
                            : hash_string(java_text(scratch, type, value));
}

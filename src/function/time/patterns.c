// function/time/patterns.c: formatting and parsing timestamps by a pattern, in English.
// format_datetime and parse_datetime take Joda-Time's letters; date_format and date_parse take MySQL's
// specifiers, each of which stands for some of those letters.
#include "function/time/common.h"
#include "type/number_text.h"

enum { MAX_PATTERN_BYTES = 4096, MAX_NUMBER_DIGITS = 9 };

typedef struct Token {
    char letter;    // zero for a literal
    int32_t width;  // how often the letter is repeated
    int32_t digits; // the most that parsing reads; zero if the token is not a number
    char literal;
} Token;

typedef struct Pattern {
    LIST(Token) tokens;
    bool has_zone;
    size_t room_bytes;        // for printing all but zones
    int64_t first_short_year; // two digits mean one of the hundred years from this one on
    TextBuffer buffer;
} Pattern;

static const char *const month_names[] = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};
static const char *const day_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday"};
static const char *const half_day_names[] = {"AM", "PM"}, *const era_names[] = {"BC", "AD"};

static bool is_year(char letter) { return letter == 'y' || letter == 'Y' || letter == 'x'; }

static bool is_zone(char letter) { return letter == 'z' || letter == 'Z'; }

static int32_t most_digits(char letter, int32_t width) {
    if (strchr("GEazZ", letter) || (letter == 'M' && width > 2))
        return 0;
    int32_t usual = is_year(letter) ? MAX_NUMBER_DIGITS : letter == 'D' ? 3 : strchr("eS", letter) ? 1 : 2;
    return MIN(MAX(width, usual), TIME_MAX_PRECISION);
}

static void add_literal(Arena *arena, Pattern *pattern, char byte) {
    LIST_PUSH(arena, &pattern->tokens, {.literal = byte});
    pattern->room_bytes++;
}

static bool add_letters(Call *call, Arena *arena, Pattern *pattern, Text letters) {
    bool quoted = false;
    for (Scanner in = scanner_of(letters); !scan_done(&in);) {
        const char *start = in.at++;
        if (*start == '\'' && !scan_char(&in, '\'')) {
            quoted = !quoted;
        } else if (quoted || !ascii_is_letter(*start)) {
            add_literal(arena, pattern, *start);
        } else {
            if (!strchr("GCYxweEyDMdaKhHkmsSzZ", *start))
                return fail_argument(call, "Illegal pattern component: %c", *start);
            int32_t width = 1;
            while (scan_char(&in, *start))
                width++;
            Token token = {*start, width, most_digits(*start, width)};
            Token *before = pattern->tokens.count ? &pattern->tokens.items[pattern->tokens.count - 1] : NULL;
            if (before && is_year(before->letter) && token.digits) // only its width can end that year
                before->digits = MIN(before->width, MAX_NUMBER_DIGITS);
            pattern->room_bytes += (size_t)width + NUMBER_TEXT_BYTES;
            pattern->has_zone |= is_zone(*start);
            LIST_PUSH(arena, &pattern->tokens, token);
        }
    }
    return true;
}

static Pattern *pattern_new(Call *call, Arena *arena, Text text, int64_t first_short_year) {
    if (text.size > MAX_PATTERN_BYTES)
        return fail_null(call->err, ERR_INVALID_FUNCTION_ARGUMENT,
                         "A date's pattern cannot be longer than %d bytes", MAX_PATTERN_BYTES);
    TRY(text.size > 0 || fail_argument(call, "The pattern is empty"));
    return arena_copy(arena, &(Pattern){.first_short_year = first_short_year, .buffer.arena = arena},
                      sizeof(Pattern));
}

static void *compile_joda(Call *call, Arena *arena, Text text, Text option UNUSED) {
    Pattern *pattern =
        pattern_new(call, arena, text, civil_from_days(moment_local_days(query_start(call))).year - 80);
    TRY(pattern);
    return add_letters(call, arena, pattern, text) ? pattern : NULL;
}

static void *compile_mysql(Call *call, Arena *arena, Text text, Text option UNUSED) {
    static const char *const letters[256] = {
        ['a'] = "EEE",    ['b'] = "MMM",        ['c'] = "M",    ['d'] = "dd",   ['e'] = "d",
        ['f'] = "SSSSSS", ['H'] = "HH",         ['h'] = "hh",   ['I'] = "hh",   ['i'] = "mm",
        ['j'] = "DDD",    ['k'] = "H",          ['l'] = "h",    ['M'] = "MMMM", ['m'] = "MM",
        ['p'] = "a",      ['r'] = "hh:mm:ss a", ['S'] = "ss",   ['s'] = "ss",   ['T'] = "HH:mm:ss",
        ['v'] = "ww",     ['W'] = "EEEE",       ['x'] = "xxxx", ['Y'] = "yyyy", ['y'] = "yy",
    };
    Pattern *pattern = pattern_new(call, arena, text, 1970);
    TRY(pattern);
    for (Scanner in = scanner_of(text); !scan_done(&in); in.at++) {
        bool escaped = scan_char(&in, '%');
        if (scan_done(&in))
            break;
        uint8_t specifier = (uint8_t)*in.at;
        if (escaped && specifier && strchr("DUuVwX", specifier))
            return fail_null(call->err, ERR_INVALID_FUNCTION_ARGUMENT,
                             "%%%c not supported in date format string", specifier);
        if (!escaped || !letters[specifier]) {
            add_literal(arena, pattern, *in.at);
            continue;
        }
        TRY(add_letters(call, arena, pattern, text_of(letters[specifier])));
        Token *token = &pattern->tokens.items[pattern->tokens.count - 1];
        if (is_year(token->letter) || specifier == 'f')
            token->digits = specifier == 'f' ? MAX_NUMBER_DIGITS : token->width;
    }
    return pattern;
}

static char *print_name(char *out, const char *name, int32_t width) {
    return mempcpy(out, name, width > 3 ? strlen(name) : 3);
}

static void format_zone(TextBuffer *out, Token token, Moment moment) {
    const char *abbreviation = token.letter == 'z' ? zone_abbreviation(moment.zone, moment.seconds) : NULL;
    int32_t offset = zone_offset(moment.zone, moment.seconds);
    if (abbreviation)
        buffer_puts(out, abbreviation);
    else if (token.letter == 'Z' && token.width > 2)
        zone_format(out, moment.zone);
    else // 'Z' leaves out an old offset's seconds
        zone_format_offset(out, token.letter == 'Z' ? offset - offset % 60 : offset,
                           token.letter == 'Z' && token.width == 1 ? "" : ":");
}

typedef struct Fields {
    Moment moment;
    int64_t days;
    uint32_t seconds, millis; // local; each is the rest of the one before
    CivilDate date;
} Fields;

static ALWAYS_INLINE Fields fields_of(Moment moment) {
    int64_t local = moment_local_seconds(moment), days = floor_divide(local, SECONDS_PER_DAY);
    return (Fields){moment, days, (uint32_t)(local - days * SECONDS_PER_DAY),
                    (uint32_t)(moment.picos / PICOS_PER_MILLI), civil_from_days(days)};
}

static ALWAYS_INLINE int64_t number_of(char letter, const Fields *fields) {
    int64_t year = fields->date.year, hour = fields->seconds / 3600;
    switch (letter) {
    case 'y': return year;
    case 'Y': return year > 0 ? year : 1 - year;
    case 'C': return (year > 0 ? year : -year) / 100;
    case 'x': return iso_week_from_days(fields->days).year;
    case 'w': return iso_week_from_days(fields->days).week;
    case 'e': return day_of_week(fields->days);
    case 'D': return day_of_year((int32_t)(fields->days % DAYS_PER_ERA));
    case 'M': return fields->date.month;
    case 'd': return fields->date.day;
    case 'H': return hour;
    case 'k': return (hour + 23) % 24 + 1;
    case 'K': return hour % 12;
    case 'h': return (hour + 11) % 12 + 1;
    case 'm': return fields->seconds / 60 % 60;
    default: return fields->seconds % 60;
    }
}

// Any but a zone. It needs room for its width and NUMBER_TEXT_BYTES.
static ALWAYS_INLINE char *print_token(char *out, const Token *token, const Fields *fields) {
    int32_t width = token->width;
    if (!token->letter) {
        *out = token->literal;
        return out + 1;
    }
    if (token->letter == 'S') {
        memset(print_integer(out, fields->millis, 3), '0', (size_t)width);
        return out + width;
    }
    if (token->digits) {
        int64_t number = number_of(token->letter, fields);
        if (width == 2 && is_year(token->letter))
            number = MAX(number, -number) % 100;
        if (width != 2 || number >= 100)
            return print_integer(out, number, (uint32_t)width);
        out[0] = (char)('0' + (uint32_t)number / 10);
        out[1] = (char)('0' + (uint32_t)number % 10);
        return out + 2;
    }
    switch (token->letter) {
    case 'M': return print_name(out, month_names[fields->date.month - 1], width);
    case 'E': return print_name(out, day_names[day_of_week(fields->days) - 1], width);
    case 'a': return stpcpy(out, half_day_names[fields->seconds >= SECONDS_PER_DAY / 2]);
    default: return stpcpy(out, era_names[fields->date.year > 0]);
    }
}

static void format_token(TextBuffer *out, Token token, const Fields *fields) {
    if (is_zone(token.letter)) {
        format_zone(out, token, fields->moment);
        return;
    }
    char *start = buffer_reserve(out, (size_t)token.width + NUMBER_TEXT_BYTES);
    buffer_commit(out, (size_t)(print_token(start, &token, fields) - start));
}

void moment_format_letters(TextBuffer *out, Moment moment, const char *letters) {
    Fields fields = fields_of(moment);
    for (Token token; *letters; letters += token.width) {
        token = (Token){.width = 1, .literal = *letters};
        if (ascii_is_letter(*letters)) {
            token.letter = *letters;
            token.width = (int32_t)strspn(letters, (char[]){*letters, 0});
            token.digits = most_digits(token.letter, token.width);
        }
        format_token(out, token, &fields);
    }
}

static bool format(Call *call, StrWriter *out, int128 value, Pattern *pattern) {
    TRY(pattern);
    if (pattern->has_zone && call->function->argument_types[0]->kind != TYPE_TIMESTAMP_TZ)
        return fail_argument(call, "A timestamp has no zone for 'Z' or 'z' to show");
    Moment moment = argument_moment(call, 0, value);
    moment.picos += PICOS_PER_MILLI / 2; // Trino rounds to milliseconds
    moment.seconds += moment.picos / PICOS_PER_SECOND;
    moment.picos %= PICOS_PER_SECOND;
    Fields fields = fields_of(moment);
    if (pattern->has_zone) {
        pattern->buffer.size = 0;
        FOR_EACH (token, pattern->tokens) {
            if (token.letter == 'z' && token.width > 3)
                return fail_with(call->err, ERR_NOT_SUPPORTED, "Long zone names ('zzzz') are not supported");
            format_token(&pattern->buffer, token, &fields);
        }
        return writer_append(out, buffer_text(&pattern->buffer));
    }
    char *start = writer_reserve(out, pattern->room_bytes), *at = start;
    TRY(start);
    for (const Token *token = pattern->tokens.items, *end = token + pattern->tokens.count; token < end;
         token++)
        at = print_token(at, token, &fields);
    out->size = (size_t)(at - start);
    return true;
}

static bool date_format(Call *call, StrWriter *out, int128 value, Text pattern) {
    return format(call, out, value, call_compiled(call, compile_mysql, pattern, NO_OPTION));
}
SCALAR_LOOP_2(date_format, text, i128, text)

static bool format_datetime(Call *call, StrWriter *out, int128 value, Text pattern) {
    return format(call, out, value, call_compiled(call, compile_joda, pattern, NO_OPTION));
}
SCALAR_LOOP_2(format_datetime, text, i128, text)

// What a text gave for each letter. Names count as numbers: E as e, a and G from 1, and S in picoseconds.
typedef struct Given {
    uint64_t letters;
    int64_t values['z' - 'A' + 1];
    ZoneId zone;
} Given;

static bool is_given(const Given *given, char letter) { return given->letters >> (letter - 'A') & 1; }

static int64_t given_or(const Given *given, char letter, int64_t otherwise) {
    return is_given(given, letter) ? given->values[letter - 'A'] : otherwise;
}

// In full or by its first three letters.
static bool scan_name(Scanner *in, const char *const *names, size_t count, int64_t *number) {
    for (size_t i = 0; i < count; i++) {
        char short_name[4] = {names[i][0], names[i][1], names[i][2]};
        *number = (int64_t)i + 1;
        if (scan_word(in, names[i]) || scan_word(in, short_name))
            return true;
    }
    return false;
}

static bool scan_zone(Scanner *in, Token token, ZoneId *zone) {
    static const char *const abbreviations[][2] = {
        {"UTC", "UTC"},
        {"GMT", "UTC"},
        {"UT", "UTC"},
        {"EST", "America/New_York"},
        {"EDT", "America/New_York"},
        {"CST", "America/Chicago"},
        {"CDT", "America/Chicago"},
        {"MST", "America/Denver"},
        {"MDT", "America/Denver"},
        {"PST", "America/Los_Angeles"},
        {"PDT", "America/Los_Angeles"},
    };
    if (token.letter == 'z') {
        for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
            if (scan_word(in, abbreviations[i][0]))
                return zone_find(text_of(abbreviations[i][1]), zone);
        return false;
    }
    int64_t minutes = 0;
    if (token.width < 3)
        return (scan_word(in, "Z") || zone_scan_offset(in, &minutes)) && zone_from_offset(minutes, zone);
    enum { LONGEST_NAME = 40 };
    for (Text name = {in->at, MIN(scan_rest(in).size, LONGEST_NAME)}; name.size > 0; name.size--)
        if (zone_find(name, zone))
            return scan_text(in, name);
    return false;
}

static bool scan_number(Scanner *in, Token token, const Pattern *pattern, int64_t *number) {
    const char *start = in->at;
    int sign = is_year(token.letter) && token.digits > 2 ? scan_sign(in) : 1;
    bool is_short_year = is_year(token.letter) && token.width == 2;
    TRY(scan_digits(in, is_short_year && token.digits == 2 ? 2 : 1, token.digits, number));
    *number *= sign;
    if (is_short_year && in->at - start == 2 && ascii_is_digit(*start))
        *number = pattern->first_short_year + floor_modulo(*number - pattern->first_short_year, 100);
    if (token.letter == 'S')
        *number *= (int64_t)powers_of_ten[TIME_MAX_PRECISION - (in->at - start)];
    return true;
}

static bool scan_token(Scanner *in, Token token, const Pattern *pattern, Given *given) {
    if (!token.letter)
        return scan_char(in, token.literal) ||
               (ascii_is_letter(token.literal) && scan_char(in, (char)(token.literal ^ 0x20)));
    int index = (token.letter == 'E' ? 'e' : token.letter) - 'A';
    given->letters |= UINT64_C(1) << index;
    int64_t *value = &given->values[index];
    if (token.digits)
        return scan_number(in, token, pattern, value);
    switch (token.letter) {
    case 'M': return scan_name(in, month_names, COUNT_OF(month_names), value);
    case 'E': return scan_name(in, day_names, COUNT_OF(day_names), value);
    case 'a': return scan_name(in, half_day_names, COUNT_OF(half_day_names), value);
    case 'G': return scan_name(in, era_names, COUNT_OF(era_names), value);
    default: return scan_zone(in, token, &given->zone);
    }
}

static bool resolve_days(const Given *given, int64_t *days) {
    int64_t year = given_or(given, 'y', given_or(given, 'Y', given_or(given, 'C', -1) * 100));
    int64_t month = given_or(given, 'M', 1), day = given_or(given, 'd', 1);
    if (!is_given(given, 'y') && !is_given(given, 'Y') && !is_given(given, 'C')) // 2000 has a 29 February
        year = given_or(given, 'x', is_given(given, 'M') || is_given(given, 'd') ? 2000 : 1970);
    if (given_or(given, 'G', 2) == 1 && !is_given(given, 'y'))
        year = 1 - year;
    TRY(civil_is_valid(year, month, day));
    *days = days_from_civil(year, (int32_t)month, (int32_t)day);
    if (is_given(given, 'D')) {
        TRY(given_or(given, 'D', 0) <= 366);
        *days = days_from_civil(year, 1, (int32_t)given_or(given, 'D', 0));
        TRY(civil_from_days(*days).year == year);
    } else if (is_given(given, 'w') ||
               (is_given(given, 'x') && !is_given(given, 'M') && !is_given(given, 'd'))) {
        year = given_or(given, 'x', year);
        TRY(given_or(given, 'w', 1) <= 53);
        *days = days_from_iso_week(year, (int32_t)given_or(given, 'w', 1), 1);
        TRY(iso_week_from_days(*days).year == year);
    }
    int64_t weekday = given_or(given, 'e', day_of_week(*days)); // it moves the day within its week
    *days += weekday - day_of_week(*days);
    return weekday >= 1 && weekday <= 7;
}

static bool resolve_seconds(const Given *given, int64_t *seconds) {
    int64_t from_one = given_or(given, 'k', 24), in_half_from_one = given_or(given, 'h', 12);
    int64_t hour = given_or(given, 'H', from_one % 24), in_half = given_or(given, 'K', in_half_from_one % 12);
    int64_t minute = given_or(given, 'm', 0), second = given_or(given, 's', 0);
    TRY(from_one >= 1 && from_one <= 24 && in_half_from_one >= 1 && in_half_from_one <= 12);
    if (!is_given(given, 'H') && !is_given(given, 'k'))
        hour = in_half + 12 * (given_or(given, 'a', 1) - 1);
    *seconds = hour * 3600 + minute * 60 + second;
    return hour < 24 && in_half < 12 && minute < 60 && second < 60;
}

static bool parse(Call *call, int128 *out, Text text, const Pattern *pattern, ZoneId zone) {
    TRY(pattern);
    Scanner in = scanner_of(text);
    Given given;
    given.letters = 0;
    given.zone = zone;
    bool matches = true;
    FOR_EACH (token, pattern->tokens)
        matches = matches && scan_token(&in, token, pattern, &given);
    if (!matches || !scan_done(&in))
        return fail_argument(call, "Invalid format: \"%.*s\" is %s%.*s", QUOTED(text),
                             scan_done(&in) ? "too short" : "malformed at: ", QUOTED(scan_rest(&in)));
    int64_t days, seconds;
    Moment moment = {0, given_or(&given, 'S', 0) / PICOS_PER_MILLI * PICOS_PER_MILLI, given.zone};
    if (!resolve_days(&given, &days) || !resolve_seconds(&given, &seconds) ||
        !zone_to_instant(given.zone, days * SECONDS_PER_DAY + seconds, &moment.seconds))
        return fail_argument(call, "Cannot parse \"%.*s\": there is no such date or time", QUOTED(text));
    return return_moment(call, out, moment);
}

static bool date_parse(Call *call, int128 *out, Text text, Text pattern) {
    return parse(call, out, text, call_compiled(call, compile_mysql, pattern, NO_OPTION), ZONE_UTC);
}
SCALAR_LOOP_2(date_parse, i128, text, text)

static bool parse_datetime(Call *call, int128 *out, Text text, Text pattern) {
    return parse(call, out, text, call_compiled(call, compile_joda, pattern, NO_OPTION),
                 call->environment->zone);
}
SCALAR_LOOP_2(parse_datetime, i128, text, text)

const ScalarDef datetime_pattern_functions[] = {
    {"date_format(timestamp(p), varchar(x)) -> varchar", date_format_loop, CAN_FAIL,
     .about = "Shows a timestamp by a pattern of MySQL's specifiers, such as '%Y-%m-%d'."},
    {"date_format(timestamp(p) with time zone, varchar(x)) -> varchar", date_format_loop, CAN_FAIL},
    {"format_datetime(timestamp(p), varchar(x)) -> varchar", format_datetime_loop, CAN_FAIL,
     .about = "Shows a timestamp by a pattern of Joda-Time's letters, such as 'yyyy-MM-dd'."},
    {"format_datetime(timestamp(p) with time zone, varchar(x)) -> varchar", format_datetime_loop, CAN_FAIL},
    {"date_parse(varchar(x), varchar(y)) -> timestamp(3)", date_parse_loop, CAN_FAIL,
     .about = "Reads a timestamp by a pattern of MySQL's specifiers."},
    {"parse_datetime(varchar(x), varchar(y)) -> timestamp(3) with time zone", parse_datetime_loop, CAN_FAIL,
     .about = "Reads a timestamp by a pattern of Joda-Time's letters."},
    {0},
};

// format/text/moment.c: dates and times in the spellings that spreadsheets and programs write, in English.
#include "format/text/spelling.h"

#include <stdio.h>
#include <time.h>

enum { MAX_MOMENT_BYTES = 100 };

static bool scan_month_name(Scanner *in, int64_t *month) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    const char *start = in->at;
    while (ascii_is_letter(scan_peek(in)))
        in->at++;
    size_t size = (size_t)(in->at - start);
    for (*month = 1; size >= 3 && *month <= 12; ++*month)
        if (strncasecmp(start, names[*month - 1], size) == 0)
            return true;
    return false;
}

// 2024-01-31, 2024/01/31, 31.01.2024, 31/01/2024, 1/31/2024, 31 Jan 2024, 31-Jan-2024 or January 31, 2024.
static bool scan_date(Scanner *in, DateOrder order, SpelledMoment *out) {
    int64_t year, month, day;
    if (scan_digits(in, 4, 4, &year)) {
        char mark = (char)scan_peek(in);
        TRY((mark == '-' || mark == '/' || mark == '.') && scan_char(in, mark) &&
            scan_digits(in, 1, 2, &month) && scan_char(in, mark) && scan_digits(in, 1, 2, &day));
    } else if (scan_digits(in, 1, 2, &day)) {
        char mark = (char)scan_peek(in);
        TRY((mark == '-' || mark == '/' || mark == '.' || mark == ' ') && scan_char(in, mark));
        if (mark == ' ' || !scan_digits(in, 1, 2, &month))
            TRY(scan_month_name(in, &month));
        else
            out->needs_order = mark != '.' && day != month; // nobody puts the month before a dot
        TRY(scan_char(in, mark));
        if (!scan_digits(in, 4, 4, &year)) { // 1.2.24 and 10-11-12 are as likely versions or codes
            out->needs_order = false;
            out->lacks_century = mark == '/' || (mark == '-' && ascii_is_letter((uint8_t)in->at[-2]));
            return out->lacks_century && scan_digits(in, 2, 2, &year) &&
                   civil_is_valid(2000, MIN(day, month), MAX(day, month));
        }
        if (out->needs_order && order == MONTH_FIRST) {
            int64_t first = day;
            day = month;
            month = first;
        }
    } else {
        TRY(scan_month_name(in, &month) && scan_char(in, ' ') && scan_digits(in, 1, 2, &day) &&
            (scan_text(in, text_of(", ")) || scan_char(in, ' ')) && scan_digits(in, 4, 4, &year));
    }
    TRY(civil_is_valid(year, month, day));
    out->moment.seconds = days_from_civil(year, (int32_t)month, (int32_t)day) * SECONDS_PER_DAY;
    return true;
}

// Alone, 10:30 could be a score or a duration.
static bool scan_clock(Scanner *in, bool needs_seconds, Moment *out) {
    int64_t hour, minute, second = 0;
    TRY(scan_digits(in, 1, 2, &hour) && scan_char(in, ':') && scan_digits(in, 2, 2, &minute));
    if (scan_char(in, ':')) {
        TRY(scan_digits(in, 2, 2, &second));
        size_t digits = scan_char(in, '.') || scan_char(in, ',') ? scan_fraction(in, &out->picos) : 1;
        TRY(digits >= 1 && digits <= TIME_MAX_PRECISION);
    } else {
        TRY(!needs_seconds);
    }
    Scanner ahead = *in;
    scan_char(&ahead, ' ');
    bool is_late = scan_word(&ahead, "pm");
    if ((is_late || scan_word(&ahead, "am")) && !ascii_is_letter(scan_peek(&ahead))) {
        TRY(hour >= 1 && hour <= 12);
        hour = hour % 12 + (is_late ? 12 : 0);
        *in = ahead;
    }
    out->seconds += hour * 3600 + minute * 60 + second;
    return hour < 24 && minute < 60 && second < 60;
}

static bool scan_usual(Text text, bool is_declared, DateOrder order, SpelledMoment *out) {
    Scanner in = scanner_of(text);
    *out = (SpelledMoment){.kind = TYPE_TIME};
    if (memchr(text.data, ':', MIN(text.size, 3)))
        return scan_clock(&in, !is_declared, &out->moment) && scan_done(&in);
    TRY(scan_date(&in, order, out));
    out->kind = scan_done(&in) ? TYPE_DATE : TYPE_TIMESTAMP;
    if (scan_done(&in))
        return true;
    TRY((scan_char(&in, ' ') || scan_char(&in, 'T') || scan_text(&in, text_of(", "))) &&
        scan_clock(&in, false, &out->moment));
    if (scan_done(&in))
        return true;
    scan_char(&in, ' ');
    out->kind = TYPE_TIMESTAMP_TZ;
    return zone_find(scan_rest(&in), &out->moment.zone) &&
           zone_to_instant(out->moment.zone, out->moment.seconds, &out->moment.seconds);
}

// strptime() lacks %f, and must see %I and %p in one call. So the fraction is cut from the text and the
// format.
static bool cut_fraction(char *text, char *format, char *fraction, int64_t *picos) {
    *fraction = 0;
    char *digits = strptime(text, format, &(struct tm){.tm_mday = 1});
    TRY(digits);
    Scanner in = scanner_of(text_of(digits));
    TRY(scan_fraction(&in, picos));
    *digits = *fraction = ' ';
    memmove(digits + 1, in.at, strlen(in.at) + 1);
    fraction[1] = ' ';
    return true;
}

static bool scan_by_format(Text text, const char *format, TypeKind kind, SpelledMoment *out) {
    TRY(format && text.size <= MAX_MOMENT_BYTES && strlen(format) <= MAX_MOMENT_BYTES &&
        !memchr(text.data, 0, text.size));
    char copy[MAX_MOMENT_BYTES + 1] = "", pattern[MAX_MOMENT_BYTES + 1] = "", year_text[16];
    memcpy(copy, text.data, text.size);
    char *fraction = strstr(memcpy(pattern, format, strlen(format) + 1), "%f");
    struct tm parts = {.tm_year = 70, .tm_mday = 1};
    *out = (SpelledMoment){.kind = kind};
    TRY(!fraction || cut_fraction(copy, pattern, fraction, &out->moment.picos));
    const char *end = strptime(copy, pattern, &parts);
    int32_t year = parts.tm_year + 1900, month = parts.tm_mon + 1;
    TRY(end && !*end && civil_is_valid(year, month, parts.tm_mday) && parts.tm_sec < 60);
    // %Y would take 24 for the year 0024.
    TRY(year >= 1000 || (snprintf(year_text, sizeof year_text, "%04d", year) > 0 && strstr(copy, year_text)));
    int64_t clock = parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec;
    out->moment.seconds =
        days_from_civil(year, month, parts.tm_mday) * SECONDS_PER_DAY + clock - parts.tm_gmtoff;
    out->kind = strstr(format, "%z") ? TYPE_TIMESTAMP_TZ : clock || fraction ? TYPE_TIMESTAMP : kind;
    return zone_from_offset(parts.tm_gmtoff / 60, &out->moment.zone);
}

// The order that a format given by the user implies for the values that it does not match.
static DateOrder order_of_formats(const Spelling *spelling, DateOrder otherwise) {
    const char *format = spelling->date_format ? spelling->date_format : spelling->timestamp_format;
    return !format                         ? otherwise
           : strncmp(format, "%m", 2) == 0 ? MONTH_FIRST
           : strncmp(format, "%d", 2) == 0 ? DAY_FIRST
                                           : otherwise;
}

bool moment_scan(Text text, const Spelling *spelling, DateOrder order, SpelledMoment *out) {
    if (scan_by_format(text, spelling->date_format, TYPE_DATE, out) ||
        scan_by_format(text, spelling->timestamp_format, TYPE_TIMESTAMP, out))
        return true;
    TRY(scan_usual(text, spelling->is_declared, order_of_formats(spelling, order), out));
    out->needs_order &= order_of_formats(spelling, ORDER_IN_DOUBT) == ORDER_IN_DOUBT;
    return true;
}

// function/text/quantities.c: counts, durations and sizes as people write them.
#include "function/text/common.h"
#include "type/number_text.h"

#include <math.h>

static bool append_number(StrWriter *out, int128 unscaled, int32_t scale) {
    char text[NUMBER_TEXT_BYTES];
    return writer_append(out, (Text){text, print_decimal(text, unscaled, scale)});
}

// As Java casts it.
static int64_t saturate(double number) {
    return isnan(number) ? 0 : fabs(number) < 0x1p63 ? (int64_t)number : number < 0 ? INT64_MIN : INT64_MAX;
}

// Three digits; but Trino gives any negative number two decimal places.
static bool format_count(Call *call UNUSED, StrWriter *out, int64_t count) {
    static const char *const units[] = {"", "K", "M", "B", "T", "Q"};
    double number = (double)count;
    size_t unit = 0;
    for (; fabs(number) >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        number /= 1000;
    int32_t scale = number < 10 ? 2 : number < 100;
    int64_t unscaled = llroundl((long double)number * float_powers_of_ten[scale]); // the product is exact
    for (; scale > 0 && unscaled % 10 == 0; scale--)
        unscaled /= 10;
    return append_number(out, unscaled, scale) && writer_append(out, text_of(units[unit]));
}
SCALAR_LOOP_1(format_count, text, i64)

static bool format_amount(Call *call, StrWriter *out, double amount) {
    return format_count(call, out, saturate(amount));
}
SCALAR_LOOP_1(format_amount, text, f64)

static bool human_readable_seconds(Call *call, StrWriter *out, double amount) {
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {{" week", 604800}, {" day", 86400}, {" hour", 3600}, {" minute", 60}, {" second", 1}};
    if (!isfinite(amount))
        return fail_argument(call, "A number of seconds must be finite");
    int64_t rest = saturate(round(fabs(amount)));
    for (size_t i = 0; i < COUNT_OF(units); rest %= units[i++].seconds) {
        int64_t count = rest / units[i].seconds;
        if (count > 0)
            TRY(writer_append(out, text_of(out->size ? ", " : "")) && append_number(out, count, 0) &&
                writer_append(out, text_of(units[i].name)) &&
                writer_append(out, text_of(count > 1 ? "s" : "")));
    }
    return out->size > 0 || writer_append(out, text_of("0 seconds"));
}
SCALAR_LOOP_1(human_readable_seconds, text, f64)

static Text scan_all_digits(Scanner *in) {
    const char *start = in->at;
    while (ascii_is_digit(scan_peek(in)))
        in->at++;
    return (Text){start, (size_t)(in->at - start)};
}

static bool is_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

static void skip_spaces(Scanner *in) {
    while (is_space(scan_peek(in)))
        in->at++;
}

static bool scan_duration(Scanner *in, double *millis) {
    static const struct {
        const char *name;
        double millis;
    } units[] = {{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {"d", 864e5}};
    skip_spaces(in);
    const char *start = in->at;
    TRY(scan_all_digits(in).size && (!scan_char(in, '.') || scan_all_digits(in).size));
    TRY(parse_float((Text){start, (size_t)(in->at - start)}, LAYOUT_F64, millis));
    skip_spaces(in);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (scan_text(in, text_of(units[i].name))) {
            *millis = floor(*millis * units[i].millis + 0.5);
            skip_spaces(in);
            return scan_done(in);
        }
    }
    return false;
}

static bool parse_duration(Call *call, int64_t *out, Text text) {
    Scanner in = scanner_of(text);
    double millis;
    if (!scan_duration(&in, &millis))
        return fail_argument(call, "Not a number followed by ns, us, ms, s, m, h or d: '%.*s'", QUOTED(text));
    *out = saturate(millis);
    return millis < 0x1p63 || fail_argument(call, "The duration is too long: '%.*s'", QUOTED(text));
}
SCALAR_LOOP_1(parse_duration, i64, text)

static bool parse_data_size(Call *call, int128 *out, Text text) {
    Scanner in = scanner_of(text);
    Text whole = scan_all_digits(&in), fraction = scan_char(&in, '.') ? scan_all_digits(&in) : text_of("");
    int128 unit = 1;
    for (int power = 1; power <= 8 && unit == 1; power++)
        unit <<= scan_char(&in, "kMGTPEZY"[power - 1]) ? 10 * power : 0;
    if (whole.size + fraction.size == 0 || !scan_char(&in, 'B') || !scan_done(&in))
        return fail_argument(call, "Invalid data size: '%.*s'", QUOTED(text));
    int128 part =
        0; // of a unit, in whole bytes: long multiplication from the last digit, keeping only the carry
    for (size_t at = fraction.size; at-- > 0;)
        part = (part + (fraction.data[at] - '0') * unit) / 10;
    *out = 0;
    return ((whole.size == 0 || parse_decimal(whole, call->function->result, out)) &&
            !__builtin_mul_overflow(*out, unit, out) && !__builtin_add_overflow(*out, part, out) &&
            decimal_fits(*out, DECIMAL_MAX_PRECISION)) ||
           fail_with(call->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "The data size is too large: '%.*s'",
                     QUOTED(text));
}
SCALAR_LOOP_1(parse_data_size, i128, text)

const ScalarDef quantity_functions[] = {
    {"format_number(bigint) -> varchar", format_count_loop,
     .about = "A number's whole part in short form, such as '1.23M'."},
    {"format_number(double) -> varchar", format_amount_loop},
    {"human_readable_seconds(double) -> varchar", human_readable_seconds_loop, CAN_FAIL,
     .about = "A number of seconds in words, such as '1 minute, 36 seconds'."},
    {"parse_duration(varchar(x)) -> interval day to second", parse_duration_loop, CAN_FAIL,
     .about = "Reads a number with one of the units ns, us, ms, s, m, h and d."},
    {"parse_data_size(varchar(x)) -> decimal(38,0)", parse_data_size_loop, CAN_FAIL,
     .about = "The bytes in a size such as '2.5MB', where each unit is 1024 of the one before."},
    {"parse_presto_data_size(varchar(x)) -> decimal(38,0)", parse_data_size_loop, CAN_FAIL,
     .about = "The same as parse_data_size."},
    {0},
};

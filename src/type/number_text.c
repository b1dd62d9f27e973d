// type/number_text.c: numbers to and from their text.
#include "type/number_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

char *print_digits(char *out, uint64_t number, uint32_t least) {
    enum { EIGHT_DIGITS = 100000000 };
    if (number < EIGHT_DIGITS && least <= 8)
        return print_few_digits(out, (uint32_t)number, least);
    uint64_t rest = number / EIGHT_DIGITS;
    out = rest < EIGHT_DIGITS && least <= 16 ? print_few_digits(out, (uint32_t)rest, MAX(least, 9) - 8)
                                             : print_digits(out, rest, MAX(least, 9) - 8);
    return store_digits(out, spread_digits((uint32_t)(number % EIGHT_DIGITS)), 0);
}

static ALWAYS_INLINE char *print_long_digits(char *out, uint128 number, uint32_t least) {
    enum { WORD_DIGITS = 19 };
    if (number < 100000000 && least <= 8)
        return print_few_digits(out, (uint32_t)number, least);
    if (!(number >> 64))
        return print_digits(out, (uint64_t)number, least);
    uint64_t unit = (uint64_t)powers_of_ten[WORD_DIGITS], high = (uint64_t)(number / unit);
    out = print_digits(out, high, MAX(least, WORD_DIGITS + 1) - WORD_DIGITS);
    return print_digits(out, (uint64_t)number - high * unit, WORD_DIGITS);
}

size_t print_decimal(char *out, int128 unscaled, int32_t scale) {
    if (unscaled == (int64_t)unscaled && scale <= MOST_SMALL_SCALE)
        return (size_t)((scale ? print_small_decimal(out, (int64_t)unscaled, (uint32_t)scale)
                               : print_integer(out, (int64_t)unscaled, 1)) -
                        out);
    uint128 magnitude = magnitude_of(unscaled), unit = (uint128)powers_of_ten[scale];
    uint128 whole = scale == 0                 ? magnitude
                    : (magnitude | unit) >> 64 ? magnitude / unit
                                               : (uint64_t)magnitude / (uint64_t)unit;
    *out = '-';
    char *at = print_long_digits(out + (unscaled < 0), whole, 1);
    if (scale > 0) {
        *at = '.';
        at = print_long_digits(at + 1, magnitude - whole * unit, (uint32_t)scale);
    }
    return (size_t)(at - out);
}

static int32_t digit_count(uint64_t digits) {
    int32_t count = (int32_t)(bit_width(digits) * 1233 >> 12); // log10(2) in 12 bits
    return count + (digits >= powers_of_ten[count]);
}

static size_t print_word(char *out, const char *word) {
    return (size_t)((char *)mempcpy(out, word, strlen(word)) - out);
}

static size_t print_non_finite(char *out, double number) {
    return print_word(out, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
}

// With a digit on each side of the point.
static size_t print_plain(char *out, bool negative, Digits number) {
    int32_t scale = MAX(-number.exponent, 1);
    int128 unscaled = number.digits * powers_of_ten[number.exponent + scale];
    return print_decimal(out, negative ? -unscaled : unscaled, scale);
}

static size_t print_scientific(char *out, bool negative, Digits number) {
    int32_t fraction = digit_count(number.digits) - 1;
    size_t size = print_plain(out, negative, (Digits){number.digits, -fraction});
    out[size++] = 'E';
    return (size_t)(print_integer(out + size, number.exponent + fraction, 1) - out);
}

size_t print_float(char *out, double number, Layout layout) {
    if (!isfinite(number))
        return print_non_finite(out, number);
    if (number == 0)
        return print_word(out, signbit(number) ? "-0.0" : "0.0");
    bool plain = fabs(number) >= 1e-3 && fabs(number) < 1e7;
    return (plain ? print_plain : print_scientific)(out, number < 0, shortest_digits(number, layout));
}

// Trino reads a real's shortest digits as a double and rounds that, so the double settles a tie.
static Digits round_to_seven_digits(Digits number) {
    int32_t extra = digit_count(number.digits) - 7;
    if (extra <= 0)
        return number;
    bool down = false;
    if (extra == 1 && number.digits % 10 == 5) {
        char exact[NUMBER_TEXT_BYTES];
        snprintf(exact, sizeof exact, "%.30e", nearest_float(number.digits, number.exponent, LAYOUT_F64));
        down = exact[8] == '4';
    }
    number = (Digits){(uint64_t)divide_rounded(number.digits - down, powers_of_ten[extra]),
                      number.exponent + extra};
    for (; number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

size_t print_float_scientific(char *out, double number, Layout layout) {
    if (!isfinite(number))
        return print_non_finite(out, number);
    if (number == 0)
        return print_word(out, signbit(number) ? "-0E0" : "0E0");
    Digits digits = shortest_digits(number, layout);
    return print_scientific(out, number < 0, layout == LAYOUT_F32 ? round_to_seven_digits(digits) : digits);
}

static bool take_sign(Text *text) {
    bool negative = text->size && text->data[0] == '-';
    if (negative || (text->size && text->data[0] == '+'))
        *text = (Text){text->data + 1, text->size - 1};
    return negative;
}

// Appends the digits from `at` on to `*number`, but none past the 18th byte, so that it needs no check. Gives
// where they end.
static ALWAYS_INLINE size_t take_digits(Text text, size_t at, uint64_t *number) {
    for (uint8_t digit; at < MIN(text.size, 18) && (digit = (uint8_t)(text.data[at] - '0')) < 10; at++)
        *number = *number * 10 + digit;
    return at;
}

bool parse_integer(Text text, int64_t radix, int64_t *out) {
    bool negative = take_sign(&text);
    uint64_t magnitude = 0;
    for (size_t i = radix == 10 ? take_digits(text, 0, &magnitude) : 0; i < text.size; i++) {
        uint8_t digit = (uint8_t)(text.data[i] - '0'), letter = (uint8_t)((text.data[i] | ' ') - 'a');
        int64_t value = digit < 10 ? digit : letter + 10;
        if (value >= radix || __builtin_mul_overflow(magnitude, (uint64_t)radix, &magnitude) ||
            __builtin_add_overflow(magnitude, (uint64_t)value, &magnitude))
            return false;
    }
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return text.size > 0 && magnitude <= (uint64_t)INT64_MAX + negative;
}

// digits * 10^exponent, and the first digit that did not fit in 38, or -1.
typedef struct Scanned {
    int128 digits;
    int64_t exponent;
    int32_t dropped;
} Scanned;

// Digits with perhaps a point and an exponent, and no sign.
static ALWAYS_INLINE bool scan_number(Text text, Scanned *out) {
    uint64_t first_digits = 0;
    size_t whole = take_digits(text, 0, &first_digits);
    bool after_point = whole < text.size && text.data[whole] == '.';
    size_t at = after_point ? take_digits(text, whole + 1, &first_digits) : whole;
    Scanned number = {first_digits, -(int64_t)(at - whole - after_point), -1};
    for (; at < text.size; at++) {
        uint8_t digit = (uint8_t)(text.data[at] - '0');
        if (digit < 10 && number.digits < powers_of_ten[DECIMAL_MAX_PRECISION - 1]) {
            number.digits = number.digits * 10 + digit;
            number.exponent -= after_point;
        } else if (digit < 10) {
            number.dropped = number.dropped < 0 ? digit : number.dropped;
            number.exponent += !after_point;
        } else if (text.data[at] == '.' && !after_point) {
            after_point = true;
        } else {
            break;
        }
    }
    TRY(at > after_point);
    if (at < text.size) {
        Text rest = {text.data + at + 1, text.size - at - 1};
        bool negative = take_sign(&rest);
        TRY((text.data[at] | ' ') == 'e' && rest.size > 0);
        int64_t exponent = 0;
        for (size_t i = 0; i < rest.size; i++) {
            TRY(rest.data[i] >= '0' && rest.data[i] <= '9');
            exponent = MIN(exponent * 10 + rest.data[i] - '0', INT64_C(1) << 40);
        }
        number.exponent += negative ? -exponent : exponent;
    }
    *out = number;
    return true;
}

bool parse_decimal(Text text, const Type *type, int128 *out) {
    bool negative = take_sign(&text);
    Scanned number;
    TRY(scan_number(text, &number));
    int64_t shift = number.exponent + type->scale;
    TRY(decimal_rescale(number.digits + (shift == 0 && number.dropped >= 5), shift, out));
    *out = negative ? -*out : *out;
    return decimal_fits(*out, type->precision);
}

static double read_terminated(const char *text, Layout layout, char **end) {
    return layout == LAYOUT_F32 ? strtof(text, end) : strtod(text, end);
}

// Whether the digits and the power of ten are both exact as floats, so that one operation rounds correctly.
static bool is_simple_float(int128 digits, int64_t exponent, Layout layout) {
    return layout == LAYOUT_F32
               ? magnitude_of(digits) <= 1 << 24 && llabs(exponent) <= 10
               : magnitude_of(digits) <= 1ull << 53 && llabs(exponent) <= EXACT_DOUBLE_POWERS;
}

double nearest_float(int128 digits, int32_t exponent, Layout layout) {
    if (is_simple_float(digits, exponent, layout)) {
        double whole = (double)(int64_t)digits, power = float_powers_of_ten[abs(exponent)];
        double number = exponent < 0 ? whole / power : whole * power;
        return layout == LAYOUT_F32 ? (float)number : number;
    }
    char text[2 * NUMBER_TEXT_BYTES];
    size_t size = print_decimal(text, digits, 0);
    text[size++] = 'e';
    *print_integer(text + size, exponent, 1) = '\0';
    return read_terminated(text, layout, NULL);
}

// What Java's parseDouble() takes: also blanks around it, a suffix of `d` or `f`, and hexadecimal.
bool parse_float(Text text, Layout layout, double *out) {
    while (text.size && (uint8_t)text.data[0] <= ' ')
        text = (Text){text.data + 1, text.size - 1};
    while (text.size && (uint8_t)text.data[text.size - 1] <= ' ')
        text.size--;
    double sign = take_sign(&text) ? -1 : 1;
    if (text_equal(text, text_of("NaN")) || text_equal(text, text_of("Infinity"))) {
        *out = text.data[0] == 'N' ? NAN : sign * INFINITY;
        return true;
    }
    if (text.size && memchr("dDfF", text.data[text.size - 1], 4))
        text.size--;
    Scanned number;
    if (!scan_number(text, &number)) {
        TRY(text.size > 2 && text.data[0] == '0' && (text.data[1] | ' ') == 'x');
        TRY(memchr(text.data, 'p', text.size) || memchr(text.data, 'P', text.size));
    } else if (is_simple_float(number.digits, number.exponent, layout)) {
        *out = sign * nearest_float(number.digits, (int32_t)number.exponent, layout);
        return true;
    }
    char *copy = strndup(text.data, text.size), *end;
    TRY(copy);
    *out = sign * read_terminated(copy, layout, &end);
    bool read_all = (size_t)(end - copy) == text.size;
    free(copy);
    return read_all;
}

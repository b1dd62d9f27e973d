// function/format/numbers.c: format()'s conversions of numbers. Unlike C, Java rounds a double's shortest
// digits, halves up, and goes on with zeros after them.
#include "function/format/format.h"
#include "type/number_text.h"

#include <math.h>
#include <stdio.h>

// The magnitude 0.d1d2... * 10^point. Digits before and after those that are held are zeros.
typedef struct Decimal {
    char digits[NUMBER_TEXT_BYTES];
    int64_t count, point;
} Decimal;

static Decimal decimal_of(uint128 unscaled, int32_t exponent) {
    Decimal number;
    number.count = (int64_t)print_decimal(number.digits, (int128)unscaled, 0);
    number.point = number.count + exponent;
    return number;
}

static void round_to_digits(Decimal *number, int64_t count) {
    if (count >= number->count)
        return;
    bool up = count >= 0 && number->digits[count] >= '5';
    number->count = MAX(count, 0);
    while (up && number->count > 0 && number->digits[number->count - 1] == '9')
        number->count--;
    if (up && number->count == 0)
        *number = (Decimal){"1", 1, number->point + 1};
    else if (up)
        number->digits[number->count - 1]++;
}

static bool append_digits(StrWriter *out, const Decimal *number, int64_t first, int64_t count) {
    char *room = writer_reserve(out, (size_t)count);
    TRY(room);
    memset(room, '0', (size_t)count);
    for (int64_t i = MAX(first, 0); i < MIN(first + count, number->count); i++)
        room[i - first] = number->digits[i];
    out->size += (size_t)count;
    return true;
}

static bool append_plain(StrWriter *out, const Decimal *number, int64_t places, uint32_t flags) {
    for (int64_t left = MAX(number->point, 1), group; left > 0; left -= group) {
        group = flags & FLAG_GROUPS ? (left - 1) % 3 + 1 : left;
        TRY(append_digits(out, number, number->point - left, group) &&
            (group == left || writer_append(out, text_of(","))));
    }
    return (places == 0 && !(flags & FLAG_ALTERNATE)) ||
           (writer_append(out, text_of(".")) && append_digits(out, number, number->point, places));
}

static bool append_scientific(StrWriter *out, Decimal number, int64_t places, uint32_t flags) {
    char exponent[NUMBER_TEXT_BYTES];
    snprintf(exponent, sizeof exponent, "e%+03" PRId64, number.point - 1);
    number.point = 1;
    return append_plain(out, &number, places, flags) && writer_append(out, text_of(exponent));
}

static bool append_decimal(StrWriter *out, const Specifier *specifier, Decimal number) {
    int64_t precision = specifier->precision < 0 ? 6 : specifier->precision;
    if (specifier->conversion == 'f') {
        round_to_digits(&number, number.point + precision);
        return append_plain(out, &number, precision, specifier->flags);
    }
    int64_t digits = specifier->conversion == 'e' ? precision + 1 : MAX(precision, 1);
    round_to_digits(&number, digits);
    int64_t least_point = number.digits[0] == '0' ? 1 : -3; // a decimal zero shows its scale as an exponent
    bool is_plain = specifier->conversion == 'g' && number.point >= least_point && number.point <= digits;
    return is_plain ? append_plain(out, &number, digits - number.point, specifier->flags)
                    : append_scientific(out, number, digits - 1, specifier->flags);
}

// Without the "0x". A precision rounds halves to even, and gives even the least numbers a leading 1.
static bool append_hexadecimal(StrWriter *out, double magnitude, int64_t precision) {
    enum { PLACES = 13, LEAST_EXPONENT = -1022 };
    int places = precision < 0 || precision > PLACES ? PLACES : MAX((int)precision, 1);
    int exponent = magnitude == 0 ? 0 : ilogb(magnitude);
    exponent = places == PLACES ? MAX(exponent, LEAST_EXPONENT) : exponent;
    uint64_t bits = (uint64_t)nearbyint(scalbn(magnitude, 4 * places - exponent));
    if (bits >> 4 * places > 1) {
        bits >>= 1;
        exponent++;
    }
    for (; precision < 0 && places > 1 && bits % 16 == 0; places--)
        bits /= 16;
    char text[NUMBER_TEXT_BYTES];
    snprintf(text, sizeof text, "%d.%0*" PRIx64, (int)(bits >> 4 * places), places,
             bits & ~(UINT64_MAX << 4 * places));
    TRY(writer_append(out, text_of(text)) && writer_insert(out, out->size, precision - places, '0'));
    snprintf(text, sizeof text, "p%d", exponent);
    return writer_append(out, text_of(text));
}

// Where a number and its digits begin in the row.
typedef struct Opening {
    size_t start, digits;
    bool has_bracket;
} Opening;

static bool open_number(StrWriter *out, uint32_t flags, bool is_negative, const char *prefix,
                        Opening *opening) {
    *opening = (Opening){out->size, .has_bracket = is_negative && (flags & FLAG_BRACKETS)};
    const char *sign = opening->has_bracket ? "("
                       : is_negative        ? "-"
                       : flags & FLAG_PLUS  ? "+"
                       : flags & FLAG_SPACE ? " "
                                            : "";
    TRY(writer_append(out, text_of(sign)) && writer_append(out, text_of(prefix)));
    opening->digits = out->size;
    return true;
}

static bool close_number(StrWriter *out, Opening opening, int64_t zeros_width) {
    return (!opening.has_bracket || writer_append(out, text_of(")"))) &&
           writer_insert(out, opening.digits, zeros_width - (int64_t)(out->size - opening.start), '0');
}

static int64_t zeros_width(const Specifier *specifier) {
    return specifier->flags & FLAG_ZEROS ? specifier->width : 0;
}

bool format_integer(StrWriter *out, const Specifier *specifier, int64_t value) {
    Opening opening;
    if (specifier->conversion == 'd') {
        Decimal number = decimal_of(magnitude_of(value), 0);
        TRY(open_number(out, specifier->flags, value < 0, "", &opening) &&
            append_plain(out, &number, 0, specifier->flags));
    } else {
        bool is_octal = specifier->conversion == 'o';
        const char *prefix = !(specifier->flags & FLAG_ALTERNATE) ? "" : is_octal ? "0" : "0x";
        char digits[NUMBER_TEXT_BYTES];
        snprintf(digits, sizeof digits, is_octal ? "%" PRIo64 : "%" PRIx64, (uint64_t)value);
        TRY(open_number(out, 0, false, prefix, &opening) && writer_append(out, text_of(digits)));
    }
    return close_number(out, opening, zeros_width(specifier));
}

bool format_fraction(StrWriter *out, const Specifier *specifier, const Type *type, Value value) {
    Opening opening;
    uint32_t flags = specifier->flags;
    if (type->kind == TYPE_DECIMAL) {
        TRY(open_number(out, flags, value.integer < 0, "", &opening) &&
            append_decimal(out, specifier, decimal_of(magnitude_of(value.integer), -type->scale)));
    } else if (isnan(value.number)) {
        return writer_append(out, text_of("NaN"));
    } else if (isinf(value.number)) {
        return open_number(out, flags, value.number < 0, "Infinity", &opening) &&
               close_number(out, opening, 0);
    } else if (specifier->conversion == 'a') {
        TRY(open_number(out, flags, signbit(value.number), "0x", &opening) &&
            append_hexadecimal(out, fabs(value.number), specifier->precision));
    } else {
        Digits shortest = shortest_digits(value.number, LAYOUT_F64);
        TRY(open_number(out, flags, signbit(value.number), "", &opening) &&
            append_decimal(out, specifier, decimal_of(shortest.digits, shortest.exponent)));
    }
    return close_number(out, opening, zeros_width(specifier));
}

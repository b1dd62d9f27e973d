// format/text/number.c: numbers with either decimal separator, and perhaps in groups of thousands.
#include "format/text/spelling.h"
#include "type/number_text.h"

#include <float.h>
#include <math.h>

enum { MAX_EXPONENT_DIGITS = 4, MAX_NUMBER_BYTES = 1000, LONG_DOUBLE_POWERS = 27 };

static int32_t scan_run(Scanner *in, SpelledNumber *number, bool is_fraction) {
    const char *start = in->at;
    for (; ascii_is_digit(scan_peek(in)); in->at++) {
        bool fits = number->digits < (uint128)powers_of_ten[DECIMAL_MAX_PRECISION - 1];
        number->digits = fits ? number->digits * 10 + (uint32_t)(*in->at - '0') : number->digits;
        number->exponent += !fits - is_fraction;
        number->is_cut |= !fits;
        number->whole_digits += !is_fraction && number->digits;
    }
    return (int32_t)(in->at - start);
}

// Not a plain space, which more often parts a telephone number.
static bool scan_group_mark(Scanner *in, char point) {
    return scan_char(in, point == '.' ? ',' : '.') || scan_char(in, '\'') ||
           scan_text(in, text_of("\u00A0")) || scan_text(in, text_of("\u202F"));
}

bool number_scan(Text text, char point, SpelledNumber *out) {
    TRY(text.size <= MAX_NUMBER_BYTES);
    Scanner in = scanner_of(text);
    *out = (SpelledNumber){.is_padded = scan_char(&in, '+')};
    out->is_negative = !out->is_padded && (scan_char(&in, '-') || scan_text(&in, text_of("\u2212")));
    bool starts_with_zero = scan_peek(&in) == '0';
    int32_t count = scan_run(&in, out, false);
    out->is_padded |= starts_with_zero && count > 1;
    while (!scan_done(&in) && count >= 1 && count <= 3 && !starts_with_zero && scan_group_mark(&in, point)) {
        TRY(scan_run(&in, out, false) == 3);
        out->is_grouped = true;
    }
    if ((out->has_point = scan_char(&in, point)))
        count = scan_run(&in, out, true);
    TRY(count > 0);
    if ((out->has_exponent = scan_char(&in, 'e') || scan_char(&in, 'E'))) {
        int64_t sign = scan_sign(&in), exponent;
        TRY(scan_digits(&in, 1, MAX_EXPONENT_DIGITS, &exponent));
        out->exponent += (int32_t)(sign * exponent);
    }
    return scan_done(&in);
}

bool number_scan_special(Text text, double *out) {
    Scanner in = scanner_of(text);
    int sign = scan_sign(&in);
    *out = text_is_word(text, "nan") ? NAN : sign * (double)INFINITY;
    return isnan(*out) || ((scan_word(&in, "infinity") || scan_word(&in, "inf")) && scan_done(&in));
}

static long double long_power_of_ten(int32_t exponent) {
    enum { HALF = 14 };
    return exponent > LONG_DOUBLE_POWERS ? powl(10, exponent)
           : exponent < HALF             ? float_powers_of_ten[exponent]
                             : (long double)float_powers_of_ten[HALF] * float_powers_of_ten[exponent - HALF];
}

// A long double holds both operands, so its quotient is off by half of its last bit at most. If the doubles
// nearest to its two neighbours agree, that is the nearest to the exact value; it takes a tenth of strtod()'s
// time.
static double nearest_double(uint128 digits, int32_t exponent) {
    if (LDBL_MANT_DIG >= 64 && digits >> 53 && !(digits >> 64) && exponent <= 0 &&
        exponent >= -LONG_DOUBLE_POWERS) {
        long double quotient = (uint64_t)digits / long_power_of_ten(-exponent), error = quotient * 0x1p-63L;
        if ((double)(quotient - error) == (double)(quotient + error))
            return (double)quotient;
    }
    return nearest_float((int128)digits, exponent, LAYOUT_F64);
}

bool number_to_double(const SpelledNumber *number, double *out) {
    double magnitude = nearest_double(number->digits, number->exponent);
    *out = number->is_negative ? -magnitude : magnitude;
    TRY(isfinite(magnitude) && (magnitude != 0 || !number->digits));
    if (number->has_exponent || number->digits < (uint128)powers_of_ten[DBL_DIG])
        return true;
    uint128 digits = number->digits;
    int32_t exponent = number->exponent;
    for (; digits >= (uint128)powers_of_ten[DBL_DECIMAL_DIG]; digits /= 10, exponent++)
        TRY(digits % 10 == 0 && !number->is_cut);
    long double scaled =
        exponent < 0 ? magnitude * long_power_of_ten(-exponent) : magnitude / long_power_of_ten(exponent);
    return fabsl(scaled - (uint64_t)digits) < 0.9L;
}

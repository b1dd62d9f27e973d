// format/text/cells.c: numbers and dates are read eight digits at a time. What a loop here accepts,
// spelling_read() would read to the same value.
#include "format/text/cells.h"

#include "base/cpu.h"
#include "base/digits.h"
#include "type/decimal.h"

enum { MAX_PLAIN_DIGITS = 18 }; // one more still fits 64 bits without a sign
static const uint64_t small_powers[MAX_PLAIN_DIGITS + 1] = {1,
                                                            10,
                                                            100,
                                                            1000,
                                                            10000,
                                                            100000,
                                                            1000000,
                                                            10000000,
                                                            100000000,
                                                            1000000000,
                                                            10000000000,
                                                            100000000000,
                                                            1000000000000,
                                                            10000000000000,
                                                            100000000000000,
                                                            1000000000000000,
                                                            10000000000000000,
                                                            100000000000000000,
                                                            1000000000000000000};

// Appends up to 24 digits to `*value`, which may overflow, and gives how many.
static ALWAYS_INLINE uint32_t append_digits(const char *at, uint64_t *value) {
    uint32_t total = 0, count;
    do {
        uint64_t word = load_digits(at + total), others = non_digits(word);
        count = others ? (uint32_t)__builtin_ctzll(others) / 8 : 8;
        *value = *value * small_powers[count] + eight_digits(word << (32 - 4 * count) << (32 - 4 * count));
        total += count;
    } while (UNLIKELY(count == 8 && total < 24));
    return total;
}

typedef struct Plain {
    uint64_t digits;
    uint32_t whole, scale; // how many there are on each side of the point
    bool is_negative;
} Plain;

// -12 or 0.50, with no leading zeros. A `point` of -1 allows none.
static ALWAYS_INLINE bool scan_plain(const char *at, uint32_t size, int point, Plain *out) {
    const char *end = at + size;
    *out = (Plain){.is_negative = *at == '-'};
    at += out->is_negative;
    out->whole = append_digits(at, &out->digits);
    bool is_valid = (out->whole == 1) | ((out->whole > 1) & (*at != '0'));
    at += out->whole;
    if (point >= 0 && at < end && *at == point) {
        out->scale = append_digits(at + 1, &out->digits);
        at += out->scale + (out->scale > 0);
    }
    return is_valid & (at == end) & (out->whole + out->scale <= MAX_PLAIN_DIGITS + 1);
}

static ALWAYS_INLINE uint32_t pair_at(uint64_t pairs, int position) { return pairs >> 8 * position & 0xFF; }

// Eight bytes such as 24-02-29 or 23:59:59.
static ALWAYS_INLINE bool scan_triple(const char *at, char mark, uint32_t parts[3]) {
    uint64_t marks = 0x0000010000010000, word = load_digits(at) ^ marks * (uint8_t)(mark ^ '0');
    uint64_t pairs = word * 10 + (word >> 8);
    for (int i = 0; i < 3; i++)
        parts[i] = pair_at(pairs, 3 * i);
    return !(non_digits(word) | (word & marks * 0xFF));
}

static ALWAYS_INLINE bool scan_iso_date(const char *at, int64_t *days) {
    uint32_t parts[3], thousands = (uint8_t)(at[0] - '0'), hundreds = (uint8_t)(at[1] - '0');
    TRY(scan_triple(at + 2, '-', parts) & (thousands - 1 < 9) & (hundreds < 10) & (parts[1] - 1 < 12));
    uint32_t year = thousands * 1000 + hundreds * 100 + parts[0];
    TRY(parts[2] - 1 < 28 || parts[2] - 1 < (uint32_t)days_in_month(year, (int32_t)parts[1]));
    // days_from_civil() for positive years, without its divisions of signed 64-bit numbers
    uint32_t is_early = parts[1] <= 2, march_year = year - is_early, century = march_year / 100;
    *days = (int64_t)(march_year * 1461 / 4 - century + century / 4 +
                      (979 * (parts[1] + 12 * is_early) - 2919) / 32 + parts[2] - 1) -
            DAYS_FROM_YEAR_ZERO;
    return true;
}

static ALWAYS_INLINE bool scan_iso_timestamp(const char *at, uint32_t size, uint32_t precision,
                                             int64_t *micros) {
    enum { DATE_BYTES = 10, SECONDS_BYTES = 19 };
    uint32_t clock[3], digits = 0;
    uint64_t fraction = 0;
    int64_t days;
    TRY(size >= SECONDS_BYTES && scan_iso_date(at, &days) &&
        (at[DATE_BYTES] == ' ' || at[DATE_BYTES] == 'T') &&
        scan_triple(at + DATE_BYTES + 1, ':', clock) & (clock[0] < 24) & (clock[1] < 60) & (clock[2] < 60));
    if (size > SECONDS_BYTES) {
        digits = append_digits(at + SECONDS_BYTES + 1, &fraction);
        TRY(at[SECONDS_BYTES] == '.' && digits - 1 < precision && size == SECONDS_BYTES + 1 + digits);
    }
    *micros = days * MICROS_PER_DAY + (clock[0] * 3600 + clock[1] * 60 + clock[2]) * MICROS_PER_SECOND +
              (int64_t)(fraction * small_powers[TIMESTAMP_MICROS_PRECISION - digits]);
    return true;
}

typedef enum Form {
    FORM_NONE,
    FORM_BOOLEAN,
    FORM_INTEGER,
    FORM_DECIMAL,
    FORM_DOUBLE,
    FORM_DATE,
    FORM_TIMESTAMP,
    FORM_INSTANT,
    FORM_STRING
} Form;

typedef struct Target {
    void *values;
    int point;
    uint32_t scale;      // or the digits of a second
    uint64_t max_digits; // as an unscaled value
} Target;

static ALWAYS_INLINE bool read_cell(Form form, Target to, const char *at, uint32_t size, uint32_t i) {
    int64_t *integer = (int64_t *)to.values + i, number = 0;
    Plain plain;
    switch (form) {
    case FORM_NONE: return false;
    case FORM_BOOLEAN:
        ((uint8_t *)to.values)[i] = size == 4;
        return (size - 4 < 2) & (size == 4 ? memcmp(at, "true", 4) == 0 : memcmp(at, "false", 5) == 0);
    case FORM_INTEGER:
    case FORM_DECIMAL:
        TRY(scan_plain(at, size, form == FORM_INTEGER ? -1 : to.point, &plain));
        if (form == FORM_DECIMAL) {
            TRY((plain.scale <= to.scale) & (plain.whole + to.scale <= MAX_PLAIN_DIGITS));
            plain.digits *= small_powers[to.scale - plain.scale];
        }
        *integer = (int64_t)(plain.is_negative ? -plain.digits : plain.digits);
        return plain.digits <= to.max_digits;
    case FORM_DOUBLE:
        TRY(scan_plain(at, size, to.point, &plain));
        double *out = (double *)to.values + i;
        if (plain.digits >> 53)
            return number_to_double(
                &(SpelledNumber){plain.digits, -(int32_t)plain.scale, .is_negative = plain.is_negative}, out);
        *out =
            (double)(int64_t)plain.digits / float_powers_of_ten[plain.scale] * (plain.is_negative ? -1 : 1);
        return true;
    case FORM_DATE: return size == 10 && scan_iso_date(at, integer);
    case FORM_TIMESTAMP: return scan_iso_timestamp(at, size, to.scale, integer);
    case FORM_INSTANT:
        TRY(size > 3);
        size -= at[size - 1] == 'Z' ? 1 : memcmp(at + size - 3, "+00", 3) == 0 ? 3 : size;
        TRY(scan_iso_timestamp(at, size, to.scale, &number));
        ((int128 *)to.values)[i] = timestamp_tz_pack((int128)number * PICOS_PER_MICRO, ZONE_UTC);
        return true;
    case FORM_STRING: ((Str *)to.values)[i] = str_borrow_padded(at, size); return true;
    }
    UNREACHABLE();
}

static ALWAYS_INLINE uint32_t read_all(Form form, Target to, const Cells *cells, uint32_t *restrict left) {
    const char *text = cells->text;
    const Cell *items = cells->items;
    uint32_t left_count = 0;
    for (uint32_t i = 0, count = cells->count; i < count; i++)
        if (UNLIKELY(items[i].size >= CELL_ODD ||
                     !read_cell(form, to, text + items[i].start, items[i].size, i)))
            left[left_count++] = i;
    return left_count;
}

// Gives how many cells it has left.
KERNEL static uint32_t read_usual(Form form, Target to, const Cells *cells, uint32_t *left) {
    switch (form) {
    case FORM_NONE: return read_all(FORM_NONE, to, cells, left);
    case FORM_BOOLEAN: return read_all(FORM_BOOLEAN, to, cells, left);
    case FORM_INTEGER: return read_all(FORM_INTEGER, to, cells, left);
    case FORM_DECIMAL: return read_all(FORM_DECIMAL, to, cells, left);
    case FORM_DOUBLE: return read_all(FORM_DOUBLE, to, cells, left);
    case FORM_DATE: return read_all(FORM_DATE, to, cells, left);
    case FORM_TIMESTAMP: return read_all(FORM_TIMESTAMP, to, cells, left);
    case FORM_INSTANT: return read_all(FORM_INSTANT, to, cells, left);
    case FORM_STRING: return read_all(FORM_STRING, to, cells, left);
    }
    UNREACHABLE();
}

static Form form_of(const Type *type, const Spelling *spelling) {
    // A format such as %Y-%d-%m gives the same text another meaning.
    bool is_iso = !spelling->date_format && !spelling->timestamp_format;
    switch (type->kind) {
    case TYPE_BOOLEAN: return FORM_BOOLEAN;
    case TYPE_DECIMAL: return FORM_DECIMAL;
    case TYPE_DOUBLE: return FORM_DOUBLE;
    case TYPE_VARCHAR: return type->precision == UNBOUNDED_LENGTH ? FORM_STRING : FORM_NONE;
    case TYPE_DATE: return is_iso ? FORM_DATE : FORM_NONE;
    case TYPE_TIMESTAMP: return is_iso && type_holds_micros(type) ? FORM_TIMESTAMP : FORM_NONE;
    case TYPE_TIMESTAMP_TZ: return is_iso ? FORM_INSTANT : FORM_NONE;
    default: return type_is_integer(type) ? FORM_INTEGER : FORM_NONE;
    }
}

Vector *cells_load(const Cells *cells, Arena *arena, Error *err) {
    const Type *type = cells->type;
    Form form = form_of(type, cells->spelling);
    bool is_exact = type_is_exact(type), is_i64 = is_exact || form == FORM_DATE || form == FORM_TIMESTAMP;
    Vector *vector = vector_new(arena, type, is_i64 ? LAYOUT_I64 : type->layout, cells->count);
    Target target = {vector->values, cells->spelling->point ? cells->spelling->point : -1,
                     (uint32_t)(is_exact ? type->scale : MIN(type->precision, TIMESTAMP_MICROS_PRECISION)),
                     is_exact ? (uint64_t)MIN(type_max_value(type), INT64_MAX) : 0};
    uint32_t left[PAGE_ROWS], left_count = read_usual(form, target, cells, left);
    for (uint32_t i = 0; i < left_count; i++) {
        Value value = {.is_null = true};
        TRY(cells->items[left[i]].size == CELL_NULL || cells->read_odd(cells, left[i], arena, &value, err));
        if (is_i64 && vector->layout == LAYOUT_I64 && !value.is_null &&
            value.integer != (int64_t)value.integer)
            vector = (Vector *)vector_to_layout(arena, vector, LAYOUT_I128);
        vector_set(arena, vector, left[i], value);
    }
    if (!is_i64 || vector->layout != LAYOUT_I64)
        return vector;
    vector->bounds = vector_bounds(vector);
    vector->has_bounds = true;
    bool narrows =
        form != FORM_TIMESTAMP && layout_for_bounds(vector->bounds.min, vector->bounds.max) == LAYOUT_I32;
    return narrows || type->layout == LAYOUT_I32 ? (Vector *)vector_to_layout(arena, vector, LAYOUT_I32)
                                                 : vector;
}

// format/text/spelling.c: from one value's text to a type, the slow way that knows every form.
#include "format/text/spelling.h"

#include "base/base64.h"
#include "base/utf8.h"
#include "type/addresses.h"
#include "type/number_text.h"

bool spelling_reads(const Type *type) {
    return type->kind <= TYPE_TIMESTAMP_TZ || type->kind == TYPE_UUID || type->kind == TYPE_IPADDRESS;
}

static bool read_exact(const SpelledNumber *number, const Type *type, bool may_round, int128 *out) {
    int64_t shift = number->exponent + type->scale;
    int128 digits = (int128)number->digits, back;
    TRY(decimal_rescale(digits, shift, out));
    TRY(may_round || (!number->is_cut && decimal_rescale(*out, -shift, &back) && back == digits));
    *out = number->is_negative ? -*out : *out;
    return *out >= type_min_value(type) && *out <= type_max_value(type);
}

static bool read_number(const Spelling *spelling, const Type *type, Text text, Value *out) {
    SpelledNumber number;
    if (!number_scan(text, spelling->point == ',' ? ',' : '.', &number))
        return type_is_float(type) && number_scan_special(text, &out->number);
    TRY((!number.is_padded || spelling->is_declared) && (!number.is_grouped || spelling->has_groups) &&
        (!number.has_point || spelling->point));
    if (type->kind == TYPE_DOUBLE)
        return number_to_double(&number, &out->number) || spelling->is_declared;
    if (type->kind != TYPE_REAL)
        return read_exact(&number, type, spelling->is_declared && type->kind == TYPE_DECIMAL, &out->integer);
    out->number =
        (number.is_negative ? -1 : 1) * nearest_float((int128)number.digits, number.exponent, LAYOUT_F32);
    return true;
}

static bool read_moment(const Spelling *spelling, const Type *type, Text text, int128 *out) {
    SpelledMoment spelled;
    if (!moment_scan(text, spelling, spelling->order, &spelled) || type->kind == TYPE_TIME_TZ)
        return spelling->is_declared && datetime_parse(type, text, ZONE_UTC, out);
    TRY(!spelled.lacks_century && !(spelled.needs_order && spelling->order == ORDER_IN_DOUBT));
    TRY((spelled.kind == TYPE_TIME) == (type->kind == TYPE_TIME));
    Moment moment = spelled.moment;
    if (type->kind == TYPE_DATE)
        TRY(spelled.kind != TYPE_TIMESTAMP_TZ && moment.seconds % SECONDS_PER_DAY == 0 && !moment.picos);
    else if (!spelling->is_declared)
        TRY((spelled.kind == TYPE_TIMESTAMP_TZ) == type_is_zoned(type) &&
            moment.picos % (int64_t)powers_of_ten[TIME_MAX_PRECISION - type->precision] == 0);
    moment.zone = type_is_zoned(type) ? moment.zone : ZONE_UTC;
    return moment_to_value(type, moment, out);
}

// Hive drops an integer's fraction, and reads everything else as a cast does.
static bool read_as_hive(const Type *type, Text text, Value *out) {
    SpelledNumber number;
    if (type_is_float(type))
        return parse_float(text, type->layout, &out->number);
    if (type->kind == TYPE_DECIMAL)
        return parse_decimal(text, type, &out->integer);
    if (type->kind == TYPE_DATE && text.size > 10 && text.data[10] == ' ')
        text.size = 10;
    SpelledMoment iso;
    if (type->kind == TYPE_TIMESTAMP && text.size > 10 && text.data[10] == 'T')
        return moment_scan(text, &(Spelling){0}, DAY_FIRST, &iso) &&
               moment_to_value(type, iso.moment, &out->integer);
    if (!type_is_integer(type))
        return datetime_parse(type, text, ZONE_UTC, &out->integer);
    text.size -= text.size > 1 && text.data[text.size - 1] == '.';
    TRY(number_scan(text, '.', &number) && !number.is_grouped && !number.has_exponent);
    for (; number.exponent < 0; number.exponent++)
        number.digits /= 10;
    return read_exact(&number, type, false, &out->integer);
}

static bool read_string(const Spelling *spelling, const Type *type, Text text, Text *out) {
    *out = spelling->is_hive ? utf8_prefix(text, (size_t)type->precision) : text;
    *out = type->kind == TYPE_CHAR ? text_without_padding(*out) : *out;
    return out->size <= (size_t)type->precision || utf8_length(*out) <= (size_t)type->precision;
}

static bool read_value(const Spelling *spelling, const Type *type, Text text, Value *out) {
    switch (type->kind) {
    case TYPE_UNKNOWN: return false;
    case TYPE_VARCHAR:
    case TYPE_CHAR: return read_string(spelling, type, text, &out->text);
    case TYPE_UUID: return uuid_parse(text, &out->integer);
    case TYPE_IPADDRESS: return ipaddress_parse(text, &out->integer);
    case TYPE_BOOLEAN:
        if (boolean_scan(text, &out->integer))
            return true;
        out->integer = text_is_word(text, "t") || text_is_word(text, "1") || text_is_word(text, "yes");
        return spelling->is_declared && !spelling->is_hive &&
               (out->integer || text_is_word(text, "f") || text_is_word(text, "0") ||
                text_is_word(text, "no"));
    default:
        return spelling->is_hive       ? read_as_hive(type, text, out)
               : type_is_numeric(type) ? read_number(spelling, type, text, out)
                                       : read_moment(spelling, type, text, &out->integer);
    }
}

bool spelling_fail(const Spelling *spelling, const Type *type, Text text, Error *err) {
    SpelledNumber number;
    SpelledMoment moment;
    if (type_is_numeric(type) && !spelling->point &&
        (number_scan(text, '.', &number) || number_scan(text, ',', &number)) &&
        (number.has_point || number.is_grouped))
        return fail_with(
            err, ERR_HIVE_BAD_DATA,
            "'%.*s' is ambiguous. Set decimal_separator to '.' or ',', or name the column's type in "
            "types",
            SHOWN(text));
    bool has_date =
        type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_TZ;
    if (has_date && moment_scan(text, spelling, DAY_FIRST, &moment) && moment.lacks_century)
        return fail_with(
            err, ERR_HIVE_BAD_DATA,
            "'%.*s' has a year of two digits. Set %s, where %%y is from 1969 to 2068, or name the "
            "type varchar in types",
            SHOWN(text),
            moment.kind == TYPE_DATE ? "date_format, such as '%m/%d/%y'"
                                     : "timestamp_format, such as '%m/%d/%y %H:%M'");
    if (has_date && spelling->order == ORDER_IN_DOUBT &&
        (moment_scan(text, spelling, DAY_FIRST, &moment) ||
         moment_scan(text, spelling, MONTH_FIRST, &moment)) &&
        moment.needs_order)
        return fail_with(err, ERR_HIVE_BAD_DATA,
                         "nothing tells whether dates such as '%.*s' start with the day or the month. Set "
                         "date_format to '%%d/%%m/%%Y' or '%%m/%%d/%%Y'",
                         SHOWN(text));
    return fail_with(err, ERR_HIVE_BAD_DATA, "'%.*s' does not fit %s%s", SHOWN(text), type->name,
                     spelling->is_declared
                         ? ""
                         : ", which a sample suggested. Set sample_size => 'all', or name the type in types");
}

bool spelling_read(const Spelling *spelling, const Type *type, Text text, Arena *arena, Value *out,
                   Error *err) {
    *out = (Value){0};
    if (type->kind != TYPE_VARBINARY)
        return read_value(spelling, type, text, out) || spelling_fail(spelling, type, text, err);
    char *bytes = arena_try_alloc(arena, text.size, err);
    TRY(bytes);
    const char *end = base64_decode(bytes, text, BASE64_STANDARD);
    out->text = end ? (Text){bytes, (size_t)(end - bytes)} : text;
    return end || spelling->is_hive || fail_with(err, ERR_HIVE_BAD_DATA, "'%.*s' is not Base64", SHOWN(text));
}

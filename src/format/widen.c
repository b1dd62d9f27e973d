// format/widen.c: the type that files which differ have in common, and converting vectors to it.
#include "format/widen.h"
#include "base/names.h"
#include "base/utf8.h"
#include "format/format.h"
#include "type/datetime.h"
#include "type/decimal.h"

// The digits before the point that an integer or a decimal can have.
static int32_t whole_digits(const Type *type) {
    static const int32_t digits[] = {3, 5, 10, 19};
    return type_is_integer(type) ? digits[type->kind - TYPE_TINYINT] : type->precision - type->scale;
}

// `a` has the lesser kind.
static const Type *widen_numbers(Arena *arena, const Type *a, const Type *b) {
    if (type_is_integer(b))
        return b;
    if (type_is_float(b))
        return a->kind == TYPE_BIGINT ? NULL : a->kind == TYPE_INTEGER ? &type_double : b;
    int32_t scale = MAX(a->scale, b->scale), precision = MAX(whole_digits(a), whole_digits(b)) + scale;
    return type_is_float(a) || precision > DECIMAL_MAX_PRECISION ? NULL
                                                                 : type_decimal(arena, precision, scale);
}

static const char *folded_name(Arena *arena, TypeField field, uint32_t position) {
    return field.name ? name_lower(arena, text_of(field.name)) : string_format(arena, "field%u", position);
}

static const Type *widen_rows(Arena *arena, const Type *a, const Type *b, Widener *otherwise) {
    TypeList types = {0};
    NameList names = {0}, folded = {0};
    FOR_EACH (field, a->fields) {
        LIST_PUSH(arena, &types, field.type);
        LIST_PUSH(arena, &names, field.name);
        LIST_PUSH(arena, &folded, folded_name(arena, field, field_at));
    }
    uint32_t at = 0; // fields mostly keep their order, so each search starts where the last one ended
    FOR_EACH (field, b->fields) {
        const char *name = folded_name(arena, field, field_at);
        uint32_t left = folded.count;
        for (; left && strcmp(folded.items[at], name) != 0; left--)
            at = (at + 1) % folded.count;
        if (left) {
            TRY(types.items[at] = format_widen_or(arena, types.items[at], field.type, otherwise));
        } else {
            LIST_PUSH(arena, &types, field.type);
            LIST_PUSH(arena, &names, field.name);
        }
    }
    return type_compound(arena, TYPE_ROW, types, names.items);
}

static bool is_same(const Type *a, const Type *b) {
    return a == b || (type_equal(a, b) && (!a->fields.count || strcmp(a->name, b->name) == 0));
}

static const Type *widen_in_order(Arena *arena, const Type *a, const Type *b, Widener *otherwise) {
    if (a->kind == TYPE_UNKNOWN || is_same(a, b))
        return b;
    if (type_is_numeric(a) && type_is_numeric(b))
        return widen_numbers(arena, a, b);
    TRY(a->kind == b->kind);
    if (a->kind == TYPE_ROW)
        return widen_rows(arena, a, b, otherwise);
    if (!type_is_nested(a))
        return a->precision > b->precision ? a : b;
    TypeList parts = {0};
    FOR_EACH (field, a->fields) {
        const Type *part = format_widen_or(arena, field.type, type_field(b, field_at), otherwise);
        TRY(part);
        LIST_PUSH(arena, &parts, part);
    }
    return type_compound(arena, a->kind, parts, NULL);
}

const Type *format_widen_or(Arena *arena, const Type *a, const Type *b, Widener *otherwise) {
    if (a->kind > b->kind)
        return format_widen_or(arena, b, a, otherwise);
    const Type *type = widen_in_order(arena, a, b, otherwise);
    return type || !otherwise ? type : otherwise(arena, a, b);
}

const Type *format_widen(Arena *arena, const Type *a, const Type *b) {
    return format_widen_or(arena, a, b, NULL);
}

static bool is_bytes(const Type *type) {
    return (type->kind >= TYPE_VARCHAR && type->kind <= TYPE_VARBINARY) || type->kind == TYPE_JSON;
}
static bool is_time(const Type *type) { return type->kind == TYPE_TIME || type->kind == TYPE_TIME_TZ; }
static bool is_timestamp(const Type *type) {
    return type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_TZ;
}

bool format_converts(const Type *from, const Type *to) {
    if (from->kind == TYPE_UNKNOWN || type_equal(from, to))
        return true;
    if (type_is_float(to))
        return type_is_integer(from) || from->kind == TYPE_REAL;
    if (type_is_exact(to))
        return type_is_exact(from) && from->scale <= to->scale;
    if (is_bytes(from))
        return (is_bytes(to) && to->kind != TYPE_JSON) ||
               (from->kind == TYPE_VARBINARY && to->kind == TYPE_UUID);
    return (is_time(from) && is_time(to)) ||
           ((is_timestamp(from) || from->kind == TYPE_DATE) && is_timestamp(to));
}

static bool fail_misfit(const Type *type, Error *err) {
    return fail_with(err, ERR_HIVE_BAD_DATA, "a value does not fit %s", type->name);
}

// Whether the same bits are the same value.
static bool keeps_values(const Type *from, const Type *to) {
    return type_equal(from, to) || type_only_widens(from, to) ||
           (is_bytes(from) && (to->kind == TYPE_VARBINARY || type_equal(to, &type_varchar)));
}

static int64_t picos_per_unit(const Type *type) {
    return type->kind == TYPE_TIMESTAMP && type->precision <= 6 ? PICOS_PER_MICRO : 1;
}

// Lost digits round half up, as in a cast.
static bool convert_moment(const Type *from, const Type *to, int128 value, int128 *out) {
    int128 picos = value_ordinal(from, (Value){.integer = value}) * picos_per_unit(from);
    if (from->kind == TYPE_DATE)
        picos *= SECONDS_PER_DAY * PICOS_PER_SECOND;
    if (to->precision < from->precision) {
        int128 unit = powers_of_ten[12 - to->precision], rest = (picos + unit / 2) % unit;
        picos += unit / 2 - (rest < 0 ? rest + unit : rest);
        picos = is_time(to) && picos == SECONDS_PER_DAY * PICOS_PER_SECOND ? 0 : picos;
    }
    int128 zone = type_is_zoned(from) ? value & ((1 << ZONE_BITS) - 1) : ZONE_UTC;
    *out = type_is_zoned(to)         ? picos * (1 << ZONE_BITS) + zone
           : picos_per_unit(to) == 1 ? picos
                                     : picos / PICOS_PER_MICRO;
    return picos >= (int128)INT64_MIN * PICOS_PER_MICRO && picos <= (int128)INT64_MAX * PICOS_PER_MICRO;
}

static Text fit_text(Text text, const Type *to) {
    if (text.size > (size_t)to->precision)
        text = utf8_prefix(text, (size_t)to->precision);
    return to->kind == TYPE_CHAR ? text_without_padding(text) : text;
}

static bool convert_value(const Vector *from, size_t row, Vector *out) {
    const Type *to = out->type;
    int128 value;
    if (from->layout == LAYOUT_STR) {
        Text text = str_text((const Str *)from->values + row);
        if (to->layout == LAYOUT_STR) {
            ((Str *)out->values)[row] = str_borrow(fit_text(text, to));
            return true;
        }
        TRY(text.size == sizeof value);
        value = value_from_octets((const uint8_t *)text.data);
    } else if (to->kind == TYPE_DOUBLE) {
        ((double *)out->values)[row] = from->layout == LAYOUT_F32
                                           ? load_double(LAYOUT_F32, from->values, row)
                                           : (double)load_i64(from->layout, from->values, row);
        return true;
    } else if (to->kind == TYPE_REAL) {
        ((float *)out->values)[row] = (float)load_i64(from->layout, from->values, row);
        return true;
    } else if (type_is_exact(to)) {
        TRY(decimal_rescale(load_integer(from->layout, from->values, row), to->scale - from->type->scale,
                            &value));
        TRY(value >= type_min_value(to) && value <= type_max_value(to));
    } else {
        TRY(convert_moment(from->type, to, load_integer(from->layout, from->values, row), &value));
    }
    store_integer(out->layout, out->values, row, value);
    return true;
}

Vector *format_convert(Arena *arena, const Vector *from, const Type *to, Error *err) {
    Vector *out = vector_alias(arena, from);
    out->type = to;
    if (keeps_values(from->type, to))
        return out;
    size_t size_bytes = from->count * layout_size(to->layout);
    out->layout = to->layout;
    out->has_bounds = false;
    TRY(out->values = arena_try_alloc(arena, size_bytes, err));
    memset(out->values, 0, size_bytes);
    for (size_t row = 0; row < from->count; row++)
        TRY((from->nulls && from->nulls[row]) || convert_value(from, row, out) || fail_misfit(to, err));
    return out;
}

ValueRange format_convert_range(Arena *arena, ValueRange range, const Type *from, const Type *to) {
    if (keeps_values(from, to))
        return range;
    range.may_contain = NULL;
    // Text that is cut or trimmed may change places, and so may a time that rounds up to midnight.
    range.has_range &= !is_bytes(from) && !(is_time(to) && to->precision < from->precision);
    if (!range.has_range)
        return range;
    Error ignored;
    const Vector *bounds = format_convert(
        arena, vector_from_values(arena, from, (Value[]){range.min, range.max}, 2), to, &ignored);
    if ((range.has_range = bounds)) {
        range.min = vector_get(bounds, 0);
        range.max = vector_get(bounds, 1);
    }
    return range;
}

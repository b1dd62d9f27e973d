// type/coercion.c: Trino's implicit coercions.
#include "type/decimal.h"

// The decimal that holds an integer type has this many digits.
static int32_t digits_of(const Type *type) {
    static const int32_t digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INTEGER] = 10, [TYPE_BIGINT] = 19};
    return type_is_integer(type) ? digits[type->kind] : type->precision;
}

static bool kind_coerces_to(const Type *from, TypeKind kind) {
    if (from->kind == kind || from->kind == TYPE_UNKNOWN)
        return true;
    if (type_is_integer(from))
        return kind > from->kind && kind <= TYPE_DECIMAL;
    switch (kind) {
    case TYPE_REAL: return from->kind == TYPE_DECIMAL;
    case TYPE_DOUBLE: return from->kind == TYPE_DECIMAL || from->kind == TYPE_REAL;
    case TYPE_CHAR: return from->kind == TYPE_VARCHAR;
    case TYPE_TIME_TZ: return from->kind == TYPE_TIME;
    case TYPE_HYPERLOGLOG: return from->kind == TYPE_P4HYPERLOGLOG;
    case TYPE_TIMESTAMP: return from->kind == TYPE_DATE;
    case TYPE_TIMESTAMP_TZ: return from->kind == TYPE_DATE || from->kind == TYPE_TIMESTAMP;
    default: return false;
    }
}

// The parameters of the least type of `kind`, one that has parameters, to which `from` coerces.
static Type least_parameters(const Type *from, TypeKind kind) {
    int32_t precision = kind == TYPE_DECIMAL ? MAX(digits_of(from), 1)
                        : kind == TYPE_CHAR  ? MIN(from->precision, CHAR_MAX_LENGTH)
                                             : from->precision;
    return (Type){.kind = kind, .precision = precision, .scale = from->scale};
}

// The parameters of the common type of `from` and `to`, which is of the latter's kind.
static Type common_parameters(const Type *from, const Type *to) {
    if (!kind_has_parameters(to->kind) || from->kind == TYPE_UNKNOWN)
        return *to;
    Type common = least_parameters(from, to->kind);
    int32_t whole = MAX(common.precision - common.scale, to->precision - to->scale);
    common.scale = MAX(common.scale, to->scale);
    common.precision = to->kind == TYPE_DECIMAL ? MIN(whole + common.scale, DECIMAL_MAX_PRECISION) : whole;
    return common;
}

static const Type *type_with(Arena *arena, Type parameters, const Type *likely) {
    if (type_equal(&parameters, likely))
        return likely;
    return parameters.kind == TYPE_DECIMAL ? type_decimal(arena, parameters.precision, parameters.scale)
                                           : type_sized(arena, parameters.kind, parameters.precision);
}

const Type *type_coerce_to_kind(Arena *arena, const Type *from, TypeKind kind) {
    if (from->kind == TYPE_UNKNOWN && kind >= TYPE_TIME && kind <= TYPE_TIMESTAMP_TZ)
        return type_sized(arena, kind, 3); // as in Trino, NULL takes the usual precision
    return kind_coerces_to(from, kind) ? type_with(arena, least_parameters(from, kind), from) : NULL;
}

// Whether the relation holds for each pair of fields of two types of one kind, whatever their names.
static bool all_fields(const Type *from, const Type *to, bool (*holds)(const Type *, const Type *)) {
    TRY(from->fields.count == to->fields.count);
    FOR_EACH (field, from->fields)
        TRY(holds(field.type, type_field(to, field_at)));
    return true;
}

bool type_coerces_to(const Type *from, const Type *to) {
    if (!kind_coerces_to(from, to->kind))
        return false;
    if (from->kind == TYPE_FUNCTION) // a lambda's parameters are what its caller makes them
        return type_coerces_to(type_field(from, from->fields.count - 1),
                               type_field(to, to->fields.count - 1));
    if (from->fields.count)
        return all_fields(from, to, type_is_nested(from) ? type_coerces_to : type_equal);
    Type common = common_parameters(from, to);
    return type_equal(&common, to);
}

// A field keeps its name if it has the same one in both.
static const Type *common_nested(Arena *arena, const Type *a, const Type *b) {
    TRY(type_is_nested(a) && a->fields.count == b->fields.count);
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (field, a->fields) {
        TypeField other = b->fields.items[field_at];
        const Type *common = type_common(arena, field.type, other.type);
        TRY(common);
        LIST_PUSH(arena, &types, common);
        LIST_PUSH(arena, &names,
                  field.name && other.name && strcmp(field.name, other.name) == 0 ? field.name : NULL);
    }
    return type_compound(arena, a->kind, types, names.items);
}

const Type *type_common(Arena *arena, const Type *a, const Type *b) {
    if (a->kind == b->kind && a->fields.count)
        return type_equal(a, b) ? a : common_nested(arena, a, b);
    if (kind_coerces_to(b, a->kind))
        return type_with(arena, common_parameters(b, a), a);
    return kind_coerces_to(a, b->kind) ? type_with(arena, common_parameters(a, b), b) : NULL;
}

static bool packs_alike(const Type *from, const Type *to) {
    return from->layout == to->layout && type_only_widens(from, to);
}

bool type_only_widens(const Type *from, const Type *to) {
    if (from->fields.count)
        return from->kind == to->kind && all_fields(from, to, packs_alike);
    if (type_is_exact(from) && type_is_exact(to))
        return from->scale == to->scale && type_min_value(from) >= type_min_value(to) &&
               type_max_value(from) <= type_max_value(to);
    return from->kind == to->kind && from->precision <= to->precision && from->layout == to->layout;
}

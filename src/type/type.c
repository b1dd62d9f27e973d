// type/type.c: making SQL types, and finding them by name.
#include "type/type.h"
#include "type/datetime.h"

#include <inttypes.h>

const Type type_unknown = {TYPE_UNKNOWN, LAYOUT_I8, 0, 0, "unknown"};
const Type type_boolean = {TYPE_BOOLEAN, LAYOUT_I8, 0, 0, "boolean"};
const Type type_tinyint = {TYPE_TINYINT, LAYOUT_I32, 0, 0, "tinyint"};
const Type type_smallint = {TYPE_SMALLINT, LAYOUT_I32, 0, 0, "smallint"};
const Type type_integer = {TYPE_INTEGER, LAYOUT_I32, 0, 0, "integer"};
const Type type_bigint = {TYPE_BIGINT, LAYOUT_I64, 0, 0, "bigint"};
const Type type_real = {TYPE_REAL, LAYOUT_F32, 0, 0, "real"};
const Type type_double = {TYPE_DOUBLE, LAYOUT_F64, 0, 0, "double"};
const Type type_varchar = {TYPE_VARCHAR, LAYOUT_STR, UNBOUNDED_LENGTH, 0, "varchar"};
const Type type_varbinary = {TYPE_VARBINARY, LAYOUT_STR, 0, 0, "varbinary"};
const Type type_date = {TYPE_DATE, LAYOUT_I32, 0, 0, "date"};
const Type type_interval_day = {TYPE_INTERVAL_DAY, LAYOUT_I64, 0, 0, "interval day to second"};
const Type type_interval_year = {TYPE_INTERVAL_YEAR, LAYOUT_I32, 0, 0, "interval year to month"};

static const Type *type_new(Arena *arena, Type type) { return arena_copy(arena, &type, sizeof type); }

const Type *type_decimal(Arena *arena, int32_t precision, int32_t scale) {
    Layout layout = precision <= 9 ? LAYOUT_I32 : precision <= 18 ? LAYOUT_I64 : LAYOUT_I128;
    const char *name = string_format(arena, "decimal(%d,%d)", precision, scale);
    return type_new(arena, (Type){TYPE_DECIMAL, layout, precision, scale, name});
}

static const char *sized_kind_name(TypeKind kind) {
    return kind == TYPE_VARCHAR ? "varchar"
           : kind == TYPE_CHAR  ? "char"
           : kind == TYPE_TIME  ? "time"
                                : "timestamp";
}

const Type *type_sized(Arena *arena, TypeKind kind, int32_t precision) {
    if (kind == TYPE_VARCHAR && precision == UNBOUNDED_LENGTH)
        return &type_varchar;
    Layout layout = kind == TYPE_VARCHAR || kind == TYPE_CHAR                                ? LAYOUT_STR
                    : kind == TYPE_TIMESTAMP_TZ || (kind == TYPE_TIMESTAMP && precision > 6) ? LAYOUT_I128
                                                                                             : LAYOUT_I64;
    const char *name = string_format(arena, "%s(%d)%s", sized_kind_name(kind), precision,
                                     kind == TYPE_TIMESTAMP_TZ ? " with time zone" : "");
    return type_new(arena, (Type){kind, layout, precision, 0, name});
}

const Type *type_copy(Arena *arena, const Type *type) {
    Type copy = *type;
    copy.name = text_to_string(arena, text_of(type->name));
    return type_new(arena, copy);
}

static const struct {
    const char *name;
    const Type *type;
} plain_types[] = {
    {"bigint", &type_bigint},
    {"double", &type_double},
    {"integer", &type_integer},
    {"boolean", &type_boolean},
    {"date", &type_date},
    {"real", &type_real},
    {"smallint", &type_smallint},
    {"tinyint", &type_tinyint},
    {"varbinary", &type_varbinary},
    {"int", &type_integer},
    {"double precision", &type_double},
    {"interval day to second", &type_interval_day},
    {"interval year to month", &type_interval_year},
    {"unknown", &type_unknown},
};

static const struct {
    const char *name;
    TypeKind kind;
    int32_t implied, least, most; // of the first parameter
} sized_types[] = {
    {"varchar", TYPE_VARCHAR, UNBOUNDED_LENGTH, 0, UNBOUNDED_LENGTH},
    {"decimal", TYPE_DECIMAL, DECIMAL_MAX_PRECISION, 1, DECIMAL_MAX_PRECISION},
    {"char", TYPE_CHAR, 1, 0, CHAR_MAX_LENGTH},
    {"time", TYPE_TIME, 3, 0, TIME_MAX_PRECISION},
    {"timestamp", TYPE_TIMESTAMP, 3, 0, TIME_MAX_PRECISION},
    {"timestamp with time zone", TYPE_TIMESTAMP_TZ, 3, 0, TIME_MAX_PRECISION},
    {"time without time zone", TYPE_TIME, 3, 0, TIME_MAX_PRECISION},
    {"timestamp without time zone", TYPE_TIMESTAMP, 3, 0, TIME_MAX_PRECISION},
};

TypeKind kind_with_parameters_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(sized_types); i++)
        if (strcmp(name, sized_types[i].name) == 0)
            return sized_types[i].kind;
    return TYPE_UNKNOWN;
}

static const char *const missing_types[] = {
    "array",       "map",           "row",       "json",    "uuid",    "ipaddress", "time with time zone",
    "hyperloglog", "p4hyperloglog", "setdigest", "qdigest", "tdigest", "geometry",  "sphericalgeography",
    "bingtile",    "color",
};

const Type *type_from_name(Arena *arena, const char *name, const int64_t *parameters, uint32_t count,
                           Error *err) {
    for (size_t i = 0; i < COUNT_OF(plain_types) && count == 0; i++)
        if (strcmp(name, plain_types[i].name) == 0)
            return plain_types[i].type;
    for (size_t i = 0; i < COUNT_OF(sized_types); i++) {
        if (strcmp(name, sized_types[i].name) != 0)
            continue;
        TypeKind kind = sized_types[i].kind;
        if (count > (kind == TYPE_DECIMAL ? 2 : 1))
            return fail_null(err, ERR_TYPE_NOT_FOUND, "Type %s cannot take %u parameters", name, count);
        int64_t size = count ? parameters[0] : sized_types[i].implied, scale = count > 1 ? parameters[1] : 0;
        ErrorCode code = kind == TYPE_DECIMAL ? ERR_INVALID_FUNCTION_ARGUMENT : ERR_TYPE_NOT_FOUND;
        if (size < sized_types[i].least || size > sized_types[i].most)
            return fail_null(err, code, "The size of type %s must be from %d to %d: %" PRId64, name,
                             sized_types[i].least, sized_types[i].most, size);
        if (scale < 0 || scale > size)
            return fail_null(err, code, "The scale of a decimal must be from 0 to its precision: %" PRId64,
                             scale);
        return kind == TYPE_DECIMAL ? type_decimal(arena, (int32_t)size, (int32_t)scale)
                                    : type_sized(arena, kind, (int32_t)size);
    }
    for (size_t i = 0; i < COUNT_OF(missing_types); i++)
        if (strcmp(name, missing_types[i]) == 0)
            return fail_null(err, ERR_NOT_SUPPORTED, "Type %s is not supported", name);
    return fail_null(err, ERR_TYPE_NOT_FOUND, "Unknown type: %s", name);
}

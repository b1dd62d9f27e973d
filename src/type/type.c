// type/type.c: making SQL types, and finding them by name.
#include "type/type.h"
#include "type/datetime.h"
#include "type/nested.h"

#include <inttypes.h>
#include <strings.h>

#define PLAIN(KIND, LAYOUT, ...) \
    { .kind = TYPE_##KIND, .layout = LAYOUT_##LAYOUT, .name = __VA_ARGS__ }
const Type type_unknown = PLAIN(UNKNOWN, I8, "unknown");
const Type type_boolean = PLAIN(BOOLEAN, I8, "boolean");
const Type type_tinyint = PLAIN(TINYINT, I32, "tinyint");
const Type type_smallint = PLAIN(SMALLINT, I32, "smallint");
const Type type_integer = PLAIN(INTEGER, I32, "integer");
const Type type_bigint = PLAIN(BIGINT, I64, "bigint");
const Type type_real = PLAIN(REAL, F32, "real", .traits = KEY_FORM);
const Type type_double = PLAIN(DOUBLE, F64, "double", .traits = KEY_FORM);
const Type type_varchar = PLAIN(VARCHAR, STR, "varchar", .precision = UNBOUNDED_LENGTH);
const Type type_varbinary = PLAIN(VARBINARY, STR, "varbinary");
const Type type_date = PLAIN(DATE, I32, "date");
const Type type_interval_day = PLAIN(INTERVAL_DAY, I64, "interval day to second");
const Type type_interval_year = PLAIN(INTERVAL_YEAR, I32, "interval year to month");
const Type type_json = PLAIN(JSON, STR, "json", .traits = NO_ORDER);
const Type type_uuid = PLAIN(UUID, I128, "uuid");
const Type type_ipaddress = PLAIN(IPADDRESS, I128, "ipaddress");
const Type type_hyperloglog = PLAIN(HYPERLOGLOG, STR, "HyperLogLog", .traits = NO_EQUALITY | NO_ORDER);
const Type type_p4hyperloglog = PLAIN(P4HYPERLOGLOG, STR, "P4HyperLogLog", .traits = NO_EQUALITY | NO_ORDER);
const Type type_setdigest = PLAIN(SETDIGEST, STR, "SetDigest", .traits = NO_EQUALITY | NO_ORDER);
const Type type_tdigest = PLAIN(TDIGEST, STR, "tdigest", .traits = NO_EQUALITY | NO_ORDER);

static const Type *type_new(Arena *arena, Type type) { return arena_copy(arena, &type, sizeof type); }

const Type *type_decimal(Arena *arena, int32_t precision, int32_t scale) {
    Layout layout = precision <= 9 ? LAYOUT_I32 : precision <= 18 ? LAYOUT_I64 : LAYOUT_I128;
    const char *name = string_format(arena, "decimal(%d,%d)", precision, scale);
    return type_new(arena, (Type){TYPE_DECIMAL, layout, precision, scale, .name = name});
}

static const char *sized_kind_name(TypeKind kind) {
    return kind == TYPE_VARCHAR                        ? "varchar"
           : kind == TYPE_CHAR                         ? "char"
           : kind == TYPE_TIME || kind == TYPE_TIME_TZ ? "time"
                                                       : "timestamp";
}

const Type *type_sized(Arena *arena, TypeKind kind, int32_t precision) {
    if (kind == TYPE_VARCHAR && precision == UNBOUNDED_LENGTH)
        return &type_varchar;
    Type type = {kind, LAYOUT_I64, .precision = precision};
    bool zoned = type_is_zoned(&type);
    if (kind == TYPE_VARCHAR || kind == TYPE_CHAR)
        type.layout = LAYOUT_STR;
    else if (zoned || (kind == TYPE_TIMESTAMP && precision > TIMESTAMP_MICROS_PRECISION))
        type.layout = LAYOUT_I128;
    type.traits = zoned ? KEY_FORM : 0;
    type.name =
        string_format(arena, "%s(%d)%s", sized_kind_name(kind), precision, zoned ? " with time zone" : "");
    return type_new(arena, type);
}

static const struct {
    const char *name;
    uint32_t traits;
} compound_kinds[] = {
    [TYPE_ARRAY] = {"array", 0},
    [TYPE_MAP] = {"map", NO_ORDER | KEY_FORM},
    [TYPE_ROW] = {"row", 0},
    [TYPE_QDIGEST] = {"qdigest", NO_EQUALITY | NO_ORDER},
    [TYPE_FUNCTION] = {"function", NO_EQUALITY | NO_ORDER},
};

const char *kind_with_fields_name(TypeKind kind) { return compound_kinds[kind].name; }

TypeKind kind_with_fields_named(const char *name) {
    for (TypeKind kind = TYPE_ARRAY; kind < COUNT_OF(compound_kinds); kind++)
        if (compound_kinds[kind].name && strcmp(name, compound_kinds[kind].name) == 0)
            return kind;
    return TYPE_UNKNOWN;
}

const Type *type_compound(Arena *arena, TypeKind kind, TypeList types, const char *const *names) {
    TypeField *fields = ARENA_RAW(arena, TypeField, types.count);
    Type type = {kind, LAYOUT_STR, .traits = compound_kinds[kind].traits, .fields = {fields, types.count, 0}};
    TextBuffer name = {.arena = arena};
    buffer_printf(&name, "%s(", compound_kinds[kind].name);
    FOR_EACH (field, types) {
        const char *label = names ? names[field_at] : NULL;
        fields[field_at] = (TypeField){field, label, type.slots_bytes};
        type.slots_bytes += row_slot_bytes(field);
        type.traits |= field->traits;
        type.depth = MAX(type.depth, field->depth + 1);
        if (name.size > TYPE_MAX_NAME_BYTES || type.depth > TYPE_MAX_DEPTH)
            type.traits |= TOO_LARGE;
        else
            buffer_printf(&name, "%s%s%s%s", field_at ? ", " : "", label ? label : "", label ? " " : "",
                          field->name);
    }
    buffer_puts(&name, ")");
    type.traits |= name.size > TYPE_MAX_NAME_BYTES ? TOO_LARGE : 0;
    type.name = name.data;
    return type_new(arena, type);
}

const Type *type_array(Arena *arena, const Type *element) {
    return type_compound(arena, TYPE_ARRAY, (TypeList){&element, 1, 0}, NULL);
}

const Type *type_map(Arena *arena, const Type *key, const Type *value) {
    return type_compound(arena, TYPE_MAP, (TypeList){(const Type *[]){key, value}, 2, 0}, NULL);
}

bool type_fields_equal(const Type *a, const Type *b) {
    TRY(a->fields.count == b->fields.count);
    FOR_EACH (field, a->fields) {
        TypeField other = b->fields.items[field_at];
        TRY(type_equal(field.type, other.type));
        TRY(field.name && other.name ? strcmp(field.name, other.name) == 0 : field.name == other.name);
    }
    return true;
}

const Type *type_copy(Arena *arena, const Type *type) {
    Type copy = *type;
    copy.name = text_to_string(arena, text_of(type->name));
    TypeField *fields = ARENA_RAW(arena, TypeField, type->fields.count);
    FOR_EACH (field, type->fields)
        fields[field_at] =
            (TypeField){type_copy(arena, field.type),
                        field.name ? text_to_string(arena, text_of(field.name)) : NULL, field.offset};
    copy.fields.items = fields;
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
    {"json", &type_json},
    {"uuid", &type_uuid},
    {"ipaddress", &type_ipaddress},
    {"hyperloglog", &type_hyperloglog},
    {"p4hyperloglog", &type_p4hyperloglog},
    {"setdigest", &type_setdigest},
    {"tdigest", &type_tdigest},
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
    {"time with time zone", TYPE_TIME_TZ, 3, 0, TIME_MAX_PRECISION},
    {"time without time zone", TYPE_TIME, 3, 0, TIME_MAX_PRECISION},
    {"timestamp without time zone", TYPE_TIMESTAMP, 3, 0, TIME_MAX_PRECISION},
};

TypeKind kind_with_parameters_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(sized_types); i++)
        if (strcmp(name, sized_types[i].name) == 0)
            return sized_types[i].kind;
    return TYPE_UNKNOWN;
}

static const char *const missing_types[] = {"geometry", "sphericalgeography", "bingtile", "color"};

const Type *type_from_name(Arena *arena, const char *name, const int64_t *parameters, uint32_t count,
                           Error *err) {
    for (size_t i = 0; i < COUNT_OF(plain_types) && count == 0; i++)
        if (strcasecmp(name, plain_types[i].name) == 0)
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

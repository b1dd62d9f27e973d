// connector/hive/types.c: reading and writing struct<a:int>.
#include "connector/hive/types.h"
#include "base/scanner.h"
#include "type/spelling.h"

enum { LONGEST_VARCHAR = 65535, LONGEST_CHAR = 255 };

typedef struct HiveDialect {
    TypeDialect dialect;
    int32_t timestamp_precision;
} HiveDialect;

static const struct {
    const char *name;
    const Type *type;
} hive_names[] = {{"boolean", &type_boolean}, {"tinyint", &type_tinyint}, {"smallint", &type_smallint},
                  {"int", &type_integer},     {"integer", &type_integer}, {"bigint", &type_bigint},
                  {"float", &type_real},      {"double", &type_double},   {"string", &type_varchar},
                  {"date", &type_date},       {"binary", &type_varbinary}};

static const Type *flat_hive_type(const TypeDialect *dialect, Arena *arena, const char *name,
                                  const int64_t *parameters, uint32_t count) {
    for (size_t i = 0; i < COUNT_OF(hive_names); i++)
        if (strcmp(name, hive_names[i].name) == 0)
            return hive_names[i].type;
    if (strcmp(name, "timestamp") == 0 || strcmp(name, "timestamp with local time zone") == 0)
        return type_sized(arena, strchr(name, ' ') ? TYPE_TIMESTAMP_TZ : TYPE_TIMESTAMP,
                          ((const HiveDialect *)dialect)->timestamp_precision);
    if (strcmp(name, "decimal") == 0 && !count)
        return type_decimal(arena, 10, 0);
    return count ? type_from_name(arena, name, parameters, count, &(Error){0}) : NULL;
}

const Type *hive_type_parse(Arena *arena, const char *spelling, int32_t timestamp_precision) {
    HiveDialect hive = {{"struct", '<', '>', '`', ':', flat_hive_type}, timestamp_precision};
    return type_of_dialect(arena, &hive.dialect, spelling);
}

static const char *flat_hive_name(const Type *type) {
    for (size_t i = 0; i < COUNT_OF(hive_names); i++)
        if (type_equal(type, hive_names[i].type))
            return hive_names[i].name;
    if (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_TZ)
        return "timestamp";
    bool is_alike =
        type->kind == TYPE_DECIMAL ||
        (type->kind == TYPE_VARCHAR && type->precision > 0 && type->precision <= LONGEST_VARCHAR) ||
        (type->kind == TYPE_CHAR && type->precision > 0 && type->precision <= LONGEST_CHAR);
    return is_alike ? type->name : "string";
}

const char *hive_type_spell(Arena *arena, const Type *type) {
    if (!type_is_nested(type))
        return flat_hive_name(type);
    TextBuffer out = {.arena = arena};
    buffer_puts(&out, type->kind == TYPE_ROW ? "struct" : kind_with_fields_name(type->kind));
    FOR_EACH (field, type->fields) {
        buffer_puts(&out, field_at ? "," : "<");
        if (type->kind == TYPE_ROW) {
            for (const char *at = field.name && *field.name ? field.name : "_"; *at; at++)
                buffer_append(&out, (Text){ascii_is_letter(*at) || ascii_is_digit(*at) ? at : "_", 1});
            buffer_puts(&out, ":");
        }
        buffer_puts(&out, hive_type_spell(arena, field.type));
    }
    buffer_puts(&out, ">");
    return out.data;
}

// format/parquet/element.c: decoding a schema's elements. Field numbers are parquet.thrift's.
#include "format/parquet/element.h"

// By ConvertedType.
static const Annotation legacy_annotations[] = {
    {.logical = LOGICAL_STRING},
    {.logical = LOGICAL_MAP},
    {.logical = LOGICAL_MAP},
    {.logical = LOGICAL_LIST},
    {.logical = LOGICAL_ENUM},
    {.logical = LOGICAL_DECIMAL},
    {.logical = LOGICAL_DATE},
    {LOGICAL_TIME, .precision = 3},
    {LOGICAL_TIME, .precision = 6},
    {LOGICAL_TIMESTAMP, .precision = 3},
    {LOGICAL_TIMESTAMP, .precision = 6},
    {LOGICAL_INTEGER, .is_unsigned = true, .precision = 8},
    {LOGICAL_INTEGER, .is_unsigned = true, .precision = 16},
    {LOGICAL_INTEGER, .is_unsigned = true, .precision = 32},
    {LOGICAL_INTEGER, .is_unsigned = true, .precision = 64},
    {LOGICAL_INTEGER, .precision = 8},
    {LOGICAL_INTEGER, .precision = 16},
    {LOGICAL_INTEGER, .precision = 32},
    {LOGICAL_INTEGER, .precision = 64},
    {.logical = LOGICAL_JSON},
    {.logical = LOGICAL_BSON},
    {.logical = LOGICAL_INTERVAL},
};

static void read_parameters(Thrift *in, Annotation *out) {
    bool is_decimal = out->logical == LOGICAL_DECIMAL, is_integer = out->logical == LOGICAL_INTEGER;
    bool is_moment = out->logical == LOGICAL_TIME || out->logical == LOGICAL_TIMESTAMP;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        if (is_decimal && field.id == 1) {
            out->scale = thrift_integer(in, field.type);
        } else if ((is_decimal && field.id == 2) || (is_integer && field.id == 1)) {
            out->precision = thrift_integer(in, field.type);
        } else if (is_integer && field.id == 2 && field.type == THRIFT_FALSE) {
            out->is_unsigned = true;
        } else if (is_moment && field.id == 1 && field.type == THRIFT_FALSE) {
            out->is_local = true;
        } else if (is_moment && field.id == 2 && thrift_struct(in, field.type)) {
            for (ThriftField unit = {0}; thrift_next(in, &unit); thrift_skip(in, unit.type))
                out->precision = 3 * (int64_t)unit.id;
        } else {
            thrift_skip(in, field.type);
        }
    }
}

static Annotation read_logical_type(Thrift *in) {
    Annotation annotation = {0};
    for (ThriftField field = {0}; thrift_next(in, &field) && thrift_struct(in, field.type);) {
        annotation.logical = MIN((uint32_t)field.id, LOGICAL_NEWER);
        read_parameters(in, &annotation);
    }
    return annotation;
}

Element element_read(Thrift *in) {
    Element element = {.name = text_of(""), .physical = -1, .id = NO_FIELD_ID};
    int64_t converted = -1, precision = 0, scale = 0;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        switch (field.id) {
        case 1: element.physical = thrift_integer(in, field.type); break;
        case 2: element.width = thrift_integer(in, field.type); break;
        case 3: element.repetition = thrift_integer(in, field.type); break;
        case 4: element.name = thrift_binary(in, field.type); break;
        case 5: element.child_count = thrift_integer(in, field.type); break;
        case 6: converted = thrift_integer(in, field.type); break;
        case 7: scale = thrift_integer(in, field.type); break;
        case 8: precision = thrift_integer(in, field.type); break;
        case 9: element.id = thrift_integer(in, field.type); break;
        case 10:
            if (thrift_struct(in, field.type))
                element.annotation = read_logical_type(in);
            break;
        default: thrift_skip(in, field.type);
        }
    }
    if (!element.annotation.logical && (uint64_t)converted < COUNT_OF(legacy_annotations)) {
        element.annotation = legacy_annotations[converted];
        if (element.annotation.logical == LOGICAL_DECIMAL)
            element.annotation = (Annotation){LOGICAL_DECIMAL, .precision = precision, .scale = scale};
    }
    if (element.child_count)
        element.physical = -1;
    in->failed |= element.physical > PHYSICAL_FIXED || (uint64_t)element.repetition > REPEATED ||
                  element.child_count < 0 ||
                  (element.physical == PHYSICAL_FIXED && (element.width <= 0 || element.width > INT32_MAX));
    return element;
}

static const Type *integer_type(Arena *arena, Physical physical, Annotation annotation) {
    static const Type *const types[] = {&type_tinyint, &type_smallint, &type_integer, &type_bigint};
    for (uint32_t i = 0; i < COUNT_OF(types); i++)
        if (annotation.precision == 8 << i && physical == (i < 3 ? PHYSICAL_INT32 : PHYSICAL_INT64))
            return i == 3 && annotation.is_unsigned ? type_decimal(arena, 20, 0)
                                                    : types[i + annotation.is_unsigned];
    return NULL;
}

const Type *element_type(Arena *arena, const Element *element) {
    static const Type *const bare[] = {&type_boolean, &type_integer, &type_bigint,    NULL,
                                       &type_real,    &type_double,  &type_varbinary, &type_varbinary};
    Physical physical = (Physical)element->physical;
    int64_t precision = element->annotation.precision, scale = element->annotation.scale;
    bool is_bytes = physical >= PHYSICAL_BYTES, is_32 = physical == PHYSICAL_INT32,
         is_64 = physical == PHYSICAL_INT64, has_unit = precision == 3 || precision == 6 || precision == 9;
    switch (element->annotation.logical) {
    case LOGICAL_NONE:
    case LOGICAL_BSON:
    case LOGICAL_NEWER: return bare[physical] ? bare[physical] : type_sized(arena, TYPE_TIMESTAMP, 9);
    case LOGICAL_STRING:
    case LOGICAL_ENUM:
    case LOGICAL_JSON: return is_bytes ? &type_varchar : NULL;
    case LOGICAL_DECIMAL:
        TRY(precision >= 1 && precision <= DECIMAL_MAX_PRECISION && scale >= 0 && scale <= precision);
        return is_bytes || is_32 || is_64 ? type_decimal(arena, (int32_t)precision, (int32_t)scale) : NULL;
    case LOGICAL_DATE: return is_32 ? &type_date : NULL;
    case LOGICAL_TIME:
        return has_unit && (is_32 || is_64) ? type_sized(arena, TYPE_TIME, (int32_t)precision) : NULL;
    case LOGICAL_TIMESTAMP:
        return has_unit && is_64 ? type_sized(arena, TYPE_TIMESTAMP, (int32_t)precision) : NULL;
    case LOGICAL_INTEGER: return integer_type(arena, physical, element->annotation);
    case LOGICAL_NULL: return &type_unknown;
    case LOGICAL_FLOAT16: return physical == PHYSICAL_FIXED && element->width == 2 ? &type_real : NULL;
    case LOGICAL_UUID: return physical == PHYSICAL_FIXED && element->width == 16 ? &type_uuid : NULL;
    case LOGICAL_INTERVAL:
        return physical == PHYSICAL_FIXED && element->width == 12 ? &type_bigint : NULL; // each part
    case LOGICAL_MAP:
    case LOGICAL_LIST:
    case LOGICAL_VARIANT: return NULL;
    }
    UNREACHABLE();
}

const char *element_foreign_type(Arena *arena, const Element *element) {
    Annotation annotation = element->annotation;
    if (annotation.logical == LOGICAL_DECIMAL)
        return string_format(arena, "decimal(%d,%d)", (int)annotation.precision, (int)annotation.scale);
    return string_format(arena, "Parquet logical type %u on physical type %d", annotation.logical,
                         (int)element->physical);
}

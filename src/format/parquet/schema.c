// format/parquet/schema.c: from Parquet's schema, with its two generations of annotations, to SQL types.
#include "format/parquet/metadata.h"
#include "vector/str.h"

// The members of the LogicalType union, and INTERVAL, which only the older annotations have.
typedef enum Logical {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTERVAL,
    LOGICAL_INTEGER,
    LOGICAL_NULL,
    LOGICAL_JSON,
    LOGICAL_BSON,
    LOGICAL_UUID,
    LOGICAL_FLOAT16,
    LOGICAL_VARIANT,
    LOGICAL_NEWER,
} Logical;

typedef struct Annotation {
    Logical logical;
    bool is_unsigned;
    int64_t precision; // the digits of a decimal or of a second's fraction, or the bits of an integer
    int64_t scale;
} Annotation;

typedef enum Repetition { REQUIRED, OPTIONAL, REPEATED } Repetition;

typedef struct Element {
    Text name;
    int64_t physical; // negative for a group
    int64_t width, repetition, child_count, id;
    Annotation annotation;
} Element;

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
    {LOGICAL_INTEGER, true, 8, 0},
    {LOGICAL_INTEGER, true, 16, 0},
    {LOGICAL_INTEGER, true, 32, 0},
    {LOGICAL_INTEGER, true, 64, 0},
    {LOGICAL_INTEGER, false, 8, 0},
    {LOGICAL_INTEGER, false, 16, 0},
    {LOGICAL_INTEGER, false, 32, 0},
    {LOGICAL_INTEGER, false, 64, 0},
    {.logical = LOGICAL_JSON},
    {.logical = LOGICAL_BSON},
    {.logical = LOGICAL_INTERVAL},
};

static void read_parameters(Thrift *in, Annotation *out) {
    bool is_decimal = out->logical == LOGICAL_DECIMAL, is_integer = out->logical == LOGICAL_INTEGER;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        if (is_decimal && field.id == 1) {
            out->scale = thrift_integer(in, field.type);
        } else if ((is_decimal && field.id == 2) || (is_integer && field.id == 1)) {
            out->precision = thrift_integer(in, field.type);
        } else if (is_integer && field.id == 2 && field.type == THRIFT_FALSE) {
            out->is_unsigned = true;
        } else if ((out->logical == LOGICAL_TIME || out->logical == LOGICAL_TIMESTAMP) && field.id == 2 &&
                   thrift_struct(in, field.type)) {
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

static Element read_element(Thrift *in) {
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
            element.annotation = (Annotation){LOGICAL_DECIMAL, false, precision, scale};
    }
    if (element.child_count)
        element.physical = -1;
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

// NULL for what no SQL type holds yet, and for an annotation that does not suit the physical type.
static const Type *leaf_type(Arena *arena, const Element *element) {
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
    case LOGICAL_MAP:
    case LOGICAL_LIST:
    case LOGICAL_INTERVAL:
    case LOGICAL_UUID:
    case LOGICAL_VARIANT: return NULL;
    }
    UNREACHABLE();
}

static const char *foreign_type(Arena *arena, const Element *element) {
    static const char *const names[LOGICAL_NEWER + 1] = {[LOGICAL_MAP] = "map",
                                                         [LOGICAL_LIST] = "array",
                                                         [LOGICAL_INTERVAL] = "interval",
                                                         [LOGICAL_UUID] = "uuid",
                                                         [LOGICAL_VARIANT] = "variant"};
    Annotation annotation = element->annotation;
    if (names[annotation.logical])
        return names[annotation.logical];
    if (element->repetition == REPEATED || element->physical < 0)
        return element->repetition == REPEATED ? "array" : "row";
    if (annotation.logical == LOGICAL_DECIMAL)
        return string_format(arena, "decimal(%d,%d)", (int)annotation.precision, (int)annotation.scale);
    return string_format(arena, "Parquet logical type %u on physical type %d", annotation.logical,
                         (int)element->physical);
}

static ParquetColumn make_column(Arena *arena, const Element *element, uint32_t leaf) {
    static const uint8_t widths[] = {4, 4, 8, 12, 4, 8, sizeof(Str)};
    ParquetColumn column = {.name = text_to_string(arena, element->name), .leaf = leaf};
    if (element->physical >= 0 && element->repetition != REPEATED) {
        column.type = leaf_type(arena, element);
        column.physical = (Physical)element->physical;
        column.width = column.physical == PHYSICAL_FIXED ? (uint32_t)element->width : widths[column.physical];
        column.optional = element->repetition == OPTIONAL;
        column.is_unsigned = element->annotation.is_unsigned;
        column.is_annotated_unknown = element->annotation.logical == LOGICAL_NEWER;
    }
    if (!column.type)
        column.foreign_type = foreign_type(arena, element);
    return column;
}

static bool is_valid(const Element *element, uint32_t element_count) {
    return element->physical <= PHYSICAL_FIXED && (uint64_t)element->repetition <= REPEATED &&
           (uint64_t)element->child_count < element_count &&
           (element->physical != PHYSICAL_FIXED || (element->width > 0 && element->width <= INT32_MAX));
}

bool parquet_read_schema(ParquetFile *file, Thrift *in, ThriftType type, Arena *arena, Error *err) {
    static const char invalid[] = "its schema is not valid";
    uint32_t count = thrift_list(in, type, &type);
    if (!count || file->columns || !thrift_struct(in, type))
        return fail_damaged(err, invalid);
    uint64_t column_count = (uint64_t)read_element(in).child_count;
    if (column_count >= count)
        return fail_damaged(err, invalid);
    TRY(file->columns = arena_try_alloc(arena, column_count * sizeof(ParquetColumn), err));
    // The tree is listed depth first; `awaited` counts what is still to come of the current column.
    uint64_t awaited = 0;
    for (uint32_t i = 1; i < count; i++) {
        Element element = read_element(in);
        if (in->failed || !is_valid(&element, count) || (!awaited && file->column_count == column_count))
            return fail_damaged(err, invalid);
        if (awaited) {
            awaited--;
        } else {
            ParquetColumn column = file->columns[file->column_count++] =
                make_column(arena, &element, file->leaf_count);
            LIST_PUSH(
                arena, &file->base.columns,
                (FileField){column.name, (int32_t)element.id, column.type, column.foreign_type, {0}, false});
        }
        awaited += (uint64_t)element.child_count;
        file->leaf_count += element.physical >= 0;
    }
    return (!awaited && file->column_count == column_count) || fail_damaged(err, invalid);
}

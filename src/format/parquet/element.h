// format/parquet/element.h: one element of a schema, with its two generations of annotations, and a leaf's
// SQL type.
#pragma once
#include "format/parquet/metadata.h"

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
    bool is_local; // a time or timestamp that is not in UTC
} Annotation;

typedef enum Repetition { REQUIRED, OPTIONAL, REPEATED } Repetition;

typedef struct Element {
    Text name;
    int64_t physical; // negative for a group
    int64_t width, repetition, child_count, id;
    Annotation annotation;
} Element;

// Sets `failed` if it is not valid.
Element element_read(Thrift *in);
// NULL for what no SQL type holds, and for an annotation that does not suit the physical type.
const Type *element_type(Arena *arena, const Element *element);
const char *element_foreign_type(Arena *arena, const Element *element); // what to call it then

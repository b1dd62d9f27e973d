// format/avro/avro.h: Avro's object container files, read into trees of values and written a value at a time.
// They are held whole in memory, which suits Iceberg's manifests.
#pragma once
#include "base/text.h"

typedef enum AvroKind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_FIXED,
    AVRO_ENUM,
    AVRO_RECORD,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} AvroKind;

typedef struct AvroField {
    const struct AvroType *type;
    int32_t id; // the attribute `field-id`, or -1
} AvroField;

typedef struct AvroType {
    AvroKind kind;
    uint32_t depth;
    size_t size_bytes;      // of a fixed
    LIST(AvroField) fields; // a record's; a union's branches; an array's item; a map's key and value
} AvroType;

// A union's value is that of its branch.
typedef struct AvroValue {
    const AvroType *type;
    union {
        int64_t integer; // also a boolean, and an enum's position
        double number;
        Text text;
        LIST(struct AvroValue) parts; // a record's fields; an array's items; a map's keys and values in turn
    };
} AvroValue;

// A type that contains itself is refused.
MUST_USE const AvroType *avro_parse_schema(Arena *arena, Text json, Error *err);
// The field of a record that has this id. NULL if it is missing or null, or `record` is NULL or no record.
const AvroValue *avro_field(const AvroValue *record, int32_t id);

typedef struct AvroReader AvroReader;

// `bytes` are padded like an arena's, and outlast the reader. An error does not name the file.
MUST_USE AvroReader *avro_open(Text bytes, Arena *arena, Error *err);
// `*out` is NULL at the end, and lasts until the next call.
MUST_USE bool avro_next(AvroReader *reader, const AvroValue **out, Error *err);

// The caller appends each record to `block` in the order of its schema.
typedef struct AvroWriter {
    TextBuffer file, block;
    int64_t record_count; // in `block`
    char sync[16];
} AvroWriter;

// `metadata` has keys and values in turn.
AvroWriter avro_writer(Arena *arena, const char *schema, NameList metadata);
void avro_end_record(AvroWriter *writer);
Text avro_finish(AvroWriter *writer);
// Also an int, a boolean's false, a union's branch, and the count that begins or ends an array.
void avro_put_long(TextBuffer *out, int64_t value);
void avro_put_text(TextBuffer *out, Text text);

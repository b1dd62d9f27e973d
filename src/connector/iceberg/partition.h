// connector/iceberg/partition.h: partition specs, their transforms, and what a partition says of its rows.
#pragma once
#include "connector/iceberg/schema.h"

typedef enum Transform {
    TRANSFORM_IDENTITY,
    TRANSFORM_YEAR,
    TRANSFORM_MONTH,
    TRANSFORM_DAY,
    TRANSFORM_HOUR,
    TRANSFORM_VOID,
    TRANSFORM_BUCKET,
    TRANSFORM_TRUNCATE,
} Transform;

typedef struct PartitionField {
    const char *name;
    int32_t id, source_id;
    Transform transform;
    int32_t width; // of a truncation, or the number of buckets
    const Type *source_type, *type;
} PartitionField;

typedef struct PartitionSpec {
    int32_t id;
    json_t *json; // the array of fields
    LIST(PartitionField) fields;
    bool is_partitioned; // not all of its fields are void
    const char *fault;   // why it cannot be used, or NULL; it matters only once a manifest has it
} PartitionSpec;

typedef LIST(Schema) Schemas;

// A source column has its type in the last of `schemas` that has it.
PartitionSpec spec_parse(int32_t id, json_t *fields, Schemas schemas, Arena *arena);
// The fields for the property `partitioning`, such as 'day(ts)'. Those that `specs`, a table's JSON of them,
// already has keep their ids; others take the next after `last_id`.
MUST_USE json_t *spec_from_texts(NameList texts, const Schema *schema, const json_t *specs, int32_t last_id,
                                 Arena *arena, Error *err);
NameList spec_to_texts(const PartitionSpec *spec, const Schema *schema, Arena *arena);

const Vector *partition_transform(const PartitionField *field, const Vector *source, Arena *arena);
// From what is known of a field's values, what follows for its source's. It borrows `values`.
ValueRange partition_source_range(const PartitionField *field, const ValueRange *values, Arena *arena);
// Bytes that are equal for the same partition of the same spec.
Text partition_key(const PartitionSpec *spec, const Value *values, Arena *arena);

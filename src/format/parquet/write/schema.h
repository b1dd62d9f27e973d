// format/parquet/write/schema.h: how SQL types are stored.
// A "stored" value is an integer in the file's unit, the bits of a float, or a string.
#pragma once
#include "format/format.h"
#include "format/parquet/metadata.h"

// A field without children, which has a chunk in each row group.
typedef struct StoredLeaf {
    const FileField *field;
    NameList path;
    Physical physical;
    const Type *stored;   // boolean, integer, bigint, varbinary, or a type of 128 bits
    uint32_t fixed_bytes; // for PHYSICAL_FIXED
    int64_t divisor;      // from the type's unit of time to the file's; zero if values are stored as they are
    uint16_t max_definition, max_repetition;
} StoredLeaf;

typedef struct StoredSchema {
    FileFields columns;
    LIST(StoredLeaf) leaves; // depth first
    TextBuffer elements;     // the footer's list of SchemaElement, without its header
    uint32_t element_count;
} StoredSchema;

MUST_USE bool stored_schema_make(StoredSchema *out, FileFields columns, Arena *arena, Error *err);
// Whether child `index` of `parent`, which is NULL for a column, can never be null.
static inline bool field_is_required(const FileField *parent, const FileField *field, uint32_t index) {
    return field->is_required || (parent && parent->type->kind == TYPE_MAP && index == 0);
}

// Stored values, maybe in a narrower layout, from a flat or dictionary vector in which no row is null.
MUST_USE const Vector *leaf_store(const StoredLeaf *leaf, const Vector *values, Arena *arena, Error *err);
Value leaf_restore(const StoredLeaf *leaf, Value stored);
// Writes a stored number as the file spells it, in at most 16 bytes, and returns how many.
size_t leaf_spell(const StoredLeaf *leaf, int128 stored, uint8_t *out);

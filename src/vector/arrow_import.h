// vector/arrow_import.h: from another program's Arrow schemas and record batches to SQL types and vectors.
// The interface tells no sizes of buffers, so those are taken on trust. Offsets, indexes and values are
// checked. docs/library.md has the table of types.
#pragma once
#include "type/zone.h"
#include "vector/arrow_export.h"

// How an array holds its values.
typedef enum ArrowForm {
    ARROW_NULLS,
    ARROW_BITS,
    ARROW_SIGNED, // integers, decimals, and counts of a unit of time
    ARROW_UNSIGNED,
    ARROW_FLOATS,
    ARROW_OCTETS,     // a uuid
    ARROW_INTERVALS,  // of several parts
    ARROW_OFFSETS,    // strings, lists or maps
    ARROW_FIXED_SIZE, // strings or lists
    ARROW_STRING_VIEWS,
    ARROW_LIST_VIEWS,
    ARROW_STRUCT,
    ARROW_DICTIONARY, // its children describe the indexes and the entries
    ARROW_RUNS,
} ArrowForm;

typedef struct ArrowField {
    const char *name;
    const Type *type;
    ArrowForm form;
    uint32_t width;         // the bytes of a value or an offset; for ARROW_FIXED_SIZE, that size
    int64_t picos_per_unit; // zero unless it counts time
    ZoneId zone;
    LIST(struct ArrowField) children;
} ArrowField;

// Of a record batch: a struct, whose children are the columns. It lives in `arena`, and borrows nothing.
MUST_USE const ArrowField *arrow_import_schema(Arena *arena, const ArrowSchema *schema, Error *err);
// Whether the batch has the buffers and children that its schema calls for. This must precede the next.
MUST_USE bool arrow_check_batch(const ArrowField *root, const ArrowArray *batch, Error *err);
// The rows `first` + each of `rows` of one column, copied to `arena`. It is flat, or a nest.
MUST_USE Vector *arrow_import_column(const ArrowField *root, const ArrowArray *batch, uint32_t column,
                                     int64_t first, Rows rows, Arena *arena, Error *err);

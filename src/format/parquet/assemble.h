// format/parquet/assemble.h: making a scan's column from the leaves that its Projection names.
#pragma once
#include "format/parquet/chunk.h"

// How one field is made.
typedef struct Assembly {
    const ParquetField *field; // NULL for one that is all nulls
    const Type *type;
    struct Assembly *children; // one for each of the type's fields
    // The leaf to read: the field's own, or one for its levels alone if no child has any.
    const ParquetColumn *column;
    ColumnReader *reader; // for that, from the caller
} Assembly;
typedef LIST(Assembly *) Leaves; // those with a `column`

// An assembly for each of the scan's columns.
MUST_USE Assembly *assembly_plan(const FileScan *scan, Arena *arena, Leaves *leaves, Error *err);
void assembly_start_leaf(const Assembly *leaf, uint32_t group, bool uses_offsets);
// `rows` are as for chunk_load_flat(). The result may be a nest.
MUST_USE Vector *assembly_load(const Assembly *column, uint64_t first_row, Rows rows, Arena *arena,
                               Error *err);

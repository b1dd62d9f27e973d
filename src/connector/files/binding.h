// connector/files/binding.h: how a column of a table is found in one file, and as which type it is read.
#pragma once
#include "base/hash.h"
#include "connector/files/scan.h"

// Some fields of a file, which are indexed by name once a search needs that.
typedef struct FieldIndex {
    FileFields fields;
    Map by_name;
} FieldIndex;

// Start with all but `columns.by_name`.
typedef struct Binder {
    const DataFile *file;
    ColumnMatch column_match, field_match;
    bool only_widens;
    Arena *arena;
    FieldIndex columns;
} Binder;

// `position` is where the column must be for MATCH_POSITION, and otherwise where to look first. `use` may be
// NULL.
MUST_USE bool bind_column(Binder *binder, const FileField *wanted, uint32_t position, const FieldUse *use,
                          Projection *out, Error *err);

// connector/lake/copy.h: COPY (query) TO 'path'.
#pragma once
#include "connector/lake/names.h"
#include "format/format.h"

MUST_USE TableWrite *copy_begin(const Directory *directory, const char *path, ColumnDefs columns,
                                Options options, Arena *arena, Error *err);

// A statement whose options have been checked.
typedef struct Copy {
    const Storage *storage;
    const char *path;
    const Format *format;
    Options options; // the format's
    bool overwrites;
    ColumnDefs columns;
    FileFields stored;    // the columns that are not partition keys
    LIST(uint32_t) order; // the positions of those, then of the keys
    uint64_t target_bytes;
} Copy;

// copy_file.c and copy_folder.c
MUST_USE TableWrite *copy_to_file(const Copy *copy, Arena *arena, Error *err);
MUST_USE TableWrite *copy_to_folder(const Copy *copy, Arena *arena, Error *err);
MUST_USE bool copy_fail_taken(const Copy *copy, Error *err);

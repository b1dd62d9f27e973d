// connector/lake/copy.h: COPY (query) TO 'path'.
#pragma once
#include "connector/lake/names.h"
#include "format/format.h"

MUST_USE TableWrite *copy_begin(const Directory *directory, const char *path, ColumnDefs columns,
                                Options options, Arena *arena, Error *err);
MUST_USE TableWrite *copy_restore(const Directory *directory, Text saved, Arena *arena, Error *err);

// A statement whose options have been checked.
typedef struct Copy {
    const Storage *storage;
    const char *spelled_path;
    Options given; // all of the statement's
    char tag[17];  // in the name of each file of a folder
    bool is_folder, is_restored;
    const char *path;
    const Format *format;
    Options options;   // the format's
    FileWriter *model; // a writer that has no file
    bool overwrites;
    ColumnDefs columns;
    FileFields stored;    // the columns that are not partition keys
    LIST(uint32_t) order; // the positions of those, then of the keys
    uint64_t target_bytes;
} Copy;

Text copy_save(const Copy *copy, Arena *arena);

// copy_file.c and copy_folder.c
MUST_USE TableWrite *copy_to_file(const Copy *copy, Arena *arena, Error *err);
MUST_USE TableWrite *copy_to_folder(const Copy *copy, Arena *arena, Error *err);
MUST_USE bool copy_fail_taken(const Copy *copy, Error *err);

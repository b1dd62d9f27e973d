// connector/lake/names.h: the schemas and tables that the entries of the data directory stand for.
// Nothing is remembered between calls, so every query sees the directory as it is then.
#pragma once
#include "storage/storage.h"

#define OWN_FOLDER "_stretto" // in the directory

typedef struct Directory {
    const Storage *storage;
    const char *root; // NULL if there is none, and so no table
} Directory;

// These two add to `out`, which is then sorted and has each name once.
MUST_USE bool directory_schemas(const Directory *directory, Arena *arena, NameList *out, Error *err);
MUST_USE bool directory_tables(const Directory *directory, const char *schema, Arena *arena, NameList *out,
                               Error *err);
// `out` is named by its path, or is ENTRY_MISSING. If no table has the name, it may be a file of no known
// format.
MUST_USE bool directory_find(const Directory *directory, const char *schema, const char *name, Arena *arena,
                             Entry *out, Error *err);
// Whether it is a folder, or has the extension of a format.
bool entry_is_table(Entry entry);

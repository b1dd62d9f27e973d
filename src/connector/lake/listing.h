// connector/lake/listing.h: the data files in folders, and the folders that are more than their files.
#pragma once
#include "storage/storage.h"

// In an object store, what COPY has not finished holds a folder of this name.
#define UNFINISHED_FOLDER "_UNFINISHED"

typedef struct ListedFile {
    Entry entry;           // named by its path
    uint32_t partition_at; // key=value folders count from here in the path
} ListedFile;

typedef struct Listing {
    LIST(ListedFile) files;     // each once
    const char *iceberg_folder; // instead, if all that was asked for is one Iceberg table
} Listing;

// The entries of a folder, named by their paths, after those that `out` has.
MUST_USE bool list_paths(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err);
// A file, or a folder at any depth. Both are TABLE_NOT_FOUND if they find nothing.
MUST_USE bool list_entry(const Storage *storage, Entry entry, Arena *arena, Listing *out, Error *err);
MUST_USE bool list_patterns(const Storage *storage, NameList patterns, Arena *arena, Listing *out,
                            Error *err);
// Fails if the path is at any depth within a table that has a log of its own.
MUST_USE bool check_outside_tables(const Storage *storage, const char *path, Arena *arena, Error *err);

// Fails if the folder with these entries is such a table itself.
MUST_USE bool check_no_table(const Storage *storage, const char *folder, Entries entries, Arena *arena,
                             Error *err);

// In any letter case, with fnmatch()'s extended patterns.
bool name_matches(const char *pattern, const char *name);

// One key=value folder, still escaped.
typedef struct PathKey {
    Text key, value;
} PathKey;
// Finds the next such folder in `*path`, and moves past it.
bool path_next_key(const char **path, PathKey *out);

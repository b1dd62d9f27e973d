// connector/iceberg/contents.h: the files of one snapshot, read as far as they are needed.
// Any thread may load more. What a call has loaded never changes afterwards.
#pragma once
#include "base/hash.h"
#include "connector/iceberg/manifest.h"

#include <pthread.h>

typedef LIST(const ContentFile *) FileRefs;

typedef struct Contents {
    const TableMetadata *metadata;
    const json_t *snapshot; // NULL for a table that has none
    Manifests manifests;
    ContentFiles *files; // for each manifest
    // The rest is private.
    pthread_mutex_t lock;
    Arena *arena;
    bool *is_loaded, is_listed, is_indexed;
    Map deletes; // FileRefs, by the hash of what they apply to: a file, a partition or everything
} Contents;

Contents *contents_new(const TableMetadata *metadata, const json_t *snapshot, Arena *arena);
// Reads the manifest list.
MUST_USE bool contents_list(Contents *contents, Error *err);
// Also the manifests that `wanted` flags, or all without it, and always those of deletes.
MUST_USE bool contents_load(Contents *contents, const bool *wanted, Error *err);
// The files that delete rows of a data file. They have been loaded.
FileRefs contents_deletes_of(const Contents *contents, const ContentFile *file, Arena *arena);
// By the bounds of the paths in a file of position deletes.
bool deletes_may_name(const ContentFile *deletes, const char *path);
// Every file, of rows or of deletes. All have been loaded.
FileRefs contents_all(const Contents *contents, Arena *arena);

// A file's number names it within its snapshot.
static inline uint64_t file_number(uint32_t manifest, uint32_t entry) {
    return (uint64_t)manifest << 32 | entry;
}
static inline uint32_t file_manifest(uint64_t number) { return (uint32_t)(number >> 32); }
static inline const ContentFile *contents_file(const Contents *contents, uint64_t number) {
    return &contents->files[file_manifest(number)].items[(uint32_t)number];
}

// Maps texts, which it borrows, to pointers. Start with `{.arena = arena}`.
void *texts_get(const Map *map, Text key);
void texts_put(Map *map, Text key, const void *value);
// The list that the map has for the key; it is made if need be.
FileRefs *texts_files(Map *map, Text key);
// The files of rows among `files`, in a list for each partition.
typedef LIST(FileRefs *) FileGroups;
FileGroups files_by_partition(FileRefs files, Arena *arena);

// connector/iceberg/metadata.h: one version of a table's metadata file. It does not change once it is parsed.
// The JSON is kept whole, so that a commit carries over what Stretto does not know of.
#pragma once
#include "base/codec.h"
#include "connector/iceberg/partition.h"

enum { NO_SNAPSHOT = -1 };

typedef struct TableMetadata {
    json_t *json; // version 1's has been given the members that version 2 requires
    int32_t format_version;
    const char *path;     // of the file; NULL for a table that is yet to be created
    const char *location; // of the table, as its files spell it
    const char *moved_to; // where that really is, or NULL
    const Storage *storage;
    const char *uuid; // may be empty
    Schemas schemas;  // the current one is last
    const Schema *schema;
    LIST(PartitionSpec) specs;
    const PartitionSpec *spec; // for new files
} TableMetadata;

// `moved_to` may be NULL.
MUST_USE TableMetadata *metadata_parse(json_t *json, const Storage *storage, const char *path,
                                       const char *moved_to, Arena *arena, Error *err);
// With `is_in_place`, the table is the folder above the file's, wherever the file says that it is.
MUST_USE TableMetadata *metadata_read(const Storage *storage, const char *path, bool is_in_place,
                                      Arena *arena, Error *err);
// The same under the schema that a snapshot had, by which its manifests are read: a table that was replaced
// may have given a column's id another type.
MUST_USE const TableMetadata *metadata_at(const TableMetadata *metadata, const json_t *snapshot, Arena *arena,
                                          Error *err);
// What another node needs in order to read or write data files: all but the history.
void metadata_save(const TableMetadata *metadata, Codec *codec);
MUST_USE TableMetadata *metadata_restore(const Storage *storage, Codec *codec, Error *err);

// Each is NULL if there is none.
json_t *metadata_snapshot(const TableMetadata *metadata, int64_t id);
json_t *metadata_current_snapshot(const TableMetadata *metadata);
const char *metadata_property(const TableMetadata *metadata, const char *name, const char *otherwise);
int64_t metadata_number(const TableMetadata *metadata, const char *name, int64_t otherwise);
MUST_USE const PartitionSpec *metadata_spec(const TableMetadata *metadata, int64_t id, Error *err);

static inline int64_t snapshot_id_of(const json_t *snapshot) {
    return json_number_or(snapshot, "snapshot-id", NO_SNAPSHOT);
}

// Every name that Stretto gives to a table's file or folder holds the table's mark, so that what a killed
// writer left can be told from the user's own files.
const char *metadata_mark(const TableMetadata *metadata, Arena *arena);
// A new name in the form of a UUID, which begins with the mark.
const char *metadata_new_name(const TableMetadata *metadata, Arena *arena);
const char *uuid_new(Arena *arena);
// The location of a file in the table's folder of metadata.
const char *metadata_file(const TableMetadata *metadata, const char *name, Arena *arena);

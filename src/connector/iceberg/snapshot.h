// connector/iceberg/snapshot.h: a new snapshot, as the files that it adds to its parent and takes from it.
#pragma once
#include "connector/iceberg/contents.h"
#include "connector/iceberg/revision.h"

// What is remembered of a new file of rows or of deletes, once its manifest is written.
typedef struct AddedFile {
    FileContent content;
    int32_t spec_id;
    Text partition_key;
    int64_t row_count, size_bytes;
} AddedFile;

typedef struct SnapshotChange {
    int64_t id;
    const char *operation; // "append", "overwrite", "delete" or "replace"
    bool has_no_parent;    // it replaces the table
    Contents *read;        // the snapshot on which the statement worked
    LIST(AddedFile) added;
    FileRefs removed;   // data files of `read`
    FileRefs changed;   // those, and the ones that `added` deletes rows from
    Manifests of_added; // written once for all attempts
} SnapshotChange;

int64_t snapshot_id_new(void);
// Writes manifests for new files, and keeps no pointer to them. It adds the path of each manifest to
// `written` before writing it.
MUST_USE bool snapshot_add_files(SnapshotChange *change, const TableMetadata *metadata, ContentFiles files,
                                 Arena *arena, NameList *written, Error *err);
// `*conflict` says what another writer has done since `read` that rules the change out; or is NULL, and the
// snapshot has been added. `metadata` is what the files were written for.
MUST_USE bool snapshot_apply(const SnapshotChange *change, const TableMetadata *metadata, Revision *revision,
                             const char **conflict, Error *err);

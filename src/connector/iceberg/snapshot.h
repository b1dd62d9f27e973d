// connector/iceberg/snapshot.h: a new snapshot, as the files that it adds to its parent and takes from it.
#pragma once
#include "connector/iceberg/contents.h"
#include "connector/iceberg/revision.h"

typedef struct SnapshotChange {
    int64_t id;
    const char *operation; // "append", "overwrite", "delete" or "replace"
    bool has_no_parent;    // it replaces the table
    Contents *read;        // the snapshot on which the statement worked
    ContentFiles added;    // of rows or of deletes
    FileRefs removed;      // data files of `read`
    FileRefs changed;      // those, and the ones that `added` deletes rows from
    Manifests of_added;    // snapshot_prepare() writes them, once for all attempts
} SnapshotChange;

int64_t snapshot_id_new(void);
// It adds the path of each file to `written` before writing it.
MUST_USE bool snapshot_prepare(SnapshotChange *change, const TableMetadata *metadata, Arena *arena,
                               NameList *written, Error *err);
// `*conflict` says what another writer has done since `read` that rules the change out; or is NULL, and the
// snapshot has been added. `metadata` is what the files were written for.
MUST_USE bool snapshot_apply(const SnapshotChange *change, const TableMetadata *metadata, Revision *revision,
                             const char **conflict, Error *err);

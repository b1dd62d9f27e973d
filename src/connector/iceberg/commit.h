// connector/iceberg/commit.h: changing a table atomically, beside other writers.
// Invariant: every file that a commit names is durable before the catalog hears of it, and is removed only
// once it is certain that the commit did not happen.
#pragma once
#include "connector/iceberg/catalog.h"
#include "connector/iceberg/revision.h"

typedef struct IcebergConnector {
    Connector connector;
    Arena *arena;
    IcebergCatalog *catalog;
    const Storage *storage;
} IcebergConnector;

// `*metadata` is NULL for a view, or if nothing has the name.
MUST_USE bool iceberg_load(const IcebergConnector *connector, TableName name, Arena *arena,
                           CatalogEntry *entry, TableMetadata **metadata, Error *err);

typedef struct Commit {
    const IcebergConnector *connector;
    TableName name;
    const TableMetadata *seen; // the table as the statement knows it
    // Steps that are already made. The table must then still be the draft's base, or be missing if it has
    // none.
    const Revision *draft;
    // Makes the change to the table as it now is. It is called again whenever another writer came first.
    bool (*revise)(void *context, Revision *revision, Error *err);
    void *context;
    int64_t snapshot_id; // that revise() adds, or zero
} Commit;

// Never COMMIT_CONFLICT: one that trying again cannot resolve is a failure.
CommitOutcome iceberg_commit(const Commit *commit, Budget *budget, Error *err);
bool fail_conflict(TableName name, const char *reason, Error *err);
// Waits a random while that grows with `took_ns`, the time of the attempt. False once it is time to give up.
bool back_off(int64_t began_ns, int64_t took_ns, uint32_t attempt);

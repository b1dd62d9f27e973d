// connector/iceberg/catalog.h: what names Iceberg tables, and makes a change to one atomic.
// A catalog knows nothing of schemas, snapshots or manifests. It may be used from any thread, and its calls
// may wait. What a call returns lives in the arena that it was given.
#pragma once
#include "spi/connector.h"
#include "storage/storage.h"

#include <jansson.h>

typedef struct IcebergCatalog IcebergCatalog;

// What a name stands for at one moment. All zeros if there is no such table or view.
typedef struct CatalogEntry {
    const char *metadata_location; // of a table
    json_t *metadata;              // if the catalog sent it along; otherwise the connector reads the file
    Table *view;                   // of a view: its columns, comment and definition
    void *state;                   // the catalog's own, for commit()
} CatalogEntry;

// One change to a table, said in two ways. A catalog uses one of them.
typedef struct CatalogCommit {
    const char *schema, *name;
    const CatalogEntry *base; // NULL creates the table; a name that is taken is COMMIT_CONFLICT
    // The arrays of the REST protocol's CommitTableRequest. A creation has `assert-create`, and all the
    // updates that make a table from nothing.
    json_t *requirements, *updates;
    // Unless the catalog `writes_metadata`: the new file, which is durable, and what it says. It takes the
    // place of the base's, if that is still current.
    const char *metadata_location;
    json_t *metadata;
    ColumnDefs columns; // the visible ones afterwards, for a catalog that keeps a copy
} CatalogCommit;

typedef enum CommitOutcome {
    COMMIT_FAILED,   // with an error, and certainly nothing changed
    COMMIT_UNKNOWN,  // with an error, such as a lost answer: it may have happened, so its files must stay
    COMMIT_CONFLICT, // another writer came first, and nothing changed: the connector loads and tries again
    COMMIT_DONE,
} CommitOutcome;

// An operation that changes something may be NULL, and is then NOT_SUPPORTED.
typedef struct IcebergCatalogOps {
    bool writes_metadata; // the server applies the updates and writes the file
    bool (*list_schemas)(IcebergCatalog *catalog, Arena *arena, NameList *out, Error *err);
    // `location` may be NULL. Fails with SCHEMA_ALREADY_EXISTS.
    bool (*create_schema)(IcebergCatalog *catalog, const char *schema, const char *location, Error *err);
    // Fails with SCHEMA_NOT_EMPTY.
    bool (*drop_schema)(IcebergCatalog *catalog, const char *schema, Error *err);
    bool (*rename_schema)(IcebergCatalog *catalog, const char *schema, const char *name, Error *err);
    // The folder in which the connector makes one for a new table that has no `location` property.
    const char *(*schema_location)(IcebergCatalog *catalog, const char *schema, Arena *arena, Error *err);

    // Tables and views, or only views. A schema that is not there has none.
    bool (*list)(IcebergCatalog *catalog, const char *schema, bool only_views, Arena *arena, NameList *out,
                 Error *err);
    // `out` arrives as zeros. A table of another kind is UNSUPPORTED_TABLE_TYPE.
    bool (*load)(IcebergCatalog *catalog, const char *schema, const char *name, Arena *arena,
                 CatalogEntry *out, Error *err);
    CommitOutcome (*commit)(IcebergCatalog *catalog, const CatalogCommit *commit, Arena *arena, Error *err);
    // These two take tables and views, by the entry that load() gave, and touch no file: the connector
    // deletes what a dropped table owned. A name that is taken is TABLE_ALREADY_EXISTS.
    bool (*rename)(IcebergCatalog *catalog, TableName from, const CatalogEntry *entry, TableName to,
                   Error *err);
    bool (*drop)(IcebergCatalog *catalog, TableName name, const CatalogEntry *entry, Error *err);
    // As ConnectorOps has it. A changed comment arrives as a replacement.
    bool (*create_view)(IcebergCatalog *catalog, const Table *view, bool replace, Error *err);
    void (*destroy)(IcebergCatalog *catalog);
} IcebergCatalogOps;

struct IcebergCatalog {
    const IcebergCatalogOps *ops;
    // NULL, unless the catalog's locations are plain paths in one folder, which may move: then how other
    // engines spell that folder now.
    const char *home_location;
};

// The connector owns `catalog`. `storage` must outlast it, and takes locations as Iceberg's files spell them:
// s3://bucket/key, s3a://…, file:/path, file:///path and /path.
Connector *iceberg_connector_create(IcebergCatalog *catalog, const Storage *storage);

// query/listings/listing.h: the virtual tables that list what catalogs hold. The context of each is a
// Catalogs.
#pragma once
#include "query/catalogs/catalog.h"

extern const VirtualTableDef information_schema_tables[], system_metadata_tables[], system_jdbc_tables[];

// What DESCRIBE says of a column as `Extra`; or NULL.
const char *listing_extra_info(const Table *table, const ColumnDef *column, Arena *arena);

typedef enum ListingDepth {
    LIST_NAMES,  // a table has only its name, and a `view` if it is one
    LIST_VIEWS,  // only those, opened
    LIST_OPENED, // as in Trino, one that cannot be opened has no columns; DESCRIBE tells why
} ListingDepth;

// Visits the tables that the scan's filters may keep. Its first three columns must be the parts of their
// names.
MUST_USE bool listing_visit_tables(VirtualScan *scan, ListingDepth depth,
                                   void (*visit)(RowSet *rows, const Table *table), Error *err);
// Adds a row for each schema, with the name of its catalog in the column `catalog_at`, and its own in the
// other.
MUST_USE bool listing_add_schemas(VirtualScan *scan, uint32_t catalog_at, Error *err);

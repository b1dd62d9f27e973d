// connector/lake/created.h: the schemas, tables and views that were created in the lake, kept under
// DIR/_stretto.
#pragma once
#include "connector/iceberg/catalog.h"
#include "connector/lake/names.h"

// `location` is how other engines spell the directory, which has a root.
IcebergCatalog *created_catalog_new(const Directory *directory, const char *location);

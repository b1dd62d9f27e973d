// connector/hive/hive.h: the catalogs that a Hive metastore keeps, of Hive's tables or of Iceberg's.
#pragma once
#include "connector/kinds.h"

extern const char *const hive_properties[], *const iceberg_metastore_properties[];

MUST_USE Connector *hive_create(const CatalogSetup *setup, Error *err);
MUST_USE Connector *iceberg_metastore_create(const CatalogSetup *setup, Error *err);

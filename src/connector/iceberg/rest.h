// connector/iceberg/rest.h: the iceberg connector on a catalog that speaks Iceberg's REST protocol.
#pragma once
#include "connector/kinds.h"

extern const char *const iceberg_rest_properties[]; // ends with NULL
MUST_USE Connector *iceberg_rest_create(const CatalogSetup *setup, Error *err);

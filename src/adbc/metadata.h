// adbc/metadata.h: what a connection tells of the driver, and of catalogs, schemas, tables and columns.
#pragma once
#include "adbc/stretto.h"

void adbc_metadata_fill(struct AdbcDriver *driver); // as adbc_database_fill()

// connector/lake/lake.h: the catalog whose tables are the files and folders under one directory.
#pragma once
#include "spi/connector.h"

// `root` is --data; without it there are no tables, only open_files().
// A server gives `allowed`: paths start at `root`, and nothing is touched outside it and those locations.
// With NULL, paths start at the working directory. Free the connector with its destroy().
MUST_USE Connector *lake_create(const char *root, const NameList *allowed, Error *err);

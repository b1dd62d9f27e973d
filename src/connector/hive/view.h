// connector/hive/view.h: views in a metastore, as Trino and Presto store them.
#pragma once
#include "connector/hive/objects.h"

static inline bool stored_is_view(const Wire *table) { return table_is_of_type(table, "VIRTUAL_VIEW"); }
// One in Hive's or Spark's dialect is NOT_SUPPORTED.
MUST_USE Table *view_of_metastore(const Wire *stored, Arena *arena, Error *err);
MUST_USE bool metastore_create_view(const Metastore *metastore, const Table *view, bool replace, Error *err);

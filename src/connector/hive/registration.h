// connector/hive/registration.h: what a write tells the metastore.
#pragma once
#include "connector/hive/table.h"

typedef struct Registration {
    const Metastore *metastore;
    TableName name;
    Wire *stored;         // the table, as the write began with it
    const char *location; // without a last slash
    NameList partitions;  // the names of those that have new files, each once
    Arena *arena;
} Registration;

// The table gets its name last, with all its partitions. After a failure, `*may_exist` says that its files
// must stay.
MUST_USE bool register_table(const Registration *registration, bool *may_exist, Error *err);
// Checks that the table is still the same, adds the partitions that are new, and clears its row counts.
MUST_USE bool register_insertion(const Registration *registration, Error *err);

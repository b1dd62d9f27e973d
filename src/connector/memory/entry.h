// connector/memory/entry.h: what a name in the catalog stands for. An entry never changes: renaming a table,
// or commenting on it, makes another entry for the same rows.
#pragma once
#include "connector/memory/stored_table.h"

typedef struct Entry {
    const char *name;  // first, as the catalog's key
    Table definition;  // its columns, comment and view
    StoredTable *rows; // NULL for a view
    Arena *arena;
    atomic_size_t references;
} Entry;

// With one reference, and one of its own to `rows`. Copies the rest.
Entry *entry_create(Budget *budget, const char *name, const Table *definition, StoredTable *rows);
MUST_USE Entry *entry_change(const Entry *entry, const TableChange *change, Error *err);
Entry *entry_retain(Entry *entry);
void entry_release(void *entry);

// snapshot.c: the entry with its present rows, for as long as `arena` lives. NULL once they are dropped.
Table *snapshot_create(Entry *entry, Arena *arena);
Entry *snapshot_entry(const Table *snapshot);
const Segment *snapshot_rows(const Table *snapshot);

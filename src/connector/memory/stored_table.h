// connector/memory/stored_table.h: one memory table, shared by the catalog and the queries that use it.
#pragma once
#include "connector/memory/segment.h"

#include <pthread.h>

typedef struct StoredTable {
    const char *name; // first, as the catalog's key
    const char *schema, *comment;
    ColumnDefs columns;
    TypeList types;
    Arena *arena; // holds all of this; its budget takes the rows too
    atomic_size_t references;

    pthread_mutex_t lock; // over the rest
    Segment *newest;
    Sketch *sketches; // for each column
    bool is_dropped;
} StoredTable;

// Empty, with one reference. Copies its arguments.
StoredTable *stored_table_create(Budget *budget, TableName name, ColumnDefs columns, const char *comment);
StoredTable *stored_table_retain(StoredTable *table);
void stored_table_release(void *table);
// Refuses further rows, and frees those that no snapshot holds.
void stored_table_drop(StoredTable *table);

// Adds the rows of its sinks to the table at commit().
TableWrite *stored_table_write(StoredTable *table, Arena *arena);

// snapshot.c: the table's present rows, for as long as `arena` lives. NULL once it is dropped.
Table *snapshot_create(StoredTable *table, Arena *arena);
StoredTable *snapshot_table(const Table *snapshot);

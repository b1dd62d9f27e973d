// connector/memory/stored_table.h: the rows of one memory table, shared by the catalog and the queries that
// use it.
#pragma once
#include "connector/memory/segment.h"
#include "spi/connector.h"

#include <pthread.h>

typedef struct StoredTable {
    TypeList types;
    Arena *arena; // holds all of this; its budget takes the rows too
    atomic_size_t references;

    pthread_mutex_t lock; // over the rest
    Segment *newest;
    Sketch *sketches; // for each column
    bool is_dropped;
} StoredTable;

// Empty, with one reference. Copies the columns' types.
StoredTable *stored_table_create(Budget *budget, ColumnDefs columns);
StoredTable *stored_table_retain(StoredTable *table);
void stored_table_release(void *table);
// Refuses further rows, if `newest` is still the last that it has.
bool stored_table_close(StoredTable *table, const Segment *newest);
// Refuses further rows, and frees those that no snapshot holds.
void stored_table_drop(StoredTable *table);

// Adds the rows of its sinks to the table at commit(). `name` and `columns` must last as long as `arena`.
TableWrite *stored_table_write(StoredTable *table, TableName name, ColumnDefs columns, Arena *arena);

// spi/row_table.h: a RowSet as a table, which this node reads as one split.
#pragma once
#include "spi/row_set.h"

// Connectors embed it, with `row_table_ops`.
typedef struct RowTable {
    Table table;
    RowSet rows;
    // May be NULL. Otherwise each scan gets rows of its own from it, on a thread that may wait.
    bool (*fill)(const struct RowTable *table, const Scan *scan, RowSet *rows, Error *err);
} RowTable;

extern const TableOps row_table_ops;
// Appends to the columns of both the table and its rows, which have their arena by now.
void row_table_add_column(RowTable *table, ColumnDef column);

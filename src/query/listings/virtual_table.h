// query/listings/virtual_table.h: tables whose rows the engine makes up: information_schema and system.
#pragma once
#include "spi/row_set.h"

// What a table's rows are made from.
typedef struct VirtualScan {
    void *context;
    const Scan *scan; // NULL unless the table is pruned
    RowSet rows;
} VirtualScan;

typedef struct VirtualTableDef {
    const char *schema, *name;
    const ColumnDef *columns;
    uint32_t column_count;
    bool (*fill)(VirtualScan *scan, Error *err); // NULL if it never has rows
    // Filled for each scan, with its filters at hand. Otherwise once, when the statement finds it.
    bool pruned;
} VirtualTableDef;
#define COLUMNS(array) array, COUNT_OF(array)

// Whether the query's filters may keep a row with `value` in the table's `column`.
bool virtual_scan_wants(const VirtualScan *scan, uint32_t column, const char *value);

// `defs` ends with a row of zeros. These serve the connector's calls of the same names.
void virtual_list_tables(const VirtualTableDef *defs, const char *schema, Arena *arena, NameList *out);
MUST_USE bool virtual_find_table(const VirtualTableDef *defs, void *context, const char *schema,
                                 const char *name, Arena *arena, Table **out, Error *err);

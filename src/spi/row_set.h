// spi/row_set.h: a small table built value by value: a listing, a plan's text, a system table.
#pragma once
#include "spi/connector.h"

typedef struct RowSet {
    Arena *arena;
    const ColumnDef *columns;
    uint32_t column_count;
    LIST(Value) cells; // row after row
} RowSet;

#define ROW_SET(arena, columns) ((RowSet){arena, columns, COUNT_OF(columns), {0}})
#define VARCHAR_COLUMN(column) \
    { .name = (column), .type = &type_varchar }
#define BIGINT_COLUMN(column) \
    { .name = (column), .type = &type_bigint }
#define BOOLEAN_COLUMN(column) \
    { .name = (column), .type = &type_boolean }

void row_set_add_text(RowSet *rows, Text text);            // copies it
void row_set_add_string(RowSet *rows, const char *string); // likewise; NULL is null
void row_set_add_integer(RowSet *rows, int128 integer);
void row_set_add_nulls(RowSet *rows, uint32_t count);
void row_set_add_table_name(RowSet *rows, TableName name); // its three parts

static inline uint32_t row_set_count(const RowSet *rows) {
    return rows->column_count ? rows->cells.count / rows->column_count : 0;
}
// One column of the rows `first` + each of `selected`.
Vector *row_set_column(const RowSet *rows, uint32_t column, uint32_t first, Rows selected, Arena *arena);
// Up to PAGE_ROWS rows from `first` on.
const Page *row_set_page(const RowSet *rows, uint32_t first);

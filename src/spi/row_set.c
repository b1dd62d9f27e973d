// spi/row_set.c: collecting values, and handing them out as vectors.
#include "spi/row_set.h"

void row_set_add_text(RowSet *rows, Text text) {
    LIST_PUSH(rows->arena, &rows->cells, (Value){.text = {text_to_string(rows->arena, text), text.size}});
}

void row_set_add_string(RowSet *rows, const char *string) {
    if (string)
        row_set_add_text(rows, text_of(string));
    else
        row_set_add_nulls(rows, 1);
}

void row_set_add_nulls(RowSet *rows, uint32_t count) {
    while (count--)
        LIST_PUSH(rows->arena, &rows->cells, (Value){.is_null = true});
}

void row_set_add_table_name(RowSet *rows, TableName name) {
    row_set_add_string(rows, name.catalog);
    row_set_add_string(rows, name.schema);
    row_set_add_string(rows, name.table);
}

void row_set_add_integer(RowSet *rows, int128 integer) {
    LIST_PUSH(rows->arena, &rows->cells, (Value){.integer = integer});
}

Vector *row_set_column(const RowSet *rows, uint32_t column, uint32_t first, Rows selected, Arena *arena) {
    Value *values = ARENA_RAW(arena, Value, selected.count);
    for (uint32_t i = 0; i < selected.count; i++)
        values[i] = rows->cells.items[(first + rows_at(selected, i)) * rows->column_count + column];
    return vector_from_values(arena, rows->columns[column].type, values, selected.count);
}

const Page *row_set_page(const RowSet *rows, uint32_t first) {
    Page *page = page_new(rows->arena, rows->column_count, MIN(row_set_count(rows) - first, PAGE_ROWS));
    for (uint32_t column = 0; column < rows->column_count; column++)
        page->columns[column] = row_set_column(rows, column, first, rows_all(page->row_count), rows->arena);
    return page;
}

// cli/table.h: aligned columns for people to read. Rows are held back in batches to learn the widths, which
// only grow from one batch to the next.
#pragma once
#include "protocol/statement.h"

typedef struct TextTable {
    Arena *batch; // holds the cells
    ResultColumns columns;
    size_t *widths;
    LIST(Text) cells;
    uint64_t row_count; // drawn so far, the header included
} TextTable;

TextTable text_table_create(Arena *arena, ResultColumns columns);
void text_table_add(TextTable *table, Text cell); // row after row
// Between rows: whether to draw the batch now.
bool text_table_is_full(const TextTable *table);
// Appends the batch; the header before the first, and the count of rows after the last.
void text_table_draw(TextTable *table, TextBuffer *out, bool last);

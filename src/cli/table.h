// cli/table.h: aligned rows for people to read. Rows are held back in batches to learn the widths of their
// values, which only grow from one batch to the next.
#pragma once
#include "protocol/statement.h"

typedef enum TableForm {
    TABLE_FITTED,   // wraps text to fit the screen; vertical if that is not enough
    TABLE_VERTICAL, // a line for each value
    // As Trino's command line has them:
    TABLE_ALIGNED,
    TABLE_AUTO, // aligned if that fits the screen, else vertical
    TABLE_MARKDOWN,
} TableForm;

typedef struct TableSetup {
    TableForm form;
    uint32_t screen_width; // zero without a screen
    bool escapes;          // what could control a terminal
    bool is_styled;
} TableSetup;

typedef struct TextTable {
    TableSetup setup;
    ResultColumns columns;
    Arena *batch;     // holds the cells
    LIST(Text) cells; // a null's data is NULL
    uint32_t drawn_cells;
    TextBuffer scratch;
    Text *names;
    size_t *needs, *widths; // of each column: its widest line so far, and what it gets
    size_t name_width, value_width;
    uint64_t row_count; // drawn so far
    bool has_begun;
} TextTable;

TextTable text_table_create(Arena *arena, TableSetup setup, ResultColumns columns);
void text_table_add(TextTable *table, const Text *cell); // row after row; NULL for null
// Between rows: whether to draw the batch now.
bool text_table_is_full(const TextTable *table);
// Appends the batch's next row, or else returns false. The header comes before the first batch, and the count
// of rows after the `last`.
bool text_table_draw(TextTable *table, TextBuffer *out, bool last);

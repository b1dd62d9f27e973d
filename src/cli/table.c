// cli/table.c: drawing a table. A value with several lines takes several, each but its last marked with +.
#include "cli/table.h"

#include "cli/display.h"

#include <inttypes.h>

// One long value must not pad every row, so a column is no wider than this; longer values stick out.
enum { BATCH_ROWS = 1000, BATCH_BYTES = 4 << 20, MAX_WIDTH = 200 };

// Takes the first line off `*rest`, whose data is NULL once none is left.
static Text take_line(Text *rest) {
    if (!rest->data)
        return text_of("");
    const char *end = memchr(rest->data, '\n', rest->size);
    Text line = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = end ? (Text){end + 1, rest->size - line.size - 1} : (Text){0};
    return line;
}

void text_table_add(TextTable *table, Text cell) {
    size_t *width = &table->widths[table->cells.count % table->columns.count];
    TextBuffer shown = {.arena = table->batch};
    display_append(&shown, cell, "\n");
    LIST_PUSH(table->batch, &table->cells, buffer_text(&shown));
    for (Text rest = buffer_text(&shown); rest.data;) {
        size_t line_width = display_width(take_line(&rest));
        *width = MAX(*width, MIN(line_width, MAX_WIDTH));
    }
}

TextTable text_table_create(Arena *arena, ResultColumns columns) {
    TextTable table = {
        .batch = arena_child(arena), .columns = columns, .widths = ARENA_ARRAY(arena, size_t, columns.count)};
    FOR_EACH (column, columns)
        text_table_add(&table, text_of(column.name));
    return table;
}

bool text_table_is_full(const TextTable *table) {
    return table->cells.count / table->columns.count > BATCH_ROWS ||
           arena_size_bytes(table->batch) > BATCH_BYTES;
}

static void repeat(TextBuffer *out, char character, size_t count) {
    memset(buffer_reserve(out, count), character, count);
    buffer_commit(out, count);
}

// Uses the cells up.
static void draw_row(const TextTable *table, TextBuffer *out, Text *cells) {
    for (bool more = true; more;) {
        more = false;
        for (uint32_t column = 0; column < table->columns.count; column++) {
            Text line = take_line(&cells[column]);
            size_t width = display_width(line),
                   gap = table->widths[column] - MIN(width, table->widths[column]);
            bool continues = cells[column].data, right = type_is_numeric(table->columns.items[column].type);
            bool at_end = column + 1 == table->columns.count;
            buffer_puts(out, column ? "| " : " ");
            repeat(out, ' ', right ? gap : 0);
            buffer_append(out, line);
            repeat(out, ' ', right || (at_end && !continues) ? 0 : gap);
            buffer_puts(out, continues ? "+" : at_end ? "" : " ");
            more |= continues;
        }
        buffer_puts(out, "\n");
    }
}

static void draw_rule(const TextTable *table, TextBuffer *out) {
    for (uint32_t column = 0; column < table->columns.count; column++) {
        repeat(out, '-', table->widths[column] + 2);
        buffer_puts(out, column + 1 < table->columns.count ? "+" : "\n");
    }
}

void text_table_draw(TextTable *table, TextBuffer *out, bool last) {
    for (uint32_t cell = 0; cell < table->cells.count; cell += table->columns.count) {
        draw_row(table, out, &table->cells.items[cell]);
        if (table->row_count++ == 0)
            draw_rule(table, out);
    }
    arena_reset(table->batch);
    memset(&table->cells, 0, sizeof table->cells);
    if (last)
        buffer_printf(out, "(%" PRIu64 " row%s)\n", table->row_count - 1, table->row_count == 2 ? "" : "s");
}

// cli/table.c: drawing a table. A value with several lines takes several, each but its last marked with +.
#include "cli/table.h"

#include "cli/display.h"

#include <inttypes.h>

enum { BATCH_ROWS = 1000, TRINO_BATCH_ROWS = 10000, BATCH_BYTES = 4 << 20 };
// Without a screen, one long value must not pad every row: values that are wider than this stick out.
enum { MAX_WIDTH = 200 };
enum { LEAST_WRAPPED_WIDTH = 20, GAP_WIDTH = 3 };

static const Text null_text = {"NULL", 4};

// Takes a line off `*rest`, whose data is NULL once none is left. Unless `width` is zero, a wider one is cut,
// after a space if there is one in its second half.
static Text take_line(Text *rest, size_t width) {
    if (!rest->data)
        return text_of("");
    Text fitting = width ? display_prefix(*rest, width) : *rest;
    const char *end = memchr(rest->data, '\n', fitting.size);
    Text line = {rest->data, end ? (size_t)(end - rest->data) : fitting.size};
    if (!end && line.size < rest->size) {
        const char *space = memrchr(line.data + line.size / 2, ' ', line.size - line.size / 2);
        line.size = space ? (size_t)(space + 1 - line.data) : line.size;
    }
    size_t taken = line.size + (end != NULL);
    *rest = end || taken < rest->size ? (Text){rest->data + taken, rest->size - taken} : (Text){0};
    return line;
}

static size_t widest_line(Text rest) {
    size_t widest = 0;
    while (rest.data) {
        size_t width = display_width(take_line(&rest, 0));
        widest = MAX(widest, width);
    }
    return widest;
}

static Text keep(TextTable *table, Arena *arena, Text text) {
    if (table->setup.escapes) {
        table->scratch.size = 0;
        display_append(&table->scratch, text, "\n");
        text = buffer_text(&table->scratch);
    }
    return (Text){text_to_string(arena, text), text.size};
}

TextTable text_table_create(Arena *arena, TableSetup setup, ResultColumns columns) {
    TextTable table = {.setup = setup,
                       .columns = columns,
                       .batch = arena_child(arena),
                       .scratch = {.arena = arena},
                       .names = ARENA_ARRAY(arena, Text, columns.count),
                       .needs = ARENA_ARRAY(arena, size_t, columns.count),
                       .widths = ARENA_ARRAY(arena, size_t, columns.count)};
    FOR_EACH (column, columns) {
        size_t width = widest_line(table.names[column_at] = keep(&table, arena, text_of(column.name)));
        table.needs[column_at] = MAX(width, 1);
        table.name_width = MAX(table.name_width, width);
    }
    return table;
}

void text_table_add(TextTable *table, const Text *cell) {
    size_t *need = &table->needs[table->cells.count % table->columns.count];
    Text kept = cell ? keep(table, table->batch, *cell) : (Text){0};
    size_t width = cell ? widest_line(kept) : null_text.size;
    LIST_PUSH(table->batch, &table->cells, kept);
    *need = MAX(*need, width);
    table->value_width = MAX(table->value_width, width);
}

bool text_table_is_full(const TextTable *table) {
    uint32_t most = table->setup.form == TABLE_FITTED ? BATCH_ROWS : TRINO_BATCH_ROWS;
    return table->cells.count / table->columns.count >= most || arena_size_bytes(table->batch) > BATCH_BYTES;
}

static bool is_numeric(const TextTable *table, uint32_t column) {
    return type_is_numeric(table->columns.items[column].type);
}

// Gives no text more than `most`, and tells whether the table then fits the screen.
static bool limit_widths(TextTable *table, size_t most) {
    size_t total = 0;
    for (uint32_t column = 0; column < table->columns.count; column++) {
        size_t need = table->needs[column];
        total += GAP_WIDTH + (table->widths[column] = is_numeric(table, column) ? need : MIN(need, most));
    }
    return !table->setup.screen_width || total - 1 <= table->setup.screen_width;
}

// A plan or a definition is one value, which is to be read and copied as it is.
static bool is_document(const TextTable *table, bool last) {
    return last && !table->has_begun && table->cells.count == 1 && table->cells.items[0].data &&
           memchr(table->cells.items[0].data, '\n', table->cells.items[0].size);
}

static void choose_widths(TextTable *table) {
    TableSetup *setup = &table->setup;
    bool is_fitted = setup->form == TABLE_FITTED;
    size_t most = !is_fitted ? SIZE_MAX : setup->screen_width ? setup->screen_width : MAX_WIDTH;
    bool fits;
    while (!(fits = limit_widths(table, most)) && is_fitted && most > LEAST_WRAPPED_WIDTH)
        most--;
    if (!fits && !table->has_begun && (is_fitted || setup->form == TABLE_AUTO))
        setup->form = TABLE_VERTICAL;
}

static const char *style(const TextTable *table, const char *wanted) {
    return table->setup.is_styled ? wanted : NULL;
}

static const char *bar(const TextTable *table) {
    return table->setup.is_styled && table->setup.form != TABLE_MARKDOWN ? STYLE_DIM "│" STYLE_NONE : "|";
}

static const char *dash(const TextTable *table) { return table->setup.is_styled ? "─" : "-"; }
static const char *cross(const TextTable *table) { return table->setup.is_styled ? "┼" : "+"; }

typedef enum RowKind { ROW_HEADER, ROW_MARKED, ROW_UNMARKED } RowKind;

// One line of a cell, with a space or a mark on each side.
static void draw_cell(const TextTable *table, TextBuffer *out, uint32_t column, Text *rest, RowKind kind) {
    bool is_fitted = table->setup.form == TABLE_FITTED, is_null = rest->data == null_text.data;
    size_t room = table->widths[column];
    Text line = take_line(rest, is_fitted && table->setup.screen_width && kind != ROW_UNMARKED ? room : 0);
    size_t width = display_width(line), gap = room - MIN(width, room);
    bool is_centred = kind == ROW_HEADER && !is_fitted && table->setup.form != TABLE_MARKDOWN;
    size_t before = is_centred ? gap / 2 : is_numeric(table, column) ? gap : 0;
    bool is_marked = rest->data && kind != ROW_UNMARKED;
    display_repeat(out, " ", 1 + before);
    display_append_styled(out,
                          style(table, kind == ROW_HEADER ? STYLE_BOLD
                                       : is_null          ? STYLE_DIM
                                                          : NULL),
                          line);
    if (is_fitted && !is_marked && column + 1 == table->columns.count)
        return;
    display_repeat(out, " ", gap - before);
    display_append_styled(out, style(table, is_marked ? STYLE_DIM : NULL), text_of(is_marked ? "+" : " "));
}

// Uses the cells up.
static void draw_row(const TextTable *table, TextBuffer *out, Text *cells, RowKind kind) {
    bool is_framed = table->setup.form == TABLE_MARKDOWN;
    for (bool more = true; more;) {
        more = false;
        for (uint32_t column = 0; column < table->columns.count; column++) {
            buffer_puts(out, column || is_framed ? bar(table) : "");
            draw_cell(table, out, column, &cells[column], kind);
            more |= cells[column].data != NULL;
        }
        buffer_puts(out, is_framed ? "|\n" : "\n");
    }
}

static void draw_header(TextTable *table, TextBuffer *out) {
    TextBuffer *rule = &table->scratch;
    bool is_markdown = table->setup.form == TABLE_MARKDOWN;
    draw_row(table, out, table->names, ROW_HEADER);
    rule->size = 0;
    for (uint32_t column = 0; column < table->columns.count; column++) {
        buffer_puts(rule, is_markdown ? "| " : column ? cross(table) : "");
        display_repeat(rule, dash(table), table->widths[column] + (is_markdown ? 0 : 2));
        buffer_puts(rule, !is_markdown ? "" : is_numeric(table, column) ? ":" : " ");
    }
    display_append_styled(out, style(table, STYLE_DIM), buffer_text(rule));
    buffer_puts(out, is_markdown ? "|\n" : "\n");
}

static void draw_record(TextTable *table, TextBuffer *out, Text *cells) {
    size_t margin = table->name_width + GAP_WIDTH, screen = table->setup.screen_width;
    bool wraps = screen > margin + LEAST_WRAPPED_WIDTH && margin + table->value_width > screen;
    size_t width = wraps ? screen : margin + table->value_width;
    TextBuffer *rule = &table->scratch;
    rule->size = 0;
    buffer_printf(rule, "%s[ RECORD %" PRIu64 " ]", dash(table), table->row_count);
    if (display_width(buffer_text(rule)) <= table->name_width + 1) {
        display_repeat(rule, dash(table), table->name_width + 1 - display_width(buffer_text(rule)));
        buffer_puts(rule, table->setup.is_styled ? "┬" : "+");
    }
    display_repeat(rule, dash(table), width - MIN(width, display_width(buffer_text(rule))));
    display_append_styled(out, style(table, STYLE_DIM), buffer_text(rule));
    buffer_puts(out, "\n");
    for (uint32_t column = 0; column < table->columns.count; column++) {
        const char *value_style = style(table, cells[column].data == null_text.data ? STYLE_DIM : NULL);
        for (Text name = table->names[column]; cells[column].data; name = text_of("")) {
            size_t name_width = display_width(name);
            display_append_styled(out, style(table, STYLE_BOLD), name);
            display_repeat(out, " ", table->name_width + 1 - MIN(name_width, table->name_width));
            buffer_printf(out, "%s ", bar(table));
            display_append_styled(out, value_style, take_line(&cells[column], wraps ? screen - margin : 0));
            buffer_puts(out, "\n");
        }
    }
}

static void draw_footer(const TextTable *table, TextBuffer *out) {
    if (table->setup.form == TABLE_VERTICAL)
        buffer_puts(out, table->row_count ? "" : "(no rows)\n");
    else if (table->setup.form != TABLE_MARKDOWN)
        buffer_printf(out, "(%" PRIu64 " row%s)\n", table->row_count, table->row_count == 1 ? "" : "s");
}

bool text_table_draw(TextTable *table, TextBuffer *out, bool last) {
    bool is_alone = last && !table->has_begun && table->cells.count == table->columns.count;
    if (!table->drawn_cells)
        choose_widths(table);
    bool is_unmarked = table->setup.form == TABLE_FITTED ? is_document(table, last) : is_alone;
    if (!table->has_begun && table->setup.form != TABLE_VERTICAL)
        draw_header(table, out);
    table->has_begun = true;
    if (table->drawn_cells == table->cells.count) {
        arena_reset(table->batch);
        memset(&table->cells, 0, sizeof table->cells);
        table->drawn_cells = 0;
        if (last)
            draw_footer(table, out);
        return false;
    }
    Text *cells = &table->cells.items[table->drawn_cells];
    table->drawn_cells += table->columns.count;
    table->row_count++;
    for (uint32_t column = 0; column < table->columns.count; column++)
        cells[column] = cells[column].data ? cells[column] : null_text;
    if (table->setup.form == TABLE_VERTICAL)
        draw_record(table, out, cells);
    else
        draw_row(table, out, cells, is_unmarked ? ROW_UNMARKED : ROW_MARKED);
    return true;
}

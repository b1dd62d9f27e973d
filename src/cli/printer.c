// cli/printer.c: the output formats. Those for programs keep every byte, except on a terminal.
#include "cli/printer.h"

#include "base/hash.h"
#include "cli/display.h"
#include "cli/hex_dump.h"
#include "format/csv/quote.h"
#include "protocol/json.h"
#include "type/plain_text.h"
#include "vector/flat.h"

enum { FLUSH_BYTES = 64 << 10 };

struct Printer {
    const Format *format;
    ResultColumns given, columns; // the second as they are shown
    PrintTarget *target;
    Arena *page_arena;
    TextBuffer out, value, shown;
    TextTable table;
    JsonRows json;
};

static const Format formats[] = {
    {"table", .form = TABLE_FITTED},
    {"vertical", .form = TABLE_VERTICAL},
    {"csv", .shape = SHAPE_CSV, .has_header = true},
    {"tsv", .shape = SHAPE_TSV, .has_header = true},
    {"json", .shape = SHAPE_JSON},
    {"markdown", .shape = SHAPE_MARKDOWN, .has_header = true},
    {"ALIGNED", true, .form = TABLE_ALIGNED},
    {"AUTO", true, .form = TABLE_AUTO},
    {"VERTICAL", true, .form = TABLE_VERTICAL},
    {"CSV", true, .shape = SHAPE_QUOTED_CSV},
    {"CSV_HEADER", true, .shape = SHAPE_QUOTED_CSV, .has_header = true},
    {"CSV_UNQUOTED", true, .shape = SHAPE_BARE_CSV},
    {"CSV_HEADER_UNQUOTED", true, .shape = SHAPE_BARE_CSV, .has_header = true},
    {"TSV", true, .shape = SHAPE_TSV},
    {"TSV_HEADER", true, .shape = SHAPE_TSV, .has_header = true},
    {"JSON", true, .shape = SHAPE_JSON},
    {"MARKDOWN", true, .form = TABLE_MARKDOWN},
    {"NULL", true, .shape = SHAPE_NONE},
};

const Format *format_find(const char *name, bool is_trinos) {
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (format->is_trinos == is_trinos && strcasecmp(name, format->name) == 0)
            return format;
    return NULL;
}

const char *format_names(Arena *arena, bool is_trinos) {
    TextBuffer names = {.arena = arena};
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (format->is_trinos == is_trinos)
            buffer_printf(&names, "%s%s", names.size ? ", " : "", format->name);
    return names.data;
}

// For each byte, what stands for it; NULL for itself.
typedef const char *const Escapes[256];

static void append_escaped(TextBuffer *out, Text text, Escapes escapes) {
    size_t copied = 0;
    for (size_t at = 0; at < text.size; at++) {
        const char *escape = escapes[(uint8_t)text.data[at]];
        if (escape) {
            buffer_append(out, (Text){text.data + copied, at - copied});
            buffer_puts(out, escape);
            copied = at + 1;
        }
    }
    buffer_append(out, (Text){text.data + copied, text.size - copied});
}

static void append_csv(TextBuffer *out, Text text) {
    char *start = buffer_reserve(out, csv_field_room(text));
    buffer_commit(out, (size_t)(csv_write_field(start, text, ',') - start));
}

static Text escape_for_trinos_markdown(TextBuffer *out, Text text) {
    static Escapes escapes = {
        ['\\'] = "\\\\", ['`'] = "\\`", ['*'] = "\\*", ['_'] = "\\_", ['{'] = "\\{",  ['}'] = "\\}",
        ['['] = "\\[",   [']'] = "\\]", ['<'] = "\\<", ['>'] = "\\>", ['('] = "\\(",  [')'] = "\\)",
        ['#'] = "\\#",   ['+'] = "\\+", ['!'] = "\\!", ['|'] = "\\|", ['\n'] = "<br>"};
    out->size = 0;
    append_escaped(out, text, escapes);
    return buffer_text(out);
}

static char separator_after(const Printer *printer, uint32_t column) {
    return (char)(column + 1 == printer->columns.count  ? '\n'
                  : printer->format->shape == SHAPE_TSV ? '\t'
                                                        : ',');
}

// `text` is NULL for null.
static void add_cell(Printer *printer, uint32_t column, const Text *text) {
    static Escapes quotes = {['"'] = "\"\""};
    static Escapes tsv = {['\\'] = "\\\\", ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r"};
    static Escapes trinos_tsv = {['\\'] = "\\\\", ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r",
                                 ['\0'] = "\\0",  ['\b'] = "\\b", ['\f'] = "\\f"};
    static Escapes markdown = {
        ['\\'] = "\\\\", ['|'] = "\\|",   ['*'] = "\\*",   ['_'] = "\\_",   ['`'] = "\\`",
        ['['] = "\\[",   [']'] = "\\]",   ['~'] = "\\~",   ['$'] = "\\$",   ['<'] = "&lt;",
        ['>'] = "&gt;",  ['&'] = "&amp;", ['\n'] = "<br>", ['\r'] = "&#13;"};
    const Format *format = printer->format;
    TextBuffer *out = &printer->out;
    Text escaped;
    switch (format->shape) {
    case SHAPE_TABLE:
        if (text && format->form == TABLE_MARKDOWN) {
            escaped = escape_for_trinos_markdown(&printer->shown, *text);
            text = &escaped;
        }
        text_table_add(&printer->table, text);
        return;
    case SHAPE_MARKDOWN:
        buffer_puts(out, "| ");
        append_escaped(out, text ? *text : text_of("NULL"), markdown);
        buffer_puts(out, column + 1 == printer->columns.count ? " |\n" : " ");
        return;
    case SHAPE_CSV:
        if (text)
            append_csv(out, *text);
        break;
    case SHAPE_QUOTED_CSV:
    case SHAPE_BARE_CSV:
        buffer_append(out, (Text){"\"", format->shape == SHAPE_QUOTED_CSV});
        append_escaped(out, text ? *text : text_of(""), quotes);
        buffer_append(out, (Text){"\"", format->shape == SHAPE_QUOTED_CSV});
        break;
    case SHAPE_TSV:
        if (text)
            append_escaped(out, *text, format->is_trinos ? trinos_tsv : tsv);
        else if (!format->is_trinos)
            buffer_puts(out, "\\N");
        break;
    case SHAPE_JSON:
    case SHAPE_NONE: UNREACHABLE();
    }
    buffer_append(out, (Text){&(char){separator_after(printer, column)}, 1});
}

// A name that repeats gets its position as a suffix, since readers keep only one value for a key.
static NameList json_keys(Arena *arena, ResultColumns columns, bool are_unique) {
    NameList keys = {0};
    Map seen = {.arena = arena};
    FOR_EACH (column, columns) {
        const char *key = column.name;
        while (are_unique && map_get(&seen, hash_text(text_of(key))))
            key = string_format(arena, "%s_%u", key, keys.count);
        map_put(&seen, hash_text(text_of(key)), key);
        LIST_PUSH(arena, &keys, key);
    }
    return keys;
}

static void add_header(Printer *printer) {
    ResultColumns columns = printer->columns;
    for (uint32_t column = 0; column < columns.count; column++) {
        Text name = text_of(text_to_string(printer->out.arena, text_of(columns.items[column].name)));
        add_cell(printer, column, &name);
    }
    if (printer->format->shape != SHAPE_MARKDOWN)
        return;
    FOR_EACH (column, columns)
        buffer_puts(&printer->out, type_is_numeric(column.type) ? "| ---: " : "| --- ");
    buffer_puts(&printer->out, "|\n");
}

static ResultColumns shown_columns(Arena *arena, const Format *format, ResultColumns columns) {
    ResultColumns shown = {0};
    FOR_EACH (column, columns) {
        if (format->is_trinos)
            column.type = hex_dump_type(arena, column.type);
        if (format->form == TABLE_MARKDOWN)
            column.name =
                escape_for_trinos_markdown(&(TextBuffer){.arena = arena}, text_of(column.name)).data;
        LIST_PUSH(arena, &shown, column);
    }
    return shown;
}

Printer *printer_create(Arena *arena, const Format *format, ResultColumns columns, PrintTarget *target) {
    Printer *printer = ARENA_NEW(arena, Printer);
    *printer = (Printer){.format = format,
                         .given = columns,
                         .columns = shown_columns(arena, format, columns),
                         .target = target,
                         .page_arena = arena_child(arena),
                         .out = {.arena = arena},
                         .value = {.arena = arena},
                         .shown = {.arena = arena}};
    TableSetup setup = {.form = format->form,
                        .screen_width = target->screen_width,
                        .escapes = target->screen_width || !format->is_trinos,
                        .is_styled = target->is_styled && !format->is_trinos};
    if (format->shape == SHAPE_TABLE)
        printer->table = text_table_create(arena, setup, printer->columns);
    else if (format->shape == SHAPE_JSON)
        printer->json =
            (JsonRows){.arena = arena,
                       .block = arena_block(arena),
                       .keys = json_keys_of(arena, json_keys(arena, columns, !format->is_trinos))};
    else if (format->has_header)
        add_header(printer);
    return printer;
}

bool printer_flush(Printer *printer, Error *err) {
    Shape shape = printer->format->shape;
    Text text = shape == SHAPE_JSON ? json_rows_text(&printer->json) : buffer_text(&printer->out);
    printer->out.size = printer->json.size_bytes = printer->shown.size = 0;
    if (printer->target->screen_width && shape != SHAPE_TABLE) { // which has escaped its cells
        display_append(&printer->shown, text, "\t\n");
        text = buffer_text(&printer->shown);
    }
    return !text.size || printer->target->write(printer->target, text, err);
}

static bool flush_if_full(Printer *printer, Error *err) {
    return printer->out.size + printer->json.size_bytes < FLUSH_BYTES || printer_flush(printer, err);
}

static bool draw_batch(Printer *printer, bool last, Error *err) {
    while (text_table_draw(&printer->table, &printer->out, last))
        TRY(flush_if_full(printer, err));
    return true;
}

static bool add_row(Printer *printer, const Page *page, uint32_t row, Error *err) {
    Shape shape = printer->format->shape;
    bool is_separated = shape >= SHAPE_CSV && shape <= SHAPE_TSV, is_quoted = shape == SHAPE_QUOTED_CSV;
    for (uint32_t column = 0; column < page->column_count; column++) {
        const Type *type = printer->columns.items[column].type;
        Value value;
        flat_load(page->columns[column], row, &value);
        if (is_separated && !value.is_null && type_is_plain(type)) { // nothing to escape
            char *start = buffer_reserve(&printer->out, NUMBER_TEXT_BYTES + 3);
            *start = '"';
            char *end = plain_print(start + is_quoted, type, &value);
            *end = '"';
            end[is_quoted] = separator_after(printer, column);
            buffer_commit(&printer->out, (size_t)(end + is_quoted + 1 - start));
            continue;
        }
        // JSON's bound is loose enough for the copies that are made here, in buffers that double.
        TRY(value.is_null || type->layout != LAYOUT_STR ||
            arena_check_room(printer->out.arena, json_value_room(type, value.text) + 2 * printer->out.size,
                             err));
        if (!value.is_null && type->kind != TYPE_VARCHAR) {
            printer->value.size = 0;
            value_format(&printer->value, type, value);
            value.text = buffer_text(&printer->value);
        }
        add_cell(printer, column, value.is_null ? NULL : &value.text);
    }
    return shape != SHAPE_TABLE || !text_table_is_full(&printer->table) || draw_batch(printer, false, err);
}

static const Page *shown_page(Printer *printer, const Page *page, Error *err) {
    arena_reset(printer->page_arena);
    Page *shown = page_new(printer->page_arena, page->column_count, page->row_count);
    FOR_EACH (column, printer->columns) {
        Vector *vector = page->columns[column_at];
        if (column.type != printer->given.items[column_at].type)
            vector = hex_dump_vector(printer->page_arena, vector, column.type, page->row_count,
                                     printer->format->shape == SHAPE_TABLE, err);
        TRY(shown->columns[column_at] = vector);
    }
    return shown;
}

bool printer_add(Printer *printer, const Page *page, Error *err) {
    if (printer->format->shape == SHAPE_NONE || !page->row_count)
        return true;
    TRY(page = shown_page(printer, page, err));
    for (uint32_t row = 0; row < page->row_count;) {
        if (printer->format->shape == SHAPE_JSON)
            TRY(json_rows_append(&printer->json, page, &row, FLUSH_BYTES, err));
        else
            TRY(add_row(printer, page, row++, err));
        TRY(flush_if_full(printer, err));
    }
    return true;
}

bool printer_hasten(Printer *printer, Error *err) {
    return (!printer->table.cells.count || draw_batch(printer, false, err)) && printer_flush(printer, err);
}

bool printer_finish(Printer *printer, Error *err) {
    return (printer->format->shape != SHAPE_TABLE || draw_batch(printer, true, err)) &&
           printer_flush(printer, err);
}

// cli/printer.c: the output formats. Those for programs keep every byte, except on a terminal.
#include "cli/printer.h"

#include "base/hash.h"
#include "cli/display.h"
#include "cli/table.h"
#include "format/csv/quote.h"
#include "protocol/json.h"
#include "type/plain_text.h"
#include "vector/flat.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { FLUSH_BYTES = 64 << 10 };

struct Printer {
    Format format;
    ResultColumns columns;
    bool on_terminal;
    TextBuffer out, value, shown;
    TextTable table;
    JsonRows json;
};

bool format_find(const char *name, Format *out) {
    static const char *const names[] = {"table", "csv", "tsv", "json", "markdown"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *out = (Format)i;
            return true;
        }
    }
    return false;
}

bool output_write(Text text, Error *err) {
    while (text.size) {
        ssize_t written = write(STDOUT_FILENO, text.data, text.size);
        if (written >= 0)
            text = (Text){text.data + written, text.size - (size_t)written};
        else if (errno == EAGAIN)
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return fail_with(err, ERR_GENERIC_USER_ERROR, "Cannot write the output: %s", strerror(errno));
    }
    return true;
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

// `text` is NULL for null.
static void add_cell(Printer *printer, uint32_t column, const Text *text) {
    static Escapes tsv = {['\\'] = "\\\\", ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r"};
    static Escapes markdown = {
        ['\\'] = "\\\\", ['|'] = "\\|",   ['*'] = "\\*",   ['_'] = "\\_",   ['`'] = "\\`",
        ['['] = "\\[",   [']'] = "\\]",   ['~'] = "\\~",   ['$'] = "\\$",   ['<'] = "&lt;",
        ['>'] = "&gt;",  ['&'] = "&amp;", ['\n'] = "<br>", ['\r'] = "&#13;"};
    TextBuffer *out = &printer->out;
    bool last = column + 1 == printer->columns.count;
    switch (printer->format) {
    case FORMAT_TABLE: text_table_add(&printer->table, text ? *text : text_of("NULL")); break;
    case FORMAT_CSV:
        if (text)
            append_csv(out, *text);
        buffer_append(out, (Text){last ? "\n" : ",", 1});
        break;
    case FORMAT_TSV:
        if (text)
            append_escaped(out, *text, tsv);
        else
            buffer_puts(out, "\\N");
        buffer_append(out, (Text){last ? "\n" : "\t", 1});
        break;
    case FORMAT_MARKDOWN:
        buffer_puts(out, "| ");
        append_escaped(out, text ? *text : text_of("NULL"), markdown);
        buffer_puts(out, last ? " |\n" : " ");
        break;
    case FORMAT_JSON: UNREACHABLE();
    }
}

// A name that repeats gets its position as a suffix, since readers keep only one value for a key.
static NameList unique_keys(Arena *arena, ResultColumns columns) {
    NameList keys = {0};
    Map seen = {.arena = arena};
    FOR_EACH (column, columns) {
        const char *key = column.name;
        while (map_get(&seen, hash_text(text_of(key))))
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
    if (printer->format != FORMAT_MARKDOWN)
        return;
    FOR_EACH (column, columns)
        buffer_puts(&printer->out, type_is_numeric(column.type) ? "| ---: " : "| --- ");
    buffer_puts(&printer->out, "|\n");
}

Printer *printer_create(Arena *arena, Format format, ResultColumns columns) {
    Printer *printer = ARENA_NEW(arena, Printer);
    *printer = (Printer){.format = format,
                         .columns = columns,
                         .on_terminal = isatty(STDOUT_FILENO),
                         .out = {.arena = arena},
                         .value = {.arena = arena},
                         .shown = {.arena = arena}};
    if (format == FORMAT_TABLE)
        printer->table = text_table_create(arena, columns);
    else if (format == FORMAT_JSON)
        printer->json = (JsonRows){.arena = arena,
                                   .block = arena_block(arena),
                                   .keys = json_keys_of(arena, unique_keys(arena, columns))};
    else
        add_header(printer);
    return printer;
}

bool printer_flush(Printer *printer, Error *err) {
    Text text = printer->format == FORMAT_JSON ? json_rows_text(&printer->json) : buffer_text(&printer->out);
    printer->out.size = printer->json.size_bytes = printer->shown.size = 0;
    if (!printer->on_terminal)
        return output_write(text, err);
    display_append(&printer->shown, text, "\t\n");
    return output_write(buffer_text(&printer->shown), err);
}

static bool add_row(Printer *printer, const Page *page, uint32_t row, Error *err) {
    bool is_separated = printer->format == FORMAT_CSV || printer->format == FORMAT_TSV;
    for (uint32_t column = 0; column < page->column_count; column++) {
        const Type *type = printer->columns.items[column].type;
        Value value;
        flat_load(page->columns[column], row, &value);
        if (is_separated && !value.is_null && type_is_plain(type)) { // nothing to quote or escape
            char *start = buffer_reserve(&printer->out, NUMBER_TEXT_BYTES + 1),
                 *end = plain_print(start, type, &value);
            *end++ = (char)(column + 1 == page->column_count ? '\n'
                            : printer->format == FORMAT_CSV  ? ','
                                                             : '\t');
            buffer_commit(&printer->out, (size_t)(end - start));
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
    if (printer->format == FORMAT_TABLE && text_table_is_full(&printer->table))
        text_table_draw(&printer->table, &printer->out, false);
    return true;
}

bool printer_add(Printer *printer, const Page *page, Error *err) {
    for (uint32_t row = 0; row < page->row_count;) {
        if (printer->format == FORMAT_JSON)
            TRY(json_rows_append(&printer->json, page, &row, FLUSH_BYTES, err));
        else
            TRY(add_row(printer, page, row++, err));
        if (printer->out.size + printer->json.size_bytes >= FLUSH_BYTES)
            TRY(printer_flush(printer, err));
    }
    return true;
}

bool printer_finish(Printer *printer, Error *err) {
    if (printer->format == FORMAT_TABLE)
        text_table_draw(&printer->table, &printer->out, true);
    return printer_flush(printer, err);
}

// format/csv/writer.c: rows as CSV, with values spelled as the command prints them, and nested ones as JSON.
#include "format/text/writer.h"

#include "base/base64.h"
#include "format/csv/csv.h"
#include "format/csv/quote.h"
#include "protocol/json.h"
#include "type/plain_text.h"
#include "vector/flat.h"

enum { SMALL_VALUE_BYTES = 128 };

typedef struct Settings {
    char separator;
    Text null;
    bool never_quotes_plain; // see type_is_plain()
    // A row of only nulls would be blank, and readers skip those. So it has "" in this column, which reads as
    // null unless the column is text.
    uint32_t filler;
} Settings;

static size_t value_room(const Type *type, Text text) {
    // JSON is written at the far end of the room, and quoted from there.
    return type_is_nested(type)
               ? 3 * json_value_room(type, text) + 2
               : csv_field_room(text) + (type->kind == TYPE_CHAR ? (size_t)type->precision : 0);
}

static Text value_text(TextRows *rows, char *out, const Type *type, Value value) {
    TextBuffer *text = &rows->scratch;
    if (type_is_nested(type)) {
        char *start = out + 2 * json_value_room(type, value.text) + 2;
        return (Text){start, (size_t)(json_write_natural(start, type, value, text) - start)};
    }
    text->size = 0;
    if (type->kind == TYPE_VARBINARY) {
        char *start = buffer_reserve(text, base64_size(value.text.size));
        buffer_commit(text, (size_t)(base64_encode(start, value.text, BASE64_STANDARD) - start));
    } else {
        value_format(text, type, value);
    }
    return buffer_text(text);
}

static char *write_value(TextRows *rows, char *out, const Vector *vector, uint32_t row) {
    const Settings *settings = rows->settings;
    const Type *type = vector->type;
    Value value;
    flat_load(vector, row, &value);
    if (type_is_plain(type) && settings->never_quotes_plain)
        return plain_print(out, type, &value);
    Text text = type->kind == TYPE_VARCHAR ? value.text : value_text(rows, out, type, value);
    // To have it quoted, text that would read as null is its own separator.
    bool is_like_null = csv_null_word(text) || (settings->null.size && text_equal(text, settings->null));
    return csv_write_field(out, text, (char)(is_like_null ? text.data[0] : settings->separator));
}

static bool encode(TextRows *rows, const Page *page, uint32_t *row, size_t limit_bytes, Error *err) {
    const Settings *settings = rows->settings;
    for (; *row < page->row_count && rows->size_bytes < limit_bytes; ++*row) {
        size_t room = rows->size_bytes + page->column_count * (SMALL_VALUE_BYTES + settings->null.size);
        bool is_blank = !settings->null.size;
        for (uint32_t column = 0; column < page->column_count; column++) {
            const Vector *vector = page->columns[column];
            bool is_null = vector_is_null(vector, *row);
            is_blank &= is_null;
            if (vector->layout == LAYOUT_STR && !is_null)
                room += value_room(vector->type, str_text((const Str *)vector->values + *row));
        }
        TRY(block_grow(rows->block, arena_budget(rows->arena), room, err));
        char *start = rows->block->data, *out = start + rows->size_bytes;
        for (uint32_t column = 0; column < page->column_count; column++) {
            if (!vector_is_null(page->columns[column], *row))
                out = write_value(rows, out, page->columns[column], *row);
            else if (is_blank && column == settings->filler)
                out = stpcpy(out, "\"\"");
            else
                out = mempcpy(out, settings->null.data, settings->null.size);
            *out++ = (char)(column + 1 < page->column_count ? settings->separator : '\n');
        }
        rows->size_bytes = (size_t)(out - start);
    }
    return true;
}

FileWriter *csv_writer_new(OutputFile *out, FileFields columns, Options options, char separator, Arena *arena,
                           Error *err) {
    const char *null = "";
    bool has_header = true;
    TRY(option_character(options, csv_separator_option(options), false, &separator, err) &&
        option_flag(options, "header", &has_header, OPTION_FAULT, err) &&
        option_string(options, csv_null_option(options), arena, &null, OPTION_FAULT, err));
    if (strchr("\".-", separator) || ascii_is_digit(separator) || strchr(null, separator) ||
        strpbrk(null, "\"\r\n"))
        return fail_null(err, OPTION_FAULT, "Values could not be told apart with this separator and null");
    TRY(text_check_types(columns, err));
    Settings *settings = arena_copy(arena, &(Settings){separator, .null = text_of(null)}, sizeof *settings);
    settings->never_quotes_plain = !*null && strchr(",;|\t", separator);
    TextBuffer header = {.arena = arena};
    FOR_EACH (column, columns) {
        settings->filler =
            columns.items[settings->filler].type->layout == LAYOUT_STR && column.type->layout != LAYOUT_STR
                ? column_at
                : settings->filler;
        char *start = buffer_reserve(&header, csv_field_room(text_of(column.name)) + 1);
        char *end = csv_write_field(start, text_of(text_to_string(arena, text_of(column.name))), separator);
        *end++ = (char)(column_at + 1 < columns.count ? separator : '\n');
        buffer_commit(&header, has_header ? (size_t)(end - start) : 0);
    }
    return text_writer_new(out, options, buffer_text(&header), encode, settings, arena, err);
}

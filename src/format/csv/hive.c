// format/csv/hive.c: Hive's delimited tables. Every line is a row, a missing field is null, and so is one
// that is not of its column's type.
#include "format/csv/hive.h"

#include "format/csv/csv.h"

#include "type/nested.h"
#include "type/number_text.h"
#include "type/value_set.h"

enum { SAMPLED_LINES = 256 };

// Hive's, by depth of nesting. It leaves out the line breaks, and escape.
static const char usual_separators[] =
    "\1\2\3\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35\36\37";

typedef struct HiveFile {
    CsvFile csv;
    char separators[sizeof usual_separators];
    bool escapes_line_breaks;
    CsvDialect open_csv;
} HiveFile;

// Takes what comes before the next separator that is not escaped. `rest->data` becomes NULL after the last.
static Text take_part(Text *rest, char separator, char escape) {
    size_t size = 0;
    while (size < rest->size && rest->data[size] != separator)
        size += 1 + (escape && rest->data[size] == escape && size + 1 < rest->size);
    Text part = {rest->data, size};
    *rest = size < rest->size ? (Text){rest->data + size + 1, rest->size - size - 1} : (Text){0};
    return part;
}

static bool unescape(const HiveFile *file, Text *text, Arena *arena, Error *err) {
    char escape = file->csv.dialect.escape;
    if (!escape || !memchr(text->data, escape, text->size))
        return true;
    char *value = arena_try_alloc(arena, text->size, err), *out = value;
    TRY(value);
    for (const char *at = text->data, *end = at + text->size; at < end; at++) {
        bool is_escaped = *at == escape && at + 1 < end;
        at += is_escaped;
        *out++ = (char)(!is_escaped || !file->escapes_line_breaks ? *at
                        : *at == 'n'                              ? '\n'
                        : *at == 'r'                              ? '\r'
                                                                  : *at);
    }
    *text = (Text){value, (size_t)(out - value)};
    return true;
}

static bool read_lazy(const HiveFile *file, const Type *type, Text text, uint32_t depth, Arena *arena,
                      Value *out, Error *err);

// Of entries with one key, the first counts.
static bool read_map(const HiveFile *file, const Type *type, Text text, uint32_t depth, Value *values,
                     Arena *arena, Text *out, Error *err) {
    char escape = file->csv.dialect.escape;
    ValueSet keys = value_set_new(arena, type_field(type, 0));
    for (Text rest = text.size ? text : (Text){0}; rest.data;) {
        Text entry = take_part(&rest, file->separators[depth], escape);
        Value key;
        uint32_t count = keys.count, number;
        TRY(read_lazy(file, keys.type, take_part(&entry, file->separators[depth + 1], escape), depth + 2,
                      arena, &key, err));
        TRY(key.is_null || value_set_add(&keys, &key, &number, err));
        values[count].is_null = true;
        TRY(keys.count == count || !entry.data ||
            read_lazy(file, type_field(type, 1), entry, depth + 2, arena, &values[count], err));
    }
    return pack_map(arena, type, keys.items, values, keys.count, out, err);
}

static bool read_lazy(const HiveFile *file, const Type *type, Text text, uint32_t depth, Arena *arena,
                      Value *out, Error *err) {
    char escape = file->csv.dialect.escape;
    *out = (Value){.is_null = text_equal(text, file->csv.nulls.items[0])};
    if (out->is_null)
        return true;
    if (!type_is_nested(type)) {
        TRY(type->layout != LAYOUT_STR || unescape(file, &text, arena, err));
        out->is_null = !spelling_read(&file->csv.text.spellings[0], type, text, arena, out, err);
        return !out->is_null || err->code == ERR_HIVE_BAD_DATA;
    }
    if (depth + 2 >= sizeof usual_separators)
        return fail_with(err, ERR_NOT_SUPPORTED, "A type is nested too deeply for Hive's text");
    size_t most = 1 + type->fields.count, count = 0;
    for (size_t i = 0; i < text.size; i++)
        most += text.data[i] == file->separators[depth];
    Value *parts = arena_try_alloc(arena, most * sizeof *parts, err);
    TRY(parts);
    if (type->kind == TYPE_MAP)
        return read_map(file, type, text, depth, parts, arena, &out->text, err);
    bool is_row = type->kind == TYPE_ROW;
    for (Text rest = text.size || is_row ? text : (Text){0};
         is_row ? count < type->fields.count : !!rest.data; count++) {
        parts[count].is_null = true;
        TRY(!rest.data || read_lazy(file, type_field(type, is_row ? (uint32_t)count : 0),
                                    take_part(&rest, file->separators[depth], escape), depth + 1, arena,
                                    &parts[count], err));
    }
    return is_row ? pack_row(arena, type, parts, &out->text, err)
                  : pack_array(arena, type, parts, count, &out->text, err);
}

static bool read_lazy_field(const CsvFile *file, uint32_t column UNUSED, const Type *type, Text field,
                            Arena *arena, Value *out, Error *err) {
    return read_lazy(CONTAINER_OF(file, HiveFile, csv), type, field, 1, arena, out, err);
}

// OpenCSV 2.3's rules: quotes may open anywhere and never span lines, and a field left open is lost.
static bool read_open_csv_field(const CsvFile *csv, uint32_t column, const Type *type, Text line,
                                Arena *arena, Value *out, Error *err) {
    CsvDialect dialect = CONTAINER_OF(csv, HiveFile, csv)->open_csv;
    char *value = arena_try_alloc(arena, line.size, err);
    TRY(value);
    size_t size = 0;
    uint32_t field = 0;
    bool in_quotes = false, in_field = false;
    for (size_t i = 0; i < line.size; i++) {
        char byte = line.data[i];
        int next = i + 1 < line.size && (in_quotes || in_field) ? line.data[i + 1] : INT8_MAX + 256;
        if (byte == dialect.escape) {
            if (next == dialect.quote || next == dialect.escape)
                value[size++] = line.data[++i];
        } else if (byte == dialect.quote) {
            if (next == dialect.quote) {
                value[size++] = line.data[++i];
            } else {
                bool is_embedded = i > 2 && line.data[i - 1] != dialect.separator && i + 1 < line.size &&
                                   line.data[i + 1] != dialect.separator;
                if (is_embedded && size && !csv_trim((Text){value, size}).size)
                    size = 0;
                else if (is_embedded)
                    value[size++] = byte;
                in_quotes = !in_quotes;
            }
            in_field = !in_field;
        } else if (byte != dialect.separator || in_quotes) {
            value[size++] = byte;
            in_field = true;
        } else if (field == column) {
            break;
        } else {
            field++, size = 0, in_field = false;
        }
    }
    out->is_null = field != column || in_quotes || !line.size ||
                   !spelling_read(&csv->text.spellings[0], type, (Text){value, size}, arena, out, err);
    return true;
}

// A number stands for the byte with that value.
static bool read_separator(Opening *opening, Options options, const char *name, char *out, Error *err) {
    const char *text = "";
    int64_t code;
    TRY(option_string(options, name, opening->scratch, &text, ERR_HIVE_BAD_DATA, err));
    bool is_code = parse_integer(text_of(text), 10, &code) && code == (int8_t)code;
    *out = (char)(is_code ? code : *text ? *text : *out);
    return true;
}

static bool read_count(Opening *opening, Options options, const char *name, uint64_t *out, Error *err) {
    const char *text = "0";
    int64_t count;
    TRY(option_string(options, name, opening->scratch, &text, ERR_HIVE_BAD_DATA, err));
    TRY((parse_integer(text_of(text), 10, &count) && count >= 0) ||
        fail_with(err, ERR_HIVE_BAD_DATA, "The table's %s is not a count: %s", name, text));
    *out = (uint64_t)count;
    return true;
}

bool hive_is_on(Options options, const char *name) {
    const Option *option = option_find(options, name);
    return option && option->type->kind == TYPE_VARCHAR && text_is_word(option->value.text, "true");
}

bool hive_find_rows(Opening *opening, Options options, uint64_t *end, Error *err) {
    TextFile *file = opening->file;
    TextInput *in = &opening->input;
    uint64_t header, footer, count;
    TRY(read_count(opening, options, "skip.header.line.count", &header, err) &&
        read_count(opening, options, "skip.footer.line.count", &footer, err) &&
        csv_skip_lines(in, header, &count, err));
    file->start = text_input_offset(in, in->at);
    TRY(csv_skip_lines(in, SAMPLED_LINES, &count, err));
    double line_bytes = (double)(text_input_offset(in, in->at) - file->start) / (double)MAX(count, 1);
    file->file.row_count = text_input_estimate_bytes(in) / MAX(line_bytes, 1);
    return csv_find_footer(opening, footer, end, err);
}

static bool describe_lines(Opening *opening, Options options, Error *err) {
    CsvFile *file = CONTAINER_OF(opening->file, CsvFile, text);
    file->width = file->reads_whole_lines ? 1 : opening->declared.count;
    file->max_row_bytes = TEXT_MAX_ROW_BYTES;
    file->pads_short_rows = file->cuts_long_rows = true;
    Spelling *spellings = ARENA_ARRAY(opening->scratch, Spelling, opening->declared.count);
    for (uint32_t i = 0; i < opening->declared.count; i++)
        spellings[i] = (Spelling){'.', .is_hive = true};
    return hive_find_rows(opening, options, &file->end, err) &&
           text_file_set_columns(opening, opening->declared, spellings, err);
}

static bool describe_lazy(Opening *opening, Options options, Error *err) {
    static const struct {
        const char *name;
        int depth;
    } names[] = {{"serialization.format", 0},
                 {"field.delim", 0},
                 {"colelction.delim", 1},
                 {"collection.delim", 1},
                 {"mapkey.delim", 2}};
    HiveFile *file = CONTAINER_OF(opening->file, HiveFile, csv.text);
    memcpy(file->separators, usual_separators, sizeof usual_separators);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        TRY(read_separator(opening, options, names[i].name, &file->separators[names[i].depth], err));
    const char *null = "\\N";
    CsvDialect *dialect = &file->csv.dialect;
    *dialect = (CsvDialect){file->separators[0], .escape = option_find(options, "escape.delim") ? '\\' : 0};
    TRY(read_separator(opening, options, "escape.delim", &dialect->escape, err) &&
        option_string(options, "serialization.null.format", opening->arena, &null, ERR_HIVE_BAD_DATA, err));
    LIST_PUSH(opening->arena, &file->csv.nulls, text_of(null));
    file->csv.last_takes_rest = hive_is_on(options, "serialization.last.column.takes.rest");
    file->escapes_line_breaks = hive_is_on(options, "serialization.escape.crlf");
    file->csv.read_field = read_lazy_field;
    return describe_lines(opening, options, err);
}

static bool describe_open_csv(Opening *opening, Options options, Error *err) {
    HiveFile *file = CONTAINER_OF(opening->file, HiveFile, csv.text);
    CsvDialect *dialect = &file->open_csv;
    *dialect = (CsvDialect){',', '"', .escape = '\\'};
    TRY(option_character(options, "separatorchar", false, &dialect->separator, err) &&
        option_character(options, "quotechar", true, &dialect->quote, err) &&
        option_character(options, "escapechar", true, &dialect->escape, err));
    dialect->escape = (char)(dialect->escape == '"' ? '\\' : dialect->escape); // as Hive has it
    file->csv.dialect = (CsvDialect){.separator = '\n'};
    file->csv.reads_whole_lines = true;
    file->csv.read_field = read_open_csv_field;
    return describe_lines(opening, options, err);
}

Options hive_text_options(Options options, Arena *arena) {
    Options kept = {0};
    FOR_EACH (option, options) {
        option.name = strcmp(option.name, "serialization.encoding") == 0 ? "encoding" : option.name;
        if (strchr(option.name, '.') || strstr(option.name, "char") ||
            option.name != options.items[option_at].name)
            LIST_PUSH(arena, &kept, option);
    }
    return kept;
}

static DataFile *open_lazy(File *source, Options options, FileFields declared, Arena *arena, Error *err) {
    if (option_find(options, "timestamp.formats"))
        return fail_null(err, ERR_NOT_SUPPORTED, "A table with timestamp.formats cannot be read");
    return text_file_open(&hive_text_format, sizeof(HiveFile), source, hive_text_options(options, arena),
                          declared, describe_lazy, arena, err);
}

static DataFile *open_open_csv(File *source, Options options, FileFields declared, Arena *arena, Error *err) {
    return text_file_open(&hive_csv_format, sizeof(HiveFile), source, hive_text_options(options, arena),
                          declared, describe_open_csv, arena, err);
}

const Format hive_text_format = {"hive text",
                                 text_no_names,
                                 text_no_names,
                                 .open = open_lazy,
                                 .next_part = text_file_next_part,
                                 .reader_new = csv_reader_new,
                                 .ranges = text_file_ranges};
const Format hive_csv_format = {"hive csv",
                                text_no_names,
                                text_no_names,
                                .open = open_open_csv,
                                .next_part = text_file_next_part,
                                .reader_new = csv_reader_new,
                                .ranges = text_file_ranges};

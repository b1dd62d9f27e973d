// format/csv/format.c: CSV and TSV as Formats: their options, and the steps of opening a file.
#include "format/csv/csv.h"
#include "storage/locations.h"

static bool read_field(const CsvFile *file, uint32_t column, const Type *type, Text field, Arena *arena,
                       Value *out, Error *err) {
    TRY(csv_field_text(file, file->null_words[column], field, arena, out, err));
    if (out->is_null)
        return true;
    Text text = type->layout == LAYOUT_STR ? out->text : csv_trim(out->text);
    out->is_null = !text.size && type->layout != LAYOUT_STR;
    return out->is_null || spelling_read(&file->text.spellings[column], type, text, arena, out, err);
}

const char *csv_separator_option(Options options) {
    return option_spelled(options, (const char *[]){"separator", "delim", "sep", "delimiter", NULL});
}

const char *csv_null_option(Options options) {
    return option_spelled(options, (const char *[]){"null", "nullstr", NULL});
}

static bool read_dialect(Options options, const char *path, CsvLayout *layout, Error *err) {
    const char *separator = csv_separator_option(options);
    CsvDialect *dialect = &layout->dialect;
    Text name = location_file_name(path);
    const char *tsv = strcasestr(name.data, ".tsv");
    *dialect = (CsvDialect){tsv && tsv < name.data + name.size ? '\t' : ',', '"', .trims = true};
    TRY(option_character(options, separator, false, &dialect->separator, err) &&
        option_character(options, "quote", true, &dialect->quote, err) &&
        option_character(options, "escape", true, &dialect->escape, err) &&
        option_flag(options, "trim", &dialect->trims, OPTION_FAULT, err) &&
        option_flag(options, "header", &layout->has_header, OPTION_FAULT, err) &&
        option_integer(options, "skip", &layout->skip, OPTION_FAULT, err) &&
        option_integer(options, "skip_footer", &layout->footer, OPTION_FAULT, err));
    layout->has_separator = option_find(options, separator);
    layout->has_escape = option_find(options, "escape");
    layout->has_quote = option_find(options, "quote") || layout->has_escape;
    layout->has_header_option = option_find(options, "header");
    layout->has_skip = option_find(options, "skip");
    layout->has_footer = option_find(options, "skip_footer");
    layout->has_nulls = option_find(options, csv_null_option(options));
    dialect->escape = (char)(dialect->escape == dialect->quote ? 0 : dialect->escape);
    if (dialect->separator == dialect->quote || dialect->separator == dialect->escape ||
        dialect->quote == ' ' || (dialect->escape && !dialect->quote))
        return fail_with(
            err, OPTION_FAULT,
            "The separator must differ from the quote and the escape, and an escape needs a quote");
    return (layout->skip >= 0 && layout->footer >= 0) ||
           fail_with(err, OPTION_FAULT, "'skip' and 'skip_footer' cannot be negative");
}

static bool read_rules(Opening *opening, Options options, CsvFile *file, Error *err) {
    NameList nulls = {0};
    int64_t max_row_bytes = file->text.part_bytes ? CSV_SPLIT_ROW_BYTES : TEXT_MAX_ROW_BYTES;
    char *point = &opening->habits.given.point;
    file->read_field = read_field;
    file->empty_is_null = file->skips_blank_rows = file->checks_utf8 = true;
    TRY(option_names(options, csv_null_option(options), opening->arena, &nulls, OPTION_FAULT, err) &&
        option_flag(options, "null_padding", &file->pads_short_rows, OPTION_FAULT, err) &&
        option_flag(options, "skip_blank_rows", &file->skips_blank_rows, OPTION_FAULT, err) &&
        option_integer(options, "max_line_size", &max_row_bytes, OPTION_FAULT, err) &&
        option_character(options, "decimal_separator", false, point, err));
    FOR_EACH (text, nulls)
        LIST_PUSH(opening->arena, &file->nulls, text_of(text));
    file->max_row_bytes = (uint64_t)max_row_bytes;
    if (max_row_bytes < 1 || max_row_bytes > TEXT_MAX_ROW_BYTES)
        return fail_with(err, OPTION_FAULT, "'max_line_size' must be from 1 to %d", TEXT_MAX_ROW_BYTES);
    return !*point || *point == '.' || *point == ',' ||
           fail_with(err, OPTION_FAULT, "'decimal_separator' is '.' or ','");
}

static bool describe(Opening *opening, Options options, Error *err) {
    CsvFile *file = CONTAINER_OF(opening->file, CsvFile, text);
    Arena *scratch = opening->scratch;
    NameList names = {0};
    CsvLayout layout = {.width = opening->declared.count};
    TRY(read_dialect(options, opening->source->path, &layout, err) &&
        read_rules(opening, options, file, err) &&
        option_names(options, "names", scratch, &names, OPTION_FAULT, err) &&
        csv_sniff(opening, &layout, err));
    file->dialect = layout.dialect;
    file->width = MAX(layout.width, names.count);
    if (opening->declared.count && names.count)
        return fail_with(err, OPTION_FAULT, "Give either 'columns' or 'names'");
    file->text.start = text_input_offset(&opening->input, opening->input.at);
    for (uint32_t i = names.count; i < layout.names.count; i++)
        LIST_PUSH(scratch, &names, layout.names.items[i]);
    layout.names = names;
    file->header = layout.header;
    if (layout.width && !layout.has_header_option &&
        (layout.has_header || text_input_rest(&opening->input).size))
        file->guesses = 1 << (layout.has_header ? GUESS_HEADER : GUESS_NO_HEADER);
    TRY(csv_find_footer(opening, (uint64_t)layout.footer, &file->end, err) &&
        csv_infer(opening, file, &layout, err));
    FOR_EACH (column, file->text.file.columns)
        if (!spelling_reads(column.type))
            return fail_with(err, ERR_NOT_SUPPORTED,
                             "CSV cannot hold %s: read column '%s' as varchar, and cast it",
                             column.type->name, column.name);
    return true;
}

static DataFile *open_csv(File *source, Options options, FileFields declared, Arena *arena, Error *err) {
    return text_file_open(&csv_format, sizeof(CsvFile), source, options, declared, describe, arena, err);
}

static FileWriter *write_csv(OutputFile *out, FileFields columns, Options options, Arena *arena, Error *err) {
    return csv_writer_new(out, columns, options, ',', arena, err);
}

static FileWriter *write_tsv(OutputFile *out, FileFields columns, Options options, Arena *arena, Error *err) {
    return csv_writer_new(out, columns, options, '\t', arena, err);
}

static const char *const read_options[] = {"separator",
                                           "delim",
                                           "sep",
                                           "delimiter",
                                           "quote",
                                           "escape",
                                           "trim",
                                           "header",
                                           "skip",
                                           "skip_footer",
                                           "names",
                                           "null",
                                           "nullstr",
                                           "null_padding",
                                           "skip_blank_rows",
                                           "max_line_size",
                                           "decimal_separator",
                                           TEXT_READ_OPTIONS,
                                           NULL};
static const char *const write_options[] = {"separator", "delim",   "sep",         "delimiter", "header",
                                            "null",      "nullstr", "compression", NULL};

#define READS_CSV                                                                                           \
    .read_options = read_options, .write_options = write_options, .widen = profile_widen, .open = open_csv, \
    .next_part = text_file_next_part, .reader_new = csv_reader_new, .ranges = text_file_ranges

const Format csv_format = {"csv", (const char *const[]){"csv", NULL}, READS_CSV, .writer_new = write_csv};
const Format tsv_format = {"tsv", (const char *const[]){"tsv", NULL}, READS_CSV, .writer_new = write_tsv};

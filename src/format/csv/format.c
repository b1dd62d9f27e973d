// format/csv/format.c: CSV and TSV as Formats: their options, and the columns that a sample gives.
#include "format/csv/csv.h"

static bool read_field(const CsvFile *file, uint32_t column, const Type *type, Text field, Arena *arena,
                       Value *out, Error *err) {
    TRY(csv_field_text(file, field, arena, out, err));
    if (out->is_null)
        return true;
    Text text = type->layout == LAYOUT_STR ? out->text : csv_trim(out->text);
    out->is_null = !text.size && type->layout != LAYOUT_STR;
    return out->is_null || spelling_read(&file->text.spellings[column], type, text, arena, out, err);
}

static bool read_dialect(Options options, const char *path, CsvLayout *layout, Error *err) {
    const char *separator =
        option_spelled(options, (const char *[]){"separator", "delim", "sep", "delimiter", NULL});
    CsvDialect *dialect = &layout->dialect;
    *dialect = (CsvDialect){strcasestr(path_name(path), ".tsv") ? '\t' : ',', '"', .trims = true};
    TRY(option_character(options, separator, false, &dialect->separator, err) &&
        option_character(options, "quote", true, &dialect->quote, err) &&
        option_character(options, "escape", true, &dialect->escape, err) &&
        option_flag(options, "trim", &dialect->trims, OPTION_FAULT, err) &&
        option_flag(options, "header", &layout->has_header, OPTION_FAULT, err) &&
        option_integer(options, "skip", &layout->skip, OPTION_FAULT, err));
    layout->has_separator = option_find(options, separator);
    layout->has_escape = option_find(options, "escape");
    layout->has_quote = option_find(options, "quote") || layout->has_escape;
    layout->has_header_option = option_find(options, "header");
    layout->has_skip = option_find(options, "skip");
    dialect->escape = (char)(dialect->escape == dialect->quote ? 0 : dialect->escape);
    if (dialect->separator == dialect->quote || dialect->separator == dialect->escape ||
        dialect->quote == ' ' || (dialect->escape && !dialect->quote))
        return fail_with(
            err, OPTION_FAULT,
            "The separator must differ from the quote and the escape, and an escape needs a quote");
    return layout->skip >= 0 || fail_with(err, OPTION_FAULT, "'skip' cannot be negative");
}

static bool read_rules(Opening *opening, Options options, CsvFile *file, Error *err) {
    NameList nulls = {0};
    int64_t max_row_bytes = file->text.part_bytes ? CSV_SPLIT_ROW_BYTES : TEXT_MAX_ROW_BYTES;
    char *point = &opening->habits.given.point;
    file->end = UINT64_MAX;
    file->read_field = read_field;
    file->empty_is_null = file->skips_blank_rows = file->checks_utf8 = true;
    const char *null = option_spelled(options, (const char *[]){"null", "nullstr", NULL});
    TRY(option_names(options, null, opening->arena, &nulls, OPTION_FAULT, err) &&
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

typedef struct Sampling {
    Opening *opening;
    const CsvFile *file;
    CsvReader *reader;
    Arena *for_batch;
    Profile *profiles;
} Sampling;

static bool profile_batch(Sampling *sampling, uint32_t row_count, Error *err) {
    const CsvReader *reader = sampling->reader;
    arena_reset(sampling->for_batch);
    for (uint32_t column = 0; column < sampling->file->width && !sampling->opening->all_varchar; column++) {
        Profile *profile = &sampling->profiles[column];
        for (uint32_t row = 0; row < row_count && !profile_is_text(profile); row++) {
            Value value = {.is_null = true};
            uint32_t line = reader->rows[row];
            TRY(column >= csv_field_count(&reader->lines, line) ||
                csv_field_text(sampling->file, csv_field(&reader->lines, line, column), sampling->for_batch,
                               &value, err));
            if (!value.is_null && csv_trim(value.text).size)
                profile_add(profile, &sampling->opening->habits.given, csv_trim(value.text));
            else if (!value.is_null)
                profile->has_blanks = true;
        }
    }
    return true;
}

static bool sample(void *state, FilePart part, uint64_t row_limit, Sampled *out, Error *err) {
    Sampling *sampling = state;
    CsvReader *reader = sampling->reader;
    TRY(csv_reader_start(reader, sampling->file, sampling->opening->source, part, true, err));
    *out = (Sampled){.start = reader->first};
    do {
        TRY(csv_reader_next(reader, err));
        uint32_t count = (uint32_t)MIN(reader->row_count, row_limit - out->rows);
        TRY(profile_batch(sampling, count, err));
        out->rows += count;
        out->has_ended = !reader->row_count;
        out->end = text_input_offset(&reader->input, count < reader->row_count
                                                         ? csv_line(&reader->lines, reader->rows[count]).data
                                                         : reader->input.at);
    } while (!out->has_ended && out->rows < row_limit);
    out->text_bytes = out->has_ended ? 0 : text_input_estimate_bytes(&reader->input);
    return true;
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
    Sampling sampling = {opening, file, CONTAINER_OF(csv_reader_new(scratch), CsvReader, reader),
                         arena_child(scratch), ARENA_ARRAY(scratch, Profile, file->width)};
    TRY(text_file_sample(opening, true, sample, &sampling, err));
    for (uint32_t i = 0; i < file->width; i++)
        habits_learn(&opening->habits, &sampling.profiles[i]);
    FileFields columns = {0};
    Spelling *spellings = ARENA_ARRAY(scratch, Spelling, file->width);
    for (uint32_t i = 0; i < file->width; i++) {
        const char *name = i < names.count          ? names.items[i]
                           : i < layout.names.count ? layout.names.items[i]
                                                    : "";
        FileField column = {
            *name ? name : string_format(scratch, "column%u", i),
            .type = profile_type(&sampling.profiles[i], &opening->habits, scratch, &spellings[i])};
        LIST_PUSH(scratch, &columns, opening->declared.count ? opening->declared.items[i] : column);
    }
    TRY(text_file_set_columns(opening, columns, spellings, err));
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
    bool is_tsv = out && strcasestr(path_name(out->path), ".tsv");
    return csv_writer_new(out, columns, options, is_tsv ? '\t' : ',', arena, err);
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

const Format csv_format = {"csv", (const char *const[]){"csv", "tsv", NULL}, READS_CSV,
                           .writer_new = write_csv};
const Format tsv_format = {"tsv", (const char *const[]){"tsv", NULL}, READS_CSV, .writer_new = write_tsv};

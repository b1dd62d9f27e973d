// format/csv/sample.c: what a sample of rows tells: the columns' types, the words that stand for null, and
// whether the last row is one of totals.
#include "format/csv/csv.h"

typedef struct ColumnSample {
    Profile profile; // of the values that are not null words
    NullWords words;
    bool has_bare_values; // without quotes
} ColumnSample;

typedef struct Sampling {
    Opening *opening;
    const CsvFile *file;
    const CsvLayout *layout;
    CsvReader *reader;
    Arena *for_batch;
    ColumnSample *columns;
    uint64_t totals_offset; // of the file's last row, if it is labelled as totals
} Sampling;

static bool add_field(Sampling *sampling, ColumnSample *column, Text field, Error *err) {
    const CsvFile *file = sampling->file;
    Text bare = file->dialect.trims ? csv_trim(field) : field;
    NullWords word = sampling->layout->has_nulls ? 0 : csv_null_word(bare);
    column->words |= word;
    column->has_bare_values |= !word && bare.size && bare.data[0] != file->dialect.quote;
    if (word || profile_is_text(&column->profile))
        return true;
    Value value;
    TRY(csv_field_text(file, 0, field, sampling->for_batch, &value, err));
    if (!value.is_null && csv_trim(value.text).size)
        profile_add(&column->profile, &sampling->opening->habits.given, csv_trim(value.text));
    else if (!value.is_null)
        column->profile.has_blanks = true;
    return true;
}

static bool add_batch(Sampling *sampling, uint32_t row_count, Error *err) {
    const CsvReader *reader = sampling->reader;
    arena_reset(sampling->for_batch);
    for (uint32_t column = 0; column < sampling->file->width && !sampling->opening->all_varchar; column++)
        for (const uint32_t *line = reader->rows; line < reader->rows + row_count; line++)
            TRY(column >= csv_field_count(&reader->lines, *line) ||
                add_field(sampling, &sampling->columns[column], csv_field(&reader->lines, *line, column),
                          err));
    return true;
}

// A label such as "Total:", and beside it only numbers.
static bool is_totals_row(const CsvReader *reader, uint32_t line) {
    bool has_label = false, has_number = false;
    for (uint32_t field = 0; field < csv_field_count(&reader->lines, line); field++) {
        Text text = csv_bare_field(&reader->file->dialect, &reader->lines, line, field);
        SpelledNumber number;
        text.size -= text.size && text.data[text.size - 1] == ':';
        if (text_is_word(text, "total") || text_is_word(text, "totals") || text_is_word(text, "grand total"))
            has_label = true;
        else if (has_label && (number_scan(text, '.', &number) || number_scan(text, ',', &number)))
            has_number = true;
        else
            TRY(!text.size || (has_label && !ascii_is_letter((uint8_t)text.data[0])));
    }
    return has_number;
}

static bool sample(void *state, FilePart part, uint64_t row_limit, Sampled *out, Error *err) {
    Sampling *sampling = state;
    CsvReader *reader = sampling->reader;
    const TextInput *in = &reader->input;
    uint64_t totals_offset = 0;
    TRY(csv_reader_start(reader, sampling->file, sampling->opening->source, part, true, err));
    *out = (Sampled){.start = reader->first};
    do {
        TRY(csv_reader_next(reader, err));
        uint32_t count = (uint32_t)MIN(reader->row_count, row_limit - out->rows);
        TRY(add_batch(sampling, count, err));
        out->rows += count;
        out->has_ended = !reader->row_count;
        out->end = text_input_offset(
            in, count < reader->row_count ? csv_line(&reader->lines, reader->rows[count]).data : in->at);
        if (count)
            totals_offset =
                out->rows > 1 && is_totals_row(reader, reader->rows[count - 1])
                    ? text_input_offset(in, csv_line(&reader->lines, reader->rows[count - 1]).data)
                    : 0;
    } while (!out->has_ended && out->rows < row_limit);
    out->text_bytes = out->has_ended ? 0 : text_input_estimate_bytes(in);
    if (out->has_ended && in->has_ended && in->at == in->end && totals_offset)
        sampling->totals_offset = totals_offset;
    return true;
}

// To count the row would double every sum, and to skip it might lose a row of data.
static bool check_totals(const Sampling *sampling, Error *err) {
    Opening *opening = sampling->opening;
    TextInput *in = &opening->input;
    if (!sampling->totals_offset || sampling->layout->has_footer)
        return true;
    uint64_t offset = sampling->totals_offset;
    return text_input_open(in, opening->source, opening->file->coding, offset, offset, err) &&
           text_input_fail(
               in, in->at, err,
               "the last row may hold totals. Set skip_footer to the lines to leave out at the end, "
               "or to 0 to read it");
}

// A word is null in a file that has it among numbers or dates, or as a column's only value without quotes.
static NullWords proved_words(const ColumnSample *column, const Type *type) {
    bool stands_out = column->profile.has_values && (type->kind != TYPE_VARCHAR || !column->has_bare_values);
    return stands_out ? column->words : column->words & NULL_WORD_ESCAPE;
}

// Among other words, NA is as likely Namibia or North America.
static void choose_null_words(const Sampling *sampling, CsvFile *file, NullWords used) {
    NullWords *words = ARENA_ARRAY(sampling->opening->arena, NullWords, file->width);
    FOR_EACH (column, file->text.file.columns) {
        bool has_words = column.type->layout == LAYOUT_STR && sampling->columns[column_at].has_bare_values;
        words[column_at] = has_words ? used & ~NULL_WORD_NA : used;
    }
    file->null_words = words;
}

static void note_guesses(const Sampling *sampling, CsvFile *file, NullWords used) {
    const Habits *habits = &sampling->opening->habits;
    bool has_comma = false, assumes_point = false, has_text_word = false;
    FOR_EACH (column, file->text.file.columns) {
        const ColumnSample *sample = &sampling->columns[column_at];
        const Profile *profile = &sample->profile;
        if (type_is_numeric(column.type) && !habits->given.point) {
            has_comma |= habits->uses_comma;
            assumes_point |= file->text.spellings[column_at].point == '.' && !habits->uses_point &&
                             profile->by_point.has_point;
        }
        has_text_word |= sample->words & (sample->has_bare_values ? ~NULL_WORD_NA : UINT8_MAX);
    }
    if (has_comma || assumes_point)
        file->guesses |= 1 << (has_comma ? GUESS_DECIMAL_COMMA : GUESS_DECIMAL_POINT);
    if (used || has_text_word)
        file->guesses |= 1 << (used ? GUESS_NULL_WORD : GUESS_TEXT_WORD);
}

bool csv_infer(Opening *opening, CsvFile *file, const CsvLayout *layout, Error *err) {
    Arena *scratch = opening->scratch;
    Sampling sampling = {opening,
                         file,
                         layout,
                         CONTAINER_OF(csv_reader_new(scratch), CsvReader, reader),
                         arena_child(scratch),
                         .columns = ARENA_ARRAY(scratch, ColumnSample, file->width)};
    TRY(text_file_sample(opening, true, sample, &sampling, err) && check_totals(&sampling, err));
    for (uint32_t i = 0; i < file->width; i++)
        habits_learn(&opening->habits, &sampling.columns[i].profile);
    FileFields columns = {0};
    Spelling *spellings = ARENA_ARRAY(scratch, Spelling, file->width);
    NullWords used = 0;
    for (uint32_t i = 0; i < file->width; i++) {
        const char *name = i < layout->names.count ? layout->names.items[i] : "";
        const Type *type =
            profile_type(&sampling.columns[i].profile, &opening->habits, scratch, &spellings[i]);
        used |= proved_words(&sampling.columns[i], type);
        LIST_PUSH(scratch, &columns, {*name ? name : string_format(scratch, "column%u", i), .type = type});
    }
    for (uint32_t i = 0; i < file->width; i++)
        if (sampling.columns[i].words & ~used)
            columns.items[i].type = &type_varchar;
    TRY(text_file_set_columns(opening, opening->declared.count ? opening->declared : columns, spellings,
                              err));
    choose_null_words(&sampling, file, used);
    note_guesses(&sampling, file, used);
    return true;
}

// format/csv/sniff.c: finding a file's separator, quotes and header from its first lines.
#include "format/csv/csv.h"

enum {
    SNIFF_BYTES = 64 << 10,
    MAX_SNIFF_BYTES = 16 << 20,
    LEAST_LINES = 4,
    MOST_ROWS = 256,
    MOST_TITLE_ROWS = 30
};

// A line that is not blank.
typedef struct Row {
    uint32_t line, count;
    uint32_t filled, extent; // how many fields have text, and how many there are up to the last that has
} Row;

// The first lines, in one dialect.
typedef struct Sniffed {
    Opening *opening;
    CsvDialect dialect;
    CsvLines lines;
    Row rows[MOST_ROWS];
    uint32_t row_count, usual_count, usual_rows; // the latter have the former number of fields
} Sniffed;

static Text bare_field(const Sniffed *sniffed, uint32_t line, uint32_t field) {
    return csv_bare_field(&sniffed->dialect, &sniffed->lines, line, field);
}

static void try_dialect(Sniffed *sniffed, CsvDialect dialect, Text text) {
    dialect.trims &= dialect.separator != ' ';
    sniffed->dialect = dialect;
    csv_find_lines(&dialect, text, &sniffed->lines);
    sniffed->row_count = sniffed->usual_count = sniffed->usual_rows = 0;
    for (uint32_t line = 0; line < sniffed->lines.count && sniffed->row_count < MOST_ROWS; line++) {
        Row row = {line, .count = csv_field_count(&sniffed->lines, line)};
        for (uint32_t field = 0; field < row.count; field++) {
            bool is_filled = bare_field(sniffed, line, field).size;
            row.filled += is_filled;
            row.extent = is_filled ? field + 1 : row.extent;
        }
        sniffed->rows[sniffed->row_count] = row;
        sniffed->row_count += row.filled > 0;
    }
    // Weighted, since a short table may have more lines of notes than rows.
    for (uint32_t i = sniffed->row_count, best = 0; i--;) {
        uint32_t count = sniffed->rows[i].count, same = 0;
        if (count == sniffed->usual_count)
            continue;
        for (uint32_t j = 0; j < sniffed->row_count; j++)
            same += sniffed->rows[j].count == count;
        if (same * MIN(count, 3) > best) {
            best = same * MIN(count, 3);
            sniffed->usual_count = count;
            sniffed->usual_rows = same;
        }
    }
}

static bool is_typed(const Sniffed *sniffed, const Profile *profile) {
    Spelling spelling;
    const Habits *habits = &sniffed->opening->habits;
    return profile->has_values &&
           profile_type(profile, habits, sniffed->opening->scratch, &spelling)->kind != TYPE_VARCHAR;
}

// How a row differs from those below it.
typedef struct Contrast {
    uint32_t text_over_typed, typed;
} Contrast;

static bool may_be_null(const Sniffed *sniffed, Text text) {
    return csv_is_null(CONTAINER_OF(sniffed->opening->file, CsvFile, text), UINT8_MAX, text) ||
           text_is_word(text, "n/a") || text_is_word(text, "#n/a") || text_is_word(text, "-");
}

// Negative unless the text is only digits.
static int64_t whole_number(Text text) {
    Scanner in = scanner_of(text);
    int64_t number;
    return scan_digits(&in, 1, 18, &number) && scan_done(&in) ? number : -1;
}

// Of a field's values below a row, less that row's copies. `*has_codes` tells whether all have as many
// digits as it has bytes.
static Profile profile_below(const Sniffed *sniffed, uint32_t position, uint32_t field, bool *has_codes) {
    uint32_t line = sniffed->rows[position].line;
    Profile below = {0};
    *has_codes = true;
    for (uint32_t i = position + 1; i < MIN(sniffed->row_count, position + MOST_TITLE_ROWS); i++) {
        Row row = sniffed->rows[i];
        Text text = field < row.count ? bare_field(sniffed, row.line, field) : text_of("");
        if (may_be_null(sniffed, text) ||
            csv_line_repeats(csv_line(&sniffed->lines, row.line), csv_line(&sniffed->lines, line)))
            continue;
        profile_add(&below, &sniffed->opening->habits.given, text);
        *has_codes &= text.size == bare_field(sniffed, line, field).size && whole_number(text) >= 0;
    }
    return below;
}

static Contrast contrast_of(const Sniffed *sniffed, uint32_t position) {
    Row row = sniffed->rows[position];
    Contrast contrast = {0};
    int64_t last = -1;
    // Where they have no names, pandas counts its columns and its rows from zero.
    bool counts_columns = row.filled + 1 == row.extent && position + 1 < sniffed->row_count &&
                          whole_number(bare_field(sniffed, sniffed->rows[position + 1].line, 0)) == 0;
    for (uint32_t field = 0; field < MIN(row.extent, TEXT_MAX_COLUMNS); field++) {
        Text text = bare_field(sniffed, row.line, field);
        int64_t number = whole_number(text);
        counts_columns &= number + 1 == field;
        contrast.typed += csv_null_word(text) == NULL_WORD_ESCAPE;
        if (may_be_null(sniffed, text))
            continue;
        bool has_codes;
        Profile own = {0}, below = profile_below(sniffed, position, field, &has_codes);
        profile_add(&own, &sniffed->opening->habits.given, text);
        if (number > 1900 && number < 2100 && number == last + 1) // a column for each year
            contrast.text_over_typed += 2;
        last = number;
        // Two digits with a leading zero are as likely to name a month's column.
        bool is_value = is_typed(sniffed, &own) || (number >= 0 && text.size > 2 && has_codes);
        contrast.typed += is_value;
        contrast.text_over_typed += !is_value && is_typed(sniffed, &below);
    }
    contrast.text_over_typed += counts_columns ? row.filled : 0;
    return contrast;
}

static bool looks_like_header(Contrast contrast) { return contrast.text_over_typed >= contrast.typed; }

static bool has_byte(Text text, char byte) { return memchr(text.data, byte, text.size); }

// Without the empty fields that trailing separators make.
static uint32_t table_width(const Sniffed *sniffed) {
    uint32_t width = 0;
    for (uint32_t i = 0; i < sniffed->row_count; i++)
        if (sniffed->rows[i].count == sniffed->usual_count)
            width = MAX(width, sniffed->rows[i].extent);
    return width;
}

// The first row that is as wide as the table, if the rows before it are plainly a title or notes; otherwise
// the very first, so that no row is dropped on a guess. `*doubted` becomes a row that is as likely a header.
static uint32_t find_first_row(const Sniffed *sniffed, uint32_t *doubted) {
    uint32_t width = table_width(sniffed), most_filled = 0;
    for (uint32_t i = 0; i < MIN(sniffed->row_count, MOST_TITLE_ROWS); i++) {
        Row row = sniffed->rows[i];
        bool is_wide = row.extent >= width && row.filled >= width - (width > 2); // an index has no name
        if (!is_wide || row.filled <= most_filled) {
            // A note may have a label and a value; a fuller row is part of the table.
            TRY(row.count != sniffed->usual_count || 2 * row.filled <= width || row.extent <= 2);
            most_filled = MAX(most_filled, row.filled);
            continue;
        }
        TRY(i > 0);
        Contrast contrast = contrast_of(sniffed, i);
        bool follows_gap = row.line > sniffed->rows[i - 1].line + 1;
        bool follows_title = most_filled == 1 && width > 2 && sniffed->rows[0].count == 1 &&
                             has_byte(csv_line(&sniffed->lines, sniffed->rows[0].line), ' ');
        TRY(looks_like_header(contrast));
        if (contrast.text_over_typed || follows_gap || follows_title)
            return i;
        *doubted = sniffed->rows[0].extent == 1 && sniffed->rows[0].count > 1 ? i : 0;
        return 0;
    }
    return 0;
}

// More is better, and any table is better than one column. Zero rules the dialect out.
static uint32_t score_of(const Sniffed *sniffed, const CsvLayout *layout) {
    bool is_default = sniffed->dialect.separator == layout->dialect.separator;
    if (sniffed->usual_count <= 1)
        return is_default ? sniffed->usual_rows : 0;
    // One column may have any separator in its values, but hardly in its name.
    TRY(is_default || (layout->width != 1 && 3 * sniffed->usual_rows > sniffed->row_count &&
                       (sniffed->rows[0].count > 1 || find_first_row(sniffed, &(uint32_t){0}))));
    return sniffed->usual_count >= layout->width ? (MOST_ROWS + 1) * sniffed->usual_rows : 0;
}

static bool is_worth_trying(CsvDialect quoting, char separator, Text text) {
    if (quoting.escape)
        return has_byte(text, quoting.escape);
    if (quoting.quote)
        return quoting.quote == '"' || (!has_byte(text, '"') && has_byte(text, quoting.quote));
    // In a spreadsheet's output, quotes that do not pair are damage, which must not pass for text.
    return separator != ',' && separator != ';' && has_byte(text, '"');
}

// The first with the best score. A comma is last, as other files have them in their values.
static CsvDialect best_dialect(Sniffed *sniffed, const CsvLayout *layout, Text text) {
    static const CsvDialect quotings[] = {
        {.quote = '"'}, {.quote = '"', .escape = '\\'}, {.quote = '\''}, {0}};
    Text separators = layout->has_separator ? (Text){&layout->dialect.separator, 1} : text_of("\t;|\x01,");
    CsvDialect best = layout->dialect;
    uint32_t best_score = 0;
    for (const char *separator = separators.data; separator < separators.data + separators.size;
         separator++) {
        if (*separator != layout->dialect.separator && !has_byte(text, *separator))
            continue;
        uint32_t most_odd_rows = MOST_ROWS;
        for (size_t i = 0; i < COUNT_OF(quotings); i++) {
            CsvDialect dialect = layout->dialect;
            dialect.separator = *separator;
            dialect.quote = (char)(layout->has_quote ? dialect.quote : quotings[i].quote);
            dialect.escape =
                (char)(layout->has_escape || !dialect.quote ? dialect.escape : quotings[i].escape);
            if (!is_worth_trying(quotings[i], *separator, text))
                continue;
            try_dialect(sniffed, dialect, text);
            // A row that the sample's end cuts inside quotes must not favour a reading without them.
            uint32_t odd_rows = sniffed->row_count - sniffed->usual_rows;
            if (!i && !sniffed->lines.is_malformed)
                most_odd_rows = odd_rows;
            uint32_t score = dialect.quote || odd_rows <= most_odd_rows ? score_of(sniffed, layout) : 0;
            best = score > best_score ? dialect : best;
            best_score = MAX(score, best_score);
        }
    }
    return best;
}

static bool read_names(const Sniffed *sniffed, Row header, CsvLayout *layout, Error *err) {
    Arena *arena = sniffed->opening->scratch;
    for (uint32_t field = 0; field < MIN(header.count, layout->width); field++) {
        Text name;
        bool was_quoted;
        TRY(csv_unquote(&sniffed->dialect, csv_field(&sniffed->lines, header.line, field), arena, &name,
                        &was_quoted, err));
        name = csv_trim(name);
        if (memchr(name.data, 0, name.size))
            return text_input_fail(
                &sniffed->opening->input, sniffed->lines.text, err,
                "the header has a zero byte. If this is text, set encoding, such as 'utf-16le'");
        LIST_PUSH(arena, &layout->names, text_to_string(arena, name));
    }
    return true;
}

static bool find_header(const Sniffed *sniffed, CsvLayout *layout, Error *err) {
    TextInput *in = &sniffed->opening->input;
    uint32_t width = table_width(sniffed);
    bool is_exact = layout->has_skip || (layout->has_header_option && !layout->has_header);
    uint32_t doubted = 0, first = is_exact ? 0 : find_first_row(sniffed, &doubted);
    if (doubted)
        return text_input_fail(
            in, csv_line(&sniffed->lines, sniffed->rows[doubted].line).data, err,
            "this may be the header, below a title. Set skip to the lines above the header, or to 0");
    Row row = sniffed->rows[first];
    Contrast contrast = contrast_of(sniffed, first);
    if (!layout->has_header_option)
        layout->has_header = looks_like_header(contrast);
    if (!layout->width) // a header that is too short leaves the error to the rows
        layout->width = !layout->has_header ? MAX(width, row.extent) : MAX(row.extent, MIN(width, row.count));
    if (layout->width > TEXT_MAX_COLUMNS)
        return text_input_fail(in, in->at, err, "a table cannot have more than %d columns", TEXT_MAX_COLUMNS);
    if (!layout->has_header)
        return true;
    const char *next = in->at + sniffed->lines.marks[sniffed->lines.ends[row.line + 1]] + 1;
    TRY(text_input_check_utf8(in, (Text){in->at, (size_t)(next - in->at)}, err) &&
        read_names(sniffed, row, layout, err));
    Text line = csv_line(&sniffed->lines, row.line);
    if (contrast.text_over_typed && !contrast.typed)
        layout->header = (Text){text_to_string(sniffed->opening->arena, line), line.size};
    in->at = next;
    return true;
}

// Excel's "sep=;", on the first line.
static bool take_separator_line(TextInput *in, CsvLayout *layout, Error *err) {
    Scanner line = scanner_of(text_input_rest(in));
    bool is_quoted = scan_char(&line, '"');
    if (!scan_word(&line, "sep=") || scan_rest(&line).size < 2 || strchr("\r\n\"", *line.at))
        return true;
    char separator = *line.at++;
    if ((is_quoted && !scan_char(&line, '"')) || (scan_peek(&line) != '\r' && scan_peek(&line) != '\n'))
        return true;
    layout->dialect.separator = (char)(layout->has_separator ? layout->dialect.separator : separator);
    layout->has_separator = true;
    return layout->has_skip || csv_skip_lines(in, 1, &(uint64_t){0}, err);
}

bool csv_sniff(Opening *opening, CsvLayout *layout, Error *err) {
    TextInput *in = &opening->input;
    TRY(take_separator_line(in, layout, err) &&
        csv_skip_lines(in, (uint64_t)layout->skip, &(uint64_t){0}, err));
    Sniffed *sniffed = ARENA_NEW(opening->scratch, Sniffed);
    sniffed->opening = opening;
    for (size_t size = SNIFF_BYTES;; size *= 4) {
        TRY(text_input_need(in, size, err));
        Text text = {in->at, MIN(text_input_rest(in).size, size + 1)};
        TRY(sniffed->lines.marks =
                arena_try_alloc(opening->scratch, (text.size + CSV_SPARE_MARKS) * sizeof(uint32_t), err));
        try_dialect(sniffed, best_dialect(sniffed, layout, text), text);
        if (sniffed->row_count >= LEAST_LINES || sniffed->lines.count == PAGE_ROWS || text.size < size ||
            size >= MAX_SNIFF_BYTES)
            break;
    }
    layout->dialect = sniffed->dialect;
    opening->habits.separator = layout->dialect.separator;
    // Without a row there are no columns, and a scan finds fault with whatever the file has.
    return !sniffed->row_count || find_header(sniffed, layout, err);
}

// format/csv/reader.c: a part's rows, batch by batch. A batch only marks its fields; load() parses them.
#include "format/csv/csv.h"

#include <inttypes.h>

enum { MAX_LOOK_BACK_BYTES = 16 << 20 };

// Follows rows from `*at` to the first that starts at or after `target`.
static RowEnd follow_rows(const CsvReader *reader, const char **at, const char *target, bool starts_quoted) {
    const TextInput *in = &reader->input;
    do {
        const char *start = *at;
        RowEnd end = csv_pass_row(&reader->file->dialect, at, in->end, starts_quoted);
        if ((uint64_t)((end == ROW_WHOLE ? *at : in->end) - start) > reader->file->max_row_bytes ||
            (end == ROW_CUT && in->has_ended))
            return ROW_MALFORMED;
        if (end != ROW_WHOLE)
            return end;
        starts_quoted = false;
    } while (*at < target);
    return ROW_WHOLE;
}

// A line break is either inside quotes or between rows. Rows are followed on both assumptions, from a line
// break before the part to the part's first row. That is proved once they agree, or one leads to what is not
// CSV.
static bool prove_start(CsvReader *reader, size_t back_bytes, bool may_guess, bool *is_proved, Error *err) {
    TextInput *in = &reader->input;
    TRY(text_input_need(in, back_bytes + 1, err));
    size_t line = 0;
    while (line < back_bytes && in->at[line] != '\n' && (in->at[line] != '\r' || in->at[line + 1] == '\n'))
        line++;
    while (++line <= back_bytes) {
        const char *target = in->at + back_bytes, *outside = in->at + line, *inside = outside;
        RowEnd first = outside == target ? ROW_WHOLE : follow_rows(reader, &outside, target, false);
        RowEnd second = !reader->file->dialect.quote || (may_guess && first != ROW_MALFORMED)
                            ? ROW_MALFORMED
                            : follow_rows(reader, &inside, target, true);
        if (first != ROW_CUT && second != ROW_CUT) {
            *is_proved = first != second || (first == ROW_WHOLE && outside == inside);
            in->at = first == ROW_WHOLE ? outside : inside;
            break;
        }
        TRY(text_input_fill(in, err));
        line--;
    }
    return true;
}

bool csv_reader_start(CsvReader *reader, const CsvFile *file, File *source, FilePart part, bool may_guess,
                      Error *err) {
    TextInput *in = &reader->input;
    TextCoding coding = file->text.coding;
    reader->file = file;
    reader->first = MAX(part.first, file->text.start);
    reader->end = MIN(part_end(part), file->end);
    reader->has_ended = reader->first >= reader->end || (part.first && reader->first >= source->size_bytes);
    for (uint64_t back = TEXT_LOOK_AROUND_BYTES; !reader->has_ended; back *= 8) {
        // Failing a proof, next() passes over all the rows before the part.
        if (reader->first <= file->text.start + back || back > MAX_LOOK_BACK_BYTES)
            return text_input_open(in, source, coding, file->text.start, reader->end, err);
        bool is_proved = false;
        TRY(text_input_open(in, source, coding, reader->first - back, reader->end, err) &&
            prove_start(reader, back, may_guess, &is_proved, err));
        if (is_proved)
            break;
        reader->has_ended = may_guess;
    }
    return true;
}

// Whether it has only separators and spaces or, if allowed, empty quotes.
static bool is_blank(const CsvDialect *dialect, Text text, bool allows_quotes) {
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        if (allows_quotes && dialect->quote && at + 1 < end && at[0] == dialect->quote &&
            at[1] == dialect->quote && (at + 2 == end || at[2] != dialect->quote))
            at++;
        else
            TRY(*at == dialect->separator || *at == ' ' || *at == '\t');
    }
    return true;
}

static bool fail_long_row(const CsvReader *reader, const char *at, Error *err) {
    return text_input_fail(&reader->input, at, err,
                           "a row is longer than %" PRIu64
                           " bytes. If no quote is left open, raise max_line_size",
                           reader->file->max_row_bytes);
}

// For a line that may be blank or the header, or whose fields are too few or too many.
static bool check_odd_line(CsvReader *reader, uint32_t line, bool *is_row, Error *err) {
    const CsvFile *file = reader->file;
    const CsvLines *lines = &reader->lines;
    Text text = csv_line(lines, line);
    uint32_t count = csv_field_count(lines, line);
    *is_row = (!file->skips_blank_rows || !is_blank(&file->dialect, text, false)) &&
              !csv_line_repeats(text, file->header);
    reader->has_short_rows |= *is_row && count < file->width;
    if (!*is_row || count == file->width)
        return true;
    if (count < file->width)
        return file->pads_short_rows ||
               text_input_fail(
                   &reader->input, text.data, err,
                   "the row has %u of the table's %u fields. Set null_padding => true to make the "
                   "others null, or check separator, skip and skip_footer",
                   count, file->width);
    return file->cuts_long_rows ||
           is_blank(&file->dialect, csv_span(lines, lines->ends[line] + file->width, lines->ends[line + 1]),
                    true) ||
           text_input_fail(&reader->input, text.data, err,
                           "the row has %u fields, but the table has %u. Check separator, quote and skip, or "
                           "name every column in columns",
                           count, file->width);
}

// Picks the rows among the lines, and moves the window past them.
static bool take_lines(CsvReader *reader, Error *err) {
    const CsvFile *file = reader->file;
    const CsvLines *lines = &reader->lines;
    TextInput *in = &reader->input;
    uint64_t base = text_input_offset(in, in->at), end = reader->end - MIN(base, reader->end);
    uint64_t first = reader->first - MIN(base, reader->first);
    uint32_t start = 0, count = 0;
    int header_byte = file->header.size ? file->header.data[0] : ' ';
    for (uint32_t line = 0, next; line < lines->count && start < end; line++, start = next) {
        next = lines->marks[lines->ends[line + 1]] + 1;
        char byte = lines->text[start];
        bool is_row = start >= first;
        if (UNLIKELY(next - start > file->max_row_bytes))
            return fail_long_row(reader, in->at + start, err);
        if (UNLIKELY(csv_field_count(lines, line) != file->width || byte == file->dialect.separator ||
                     (uint8_t)byte <= ' ' || byte == "\uFEFF"[0] ||
                     ((byte == header_byte) & (next - start - file->header.size <= 2))) &&
            is_row)
            TRY(check_odd_line(reader, line, &is_row, err));
        reader->rows[count] = line;
        count += is_row;
    }
    TRY(!file->checks_utf8 || text_input_check_utf8(in, (Text){in->at, start}, err));
    in->at += start;
    reader->row_count = count;
    reader->has_ended = start >= end;
    return true;
}

static bool find_lines(CsvReader *reader, size_t size_bytes, Error *err) {
    TRY(block_reserve(reader->marks, arena_budget(reader->input.arena),
                      (size_bytes + CSV_SPARE_MARKS) * sizeof(uint32_t), err));
    reader->lines.marks = reader->marks->data;
    csv_find_lines(&reader->file->dialect, (Text){reader->input.at, size_bytes}, &reader->lines);
    return true;
}

bool csv_reader_next(CsvReader *reader, Error *err) {
    TextInput *in = &reader->input;
    const CsvLines *lines = &reader->lines;
    reader->row_count = 0;
    reader->has_short_rows = false;
    while (!reader->row_count && !reader->has_ended) {
        size_t size = text_input_rest(in).size;
        if ((reader->has_ended = text_input_offset(in, in->at) >= reader->end || (!size && in->has_ended)))
            break;
        TRY(find_lines(reader, MIN(size, TEXT_WINDOW_BYTES), err));
        TRY(lines->count || size <= TEXT_WINDOW_BYTES || find_lines(reader, size, err));
        if (lines->count)
            TRY(take_lines(reader, err));
        else if (lines->is_malformed)
            return text_input_fail(
                in, in->at, err,
                "text follows a closing quote. Set escape => '\\' if quotes are escaped so, or "
                "quote => '' if they are plain text, or check separator");
        else if (in->has_ended)
            return text_input_fail(in, in->at, err,
                                   "a quote is never closed. Set quote => '' if it is plain text");
        else
            TRY(size <= reader->file->max_row_bytes ? text_input_fill(in, err)
                                                    : fail_long_row(reader, in->at, err));
    }
    return true;
}

bool csv_skip_lines(TextInput *in, uint64_t count, uint64_t *skipped, Error *err) {
    for (*skipped = 0; *skipped < count && (in->at < in->end || !in->has_ended);) {
        if (csv_pass_row(&(CsvDialect){.separator = '\n'}, &in->at, in->end, false) == ROW_WHOLE)
            ++*skipped;
        else
            TRY(text_input_fill(in, err));
    }
    return true;
}

bool csv_find_footer(Opening *opening, uint64_t count, uint64_t *offset, Error *err) {
    const TextFile *file = opening->file;
    TextInput *in = &opening->input;
    uint64_t total;
    *offset = UINT64_MAX;
    if (!count)
        return true;
    TRY(text_input_open(in, opening->source, file->coding, file->start, UINT64_MAX, err) &&
        csv_skip_lines(in, UINT64_MAX, &total, err) &&
        text_input_open(in, opening->source, file->coding, file->start, UINT64_MAX, err) &&
        csv_skip_lines(in, total - MIN(count, total), &total, err));
    *offset = text_input_offset(in, in->at);
    return true;
}

bool csv_is_null(const CsvFile *file, NullWords words, Text text) {
    FOR_EACH (null, file->nulls)
        if (text_equal(null, text))
            return true;
    return text.size ? words & csv_null_word(text) : file->empty_is_null;
}

bool csv_field_text(const CsvFile *file, NullWords words, Text field, Arena *arena, Value *out, Error *err) {
    bool was_quoted;
    TRY(csv_unquote(&file->dialect, field, arena, &out->text, &was_quoted, err));
    out->is_null = !was_quoted && csv_is_null(file, words, out->text);
    return true;
}

typedef struct Loading {
    Cells cells;
    const CsvReader *reader;
    Rows rows;
    uint32_t column;
    bool takes_rest;
} Loading;

static bool read_odd(const Cells *cells, uint32_t index, Arena *arena, Value *out, Error *err) {
    const Loading *loading = CONTAINER_OF(cells, Loading, cells);
    const CsvReader *reader = loading->reader;
    const CsvLines *lines = &reader->lines;
    const CsvFile *file = reader->file;
    uint32_t line = reader->rows[rows_at(loading->rows, index)];
    uint32_t mark = lines->ends[line] + (file->reads_whole_lines ? 0 : loading->column);
    Text field = csv_span(lines, mark, loading->takes_rest ? lines->ends[line + 1] : mark + 1);
    if (file->read_field(file, loading->column, cells->type, field, arena, out, err))
        return true;
    return err->code == ERR_HIVE_BAD_DATA &&
           text_input_fail(&reader->input, field.data, err, "in column '%.60s', %s",
                           file->text.file.columns.items[loading->column].name, err->message);
}

static ALWAYS_INLINE Cell cell_of(const CsvFile *file, const CsvLines *lines, uint32_t mark, NullWords words,
                                  bool is_careful) {
    Text field = csv_span(lines, mark, mark + 1);
    Cell cell = {(uint32_t)(field.data - lines->text), (uint32_t)field.size};
    char quote = file->dialect.quote, escape = file->dialect.escape;
    if (is_careful && (csv_is_null(file, words, field) || (escape && memchr(field.data, escape, field.size))))
        return (Cell){0, CELL_ODD};
    if (UNLIKELY(!field.size))
        return (Cell){0, file->empty_is_null ? CELL_NULL : CELL_ODD};
    char first = field.data[0], last = field.data[field.size - 1];
    if (UNLIKELY(((first == ' ') | (last == ' ')) & file->dialect.trims))
        return (Cell){0, CELL_ODD};
    if (first != quote || !quote)
        return cell;
    cell = (Cell){cell.start + 1, cell.size - 2};
    return lines->has_escapes && memchr(field.data + 1, quote, cell.size) ? (Cell){0, CELL_ODD} : cell;
}

static Vector *load(void *source, uint32_t column, Rows rows, Arena *arena, Error *err) {
    const CsvReader *reader = CONTAINER_OF(source, CsvReader, reader);
    const CsvFile *file = reader->file;
    const CsvLines *lines = &reader->lines;
    uint32_t field = (uint32_t)reader->columns[column].source;
    Cell cells[PAGE_ROWS];
    Loading loading = {{lines->text, cells, rows.count, reader->columns[column].type,
                        &file->text.spellings[field], read_odd},
                       reader,
                       rows,
                       field,
                       file->reads_whole_lines || (file->last_takes_rest && field + 1 == file->width)};
    NullWords words = file->null_words ? file->null_words[field] : 0;
    if (!file->nulls.count && !words && !(file->dialect.escape && lines->has_escapes) &&
        !reader->has_short_rows && !loading.takes_rest) {
        for (uint32_t i = 0; i < rows.count; i++)
            cells[i] = cell_of(file, lines, lines->ends[reader->rows[rows_at(rows, i)]] + field, 0, false);
    } else {
        for (uint32_t i = 0; i < rows.count; i++) {
            uint32_t line = reader->rows[rows_at(rows, i)];
            cells[i] = !file->reads_whole_lines && field >= csv_field_count(lines, line)
                           ? (Cell){0, CELL_NULL}
                       : loading.takes_rest ? (Cell){0, CELL_ODD}
                                            : cell_of(file, lines, lines->ends[line] + field, words, true);
        }
    }
    return cells_load(&loading.cells, arena, err);
}

static bool open_part(FileReader *base, const FileScan *scan, File *source, Error *err) {
    CsvReader *reader = CONTAINER_OF(base, CsvReader, reader);
    reader->columns = scan->columns;
    return csv_reader_start(reader, CONTAINER_OF(scan->file, CsvFile, text.file), source, scan->part, false,
                            err);
}

static bool next(FileReader *base, uint32_t *row_count, uint64_t *position UNUSED, Error *err) {
    CsvReader *reader = CONTAINER_OF(base, CsvReader, reader);
    TRY(csv_reader_next(reader, err));
    *row_count = reader->row_count;
    base->physical_bytes += reader->input.physical_bytes;
    reader->input.physical_bytes = 0;
    return true;
}

FileReader *csv_reader_new(Arena *arena) {
    CsvReader *reader = ARENA_NEW(arena, CsvReader);
    reader->reader = (FileReader){open_part, next, .load = load};
    reader->input = text_input_new(arena);
    reader->marks = arena_block(arena);
    return &reader->reader;
}

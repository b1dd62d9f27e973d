// format/csv/lines.h: where the fields and rows of delimited text end.
// A row ends at LF, CRLF or CR outside quotes. A quote opens a field only at its start, and is text
// elsewhere.
#pragma once
#include "vector/page.h"

typedef struct CsvDialect {
    char separator;
    char quote;  // zero for none
    char escape; // within quotes, or without them everywhere; zero if a quote is only ever doubled
    bool trims;  // spaces around a field are not part of it
} CsvDialect;

// Field f of line i lies between marks[first + f] and marks[first + f + 1], where `first` is ends[i] and the
// line's last mark is ends[i + 1]. Of a CRLF, the CR is in the last field.
typedef struct CsvLines {
    const char *text;
    uint32_t *marks; // room for a mark for each byte, and CSV_SPARE_MARKS; the first is -1
    uint32_t ends[1 + PAGE_ROWS + 64], count;
    bool has_escapes;  // some quote may be doubled or escaped
    bool is_malformed; // the line after these has text behind a closing quote
} CsvLines;
enum { CSV_SPARE_MARKS = 80 };

// Finds up to PAGE_ROWS whole lines in padded text.
void csv_find_lines(const CsvDialect *dialect, Text text, CsvLines *lines);

typedef enum RowEnd { ROW_WHOLE, ROW_CUT, ROW_MALFORMED } RowEnd;
// Moves `*at` to the next row, unless the text ends first.
RowEnd csv_pass_row(const CsvDialect *dialect, const char **at, const char *end, bool starts_quoted);

static inline uint32_t csv_field_count(const CsvLines *lines, uint32_t line) {
    return lines->ends[line + 1] - lines->ends[line];
}
// What lies between two marks.
static ALWAYS_INLINE Text csv_span(const CsvLines *lines, uint32_t from, uint32_t to) {
    uint32_t start = lines->marks[from] + 1, end = lines->marks[to];
    return (Text){lines->text + start, end - start - (end > start && lines->text[end - 1] == '\r')};
}
// As it is written.
static inline Text csv_field(const CsvLines *lines, uint32_t line, uint32_t field) {
    return csv_span(lines, lines->ends[line] + field, lines->ends[line] + field + 1);
}
static inline Text csv_line(const CsvLines *lines, uint32_t line) {
    return csv_span(lines, lines->ends[line], lines->ends[line + 1]);
}

// Whether a line is a copy of the header, as where files were joined. An empty header has none.
bool csv_line_repeats(Text line, Text header);

Text csv_trim(Text text);
// Without its quotes and spaces, but with any escapes.
Text csv_bare_field(const CsvDialect *dialect, const CsvLines *lines, uint32_t line, uint32_t field);
// A field's value, which borrows from it unless it has escapes.
MUST_USE bool csv_unquote(const CsvDialect *dialect, Text field, Arena *arena, Text *out, bool *was_quoted,
                          Error *err);

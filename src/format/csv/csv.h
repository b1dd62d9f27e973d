// format/csv/csv.h: what the parts of the CSV formats share.
#pragma once
#include "format/csv/folder.h"
#include "format/csv/lines.h"
#include "format/text/cells.h"
#include "format/text/file.h"

enum { CSV_SPLIT_ROW_BYTES = 2 << 20 };

typedef struct CsvReader CsvReader;

// A set of the words that databases and R write for null.
typedef uint8_t NullWords;
enum { NULL_WORD_ESCAPE = 1, NULL_WORD_UPPER = 2, NULL_WORD_LOWER = 4, NULL_WORD_NA = 8 };

static inline NullWords csv_null_word(Text text) {
    if (text.size == 2)
        return !memcmp(text.data, "\\N", 2)  ? NULL_WORD_ESCAPE
               : !memcmp(text.data, "NA", 2) ? NULL_WORD_NA
                                             : 0;
    TRY(text.size == 4);
    return !memcmp(text.data, "NULL", 4)   ? NULL_WORD_UPPER
           : !memcmp(text.data, "null", 4) ? NULL_WORD_LOWER
                                           : 0;
}

typedef struct CsvFile {
    TextFile text;
    CsvDialect dialect;
    uint32_t width; // the fields in a row
    uint64_t end;   // of the last row
    // No row of a file with several parts is longer, so a part need not look further to know whether it
    // starts inside quotes.
    uint64_t max_row_bytes;
    LIST(Text) nulls;            // unquoted texts that are null
    const NullWords *null_words; // for each column, those that are null too; NULL in Hive's tables
    Text header;                 // its line, if a row that repeats it is no row
    uint32_t guesses;            // a bit for each CsvGuess, and never two that contradict
    bool empty_is_null, skips_blank_rows, pads_short_rows, cuts_long_rows, checks_utf8;
    bool last_takes_rest, reads_whole_lines; // read_field() then gets all that is left of the line
    // `field` is as it is written. An error of HIVE_BAD_DATA need not say where it is.
    bool (*read_field)(const struct CsvFile *file, uint32_t column, const Type *type, Text field,
                       Arena *arena, Value *out, Error *err);
} CsvFile;

struct CsvReader {
    FileReader reader;
    const CsvFile *file;
    const Projection *columns;
    TextInput input;
    uint64_t first, end; // it gives the rows that start in between
    bool has_ended;
    Block *marks;
    CsvLines lines;
    uint32_t rows[PAGE_ROWS], row_count; // among `lines`
    bool has_short_rows;
};

FileReader *csv_reader_new(Arena *arena);
// With `may_guess` it reads little, but may start inside quotes.
MUST_USE bool csv_reader_start(CsvReader *reader, const CsvFile *file, File *source, FilePart part,
                               bool may_guess, Error *err);
MUST_USE bool csv_reader_next(CsvReader *reader, Error *err);
// Moves `input` past lines, whatever quotes they have, and says how many there were.
MUST_USE bool csv_skip_lines(TextInput *input, uint64_t count, uint64_t *skipped, Error *err);
// Where the last `count` lines start; UINT64_MAX for none. It moves `opening->input`.
MUST_USE bool csv_find_footer(Opening *opening, uint64_t count, uint64_t *offset, Error *err);

// Whether a field that has no quotes is null.
bool csv_is_null(const CsvFile *file, NullWords words, Text text);
// A field's text, or null.
MUST_USE bool csv_field_text(const CsvFile *file, NullWords words, Text field, Arena *arena, Value *out,
                             Error *err);

// What the options say of a file's layout; sniffing fills in the rest.
typedef struct CsvLayout {
    CsvDialect dialect;
    bool has_separator, has_quote, has_escape, has_header_option, has_header, has_skip, has_footer, has_nulls;
    int64_t skip, footer;
    uint32_t width; // zero unless the columns are declared
    NameList names; // of the header; an empty one has none
    Text header;    // its line, if no row of data could be the same
} CsvLayout;

// Leaves `opening->input` at the first row.
MUST_USE bool csv_sniff(Opening *opening, CsvLayout *layout, Error *err);
// Samples the rows, and gives the file its columns.
MUST_USE bool csv_infer(Opening *opening, CsvFile *file, const CsvLayout *layout, Error *err);

// The names that these options were given by.
const char *csv_separator_option(Options options);
const char *csv_null_option(Options options);

MUST_USE FileWriter *csv_writer_new(OutputFile *out, FileFields columns, Options options, char separator,
                                    Arena *arena, Error *err);

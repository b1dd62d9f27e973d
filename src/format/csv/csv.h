// format/csv/csv.h: what the parts of the CSV formats share.
#pragma once
#include "format/csv/lines.h"
#include "format/text/cells.h"
#include "format/text/file.h"

enum { CSV_SPLIT_ROW_BYTES = 2 << 20 };

typedef struct CsvReader CsvReader;

typedef struct CsvFile {
    TextFile text;
    CsvDialect dialect;
    uint32_t width; // the fields in a row
    uint64_t end;   // of the last row
    // No row of a file with several parts is longer, so a part need not look further to know whether it
    // starts inside quotes.
    uint64_t max_row_bytes;
    LIST(Text) nulls; // unquoted texts that are null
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

// A field's text, or null.
MUST_USE bool csv_field_text(const CsvFile *file, Text field, Arena *arena, Value *out, Error *err);

// What the options say of a file's layout; sniffing fills in the rest.
typedef struct CsvLayout {
    CsvDialect dialect;
    bool has_separator, has_quote, has_escape, has_header_option, has_header, has_skip;
    int64_t skip;
    uint32_t width; // zero unless the columns are declared
    NameList names; // of the header; an empty one has none
} CsvLayout;

// Leaves `opening->input` at the first row.
MUST_USE bool csv_sniff(Opening *opening, CsvLayout *layout, Error *err);

MUST_USE FileWriter *csv_writer_new(OutputFile *out, FileFields columns, Options options, char separator,
                                    Arena *arena, Error *err);

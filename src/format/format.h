// format/format.h: what every file format offers, so that one scan and one writer serve folders, Hive and
// Iceberg.
#pragma once
#include "spi/connector.h"
#include "storage/fetched_file.h"

typedef struct Format Format;

enum { NO_FIELD_ID = -1, NO_SOURCE = -1 };

// A file's column, or a part of one: its `children` go with its type's fields.
typedef struct FileField {
    const char *name;         // as the file spells it
    int32_t id;               // Iceberg's, or NO_FIELD_ID
    const Type *type;         // `unknown` if all its values are null; NULL if it cannot be read, and then:
    const char *foreign_type; // what to call it
    LIST(struct FileField) children;
    bool is_required; // for a writer: the file says that it is never null, and a null is refused
} FileField;
typedef __typeof__(((FileField *)0)->children) FileFields;

// What a file's footer, or a sample of its text, says. It holds no descriptor, never changes, and serves all
// threads. Formats embed it. Opening the same bytes with the same options gives the same, on any node.
typedef struct DataFile {
    const Format *format;
    const char *path;
    uint64_t size_bytes;
    uint64_t fingerprint; // of the bytes that were read to open it
    FileFields columns;
    double row_count; // exact if the format `counts_rows`, else an estimate
    Text cache_key;   // not the format's to set: names these bytes, read in this way; empty if nothing can
} DataFile;

// What one split reads of a file, in the format's own units: row groups, stripes, bytes.
typedef struct FilePart {
    uint64_t first, count;
} FilePart;

// How a reader makes a column of a scan, or a part of one.
typedef struct Projection {
    int32_t source;   // among the file's columns, or its parent's children; NO_SOURCE gives nulls
    const Type *type; // the source's, or one that format_converts() allows (format/widen.h); a text format
                      // parses to any
    const struct Projection *children; // one for each of the type's fields
} Projection;

// What to read. `columns` and the pruner's go by the scan's columns. It lasts until the reader's next open().
typedef struct FileScan {
    const DataFile *file;
    FilePart part;
    const Projection *columns;
    uint32_t column_count;
    const Pruner
        *pruner; // ranges are in the projections' types; it is never asked about a column without a source
} FileScan;

// One thread's reader, reused for part after part, of any files of its format. It works as a PageSource does.
typedef struct FileReader {
    // `source` lasts until the next open().
    bool (*open)(struct FileReader *reader, const FileScan *scan, File *source, Error *err);
    // Zero rows end the part. If the format `counts_rows`, `*position` is the number of the batch's first row
    // in its file, and pruning only leaves out batches or rows at their ends.
    bool (*next)(struct FileReader *reader, uint32_t *row_count, uint64_t *position, Error *err);
    VectorLoader *load; // gets the reader; only for a column with a source
    uint64_t physical_bytes;
} FileReader;

// What was written of one field without children.
typedef struct FieldSummary {
    const FileField *field;
    uint64_t value_count, null_count, nan_count, size_bytes;
    bool has_range; // of the values that are neither null nor NaN; exact, never truncated
    Value min, max;
} FieldSummary;

typedef struct FileSummary {
    uint64_t row_count;
    LIST(FieldSummary) fields; // none for a text format
    LIST(uint64_t) part_offsets;
} FileSummary;

// Says, once a row group or block is encoded, which file gets it: any with the same columns and options.
typedef struct FileOutlet {
    struct FileWriter *(*enter)(struct FileOutlet *outlet, Error *err);
    // After each enter() that succeeded. Unless the rows were written, it fails and leaves `err` alone.
    bool (*leave)(struct FileOutlet *outlet, bool is_written, Error *err);
} FileOutlet;

// Encodes one thread's rows, and hands them to its file a row group or block at a time.
typedef struct RowWriter {
    bool (*append)(struct RowWriter *writer, const Page *page, Error *err); // loaded
    bool (*flush)(struct RowWriter *writer, Error *err);                    // it may be used again
    size_t held_bytes;                                                      // what flush() would free
    FileOutlet *outlet; // the caller sets it, before the first rows
} RowWriter;

// One file, for one thread at a time.
typedef struct FileWriter {
    // From any thread, even if the writer has no file.
    RowWriter *(*open_rows)(struct FileWriter *writer, Arena *arena, Error *err);
    // Once every RowWriter has flushed. The caller then commits the OutputFile. `out` is in the writer's
    // arena.
    bool (*finish)(struct FileWriter *writer, FileSummary *out, Error *err);
    uint32_t group_rows; // of a full row group; zero if the format has none
} FileWriter;

// An operation that is NULL is not offered.
struct Format {
    const char *name;              // "parquet"
    const char *const *extensions; // in lower case, without a dot or a codec's; ends with NULL
    const char *const *read_options, *const *write_options; // likewise; the caller refuses any other
    bool counts_rows;
    // Takes the place of format_widen() between files whose types are only inferred, so that a column of 7s
    // in one and of 007s in another is text in both. It always has an answer.
    const Type *(*widen)(Arena *arena, const Type *a, const Type *b);
    // By content, for a file whose name does not tell.
    bool (*detect)(File *source, bool *matches, Error *err);
    // `declared` are the columns that a metastore or the user gives a text file, in its order; or none.
    DataFile *(*open)(File *source, Options options, FileFields declared, Arena *arena, Error *err);
    // Moves `*part`, which starts as zeros, to the next. False at the end.
    bool (*next_part)(const DataFile *file, FilePart *part);
    FileReader *(*reader_new)(Arena *arena);
    // Appends the bytes that a reader may need, so that remote ones can be fetched ahead. It may read
    // `source`, for an index. A reader that needs a few more, such as the end of a line, just reads them.
    bool (*ranges)(const FileScan *scan, File *source, Arena *arena, ByteRanges *out, Error *err);
    // What is certain, or with `as_estimate` likely, of a flat column in the whole file.
    bool (*column_range)(const DataFile *file, const Projection *column, bool as_estimate, Arena *arena,
                         ValueRange *out, Error *err);
    // Fills in the counts and sizes that it can tell cheaply; it may read a little of `source`.
    bool (*column_statistics)(const DataFile *file, File *source, uint32_t column, ColumnStatistics *out,
                              Error *err);
    // NOT_SUPPORTED, before anything is written, for a type that the format cannot hold exactly. `out` may be
    // NULL, to check just that and the options.
    FileWriter *(*writer_new)(OutputFile *out, FileFields columns, Options options, Arena *arena, Error *err);
};

extern const Format parquet_format, orc_format;
// Text may be compressed, which its bytes tell. Neither has detect(). "tsv_format" only writes tabs by
// default.
extern const Format csv_format, tsv_format, json_format;
// Hive's LazySimpleSerDe, OpenCSVSerde and JSON SerDes, which are not among `formats` and only read. They
// need `declared` columns, in the table's order. Their options are the table's and the SerDe's parameters, as
// text under Hive's own names in lower case ("field.delim", "separatorchar"); they pass over those of no
// meaning.
extern const Format hive_text_format, hive_csv_format, hive_json_format;
extern const Format *const formats[]; // ends with NULL

// The least type that holds every value of both exactly, part by part; NULL if there is none. Rows match
// their fields by name, in any case, and get the fields of both.
const Type *format_widen(Arena *arena, const Type *a, const Type *b);
// The same, but parts that have no such type get what `otherwise` gives; `a` has the lesser kind.
typedef const Type *Widener(Arena *arena, const Type *a, const Type *b);
const Type *format_widen_or(Arena *arena, const Type *a, const Type *b, Widener *otherwise);
// A field without ids, and with children as its type has them.
FileField file_field_of(Arena *arena, const char *name, const Type *type);

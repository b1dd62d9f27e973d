// connector/files/scan.h: the page source of every table that is made of files, in any format.
// A connector says what a split stands for; the scan opens the file, finds the columns in it, prunes, adds
// constants and leaves out deleted rows.
#pragma once
#include "connector/files/data_file.h"

// How a table's columns, and the fields of its rows, find those of a file. One that finds none is null.
typedef enum ColumnMatch {
    MATCH_NAME, // in any letter case
    MATCH_ID,
    MATCH_POSITION,
} ColumnMatch;

// Where one column of a scan comes from. Zeros mean the file's column that has its name.
typedef struct ColumnOrigin {
    enum {
        FROM_FILE,
        FROM_CONSTANT,
        FROM_POSITION
    } kind;                 // the last is the row's number in its file, a bigint
    const FileField *field; // the names, ids and type to look for; NULL for the table column's name and type
    uint32_t position;      // among the file's columns, for MATCH_POSITION
    Value value;            // the constant; or for FROM_FILE with `has_default`, what a missing column holds
    bool has_default;
} ColumnOrigin;

// Deletes rows by what they hold.
typedef struct RowTest {
    LIST(ColumnOrigin) columns; // each has a `field`; the scan need not read them, nor the table have them
    // Sets deleted[i] for the rows of `page`, which is loaded, that are gone; it clears none.
    bool (*apply)(const void *context, const Page *page, uint8_t *deleted, Arena *scratch, Error *err);
    const void *context;
} RowTest;

// What a split stands for. It arrives as zeros, but for `path`, which is the split's location, and `columns`.
typedef struct SplitPlan {
    const char *path;
    const DataFile *file; // if the connector has opened it; else the scan does, with these three:
    const Format *format; // NULL leaves it to format_of_file()
    Options options;
    FileFields declared;
    uint64_t size_bytes;   // with `file_version`, it saves a remote file a request
    int64_t modified_s;    // goes with it, for `data_version`
    uint64_t file_version; // unless zero, File.version must be this
    uint64_t data_version; // unless zero, data_file_version() must be this

    // What to read: `part`, if it has a count. Otherwise share number `share` of `share_count` equal shares
    // of the file's parts, which lets a connector cut a file by its size alone. Zeros are the whole file.
    FilePart part;
    uint32_t share, share_count;

    ColumnOrigin *columns; // one for each column of the scan
    ColumnMatch column_match, field_match;

    LIST(const uint64_t) deleted; // positions, ascending; they may repeat
    RowTest test;                 // if it has `apply`
} SplitPlan;

// A connector's table embeds it, and has file_table_read() as its read().
typedef struct FileTable {
    Table table;
    const Storage *storage;
    // May block. It is called from any thread, several at once, and `arena` lasts while the split is read.
    bool (*resolve)(const struct FileTable *table, const Scan *scan, const Split *split, Arena *arena,
                    SplitPlan *plan, Error *err);
    // A file's values become the table's type as format_converts() allows, or with this only if none changes.
    bool only_widens;
    // Optional: a file's columns with ids for MATCH_ID, where it has none of its own.
    FileFields (*identify)(const struct FileTable *table, FileFields columns, Arena *arena);
} FileTable;

MUST_USE PageSource *file_table_read(const Table *table, const Scan *scan, Arena *arena, Error *err);

// How many shares suit a file of this size: at least one.
uint32_t file_share_count(uint64_t size_bytes);
// Whether a row can match whose `column`, by its place in the scan, is `value`.
bool scan_may_have(const Scan *scan, uint32_t column, const Type *type, Value value);
// The same by its position in the table. The scan may be NULL, and the value is not NaN.
bool scan_may_hold(const Scan *scan, uint32_t table_column, Value value);
// By the extension, past that of a codec; NULL if it does not tell.
const Format *format_of_name(const char *path);
// By the name, or else by the content.
MUST_USE const Format *format_of_file(File *source, Error *err);
const Format *format_named(const char *name); // in any letter case; or NULL

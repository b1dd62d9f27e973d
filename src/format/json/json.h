// format/json/json.h: what the parts of the JSON format share.
// A record is a value at the top of the file, or an element of the one array that is there.
#pragma once
#include "base/json_scan.h"
#include "format/text/cells.h"
#include "format/text/file.h"

#include <stdatomic.h>

typedef struct JsonFile {
    TextFile text;
    uint64_t end; // of the last record
    bool is_array;
    bool has_objects; // whose keys are the columns; otherwise each record is the value of the only column
    bool ignores_new_keys, is_hive;
    Text *keys;  // for each column
    Map columns; // from the hash of each key, and of its lower case, to its place in `keys`
    // For each part of an array, the Nesting at its start, once a reader has come by.
    _Atomic uint64_t *nestings;
} JsonFile;

// Steps through the records of a part.
typedef struct JsonRecords {
    const JsonFile *file;
    TextInput input;
    uint64_t end;
    uint64_t last_end;                                                    // of the record before, or zero
    bool has_line_break;                                                  // since then
    enum { AT_OPENING, AT_FIRST, AT_ELEMENT, AT_COMMA, AT_CLOSED } place; // in an array
    bool has_ended;
} JsonRecords;

MUST_USE bool json_records_start(JsonRecords *records, const JsonFile *file, File *source, FilePart part,
                                 Error *err);
// Reads record number `row` of a batch. A fault in the text is the scanner's, and the record is then read
// again if it was only cut by the window's end.
typedef bool RecordReader(void *state, JsonScanner *in, uint32_t row, Error *err);
// Reads at most `limit` records, which stay in the window until the next call. None end the part.
MUST_USE bool json_records_next(JsonRecords *records, uint32_t limit, RecordReader *read, void *state,
                                uint32_t *count, Error *err);
// Whether a value that begins in the text also ends there; `*size` is then its size.
bool json_value_ends(Text text, size_t *size);

// These say what is wrong at the window's start: with the record there, or with an array's own punctuation.
bool json_fail_record(const JsonRecords *records, Error *err);
bool json_fail_between(const JsonRecords *records, Error *err);

FileReader *json_reader_new(Arena *arena);

// Turns JSON into values. An error of HIVE_BAD_DATA does not say where it is.
typedef struct JsonValues {
    const JsonFile *file;
    const Spelling *spelling;
    Arena *arena;
    Block *stack; // of Value: the parts of what is being packed
    size_t stack_count;
    Error *err;
} JsonValues;

// The text has been scanned before, and is well formed.
MUST_USE bool json_read_value(JsonValues *values, JsonScanner *in, const Type *type, Value *out);
bool json_fail_new_key(Text key, Error *err);

// Samples the file, sets `has_objects`, and gives the columns that it suggests; their names are the keys.
MUST_USE bool json_infer(Opening *opening, JsonFile *file, FileFields *columns, Spelling *spelling,
                         Error *err);

// format/text/file.h: what CSV and JSON files have in common: options, columns, parts and sampling.
// A part is a range of offsets. A file that is not plain has one, without an end.
#pragma once
#include "base/hash.h"
#include "format/format.h"
#include "format/text/input.h"
#include "format/text/profile.h"

#define TEXT_READ_OPTIONS                                                                                  \
    "columns", "types", "all_varchar", "date_format", "dateformat", "timestamp_format", "timestampformat", \
        "encoding", "compression", "sample_size", "split_size"
#define OPTION_FAULT ERR_INVALID_FUNCTION_ARGUMENT

enum { TEXT_MAX_COLUMNS = 10000, TEXT_LOOK_AROUND_BYTES = 16 << 10 };

typedef struct TextFile {
    DataFile file;
    TextCoding coding;
    uint64_t start;      // of the first row
    uint64_t part_bytes; // zero if it has one part
    Spelling *spellings; // for each column
} TextFile;

// The state of Format.open().
typedef struct Opening {
    TextFile *file;
    File *source;
    Arena *arena, *scratch;
    TextInput input; // past any byte-order mark, with the text's beginning in its window
    Habits habits;
    FileFields declared, overrides; // `columns` and `types`
    bool all_varchar;
    uint64_t sample_rows;
} Opening;

// Allocates `size_bytes` for the format's own kind of TextFile, reads the common options, and lets `describe`
// do the rest.
MUST_USE DataFile *text_file_open(const Format *format, size_t size_bytes, File *source, Options options,
                                  FileFields declared, bool (*describe)(Opening *, Options, Error *),
                                  Arena *arena, Error *err);

// Feeds at most about `*rows` rows of the part to the format's profiles. Then says how many there were, the
// offset that it reached, and whether that was the part's end.
typedef struct Sampled {
    uint64_t rows, start, end;
    bool has_ended;
    double text_bytes; // of the whole file
} Sampled;
typedef bool Sampler(void *state, FilePart part, uint64_t row_limit, Sampled *out, Error *err);
// Samples the beginning and, if `may_jump`, some places further on; sets the row count and `habits.is_whole`.
MUST_USE bool text_file_sample(Opening *opening, bool may_jump, Sampler *sample, void *state, Error *err);

// Adds the columns in order, with the type that the options give if they do; names become distinct.
MUST_USE bool text_file_set_columns(Opening *opening, FileFields inferred, Spelling *spellings, Error *err);

// NOT_SUPPORTED for a type that has no text to read it from.
MUST_USE bool text_check_types(FileFields columns, Error *err);

extern const char *const text_no_names[];
bool text_file_next_part(const DataFile *file, FilePart *part);
bool text_file_ranges(const FileScan *scan, File *source, Arena *arena, ByteRanges *out, Error *err);
static inline uint64_t part_end(FilePart part) { return part.first + part.count; }

// Of an option that has several names, which end with NULL: the one that is given, or else the first.
const char *option_spelled(Options options, const char *const *names);
// One ASCII character, or '\t' spelled out. With `may_be_empty`, '' gives zero.
MUST_USE bool option_character(Options options, const char *name, bool may_be_empty, char *out, Error *err);
// A map from names to types, or text such as 'id bigint, "unit price" decimal(9,2)'.
MUST_USE bool option_columns(Options options, const char *name, Arena *arena, FileFields *out, Error *err);
// Leaves `*out` alone for 'auto'.
MUST_USE bool option_compression(Options options, Arena *arena, Compression *out, Error *err);

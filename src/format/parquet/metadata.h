// format/parquet/metadata.h: a Parquet file's footer and page headers. Enumerations have the format's
// numbers. A footer is read on every query, and most of it describes columns that the query does not use. So
// opening a file only notes where each column chunk's description starts, and parquet_chunk() decodes one on
// demand.
#pragma once
#include "format/codec.h"
#include "format/format.h"
#include "format/thrift.h"

enum { PARQUET_MAX_DEPTH = 250 }; // of schema elements, so that a level fits a byte

typedef enum Physical {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTES,
    PHYSICAL_FIXED,
} Physical;

typedef enum PageEncoding {
    ENCODING_PLAIN,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE,
    ENCODING_BIT_PACKED,
    ENCODING_DELTA,
    ENCODING_DELTA_LENGTH,
    ENCODING_DELTA_BYTES,
    ENCODING_RLE_DICTIONARY,
    ENCODING_BYTE_STREAM_SPLIT,
} PageEncoding;

static inline bool encoding_is_dictionary(int64_t encoding) {
    return encoding == ENCODING_PLAIN_DICTIONARY || encoding == ENCODING_RLE_DICTIONARY;
}

// A leaf of the schema.
typedef struct ParquetColumn {
    const char *name; // of the file's column that it is, or is part of
    const Type *type; // NULL if it cannot be read
    uint32_t leaf;    // its chunk's place in a row group
    Physical physical;
    uint32_t width; // the bytes of a decoded value: 4 for a boolean, and a Str for PHYSICAL_BYTES
    uint8_t max_definition, max_repetition;
    uint8_t interval_part; // which of an INTERVAL's three numbers it gives, from 1
    bool is_unsigned;
    bool is_unordered; // by the format, or with a logical type newer than this reader, whose order may be any
} ParquetColumn;

// A FileField in terms of levels. Each entry of a leaf's levels that repeats at `repetition` or less and is
// defined to `present` or more begins a value of the field, which is null unless it reaches `defined`.
typedef struct ParquetField {
    TypeKind shape; // array, map or row; TYPE_UNKNOWN for a leaf
    uint8_t repetition, present, defined;
    const ParquetColumn *column; // the leaf, or the first below it; NULL for a group without any
    LIST(struct ParquetField) children;
} ParquetField;

typedef struct RowGroup {
    uint64_t first_row, row_count;
    const uint32_t *chunks; // for each leaf, where its description starts in the footer
} RowGroup;

typedef struct ParquetOptions {
    bool binary_as_string, with_time_zone;
} ParquetOptions;

typedef struct ParquetFile {
    DataFile base;
    ParquetOptions options;
    uint64_t data_bytes; // all that precedes the footer
    const uint8_t *footer;
    uint32_t footer_bytes, leaf_count, group_count;
    ParquetField root; // its children go with the columns
    // For each leaf, whether the writer promises that min and max follow the logical type's order; or NULL.
    bool *has_type_order;
    RowGroup *groups;
    uint64_t row_count;
    bool misorders_decimals, is_remote;
} ParquetFile;

typedef struct ChunkStatistics {
    int64_t null_count, distinct_count, nan_count; // negative when absent
    Text min, max, legacy_min, legacy_max;         // `data` is NULL when absent
} ChunkStatistics;

typedef struct ColumnChunk {
    uint64_t start, end; // in the file
    uint64_t value_count, uncompressed_bytes;
    Compression codec;
    bool only_dictionary; // no page is known to fall back from the dictionary
    ChunkStatistics statistics;
    // Within the file, or zeros. Older writers do not say how large a Bloom filter is.
    ByteRange column_index, offset_index, bloom_filter;
} ColumnChunk;

typedef enum PageKind { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageKind;

typedef struct PageHeader {
    PageKind kind;
    uint32_t uncompressed_bytes, compressed_bytes, value_count;
    PageEncoding encoding, repetition_encoding, definition_encoding;
    uint32_t repetition_bytes, definition_bytes; // version 2 keeps its levels outside the compression
    bool is_compressed, has_crc;
    uint32_t crc;
} PageHeader;

// Whether the file begins as Parquet does.
MUST_USE bool parquet_detect(File *source, bool *detected, Error *err);
MUST_USE ParquetFile *parquet_open(File *source, ParquetOptions options, Arena *arena, Error *err);
// `column` is NULL for the first leaf, whatever it belongs to.
MUST_USE bool parquet_chunk(const ParquetFile *file, uint32_t group, const ParquetColumn *column,
                            ColumnChunk *out, Error *err);
// False if the header is damaged or goes on past the end.
MUST_USE bool page_header_read(Thrift *in, PageHeader *out);
// Adds the file, and the column unless it is NULL, to an error from fail_damaged(), once. Returns false.
bool parquet_blame(const ParquetFile *file, const ParquetColumn *column, Error *err);

// schema.c: reads the footer's list of schema elements into the file's columns and fields.
MUST_USE bool parquet_read_schema(ParquetFile *file, Thrift *in, ThriftType type, Arena *arena, Error *err);

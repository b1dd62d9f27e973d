// format/parquet/metadata.h: a Parquet file's footer and page headers. Enumerations have the format's
// numbers. A footer is read on every query, and most of it describes columns that the query does not use. So
// opening a file only notes where each column chunk's description starts, and parquet_chunk() decodes one on
// demand.
#pragma once
#include "format/codec.h"
#include "format/format.h"
#include "format/thrift.h"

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

// A top-level field of the schema.
typedef struct ParquetColumn {
    const char *name;
    const Type *type;         // NULL if it cannot be read yet
    const char *foreign_type; // ... and then what to call it
    uint32_t leaf;            // its chunk's place in a row group
    Physical physical;
    uint32_t width; // the bytes of a decoded value: 4 for a boolean, and a Str for PHYSICAL_BYTES
    bool optional, is_unsigned;
    bool is_annotated_unknown; // with a logical type newer than this reader, whose order may be any
    bool has_type_order;       // the writer promises that min and max follow the logical type's order
} ParquetColumn;

typedef struct RowGroup {
    uint64_t first_row, row_count;
    const uint32_t *chunks; // for each leaf, where its description starts in the footer
} RowGroup;

// Immutable, and holds no descriptor.
typedef struct ParquetFile {
    DataFile base;
    const char *path;
    uint64_t version;    // of the File
    uint64_t data_bytes; // all that precedes the footer
    const uint8_t *footer;
    uint32_t footer_bytes, column_count, leaf_count, group_count;
    ParquetColumn *columns;
    RowGroup *groups;
    uint64_t row_count;
    bool misorders_decimals;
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
} ColumnChunk;

typedef enum PageKind { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageKind;

typedef struct PageHeader {
    PageKind kind;
    uint32_t uncompressed_bytes, compressed_bytes, value_count;
    PageEncoding encoding, level_encoding;
    uint32_t repetition_bytes, definition_bytes; // version 2 keeps its levels outside the compression
    bool is_compressed, has_crc;
    uint32_t crc;
} PageHeader;

// Whether the file begins as Parquet does.
MUST_USE bool parquet_detect(File *file, bool *detected, Error *err);
MUST_USE const ParquetFile *parquet_open(File *file, Arena *arena, Error *err);
// `column` is NULL for the first leaf, whatever it belongs to.
MUST_USE bool parquet_chunk(const ParquetFile *file, uint32_t group, const ParquetColumn *column,
                            ColumnChunk *out, Error *err);
// False if the header is damaged or goes on past the end.
MUST_USE bool page_header_read(Thrift *in, PageHeader *out);
// Adds the file, and the column unless it is NULL, to an error from fail_damaged(). Returns false.
bool parquet_blame(const ParquetFile *file, const ParquetColumn *column, Error *err);

// schema.c: reads the footer's list of schema elements into the file's columns.
MUST_USE bool parquet_read_schema(ParquetFile *file, Thrift *in, ThriftType type, Arena *arena, Error *err);

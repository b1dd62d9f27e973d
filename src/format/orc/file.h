// format/orc/file.h: what an ORC file's tail says. Enumerations have the format's numbers.
#pragma once
#include "format/codec.h"
#include "format/format.h"
#include "format/orc/protobuf.h"

typedef enum OrcKind {
    ORC_BOOLEAN,
    ORC_BYTE,
    ORC_SHORT,
    ORC_INT,
    ORC_LONG,
    ORC_FLOAT,
    ORC_DOUBLE,
    ORC_STRING,
    ORC_BINARY,
    ORC_TIMESTAMP,
    ORC_LIST,
    ORC_MAP,
    ORC_STRUCT,
    ORC_UNION,
    ORC_DECIMAL,
    ORC_DATE,
    ORC_VARCHAR,
    ORC_CHAR,
    ORC_INSTANT,
    ORC_NEWER,
} OrcKind;

enum { ORC_BY_JAVA, ORC_BY_CPP, ORC_BY_PRESTO, ORC_BY_TRINO = 4 };

// A type in the schema's tree. Streams and statistics go by its number, which is its place in `nodes`.
typedef struct OrcNode {
    OrcKind kind;
    const Type *type;    // NULL if it cannot be read
    bool has_free_scale; // a decimal from before they had a precision
    LIST(uint32_t) children;
    Text statistics; // of the whole file; may be empty
} OrcNode;

typedef struct OrcStripe {
    uint64_t offset, index_bytes, data_bytes, footer_bytes;
    uint64_t first_row, row_count;
    Text statistics; // a StripeStatistics message; may be empty
} OrcStripe;

typedef struct OrcFile {
    DataFile base;
    Compression codec;
    uint32_t block_bytes; // the most that a compressed chunk holds
    uint64_t row_count;
    uint32_t group_rows; // how many each entry of a row index covers; zero if there are none
    uint64_t writer, writer_version;
    Text software_version;
    bool is_julian;      // days before 15 October 1582 are those of the Julian calendar
    bool packs_decimals; // the draft of version 2 stores short decimals as integers
    OrcNode *nodes;
    uint32_t node_count;
    const uint32_t *column_nodes; // for each of base.columns
    LIST(OrcStripe) stripes;      // none is empty
} OrcFile;

MUST_USE bool orc_detect(File *source, bool *matches, Error *err);
MUST_USE OrcFile *orc_open(File *source, Arena *arena, Error *err);
// Adds the file, and the column unless it is NULL, to an error about its content. Returns false.
bool orc_blame(const OrcFile *file, const char *column, Error *err);

// schema.c: makes the file's nodes and columns from the footer's Type messages.
MUST_USE bool orc_read_schema(OrcFile *file, const Text *types, uint32_t count, Arena *arena, Error *err);

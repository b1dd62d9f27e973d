// format/parquet/write/chunk.h: one leaf's values in one row group, from vectors to compressed pages.
// A chunk is all dictionary codes or all plain, which is what readers handle fastest. So its pages wait, as
// codes, until it ends or its dictionary stops paying.
#pragma once
#include "format/compress.h"
#include "format/parquet/write/extremes.h"

// Dremel's entries for whole rows. An entry has a value if its definition level is `defined`.
typedef struct Levels {
    uint32_t count;
    uint16_t defined, depth;    // depth: how many arrays and maps enclose them
    const uint16_t *definition; // NULL if all have values
    const uint16_t *repetition; // NULL at depth zero
} Levels;

typedef struct WrittenPage {
    uint64_t offset; // among the chunk's data pages
    uint32_t size_bytes, first_row, null_count;
    bool is_all_null;
    SpelledBounds bounds;
} WrittenPage;

// It lasts until its writer's next append.
typedef struct WrittenChunk {
    Text dictionary_page, data_pages; // the first may be empty
    uint64_t uncompressed_bytes;
    uint32_t distinct_count; // zero if unknown
    Extremes extremes;
    LIST(WrittenPage) pages;
} WrittenChunk;

// What the chunk writers of one thread share.
typedef struct Workbench {
    Arena *scratch; // for one call
    Arena *group;   // for one row group
    Compressor *compressor;
    Block *page, *values;
    uint32_t group_rows; // the most
} Workbench;

typedef struct ChunkWriter ChunkWriter;
ChunkWriter *chunk_writer_new(const StoredLeaf *leaf, Workbench *bench, Arena *arena);
// `values` are stored ones, one for each entry that has a value.
MUST_USE bool chunk_writer_append(ChunkWriter *writer, const Levels *levels, const Vector *values,
                                  uint32_t row_count, Error *err);
MUST_USE bool chunk_writer_finish(ChunkWriter *writer, WrittenChunk *out, Error *err);

// About what a vector's values take as plain ones.
size_t vector_plain_bytes(const Vector *vector);

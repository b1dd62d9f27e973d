// format/parquet/index.h: the indexes that lie between a file's data and its footer.
// The data can be read without them, so one that is not valid counts as absent.
#pragma once
#include "format/parquet/metadata.h"

// What all that one thread reads of a file goes through.
typedef struct ParquetInput {
    File *source;
    const ParquetFile *file;
    Codecs *codecs;
    uint64_t physical_bytes; // read so far
    Arena *arena;
    Block *index_buffer;
    ByteRange index_held;    // what that has; empty it for another file
    ByteRanges *index_reads; // unless NULL, they are noted here, in `arena`
} ParquetInput;

typedef struct PageLocation {
    uint64_t offset, first_row; // of its header in the file; in the row group
} PageLocation;
// The data pages of a chunk. One more item, past the count, has the ends of the chunk and of its rows.
typedef LIST(PageLocation) PageLocations;

// The bytes, which lie before the footer. They last until the next call.
MUST_USE const uint8_t *index_fetch(ParquetInput *input, ByteRange range, Error *err);
// `*out` is empty without an offset index.
MUST_USE bool index_read_locations(ParquetInput *input, uint32_t group, const ColumnChunk *chunk,
                                   Arena *arena, PageLocations *out, Error *err);
const PageLocation *index_find_page(PageLocations locations, uint64_t row);
// The statistics of each page, or NULL without a column index. They last until the next fetch.
MUST_USE bool index_read_statistics(ParquetInput *input, const ColumnChunk *chunk, PageLocations locations,
                                    Arena *arena, ChunkStatistics **out, Error *err);

// bloom.c: the context for bloom_may_contain(), which reads the filter when it is first asked.
typedef struct BloomFilter {
    ParquetInput *input;
    const ParquetColumn *column;
    ByteRange stored;
    Error *err;
    bool failed; // to read, which fills `err`
    uint32_t probe_count;
    uint64_t blocks_offset, block_count;
} BloomFilter;

// As a ValueRange's `may_contain`, for values of the column's own type.
bool bloom_may_contain(const void *context, Value value);

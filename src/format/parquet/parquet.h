// format/parquet/parquet.h: reading the flat columns of Parquet files. parquet_open() is in metadata.h.
// A column is read as a `type`: its own, or what parquet_widen() makes of its own and others.
#pragma once
#include "format/parquet/metadata.h"
#include "spi/connector.h"

#define parquet_widen format_widen

// statistics.c: what a chunk's statistics make certain. With `as_estimate`, floats that may hide a NaN have
// a range too. Text points into the footer or `arena`.
ValueRange parquet_range(const ParquetFile *file, const ParquetColumn *column, const Type *type,
                         const ColumnChunk *chunk, bool as_estimate, Arena *arena);
// How many distinct values a chunk has, from its statistics or dictionary; negative if neither tells.
MUST_USE bool parquet_distinct_count(File *source, const ColumnChunk *chunk, double *count, Error *err);

// What the column readers of one thread share.
typedef struct ParquetInput {
    File *source;
    const ParquetFile *file;
    Codecs *codecs;
    uint64_t physical_bytes; // read so far
} ParquetInput;

// column.c: reads chunk after chunk, reusing its buffers.
typedef struct ColumnReader ColumnReader;
ColumnReader *column_reader_new(ParquetInput *input, const Type *type, Arena *arena);
// Turns to a chunk of the input's file. Nothing is read until it is needed.
void column_reader_start(ColumnReader *reader, const ParquetColumn *column, uint32_t group);
void column_reader_start_as(ColumnReader *reader, const ParquetColumn *column, const Type *type,
                            uint32_t group);
// `rows` count from `first_row` of the group, are fewer than PAGE_ROWS, ascend strictly and follow those of
// earlier calls. The vector lasts until the next call.
MUST_USE Vector *column_reader_load(ColumnReader *reader, uint64_t first_row, Rows rows, Arena *arena,
                                    Error *err);

// format/parquet/reader.h: the reading half of `parquet_format`. Its parts are stretches of a file's rows.
#pragma once
#include "format/format.h"

bool parquet_next_part(const DataFile *file, FilePart *part);
FileReader *parquet_reader_new(Arena *arena);
bool parquet_ranges(const FileScan *scan, File *source, Arena *arena, ByteRanges *out, Error *err);
bool parquet_column_range(const DataFile *file, const Projection *column, bool as_estimate, Arena *arena,
                          ValueRange *out, Error *err);
bool parquet_column_statistics(const DataFile *file, File *source, uint32_t column, ColumnStatistics *out,
                               Error *err);

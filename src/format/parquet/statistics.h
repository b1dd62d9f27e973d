// format/parquet/statistics.h: what the statistics of a chunk or a page make certain.
#pragma once
#include "format/parquet/metadata.h"

// Of `row_count` rows of a flat column, in its own type. With `as_estimate`, floats that may hide a NaN have
// a range too. Text points into the statistics.
ValueRange statistics_range(const ParquetFile *file, const ParquetColumn *column,
                            const ChunkStatistics *statistics, uint64_t row_count, bool as_estimate,
                            Arena *arena);
// The leaf that a column of the file is, if it has values that can be read as `type`; or NULL.
const ParquetColumn *parquet_flat_column(const ParquetFile *file, int32_t position, const Type *type);

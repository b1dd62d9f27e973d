// format/parquet/prune.h: which rows of a row group a scan must read.
#pragma once
#include "format/parquet/assemble.h"

typedef struct RowRange {
    uint64_t first, end; // in the row group
} RowRange;
typedef LIST(RowRange) RowRanges; // ascending, apart, and none empty

// Those that are in the scan's part, less what statistics, Bloom filters and page indexes rule out.
MUST_USE bool prune_group(const FileScan *scan, Leaves leaves, ParquetInput *input, uint32_t group,
                          Arena *arena, RowRanges *out, Error *err);

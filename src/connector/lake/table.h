// connector/lake/table.h: a list of Parquet files as one table.
#pragma once
#include "base/hash.h"
#include "format/parquet/parquet.h"

typedef struct LateFiles LateFiles;

typedef struct TableFile {
    const ParquetFile *parquet;
    // For the table's first `column_count` columns. NULL, like the later ones, means that all rows are null.
    const ParquetColumn **columns;
    uint32_t column_count;
    uint64_t version; // for Split.version
} TableFile;

// It keeps footers but no descriptors: each reader opens the file of its current split.
typedef struct LakeTable {
    Table table;
    const Storage *storage;
    Arena *arena;          // for the planner's thread alone
    Map by_name;           // of the columns
    LIST(TableFile) files; // none in a restored table, which has `late` instead
    LateFiles *late;
    ColumnStatistics **statistics; // for each column, once asked for
} LakeTable;

static inline const ParquetColumn *table_file_column(const TableFile *file, uint32_t column) {
    return column < file->column_count ? file->columns[column] : NULL;
}

// Reads the footers. Columns are matched by name, and come in the order in which they are first met.
MUST_USE Table *lake_table_open(const Storage *storage, NameList paths, Arena *arena, Error *err);
MUST_USE Table *lake_table_restore(const Storage *storage, Text saved, Arena *arena, Error *err);
// From any thread. A restored table reads the footer when first asked, and fails unless it is the split's.
MUST_USE const TableFile *lake_table_file(const LakeTable *table, const Split *split, Error *err);
// Opens a file again, and fails if it is no longer the one whose footer was read.
MUST_USE File *lake_table_reopen(const LakeTable *table, const TableFile *file, Arena *arena, Error *err);
bool has_parquet_extension(const char *path);

// statistics.c
MUST_USE bool lake_row_count(Table *table, double *count, Error *err);
MUST_USE bool lake_column_statistics(Table *table, uint32_t column, ColumnStatistics *out, Error *err);

// scan.c
MUST_USE SplitSource *lake_splits(const Table *table, Arena *arena, Error *err);
MUST_USE PageSource *lake_read(const Table *table, const Scan *scan, Arena *arena, Error *err);

// connector/iceberg/table.h: an Iceberg table as a query sees it: one snapshot, under one schema.
#pragma once
#include "connector/iceberg/deletes.h"
#include "connector/iceberg/found.h"

// They follow the visible columns. The last two are a row's id.
enum { HIDDEN_PATH, HIDDEN_FILE_NUMBER, HIDDEN_POSITION, HIDDEN_PARTITION_HASH };
#define PARTITION_HASH_COLUMN "$partition_hash"

typedef struct IcebergTable {
    FileTable base;
    Arena *arena; // for the thread that plans
    const TableMetadata *metadata;
    const Schema *schema;       // its current one
    const json_t *name_mapping; // may be NULL
    Contents *contents;
    DeleteCache *deletes;
    const Map *chosen;             // the only files to read, by their paths; or NULL
    ColumnStatistics **statistics; // for each visible column, once it is known
    bool is_found;                 // without a catalog
} IcebergTable;

// `snapshot` may be NULL.
MUST_USE IcebergTable *iceberg_table_new(const TableMetadata *metadata, const json_t *snapshot, Arena *arena,
                                         Error *err);
// Begins what a table or a write saves; and reads it, from bytes that iceberg_saved() accepts.
Codec saved_begin(const TableMetadata *metadata, Arena *arena);
MUST_USE TableMetadata *saved_open(const Storage *storage, Text saved, Arena *arena, Codec *codec,
                                   Error *err);

// splits.c
SplitSource *iceberg_splits(const Table *table, Arena *arena, Error *err);
MUST_USE bool iceberg_resolve(const FileTable *table, const Scan *scan, const Split *split, Arena *arena,
                              SplitPlan *plan, Error *err);
// Whether a data file can have a row that the scan, which may be NULL, keeps.
bool file_may_match(const IcebergTable *table, const Scan *scan, const ContentFile *file, Arena *scratch);
// What a file's metrics say of a flat column. The bounds of floats leave out NaN.
ValueRange file_column_range(const ContentFile *file, const FileField *column);

// statistics.c
MUST_USE bool iceberg_row_count(Table *table, double *count, Error *err);
MUST_USE bool iceberg_column_statistics(Table *table, uint32_t column, ColumnStatistics *out, Error *err);

// Fails unless it is an Iceberg table of a catalog.
MUST_USE bool require_writable(const Table *table, Error *err);

// connector/lake/table.h: a list of files as one table.
#pragma once
#include "connector/files/scan.h"
#include "connector/lake/listing.h"

enum { LAKE_SAVED = 'F' }; // what such a table saves begins with it

// The hidden columns, in their order.
typedef enum FileFact { FACT_PATH, FACT_SIZE, FACT_MODIFIED_TIME, FACT_COUNT } FileFact;

typedef struct TableFile {
    ListedFile listed;
    const DataFile *data; // NULL if the planner has not opened it, or has not kept the footer
    uint64_t data_version;
} TableFile;

// Its columns are the files', then the partition keys, then the facts. It keeps footers but no descriptors.
typedef struct LakeTable {
    FileTable base;
    uint32_t first_key, first_fact;
    const Format *format; // NULL leaves it to each file
    Options options;      // the format's
    // A restored table has none of these:
    Arena *arena; // for the planner's thread alone
    LIST(TableFile) files;
    ColumnStatistics **statistics; // for each column, once asked for
} LakeTable;

// Reads the footers. Columns are matched by name, and come in the order in which they are first met.
MUST_USE Table *lake_table_open(const Storage *storage, const Listing *listing, const FilesRequest *request,
                                Arena *arena, Error *err);
MUST_USE Table *lake_table_restore(const Storage *storage, Text saved, Arena *arena, Error *err);

bool table_is_of_files(const Table *table);                 // whether it is a LakeTable
void lake_columns_codec(Codec *codec, ColumnDefs *columns); // their names and types

// schema.c: gives the table its columns, from the files that are opened and from all paths.
MUST_USE bool lake_find_columns(LakeTable *table, FileFields key_types, Error *err);
// Whether a column is a constant in that file, and which.
MUST_USE bool lake_column_origin(const LakeTable *table, const ListedFile *file, uint32_t column,
                                 Arena *arena, ColumnOrigin *out, Error *err);

// statistics.c
MUST_USE bool lake_row_count(Table *table, double *count, Error *err);
MUST_USE bool lake_column_statistics(Table *table, uint32_t column, ColumnStatistics *out, Error *err);

// splits.c
MUST_USE SplitSource *lake_splits(const Table *table, Arena *arena, Error *err);
MUST_USE bool lake_resolve(const FileTable *table, const Scan *scan, const Split *split, Arena *arena,
                           SplitPlan *plan, Error *err);

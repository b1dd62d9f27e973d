// connector/hive/table.h: a Hive table as one query sees it. Private to connector/hive.
#pragma once
#include "connector/files/scan.h"
#include "connector/hive/journal.h"
#include "connector/hive/objects.h"

enum { PARTITION_BATCH = 100 }; // in one call to the metastore

typedef struct HiveConnector {
    Connector connector;
    Metastore metastore;
    const Storage *storage;
    int32_t timestamp_precision;
    bool writes_external, is_recursive, ignores_absent, orc_by_name, parquet_by_name;
} HiveConnector;

typedef struct HiveFormat {
    const char *name; // as Trino's `format` property has it
    const Format *format;
    StorageClasses classes;
} HiveFormat;

extern const HiveFormat hive_formats[]; // ends with zeros
// Of a storage descriptor; NULL if it cannot be read.
const HiveFormat *hive_format_of(const Wire *storage);

// What any node needs to read the files of one partition.
typedef struct PartitionLayout {
    uint32_t format; // among hive_formats
    ColumnMatch match;
    Options options;
    NameList spellings; // of its keys' values
} PartitionLayout;

// A table without keys has one.
typedef struct Partition {
    PartitionLayout layout;
    Value *values;
    double stated_rows; // not positive if the metastore does not know
    Entries files;      // none is empty
} Partition;

typedef struct PartitionName {
    const char *name;
    Value *values;
    bool is_loaded;
} PartitionName;
typedef LIST(PartitionName *) PartitionNames;

// Its columns are the files', then the partition keys, then "$path" and "$file_size".
typedef struct HiveTable {
    FileTable base;
    uint32_t first_key, first_fact;
    FileFields declared; // the files' columns
    // A restored table has none of the rest, which only the planner's thread changes.
    const HiveConnector *connector;
    Arena *arena;
    Wire *stored;
    TableName name;
    bool has_names, has_statistics;
    JournalView journal;        // opened just before the names are fetched
    PartitionNames names;       // of all partitions
    LIST(Partition) partitions; // those that a scan or an estimate has needed
    double row_count;           // negative until it is estimated
    Wires statistics;           // the metastore's, of columns
    double described_rows;      // how many rows those are about
} HiveTable;

// table.c
MUST_USE Table *hive_table_new(const HiveConnector *connector, Wire *stored, Arena *arena, Error *err);
MUST_USE Table *hive_restore_table(Connector *connector, Text saved, Arena *arena, Error *err);
void hive_columns_codec(Codec *codec, ColumnDefs *columns);
bool stored_is_managed(const Wire *table);
MUST_USE bool hive_require_stored(const Table *table, Error *err); // fails for "table$partitions"

// partitions.c
MUST_USE bool hive_list_partitions(HiveTable *table, Error *err);
// Fetches those that are not loaded, and lists their files.
MUST_USE bool hive_load_partitions(HiveTable *table, PartitionNames names, Error *err);
MUST_USE bool hive_prepare_scan(Table *table, const Scan *scan, Error *err);
bool hive_partition_may_match(const HiveTable *table, const Scan *scan, const Value *values);
// "table$partitions", which has the keys of each. `*out` is NULL if the table has none.
MUST_USE bool hive_partitions_table(HiveTable *subject, Table **out, Error *err);
// The values in a name such as `day=2024-01-01/team=a%2Fb`.
NameList partition_name_values(const char *name, Arena *arena);

// splits.c
MUST_USE SplitSource *hive_splits(const Table *table, Arena *arena, Error *err);
MUST_USE bool hive_resolve(const FileTable *table, const Scan *scan, const Split *split, Arena *arena,
                           SplitPlan *plan, Error *err);

// statistics.c
MUST_USE bool hive_row_count(Table *table, double *count, Error *err);
MUST_USE bool hive_column_statistics(Table *table, uint32_t column, ColumnStatistics *out, Error *err);

// definition.c: the metastore's object for a CREATE TABLE.
MUST_USE Wire *hive_define_table(const HiveConnector *connector, TableName name, ColumnDefs columns,
                                 const char *comment, Options properties, Arena *arena, Error *err);

// write.c
MUST_USE TableWrite *hive_begin_create(Connector *connector, TableName name, ColumnDefs columns,
                                       const char *comment, Options properties, Arena *arena, Error *err);
MUST_USE TableWrite *hive_begin_insert(Connector *connector, Table *table, Arena *arena, Error *err);
MUST_USE TableWrite *hive_restore_write(Connector *connector, Text saved, Arena *arena, Error *err);

// connector/iceberg/manifest.h: manifest lists, manifests and the files that they name, to and from Avro.
// A count that is not known is negative, and a bound that is not known has no `data`.
#pragma once
#include "connector/iceberg/metadata.h"

typedef enum EntryStatus { STATUS_EXISTING, STATUS_ADDED, STATUS_DELETED } EntryStatus;
typedef enum FileContent { CONTENT_DATA, CONTENT_POSITION_DELETES, CONTENT_EQUALITY_DELETES } FileContent;

// The columns of a file of position deletes.
enum { DELETED_PATH_ID = 2147483546, DELETED_POSITION_ID = 2147483545 };

enum { METRIC_SIZE, METRIC_VALUES, METRIC_NULLS, METRIC_NANS, METRIC_COUNTS };
enum { LOWER, UPPER };

typedef struct ColumnMetrics {
    int32_t id;
    int64_t counts[METRIC_COUNTS];
    Text bounds[2];
} ColumnMetrics;

typedef LIST(int64_t) Numbers;

// A manifest's entry for a file of rows or of deletes.
typedef struct ContentFile {
    EntryStatus status;
    FileContent content;
    bool names_one_file; // of position deletes: the bounds of their paths are equal
    // The sequence numbers are negative in a new entry, which inherits its manifest's.
    int64_t snapshot_id, sequence, file_sequence;
    const char *path, *format;
    const PartitionSpec *spec;
    const Value *partition;
    Text partition_key;
    int64_t row_count, size_bytes, sort_order_id;
    LIST(ColumnMetrics) columns;
    Numbers split_offsets, equality_ids;
    Text key_metadata;
} ContentFile;
typedef LIST(ContentFile) ContentFiles;

typedef struct PartitionSummary {
    bool has_null, may_have_nan;
    Text bounds[2];
} PartitionSummary;

// A manifest list's entry.
typedef struct Manifest {
    const char *path;
    int64_t size_bytes, spec_id, sequence, min_sequence, snapshot_id;
    bool has_deletes;
    int64_t file_counts[3], row_counts[3]; // by status
    LIST(PartitionSummary) partitions;
} Manifest;
typedef LIST(Manifest) Manifests;

// `snapshot` may be NULL.
MUST_USE bool manifest_list_read(const TableMetadata *metadata, const json_t *snapshot, Arena *arena,
                                 Manifests *out, Error *err);
// These two append the entries that are not deleted.
MUST_USE bool manifest_read(const TableMetadata *metadata, const Manifest *manifest, Arena *arena,
                            ContentFiles *out, Error *err);
MUST_USE bool manifest_decode(const TableMetadata *metadata, const Manifest *manifest, Text bytes,
                              Arena *arena, ContentFiles *out, Error *err);
// NULL if the file has none for the field.
const ColumnMetrics *file_metrics(const ContentFile *file, int32_t id);
// Of the data files that a file of position deletes names; NULL if it is another file or does not tell.
const Text *deleted_path_bounds(const ContentFile *deletes);

// The files are of one spec, and all of rows or all of deletes. It fills in `out`, but for the path, the
// snapshot and the sequence number; `min_sequence` is negative if all of the files inherit theirs.
Text manifest_encode(const TableMetadata *metadata, const PartitionSpec *spec, ContentFiles files,
                     Arena *arena, Manifest *out);
Text manifest_list_encode(const TableMetadata *metadata, const json_t *snapshot, Manifests manifests,
                          Arena *arena);

// The spec's ids for the maps of ColumnMetrics: the field's, its key's and its value's.
typedef struct MetricMap {
    const char *name;
    int32_t id, key_id, value_id;
} MetricMap;
extern const MetricMap metric_maps[METRIC_COUNTS + 2]; // the counts, and then the bounds
extern const int32_t file_count_ids[3], row_count_ids[3];

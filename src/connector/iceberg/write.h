// connector/iceberg/write.h: a statement that adds a snapshot. Sinks write data files, on any node, into a
// folder of the write's own, and report them with the positions that they delete; the coordinator writes the
// rest.
#pragma once
#include "connector/files/sink.h"
#include "connector/iceberg/commit.h"
#include "connector/iceberg/snapshot.h"
#include "connector/iceberg/table.h"

typedef struct Funnel Funnel;

typedef struct IcebergWrite {
    TableWrite write;
    const TableMetadata *metadata; // with the schema and the spec of the new files
    const char *folder;
    bool changes_rows; // its columns are begin_change()'s
    // Only on the coordinator:
    const IcebergConnector *connector;
    Arena *arena;
    const Revision *draft; // of a table that is created or replaced
    SnapshotChange change;
    Funnel *funnel;   // may be NULL
    NameList written; // outside `folder`
    bool keeps_files, owns_location;
} IcebergWrite;

// An append, for the caller to make something else of.
MUST_USE IcebergWrite *iceberg_write_new(const IcebergConnector *connector, const TableMetadata *metadata,
                                         Arena *arena, Error *err);
// These are ConnectorOps'.
TableWrite *iceberg_begin_insert(Connector *connector, Table *table, Arena *arena, Error *err);
TableWrite *iceberg_begin_change(Connector *connector, Table *table, Arena *arena, Error *err);
TableWrite *iceberg_restore_write(Connector *connector, Text saved, Arena *arena, Error *err);

// funnel.c: makes it a write that has one sink, and so the fewest files.
MUST_USE bool write_through_funnel(IcebergWrite *write, Error *err);

// sink.c
PageSink *iceberg_open_sink(TableWrite *write, Arena *arena, Error *err);
// For files of these columns, in the write's folder.
FileSinkSpec write_sink_spec(const IcebergWrite *write, FileFields columns, Arena *arena);
// Appends the entries for a sink's files. Those of deletes keep their bounds whole.
void describe_written(const IcebergWrite *write, const FileSink *sink, FileContent content,
                      const PartitionSpec *spec, const FileField *root, Arena *arena, ContentFiles *out);

// The positions that one sink deletes from one file, each as an Avro long that is the step from the last.
typedef struct DeletedRows {
    uint64_t file_number;
    Text steps;
} DeletedRows;

typedef struct Fragment {
    Text manifest; // of the new files
    LIST(DeletedRows) deleted;
} Fragment;
void fragment_codec(Codec *codec, Fragment *fragment);

// row_deletes.c: gives the write's `change` the files that go, and new files of deletes for the other rows.
MUST_USE bool write_row_deletes(IcebergWrite *write, const Fragment *fragments, uint32_t count, Error *err);

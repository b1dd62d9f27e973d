// connector/iceberg/write.h: a statement that adds a snapshot. Sinks write files of rows and of deletes, on
// any node, into a folder of the write's own; the coordinator writes the metadata.
#pragma once
#include "connector/files/sink.h"
#include "connector/iceberg/commit.h"
#include "connector/iceberg/snapshot.h"
#include "connector/iceberg/table.h"

typedef struct IcebergWrite {
    TableWrite write;
    const TableMetadata *metadata; // with the schema and the spec of the new files
    const char *folder;
    bool changes_rows;     // its columns are begin_change()'s
    const char *read_list; // then the manifest list of the snapshot that it changes, if there is one
    // Only on the coordinator:
    const IcebergConnector *connector;
    Arena *arena;
    const Revision *draft; // of a table that is created or replaced
    SnapshotChange change;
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

// sink.c
PageSink *iceberg_open_sink(TableWrite *write, const SinkPlace *place, Arena *arena, Error *err);
// For files of these columns, in the write's folder.
FileSinkSpec write_sink_spec(const IcebergWrite *write, FileFields columns, Arena *arena);

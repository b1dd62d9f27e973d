// connector/iceberg/report.h: a sink's fragment: the files that it wrote, and how many rows it deleted.
#pragma once
#include "connector/files/sink.h"
#include "connector/iceberg/contents.h"

typedef struct ReportedManifest {
    int64_t spec_id;
    bool has_deletes;
    Text bytes;
} ReportedManifest;

// What one node has deleted from one data file.
typedef struct DeletedRows {
    uint64_t file_number;
    int64_t row_count;
    bool is_emptied; // no row is left, so no positions were written
} DeletedRows;

typedef struct Report {
    LIST(ReportedManifest) manifests;
    LIST(DeletedRows) deleted;
} Report;
void report_codec(Codec *codec, Report *report);

typedef struct Reporter {
    FileListener listener;
    // NULL while it hears of data files; else a file of the partition whose deletes are being written.
    const ContentFile *deletes_from;
    Report report;
    Arena *arena;
    // The rest is private.
    const TableMetadata *metadata;
    const char *folder;
    Arena *batch;
    ContentFiles files;
    Map measured;
} Reporter;

// For files in `folder`.
Reporter *reporter_new(const TableMetadata *metadata, const char *folder, Arena *arena);
// Empty if there is nothing to tell.
Text reporter_finish(Reporter *reporter);

// connector/files/sink.h: one driver's writer of a table's files, in any format and any number of partitions.
// Rows wait in memory until their partition has enough to be worth a file, and few files are open at a time.
#pragma once
#include "format/format.h"

typedef struct FileSinkSpec {
    const Storage *storage;
    const Format *format;
    Options options; // the format's
    FileFields columns;
    TypeList partition_types; // none for a table without partitions
    uint64_t target_bytes;    // a file ends once it has this size; zero for the default
    // A path that no file has, for a new file of the partition with these values. It goes in `arena`.
    const char *(*name_file)(void *context, const Value *partition, Arena *arena, Error *err);
    void *context;
} FileSinkSpec;

// All of it lasts as long as the sink's arena.
typedef struct WrittenFile {
    const char *path;
    uint64_t size_bytes;
    const Value *partition;
    FileSummary summary; // its fields point into the spec's columns
} WrittenFile;

// Its pages have the file's columns and then the partition's values, which the caller computes. No file is
// empty. If its arena dies before finish() has succeeded, it removes its files; after that they are the
// caller's, who makes the fragment from `files`.
typedef struct FileSink {
    PageSink sink;
    LIST(WrittenFile) files; // whole and durable
} FileSink;

// Copies the spec, but not what that points to.
FileSink *file_sink_new(const FileSinkSpec *spec, Arena *arena);
// How much one thread may hold of the rows that it writes.
size_t file_sink_share_bytes(const Arena *arena);

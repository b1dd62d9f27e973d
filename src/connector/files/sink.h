// connector/files/sink.h: writing a table's files, in any format and any number of partitions.
// The sinks of a group share one file for each partition, until that has the target size. No file is empty.
#pragma once
#include "format/format.h"
#include "spi/sink_place.h"

typedef struct FileSinkSpec {
    const Storage *storage;
    const Format *format;
    Options options; // the format's
    FileFields columns;
    TypeList partition_types; // none for a table without partitions
    // Where a page has the file's columns and then the partition's values; NULL if it has them in that order.
    const uint32_t *channels;
    uint64_t target_bytes; // zero for the default
    bool is_remote;
    // A path that no file has, for a new file of the partition with these values, which are NULL if there are
    // no partitions. It goes in `arena`.
    const char *(*name_file)(void *context, const Value *partition, Arena *arena, Error *err);
    void *context;
} FileSinkSpec;

typedef struct WrittenFile {
    const char *path;
    uint64_t size_bytes;
    const Value *partition; // lasts as long as the group
    FileSummary summary;    // its fields point into the spec's columns
} WrittenFile;

// Hears of each file that one sink ends, on that sink's thread. It copies what it keeps.
typedef struct FileListener {
    void (*hear)(struct FileListener *listener, const WrittenFile *file);
} FileListener;

// It uses the group's `shared`, and what the first sink's spec points to must last as long. `listener` may be
// NULL. After finish() the files that it ended are whole and durable, and its fragment is their paths, each
// with its terminator. If its arena dies before that, it removes them.
MUST_USE PageSink *file_sink_open(const FileSinkSpec *spec, FileListener *listener, const SinkPlace *place,
                                  Arena *arena, Error *err);
// For a sink that is alone in its group: all that follows its last append().
MUST_USE bool file_sink_end(PageSink *sink, Error *err);

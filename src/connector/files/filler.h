// connector/files/filler.h: one thread's writer into the files that a group of sinks shares.
// It encodes a row group on its own, and only then locks the partition and takes whichever file that has
// open. So a file passes its target size by one row group at most.
#pragma once
#include "connector/files/sink.h"

#include <pthread.h>

// The files of one partition.
typedef struct FileSeries {
    pthread_mutex_t lock;
    const Value *partition;
    struct OpenFile *open; // or NULL
} FileSeries;

// Gives up the open file, once no thread uses the series.
void file_series_discard(FileSeries *series);

typedef struct Filler Filler;
// `model` is a writer for the spec that has no file.
MUST_USE Filler *filler_new(const FileSinkSpec *spec, FileWriter *model, FileListener *listener,
                            const SinkGroup *group, Arena *arena, Error *err);
// Before rows of another series, flush.
MUST_USE bool filler_write(Filler *filler, FileSeries *series, const Page *page, Error *err);
MUST_USE bool filler_flush(Filler *filler, Error *err);
// Flushes, and ends the open file of a series that no other thread will write.
MUST_USE bool filler_close(Filler *filler, FileSeries *series, Error *err);
// As a sink's finish(), with its fragment in `paths`.
MUST_USE bool filler_finish(Filler *filler, Text *paths, Error *err);

// How many files the process may have open.
uint32_t descriptor_limit(void);

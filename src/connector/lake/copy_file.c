// connector/lake/copy_file.c: a COPY to one file, which all threads fill.
#include "connector/files/sink.h"
#include "connector/lake/copy.h"

#include <pthread.h>

typedef struct FileCopy {
    TableWrite write;
    const Copy *copy;
    pthread_mutex_t lock; // over the making of the rest
    Arena *arena;
    OutputFile *output;
    FileWriter *writer;
} FileCopy;

typedef struct RowSink {
    PageSink sink;
    RowWriter *rows;
    size_t share_bytes;
} RowSink;

static bool create_file(FileCopy *self, Error *err) {
    const Copy *copy = self->copy;
    CreateMode mode = copy->overwrites ? CREATE_OR_REPLACE : CREATE_NEW;
    return (self->output = copy->storage->create(copy->storage, copy->path, mode, self->arena, err)) &&
           (self->writer =
                copy->format->writer_new(self->output, copy->stored, copy->options, self->arena, err));
}

static bool ensure_file(FileCopy *self, Error *err) {
    pthread_mutex_lock(&self->lock);
    bool ok = self->writer || create_file(self, err);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static bool flush(PageSink *sink, Error *err) {
    RowWriter *rows = ((RowSink *)sink)->rows;
    return rows->flush(rows, err);
}

static bool append(PageSink *sink, const Page *page, Error *err) {
    RowSink *self = (RowSink *)sink;
    return self->rows->append(self->rows, page, err) &&
           (self->rows->held_bytes < self->share_bytes || flush(sink, err));
}

static PageSink *open_sink(TableWrite *write, Arena *arena, Error *err) {
    FileCopy *self = (FileCopy *)write;
    RowSink *sink = ARENA_NEW(arena, RowSink);
    *sink =
        (RowSink){.sink = {.append = append, .finish = flush}, .share_bytes = file_sink_share_bytes(arena)};
    TRY(ensure_file(self, err) && (sink->rows = self->writer->open_rows(self->writer, arena, err)));
    return &sink->sink;
}

static bool commit(TableWrite *write, Error *err) {
    FileCopy *self = (FileCopy *)write;
    bool was_taken = false;
    TRY(ensure_file(self, err) && self->writer->finish(self->writer, &(FileSummary){0}, err) &&
        self->output->commit(self->output, &was_taken, err));
    return !was_taken || copy_fail_taken(self->copy, err);
}

TableWrite *copy_to_file(const Copy *copy, Arena *arena, Error *err) {
    Entry entry;
    TRY(copy->storage->examine(copy->storage, copy->path, &entry, err));
    if (entry.kind == ENTRY_FOLDER)
        return fail_null(err, ERR_ALREADY_EXISTS,
                         "'%s' is a folder. To write files in one, end the path with a slash", copy->path);
    TRY(entry.kind == ENTRY_MISSING || copy->overwrites || copy_fail_taken(copy, err));
    FileCopy *self = ARENA_NEW(arena, FileCopy);
    *self = (FileCopy){.write = {.open_sink = open_sink, .commit = commit},
                       .copy = copy,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .arena = arena_child(arena)};
    return &self->write;
}

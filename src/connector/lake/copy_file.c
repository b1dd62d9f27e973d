// connector/lake/copy_file.c: a COPY to one file, which all threads fill.
#include "connector/lake/copy.h"
#include "spi/sink_place.h"

#include <pthread.h>

typedef struct FileCopy {
    TableWrite write;
    const Copy *copy;
    FileOutlet outlet;
    pthread_mutex_t lock; // over the rest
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

static FileWriter *enter(FileOutlet *outlet, Error *err) {
    FileCopy *self = CONTAINER_OF(outlet, FileCopy, outlet);
    pthread_mutex_lock(&self->lock);
    if (self->writer || create_file(self, err))
        return self->writer;
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static bool leave(FileOutlet *outlet, bool is_written, UNUSED Error *err) {
    pthread_mutex_unlock(&CONTAINER_OF(outlet, FileCopy, outlet)->lock);
    return is_written;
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

static PageSink *open_sink(TableWrite *write, const SinkPlace *place, Arena *arena, Error *err) {
    FileCopy *self = (FileCopy *)write;
    FileWriter *model = self->copy->model;
    RowSink *sink = ARENA_NEW(arena, RowSink);
    *sink = (RowSink){.sink = {.append = append, .seal = flush, .finish = flush},
                      .rows = model->open_rows(model, arena, err),
                      .share_bytes = place->group->share_bytes};
    TRY(sink->rows);
    sink->rows->outlet = &self->outlet;
    return &sink->sink;
}

static bool commit(TableWrite *write, Error *err) {
    FileCopy *self = (FileCopy *)write;
    bool was_taken = false;
    TRY((self->writer || create_file(self, err)) &&
        self->writer->finish(self->writer, &(FileSummary){0}, err) &&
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
                       .outlet = {enter, leave},
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .arena = arena_child(arena)};
    return &self->write;
}

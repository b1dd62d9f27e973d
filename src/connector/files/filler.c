// connector/files/filler.c: opening, filling, ending and committing files.
#include "connector/files/filler.h"
#include "net/background.h"

#include <sys/resource.h>

enum { DEFAULT_TARGET_BYTES = 512 << 20, MOST_ENDED_FILES = 32 };

typedef struct OpenFile {
    Arena *arena, *writer_arena;
    OutputFile *output;
    FileWriter *writer;
} OpenFile;

struct Filler {
    FileOutlet outlet;
    const FileSinkSpec *spec;
    FileListener *listener;
    Budget *budget;
    size_t share_bytes;
    uint64_t target_bytes;
    RowWriter *rows;
    FileSeries *series; // of the rows that it holds
    TextBuffer paths;
    bool is_finished;

    // Files that are whole but not committed. That is mostly waiting, so several are committed at once.
    OpenFile *ended[MOST_ENDED_FILES];
    uint32_t ended_count, most_ended;
    size_t ended_bytes;
};

uint32_t descriptor_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (uint32_t)MIN(limit.rlim_cur, UINT32_MAX);
}

void file_series_discard(FileSeries *series) {
    arena_destroy(series->open ? series->open->arena : NULL);
    series->open = NULL;
}

static bool open_file(const Filler *filler, FileSeries *series, Error *err) {
    const FileSinkSpec *spec = filler->spec;
    Arena *arena = arena_create(filler->budget);
    OpenFile *file = series->open = ARENA_NEW(arena, OpenFile);
    file->arena = arena;
    const char *path = spec->name_file(spec->context, series->partition, arena, err);
    TRY(path && (file->output = spec->storage->create(spec->storage, path, CREATE_NEW, arena, err)));
    file->writer_arena = arena_child(arena);
    return (file->writer = spec->format->writer_new(file->output, spec->columns, spec->options,
                                                    file->writer_arena, err));
}

static bool commit_one(void *context, uint32_t index, Error *err) {
    OutputFile *output = ((Filler *)context)->ended[index]->output;
    return output->commit(output, NULL, err);
}

static void forget_ended(Filler *filler) {
    while (filler->ended_count)
        arena_destroy(filler->ended[--filler->ended_count]->arena);
    filler->ended_bytes = 0;
}

static bool commit_ended(Filler *filler, Error *err) {
    bool ok = background_for_each(filler->ended_count, MAX(filler->ended_count, 1), commit_one, filler, err);
    forget_ended(filler);
    return ok;
}

// Takes over a file that its series no longer has.
static bool end_file(Filler *filler, OpenFile *file, const Value *partition, Error *err) {
    WrittenFile written = {.path = file->output->path, .partition = partition};
    filler->ended[filler->ended_count++] = file;
    TRY(file->writer->finish(file->writer, &written.summary, err));
    written.size_bytes = file->output->size_bytes;
    buffer_append(&filler->paths, (Text){written.path, strlen(written.path) + 1});
    if (filler->listener)
        filler->listener->hear(filler->listener, &written);
    arena_empty(file->writer_arena);
    filler->ended_bytes += written.size_bytes;
    TRY((filler->ended_count < filler->most_ended && filler->ended_bytes < filler->share_bytes / 4) ||
        commit_ended(filler, err));
    return budget_check(filler->budget, err);
}

static FileWriter *enter(FileOutlet *outlet, Error *err) {
    Filler *filler = CONTAINER_OF(outlet, Filler, outlet);
    FileSeries *series = filler->series;
    pthread_mutex_lock(&series->lock);
    if (series->open || open_file(filler, series, err))
        return series->open->writer;
    file_series_discard(series);
    pthread_mutex_unlock(&series->lock);
    return NULL;
}

static bool leave(FileOutlet *outlet, bool is_written, Error *err) {
    Filler *filler = CONTAINER_OF(outlet, Filler, outlet);
    FileSeries *series = filler->series;
    OpenFile *file = series->open;
    bool is_full = is_written && file->output->size_bytes >= filler->target_bytes;
    if (!is_written)
        file_series_discard(series);
    if (is_full)
        series->open = NULL;
    pthread_mutex_unlock(&series->lock);
    return is_full ? end_file(filler, file, series->partition, err) : is_written;
}

bool filler_flush(Filler *filler, Error *err) { return filler->rows->flush(filler->rows, err); }

bool filler_write(Filler *filler, FileSeries *series, const Page *page, Error *err) {
    filler->series = series;
    TRY(filler->rows->append(filler->rows,
                             &(Page){page->row_count, filler->spec->columns.count, page->columns}, err));
    return filler->rows->held_bytes < MIN(filler->share_bytes, filler->target_bytes) ||
           filler_flush(filler, err);
}

bool filler_close(Filler *filler, FileSeries *series, Error *err) {
    TRY(filler_flush(filler, err));
    OpenFile *file = series->open;
    series->open = NULL;
    return !file || end_file(filler, file, series->partition, err);
}

bool filler_finish(Filler *filler, Text *paths, Error *err) {
    *paths = buffer_text(&filler->paths);
    return filler->is_finished = commit_ended(filler, err);
}

static void release(void *object) {
    Filler *filler = object;
    const Storage *storage = filler->spec->storage;
    Error ignored;
    forget_ended(filler);
    for (size_t at = 0; !filler->is_finished && at < filler->paths.size;
         at += strlen(filler->paths.data + at) + 1)
        storage->remove(storage, filler->paths.data + at, &ignored);
}

Filler *filler_new(const FileSinkSpec *spec, FileWriter *model, FileListener *listener,
                   const SinkGroup *group, Arena *arena, Error *err) {
    Filler *filler = ARENA_NEW(arena, Filler);
    *filler = (Filler){.outlet = {enter, leave},
                       .spec = spec,
                       .listener = listener,
                       .budget = arena_budget(arena),
                       .share_bytes = group->share_bytes,
                       .target_bytes = spec->target_bytes ? spec->target_bytes : DEFAULT_TARGET_BYTES,
                       .rows = model->open_rows(model, arena, err),
                       .paths.arena = arena,
                       .most_ended = MIN(descriptor_limit() / 8 / group->count, MOST_ENDED_FILES)};
    TRY(filler->rows);
    filler->rows->outlet = &filler->outlet;
    arena_defer(arena, release, filler);
    return filler;
}

// connector/files/sink.c: rows wait together, whatever their partition. When they outgrow the sink's share of
// memory, the largest partitions are written, one at a time; their files stay open while there is room.
#include "connector/files/sink.h"
#include "base/cpu.h"
#include "net/background.h"
#include "vector/key_table.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    DEFAULT_TARGET_BYTES = 512 << 20,
    LEAST_SHARE_BYTES = 1 << 20,
    MOST_SHARE_BYTES = 256 << 20,
    OPEN_FILE_BYTES = 8 << 20, // what an upload may hold
    MOST_ENDED_FILES = 32,
};

typedef struct OpenFile {
    Arena *arena, *writer_arena;
    OutputFile *output;
    FileWriter *writer;
    const Value *partition;
} OpenFile;

typedef struct Partition {
    uint32_t waiting_rows;
    OpenFile *file; // or NULL
} Partition;

typedef struct Sink {
    FileSink files;
    FileSinkSpec spec;
    Arena *arena, *scratch;
    size_t share_bytes;
    uint32_t open_count, most_open;
    bool is_finished;

    KeyTable *keys; // numbers the partitions; NULL if there is just one
    LIST(Partition) partitions;
    TypeList waiting_types; // the file's columns, then the partition's number
    RowBuffer *waiting;

    // Files that are whole but not committed. That is mostly waiting, so several are committed at once.
    OpenFile *ended[MOST_ENDED_FILES];
    uint32_t ended_count, most_ended;
    size_t ended_bytes;

    RowWriter *rows; // of the one file that is being written, or NULL
    Arena *rows_arena;
} Sink;

size_t file_sink_share_bytes(const Arena *arena) {
    size_t share = budget_limit(arena_budget(arena)) / 8 / machine_cpu_count();
    return MIN(MAX(share, LEAST_SHARE_BYTES), MOST_SHARE_BYTES);
}

static bool open_file(Sink *sink, uint32_t number, Error *err) {
    const FileSinkSpec *spec = &sink->spec;
    Arena *arena = arena_create(arena_budget(sink->arena));
    OpenFile *file = sink->partitions.items[number].file = ARENA_NEW(arena, OpenFile);
    Value *values = ARENA_ARRAY(sink->arena, Value, spec->partition_types.count);
    FOR_EACH (type, spec->partition_types)
        values[type_at] =
            value_copy(sink->arena, type, vector_get(&sink->keys->keys->columns[type_at], number));
    *file = (OpenFile){.arena = arena, .partition = values};
    sink->open_count++;
    const char *path = spec->name_file(spec->context, values, arena, err);
    TRY(path && (file->output = spec->storage->create(spec->storage, path, CREATE_NEW, arena, err)));
    file->writer_arena = arena_child(arena);
    return (file->writer = spec->format->writer_new(file->output, spec->columns, spec->options,
                                                    file->writer_arena, err));
}

static bool end_rows(Sink *sink, Error *err) {
    TRY(!sink->rows || sink->rows->flush(sink->rows, err));
    sink->rows = NULL;
    arena_reset(sink->rows_arena);
    return true;
}

static FileSummary copy_summary(Arena *arena, const FileSummary *summary) {
    FileSummary copy = {.row_count = summary->row_count};
    FOR_EACH (field, summary->fields) {
        if (field.has_range) {
            field.min = value_copy(arena, field.field->type, field.min);
            field.max = value_copy(arena, field.field->type, field.max);
        }
        LIST_PUSH(arena, &copy.fields, field);
    }
    FOR_EACH (offset, summary->part_offsets)
        LIST_PUSH(arena, &copy.part_offsets, offset);
    return copy;
}

static bool commit_one(void *context, uint32_t index, Error *err) {
    OutputFile *output = ((Sink *)context)->ended[index]->output;
    return output->commit(output, NULL, err);
}

static void forget_ended(Sink *sink) {
    while (sink->ended_count)
        arena_destroy(sink->ended[--sink->ended_count]->arena);
    sink->ended_bytes = 0;
}

static bool commit_ended(Sink *sink, Error *err) {
    bool ok = background_for_each(sink->ended_count, MAX(sink->ended_count, 1), commit_one, sink, err);
    forget_ended(sink);
    return ok;
}

static bool close_file(Sink *sink, Partition *partition, Error *err) {
    OpenFile *file = partition->file;
    FileSummary summary = {0};
    if (!file)
        return true;
    TRY(end_rows(sink, err) && file->writer->finish(file->writer, &summary, err));
    LIST_PUSH(sink->arena, &sink->files.files,
              (WrittenFile){text_to_string(sink->arena, text_of(file->output->path)),
                            file->output->size_bytes, file->partition, copy_summary(sink->arena, &summary)});
    arena_empty(file->writer_arena);
    partition->file = NULL;
    sink->open_count--;
    sink->ended[sink->ended_count++] = file;
    sink->ended_bytes += file->output->size_bytes;
    TRY((sink->ended_count < sink->most_ended && sink->ended_bytes < sink->share_bytes / 4) ||
        commit_ended(sink, err));
    return budget_check(arena_budget(sink->arena), err);
}

// Before a page of another partition, call end_rows().
static bool write_page(Sink *sink, uint32_t number, const Page *page, Error *err) {
    Partition *partition = &sink->partitions.items[number];
    TRY(partition->file || open_file(sink, number, err));
    FileWriter *writer = partition->file->writer;
    TRY(sink->rows || (sink->rows = writer->open_rows(writer, sink->rows_arena, err)));
    TRY(sink->rows->append(sink->rows, page, err));
    TRY(sink->rows->held_bytes < MIN(sink->share_bytes, sink->spec.target_bytes) ||
        sink->rows->flush(sink->rows, err));
    return partition->file->output->size_bytes < sink->spec.target_bytes || close_file(sink, partition, err);
}

// Hands waiting rows to their partition's file, or to `kept` if that is given.
static bool move_rows(Sink *sink, uint32_t number, Rows rows, RowBuffer *kept, Error *err) {
    uint32_t column_count = sink->spec.columns.count + (kept != NULL);
    for (uint32_t done = 0; done < rows.count; done += PAGE_ROWS) {
        Rows some = {rows.index + done, MIN(rows.count - done, PAGE_ROWS)};
        arena_reset(sink->scratch);
        Page *page = page_new(sink->scratch, column_count, some.count);
        for (uint32_t i = 0; i < column_count; i++)
            page->columns[i] = vector_gather(sink->scratch, &sink->waiting->columns[i], some);
        TRY(kept ? row_buffer_append_page(kept, page, sink->scratch, err)
                 : write_page(sink, number, page, err));
    }
    return true;
}

static int compare_descending(const void *a, const void *b) {
    return (*(const uint64_t *)a < *(const uint64_t *)b) - (*(const uint64_t *)a > *(const uint64_t *)b);
}

// The partitions that have waiting rows, largest first, each below its count; and those rows in that order.
typedef struct Runs {
    uint64_t *partitions;
    uint32_t count, *rows;
} Runs;

static bool sort_waiting(const Sink *sink, Arena *arena, Runs *out, Error *err) {
    const Vector *numbers = &sink->waiting->columns[sink->spec.columns.count];
    uint32_t row_count = sink->waiting->row_count, start = 0, *next;
    TRY((out->partitions = arena_try_alloc(arena, sink->partitions.count * sizeof(uint64_t), err)) &&
        (next = arena_try_alloc(arena, sink->partitions.count * sizeof *next, err)) &&
        (out->rows = arena_try_alloc(arena, row_count * sizeof *out->rows, err)));
    FOR_EACH (partition, sink->partitions)
        if (partition.waiting_rows)
            out->partitions[out->count++] = (uint64_t)partition.waiting_rows << 32 | partition_at;
    qsort(out->partitions, out->count, sizeof *out->partitions, compare_descending);
    for (uint32_t i = 0; i < out->count; start += (uint32_t)(out->partitions[i++] >> 32))
        next[(uint32_t)out->partitions[i]] = start;
    for (uint32_t row = 0; row < row_count; row++)
        out->rows[next[load_i64(numbers->layout, numbers->values, row)]++] = row;
    return true;
}

// Writes half of the rows or more, and keeps the smallest partitions in `kept`; without that, writes all.
static bool write_largest(Sink *sink, RowBuffer *kept, Arena *arena, Error *err) {
    uint32_t row_count = sink->waiting->row_count, done = 0;
    Runs runs = {0};
    TRY(sort_waiting(sink, arena, &runs, err));
    for (uint32_t i = 0; i < runs.count && (!kept || done <= row_count / 2); i++) {
        uint32_t number = (uint32_t)runs.partitions[i];
        Partition *partition = &sink->partitions.items[number];
        TRY(move_rows(sink, number, (Rows){runs.rows + done, partition->waiting_rows}, NULL, err) &&
            end_rows(sink, err));
        done += partition->waiting_rows;
        partition->waiting_rows = 0;
        TRY((kept && sink->open_count <= sink->most_open) || close_file(sink, partition, err));
    }
    return move_rows(sink, 0, (Rows){runs.rows + done, row_count - done}, kept, err);
}

static bool drain(Sink *sink, bool is_last, Error *err) {
    Arena *arena = arena_create(arena_budget(sink->arena));
    RowBuffer *kept = is_last ? NULL : row_buffer_create(arena_budget(arena), sink->waiting_types);
    bool ok = write_largest(sink, kept, arena, err);
    arena_destroy(arena);
    row_buffer_destroy(sink->waiting);
    sink->waiting = kept;
    return ok;
}

static bool append(PageSink *base, const Page *page, Error *err) {
    Sink *sink = (Sink *)base;
    uint32_t column_count = sink->spec.columns.count;
    if (!page->row_count)
        return true;
    if (!sink->keys)
        return write_page(sink, 0, &(Page){page->row_count, column_count, page->columns}, err);
    arena_reset(sink->scratch);
    uint32_t *numbers = key_table_insert(sink->keys, (const Vector *const *)page->columns + column_count,
                                         page->row_count, sink->scratch, err);
    TRY(numbers);
    while (sink->partitions.count < sink->keys->keys->row_count)
        LIST_PUSH(sink->arena, &sink->partitions, (Partition){0});
    for (uint32_t row = 0; row < page->row_count; row++)
        sink->partitions.items[numbers[row]].waiting_rows++;
    Page *numbered = page_new(sink->scratch, column_count + 1, page->row_count);
    memcpy(numbered->columns, page->columns, column_count * sizeof *page->columns);
    numbered->columns[column_count] = vector_new(sink->scratch, &type_integer, LAYOUT_I32, page->row_count);
    numbered->columns[column_count]->values = numbers;
    TRY(row_buffer_append_page(sink->waiting, numbered, sink->scratch, err));
    return row_buffer_size_bytes(sink->waiting) < sink->share_bytes || drain(sink, false, err);
}

static bool finish(PageSink *base, Error *err) {
    Sink *sink = (Sink *)base;
    TRY(!sink->waiting || !sink->waiting->row_count || drain(sink, true, err));
    for (uint32_t i = 0; i < sink->partitions.count; i++)
        TRY(close_file(sink, &sink->partitions.items[i], err));
    return sink->is_finished = commit_ended(sink, err);
}

static void release(void *object) {
    Sink *sink = object;
    Error ignored;
    arena_reset(sink->rows_arena);
    row_buffer_destroy(sink->waiting);
    forget_ended(sink);
    FOR_EACH (partition, sink->partitions)
        arena_destroy(partition.file ? partition.file->arena : NULL);
    for (uint32_t i = 0; !sink->is_finished && i < sink->files.files.count; i++)
        sink->spec.storage->remove(sink->spec.storage, sink->files.files.items[i].path, &ignored);
}

// The open files of all threads take at most an eighth of the descriptors, and so do those that have ended.
static void limit_files(Sink *sink) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t descriptors = limit.rlim_cur / 8 / machine_cpu_count();
    sink->most_open = (uint32_t)MIN(descriptors, 2 + 2 * sink->share_bytes / OPEN_FILE_BYTES);
    sink->most_ended = (uint32_t)MIN(descriptors, MOST_ENDED_FILES);
}

FileSink *file_sink_new(const FileSinkSpec *spec, Arena *arena) {
    Sink *sink = ARENA_NEW(arena, Sink);
    *sink = (Sink){.files.sink = {.append = append, .finish = finish},
                   .spec = *spec,
                   .arena = arena,
                   .scratch = arena_child(arena),
                   .rows_arena = arena_child(arena),
                   .share_bytes = file_sink_share_bytes(arena)};
    limit_files(sink);
    sink->spec.target_bytes = spec->target_bytes ? spec->target_bytes : DEFAULT_TARGET_BYTES;
    if (spec->partition_types.count) {
        FOR_EACH (column, spec->columns)
            LIST_PUSH(arena, &sink->waiting_types, column.type);
        LIST_PUSH(arena, &sink->waiting_types, &type_integer);
        sink->keys = key_table_create(arena, spec->partition_types);
        sink->waiting = row_buffer_create(arena_budget(arena), sink->waiting_types);
    } else {
        LIST_PUSH(arena, &sink->partitions, (Partition){0});
    }
    arena_defer(arena, release, sink);
    return &sink->files;
}

// connector/iceberg/row_deletes.c: from the positions that sinks report to a file of deletes for each
// partition, sorted by path and position as the spec requires. A data file that has no row left is removed
// instead.
#include "connector/iceberg/write.h"
#include "format/bytes.h"

#include <stdlib.h>

typedef LIST(Text) StepLists;

typedef struct Deleter {
    IcebergWrite *write;
    Map steps;          // StepLists, by the address of a data file's entry
    DeleteCache *older; // what earlier snapshots deleted
    Arena *scratch;     // for one data file
} Deleter;

static bool decode_positions(const Deleter *deleter, const ContentFile *file, RowPositions *out, Error *err) {
    const StepLists *lists = map_get(&deleter->steps, (uintptr_t)file);
    size_t most = 0;
    FOR_EACH (steps, *lists)
        most += steps.size;
    *out = (RowPositions){.items = arena_try_alloc(deleter->scratch, most * sizeof *out->items, err)};
    TRY(out->items);
    FOR_EACH (steps, *lists) {
        const uint8_t *at = (const uint8_t *)steps.data, *end = at + steps.size;
        for (int64_t position = 0; at < end;)
            out->items[out->count++] = (uint64_t)(position += read_zigzag(&at));
    }
    positions_sort(*out);
    return true;
}

static bool is_emptied(const Deleter *deleter, const ContentFile *file, int64_t count, bool *out,
                       Error *err) {
    FileRefs older = {0};
    int64_t most = count;
    FOR_EACH (deletes, contents_deletes_of(deleter->write->change.read, file, deleter->scratch))
        if (deletes->content == CONTENT_POSITION_DELETES) {
            LIST_PUSH(deleter->scratch, &older, deletes);
            most += deletes->row_count;
        }
    SplitPlan plan = {.path = file->path};
    TRY(count >= file->row_count || most < file->row_count ||
        deletes_plan(deleter->older, older, deleter->scratch, &plan, err));
    for (uint32_t i = 0; i < plan.deleted.count; i++)
        count += plan.deleted.items[i] < (uint64_t)file->row_count &&
                 (!i || plan.deleted.items[i] != plan.deleted.items[i - 1]);
    *out = count == file->row_count;
    return true;
}

static bool write_positions(PageSink *sink, const ContentFile *file, RowPositions positions, Arena *arena,
                            Error *err) {
    Vector *numbers = vector_new(arena, &type_bigint, LAYOUT_I64, 0);
    numbers->values = positions.items;
    numbers->count = positions.count;
    for (uint32_t first = 0; first < positions.count; first += PAGE_ROWS) {
        Page *page = page_new(arena, 2, MIN(positions.count - first, PAGE_ROWS));
        page->columns[0] =
            vector_constant(arena, &type_varchar, (Value){.text = text_of(file->path)}, page->row_count);
        page->columns[1] = vector_slice(arena, numbers, first, page->row_count);
        TRY(sink->append(sink, page, err));
    }
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp((*(const ContentFile *const *)a)->path, (*(const ContentFile *const *)b)->path);
}

static bool delete_in_partition(const Deleter *deleter, FileRefs files, Arena *arena, Error *err) {
    IcebergWrite *write = deleter->write;
    SnapshotChange *change = &write->change;
    FileField root = {.children = position_delete_fields(arena)};
    FileSinkSpec spec = write_sink_spec(write, root.children, arena);
    FileSink *sink = file_sink_new(&spec, arena);
    qsort(files.items, files.count, sizeof *files.items, compare_paths); // NOLINT(bugprone-sizeof-expression)
    FOR_EACH (file, files) {
        RowPositions positions;
        bool is_empty;
        arena_reset(deleter->scratch);
        TRY(decode_positions(deleter, file, &positions, err) &&
            is_emptied(deleter, file, positions.count, &is_empty, err));
        if (is_empty)
            LIST_PUSH(write->arena, &change->removed, file);
        else if (write->metadata->format_version == 1)
            return fail_with(err, ERR_NOT_SUPPORTED,
                             "Iceberg table updates require at least format version 2");
        else
            TRY(write_positions(&sink->sink, file, positions, deleter->scratch, err));
    }
    TRY(sink->sink.finish(&sink->sink, err));
    uint32_t first = change->added.count;
    describe_written(write, sink, CONTENT_POSITION_DELETES, files.items[0]->spec, &root, write->arena,
                     &change->added);
    for (; first < change->added.count; first++)
        change->added.items[first].partition = files.items[0]->partition;
    return true;
}

bool write_row_deletes(IcebergWrite *write, const Fragment *fragments, uint32_t count, Error *err) {
    Arena *arena = write->arena;
    Deleter deleter = {write, {.arena = arena}, delete_cache_new(write->metadata, arena), arena_child(arena)};
    for (const Fragment *fragment = fragments; fragment < fragments + count; fragment++)
        FOR_EACH (rows, fragment->deleted) {
            const ContentFile *file = contents_file(write->change.read, rows.file_number);
            StepLists *lists = map_get(&deleter.steps, (uintptr_t)file);
            if (!lists) {
                map_put(&deleter.steps, (uintptr_t)file, lists = ARENA_NEW(arena, StepLists));
                LIST_PUSH(arena, &write->change.changed, file);
            }
            LIST_PUSH(arena, lists, rows.steps);
        }
    Arena *scratch = arena_child(arena);
    FOR_EACH (files, files_by_partition(write->change.changed, arena)) {
        bool ok = delete_in_partition(&deleter, *files, scratch, err);
        arena_reset(scratch);
        TRY(ok);
    }
    return true;
}

// connector/iceberg/row_deletes.c: the sinks of a node pool their positions, and then each takes data files
// of one partition and writes one file of deletes for them, sorted by path and position as the spec requires.
// A data file that has no row left is removed instead.
#include "connector/iceberg/row_deletes.h"
#include "format/avro/avro.h"
#include "format/bytes.h"

#include <stdlib.h>

enum { JOB_ROWS = 1 << 20 }; // a file of deletes takes no more data files once it has as many

// The positions that one sink deletes from one file, each as an Avro long that is the step from the last.
typedef struct Steps {
    uint64_t file_number;
    int64_t last, count;
    TextBuffer bytes;
} Steps;

typedef struct Target {
    DeletedRows rows;
    const ContentFile *file;
    LIST(const Steps *) steps;
} Target;

typedef struct Targets {
    Map by_number;
    LIST(Target *) list;
} Targets;

struct RowDeletes {
    const IcebergWrite *write;
    size_t share_bytes;
    Contents *contents;
    DeleteCache *older;   // what earlier snapshots deleted
    pthread_mutex_t lock; // over the rest
    Targets targets;
    bool is_sorted;
    uint32_t next;
};

struct Deleter {
    RowDeletes *shared;
    Reporter *reporter;
    Arena *arena, *job;
    Map by_number;
    LIST(Steps *) steps;
};

RowDeletes *row_deletes_new(const IcebergWrite *write, const SinkGroup *group) {
    Arena *arena = group->arena;
    Contents *contents = write->change.read;
    if (!contents) { // on a worker
        json_t *snapshot = write->read_list ? json_pack("{ss}", "manifest-list", write->read_list) : NULL;
        contents = contents_new(write->metadata, json_kept(arena, snapshot), arena);
    }
    RowDeletes shared = {.write = write,
                         .share_bytes = group->share_bytes,
                         .contents = contents,
                         .older = delete_cache_new(write->metadata, arena),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .targets.by_number.arena = arena_child(arena)};
    return arena_copy(arena, &shared, sizeof shared);
}

Deleter *deleter_new(RowDeletes *shared, Reporter *reporter, Arena *arena) {
    Deleter deleter = {shared, reporter, arena, arena_child(arena), .by_number.arena = arena};
    return arena_copy(arena, &deleter, sizeof deleter);
}

void deleter_append(Deleter *deleter, const Vector *file_numbers, const Vector *positions, Rows rows) {
    Arena *arena = deleter->arena;
    Steps *steps = NULL;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint64_t number = (uint64_t)vector_get(file_numbers, rows_at(rows, i)).integer;
        int64_t position = (int64_t)vector_get(positions, rows_at(rows, i)).integer;
        if (!steps || steps->file_number != number)
            steps = map_get(&deleter->by_number, number);
        if (!steps) {
            steps = arena_copy(arena, &(Steps){.file_number = number, .bytes.arena = arena}, sizeof *steps);
            map_put(&deleter->by_number, number, steps);
            LIST_PUSH(arena, &deleter->steps, steps);
        }
        avro_put_long(&steps->bytes, position - steps->last);
        steps->last = position;
        steps->count++;
    }
}

static Target *target_of(Targets *targets, uint64_t file_number) {
    Arena *arena = targets->by_number.arena;
    Target *target = map_get(&targets->by_number, file_number);
    if (!target) {
        target = arena_copy(arena, &(Target){.rows.file_number = file_number}, sizeof *target);
        map_put(&targets->by_number, file_number, target);
        LIST_PUSH(arena, &targets->list, target);
    }
    return target;
}

void deleter_seal(Deleter *deleter) {
    RowDeletes *shared = deleter->shared;
    pthread_mutex_lock(&shared->lock);
    FOR_EACH (steps, deleter->steps) {
        Target *target = target_of(&shared->targets, steps->file_number);
        target->rows.row_count += steps->count;
        LIST_PUSH(shared->targets.by_number.arena, &target->steps, steps);
    }
    pthread_mutex_unlock(&shared->lock);
}

static int compare_targets(const void *a, const void *b) {
    const ContentFile *first = (*(Target *const *)a)->file, *second = (*(Target *const *)b)->file;
    int order = text_compare(first->partition_key, second->partition_key);
    return order ? order : strcmp(first->path, second->path);
}

// Finds their files, reading only the manifests that have them, and sorts them by partition and path.
static bool sort_targets(Targets *targets, Contents *contents, Error *err) {
    if (!targets->list.count)
        return true;
    TRY(contents_list(contents, err));
    bool *wanted = ARENA_ARRAY(targets->by_number.arena, bool, contents->manifests.count);
    FOR_EACH (target, targets->list)
        wanted[file_manifest(target->rows.file_number)] = true;
    TRY(contents_load(contents, wanted, err));
    FOR_EACH (target, targets->list)
        target->file = contents_file(contents, target->rows.file_number);
    qsort(targets->list.items, targets->list.count, sizeof(Target *), compare_targets);
    return true;
}

static bool find_if_emptied(const Contents *contents, DeleteCache *cache, Target *target, Arena *scratch,
                            Error *err) {
    const ContentFile *file = target->file;
    FileRefs older = {0};
    int64_t count = target->rows.row_count, most = count;
    FOR_EACH (deletes, contents_deletes_of(contents, file, scratch))
        if (deletes->content == CONTENT_POSITION_DELETES) {
            LIST_PUSH(scratch, &older, deletes);
            most += deletes->row_count;
        }
    SplitPlan plan = {.path = file->path};
    TRY(count >= file->row_count || most < file->row_count ||
        deletes_plan(cache, older, scratch, &plan, err));
    for (uint32_t i = 0; i < plan.deleted.count; i++)
        count += plan.deleted.items[i] < (uint64_t)file->row_count &&
                 (!i || plan.deleted.items[i] != plan.deleted.items[i - 1]);
    target->rows.is_emptied = count == file->row_count;
    return true;
}

static bool write_positions(PageSink *sink, const Target *target, Arena *arena, Error *err) {
    RowPositions positions = {
        .items = arena_try_alloc(arena, (size_t)target->rows.row_count * sizeof *positions.items, err)};
    TRY(positions.items);
    FOR_EACH (steps, target->steps) {
        const uint8_t *at = (const uint8_t *)steps->bytes.data;
        for (int64_t i = 0, position = 0; i < steps->count; i++)
            positions.items[positions.count++] = (uint64_t)(position += read_zigzag(&at));
    }
    positions_sort(positions);
    Vector *numbers = vector_new(arena, &type_bigint, LAYOUT_I64, 0);
    numbers->values = positions.items;
    numbers->count = positions.count;
    for (uint32_t first = 0; first < positions.count; first += PAGE_ROWS) {
        Page *page = page_new(arena, 2, MIN(positions.count - first, PAGE_ROWS));
        page->columns[0] = vector_constant(arena, &type_varchar, (Value){.text = text_of(target->file->path)},
                                           page->row_count);
        page->columns[1] = vector_slice(arena, numbers, first, page->row_count);
        TRY(sink->append(sink, page, err));
    }
    return true;
}

// Format version 1 has no files of deletes: there the coordinator fails unless all the nodes together empty
// the file.
static bool run_job(const Deleter *deleter, Target **targets, uint32_t count, Error *err) {
    const RowDeletes *shared = deleter->shared;
    Reporter *reporter = deleter->reporter;
    Arena *arena = deleter->job, *scratch = arena_child(arena);
    FileSinkSpec spec = write_sink_spec(shared->write, position_delete_fields(arena), arena);
    SinkGroup group = {.arena = arena, .count = 1, .share_bytes = shared->share_bytes};
    SinkPlace place = {.group = &group};
    reporter->deletes_from = targets[0]->file;
    PageSink *sink = file_sink_open(&spec, &reporter->listener, &place, arena, err);
    TRY(sink);
    for (uint32_t i = 0; i < count; i++, arena_reset(scratch)) {
        TRY(find_if_emptied(shared->contents, shared->older, targets[i], scratch, err));
        TRY(targets[i]->rows.is_emptied || shared->write->metadata->format_version == 1 ||
            write_positions(sink, targets[i], scratch, err));
        LIST_PUSH(reporter->arena, &reporter->report.deleted, targets[i]->rows);
    }
    return file_sink_end(sink, err);
}

// How many targets from `first` on make one job.
static uint32_t job_size(const Targets *targets, uint32_t first) {
    Target *const *list = targets->list.items;
    uint32_t end = first;
    for (int64_t row_count = 0; end < targets->list.count && row_count < JOB_ROWS &&
                                text_equal(list[end]->file->partition_key, list[first]->file->partition_key);)
        row_count += list[end++]->rows.row_count;
    return end - first;
}

bool deleter_work(Deleter *deleter, bool *is_done, Error *err) {
    RowDeletes *shared = deleter->shared;
    pthread_mutex_lock(&shared->lock);
    bool ok = shared->is_sorted = shared->is_sorted || sort_targets(&shared->targets, shared->contents, err);
    uint32_t first = shared->next, count = ok ? job_size(&shared->targets, first) : 0;
    shared->next += count;
    pthread_mutex_unlock(&shared->lock);
    *is_done = !count;
    ok = ok && (!count || run_job(deleter, shared->targets.list.items + first, count, err));
    deleter->reporter->deletes_from = NULL;
    arena_reset(deleter->job);
    return ok;
}

// A node writes positions for a file that it empties only together with other nodes.
static void discard_needless(const IcebergWrite *write, const Map *left, ContentFiles *added) {
    uint32_t kept_count = 0;
    FOR_EACH (file, *added) {
        const FileRefs *neighbours = texts_get(left, file.partition_key);
        bool is_needed = false;
        for (uint32_t i = 0; !is_needed && neighbours && i < neighbours->count; i++)
            is_needed = deletes_may_name(&file, neighbours->items[i]->path);
        if (is_needed)
            added->items[kept_count++] = file;
        else
            document_discard(write->metadata->storage, file.path);
    }
    added->count = kept_count;
}

bool row_deletes_settle(IcebergWrite *write, const Report *reports, uint32_t count, ContentFiles *deletes,
                        Error *err) {
    Arena *arena = write->arena, *scratch = arena_child(arena);
    SnapshotChange *change = &write->change;
    Targets targets = {.by_number.arena = arena};
    Map divided = {.arena = arena}, left = {.arena = arena};
    for (const Report *report = reports; report < reports + count; report++)
        FOR_EACH (rows, report->deleted) {
            Target *target = target_of(&targets, rows.file_number);
            if (target->rows.row_count)
                map_put(&divided, rows.file_number, target);
            target->rows.row_count += rows.row_count;
            target->rows.is_emptied = rows.is_emptied;
        }
    TRY(sort_targets(&targets, change->read, err));
    DeleteCache *older = delete_cache_new(write->metadata, arena);
    FOR_EACH (target, targets.list) {
        arena_reset(scratch);
        TRY(!map_get(&divided, target->rows.file_number) ||
            find_if_emptied(change->read, older, target, scratch, err));
        TRY(target->rows.is_emptied || write->metadata->format_version > 1 ||
            fail_with(err, ERR_NOT_SUPPORTED, "Iceberg table updates require at least format version 2"));
        FileRefs *list =
            target->rows.is_emptied ? &change->removed : texts_files(&left, target->file->partition_key);
        LIST_PUSH(arena, list, target->file);
        LIST_PUSH(arena, &change->changed, target->file);
    }
    discard_needless(write, &left, deletes);
    return true;
}

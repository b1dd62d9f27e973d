// connector/files/scan.c: steps through the batches of prepared splits, without the rows that are deleted.
#include "connector/files/prepare.h"
#include "vector/select.h"

typedef struct FormatReader {
    const Format *format;
    FileReader *reader;
    PreparedSplit *last; // that it opened, and may point into until it opens the next
} FormatReader;

typedef struct FileSource {
    PageSource source;
    const FileTable *table;
    Scan scan;
    Arena *arena;
    LIST(FormatReader) readers;

    PreparedSplit *split;   // NULL once it has ended
    PreparedSplit *current; // the last one, unless it is a reader's `last`
    FormatReader *reader;
    CachedPart *part;
    uint64_t filled_bytes;
    uint32_t next_part;
    uint32_t next_deleted; // the first of the plan's positions that no batch has passed

    Arena *batch_arena;
    Rows live;       // of the reader's batch; without an index unless some are deleted
    Vector **loaded; // whole, by column, for the plan's test; or NULL
} FileSource;

static void release_splits(void *object) {
    const FileSource *files = object;
    arena_destroy(files->current ? files->current->arena : NULL);
    FOR_EACH (reader, files->readers)
        arena_destroy(reader.last ? reader.last->arena : NULL);
}

static FormatReader *reader_for(FileSource *files, const Format *format) {
    FOR_EACH (reader, files->readers)
        if (reader.format == format)
            return &files->readers.items[reader_at];
    LIST_PUSH(files->arena, &files->readers, (FormatReader){format, format->reader_new(files->arena), NULL});
    return &files->readers.items[files->readers.count - 1];
}

static bool open_next_part(FileSource *files, Error *err) {
    PreparedSplit *split = files->split, *before = files->reader->last;
    files->part = split->parts.items[files->next_part++];
    bool ok = cached_part_start(files->part, files->reader->reader, split->source, err);
    if (!files->part->is_whole && before != split) {
        files->reader->last = split;
        files->current = NULL;
        arena_destroy(before ? before->arena : NULL);
    }
    return ok;
}

// Takes over the split.
static bool start_split(FileSource *files, PreparedSplit *split, Error *err) {
    arena_destroy(files->current ? files->current->arena : NULL);
    files->current = split;
    files->split = split->parts.count ? split : NULL;
    if (!files->split)
        return true;
    files->reader = reader_for(files, split->scan.file->format);
    files->next_part = files->next_deleted = 0;
    return open_next_part(files, err);
}

static bool open_split(PageSource *source, const Split *split, Error *err) {
    FileSource *files = (FileSource *)source;
    PreparedSplit *prepared =
        split_prepare(files->table, &files->scan, split, arena_budget(files->arena), err);
    return prepared && start_split(files, prepared, err);
}

static bool open_fetched(PageSource *source, FetchedSplit *split, Error *err) {
    return start_split((FileSource *)source, (PreparedSplit *)split, err);
}

static Vector *make_positions(uint64_t first, Rows rows, Arena *arena) {
    Vector *vector = vector_new(arena, &type_bigint, LAYOUT_I64, rows.count);
    for (uint32_t i = 0; i < rows.count; i++)
        ((int64_t *)vector->values)[i] = (int64_t)(first + rows_at(rows, i));
    return vector;
}

// `rows` are of the reader's batch.
static Vector *load_rows(FileSource *files, uint32_t column, Rows rows, Arena *arena, Error *err) {
    const BoundColumn *bound = &files->split->columns[column];
    if (files->loaded && files->loaded[column])
        return rows.index ? vector_gather(arena, files->loaded[column], rows)
                          : vector_slice(arena, files->loaded[column], 0, rows.count);
    switch (bound->kind) {
    case BOUND_CONSTANT: return vector_constant(arena, bound->type, bound->value, rows.count);
    case BOUND_POSITION: return make_positions(files->part->position, rows, arena);
    case BOUND_READ: return cached_part_load(files->part, column, rows, arena, err);
    }
    UNREACHABLE();
}

static Vector *load_column(void *source, uint32_t column, Rows rows, Arena *arena, Error *err) {
    FileSource *files = source;
    return load_rows(files, column, files->live.index ? rows_compose(arena, files->live, rows) : rows, arena,
                     err);
}

static bool apply_test(FileSource *files, uint8_t *deleted, Error *err) {
    const PreparedSplit *split = files->split;
    const RowTest *test = &split->plan.test;
    Page *page = page_new(files->batch_arena, test->columns.count, files->live.count);
    files->loaded = ARENA_ARRAY(files->batch_arena, Vector *, split->scan.column_count);
    for (uint32_t i = 0; i < page->column_count; i++) {
        uint32_t column = split->tested[i];
        TRY(page->columns[i] = files->loaded[column] =
                load_rows(files, column, files->live, files->batch_arena, err));
        TRY(vector_load(page->columns[i], err));
    }
    return test->apply(test->context, page, deleted, files->batch_arena, err);
}

// The first of the ascending positions, from `low` on, that is not below `position`.
static uint32_t skip_below(const uint64_t *positions, uint32_t low, uint32_t high, uint64_t position) {
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (positions[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool drop_deleted(FileSource *files, Error *err) {
    const SplitPlan *plan = &files->split->plan;
    uint32_t count = files->live.count;
    uint64_t position = files->part->position;
    uint32_t first = skip_below(plan->deleted.items, files->next_deleted, plan->deleted.count, position);
    files->next_deleted = skip_below(plan->deleted.items, first, plan->deleted.count, position + count);
    if (first == files->next_deleted && !plan->test.apply)
        return true;
    arena_reset(files->batch_arena);
    uint8_t *deleted = arena_alloc(files->batch_arena, count);
    for (uint32_t i = first; i < files->next_deleted; i++)
        deleted[plan->deleted.items[i] - position] = 1;
    TRY(!plan->test.apply || apply_test(files, deleted, err));
    Rows live = rows_where(files->batch_arena, deleted, count, false);
    files->live = live.count < count ? live : files->live;
    return true;
}

static bool next_batch(PageSource *source, uint32_t *row_count, Error *err) {
    FileSource *files = (FileSource *)source;
    for (*row_count = 0; files->split && !*row_count;) {
        const PreparedSplit *split = files->split;
        files->live.index = NULL;
        files->loaded = NULL;
        TRY(cached_part_next(files->part, err));
        files->live.count = files->part->row_count;
        files->filled_bytes += files->part->filled_bytes;
        files->part->filled_bytes = 0;
        if (files->live.count) {
            TRY((!split->plan.deleted.count && !split->plan.test.apply) || drop_deleted(files, err));
            *row_count = files->live.count;
        } else if (files->next_part < split->parts.count) {
            TRY(open_next_part(files, err));
        } else {
            files->split = NULL;
        }
    }
    source->physical_bytes = files->filled_bytes;
    FOR_EACH (reader, files->readers)
        source->physical_bytes += reader.reader->physical_bytes;
    return true;
}

PageSource *file_table_read(const Table *table, const Scan *scan, Arena *arena, UNUSED Error *err) {
    static const SplitFetching fetching = {split_is_remote, split_prepare_remote, split_fetch, open_fetched};
    FileSource *files = ARENA_NEW(arena, FileSource);
    *files = (FileSource){
        .source = {.open = open_split, .next = next_batch, .load = load_column, .fetching = &fetching},
        .table = (const FileTable *)table,
        .scan = *scan,
        .arena = arena,
        .batch_arena = arena_child(arena)};
    arena_defer(arena, release_splits, files);
    return &files->source;
}

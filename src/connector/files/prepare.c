// connector/files/prepare.c: resolves a split, opens its file, and finds its columns and parts.
#include "connector/files/prepare.h"
#include "connector/files/binding.h"

enum { SHARE_BYTES = 16 << 20, MAX_SHARES = 1 << 16 };

uint32_t file_share_count(uint64_t size_bytes) {
    return (uint32_t)MIN(size_bytes / SHARE_BYTES + 1, MAX_SHARES);
}

static bool column_may_hold(const Pruner *pruner, uint32_t column, Value value) {
    ValueRange range = {.may_have_null = value.is_null,
                        .may_have_value = !value.is_null,
                        .has_range = !value.is_null,
                        .min = value,
                        .max = value};
    return !pruner->filtered[column] || pruner->may_match(pruner, column, &range);
}

bool scan_may_hold(const Scan *scan, uint32_t table_column, Value value) {
    for (uint32_t i = 0; scan && i < scan->column_count; i++)
        if (scan->columns[i] == table_column)
            return column_may_hold(scan->pruner, i, value);
    return true;
}

static const Type *scanned_type(const FileTable *table, const Scan *scan, uint32_t column) {
    return table->table.columns.items[scan->columns[column]].type;
}

// A range cannot stand for NaN.
bool scan_may_have(const Scan *scan, uint32_t column, const Type *type, Value value) {
    return (!value.is_null && type_is_float(type) && __builtin_isnan(value.number)) ||
           column_may_hold(scan->pruner, column, value);
}

static bool open_file(const FileTable *table, PreparedSplit *prepared, Error *err) {
    const SplitPlan *plan = &prepared->plan;
    Entry known = {.name = plan->path,
                   .kind = ENTRY_FILE,
                   .size_bytes = plan->size_bytes,
                   .version = plan->file_version,
                   .modified_s = plan->modified_s};
    File *source = prepared->source =
        plan->file_version ? storage_open_known(table->storage, &known, prepared->arena, err)
                           : table->storage->open(table->storage, plan->path, prepared->arena, err);
    TRY(source);
    if (plan->file_version && source->version != plan->file_version)
        return fail_file_changed(plan->path, err);
    TRY(prepared->scan.file = plan->file ? plan->file
                                         : data_file_open(plan->format, source, plan->options, plan->declared,
                                                          prepared->arena, err));
    if (plan->data_version && data_file_version(prepared->scan.file, source) != plan->data_version)
        return fail_with(
            err, ERR_HIVE_CANNOT_OPEN_SPLIT,
            "'%s' is not the same file on a worker as on the coordinator: it changed while the query "
            "ran, or its size, modification time or footer differs between the nodes",
            plan->path);
    return true;
}

static bool bind_origin(Binder *binder, const ColumnOrigin *origin, const FileField *wanted, uint32_t likely,
                        const FieldUse *use, Projection *projection, BoundColumn *out, Error *err) {
    *projection = (Projection){NO_SOURCE, wanted->type, NULL};
    *out = (BoundColumn){.kind = origin->kind == FROM_POSITION ? BOUND_POSITION : BOUND_CONSTANT,
                         .type = wanted->type,
                         .value = origin->value};
    if (origin->kind != FROM_FILE)
        return true;
    uint32_t position = binder->column_match == MATCH_POSITION ? origin->position : likely;
    TRY(bind_column(binder, wanted, position, use, projection, err));
    out->value.is_null |= !origin->has_default;
    out->kind = projection->source == NO_SOURCE ? BOUND_CONSTANT : BOUND_READ;
    return true;
}

static bool pass_on(const Pruner *pruner, uint32_t column, const ValueRange *range) {
    const Pruner *outer = CONTAINER_OF(pruner, const PreparedSplit, pruner)->outer;
    return !pruner->filtered[column] || outer->may_match(outer, column, range);
}

// Where an earlier column reads the same values as the last, its place; or else the last's.
static uint32_t place_of_last(const PreparedSplit *prepared) {
    const Projection *projections = prepared->scan.columns, *last = &projections[prepared->scan.column_count];
    uint32_t place = 0;
    while (place < prepared->scan.column_count &&
           (last->source == NO_SOURCE || last->source != projections[place].source || last->children ||
            !type_equal(prepared->columns[place].type, prepared->columns[prepared->scan.column_count].type)))
        place++;
    return place;
}

static bool bind_columns(const FileTable *table, const Scan *scan, PreparedSplit *prepared, Error *err) {
    const SplitPlan *plan = &prepared->plan;
    const DataFile *file = prepared->scan.file;
    Arena *arena = prepared->arena;
    Binder binder = {file,  plan->column_match,       plan->field_match, table->only_widens,
                     arena, {.fields = file->columns}};
    if (table->identify)
        binder.columns.fields = table->identify(table, file->columns, arena);
    uint32_t most = scan->column_count + plan->test.columns.count;
    Projection *projections = ARENA_ARRAY(arena, Projection, most);
    bool *filtered = ARENA_ARRAY(arena, bool, most);
    prepared->columns = ARENA_ARRAY(arena, BoundColumn, most);
    prepared->tested = ARENA_ARRAY(arena, uint32_t, plan->test.columns.count);
    prepared->pruner = (Pruner){filtered, pass_on, NULL};
    prepared->outer = scan->pruner;
    prepared->scan = (FileScan){.file = file,
                                .columns = projections,
                                .column_count = scan->column_count,
                                .pruner = &prepared->pruner};
    for (uint32_t i = 0; i < scan->column_count; i++) {
        const ColumnOrigin *origin = &plan->columns[i];
        const ColumnDef *column = &table->table.columns.items[scan->columns[i]];
        FileField wanted = origin->field ? *origin->field : file_field_of(arena, column->name, column->type);
        BoundColumn *bound = &prepared->columns[i];
        TRY(bind_origin(&binder, origin, &wanted, scan->columns[i], scan->uses ? &scan->uses[i] : NULL,
                        &projections[i], bound, err));
        filtered[i] = scan->pruner->filtered[i] && bound->kind == BOUND_READ;
    }
    FOR_EACH (origin, plan->test.columns) {
        uint32_t last = prepared->scan.column_count;
        TRY(bind_origin(&binder, &origin, origin.field, 0, NULL, &projections[last], &prepared->columns[last],
                        err));
        prepared->tested[origin_at] = place_of_last(prepared);
        prepared->scan.column_count += prepared->tested[origin_at] == last;
    }
    return true;
}

static void add_part(PreparedSplit *prepared, const Scan *scan, FilePart range) {
    FileScan whole = prepared->scan;
    whole.part = range;
    CachedPart *part = cached_part_open(&whole, scan->query_tag, prepared->arena);
    if (part)
        LIST_PUSH(prepared->arena, &prepared->parts, part);
}

static void choose_parts(PreparedSplit *prepared, const Scan *scan) {
    const SplitPlan *plan = &prepared->plan;
    const DataFile *file = prepared->scan.file;
    if (plan->part.count) {
        add_part(prepared, scan, plan->part);
        return;
    }
    uint64_t count = 0, share_count = MAX(plan->share_count, 1), number = 0;
    for (FilePart part = {0}; file->format->next_part(file, &part);)
        count++;
    uint64_t first = count * plan->share / share_count, end = count * (plan->share + 1) / share_count;
    for (FilePart part = {0}; number < end && file->format->next_part(file, &part); number++)
        if (number >= first)
            add_part(prepared, scan, part);
}

static bool prepare(const FileTable *table, const Scan *scan, const Split *split, PreparedSplit *prepared,
                    Error *err) {
    SplitPlan *plan = &prepared->plan;
    Arena *arena = prepared->arena;
    Split kept = split_copy(arena, *split); // the plan may point into it
    plan->path = kept.location;
    plan->columns = ARENA_ARRAY(arena, ColumnOrigin, scan->column_count);
    TRY(table->resolve(table, scan, &kept, arena, plan, err));
    for (uint32_t i = 0; i < scan->column_count; i++)
        if (plan->columns[i].kind == FROM_CONSTANT &&
            !scan_may_have(scan, i, scanned_type(table, scan, i), plan->columns[i].value))
            return true;
    TRY(open_file(table, prepared, err) && bind_columns(table, scan, prepared, err));
    for (uint32_t i = 0; i < scan->column_count; i++)
        if (plan->columns[i].kind == FROM_FILE && prepared->columns[i].kind == BOUND_CONSTANT &&
            !scan_may_have(scan, i, prepared->columns[i].type, prepared->columns[i].value))
            return true;
    choose_parts(prepared, scan);
    return true;
}

PreparedSplit *split_prepare(const FileTable *table, const Scan *scan, const Split *split, Budget *budget,
                             Error *err) {
    Arena *arena = arena_create(budget);
    PreparedSplit *prepared = ARENA_NEW(arena, PreparedSplit);
    prepared->arena = arena;
    if (prepare(table, scan, split, prepared, err))
        return prepared;
    arena_destroy(arena);
    return NULL;
}

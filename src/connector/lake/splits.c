// connector/lake/splits.c: cuts a table's files into splits, without those whose paths rule them out.
#include "connector/lake/table.h"

// What a node that did not list the file must know of it. A split's `first` and `count` are a FilePart, or
// for a file that the planner did not open, a share and how many there are.
typedef struct SplitDetails {
    uint64_t size_bytes, version;
    int64_t modified_s;
    uint64_t partition_at;
} SplitDetails;

typedef struct LakeSplits {
    SplitSource source;
    const LakeTable *table;
    Arena *arena, *scratch;
    uint32_t next_file;
    const TableFile *file; // NULL between two
    Split split;           // the last one
} LakeSplits;

static bool path_may_match(const LakeSplits *splits, const TableFile *file, bool *may_match, Error *err) {
    const Scan *scan = splits->source.scan;
    *may_match = true;
    arena_reset(splits->scratch);
    for (uint32_t i = 0; scan && *may_match && i < scan->column_count; i++) {
        ColumnOrigin origin;
        if (!scan->pruner->filtered[i])
            continue;
        TRY(lake_column_origin(splits->table, &file->listed, scan->columns[i], splits->scratch, &origin,
                               err));
        *may_match = origin.kind != FROM_CONSTANT ||
                     scan_may_have(scan, i, splits->table->base.table.columns.items[scan->columns[i]].type,
                                   origin.value);
    }
    return true;
}

static bool start_file(LakeSplits *splits, Error *err) {
    const TableFile *file = &splits->table->files.items[splits->next_file];
    const Entry *entry = &file->listed.entry;
    SplitDetails details = {entry->size_bytes, entry->version, entry->modified_s, file->listed.partition_at};
    bool may_match;
    TRY(path_may_match(splits, file, &may_match, err));
    if (may_match && (file->data || entry->size_bytes || format_of_name(entry->name))) {
        splits->file = file;
        splits->split =
            (Split){.location = entry->name,
                    .part = splits->next_file,
                    .version = file->data_version,
                    .details = {arena_copy(splits->arena, &details, sizeof details), sizeof details}};
    }
    splits->next_file++;
    return true;
}

static bool advance(const TableFile *file, Split *split) {
    if (!file->data) {
        split->first += split->count > 0;
        split->count = file_share_count(file->listed.entry.size_bytes);
        return split->first < split->count;
    }
    FilePart part = {split->first, split->count};
    TRY(file->data->format->next_part(file->data, &part));
    split->first = part.first;
    split->count = part.count;
    return true;
}

static bool next_split(SplitSource *source, Split *split, bool *found, Error *err) {
    LakeSplits *splits = (LakeSplits *)source;
    while (!(*found = splits->file && advance(splits->file, &splits->split)) &&
           splits->next_file < splits->table->files.count) {
        splits->file = NULL;
        TRY(start_file(splits, err));
    }
    splits->file = *found ? splits->file : NULL;
    *split = splits->split;
    return true;
}

SplitSource *lake_splits(const Table *table, Arena *arena, UNUSED Error *err) {
    LakeSplits *splits = ARENA_NEW(arena, LakeSplits);
    *splits = (LakeSplits){.source.next = next_split,
                           .table = (const LakeTable *)table,
                           .arena = arena_child(arena),
                           .scratch = arena_child(arena)};
    return &splits->source;
}

bool lake_resolve(const FileTable *base, const Scan *scan, const Split *split, Arena *arena, SplitPlan *plan,
                  Error *err) {
    const LakeTable *table = (const LakeTable *)base;
    SplitDetails details = {0};
    memcpy(&details, split->details.data, MIN(split->details.size, sizeof details));
    if (!plan->path || details.partition_at > strlen(plan->path))
        return fail_with(err, ERR_GENERIC_INTERNAL_ERROR, "A split of a lake table is damaged");
    bool is_listed_here = split->part < table->files.count;
    plan->file = is_listed_here ? table->files.items[split->part].data : NULL;
    plan->format = table->format;
    plan->options = table->options;
    plan->size_bytes = details.size_bytes;
    plan->modified_s = details.modified_s;
    // A local file's version differs from one machine's mount to another's.
    plan->file_version = is_listed_here || storage_is_remote(base->storage, plan->path) ? details.version : 0;
    plan->data_version = plan->file ? 0 : split->version;
    if (split->version) {
        plan->part = (FilePart){split->first, split->count};
    } else {
        plan->share = (uint32_t)split->first;
        plan->share_count = (uint32_t)split->count;
    }
    ListedFile file = {
        {.name = plan->path, .size_bytes = details.size_bytes, .modified_s = details.modified_s},
        (uint32_t)details.partition_at};
    for (uint32_t i = 0; i < scan->column_count; i++)
        TRY(lake_column_origin(table, &file, scan->columns[i], arena, &plan->columns[i], err));
    return true;
}

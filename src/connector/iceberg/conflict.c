// connector/iceberg/conflict.c: appends never conflict: the change counts as having come before them. Two
// changes do if they take rows from one file, or both put rows into a partition that this one changes, where
// the later should have seen the earlier's.
#include "connector/iceberg/conflict.h"

// The snapshots after the one that a change read.
typedef struct Meanwhile {
    Map snapshots;       // by id
    bool is_descendant;  // as far as can be told
    bool has_gap;        // some have expired
    bool has_other_rows; // one may have put rows by UPDATE or MERGE
} Meanwhile;

static bool is_operation(const json_t *snapshot, const char *operation) {
    return strcmp(json_text_or(json_object_get(snapshot, "summary"), "operation", ""), operation) == 0;
}

static Meanwhile trace_back(const SnapshotChange *change, const Contents *parent, Arena *arena) {
    Meanwhile out = {.snapshots.arena = arena};
    int64_t read_id = snapshot_id_of(change->read->snapshot), id = snapshot_id_of(parent->snapshot);
    while (id != read_id && id != NO_SNAPSHOT && !out.has_gap) {
        const json_t *snapshot = metadata_snapshot(parent->metadata, id);
        out.has_gap = !snapshot || map_get(&out.snapshots, (uint64_t)id);
        out.has_other_rows |=
            out.has_gap || !(is_operation(snapshot, "append") || is_operation(snapshot, "replace") ||
                             is_operation(snapshot, "delete"));
        if (snapshot)
            map_put(&out.snapshots, (uint64_t)id, snapshot);
        id = json_number_or(snapshot, "parent-snapshot-id", NO_SNAPSHOT);
    }
    out.is_descendant = out.has_gap || id == read_id;
    return out;
}

// Whether the file may hold rows of an UPDATE or MERGE that the change did not see. `optimize` moves such
// rows.
static bool may_have_other_rows(const Meanwhile *meanwhile, const SnapshotChange *change,
                                const ContentFile *file) {
    const json_t *writer = map_get(&meanwhile->snapshots, (uint64_t)file->snapshot_id);
    if (writer)
        return !is_operation(writer, "append");
    // Format version 1 has no sequence numbers.
    return meanwhile->has_gap &&
           (change->read->metadata->format_version == 1 ||
            file->sequence > json_number_or(change->read->snapshot, "sequence-number", 0));
}

static void note_partition(Map *partitions, Map *specs, Text key, int32_t spec_id) {
    texts_put(partitions, key, partitions);
    if (!map_get(specs, (uint64_t)spec_id))
        map_put(specs, (uint64_t)spec_id, specs);
}

// Partitions of different specs are taken to overlap.
static bool shares_partition(const SnapshotChange *change, const Meanwhile *meanwhile, const Contents *parent,
                             Arena *arena) {
    Map partitions = {.arena = arena}, specs = {.arena = arena};
    FOR_EACH (file, change->added)
        if (file.content == CONTENT_DATA)
            note_partition(&partitions, &specs, file.partition_key, file.spec_id);
    FOR_EACH (file, change->changed)
        note_partition(&partitions, &specs, file->partition_key, file->spec->id);
    FOR_EACH (file, contents_all(parent, arena))
        if (file->content == CONTENT_DATA && may_have_other_rows(meanwhile, change, file) &&
            (specs.count > 1 || !map_get(&specs, (uint64_t)file->spec->id) ||
             texts_get(&partitions, file->partition_key)))
            return true;
    return false;
}

const char *find_conflict(const SnapshotChange *change, const Contents *parent, Arena *arena) {
    Meanwhile meanwhile = trace_back(change, parent, arena);
    if (!meanwhile.is_descendant)
        return "another statement has replaced it or rolled it back";
    if (meanwhile.has_other_rows && strcmp(change->operation, "overwrite") == 0 &&
        shares_partition(change, &meanwhile, parent, arena))
        return "another statement has changed rows of the same partition";
    int64_t read_sequence = json_number_or(change->read->snapshot, "sequence-number", 0);
    Map live = {.arena = arena};
    FOR_EACH (file, contents_all(parent, arena))
        texts_put(&live, text_of(file->path), file);
    FOR_EACH (file, change->changed) {
        const ContentFile *now = texts_get(&live, text_of(file->path));
        if (!now)
            return "another statement has removed or rewritten one of the files that it changes";
        FOR_EACH (deletes, contents_deletes_of(parent, now, arena))
            if (deletes->sequence > read_sequence)
                return "another statement has deleted rows from one of the files that it changes";
    }
    return NULL;
}

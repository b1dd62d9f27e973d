// connector/iceberg/snapshot.c: the manifests of a new snapshot, and its summary.
#include "connector/iceberg/snapshot.h"
#include "base/random.h"
#include "connector/iceberg/conflict.h"

#include <inttypes.h>
#include <stdlib.h>

// Once a snapshot would have this many small manifests of one kind, they are written as one.
enum { MERGED_COUNT = 64, SMALL_MANIFEST_BYTES = 1 << 20, MANIFEST_FILES = 20000 };

int64_t snapshot_id_new(void) { return (int64_t)(random_next(&(uint64_t){0}) >> 1 | 1); }

static void keep_summaries(Manifest *manifest, Arena *arena) {
    PartitionSummary *kept = ARENA_ARRAY(arena, PartitionSummary, manifest->partitions.count);
    FOR_EACH (summary, manifest->partitions) {
        for (int side = LOWER; side <= UPPER; side++)
            if (summary.bounds[side].data)
                summary.bounds[side].data = text_to_string(arena, summary.bounds[side]);
        kept[summary_at] = summary;
    }
    manifest->partitions.items = kept;
    manifest->partitions.capacity = 0;
}

// The files are of one kind: one spec, and rows or deletes.
static bool write_manifests(const TableMetadata *metadata, int64_t snapshot_id, ContentFiles files,
                            Arena *arena, Manifests *out, NameList *written, Error *err) {
    for (uint32_t first = 0; first < files.count; first += MANIFEST_FILES) {
        Manifest manifest;
        Arena *scratch = arena_child(arena);
        Text bytes =
            manifest_encode(metadata, files.items[0].spec,
                            (ContentFiles){files.items + first, MIN(files.count - first, MANIFEST_FILES), 0},
                            scratch, &manifest);
        keep_summaries(&manifest, arena);
        manifest.path = metadata_file(
            metadata, string_format(arena, "%s-m0.avro", metadata_new_name(metadata, arena)), arena);
        manifest.snapshot_id = snapshot_id;
        LIST_PUSH(arena, written, manifest.path);
        LIST_PUSH(arena, out, manifest);
        TRY(document_write(metadata->storage, manifest.path, bytes, scratch, err));
        arena_empty(scratch);
    }
    return true;
}

// Entries, in a list for each kind.
typedef struct Kinds {
    Map by_kind;
    LIST(ContentFiles *) lists;
} Kinds;

static uint64_t kind_key(int64_t spec_id, bool has_deletes) { return (uint64_t)spec_id << 1 | has_deletes; }

static void kinds_add(Kinds *kinds, ContentFile file) {
    Arena *arena = kinds->by_kind.arena;
    uint64_t key = kind_key(file.spec->id, file.content != CONTENT_DATA);
    ContentFiles *list = map_get(&kinds->by_kind, key);
    if (!list) {
        map_put(&kinds->by_kind, key, list = ARENA_NEW(arena, ContentFiles));
        LIST_PUSH(arena, &kinds->lists, list);
    }
    LIST_PUSH(arena, list, file);
}

bool snapshot_add_files(SnapshotChange *change, const TableMetadata *metadata, ContentFiles files,
                        Arena *arena, NameList *written, Error *err) {
    Kinds kinds = {.by_kind.arena = arena_child(arena)};
    FOR_EACH (file, files) {
        Text key = {text_to_string(arena, file.partition_key), file.partition_key.size};
        LIST_PUSH(arena, &change->added,
                  (AddedFile){file.content, file.spec->id, key, file.row_count, file.size_bytes});
        file.status = STATUS_ADDED;
        file.snapshot_id = change->id;
        file.sequence = file.file_sequence = -1;
        kinds_add(&kinds, file);
    }
    FOR_EACH (list, kinds.lists)
        TRY(write_manifests(metadata, change->id, *list, arena, &change->of_added, written, err));
    arena_empty(kinds.by_kind.arena);
    return true;
}

// The paths of the data files that go, and of the files of deletes that applied only to them.
static Map find_removed(const SnapshotChange *change, const Contents *parent, Arena *arena) {
    Map removed = {.arena = arena}, needed = {.arena = arena};
    FOR_EACH (file, change->removed)
        texts_put(&removed, text_of(file->path), file);
    FileRefs all = removed.count ? contents_all(parent, arena) : (FileRefs){0};
    Arena *scratch = arena_child(arena);
    FOR_EACH (file, all) {
        arena_reset(scratch);
        if (file->content == CONTENT_DATA && !texts_get(&removed, text_of(file->path)))
            FOR_EACH (deletes, contents_deletes_of(parent, file, scratch))
                texts_put(&needed, text_of(deletes->path), deletes);
    }
    FOR_EACH (file, all)
        if (file->content != CONTENT_DATA && !texts_get(&needed, text_of(file->path)))
            texts_put(&removed, text_of(file->path), file);
    return removed;
}

// The manifests that are written anew though they lose no file: small ones, and those whose counts are
// unknown.
static bool *choose_merged(Manifests manifests, Arena *arena) {
    bool *is_merged = ARENA_ARRAY(arena, bool, manifests.count + 1);
    Map counts = {.arena = arena};
    for (int pass = 0; pass < 2; pass++)
        FOR_EACH (manifest, manifests) {
            uint64_t key = kind_key(manifest.spec_id, manifest.has_deletes);
            uint32_t *count = map_get(&counts, key);
            if (!count)
                map_put(&counts, key, count = ARENA_NEW(arena, uint32_t));
            bool is_small = manifest.size_bytes < SMALL_MANIFEST_BYTES &&
                            manifest.file_counts[STATUS_EXISTING] < MANIFEST_FILES;
            *count += is_small && !pass;
            is_merged[manifest_at] = is_small && *count >= MERGED_COUNT;
            for (int status = 0; status <= STATUS_DELETED; status++)
                is_merged[manifest_at] |= manifest.file_counts[status] < 0 || manifest.row_counts[status] < 0;
        }
    return is_merged;
}

enum { DATA_FILES, RECORDS, FILES_SIZE, DELETE_FILES, POSITION_DELETES, EQUALITY_DELETES, TALLIES };

static void tally(int64_t *counts, const ContentFile *file) {
    counts[file->content == CONTENT_DATA ? DATA_FILES : DELETE_FILES]++;
    counts[file->content == CONTENT_DATA               ? RECORDS
           : file->content == CONTENT_POSITION_DELETES ? POSITION_DELETES
                                                       : EQUALITY_DELETES] += file->row_count;
    counts[FILES_SIZE] += file->size_bytes;
}

static void set_count(json_t *summary, const char *prefix, const char *name, int64_t count, Arena *arena) {
    json_object_set_new(summary, string_format(arena, "%s-%s", prefix, name),
                        json_sprintf("%" PRId64, count));
}

static json_t *summarise(const SnapshotChange *change, const json_t *parent, const int64_t *removed,
                         Arena *arena) {
    static const char *const names[] = {"data-files",   "records",          "files-size",
                                        "delete-files", "position-deletes", "equality-deletes"};
    json_t *summary = json_pack("{ss}", "operation", change->operation);
    int64_t added[TALLIES] = {0};
    FOR_EACH (file, change->added)
        tally(added, &(ContentFile){.content = file.content,
                                    .row_count = file.row_count,
                                    .size_bytes = file.size_bytes});
    for (int i = 0; i < TALLIES; i++) {
        const char *before = parent ? json_text_or(json_object_get(parent, "summary"),
                                                   string_format(arena, "total-%s", names[i]), NULL)
                                    : "0";
        if (added[i])
            set_count(summary, "added", names[i], added[i], arena);
        if (removed[i])
            set_count(summary, i < FILES_SIZE ? "deleted" : "removed", names[i], removed[i], arena);
        if (before)
            set_count(summary, "total", names[i], strtoll(before, NULL, 10) + added[i] - removed[i], arena);
    }
    return summary;
}

// Keeps the parent's manifests that stay as they are, and gathers the entries of the others.
static bool carry_over(const SnapshotChange *change, Contents *parent, Arena *arena, Manifests *kept,
                       Kinds *rewritten, int64_t *removed_counts, Error *err) {
    TRY(contents_list(parent, err));
    bool *is_merged = choose_merged(parent->manifests, arena);
    if (change->removed.count || memchr(is_merged, true, parent->manifests.count))
        TRY(contents_load(parent, change->removed.count ? NULL : is_merged, err));
    Map removed = find_removed(change, parent, arena);
    FOR_EACH (manifest, parent->manifests) {
        bool is_rewritten = is_merged[manifest_at];
        for (uint32_t i = 0; removed.count && i < parent->files[manifest_at].count; i++)
            is_rewritten |= texts_get(&removed, text_of(parent->files[manifest_at].items[i].path)) != NULL;
        if (!is_rewritten) {
            if (manifest.file_counts[STATUS_ADDED] || manifest.file_counts[STATUS_EXISTING])
                LIST_PUSH(arena, kept, manifest);
            continue;
        }
        FOR_EACH (file, parent->files[manifest_at]) {
            file.status = texts_get(&removed, text_of(file.path)) ? STATUS_DELETED : STATUS_EXISTING;
            if (file.status == STATUS_DELETED) {
                file.snapshot_id = change->id;
                tally(removed_counts, &file);
            }
            kinds_add(rewritten, file);
        }
    }
    return true;
}

bool snapshot_apply(const SnapshotChange *change, const TableMetadata *metadata, Revision *revision,
                    const char **conflict, Error *err) {
    Arena *arena = revision->arena;
    const json_t *current = change->has_no_parent ? NULL : metadata_current_snapshot(revision->base);
    bool is_unchanged =
        change->read && current && snapshot_id_of(current) == snapshot_id_of(change->read->snapshot);
    if (!change->has_no_parent && !is_unchanged)
        metadata = revision->base; // it may have new specs
    Contents *parent = is_unchanged ? change->read : contents_new(metadata, current, arena);
    *conflict = NULL;
    if (change->read && !is_unchanged) {
        TRY(contents_load(parent, NULL, err));
        if ((*conflict = find_conflict(change, parent, arena)))
            return true;
    }
    Manifests kept = {0}, manifests = {0};
    Kinds rewritten = {.by_kind.arena = arena};
    int64_t removed[TALLIES] = {0};
    TRY(carry_over(change, parent, arena, &kept, &rewritten, removed, err));
    FOR_EACH (list, rewritten.lists)
        TRY(write_manifests(metadata, change->id, *list, arena, &manifests, &revision->written, err));
    FOR_EACH (manifest, change->of_added)
        LIST_PUSH(arena, &manifests, manifest);
    int64_t sequence =
        metadata->format_version > 1 ? json_number_or(revision->json, "last-sequence-number", 0) + 1 : 0;
    FOR_EACH (manifest, manifests) { // the oldest rows come first
        manifest.sequence = sequence;
        manifest.min_sequence = manifest.min_sequence < 0 ? sequence : manifest.min_sequence;
        LIST_PUSH(arena, &kept, manifest);
    }
    const char *path = metadata_file(
        metadata,
        string_format(arena, "snap-%" PRId64 "-1-%s.avro", change->id, metadata_new_name(metadata, arena)),
        arena);
    json_t *snapshot = json_kept(
        arena, json_pack("{so* sI sO* sI so ss sO}", "sequence-number",
                         sequence ? json_integer(sequence) : NULL, "snapshot-id", (json_int_t)change->id,
                         "parent-snapshot-id", json_object_get(current, "snapshot-id"), "timestamp-ms",
                         (json_int_t)revision_time_ms(revision), "summary",
                         summarise(change, current, removed, arena), "manifest-list", path, "schema-id",
                         json_object_get(revision->json, "current-schema-id")));
    revision_add_snapshot(revision, snapshot);
    LIST_PUSH(arena, &revision->written, path);
    return document_write(metadata->storage, path, manifest_list_encode(metadata, snapshot, kept, arena),
                          arena, err);
}

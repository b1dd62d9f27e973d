// connector/iceberg/maintenance.c: optimize, expire_snapshots, remove_orphan_files, and what DROP TABLE
// removes.
#include "connector/iceberg/maintenance.h"
#include "base/cpu.h"
#include "connector/iceberg/write.h"
#include "protocol/units.h"
#include "storage/locations.h"

#include <fnmatch.h>

// A younger file may belong to a write that is still running.
enum { LEAST_ORPHAN_AGE_MS = 24 * 3600 * 1000 };
// Partitions of this size, on average, still have large files if every node writes its own.
enum { SPREAD_PARTITION_BYTES = 512 << 20 };

typedef struct Removal {
    const Storage *storage;
    NameList paths;
} Removal;

static bool remove_one(void *context, uint32_t index, UNUSED Error *err) {
    const Removal *removal = context;
    document_discard(removal->storage, removal->paths.items[index]);
    return true;
}

static void discard_all(const Storage *storage, NameList paths) {
    Error never;
    UNUSED bool ok = !paths.count || storage_for_each(storage, paths.items[0], paths.count, remove_one,
                                                      &(Removal){storage, paths}, &never);
}

// Another table may share the files of one that has turned this off.
static bool may_discard(const TableMetadata *metadata) {
    return strcasecmp(metadata_property(metadata, "gc.enabled", ""), "false") != 0;
}

void discard_owned(const TableMetadata *metadata, NameList paths, Arena *arena) {
    const char *home = location_canonical(arena, metadata->location);
    NameList owned = {0};
    FOR_EACH (path, paths) {
        const char *below = path_below(location_canonical(arena, path), home);
        if (below && *below && !strstr(below, "/../"))
            LIST_PUSH(arena, &owned, string_format(arena, "%s%s", metadata->location, below));
    }
    discard_all(metadata->storage, owned);
    if (storage_is_remote(metadata->storage, metadata->location))
        return;
    Map tried = {.arena = arena};
    FOR_EACH (path, owned) {
        path = path_folder(arena, path);
        if (texts_get(&tried, text_of(path)))
            continue;
        texts_put(&tried, text_of(path), path);
        for (; strlen(path) > strlen(metadata->location); path = path_folder(arena, path))
            document_discard(metadata->storage, path);
    }
}

// By their paths; none if the folder is missing.
static Entries entries_of(const Storage *storage, const char *folder, Arena *arena) {
    Entries entries = {0};
    Error missing;
    if (!storage->list(storage, folder, arena, &entries, &missing))
        return (Entries){0};
    for (uint32_t i = 0; i < entries.count; i++)
        entries.items[i].name = path_join(arena, folder, entries.items[i].name);
    return entries;
}

void discard_folder(const Storage *storage, const char *folder, Arena *arena) {
    NameList paths = {0};
    FOR_EACH (entry, entries_of(storage, folder, arena))
        LIST_PUSH(arena, &paths, entry.name);
    discard_all(storage, paths);
    if (!storage_is_remote(storage, folder))
        document_discard(storage, folder);
}

void discard_empty_folders(const TableMetadata *metadata, bool with_location, Arena *arena) {
    if (storage_is_remote(metadata->storage, metadata->location))
        return;
    document_discard(metadata->storage, path_join(arena, metadata->location, "data"));
    document_discard(metadata->storage, path_join(arena, metadata->location, "metadata"));
    if (with_location)
        document_discard(metadata->storage, metadata->location);
}

// A local file that is not yet whole has a name of the storage's.
static void add_marked(const Storage *storage, const char *folder, const char *mark, int depth, Arena *arena,
                       Entries *out) {
    FOR_EACH (entry, entries_of(storage, folder, arena)) {
        const char *name = path_name(entry.name);
        if (entry.kind == ENTRY_FILE && (strstr(name, mark) || fnmatch(".stretto-*.tmp", name, 0) == 0))
            LIST_PUSH(arena, out, entry);
        else if (entry.kind == ENTRY_FOLDER &&
                 (depth ? depth == 1 && strstr(name, mark)
                        : strcmp(name, "data") == 0 || strcmp(name, "metadata") == 0))
            add_marked(storage, entry.name, mark, depth + 1, arena, out);
    }
}

// The files that Stretto has written for the table, whether or not a commit followed.
static Entries find_marked(const TableMetadata *metadata, Arena *arena) {
    Entries marked = {0};
    add_marked(metadata->storage, metadata->location, metadata_mark(metadata, arena), 0, arena, &marked);
    return marked;
}

// A walk over snapshots that meets each file once.
typedef struct Reach {
    const TableMetadata *metadata;
    Map seen;
    NameList paths;
} Reach;

static bool is_reached(const Reach *reach, const char *path) {
    return texts_get(&reach->seen, text_of(location_canonical(reach->seen.arena, path)));
}

static bool reach_file(Reach *reach, const char *path) {
    TRY(path && !is_reached(reach, path));
    Arena *arena = reach->seen.arena;
    path = text_to_string(arena, text_of(location_canonical(arena, path)));
    texts_put(&reach->seen, text_of(path), path);
    LIST_PUSH(arena, &reach->paths, path);
    return true;
}

static bool reach_manifests(Reach *reach, const json_t *snapshot, Arena *scratch, Error *err) {
    Manifests manifests;
    const TableMetadata *metadata = metadata_at(reach->metadata, snapshot, scratch, err);
    TRY(metadata && manifest_list_read(metadata, snapshot, scratch, &manifests, err));
    scratch = arena_child(scratch);
    FOR_EACH (manifest, manifests) {
        ContentFiles files = {0};
        arena_reset(scratch);
        TRY(!reach_file(reach, manifest.path) || manifest_read(metadata, &manifest, scratch, &files, err));
        FOR_EACH (file, files)
            reach_file(reach, file.path);
    }
    return true;
}

static bool reach_snapshot(Reach *reach, const json_t *snapshot, Error *err) {
    static const char *const lists[] = {"statistics", "partition-statistics"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        reach_file(reach, json_text_or(json_find(json_object_get(reach->metadata->json, lists[i]),
                                                 "snapshot-id", snapshot_id_of(snapshot)),
                                       "statistics-path", NULL));
    reach_file(reach, json_text_or(snapshot, "manifest-list", NULL));
    Arena *scratch = arena_create(arena_budget(reach->seen.arena));
    bool ok = reach_manifests(reach, snapshot, scratch, err);
    arena_destroy(scratch);
    return ok;
}

// It goes on past what it cannot read, and fails at the end.
static bool reach_all(Reach *reach, Error *err) {
    const TableMetadata *metadata = reach->metadata;
    bool ok = true;
    JSON_EACH (snapshot, json_object_get(metadata->json, "snapshots"))
        ok &= reach_snapshot(reach, snapshot, err);
    JSON_EACH (entry, json_object_get(metadata->json, "metadata-log"))
        reach_file(reach, json_text_or(entry, "metadata-file", NULL));
    reach_file(reach, metadata->moved_to
                          ? metadata_file(metadata, path_name(metadata->path), reach->seen.arena)
                          : metadata->path);
    return ok;
}

void discard_table(const TableMetadata *metadata, Arena *arena) {
    if (!may_discard(metadata))
        return;
    Reach reach = {metadata, {.arena = arena}, {0}};
    Error ignored;
    reach_all(&reach, &ignored);
    FOR_EACH (entry, find_marked(metadata, arena))
        reach_file(&reach, entry.name);
    discard_owned(metadata, reach.paths, arena);
    discard_empty_folders(metadata, true, arena);
}

// A procedure that writes no rows.
typedef struct Cleanup {
    TableWrite write;
    const IcebergConnector *connector;
    const TableMetadata *metadata;
    Arena *arena;
    int64_t before_ms;
    NameList unneeded;
} Cleanup;

// The snapshots that have a name, and as many of a branch's ancestors as it asks for.
static Map find_pinned(const TableMetadata *metadata, Arena *arena) {
    Map pinned = {.arena = arena};
    map_put(&pinned, (uint64_t)snapshot_id_of(metadata_current_snapshot(metadata)), metadata);
    const char *name;
    json_t *ref;
    json_object_foreach (json_object_get(metadata->json, "refs"), name, ref) {
        int64_t left = json_number_or(ref, "min-snapshots-to-keep",
                                      metadata_number(metadata, "history.expire.min-snapshots-to-keep", 1));
        left = MIN(MAX(left, 1), (int64_t)json_array_size(json_object_get(metadata->json, "snapshots")));
        for (const json_t *snapshot = metadata_snapshot(metadata, snapshot_id_of(ref)); snapshot && left--;
             snapshot =
                 metadata_snapshot(metadata, json_number_or(snapshot, "parent-snapshot-id", NO_SNAPSHOT)))
            map_put(&pinned, (uint64_t)snapshot_id_of(snapshot), snapshot);
    }
    return pinned;
}

static bool expire(void *context, Revision *revision, Error *err) {
    Cleanup *cleanup = context;
    const TableMetadata *base = revision->base;
    Map pinned = find_pinned(base, revision->arena);
    json_t *ids = json_kept(revision->arena, json_array());
    Reach reach = {base, {.arena = cleanup->arena}, {0}};
    for (int is_second_pass = 0; is_second_pass < 2; is_second_pass++) {
        reach.paths.count = 0; // so that only what the kept snapshots do not reach is left
        JSON_EACH (snapshot, json_object_get(base->json, "snapshots")) {
            bool expires = json_number_or(snapshot, "timestamp-ms", INT64_MAX) <= cleanup->before_ms &&
                           !map_get(&pinned, (uint64_t)snapshot_id_of(snapshot));
            TRY(expires != is_second_pass || reach_snapshot(&reach, snapshot, err));
            if (expires && is_second_pass)
                json_array_append(ids, json_object_get(snapshot, "snapshot-id"));
        }
    }
    cleanup->unneeded = reach.paths;
    revision_remove_snapshots(revision, ids);
    return true;
}

static bool expire_snapshots(TableWrite *write, Error *err) {
    Cleanup *cleanup = (Cleanup *)write;
    Commit commit = {.connector = cleanup->connector,
                     .name = write->name,
                     .seen = cleanup->metadata,
                     .revise = expire,
                     .context = cleanup};
    TRY(iceberg_commit(&commit, arena_budget(cleanup->arena), err) == COMMIT_DONE);
    discard_owned(cleanup->metadata, cleanup->unneeded, cleanup->arena);
    return true;
}

static bool remove_orphan_files(TableWrite *write, Error *err) {
    Cleanup *cleanup = (Cleanup *)write;
    Reach reach = {cleanup->metadata, {.arena = cleanup->arena}, {0}};
    TRY(reach_all(&reach, err));
    FOR_EACH (entry, find_marked(cleanup->metadata, cleanup->arena))
        if (entry.modified_s && entry.modified_s < cleanup->before_ms / 1000 &&
            !is_reached(&reach, entry.name))
            LIST_PUSH(cleanup->arena, &cleanup->unneeded, entry.name);
    discard_owned(cleanup->metadata, cleanup->unneeded, cleanup->arena);
    return true;
}

// A procedure has one argument, which is a quantity in text.
static bool quantity_argument(Options arguments, const char *name, const char *text,
                              bool (*parse)(const char *, int64_t *), Arena *arena, int64_t *out,
                              Error *err) {
    TRY(options_check(arguments, (const char *[]){name, NULL}, "Table procedure property",
                      ERR_INVALID_PROCEDURE_ARGUMENT, err));
    TRY(option_string(arguments, name, arena, &text, ERR_INVALID_PROCEDURE_ARGUMENT, err));
    return parse(text, out) ||
           fail_with(err, ERR_INVALID_PROCEDURE_ARGUMENT, "Unable to set '%s' to '%s'", name, text);
}

static TableWrite *begin_optimize(const IcebergConnector *connector, const IcebergTable *table,
                                  Options arguments, const Scan *filter, Arena *arena, Error *err) {
    int64_t most_bytes;
    TRY(quantity_argument(arguments, "file_size_threshold", "100MB", data_size_parse, arena, &most_bytes,
                          err));
    IcebergWrite *write = iceberg_write_new(connector, table->metadata, arena, err);
    IcebergTable *source =
        write ? iceberg_table_new(table->metadata, table->contents->snapshot, arena, err) : NULL;
    TRY(source && contents_load(source->contents, NULL, err));
    Map *chosen = arena_copy(arena, &(Map){.arena = arena}, sizeof *chosen);
    SnapshotChange *change = &write->change;
    FOR_EACH (partition, files_by_partition(contents_all(source->contents, arena), arena)) {
        uint32_t before = change->removed.count;
        bool gains = false;
        FOR_EACH (file, *partition) {
            bool has_deletes = contents_deletes_of(source->contents, file, arena).count;
            if ((file->size_bytes > most_bytes && !has_deletes) ||
                !file_may_match(source, filter, file, arena))
                continue;
            gains |= has_deletes || file->spec != table->metadata->spec || change->removed.count > before;
            LIST_PUSH(arena, &change->removed, file);
        }
        change->removed.count = gains ? change->removed.count : before;
    }
    double size_bytes = 0;
    FOR_EACH (file, change->removed) {
        texts_put(chosen, text_of(file->path), file);
        size_bytes += (double)file->size_bytes;
    }
    if (size_bytes <= (double)files_by_partition(change->removed, arena).count * SPREAD_PARTITION_BYTES)
        write->write.source_key = PARTITION_HASH_COLUMN;
    change->operation = "replace";
    change->read = source->contents;
    change->changed = change->removed;
    source->chosen = chosen;
    write->write.source = &source->base.table;
    return &write->write;
}

TableWrite *iceberg_begin_execute(Connector *base, Table *table, const char *procedure, Options arguments,
                                  const Scan *filter, Arena *arena, Error *err) {
    TRY(require_writable(table, err));
    const IcebergConnector *connector = (const IcebergConnector *)base;
    const TableMetadata *metadata = ((const IcebergTable *)table)->metadata;
    if (strcmp(procedure, "optimize") == 0)
        return begin_optimize(connector, (const IcebergTable *)table, arguments, filter, arena, err);
    bool expires = strcmp(procedure, "expire_snapshots") == 0;
    if (!expires && strcmp(procedure, "remove_orphan_files") != 0)
        return fail_null(err, ERR_PROCEDURE_NOT_FOUND, "Table procedure not registered: %s", procedure);
    if (filter)
        return fail_null(err, ERR_NOT_SUPPORTED, "WHERE not supported for procedure %s", procedure);
    if (!may_discard(metadata))
        return fail_null(err, ERR_NOT_SUPPORTED,
                         "The table has gc.enabled=false, so its files may not be removed");
    int64_t age_ns;
    TRY(quantity_argument(arguments, "retention_threshold", "7d", duration_parse, arena, &age_ns, err));
    if (!expires && age_ns / NANOS_PER_MILLI < LEAST_ORPHAN_AGE_MS)
        return fail_null(
            err, ERR_INVALID_PROCEDURE_ARGUMENT,
            "The retention must be at least 1d, since a younger file may belong to a running write");
    Cleanup cleanup = {.write.commit = expires ? expire_snapshots : remove_orphan_files,
                       .connector = connector,
                       .metadata = metadata,
                       .arena = arena,
                       .before_ms = clock_epoch_us() / 1000 - age_ns / NANOS_PER_MILLI};
    return arena_copy(arena, &cleanup, sizeof cleanup);
}

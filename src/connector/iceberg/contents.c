// connector/iceberg/contents.c: loading manifests, and the spec's rules for which deletes apply to a file.
#include "connector/iceberg/contents.h"

typedef struct Keyed {
    Text key;
    const void *value;
} Keyed;

void *texts_get(const Map *map, Text key) {
    uint32_t cursor = 0;
    uint64_t hash = hash_text(key);
    for (const Keyed *entry; (entry = map_next(map, hash, &cursor));)
        if (text_equal(entry->key, key))
            return (void *)entry->value;
    return NULL;
}

void texts_put(Map *map, Text key, const void *value) {
    if (!texts_get(map, key))
        map_put(map, hash_text(key), arena_copy(map->arena, &(Keyed){key, value}, sizeof(Keyed)));
}

FileRefs *texts_files(Map *map, Text key) {
    FileRefs *files = texts_get(map, key);
    if (!files)
        texts_put(map, key, files = ARENA_NEW(map->arena, FileRefs));
    return files;
}

Contents *contents_new(const TableMetadata *metadata, const json_t *snapshot, Arena *arena) {
    Contents *contents = ARENA_NEW(arena, Contents);
    *contents = (Contents){.metadata = metadata,
                           .snapshot = snapshot,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .arena = arena_child(arena)};
    contents->deletes.arena = contents->arena;
    return contents;
}

bool contents_list(Contents *contents, Error *err) {
    pthread_mutex_lock(&contents->lock);
    if (!contents->is_listed && manifest_list_read(contents->metadata, contents->snapshot, contents->arena,
                                                   &contents->manifests, err)) {
        contents->files = ARENA_ARRAY(contents->arena, ContentFiles, contents->manifests.count);
        contents->is_loaded = ARENA_ARRAY(contents->arena, bool, contents->manifests.count);
        contents->is_listed = true;
    }
    bool ok = contents->is_listed;
    pthread_mutex_unlock(&contents->lock);
    return ok;
}

typedef struct Load {
    Contents *contents;
    uint32_t manifest;
    Arena *arena;
} Load;

static bool load_manifest(void *loads, uint32_t index, Error *err) {
    const Load *load = (const Load *)loads + index;
    Contents *contents = load->contents;
    ContentFiles files = {0};
    TRY(manifest_read(contents->metadata, &contents->manifests.items[load->manifest], load->arena, &files,
                      err));
    contents->files[load->manifest] = files;
    return contents->is_loaded[load->manifest] = true;
}

static Text scope_of(const ContentFile *deletes) {
    return deletes->names_one_file ? deleted_path_bounds(deletes)[LOWER]
           : deletes->content == CONTENT_EQUALITY_DELETES && !deletes->spec->is_partitioned
               ? text_of("")
               : deletes->partition_key;
}

static bool load(Contents *contents, const bool *wanted, Error *err) {
    LIST(Load) loads = {0};
    bool is_remote = storage_is_remote(contents->metadata->storage, contents->metadata->location);
    FOR_EACH (manifest, contents->manifests)
        if (!contents->is_loaded[manifest_at] && (!wanted || wanted[manifest_at] || manifest.has_deletes))
            LIST_PUSH(
                contents->arena, &loads,
                (Load){contents, manifest_at, is_remote ? arena_child(contents->arena) : contents->arena});
    TRY(storage_for_each(contents->metadata->storage, contents->metadata->location, loads.count,
                         load_manifest, loads.items, err));
    FOR_EACH (manifest, contents->manifests)
        for (uint32_t i = 0;
             !contents->is_indexed && manifest.has_deletes && i < contents->files[manifest_at].count; i++) {
            const ContentFile *deletes = &contents->files[manifest_at].items[i];
            FileRefs *scope = texts_files(&contents->deletes, scope_of(deletes));
            LIST_PUSH(contents->arena, scope, deletes);
        }
    return contents->is_indexed = true;
}

bool contents_load(Contents *contents, const bool *wanted, Error *err) {
    TRY(contents_list(contents, err));
    pthread_mutex_lock(&contents->lock);
    bool ok = load(contents, wanted, err);
    pthread_mutex_unlock(&contents->lock);
    return ok;
}

bool deletes_may_name(const ContentFile *deletes, const char *path) {
    const Text *paths = deleted_path_bounds(deletes);
    return !paths ||
           (text_compare(text_of(path), paths[LOWER]) >= 0 && text_compare(text_of(path), paths[UPPER]) <= 0);
}

static bool applies(const ContentFile *deletes, const ContentFile *file) {
    if (deletes->content == CONTENT_EQUALITY_DELETES)
        return deletes->sequence > file->sequence;
    return deletes->sequence >= file->sequence && deletes_may_name(deletes, file->path);
}

FileRefs contents_deletes_of(const Contents *contents, const ContentFile *file, Arena *arena) {
    FileRefs found = {0};
    const Text scopes[] = {text_of(""), file->partition_key, text_of(file->path)};
    for (size_t i = 0; contents->deletes.count && i < COUNT_OF(scopes); i++) {
        const FileRefs *candidates = texts_get(&contents->deletes, scopes[i]);
        for (uint32_t at = 0; candidates && at < candidates->count; at++)
            if (applies(candidates->items[at], file))
                LIST_PUSH(arena, &found, candidates->items[at]);
    }
    return found;
}

FileRefs contents_all(const Contents *contents, Arena *arena) {
    FileRefs all = {0};
    for (const ContentFiles *files = contents->files; files < contents->files + contents->manifests.count;
         files++)
        for (uint32_t i = 0; i < files->count; i++)
            LIST_PUSH(arena, &all, &files->items[i]);
    return all;
}

FileGroups files_by_partition(FileRefs files, Arena *arena) {
    Map by_key = {.arena = arena};
    FileGroups groups = {0};
    FOR_EACH (file, files) {
        if (file->content != CONTENT_DATA)
            continue;
        FileRefs *group = texts_files(&by_key, file->partition_key);
        if (!group->count)
            LIST_PUSH(arena, &groups, group);
        LIST_PUSH(arena, group, file);
    }
    return groups;
}

// connector/iceberg/found.c: which metadata file is current, when no catalog says.
// Writers name theirs `v7.metadata.json`, by an atomic rename, or `00007-UUID.metadata.json`, which is
// current only once a catalog has accepted it.
#include "connector/iceberg/table.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct Version {
    const char *name;
    int64_t number; // negative if the name has none
} Version;
typedef LIST(Version) Versions;

typedef struct Folder {
    const Storage *storage;
    const char *path; // of the metadata
    Arena *arena;
    Versions versions;
} Folder;

static int64_t number_of(const char *name) {
    char *end;
    bool is_renamed = *name == 'v';
    long long number = strtoll(name + is_renamed, &end, 10);
    return isdigit((unsigned char)name[is_renamed]) && *end == (is_renamed ? '.' : '-') ? number : -1;
}

static const TableMetadata *read_version(const Folder *folder, const Version *version, Error *err) {
    return metadata_read(folder->storage, path_join(folder->arena, folder->path, version->name), true,
                         folder->arena, err);
}

static void *fail_ambiguous(const Folder *folder, const Version *a, const Version *b, Error *err) {
    return fail_null(err, ERR_ICEBERG_INVALID_METADATA,
                     "The current version of the Iceberg table '%s' is ambiguous: it could be '%s' or '%s'. "
                     "Read it through its catalog",
                     path_folder(folder->arena, folder->path), a->name, b->name);
}

// A file that the latest does not list as an ancestor, but that shares a number with one, is a commit that
// failed or another table that had this folder.
static bool check_rivals(const Folder *folder, const Version *latest, const TableMetadata *metadata,
                         Error *err) {
    Map ancestors = {.arena = folder->arena}, numbers = {.arena = folder->arena};
    JSON_EACH (entry, json_object_get(metadata->json, "metadata-log"))
        texts_put(&ancestors, text_of(path_name(json_text_or(entry, "metadata-file", ""))), entry);
    for (const Version *version = folder->versions.items;
         version < folder->versions.items + folder->versions.count; version++) {
        const Version *pair[] = {version, map_get(&numbers, (uint64_t)version->number)};
        map_put(&numbers, (uint64_t)version->number, version);
        for (int i = 0; i < 2 && pair[1]; i++) {
            if (texts_get(&ancestors, text_of(pair[i]->name)))
                continue;
            const TableMetadata *rival = read_version(folder, pair[i], err);
            TRY(rival);
            if (strcmp(rival->uuid, metadata->uuid) != 0 ||
                json_number_or(rival->json, "last-updated-ms", 0) >
                    json_number_or(metadata->json, "last-updated-ms", 0))
                return fail_ambiguous(folder, latest, pair[i], err);
        }
    }
    return true;
}

static const TableMetadata *read_latest(const Folder *folder, Error *err) {
    const Version *first = folder->versions.items, *end = first + folder->versions.count, *latest = first;
    for (const Version *version = first; version < end; version++)
        latest = version->number > latest->number ? version : latest;
    for (const Version *version = first; version < end; version++)
        if (version != latest && (version->number < 0 || version->number == latest->number ||
                                  (*version->name == 'v') != (*latest->name == 'v')))
            return fail_ambiguous(folder, latest, version, err);
    const TableMetadata *metadata = read_version(folder, latest, err);
    return metadata && check_rivals(folder, latest, metadata, err) ? metadata : NULL;
}

// A hint that is a number may lag, so the names overrule it. One that names a file settles the matter.
static bool follow_hint(Folder *folder, const char *name, Error *err) {
    Text hint;
    File *file = folder->storage->open(folder->storage, path_join(folder->arena, folder->path, name),
                                       folder->arena, err);
    TRY(file && document_read(file, folder->arena, &hint, err));
    char *text = text_to_string(folder->arena, hint);
    text[strcspn(text, " \r\n")] = '\0';
    const char *whole = string_format(folder->arena, "%s.metadata.json", text);
    FOR_EACH (version, folder->versions)
        if (strcmp(version.name, text) == 0 || strcmp(version.name, whole) == 0) {
            folder->versions = (Versions){&folder->versions.items[version_at], 1, 0};
            break;
        }
    return true;
}

Table *iceberg_open_folder(const Storage *storage, const char *path, Arena *arena, Error *err) {
    Folder folder = {storage, path_join(arena, path, "metadata"), arena, {0}};
    Entries entries;
    TRY(storage->list(storage, folder.path, arena, &entries, err));
    FOR_EACH (entry, entries) {
        const char *suffix = strstr(entry.name, ".metadata.json");
        if (suffix && !name_is_hidden(entry.name) &&
            (strcmp(suffix, ".metadata.json") == 0 || strcmp(suffix, ".metadata.json.gz") == 0))
            LIST_PUSH(arena, &folder.versions, (Version){entry.name, number_of(entry.name)});
    }
    TRY(folder.versions.count || fail_metadata(err, "'%s' has no Iceberg metadata file", folder.path));
    FOR_EACH (entry, entries)
        TRY(strcmp(entry.name, "version-hint.text") != 0 || follow_hint(&folder, entry.name, err));
    const TableMetadata *metadata = read_latest(&folder, err);
    IcebergTable *table =
        metadata ? iceberg_table_new(metadata, metadata_current_snapshot(metadata), arena, err) : NULL;
    TRY(table);
    table->is_found = true;
    return &table->base.table;
}

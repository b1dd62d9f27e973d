// connector/iceberg/moved.c: Iceberg's files name each other by whole locations. This storage lets a table
// whose folder was moved, copied or mounted elsewhere be used where it now is, and never where it was.
#include "connector/iceberg/documents.h"
#include "storage/locations.h"

typedef struct MovedStorage {
    Storage storage;
    const Storage *base;
    const char *from, *to;
} MovedStorage;

static const Storage *base_of(const Storage *storage) { return ((const MovedStorage *)storage)->base; }

static const char *move(const Storage *storage, const char *path, Arena *arena) {
    const MovedStorage *moved = (const MovedStorage *)storage;
    const char *rest = path_below(location_canonical(arena, path), moved->from);
    return !rest ? path : *rest ? path_join(arena, moved->to, rest + 1) : moved->to;
}

static bool examine(const Storage *storage, const char *path, Entry *out, Error *err) {
    Arena *scratch = arena_create(NULL);
    bool ok = base_of(storage)->examine(base_of(storage), move(storage, path, scratch), out, err);
    out->name = path;
    arena_destroy(scratch);
    return ok;
}

static bool list(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err) {
    return base_of(storage)->list(base_of(storage), move(storage, folder, arena), arena, out, err);
}

static File *open_file(const Storage *storage, const char *path, Arena *arena, Error *err) {
    return base_of(storage)->open(base_of(storage), move(storage, path, arena), arena, err);
}

static File *open_known(const Storage *storage, const Entry *known, Arena *arena, Error *err) {
    Entry moved = *known;
    moved.name = move(storage, known->name, arena);
    return storage_open_known(base_of(storage), &moved, arena, err);
}

static OutputFile *create(const Storage *storage, const char *path, CreateMode mode, Arena *arena,
                          Error *err) {
    return base_of(storage)->create(base_of(storage), move(storage, path, arena), mode, arena, err);
}

static bool remove_file(const Storage *storage, const char *path, Error *err) {
    Arena *scratch = arena_create(NULL);
    bool ok = base_of(storage)->remove(base_of(storage), move(storage, path, scratch), err);
    arena_destroy(scratch);
    return ok;
}

static bool is_remote(const Storage *storage, const char *path) {
    Arena *scratch = arena_create(NULL);
    bool remote = storage_is_remote(base_of(storage), move(storage, path, scratch));
    arena_destroy(scratch);
    return remote;
}

const Storage *storage_moved(const Storage *base, const char *from, const char *to, Arena *arena) {
    MovedStorage *moved = ARENA_NEW(arena, MovedStorage);
    *moved = (MovedStorage){.storage = {.examine = examine,
                                        .list = list,
                                        .open = open_file,
                                        .create = create,
                                        .remove = remove_file,
                                        .is_remote = is_remote,
                                        .open_known = open_known},
                            .base = base,
                            .from = location_canonical(arena, from),
                            .to = to};
    return &moved->storage;
}

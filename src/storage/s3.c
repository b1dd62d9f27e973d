// storage/s3.c: S3.
#include "storage/remote.h"

static bool examine(UNUSED const Storage *storage, const char *path, UNUSED Entry *out, Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED, "Remote locations are not supported: %s", path);
}
static bool list(const Storage *storage, const char *path, UNUSED Arena *arena, UNUSED Entries *out,
                 Error *err) {
    return examine(storage, path, NULL, err);
}
static File *open_file(const Storage *storage, const char *path, UNUSED Arena *arena, Error *err) {
    examine(storage, path, NULL, err);
    return NULL;
}
static OutputFile *create(const Storage *storage, const char *path, UNUSED CreateMode mode,
                          UNUSED Arena *arena, Error *err) {
    examine(storage, path, NULL, err);
    return NULL;
}
static bool remove_path(const Storage *storage, const char *path, Error *err) {
    return examine(storage, path, NULL, err);
}

Storage *web_storage(Arena *arena, UNUSED const NameList *roots) {
    Storage *storage = ARENA_NEW(arena, Storage);
    *storage = (Storage){examine, list, open_file, create, remove_path, NULL, NULL, list};
    return storage;
}
Storage *s3_storage(Arena *arena, UNUSED Properties properties, UNUSED Error *err) {
    return web_storage(arena, NULL);
}
bool storage_takes_property(UNUSED const char *name) { return false; }

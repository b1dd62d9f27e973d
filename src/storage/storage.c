// storage/storage.c: what callers can ask of any storage, beyond its own operations.
#include "storage/storage.h"

#include "net/background.h"

enum { REMOTE_WIDTH = 48 };

bool output_report_taken(const OutputFile *file, bool is_taken, bool *was_taken, Error *err) {
    if (was_taken)
        *was_taken = is_taken;
    return was_taken || !is_taken || fail_with(err, ERR_ALREADY_EXISTS, "'%s' already exists", file->path);
}

bool storage_is_remote(const Storage *storage, const char *path) {
    return storage->is_remote && storage->is_remote(storage, path);
}

File *storage_open_known(const Storage *storage, const Entry *known, Arena *arena, Error *err) {
    return storage->open_known ? storage->open_known(storage, known, arena, err)
                               : storage->open(storage, known->name, arena, err);
}

bool storage_for_each(const Storage *storage, const char *path, uint32_t count,
                      bool (*work)(void *context, uint32_t index, Error *err), void *context, Error *err) {
    return background_for_each(count, count > 1 && storage_is_remote(storage, path) ? REMOTE_WIDTH : 1, work,
                               context, err);
}

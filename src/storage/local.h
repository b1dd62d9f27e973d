// storage/local.h: what the local disk's reading and writing share. Private to storage/.
#pragma once
#include "storage/storage.h"

typedef struct LocalStorage {
    Storage storage;
    const char *root;         // resolved, and "" for "/"; NULL when not confined
    const char *spelled_root; // as it was given
    int root_descriptor;
} LocalStorage;

// As open(2), within the root.
int local_open_path(const LocalStorage *local, const char *path, int flags);
void close_keeping_errno(int descriptor);
MUST_USE bool local_read_all(int descriptor, const char *path, uint64_t offset, size_t size_bytes, void *out,
                             Error *err);
MUST_USE bool local_write_all(int descriptor, const void *data, size_t size_bytes); // sets errno
// Fails with what errno says.
bool local_fail(const char *verb, const char *path, Error *err);

OutputFile *local_create(const Storage *storage, const char *path, CreateMode mode, Arena *arena, Error *err);
bool local_remove(const Storage *storage, const char *path, Error *err);
bool local_swap_folder(const Storage *storage, const char *folder, const char *name, CreateMode mode,
                       bool *was_taken, Error *err);

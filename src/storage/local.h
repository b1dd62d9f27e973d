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
// Fails with what errno says.
bool local_fail(const char *verb, const char *path, Error *err);

OutputFile *local_create(const Storage *storage, const char *path, CreateMode mode, Arena *arena, Error *err);
bool local_remove(const Storage *storage, const char *path, Error *err);

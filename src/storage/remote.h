// storage/remote.h: the storages behind the network. Private to storage/.
#pragma once
#include "net/web.h"
#include "storage/locations.h"

#include <pthread.h>

// Takes paths that start with s3://, s3a:// or s3n://.
MUST_USE Storage *s3_storage(Arena *arena, Properties properties, Error *err);
// Takes URLs. With `roots`, neither they nor their redirects may lead elsewhere.
Storage *web_storage(Arena *arena, const NameList *roots);

bool fail_outside_roots(const char *location, Error *err);

// storage/remote_file.c: a file that is read with ranged requests, all of which must meet the same version.
typedef struct RemoteFile {
    File file;
    const Storage *storage;
    const char *location, *shown; // the latter for messages
    // Sends the request to the file, and fails unless the status is 2xx or 416.
    bool (*get)(const struct RemoteFile *file, WebRequest *request, Arena *arena, WebReply *out, Error *err);
    struct Downloads *downloads; // NULL if the server is known to honour every range

    Budget *budget;
    pthread_mutex_t lock;    // guards the rest
    uint64_t pinned_version; // zero until it is known
    Block kept;              // the first or last bytes, where formats describe themselves
    uint64_t kept_offset, kept_bytes;
    int download; // a descriptor of the whole file, or -1
} RemoteFile;

// `model` has the fields up to `downloads`. Without `known`, it makes a request.
File *remote_file_open(const RemoteFile *model, const Entry *known, Arena *arena, Error *err);
// Never zero.
uint64_t remote_version(const char *etag);

// storage/downloads.c: the last few files whose servers ignore ranges, kept on disk without names, so that
// each split does not fetch all of its file again.
typedef struct Downloads Downloads;
Downloads *downloads_create(Arena *arena);
// These two return a descriptor that the caller closes, or -1.
int download_begin(Error *err);
int downloads_find(Downloads *downloads, const char *url, uint64_t version);
void downloads_add(Downloads *downloads, const char *url, uint64_t version, int descriptor);

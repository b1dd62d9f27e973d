// storage/storage.h: files and folders behind one interface, whatever holds them.
// A Storage may be used from any thread. Paths have `/` between their parts, and "" is where they start.
#pragma once
#include "base/text.h"

typedef enum EntryKind { ENTRY_MISSING, ENTRY_FILE, ENTRY_FOLDER } EntryKind;

// Links are followed. What is neither file nor folder, or cannot be examined, is a file that fails to open.
typedef struct Entry {
    const char *name;
    EntryKind kind;
    uint64_t identity; // of a folder: the same through every link to it
    // Of a file, as File has them:
    uint64_t size_bytes, version;
    int64_t modified_s;
    bool is_link; // only list() tells
} Entry;
typedef LIST(Entry) Entries;

// An open file, for one thread at a time.
typedef struct File {
    const char *path; // the caller's
    uint64_t size_bytes;
    uint64_t version;   // changes when the file is rewritten or replaced
    int64_t modified_s; // since 1970; unlike `version`, the same through any machine's mount
    // Reads exactly `size_bytes`.
    bool (*read)(struct File *file, uint64_t offset, size_t size_bytes, void *out, Error *err);
    bool is_remote; // read() waits for the network, and several threads may call it at once
    // Stricter than `version`: whatever is done to the file, it never has this stamp again. Zero if storage
    // cannot promise that, and then nothing of the file is remembered for another query.
    uint64_t stamp;
} File;

// A new file, for one thread at a time. Nobody sees it before commit(); if its arena dies first, nothing is
// left.
typedef struct OutputFile {
    const char *path; // the caller's
    uint64_t size_bytes;
    bool (*write)(struct OutputFile *file, const void *data, size_t size_bytes, Error *err);
    // Makes it whole and durable under its name, in one step. Under CREATE_NEW, it sets `*was_taken` instead
    // if a file has that name, even one that another process has just made. With NULL for that, it fails.
    // After another failure the file may be there all the same, so what it refers to must stay.
    bool (*commit)(struct OutputFile *file, bool *was_taken, Error *err);
} OutputFile;

// Ends a commit() as that says.
MUST_USE bool output_report_taken(const OutputFile *file, bool is_taken, bool *was_taken, Error *err);

typedef enum CreateMode { CREATE_NEW, CREATE_OR_REPLACE } CreateMode;

typedef struct Storage {
    bool (*examine)(const struct Storage *storage, const char *path, Entry *out, Error *err);
    // Sorted by name.
    bool (*list)(const struct Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err);
    // The file closes when `arena` dies or is reset.
    File *(*open)(const struct Storage *storage, const char *path, Arena *arena, Error *err);
    // Folders are made as they are needed.
    OutputFile *(*create)(const struct Storage *storage, const char *path, CreateMode mode, Arena *arena,
                          Error *err);
    // A file, or a folder if it is empty. One that is missing or not empty is no error.
    bool (*remove)(const struct Storage *storage, const char *path, Error *err);

    // These may be NULL: callers use the functions below.
    bool (*is_remote)(const struct Storage *storage, const char *path);
    File *(*open_known)(const struct Storage *storage, const Entry *known, Arena *arena, Error *err);
    // Every file at any depth, named from `folder` on, in any order. An empty folder may be among them.
    bool (*list_tree)(const struct Storage *storage, const char *folder, Arena *arena, Entries *out,
                      Error *err);
    // Only where it is not remote. Gives `folder` the `name`, beside it, durably and in one step. If a folder
    // that is not empty has that name, CREATE_NEW sets `*was_taken`, and CREATE_OR_REPLACE exchanges the two.
    bool (*swap_folder)(const struct Storage *storage, const char *folder, const char *name, CreateMode mode,
                        bool *was_taken, Error *err);
} Storage;

// Whether calls for this path wait for the network.
bool storage_is_remote(const Storage *storage, const char *path);
// As open(), but a remote file costs no request. `known` has the whole path as its name, the size, and the
// version or zero. If the file is missing or differs, it is a read that fails.
MUST_USE File *storage_open_known(const Storage *storage, const Entry *known, Arena *arena, Error *err);
// For a walk of all that is below `folder`: a storage that answers examine() and list() there from one deep
// listing, made now, and passes all else on. For the local disk it is `storage` itself.
MUST_USE const Storage *storage_snapshot(const Storage *storage, const char *folder, Arena *arena,
                                         Error *err);
// Calls `work` for each index below `count`, until one fails, and waits. If `path` is remote, many calls run
// at once on other threads, so give each an arena of its own (arena_child(), beforehand). This is the way
// to open many footers or manifests, or to remove many files.
MUST_USE bool storage_for_each(const Storage *storage, const char *path, uint32_t count,
                               bool (*work)(void *context, uint32_t index, Error *err), void *context,
                               Error *err);

// The local disk, with relative paths starting at the working directory.
Storage *local_storage(Arena *arena);
// The same, with paths starting at the folder `root`. One that leads out of it is PERMISSION_DENIED.
MUST_USE Storage *local_storage_confined(Arena *arena, const char *root, Error *err);

struct stat;
uint64_t local_stamp(const struct stat *status); // as a File has it; a folder's changes with its entries

const char *path_join(Arena *arena, const char *folder, const char *name);
const char *path_name(const char *path); // the last part
// What follows `folder` in `path`: nothing, or a slash and more. NULL if the path is not in it.
const char *path_below(const char *path, const char *folder);
const char *path_without_last_slashes(Arena *arena, const char *path);
// Whether a name is one that writers and desktops leave beside data, such as _SUCCESS or .part-0.crc.
bool name_is_hidden(const char *name);

// The paths that match, sorted and each once. `*`, `?` and `[…]` match within a part and `**` is any number
// of folders; they pass over hidden names. A path that exists as it is spelled matches only itself.
MUST_USE bool storage_glob(const Storage *storage, const char *pattern, Arena *arena, Entries *out,
                           Error *err);

// The folders that a walk has entered, innermost first, so that it does not follow a link in a circle.
typedef struct Trail {
    uint64_t identity;
    const struct Trail *outer;
} Trail;
bool trail_contains(const Trail *trail, const Entry *folder);
void entries_sort(Entries *entries);

// storage/local.c: the local disk, whole or confined to one folder.
// Confinement takes two steps. A path is first resolved, which tells whether it stays inside. What it
// resolved to is then opened part by part from the root's descriptor without following any link, so that a
// link swapped in meanwhile makes the open fail and never leads outside.
#include "storage/local.h"

#include "base/cpu.h"
#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OUTSIDE_ROOT = EXDEV }; // as an errno

typedef struct LocalFile {
    File file;
    int descriptor;
} LocalFile;

bool local_fail(const char *verb, const char *path, Error *err) {
    if (errno == OUTSIDE_ROOT)
        return fail_with(err, ERR_PERMISSION_DENIED, "Access Denied: '%s' leads outside the data directory",
                         path);
    char reason[128];
    return fail_with(err, errno == ENOENT ? ERR_HIVE_FILE_NOT_FOUND : ERR_HIVE_FILESYSTEM_ERROR,
                     "Cannot %s '%s': %s", verb, path, strerror_r(errno, reason, sizeof reason));
}

static bool fail_errno(const char *path, Error *err) { return local_fail("read", path, err); }

static int fail_as(int number) {
    errno = number;
    return -1;
}

void close_keeping_errno(int descriptor) {
    int number = errno;
    close(descriptor);
    errno = number;
}

// Every step must stay inside, so that the outcome says nothing of what exists outside.
static int resolve(const LocalStorage *local, const char *path, char resolved[PATH_MAX]) {
    if (*path == '/') {
        const char *below = path_below(path, local->root);
        path = below ? below : path_below(path, local->spelled_root);
        if (!path)
            return fail_as(OUTSIDE_ROOT);
    }
    snprintf(resolved, PATH_MAX, "%s", local->root);
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        char step[PATH_MAX];
        size = strcspn(path, "/");
        if (snprintf(step, sizeof step, "%s/%.*s", resolved, (int)MIN(size, PATH_MAX), path) >= PATH_MAX)
            return fail_as(ENAMETOOLONG);
        if (!realpath(step, resolved))
            return -1;
        if (!path_below(resolved, local->root))
            return fail_as(OUTSIDE_ROOT);
    }
    return 0;
}

int local_open_path(const LocalStorage *local, const char *path, int flags) {
    flags |= O_CLOEXEC;
    if (!local->root)
        return open(*path ? path : ".", flags);
    // The kernel does it in one call for a path without links. What it refuses is looked at step by step.
    struct open_how how = {.flags = (uint64_t)flags, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    int opened = (int)syscall(SYS_openat2, local->root_descriptor, *path ? path : ".", &how, sizeof how);
    if (opened >= 0)
        return opened;
    char resolved[PATH_MAX], *state;
    if (resolve(local, path, resolved) < 0)
        return -1;
    const char *part = strtok_r(resolved + strlen(local->root), "/", &state);
    int descriptor = openat(local->root_descriptor, ".", part ? O_PATH | O_CLOEXEC : flags);
    while (part && descriptor >= 0) {
        const char *next = strtok_r(NULL, "/", &state);
        int folder = descriptor;
        descriptor = openat(folder, part, O_NOFOLLOW | (next ? O_PATH | O_DIRECTORY | O_CLOEXEC : flags));
        close_keeping_errno(folder);
        part = next;
    }
    return descriptor;
}

static int stat_path(const LocalStorage *local, const char *path, struct stat *status) {
    int descriptor = local_open_path(local, path, O_PATH);
    if (descriptor < 0)
        return -1;
    int result = fstat(descriptor, status);
    close_keeping_errno(descriptor);
    return result;
}

static Entry entry_of(const char *name, const struct stat *status) {
    uint64_t version = hash_combine(hash_mix(status->st_ino), (uint64_t)status->st_size);
    int64_t modified_ns = status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
    return (Entry){.name = name,
                   .kind = S_ISDIR(status->st_mode) ? ENTRY_FOLDER : ENTRY_FILE,
                   .identity = hash_combine(hash_mix(status->st_dev), status->st_ino),
                   .size_bytes = (uint64_t)status->st_size,
                   .version = hash_combine(version, (uint64_t)modified_ns),
                   .modified_s = status->st_mtim.tv_sec};
}

// A writer can set the time of modification, but not that of the last change. That moves in steps, of a clock
// tick or on some file systems of two seconds, so a file that has just changed could change again unseen.
uint64_t local_stamp(const struct stat *status) {
    Entry entry = entry_of("", status);
    int64_t changed_ns = status->st_ctim.tv_sec * 1000000000 + status->st_ctim.tv_nsec,
            step_us = status->st_ctim.tv_nsec ? 50000 : 3000000;
    if (clock_epoch_us() - changed_ns / 1000 < step_us)
        return 0;
    return hash_combine(hash_combine(entry.identity, entry.version), (uint64_t)changed_ns) | 1;
}

static bool local_examine(const Storage *storage, const char *path, Entry *out, Error *err) {
    struct stat status;
    *out = (Entry){.name = path};
    if (stat_path((const LocalStorage *)storage, path, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG || fail_errno(path, err);
    *out = entry_of(path, &status);
    return true;
}

static bool local_list(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err) {
    int descriptor = local_open_path((const LocalStorage *)storage, folder, O_RDONLY | O_DIRECTORY);
    DIR *stream = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!stream) {
        if (descriptor >= 0)
            close_keeping_errno(descriptor);
        return fail_errno(folder, err);
    }
    *out = (Entries){0};
    for (const struct dirent *found; errno = 0, (found = readdir(stream));) {
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0)
            continue;
        Entry entry = {0};
        Error shown_on_open;
        struct stat status = {0};
        if (fstatat(descriptor, found->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISLNK(status.st_mode))
            entry = entry_of(NULL, &status);
        else if (!local_examine(storage, path_join(arena, folder, found->d_name), &entry, &shown_on_open) ||
                 entry.kind == ENTRY_MISSING)
            entry.kind = ENTRY_FILE;
        entry.is_link = S_ISLNK(status.st_mode);
        entry.name = text_to_string(arena, text_of(found->d_name));
        LIST_PUSH(arena, out, entry);
    }
    bool ok = !errno || fail_errno(folder, err);
    closedir(stream);
    entries_sort(out);
    return ok && budget_check(arena_budget(arena), err);
}

bool local_read_all(int descriptor, const char *path, uint64_t offset, size_t size_bytes, void *out,
                    Error *err) {
    for (size_t done = 0; done < size_bytes;) {
        ssize_t size = pread(descriptor, (char *)out + done, size_bytes - done, (off_t)(offset + done));
        if (size == 0)
            return fail_with(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "'%s' shrank while the query ran", path);
        if (size < 0 && errno != EINTR)
            return fail_errno(path, err);
        done += (size_t)MAX(size, 0);
    }
    return true;
}

static bool local_read(File *file, uint64_t offset, size_t size_bytes, void *out, Error *err) {
    return local_read_all(((LocalFile *)file)->descriptor, file->path, offset, size_bytes, out, err);
}

static void close_descriptor(void *descriptor) { close(*(int *)descriptor); }

static File *local_open(const Storage *storage, const char *path, Arena *arena, Error *err) {
    const LocalStorage *local = (const LocalStorage *)storage;
    LocalFile *opened = ARENA_NEW(arena, LocalFile);
    struct stat status;
    // Opening a device can have effects, so look first. O_NONBLOCK is for a FIFO that is swapped in after.
    TRY(stat_path(local, path, &status) == 0 || fail_errno(path, err));
    if (S_ISREG(status.st_mode)) {
        opened->descriptor = local_open_path(local, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
        TRY(opened->descriptor >= 0 || fail_errno(path, err));
        arena_defer(arena, close_descriptor, &opened->descriptor);
        TRY(fstat(opened->descriptor, &status) == 0 || fail_errno(path, err));
    }
    if (!S_ISREG(status.st_mode))
        return fail_null(err, ERR_HIVE_FILESYSTEM_ERROR, "Cannot read '%s': not a regular file", path);
    Entry entry = entry_of(path, &status);
    opened->file = (File){path,  entry.size_bytes,    entry.version, entry.modified_s, local_read,
                          false, local_stamp(&status)};
    return &opened->file;
}

Storage *local_storage(Arena *arena) {
    LocalStorage *local = ARENA_NEW(arena, LocalStorage);
    local->storage = (Storage){.examine = local_examine,
                               .list = local_list,
                               .open = local_open,
                               .create = local_create,
                               .remove = local_remove,
                               .swap_folder = local_swap_folder};
    return &local->storage;
}

Storage *local_storage_confined(Arena *arena, const char *root, Error *err) {
    LocalStorage *local = (LocalStorage *)local_storage(arena);
    char resolved[PATH_MAX];
    TRY(realpath(root, resolved) || fail_errno(root, err));
    local->root_descriptor = open(resolved, O_PATH | O_DIRECTORY | O_CLOEXEC);
    TRY(local->root_descriptor >= 0 || fail_errno(root, err));
    arena_defer(arena, close_descriptor, &local->root_descriptor);
    local->root = path_without_last_slashes(arena, resolved);
    local->spelled_root = path_without_last_slashes(arena, root);
    return &local->storage;
}

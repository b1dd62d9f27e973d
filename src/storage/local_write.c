// storage/local_write.c: making and removing local files.
// A new file grows under a hidden name in the nearest folder that exists. Only commit() makes the folders
// that are missing, so a write that is given up leaves none.
#include "base/random.h"
#include "storage/local.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// Another writer may remove an empty folder between two steps of ours.
enum { FOLDER_ATTEMPTS = 8 };

typedef struct LocalOutput {
    OutputFile file;
    const LocalStorage *local;
    CreateMode mode;
    const char *path;   // a caller may give the file another, for messages
    const char *folder; // of the draft: the start of the path
    char draft[56];     // empty when there is none
    int descriptor;
} LocalOutput;

static int open_folder(const LocalStorage *local, const char *path) {
    return local_open_path(local, path, O_PATH | O_DIRECTORY);
}

static bool is_plain_name(const char *name) {
    return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

// Shortens `path` to the nearest folder above it that exists, and opens that.
static int open_ancestor(const LocalStorage *local, char *path) {
    for (;;) {
        char *name = (char *)path_name(path);
        if (strcmp(name, "..") == 0 || !*path) {
            errno = ENOENT;
            return -1;
        }
        while (name > path + 1 && name[-1] == '/')
            name--;
        *name = '\0';
        int folder = open_folder(local, path);
        if (folder >= 0 || errno != ENOENT)
            return folder;
    }
}

static void discard(void *object) {
    LocalOutput *output = object;
    if (output->descriptor >= 0)
        close(output->descriptor);
    output->descriptor = -1;
    int folder = *output->draft ? open_folder(output->local, output->folder) : -1;
    if (folder >= 0) {
        unlinkat(folder, output->draft, 0);
        close(folder);
    }
    *output->draft = '\0';
}

bool local_write_all(int descriptor, const void *data, size_t size_bytes) {
    for (size_t done = 0; done < size_bytes;) {
        ssize_t size = write(descriptor, (const char *)data + done, size_bytes - done);
        TRY(size >= 0 || errno == EINTR);
        done += (size_t)MAX(size, 0);
    }
    return true;
}

static bool write_bytes(OutputFile *file, const void *data, size_t size_bytes, Error *err) {
    TRY(local_write_all(((LocalOutput *)file)->descriptor, data, size_bytes) ||
        local_fail("write", file->path, err));
    file->size_bytes += size_bytes;
    return true;
}

// Opens the folder that holds `path`, which starts at `from`.
static int make_folders(int from, const char *path) {
    int folder = openat(from, ".", O_PATH | O_CLOEXEC);
    for (size_t size; folder >= 0; path += size) {
        char name[NAME_MAX + 2];
        path += strspn(path, "/");
        if (!path[size = strcspn(path, "/")])
            break;
        snprintf(name, sizeof name, "%.*s", (int)MIN(size, NAME_MAX + 1), path);
        int outer = folder;
        folder = mkdirat(outer, name, 0777) == 0 || errno == EEXIST
                     ? openat(outer, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                     : -1;
        close_keeping_errno(outer);
    }
    return folder;
}

// All the way up: another writer may have just made one of them, and not synced it yet.
static bool sync_folders(int innermost) {
    struct stat inner = {0}, status;
    int folder = openat(innermost, ".", O_RDONLY | O_CLOEXEC);
    bool ok = folder >= 0 && fstat(folder, &inner) == 0 && (fsync(folder) == 0 || errno == EINVAL);
    while (folder >= 0) {
        int outer = ok ? openat(folder, "..", O_RDONLY | O_CLOEXEC) : -1;
        close_keeping_errno(folder);
        if ((folder = outer) < 0)
            break;
        if (fstat(folder, &status) < 0 || status.st_dev != inner.st_dev || status.st_ino == inner.st_ino) {
            close(folder);
            break;
        }
        ok = fsync(folder) == 0 || errno == EINVAL;
        inner = status;
    }
    return ok;
}

static bool give_name(const LocalOutput *output, int from, int to) {
    const char *name = path_name(output->path);
    struct stat status;
    if (output->mode == CREATE_OR_REPLACE) {
        // A link or a device would be replaced, where the caller meant to write through it.
        if (fstatat(to, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || S_ISREG(status.st_mode))
            return renameat(from, output->draft, to, name) == 0;
        errno = S_ISDIR(status.st_mode) ? EISDIR : EPERM;
        return false;
    }
    // NFS has only the second way, and many other file systems only the first.
    return renameat2(from, output->draft, to, name, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && linkat(from, output->draft, to, name, 0) == 0);
}

static bool publish(const LocalOutput *output, int from, bool *was_taken) {
    for (int attempt = 1;; attempt++) {
        int to = make_folders(from, output->path + strlen(output->folder));
        bool is_named = to >= 0 && give_name(output, from, to);
        *was_taken = to >= 0 && !is_named && errno == EEXIST;
        bool ok = *was_taken || (is_named && sync_folders(to));
        if (to >= 0)
            close_keeping_errno(to);
        if (ok || is_named || errno != ENOENT || attempt == FOLDER_ATTEMPTS)
            return ok;
    }
}

static bool commit(OutputFile *file, bool *was_taken, Error *err) {
    LocalOutput *output = (LocalOutput *)file;
    bool is_taken = false;
    int from = fsync(output->descriptor) == 0 ? open_folder(output->local, output->folder) : -1;
    bool ok = (from >= 0 && publish(output, from, &is_taken)) || local_fail("write", file->path, err);
    if (from >= 0)
        close(from);
    discard(output);
    return ok && output_report_taken(file, is_taken, was_taken, err);
}

OutputFile *local_create(const Storage *storage, const char *path, CreateMode mode, Arena *arena,
                         Error *err) {
    if (!is_plain_name(path_name(path)))
        return fail_null(err, ERR_INVALID_PATH, "'%s' does not name a file", path);
    LocalOutput *output = ARENA_NEW(arena, LocalOutput);
    *output = (LocalOutput){.file = {.path = path, .write = write_bytes, .commit = commit},
                            .local = (const LocalStorage *)storage,
                            .mode = mode,
                            .path = path};
    char tag[21];
    random_hex(tag, sizeof tag);
    // With the start of its name, by which a later writer may know what a killed one has left.
    const char *name = path_name(path) + strspn(path_name(path), ".");
    snprintf(output->draft, sizeof output->draft, ".stretto-%.*s%s.tmp",
             (int)MIN(strspn(name, "0123456789abcdef"), 16), name, tag);
    for (int attempt = 1;; attempt++) {
        char *ancestor = text_to_string(arena, text_of(path));
        int folder = open_ancestor(output->local, ancestor);
        TRY(folder >= 0 || local_fail("write", path, err));
        output->folder = ancestor;
        output->descriptor = openat(folder, output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        close_keeping_errno(folder);
        if (output->descriptor >= 0)
            break;
        TRY((errno == ENOENT && attempt < FOLDER_ATTEMPTS) || local_fail("write", path, err));
    }
    arena_defer(arena, discard, output);
    return &output->file;
}

bool local_remove(const Storage *storage, const char *path, Error *err) {
    char parent[PATH_MAX], name[PATH_MAX];
    size_t size = strlen(path);
    while (size && path[size - 1] == '/')
        size--;
    if (size >= PATH_MAX)
        return true;
    snprintf(parent, sizeof parent, "%.*s", (int)size, path);
    snprintf(name, sizeof name, "%s", path_name(parent));
    if (!is_plain_name(name))
        return true;
    parent[size - strlen(name)] = '\0';
    int folder = open_folder((const LocalStorage *)storage, parent);
    bool ok = folder >= 0 && (unlinkat(folder, name, 0) == 0 ||
                              (errno == EISDIR && unlinkat(folder, name, AT_REMOVEDIR) == 0));
    if (folder >= 0)
        close_keeping_errno(folder);
    return ok || errno == ENOENT || errno == ENOTDIR || errno == ENOTEMPTY || errno == EEXIST ||
           local_fail("remove", path, err);
}

static bool swap_names(int parent, const char *from, const char *to, CreateMode mode, bool *was_taken) {
    if (renameat(parent, from, parent, to) == 0)
        return true;
    TRY(errno == ENOTEMPTY || errno == EEXIST);
    if ((*was_taken = mode == CREATE_NEW) || renameat2(parent, from, parent, to, RENAME_EXCHANGE) == 0)
        return true;
    // A file system that cannot exchange has no such folder for a moment.
    char aside[NAME_MAX + 1];
    snprintf(aside, sizeof aside, "%s.old", from);
    TRY(errno == EINVAL && renameat(parent, to, parent, aside) == 0);
    bool ok = renameat(parent, from, parent, to) == 0;
    return renameat(parent, aside, parent, ok ? from : to) == 0 && ok;
}

bool local_swap_folder(const Storage *storage, const char *folder, const char *name, CreateMode mode,
                       bool *was_taken, Error *err) {
    char path[PATH_MAX];
    int parent_size = (int)(path_name(folder) - folder);
    snprintf(path, sizeof path, "%.*s", parent_size, folder);
    int parent = open_folder((const LocalStorage *)storage, path);
    bool ok =
        parent >= 0 && swap_names(parent, path_name(folder), name, mode, was_taken) && sync_folders(parent);
    if (parent >= 0)
        close_keeping_errno(parent);
    snprintf(path, sizeof path, "%.*s%s", parent_size, folder, name);
    return ok || local_fail("write", path, err);
}

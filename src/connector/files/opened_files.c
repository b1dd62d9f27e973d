// connector/files/opened_files.c: opens a file once for all of its splits.
#include "connector/files/opened_files.h"
#include "base/hash.h"

#include <pthread.h>

enum { KEPT_FILES = 64 };

typedef struct OpenedFile {
    OpenedFiles *owner;
    struct OpenedFile *older;
    uint32_t users;
    const char *path;
    pthread_mutex_t lock; // over the rest
    Arena *arena;
    const DataFile *file;
    uint64_t version;
} OpenedFile;

struct OpenedFiles {
    pthread_mutex_t lock; // over the list, and the counts of users
    OpenedFile *newest;
    Budget *budget;
};

static void close_all(void *object) {
    for (OpenedFile *opened = ((OpenedFiles *)object)->newest, *older; opened; opened = older) {
        older = opened->older;
        arena_destroy(opened->arena);
    }
}

OpenedFiles *opened_files_new(Arena *arena) {
    OpenedFiles *files = ARENA_NEW(arena, OpenedFiles);
    *files = (OpenedFiles){.lock = PTHREAD_MUTEX_INITIALIZER, .budget = arena_budget(arena)};
    arena_defer(arena, close_all, files);
    return files;
}

static void release(void *object) {
    OpenedFile *opened = object;
    OpenedFiles *files = opened->owner;
    pthread_mutex_lock(&files->lock);
    opened->users--;
    pthread_mutex_unlock(&files->lock);
}

// Makes it the newest, and forgets old ones that nobody uses.
static OpenedFile *acquire(OpenedFiles *files, const char *path) {
    OpenedFile *found = NULL;
    pthread_mutex_lock(&files->lock);
    uint32_t age = 0;
    for (OpenedFile **link = &files->newest, *opened; !found && (opened = *link); age++) {
        if (strcmp(opened->path, path) == 0) {
            *link = opened->older;
            found = opened;
        } else if (age >= KEPT_FILES && !opened->users) {
            *link = opened->older;
            arena_destroy(opened->arena);
        } else {
            link = &opened->older;
        }
    }
    if (!found) {
        Arena *arena = arena_create(files->budget);
        found = ARENA_NEW(arena, OpenedFile);
        *found = (OpenedFile){.owner = files,
                              .path = text_to_string(arena, text_of(path)),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .arena = arena};
    }
    found->older = files->newest;
    files->newest = found;
    found->users++;
    pthread_mutex_unlock(&files->lock);
    return found;
}

static FileFields copy_fields(Arena *arena, FileFields fields) {
    FileFields copy = {0};
    FOR_EACH (field, fields) {
        field.name = text_to_string(arena, text_of(field.name));
        field.type = field.type ? type_copy(arena, field.type) : NULL;
        field.foreign_type = field.foreign_type ? text_to_string(arena, text_of(field.foreign_type)) : NULL;
        field.children = copy_fields(arena, field.children);
        LIST_PUSH(arena, &copy, field);
    }
    return copy;
}

static Options copy_options(Arena *arena, Options options) {
    Options copy = {0};
    FOR_EACH (option, options) {
        option.name = text_to_string(arena, text_of(option.name));
        option.type = type_copy(arena, option.type);
        option.value = value_copy(arena, option.type, option.value);
        LIST_PUSH(arena, &copy, option);
    }
    return copy;
}

static const DataFile *open_file(const SplitPlan *plan, File *source, Options options, FileFields declared,
                                 Arena *arena, Error *err) {
    const Format *format = plan->format ? plan->format : format_of_file(source, err);
    return format ? format->open(source, options, declared, arena, err) : NULL;
}

const DataFile *opened_files_get(OpenedFiles *files, const SplitPlan *plan, File *source, Arena *arena,
                                 Error *err) {
    if (!plan->part.count && plan->share_count <= 1)
        return open_file(plan, source, plan->options, plan->declared, arena, err);
    OpenedFile *opened = acquire(files, plan->path);
    arena_defer(arena, release, opened);
    pthread_mutex_lock(&opened->lock);
    if (!opened->file) { // it may point to what it is opened with, and outlasts the plan
        source->path = opened->path;
        opened->version = source->version;
        opened->file = open_file(plan, source, copy_options(opened->arena, plan->options),
                                 copy_fields(opened->arena, plan->declared), opened->arena, err);
    }
    const DataFile *file = opened->file;
    bool is_same = opened->version == source->version;
    pthread_mutex_unlock(&opened->lock);
    TRY(file && (is_same || fail_file_changed(plan->path, err)));
    return file;
}

bool fail_file_changed(const char *path, Error *err) {
    return fail_with(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "'%s' changed while the query ran", path);
}

// Mounts and copies round times differently, so only seconds count, and the footer makes up for the rest.
uint64_t data_file_version(const DataFile *file, const File *source) {
    return hash_combine(hash_combine(file->fingerprint, source->size_bytes), (uint64_t)source->modified_s) |
           1;
}

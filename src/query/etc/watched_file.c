// query/etc/watched_file.c: counted versions of a file's contents, renewed by whoever asks when one is due.
#include "query/etc/watched_file.h"

#include "base/cpu.h"
#include "base/hash.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Version {
    Arena *arena;
    const void *contents;
    atomic_uint references;
} Version;

struct WatchedFile {
    const char *path;
    int64_t period_ns;
    ContentReader *read;
    const void *context;
    pthread_mutex_t lock; // for the rest
    Version *version;
    int64_t read_ns;
    uint64_t seen_hash; // of the text or the fault that was last met, so that each is handled once
};

static void release_version(void *object) {
    Version *version = object;
    if (version && atomic_fetch_sub(&version->references, 1) == 1)
        arena_destroy(version->arena);
}

static bool is_news(WatchedFile *watched, Text text) {
    uint64_t seen_hash = watched->seen_hash;
    watched->seen_hash = hash_text(text);
    return !watched->version || watched->seen_hash != seen_hash;
}

// False for a fault that is new.
static bool renew(WatchedFile *watched, Error *err) {
    ConfigFile file = {arena_create(NULL), watched->path, err};
    Text text;
    watched->read_ns = clock_monotonic_ns();
    bool is_read = config_read_text(&file, &text) &&
                   (text.size || !watched->version || config_fail(&file, "it is empty, as if half written"));
    bool has_changed = is_news(watched, is_read ? text : text_of(err->message));
    const void *contents = is_read && has_changed ? watched->read(&file, text, watched->context) : NULL;
    if (!contents) {
        arena_destroy(file.arena);
        return !has_changed;
    }
    release_version(watched->version);
    watched->version = ARENA_NEW(file.arena, Version);
    *watched->version = (Version){file.arena, contents, 1};
    return true;
}

static void close_file(void *object) {
    WatchedFile *watched = object;
    release_version(watched->version);
    pthread_mutex_destroy(&watched->lock);
}

WatchedFile *watched_file_open(const ConfigFile *file, int64_t period_ns, ContentReader *read,
                               const void *context) {
    WatchedFile *watched = ARENA_NEW(file->arena, WatchedFile);
    *watched = (WatchedFile){.path = file->path, .period_ns = period_ns, .read = read, .context = context};
    pthread_mutex_init(&watched->lock, NULL);
    arena_defer(file->arena, close_file, watched);
    return renew(watched, file->err) ? watched : NULL;
}

const void *watched_file_contents(WatchedFile *watched, Arena *holder) {
    Error fault;
    pthread_mutex_lock(&watched->lock);
    if (watched->period_ns && clock_monotonic_ns() - watched->read_ns >= watched->period_ns &&
        !renew(watched, &fault))
        config_report(&(ConfigFile){.path = watched->path}, "its last good contents stay in force: %s",
                      fault.message);
    Version *version = watched->version;
    atomic_fetch_add(&version->references, 1);
    pthread_mutex_unlock(&watched->lock);
    arena_defer(holder, release_version, version);
    return version->contents;
}

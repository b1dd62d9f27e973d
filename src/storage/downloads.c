// storage/downloads.c: a ring of whole files.
#include "base/hash.h"
#include "storage/local.h"
#include "storage/remote.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEPT_DOWNLOADS = 8 };

struct Downloads {
    pthread_mutex_t lock;
    struct {
        uint64_t key;
        int descriptor;
    } kept[KEPT_DOWNLOADS];
    uint64_t count; // ever added
};

static uint64_t key_of(const char *url, uint64_t version) {
    return hash_combine(hash_text(text_of(url)), version);
}

static void close_all(void *object) {
    Downloads *downloads = object;
    for (uint64_t i = 0; i < MIN(downloads->count, KEPT_DOWNLOADS); i++)
        close(downloads->kept[i].descriptor);
}

Downloads *downloads_create(Arena *arena) {
    Downloads *downloads = ARENA_NEW(arena, Downloads);
    pthread_mutex_init(&downloads->lock, NULL);
    arena_defer(arena, close_all, downloads);
    return downloads;
}

int download_begin(Error *err) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/var/tmp";
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0)
        local_fail("download to", folder, err);
    return descriptor;
}

int downloads_find(Downloads *downloads, const char *url, uint64_t version) {
    int descriptor = -1;
    pthread_mutex_lock(&downloads->lock);
    for (uint64_t age = 1; age <= MIN(downloads->count, KEPT_DOWNLOADS) && descriptor < 0; age++) {
        uint64_t place = (downloads->count - age) % KEPT_DOWNLOADS;
        if (downloads->kept[place].key == key_of(url, version))
            descriptor = fcntl(downloads->kept[place].descriptor, F_DUPFD_CLOEXEC, 0);
    }
    pthread_mutex_unlock(&downloads->lock);
    return descriptor;
}

void downloads_add(Downloads *downloads, const char *url, uint64_t version, int descriptor) {
    if ((descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) < 0)
        return;
    pthread_mutex_lock(&downloads->lock);
    uint64_t place = downloads->count % KEPT_DOWNLOADS;
    if (downloads->count++ >= KEPT_DOWNLOADS)
        close(downloads->kept[place].descriptor);
    downloads->kept[place].key = key_of(url, version);
    downloads->kept[place].descriptor = descriptor;
    pthread_mutex_unlock(&downloads->lock);
}

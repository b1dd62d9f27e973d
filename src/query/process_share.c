// query/process_share.c: counting the engines of this process.
#include "query/process_share.h"

#include "net/background.h"
#include "net/web.h"

typedef struct Share {
    size_t idle_bytes, resident_bytes;
} Share;

static struct {
    pthread_mutex_t lock;
    uint32_t count;
    Share sum;
} engines = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void leave(void *object) {
    const Share *share = object;
    pthread_mutex_lock(&engines.lock);
    memory_set_limits(engines.sum.idle_bytes -= share->idle_bytes,
                      engines.sum.resident_bytes -= share->resident_bytes);
    engines.count--;
    pthread_mutex_unlock(&engines.lock);
}

void process_share_join(Arena *owner, size_t idle_bytes, size_t resident_bytes) {
    pthread_mutex_lock(&engines.lock);
    engines.count++;
    memory_set_limits(engines.sum.idle_bytes += idle_bytes, engines.sum.resident_bytes += resident_bytes);
    pthread_mutex_unlock(&engines.lock);
    arena_defer(owner, leave, arena_copy(owner, &(Share){idle_bytes, resident_bytes}, sizeof(Share)));
}

void process_share_give_back(void) {
    pthread_mutex_lock(&engines.lock);
    if (engines.count == 0) {
        background_end_threads();
        web_close_connections();
    }
    pthread_mutex_unlock(&engines.lock);
    memory_trim();
}

// exec/paging.c: blocks in mapped files, and the thread that keeps them from being resident.
// Blocks are cut from an extent one after another. A freed one becomes a hole, so no list of gaps is kept.
#include "exec/paging.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    EXTENT_BYTES = 1 << 30,
    DISK_BLOCK_BYTES = 4096,
    LEAST_RESIDENT_BYTES = 2 << 20,
    WATCH_INTERVAL_US = 1000
};
// The rest of a limit is for small blocks, and for memory that belongs to no operator.
static const double crowded_pressure = 0.95, eager_pressure = 0.5;

typedef struct Extent {
    LIST_ENTRY(Extent) link;
    int descriptor;
    char *data;
    size_t size_bytes, used_bytes;
    uint32_t block_count;
} Extent;

struct Pager {
    size_t resident_bytes; // how much may be, before all is taken out
    pthread_mutex_t lock;
    pthread_cond_t changed;
    LIST_HEAD(, Extent) extents; // newest first
    pthread_t watcher;
    bool is_watched, is_stopping;
};

// Of all mapped files, the program among them. SIZE_MAX if the system does not tell.
static size_t resident_file_bytes(int statm) {
    char text[128] = "", *at = text;
    if (pread(statm, text, sizeof text - 1, 0) <= 0)
        return SIZE_MAX;
    size_t pages = 0;
    for (int field = 0; field < 3; field++)
        pages = strtoull(at, &at, 10);
    return pages * (size_t)getpagesize();
}

static void *watch(void *context) {
    Pager *pager = context;
    int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    size_t most_bytes = 0;
    pthread_mutex_lock(&pager->lock);
    while (!pager->is_stopping) {
        if (LIST_EMPTY(&pager->extents)) {
            pthread_cond_wait(&pager->changed, &pager->lock);
            continue;
        }
        if (resident_file_bytes(statm) > most_bytes) {
            for (const Extent *extent = LIST_FIRST(&pager->extents); extent; extent = LIST_NEXT(extent, link))
                madvise(extent->data, extent->used_bytes, MADV_DONTNEED); // the file keeps the contents
            most_bytes = resident_file_bytes(statm) + pager->resident_bytes;
        }
        pthread_mutex_unlock(&pager->lock);
        usleep(WATCH_INTERVAL_US);
        pthread_mutex_lock(&pager->lock);
    }
    pthread_mutex_unlock(&pager->lock);
    if (statm >= 0)
        close(statm);
    return NULL;
}

static void stop_watching(void *object) {
    Pager *pager = object;
    pthread_mutex_lock(&pager->lock);
    pager->is_stopping = true;
    pthread_cond_signal(&pager->changed);
    pthread_mutex_unlock(&pager->lock);
    if (pager->is_watched)
        pthread_join(pager->watcher, NULL);
}

Pager *pager_create(Arena *owner, size_t memory_bytes) {
    Pager *pager = ARENA_NEW(owner, Pager);
    *pager = (Pager){.resident_bytes = MAX(memory_bytes / 32, LEAST_RESIDENT_BYTES),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER};
    arena_defer(owner, stop_watching, pager);
    return pager;
}

// The pager's lock is held.
static Extent *add_extent(Pager *pager, SpillSpace *space, size_t size_bytes, Error *err) {
    if (!pager->is_watched &&
        !(pager->is_watched = (errno = pthread_create(&pager->watcher, NULL, watch, pager)) == 0))
        return fail_null(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start a thread: %s",
                         strerror(errno));
    int descriptor = spill_space_open_file(space, err);
    TRY(descriptor >= 0);
    Extent *extent = malloc(sizeof *extent);
    char *data =
        extent ? mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    if (data == MAP_FAILED) {
        spill_space_fail(space, "map", err);
        close(descriptor);
        free(extent);
        return NULL;
    }
    madvise(data, size_bytes, MADV_DONTDUMP);
    *extent = (Extent){.descriptor = descriptor, .data = data, .size_bytes = size_bytes};
    LIST_INSERT_HEAD(&pager->extents, extent, link);
    pthread_cond_signal(&pager->changed);
    return extent;
}

static size_t disk_bytes(const Block *block) {
    return round_up(block->size_bytes + OVERREAD_BYTES, DISK_BLOCK_BYTES);
}

static off_t offset_of(const Block *block) {
    return (char *)block->data - ((const Extent *)block->loan)->data;
}

static bool place(SpillSpace *space, Block *block, Error *err) {
    Pager *pager = spill_space_pager(space);
    size_t size_bytes = disk_bytes(block);
    pthread_mutex_lock(&pager->lock);
    Extent *extent = LIST_FIRST(&pager->extents);
    if (!extent || extent->size_bytes - extent->used_bytes < size_bytes)
        extent = add_extent(pager, space, MAX(size_bytes, EXTENT_BYTES), err);
    if (extent) {
        block->loan = extent;
        block->data = extent->data + extent->used_bytes;
        extent->used_bytes += size_bytes;
        extent->block_count++;
    }
    pthread_mutex_unlock(&pager->lock);
    return extent;
}

static void remove_block(SpillSpace *space, const Block *block) {
    Pager *pager = spill_space_pager(space);
    Extent *extent = block->loan;
    // A file system without holes gets the space back with the extent.
    fallocate(extent->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_of(block),
              (off_t)disk_bytes(block));
    pthread_mutex_lock(&pager->lock);
    bool is_last = --extent->block_count == 0;
    if (is_last)
        LIST_REMOVE(extent, link);
    pthread_mutex_unlock(&pager->lock);
    if (is_last) {
        munmap(extent->data, extent->size_bytes);
        close(extent->descriptor);
        free(extent);
    }
}

// The disk is claimed now: found full at a later write, it could only raise a signal.
static bool claim_disk(SpillSpace *space, const Block *block, Error *err) {
    const Extent *extent = block->loan;
    if ((errno = posix_fallocate(extent->descriptor, offset_of(block), (off_t)disk_bytes(block))) == 0)
        return true;
    spill_space_fail(space, "grow", err);
    remove_block(space, block);
    return false;
}

static bool wants_disk(const PagedBudget *paged, size_t size_bytes) {
    if (paged->threshold_bytes && size_bytes >= paged->threshold_bytes)
        return true;
    double pressure = budget_pressure(&paged->budget, size_bytes);
    size_t all_bytes = paged->budget.used_bytes + paged->paged_bytes + size_bytes,
           limit_bytes = budget_limit(&paged->budget);
    if (paged->is_eager && all_bytes > limit_bytes / 8)
        return pressure > eager_pressure;
    return pressure > crowded_pressure && (paged->may_outgrow || all_bytes <= limit_bytes);
}

static bool lend(Lender *lender, Block *block, Error *err) {
    PagedBudget *paged = CONTAINER_OF(lender, PagedBudget, lender);
    SpillSpace *space = paged->account->space;
    size_t size_bytes = disk_bytes(block);
    if (!wants_disk(paged, size_bytes))
        return true;
    TRY(spill_account_charge(paged->account, size_bytes, err));
    if (!place(space, block, err) || !claim_disk(space, block, err)) {
        spill_account_release(paged->account, size_bytes);
        return false;
    }
    paged->paged_bytes += size_bytes;
    if (paged->spilled_bytes)
        *paged->spilled_bytes += size_bytes;
    return true;
}

static void take_back(Lender *lender, const Block *block) {
    PagedBudget *paged = CONTAINER_OF(lender, PagedBudget, lender);
    remove_block(paged->account->space, block);
    spill_account_release(paged->account, disk_bytes(block));
    paged->paged_bytes -= disk_bytes(block);
}

void paged_budget_init(PagedBudget *paged, Budget *parent, SpillAccount *account,
                       atomic_uint_fast64_t *spilled_bytes) {
    *paged = (PagedBudget){.budget = {.parent = parent, .lender = account->space ? &paged->lender : NULL},
                           .lender = {lend, take_back},
                           .account = account,
                           .spilled_bytes = spilled_bytes};
}

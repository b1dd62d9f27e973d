// exec/paging.c: blocks in mapped files, and the thread that keeps them from being resident.
// A budget's blocks are cut from an extent one after another, and the extent goes with the last of them. They
// mostly die together, and making a hole for each would wait for the disk.
#include "exec/paging.h"

#include "base/thread.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    LEAST_EXTENT_BYTES = 256 << 10,
    MOST_EXTENT_BYTES = 256 << 20,
    LEAST_RESIDENT_BYTES = 2 << 20,
    WATCH_INTERVAL_US = 1000
};
// The rest of a limit is for small blocks, and for memory that belongs to no operator.
static const double crowded_pressure = 0.95, eager_pressure = 0.5;

typedef struct Extent {
    Block self;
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
    LIST_HEAD(, Extent) extents;
    atomic_uint extent_count;
    int statm;        // the descriptor, while there are extents
    size_t due_bytes; // of resident files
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

void pager_trim(Pager *pager) {
    if (!pager->extent_count)
        return;
    pthread_mutex_lock(&pager->lock);
    size_t resident_bytes = pager->extent_count ? resident_file_bytes(pager->statm) : 0;
    if (resident_bytes > pager->due_bytes) {
        for (const Extent *extent = LIST_FIRST(&pager->extents); extent; extent = LIST_NEXT(extent, link))
            madvise(extent->data, extent->used_bytes, MADV_DONTNEED); // the file keeps the contents
        // What other threads have touched meanwhile is no floor, so it may rise only slowly.
        pager->due_bytes = MIN(resident_file_bytes(pager->statm), pager->due_bytes) + pager->resident_bytes;
    }
    pthread_mutex_unlock(&pager->lock);
}

static void *watch(void *context) {
    Pager *pager = context;
    for (bool is_stopping = false; !is_stopping; usleep(WATCH_INTERVAL_US)) {
        pager_trim(pager);
        pthread_mutex_lock(&pager->lock);
        while (!(is_stopping = pager->is_stopping) && !pager->extent_count)
            pthread_cond_wait(&pager->changed, &pager->lock);
        pthread_mutex_unlock(&pager->lock);
    }
    return NULL;
}

// These two need the lock.
static void enlist(Pager *pager, Extent *extent) {
    LIST_INSERT_HEAD(&pager->extents, extent, link);
    if (pager->extent_count++ == 0) {
        pager->statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
        pthread_cond_signal(&pager->changed);
    }
}

static void unlist(Pager *pager, Extent *extent) {
    LIST_REMOVE(extent, link);
    if (--pager->extent_count == 0 && pager->statm >= 0)
        close(pager->statm);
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

static bool start_watching(Pager *pager, Error *err) {
    pthread_mutex_lock(&pager->lock);
    int status = pager->is_watched ? 0 : thread_start(&pager->watcher, 0, watch, pager);
    pager->is_watched = status == 0;
    pthread_mutex_unlock(&pager->lock);
    return status == 0 ||
           fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start a thread: %s", strerror(status));
}

// The disk is claimed now: found full at a later write, it could only raise a signal.
static bool map_file(Extent *extent, SpillSpace *space, Error *err) {
    TRY((errno = posix_fallocate(extent->descriptor, 0, (off_t)extent->size_bytes)) == 0 ||
        spill_space_fail(space, "grow", err));
    extent->data = mmap(NULL, extent->size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, extent->descriptor, 0);
    return extent->data != MAP_FAILED || spill_space_fail(space, "map", err);
}

static void destroy_extent(Extent *extent, SpillAccount *account) {
    if (extent->data != MAP_FAILED)
        munmap(extent->data, extent->size_bytes);
    if (extent->descriptor >= 0)
        spill_space_close_file(extent->descriptor, extent->size_bytes);
    spill_account_release(account, extent->size_bytes);
    block_free(&extent->self);
}

static Extent *create_extent(PagedBudget *paged, size_t least_bytes, Error *err) {
    SpillSpace *space = paged->account->space;
    size_t usual_bytes = MIN(MAX(paged->paged_bytes / 4, LEAST_EXTENT_BYTES), MOST_EXTENT_BYTES),
           size_bytes = MAX(least_bytes, usual_bytes);
    TRY(start_watching(spill_space_pager(space), err) &&
        spill_account_charge(paged->account, size_bytes, err));
    Block self = block_overdraw(NULL, sizeof(Extent));
    Extent *extent = self.data;
    *extent = (Extent){.self = self, .data = MAP_FAILED, .size_bytes = size_bytes};
    if ((extent->descriptor = spill_space_open_file(space, err)) < 0 || !map_file(extent, space, err)) {
        destroy_extent(extent, paged->account);
        return NULL;
    }
    if (!paged->is_eager) // or each jump would make megabytes resident
        madvise(extent->data, size_bytes, MADV_RANDOM);
    if (paged->spilled_bytes)
        *paged->spilled_bytes += size_bytes;
    return extent;
}

static size_t footprint_of(const Block *block) { return block->size_bytes + OVERREAD_BYTES; }

// From `fresh`, or if that is NULL from the budget's extent. False if that has no room.
static bool cut_block(PagedBudget *paged, Extent *fresh, Block *block) {
    Pager *pager = spill_space_pager(paged->account->space);
    pthread_mutex_lock(&pager->lock);
    if (fresh)
        enlist(pager, fresh);
    Extent *extent = fresh ? fresh : paged->extent;
    bool fits = extent && extent->size_bytes - extent->used_bytes >= footprint_of(block);
    if (fits) {
        block->loan = extent;
        block->data = extent->data + extent->used_bytes;
        extent->used_bytes += footprint_of(block);
        extent->block_count++;
        paged->extent = extent->used_bytes < extent->size_bytes ? extent : paged->extent;
        paged->paged_bytes += footprint_of(block);
    }
    pthread_mutex_unlock(&pager->lock);
    return fits;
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
    if (!wants_disk(paged, footprint_of(block)) || cut_block(paged, NULL, block))
        return true;
    Extent *fresh = create_extent(paged, footprint_of(block), err);
    return fresh && cut_block(paged, fresh, block);
}

static void take_back(Lender *lender, const Block *block) {
    PagedBudget *paged = CONTAINER_OF(lender, PagedBudget, lender);
    Pager *pager = spill_space_pager(paged->account->space);
    Extent *extent = block->loan;
    pthread_mutex_lock(&pager->lock);
    paged->paged_bytes -= footprint_of(block);
    bool is_last = --extent->block_count == 0;
    if (is_last) {
        unlist(pager, extent);
        paged->extent = paged->extent == extent ? NULL : paged->extent;
    }
    pthread_mutex_unlock(&pager->lock);
    if (is_last)
        destroy_extent(extent, paged->account);
    pager_trim(pager); // an arena reads the header of each block that it frees
}

void paged_budget_init(PagedBudget *paged, Budget *parent, SpillAccount *account,
                       atomic_uint_fast64_t *spilled_bytes) {
    *paged = (PagedBudget){.budget = {.parent = parent, .lender = account->space ? &paged->lender : NULL},
                           .lender = {lend, take_back},
                           .account = account,
                           .spilled_bytes = spilled_bytes};
}

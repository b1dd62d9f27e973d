// exec/spill_space.c: opening spill files, and their caps.
#include "exec/spill_space.h"

#include "exec/paging.h"
#include "net/background.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_SPARED_BYTES = 1 << 30, QUICKLY_CLOSED_BYTES = 4 << 20 };

struct SpillSpace {
    const char *directory;
    size_t most_bytes;
    atomic_size_t used_bytes,
        disk_bytes; // the second is what the disk had room for when a file was last opened
    atomic_uint task_count;
    Pager *pager;
    SpillAccount frame_account;
    PagedBudget frames;
};

SpillSpace *spill_space_create(Arena *owner, const char *directory, size_t most_bytes, Budget *memory) {
    SpillSpace *space = ARENA_NEW(owner, SpillSpace);
    *space = (SpillSpace){.directory = directory,
                          .most_bytes = most_bytes ? most_bytes : SIZE_MAX,
                          .disk_bytes = SIZE_MAX,
                          .pager = pager_create(owner, budget_limit(memory)),
                          .frame_account.space = space};
    paged_budget_init(&space->frames, memory, &space->frame_account, NULL);
    return space;
}

Pager *spill_space_pager(SpillSpace *space) { return space->pager; }
Budget *spill_space_frame_budget(SpillSpace *space) { return &space->frames.budget; }
uint32_t spill_space_task_count(const SpillSpace *space) { return space->task_count; }
size_t spill_space_used_bytes(const SpillSpace *space) { return space->used_bytes; }

bool spill_space_fail(const SpillSpace *space, const char *verb, Error *err) {
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return fail_with(err, is_full ? ERR_OUT_OF_SPILL_SPACE : ERR_GENERIC_INTERNAL_ERROR,
                     "Cannot %s a spill file in %s: %s", verb, space->directory, strerror(errno));
}

// Others may need the disk too: a lake's commits, for one.
static void measure_disk(SpillSpace *space, int descriptor) {
    struct statvfs disk;
    if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0)
        return;
    size_t room_bytes = space->used_bytes + disk.f_bavail * disk.f_frsize;
    space->disk_bytes = room_bytes - MIN(room_bytes / 10, MOST_SPARED_BYTES);
}

// Not every file system can make a file that never has a name.
static int open_unnamed(const char *directory) {
    int descriptor = open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stretto-spill-XXXXXX", directory);
    if ((descriptor = mkostemp(path, O_CLOEXEC)) >= 0)
        unlink(path);
    return descriptor;
}

int spill_space_open_file(SpillSpace *space, Error *err) {
    int descriptor = open_unnamed(space->directory);
    if (descriptor < 0)
        spill_space_fail(space, "create", err);
    else
        measure_disk(space, descriptor);
    return descriptor;
}

typedef struct Closing {
    BackgroundJob job;
    int descriptor;
} Closing;

static void close_aside(BackgroundJob *job) {
    close(((Closing *)job)->descriptor);
    free(job);
}

void spill_space_close_file(int descriptor, uint64_t size_bytes) {
    Closing *closing = size_bytes > QUICKLY_CLOSED_BYTES ? malloc(sizeof *closing) : NULL;
    if (!closing) {
        close(descriptor);
        return;
    }
    *closing = (Closing){{.run = close_aside}, descriptor};
    background_start(&closing->job);
}

void spill_account_open(SpillAccount *account, SpillSpace *space, size_t most_bytes) {
    *account = (SpillAccount){.space = space, .most_bytes = most_bytes};
    if (space)
        space->task_count++;
}

void spill_account_close(SpillAccount *account) {
    if (account->space)
        account->space->task_count--;
}

static bool fail_cap(const char *whose, size_t most_bytes, Error *err) {
    return fail_with(err, ERR_EXCEEDED_SPILL_LIMIT, "Query exceeded %s spill limit of %.6gMB", whose,
                     (double)most_bytes / (1 << 20));
}

bool spill_account_charge(SpillAccount *account, size_t size_bytes, Error *err) {
    SpillSpace *space = account->space;
    size_t own_bytes = atomic_fetch_add(&account->used_bytes, size_bytes) + size_bytes,
           all_bytes = atomic_fetch_add(&space->used_bytes, size_bytes) + size_bytes;
    bool ok = (!account->most_bytes || own_bytes <= account->most_bytes ||
               fail_cap("its", account->most_bytes, err)) &&
              (all_bytes <= space->most_bytes || fail_cap("the node's", space->most_bytes, err)) &&
              (all_bytes <= space->disk_bytes ||
               fail_with(err, ERR_OUT_OF_SPILL_SPACE, "The disk of the spill directory %s is nearly full",
                         space->directory));
    if (ok)
        account->spilled_bytes += size_bytes;
    else
        spill_account_release(account, size_bytes);
    return ok;
}

void spill_account_release(SpillAccount *account, size_t size_bytes) {
    account->used_bytes -= size_bytes;
    account->space->used_bytes -= size_bytes;
}

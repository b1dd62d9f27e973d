// cluster/split_scheduler.c: the node selector.
// Splits are listed only as tasks ask for them. A task asks when half of its queue is gone, and its queue
// holds a few milliseconds' work: enough to hide a round trip, and so little that all tasks end together. A
// slow node asks less often, and so gets less.
// A split of a file is meant for the same node in every query, whose cache may hold it. It waits for that
// node, but not while another would stand idle.
#include "base/cpu.h"
#include "cluster/stage.h"

enum { TOO_SOON_MS = 6, TOO_LATE_MS = 20 }; // between two requests
// For each task. Fewer would let the luck of the hash leave tasks without splits of their own.
enum { LISTED_AHEAD = 64 };

typedef struct WaitingSplit {
    Block memory; // holds this, and what the split points to
    TAILQ_ENTRY(WaitingSplit) link;
    Split split;
} WaitingSplit;

static uint32_t least_window(const StageTask *task) { return 2 * task->node->thread_count; }

static uint32_t room_on(const StageTask *task) {
    uint32_t most = task->stage->execution->cluster->max_splits_per_node;
    return most - MIN(most, task->node->queued_splits);
}

// Rendezvous hashing: a node that comes or goes moves only its own share.
static StageTask *home_of(const Stage *stage, const Split *split) {
    uint64_t key = hash_combine(hash_text(text_of(split->location)), split->first), best = 0;
    StageTask *home = stage->tasks.items;
    for (StageTask *task = home; task < stage->tasks.items + stage->tasks.count; task++) {
        uint64_t weight = hash_mix(key ^ task->node_hash);
        home = weight > best ? task : home;
        best = MAX(best, weight);
    }
    return home;
}

static void assign(StageTask *task, uint32_t scan, Split split) {
    LIST_PUSH(task->update_arena, &task->update.batches.items[scan].splits,
              split_copy(task->update_arena, split));
    task->has_update = true;
    task->feeds[scan].assigned++;
    task->node->queued_splits++;
    task->split_count++;
}

static void keep_for(StageTask *task, uint32_t scan, Split split) {
    size_t location_bytes = strlen(split.location) + 1;
    Block memory = block_overdraw(task->stage->execution->options.budget,
                                  sizeof(WaitingSplit) + location_bytes + split.details.size);
    WaitingSplit *waiting = memory.data;
    char *texts = (char *)(waiting + 1);
    split.location = memcpy(texts, split.location, location_bytes);
    if (split.details.size)
        split.details.data = memcpy(texts + location_bytes, split.details.data, split.details.size);
    *waiting = (WaitingSplit){.memory = memory, .split = split};
    TAILQ_INSERT_TAIL(&task->feeds[scan].waiting, waiting, link);
    task->feeds[scan].waiting_count++;
    task->stage->scans.items[scan].waiting_count++;
}

static void forget(Stage *stage, uint32_t scan, Feed *feed, WaitingSplit *waiting) {
    TAILQ_REMOVE(&feed->waiting, waiting, link);
    feed->waiting_count--;
    stage->scans.items[scan].waiting_count--;
    block_free(&waiting->memory);
}

// The task's own first, or else the last of whichever has most.
static void assign_waiting(StageTask *task, uint32_t scan) {
    Stage *stage = task->stage;
    Feed *own = &task->feeds[scan], *feed = own;
    for (uint32_t i = 0; !own->waiting_count && i < stage->tasks.count; i++)
        if (stage->tasks.items[i].feeds[scan].waiting_count > feed->waiting_count)
            feed = &stage->tasks.items[i].feeds[scan];
    WaitingSplit *waiting =
        feed == own ? TAILQ_FIRST(&feed->waiting) : TAILQ_LAST(&feed->waiting, WaitingSplits);
    assign(task, scan, waiting->split);
    forget(stage, scan, feed, waiting);
}

// False when the scan has no more.
static bool assign_one(StageTask *task, uint32_t scan) {
    Stage *stage = task->stage;
    ScanSplits *splits = &stage->scans.items[scan];
    if (splits->exhausted)
        return false;
    while (!splits->is_listed && !task->feeds[scan].waiting_count &&
           splits->waiting_count < LISTED_AHEAD * stage->tasks.count) {
        Split split;
        Error err;
        bool found = false;
        if (!splits->source->next(splits->source, &split, &found, &err)) {
            splits->exhausted = true;
            execution_fail(stage->execution, &err);
            return false;
        }
        splits->is_listed = !found;
        StageTask *home = found && split.location ? home_of(stage, &split) : task;
        if (found && home == task) {
            assign(task, scan, split);
            return true;
        }
        if (found)
            keep_for(home, scan, split);
    }
    splits->exhausted = !splits->waiting_count;
    if (!splits->exhausted)
        assign_waiting(task, scan);
    for (uint32_t i = 0; splits->exhausted && i < stage->tasks.count; i++)
        stage->tasks.items[i].has_update = stage->tasks.items[i].update.batches.items[scan].are_last = true;
    return !splits->exhausted;
}

static void release_waiting(void *object) {
    Stage *stage = object;
    for (uint32_t scan = 0; scan < stage->scans.count; scan++)
        for (uint32_t i = 0; i < stage->tasks.count; i++)
            for (Feed *feed = &stage->tasks.items[i].feeds[scan]; feed->waiting_count;)
                forget(stage, scan, feed, TAILQ_FIRST(&feed->waiting));
}

// One at a time around the tasks, so that a table of few splits is still spread.
void splits_deal_first(Stage *stage) {
    for (StageTask *task = stage->tasks.items; task < stage->tasks.items + stage->tasks.count; task++) {
        task->node_hash = hash_text(text_of(task->node->id));
        for (uint32_t scan = 0; scan < stage->scans.count; scan++)
            TAILQ_INIT(&task->feeds[scan].waiting);
    }
    arena_defer(stage->execution->loop_arena, release_waiting, stage);
    for (uint32_t scan = 0; scan < stage->scans.count; scan++) {
        uint32_t first =
            (uint32_t)(hash_combine(hash_text(text_of(stage->tasks.items[0].id)), scan) % stage->tasks.count);
        for (bool dealt = true; dealt;) {
            dealt = false;
            for (uint32_t i = 0; i < stage->tasks.count; i++) {
                StageTask *task = &stage->tasks.items[(first + i) % stage->tasks.count];
                Feed *feed = &task->feeds[scan];
                feed->window = least_window(task);
                dealt |= feed->assigned < feed->window && room_on(task) && assign_one(task, scan);
            }
        }
    }
}

static void top_up(StageTask *task, uint32_t scan, bool starving) {
    Feed *feed = &task->feeds[scan];
    int64_t now_ns = clock_monotonic_ns(), waited_ms = (now_ns - feed->asked_ns) / MS_NS;
    feed->asked_ns = now_ns;
    if (waited_ms < TOO_SOON_MS || starving)
        feed->window = MIN(2 * feed->window,
                           MAX(task->stage->execution->cluster->max_splits_per_node, least_window(task)));
    else if (waited_ms > TOO_LATE_MS)
        feed->window = MAX(feed->window - feed->window / 4 - 1, least_window(task));
    uint32_t queued = feed->assigned - feed->taken,
             count = MIN(feed->window - MIN(feed->window, queued), room_on(task));
    // The node's quota may be held by scans that wait for this one. What an idle driver takes at once is not
    // queued.
    if (starving && queued == 0)
        count = MAX(count, task->node->thread_count);
    while (count-- > 0 && assign_one(task, scan)) {
    }
}

void splits_on_demands(StageTask *task, const SplitDemand *demands) {
    Stage *stage = task->stage;
    bool has_ended = false;
    for (uint32_t scan = 0; scan < stage->scans.count; scan++) {
        Feed *feed = &task->feeds[scan];
        uint32_t taken = MIN(MAX(feed->taken, demands[scan].taken), feed->assigned);
        task->node->queued_splits -= taken - feed->taken;
        feed->taken = taken;
        if (demands[scan].requests > feed->requests && !stage->scans.items[scan].exhausted) {
            feed->requests = demands[scan].requests;
            top_up(task, scan, demands[scan].starving);
            has_ended |= stage->scans.items[scan].exhausted;
        }
    }
    stage_task_flush(task);
    for (uint32_t i = 0; has_ended && i < stage->tasks.count; i++)
        stage_task_flush(&stage->tasks.items[i]);
}

void splits_on_task_end(StageTask *task) {
    for (Feed *feed = task->feeds; feed < task->feeds + task->stage->scans.count; feed++) {
        task->node->queued_splits -= feed->assigned - feed->taken;
        feed->taken = feed->assigned;
    }
}

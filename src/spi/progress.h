// spi/progress.h: how far a query's stages and tasks have come, as the engine shows it to the outside.
#pragma once
#include "base/text.h"

typedef struct TaskProgress {
    uint64_t processed_rows, physical_bytes, spilled_bytes, cpu_ns;
    uint32_t total_splits, started_splits, completed_splits;       // the total grows as splits are listed
    uint64_t received_rows, received_bytes, sent_rows, sent_bytes; // through exchanges
    uint64_t memory_bytes, peak_memory_bytes;
} TaskProgress;

// A task moves down this list, or to one of the last two. A stage is as far as its least advanced task.
typedef enum TaskState {
    TASK_STATE_PLANNED,
    TASK_STATE_RUNNING,
    TASK_STATE_FLUSHING, // its output waits to be taken
    TASK_STATE_FINISHED,
    TASK_STATE_CANCELED, // the query ended without needing it to
    TASK_STATE_FAILED,
} TaskState;

static inline const char *task_state_name(TaskState state) {
    static const char *const names[] = {"PLANNED", "RUNNING", "FLUSHING", "FINISHED", "CANCELED", "FAILED"};
    return names[state];
}

typedef struct TaskInfo {
    const char *id, *node_id, *node_uri; // the id is QUERY.STAGE.TASK
    TaskState state;
    TaskProgress progress;
} TaskInfo;

typedef struct StageInfo {
    uint32_t id;     // its fragment's
    uint32_t parent; // the first stage that reads it; the root, stage 0, has itself
    TaskState state;
    LIST(TaskInfo) tasks;
} StageInfo;
typedef LIST(StageInfo) StageInfos;

void progress_add(TaskProgress *sum, const TaskProgress *more);
TaskProgress stage_progress(const StageInfo *stage); // of all its tasks

// From tables and from other stages.
static inline uint64_t progress_input_rows(const TaskProgress *progress) {
    return progress->processed_rows + progress->received_rows;
}
static inline uint64_t progress_input_bytes(const TaskProgress *progress) {
    return progress->physical_bytes + progress->received_bytes;
}

// What has ended has no split that waits or runs, and so may have fewer completed ones than its total.
typedef struct SplitCounts {
    uint32_t total, queued, running, completed;
} SplitCounts;

SplitCounts split_counts(uint32_t total, uint32_t started, uint32_t completed, bool ended);
static inline SplitCounts progress_splits(const TaskProgress *progress, TaskState state) {
    return split_counts(progress->total_splits, progress->started_splits, progress->completed_splits,
                        state >= TASK_STATE_FINISHED);
}

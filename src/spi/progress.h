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

// When something first and last worked on rows, from the start of its task. Zeros if it has not.
typedef struct WorkSpan {
    uint64_t first_ns, last_ns;
} WorkSpan;

void span_extend(WorkSpan *span, WorkSpan more);

// What has been measured of a plan node.
typedef struct NodeStats {
    uint64_t rows, busy_ns, peak_bytes, spilled_bytes;
    WorkSpan work;
} NodeStats;

void node_stats_add(NodeStats *sum, NodeStats more);

enum { MOST_SHOWN_OPERATORS = 1000 }; // a larger plan shows none
#define NO_PLACE UINT32_MAX

typedef struct OperatorInfo {
    const char *name, *detail;
    uint32_t parent;   // the place in its stage of the one that takes its rows, or NO_PLACE
    uint32_t exchange; // the same for a Send and its Receive, or NO_PLACE
    NodeStats stats;   // of all the stage's tasks
} OperatorInfo;
typedef LIST(OperatorInfo) OperatorInfos;

typedef struct TaskInfo {
    const char *id, *node_id, *node_uri; // the id is QUERY.STAGE.TASK
    TaskState state;
    TaskProgress progress;
    int64_t started_us, ended_us; // since 1970, as the coordinator saw it; zero until then
    WorkSpan work;                // known only along with its stage's operators
} TaskInfo;

typedef struct StageInfo {
    uint32_t id;     // its fragment's
    uint32_t parent; // the first stage that reads it; the root, stage 0, has itself
    TaskState state;
    LIST(TaskInfo) tasks;
    OperatorInfos operators; // each before its inputs; only where they were asked for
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

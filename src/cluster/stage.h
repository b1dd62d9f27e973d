// cluster/stage.h: a query's stages and tasks as its coordinator sees them.
// Everything is the loop's, but for what the execution's lock guards, which other threads read.
#pragma once
#include "cluster/execution.h"
#include "cluster/hosted_task.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct Stage Stage;

// The flow of one scan's splits to one task.
typedef struct Feed {
    uint32_t assigned, taken, requests;
    uint32_t window; // how many it may have queued; it follows how fast the task takes them
    int64_t asked_ns;
    TAILQ_HEAD(WaitingSplits, WaitingSplit) waiting; // listed, and meant for it
    uint32_t waiting_count;
} Feed;

typedef struct StageTask {
    Stage *stage;
    Node *node;
    const char *id;
    Feed *feeds;
    uint64_t node_hash;
    uint64_t version;
    // Under the lock:
    TaskState state;
    TaskProgress progress;
    NodeStats *node_stats; // as its stage's
    int64_t started_us, ended_us;
    atomic_uint split_count; // assigned to it

    TaskUpdate update; // to be sent next
    bool has_update;
    Arena *update_arena, *sent_arena;
    bool is_settled; // its last status has come, or never will

    // On this node:
    TaskOwner owner;
    HostedTask *hosted;
    // On another: one call changes the task, and one watches it.
    struct RemoteCall {
        HttpCall call;
        LoopJob retry;
        struct StageTask *task;
        bool is_busy;
        uint32_t failures;
        int64_t sent_ns;
        char path[128];
    } change, watch;
} StageTask;

typedef struct ScanSplits {
    SplitSource *source;
    bool is_listed, exhausted; // all its splits are listed; and assigned
    uint32_t waiting_count;
} ScanSplits;

struct Stage {
    Execution *execution;
    TaskSpec spec;
    Text spec_bytes; // if any task is on another node
    LIST(ScanSplits) scans;
    LIST(StageTask) tasks;
    NodeStats *node_stats;   // for each of fragment_nodes(); under the lock
    uint32_t measured_count; // of those nodes: all or none
};

typedef struct ShownStage {
    PlanList nodes;
    OperatorInfos operators; // with figures only for a lone task
} ShownStage;

struct Execution {
    Cluster *cluster;
    Arena *arena; // the statement's, and so not the loop's to allocate from
    NodeList nodes;
    Fragments fragments;
    TaskOptions options;
    const char *query_id;
    LIST(Stage) stages; // none if the query is one task here
    Map node_stats;     // by plan node
    LoopJob start, stop, release;
    Arena *loop_arena;
    bool is_stopping, is_lingering, is_complete; // complete: the root has all its rows
    uint32_t unsettled_count, hosted_count;

    pthread_mutex_t lock;
    pthread_cond_t released;
    Task *root;
    LIST(Task *) given_up; // the reader may still be polling one
    bool has_failed, is_settled, is_leaving, is_released;
    Error error;
    const Node *culprit;
    TaskState last_state;
    TaskProgress last_progress;   // of a lone task that has been destroyed
    int64_t started_us, ended_us; // of a lone task
    ShownStage *shown;            // by id, or NULL
};

// cluster/execution.c
void execution_fail(Execution *execution, const Error *error);
// A task has reported. One that is done is settled by it.
void execution_on_status(StageTask *task, const TaskStatus *status);
void execution_on_released(Execution *execution);

// cluster/execution_info.c
TaskState lone_task_state(Task *task);

// cluster/execution_operators.c
void execution_describe(Execution *execution);          // on the planner's stack
void execution_measure_lone_task(Execution *execution); // needs the lock

// cluster/stage_task.c
void stage_task_open(StageTask *task);
// Sends the update, as soon as the one before it has been answered. The first creates the task.
void stage_task_flush(StageTask *task);
void stage_task_stop(StageTask *task);
// Lets go of it, without waiting to hear that it has stopped.
void stage_task_release(StageTask *task);

// cluster/split_scheduler.c
void splits_deal_first(Stage *stage);
void splits_on_demands(StageTask *task, const SplitDemand *demands);
void splits_on_task_end(StageTask *task);

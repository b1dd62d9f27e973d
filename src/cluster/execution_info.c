// cluster/execution_info.c: what an execution shows of itself.
#include "cluster/stage.h"

#include <inttypes.h>

// These two need the lock.
static TaskInfo lone_task_info(const Execution *execution) {
    TaskInfo info = {.progress = execution->root ? task_progress(execution->root) : execution->last_progress,
                     .state = execution->last_state,
                     .started_us = execution->started_us,
                     .ended_us = execution->ended_us};
    if (execution->root)
        info.state = lone_task_state(execution->root);
    return info;
}

static TaskProgress progress_of(const StageTask *task) {
    const Execution *execution = task->stage->execution;
    bool is_root = task->stage == execution->stages.items && execution->root;
    TaskProgress progress = is_root ? task_progress(execution->root) : task->progress;
    progress.total_splits = MAX(progress.started_splits, task->split_count);
    return progress;
}

TaskState lone_task_state(Task *task) {
    Error err;
    TaskPoll outcome = task_outcome(task, &err);
    return outcome == TASK_FAILED     ? TASK_STATE_FAILED
           : outcome == TASK_FINISHED ? TASK_STATE_FINISHED
                                      : TASK_STATE_RUNNING;
}

TaskProgress execution_progress(Execution *execution) {
    pthread_mutex_lock(&execution->lock);
    TaskProgress total = execution->stages.count ? (TaskProgress){0} : lone_task_info(execution).progress;
    for (const Stage *stage = execution->stages.items;
         stage && stage < execution->stages.items + execution->stages.count; stage++)
        for (uint32_t i = 0; i < stage->tasks.count; i++) {
            TaskProgress more = progress_of(&stage->tasks.items[i]);
            progress_add(&total, &more);
        }
    pthread_mutex_unlock(&execution->lock);
    return total;
}

void execution_annotate(void *context, const Plan *node, TextBuffer *out) {
    Execution *execution = context;
    pthread_mutex_lock(&execution->lock);
    const NodeStats *sum = map_get(&execution->node_stats, (uintptr_t)node);
    NodeStats stats = sum ? *sum : execution->root ? task_node_stats(execution->root, node) : (NodeStats){0};
    pthread_mutex_unlock(&execution->lock);
    buffer_printf(out, "rows: %" PRIu64 ", time: %.2f ms, memory: %.2f MB", stats.rows,
                  (double)stats.busy_ns / 1e6, (double)stats.peak_bytes / (1 << 20));
    if (stats.spilled_bytes)
        buffer_printf(out, ", spilled: %.2f MB", (double)stats.spilled_bytes / (1 << 20));
}

CriticalPath execution_critical_path(Execution *execution) {
    pthread_mutex_lock(&execution->lock);
    CriticalPath path =
        execution->root && !execution->stages.count ? task_critical_path(execution->root) : (CriticalPath){0};
    pthread_mutex_unlock(&execution->lock);
    return path;
}

static void add_task(Arena *arena, StageInfo *stage, const char *query_id, const Node *node, TaskInfo task) {
    task.id = task_id_format(arena, query_id, stage->id, stage->tasks.count);
    task.node_id = text_to_string(arena, text_of(node ? node->id : "local"));
    task.node_uri = text_to_string(arena, text_of(node ? node->uri : ""));
    bool prevails =
        task.state == TASK_STATE_FAILED ||
        (task_state_is_done(task.state) && task_state_is_done(stage->state) ? task.state > stage->state
                                                                            : task.state < stage->state);
    if (stage->tasks.count == 0 || (prevails && stage->state != TASK_STATE_FAILED))
        stage->state = task.state;
    LIST_PUSH(arena, &stage->tasks, task);
}

static uint32_t parent_of(const Fragment *fragment) {
    const Plan *root = fragment->roots.items[0];
    return root->kind == PLAN_SEND ? root->exchange->to : 0;
}

StageInfos execution_stages(Execution *execution, Arena *arena) {
    StageInfos infos = {0};
    pthread_mutex_lock(&execution->lock);
    if (execution->stages.count == 0 && (execution->root || execution->is_leaving)) {
        StageInfo info = {0};
        add_task(arena, &info, execution->query_id,
                 execution->cluster ? nodes_local(execution->cluster->nodes) : NULL,
                 lone_task_info(execution));
        LIST_PUSH(arena, &infos, info);
    }
    for (uint32_t id = 0; id < execution->stages.count; id++) {
        const Stage *stage = &execution->stages.items[id];
        StageInfo info = {.id = id, .parent = parent_of(&stage->spec.fragment)};
        for (const StageTask *task = stage->tasks.items; task < stage->tasks.items + stage->tasks.count;
             task++)
            add_task(arena, &info, execution->query_id, task->node,
                     (TaskInfo){.state = task->state,
                                .progress = progress_of(task),
                                .started_us = task->started_us,
                                .ended_us = task->ended_us});
        LIST_PUSH(arena, &infos, info);
    }
    pthread_mutex_unlock(&execution->lock);
    return infos;
}

// cluster/stage_task.c: drives one task, here by calls or on another node by requests.
#include "base/cpu.h"
#include "cluster/stage.h"

#include <inttypes.h>
#include <stdio.h>

// A connection that was idle may have been closed, so the first retry is immediate.
static const int64_t retry_delays_ms[] = {0, 50, 200};

typedef struct RemoteCall RemoteCall;

static Cluster *cluster_of(const StageTask *task) { return task->stage->execution->cluster; }

static void begin_update(StageTask *task) {
    uint32_t scan_count = task->stage->scans.count;
    arena_reset(task->update_arena);
    task->has_update = false;
    task->update = (TaskUpdate){task->update.sequence + 1,
                                task->update.node,
                                {"", 0},
                                {ARENA_ARRAY(task->update_arena, SplitBatch, scan_count), scan_count, 0}};
}

static void on_local_status(TaskOwner *owner) {
    StageTask *task = CONTAINER_OF(owner, StageTask, owner);
    execution_on_status(task, &task->hosted->status);
}

static void on_local_released(TaskOwner *owner) {
    StageTask *task = CONTAINER_OF(owner, StageTask, owner);
    task->hosted = NULL;
    task->stage->execution->hosted_count--;
    execution_on_released(task->stage->execution);
}

// Its status may ask for more splits at once, so the next update is begun first.
static void flush_locally(StageTask *task) {
    Execution *execution = task->stage->execution;
    TaskUpdate update = task->update;
    Arena *arena = task->update_arena;
    task->update_arena = task->sent_arena;
    task->sent_arena = arena;
    begin_update(task);
    if (!task->hosted) {
        task->owner = (TaskOwner){&execution->options, on_local_status, on_local_released};
        task->hosted = hosted_find_or_add(execution->cluster->worker, task->id);
        task->hosted->owner = &task->owner;
        execution->hosted_count++;
    }
    hosted_update(task->hosted, &update, &task->stage->spec);
}

static void transmit(RemoteCall *remote) {
    HttpClient *client = cluster_of(remote->task)->client;
    remote->sent_ns = clock_monotonic_ns();
    client->send(client, &remote->call);
}

static void on_retry(LoopJob *job) { transmit(CONTAINER_OF(job, RemoteCall, retry)); }

static void begin_call(RemoteCall *remote, const char *method, Text body) {
    StageTask *task = remote->task;
    if (remote == &task->watch)
        snprintf(remote->path, sizeof remote->path, TASK_PATH "%s/status/%" PRIu64, task->id, task->version);
    else
        snprintf(remote->path, sizeof remote->path, TASK_PATH "%s", task->id);
    remote->call.method = method;
    remote->call.body = body;
    remote->is_busy = true;
    remote->failures = 0;
    transmit(remote);
}

static void abort_call(RemoteCall *remote) {
    Cluster *cluster = cluster_of(remote->task);
    if (remote->call.transfer)
        cluster->client->abort(cluster->client, &remote->call);
    loop_cancel(cluster->loop, &remote->retry);
    remote->is_busy = false;
}

static void give_up(StageTask *task, const HttpCall *call) {
    Error err;
    if (call->status == 0) {
        nodes_report_failure(cluster_of(task)->nodes, task->node);
        fail_with(&err, ERR_REMOTE_HOST_GONE, "The worker at %s was lost while it ran the query: %s",
                  task->node->uri, call->failure);
    } else if (call->status == 404) {
        fail_with(&err, ERR_REMOTE_TASK_MISMATCH,
                  "The worker at %s has lost its part of the query; it may have restarted", task->node->uri);
    } else {
        fail_with(&err, ERR_REMOTE_TASK_ERROR, "The worker at %s answered with status %u", task->node->uri,
                  call->status);
    }
    execution_on_status(task, &(TaskStatus){.version = UINT64_MAX,
                                            .state = TASK_STATE_FAILED,
                                            .error = err,
                                            .progress = task->progress});
}

static void on_reply(HttpCall *call) {
    RemoteCall *remote = CONTAINER_OF(call, RemoteCall, call);
    StageTask *task = remote->task;
    Arena *arena = arena_create(NULL);
    TaskStatus status = {0};
    Codec codec = message_open(arena, (Text){call->reply.data, call->status == 200 ? call->reply_bytes : 0});
    codec_task_status(&codec, &status);
    block_free(&call->reply);
    bool was_silent = call->status == 0 && clock_monotonic_ns() - remote->sent_ns >= SILENCE_MS * MS_NS / 2;
    if (!codec.failed) {
        remote->is_busy = false;
        if (remote == &task->change)
            arena_empty(task->sent_arena); // the first body holds the plan
        execution_on_status(task, &status);
        stage_task_flush(task);
        if (!task->is_settled && !task->watch.is_busy && !task->stage->execution->is_stopping)
            begin_call(&task->watch, "GET", (Text){0});
    } else if (remote->failures < COUNT_OF(retry_delays_ms) && !was_silent && call->status != 404) {
        loop_post_at(cluster_of(task)->loop, &remote->retry,
                     clock_monotonic_ns() + retry_delays_ms[remote->failures++] * MS_NS);
    } else {
        give_up(task, call);
    }
    if (task->is_settled) {
        abort_call(&task->change);
        abort_call(&task->watch);
    }
    arena_destroy(arena);
}

void stage_task_open(StageTask *task) {
    Arena *arena = task->stage->execution->loop_arena;
    task->update_arena = arena_child(arena);
    task->sent_arena = arena_child(arena);
    task->change = task->watch =
        (RemoteCall){.call = {.origin = task->node->uri, .timeout_ms = SILENCE_MS, .done = on_reply},
                     .retry.run = on_retry,
                     .task = task};
    task->change.call.path = task->change.path;
    task->watch.call.path = task->watch.path;
    begin_update(task);
    task->update.spec = task->stage->spec_bytes;
    task->has_update = true;
}

void stage_task_flush(StageTask *task) {
    if (!task->has_update || task->change.is_busy || task->is_settled || task->stage->execution->is_stopping)
        return;
    if (task->node->is_local) {
        flush_locally(task);
        return;
    }
    arena_reset(task->sent_arena);
    Codec codec = codec_writer(task->sent_arena);
    codec_task_update(&codec, &task->update);
    begin_update(task);
    begin_call(&task->change, "POST", message_seal(&codec));
}

static bool was_created(const StageTask *task) { return task->update.sequence > 1; }

void stage_task_stop(StageTask *task) {
    if (task->is_settled)
        return;
    if (!was_created(task)) {
        execution_on_status(task, &(TaskStatus){.state = TASK_STATE_CANCELED});
    } else if (task->hosted) {
        bool has_result = task->stage->execution->is_complete && task->stage->spec.fragment.id == 0;
        hosted_end(task->hosted, has_result ? TASK_STATE_FINISHED : TASK_STATE_CANCELED, NULL);
    } else {
        abort_call(&task->change);
        abort_call(&task->watch);
        begin_call(&task->change, "DELETE", (Text){0});
    }
}

void stage_task_release(StageTask *task) {
    if (task->hosted) {
        hosted_release(task->hosted);
    } else if (!task->is_settled) {
        abort_call(&task->change);
        worker_send_farewell(cluster_of(task)->worker, task->node->uri, task->id);
        execution_on_status(
            task,
            &(TaskStatus){.version = UINT64_MAX, .state = TASK_STATE_CANCELED, .progress = task->progress});
    }
}

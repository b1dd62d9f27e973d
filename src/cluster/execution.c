// cluster/execution.c: starts all of a query's stages at once, watches their tasks, and stops them together.
// The root's result is complete only if every task that it needs has said that its own is, so a failure
// anywhere can delay it but never shorten it.
#include "base/cpu.h"
#include "cluster/stage.h"
#include "optimize/distribute.h"
#include "optimize/optimize.h"

enum { LINGER_MS = 250, MOST_RESTARTS = 3 };

static NodeList choose_nodes(Cluster *cluster, NameList shunned, Arena *arena) {
    NodeList all = nodes_acquire(cluster->nodes, arena), chosen = {0};
    FOR_EACH (node, all) {
        bool is_shunned = false;
        FOR_EACH (id, shunned)
            is_shunned |= strcmp(id, node->id) == 0;
        if (!is_shunned)
            LIST_PUSH(arena, &chosen, node);
    }
    return chosen.count ? chosen : all;
}

Execution *execution_plan(Cluster *cluster, NameList shunned, Planner *planner, const Plan *plan) {
    Execution *execution = ARENA_NEW(planner->arena, Execution);
    *execution = (Execution){.cluster = cluster,
                             .arena = planner->arena,
                             .node_stats.arena = planner->arena,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .released = PTHREAD_COND_INITIALIZER};
    ClusterShape shape = {.coordinator_works = !cluster};
    if (cluster) {
        execution->nodes = choose_nodes(cluster, shunned, planner->arena);
        shape.node_count = execution->nodes.count;
        FOR_EACH (node, execution->nodes)
            shape.coordinator_works |= node->is_local;
    }
    return distribute(planner, plan, shape, &execution->fragments) ? execution : NULL;
}

const Fragments *execution_fragments(const Execution *execution) { return &execution->fragments; }

static void lock(Execution *execution) { pthread_mutex_lock(&execution->lock); }
static void unlock(Execution *execution) { pthread_mutex_unlock(&execution->lock); }
static void notify(const Execution *execution) { execution->options.notify(execution->options.context); }

static void for_each_task(Execution *execution, void (*visit)(StageTask *task)) {
    for (uint32_t stage = execution->stages.count; stage-- > 0;) // senders before their readers
        for (uint32_t i = 0; i < execution->stages.items[stage].tasks.count; i++)
            visit(&execution->stages.items[stage].tasks.items[i]);
}

static void stop_tasks(LoopJob *job) {
    Execution *execution = CONTAINER_OF(job, Execution, stop);
    if (execution->is_stopping)
        return;
    Error ignored;
    execution->is_stopping = true;
    execution->is_complete = execution->root && task_outcome(execution->root, &ignored) == TASK_FINISHED;
    for_each_task(execution, stage_task_stop);
}

void execution_cancel(Execution *execution, const Error *reason) {
    lock(execution);
    if (!execution->has_failed)
        execution->error = *reason;
    execution->has_failed = true;
    if (execution->root)
        task_cancel(execution->root, reason);
    if (execution->stages.count && !execution->is_leaving)
        loop_post(execution->cluster->loop, &execution->stop);
    unlock(execution);
}

void execution_fail(Execution *execution, const Error *error) {
    execution_cancel(execution, error);
    notify(execution);
}

// A sender that cannot be reached is likelier to be at fault than its reader. But no query can do without the
// coordinator.
static void fail_by(const StageTask *task, const TaskStatus *status, const Error *error) {
    Execution *execution = task->stage->execution;
    const Node *sender =
        error->code == ERR_PAGE_TRANSPORT_ERROR && status->blamed_node < execution->nodes.count
            ? execution->nodes.items[status->blamed_node]
            : NULL;
    lock(execution);
    if (!execution->has_failed)
        execution->culprit = sender && !sender->is_local ? sender : task->node;
    unlock(execution);
    execution_fail(execution, error);
}

const char *execution_culprit(Execution *execution) {
    lock(execution);
    const Node *node = execution->culprit;
    unlock(execution);
    return node ? node->id : NULL;
}

static void settle(StageTask *task) {
    Execution *execution = task->stage->execution;
    task->is_settled = true;
    splits_on_task_end(task);
    lock(execution);
    task->ended_us = clock_epoch_us();
    execution->is_settled = --execution->unsettled_count == 0;
    unlock(execution);
    if (execution->unsettled_count == 0 && execution->is_lingering)
        loop_post(execution->cluster->loop, &execution->release);
    if (execution->unsettled_count == 0 && execution->options.is_analyzed)
        notify(execution);
}

// The stage's sums gain what is new since the task's last report. Needs the lock.
static void note_node_stats(StageTask *task, const TaskStatus *status) {
    for (uint32_t i = 0; i < MIN(status->nodes.count, task->stage->measured_count); i++) {
        NodeStats before = task->node_stats[i], now = task->node_stats[i] = status->nodes.items[i];
        node_stats_add(&task->stage->node_stats[i],
                       (NodeStats){now.rows - before.rows, now.busy_ns - before.busy_ns,
                                   now.peak_bytes - before.peak_bytes,
                                   now.spilled_bytes - before.spilled_bytes, now.work});
    }
}

void execution_on_status(StageTask *task, const TaskStatus *status) {
    Execution *execution = task->stage->execution;
    if (task->is_settled || status->version < task->version)
        return;
    bool is_root = task->stage == execution->stages.items;
    task->version = status->version;
    lock(execution);
    // It gave all that was wanted of it, though the last acknowledgement may still have been on its way.
    bool was_taken = status->state == TASK_STATE_CANCELED && execution->is_complete;
    task->state = was_taken ? TASK_STATE_FINISHED : status->state;
    task->progress = status->progress;
    note_node_stats(task, status);
    if (is_root && task->hosted)
        execution->root = task->hosted->task;
    unlock(execution);
    if (status->state == TASK_STATE_FAILED && !execution->is_complete)
        fail_by(task, status, &status->error);
    else if (status->state == TASK_STATE_CANCELED && !execution->is_stopping)
        fail_by(task, status,
                &(Error){.code = ERR_ABANDONED_TASK, .message = "A worker dropped its part of the query"});
    if (is_root && status->state == TASK_STATE_RUNNING &&
        status->version == 1) // its first page may have come already
        notify(execution);
    if (is_root && (status->state == TASK_STATE_FLUSHING || status->state == TASK_STATE_FINISHED) &&
        !execution->is_stopping)
        loop_post(execution->cluster->loop, &execution->stop);
    if (task_state_is_done(status->state))
        settle(task);
    else if (status->demands.count == task->stage->scans.count && !execution->is_stopping)
        splits_on_demands(task, status->demands.items);
}

static void start_task(StageTask *task) {
    lock(task->stage->execution);
    task->started_us = clock_epoch_us();
    unlock(task->stage->execution);
    stage_task_flush(task);
}

static void start_tasks(LoopJob *job) {
    Execution *execution = CONTAINER_OF(job, Execution, start);
    execution->loop_arena = arena_create(execution->options.budget);
    for_each_task(execution, stage_task_open);
    for (uint32_t i = 0; i < execution->stages.count; i++)
        splits_deal_first(&execution->stages.items[i]);
    for_each_task(execution, start_task);
}

void execution_on_released(Execution *execution) {
    if (execution->hosted_count)
        return;
    loop_cancel(execution->cluster->loop, &execution->stop);
    arena_destroy(execution->loop_arena);
    lock(execution);
    execution->is_released = true;
    pthread_cond_signal(&execution->released);
    unlock(execution);
}

static void release_tasks(LoopJob *job) {
    Execution *execution = CONTAINER_OF(job, Execution, release);
    stop_tasks(&execution->stop);
    if (execution->unsettled_count && execution->is_complete &&
        !execution->is_lingering) { // for the last statistics
        execution->is_lingering = true;
        loop_post_at(execution->cluster->loop, job, clock_monotonic_ns() + LINGER_MS * MS_NS);
        return;
    }
    execution->is_lingering = false;
    loop_cancel(execution->cluster->loop, job);
    for_each_task(execution, stage_task_release);
    lock(execution);
    execution->root = NULL;
    unlock(execution);
    execution_on_released(execution);
}

// Where each stage runs. The coordinator comes after the workers, unless it is one of them.
static TaskSpec place_stages(Execution *execution) {
    Arena *arena = execution->arena;
    const TaskOptions *options = &execution->options;
    TaskSpec spec = {.query_id = execution->query_id,
                     .session = *options->session,
                     .max_memory_bytes = options->budget->limit_bytes,
                     .is_analyzed = options->is_analyzed,
                     .worker_count = execution->nodes.count};
    uint32_t local = 0;
    while (local < execution->nodes.count && !execution->nodes.items[local]->is_local)
        local++;
    if (local == execution->nodes.count) {
        execution->nodes.capacity = 0;
        LIST_PUSH(arena, &execution->nodes, nodes_local(execution->cluster->nodes));
    }

    FOR_EACH (fragment, execution->fragments)
        LIST_PUSH(arena, &spec.placements,
                  fragment_is_spread(fragment) ? EVERY_NODE
                  : fragment->kind == FRAGMENT_COORDINATOR
                      ? local
                      : execution->cluster->next_node++ % spec.worker_count);
    return spec;
}

// A stage learns only of the nodes that it reads from, or starting it would be quadratic in nodes.
static NameList sender_uris(Execution *execution, const TaskSpec *spec, PlanList nodes) {
    NameList uris = {ARENA_ARRAY(execution->arena, const char *, execution->nodes.count), 0, 0};
    FOR_EACH (node, nodes) {
        for (uint32_t i = 0; node->kind == PLAN_RECEIVE && i < spec_task_count(spec, node->exchange->from);
             i++) {
            uint32_t at = spec_task_node(spec, node->exchange->from, i);
            uris.items[at] = execution->nodes.items[at]->uri;
            uris.count = MAX(uris.count, at + 1);
        }
    }
    return uris;
}

static bool plan_stage(Execution *execution, Stage *stage, Error *err) {
    Arena *arena = execution->arena;
    TaskSpec *spec = &stage->spec;
    FOR_EACH (scan, fragment_scans(arena, &spec->fragment)) {
        SplitSource *source = scan->scan.table->ops->splits(scan->scan.table, arena_child(arena), err);
        TRY(source);
        source->scan = plan_describe_scan(arena, &execution->options.session->environment, scan);
        TRY(!source->prepare || source->prepare(source, err));
        LIST_PUSH(arena, &stage->scans, (ScanSplits){.source = source});
    }
    PlanList nodes = fragment_nodes(arena, &spec->fragment);
    spec->node_uris = sender_uris(execution, spec, nodes);
    stage->measured_count = spec_measures(spec, nodes) ? nodes.count : 0;
    stage->node_stats = ARENA_ARRAY(arena, NodeStats, stage->measured_count);
    FOR_EACH (node, spec->is_analyzed ? nodes : (PlanList){0})
        map_put(&execution->node_stats, (uintptr_t)node, &stage->node_stats[node_at]);
    stage->tasks.count = spec_task_count(spec, spec->fragment.id);
    stage->tasks.items = ARENA_ARRAY(arena, StageTask, stage->tasks.count);
    execution->unsettled_count += stage->tasks.count;
    bool is_remote = false;
    for (uint32_t i = 0; i < stage->tasks.count; i++) {
        uint32_t node = spec_task_node(spec, spec->fragment.id, i);
        stage->tasks.items[i] =
            (StageTask){.stage = stage,
                        .node = execution->nodes.items[node],
                        .id = task_id_format(arena, spec->query_id, spec->fragment.id, i),
                        .feeds = ARENA_ARRAY(arena, Feed, stage->scans.count),
                        .node_stats = ARENA_ARRAY(arena, NodeStats, stage->measured_count),
                        .update.node = node};
        is_remote |= !execution->nodes.items[node]->is_local;
    }
    Codec codec = codec_writer(arena);
    TRY(!is_remote ||
        codec_task_spec(&codec, spec, (ConnectorFinder){.metadata = execution->options.session->metadata},
                        err));
    stage->spec_bytes = buffer_text(&codec.out);
    return codec.out.size < TASK_MAX_REQUEST_BYTES / 2 ||
           fail_with(err, ERR_SYNTAX_ERROR, "statement is too large");
}

static bool start_alone(Execution *execution, Error *err) {
    PlanList roots = execution->fragments.items[0]->roots;
    TaskOptions options = execution->options;
    options.may_give_up &= execution->given_up.count < MOST_RESTARTS;
    int64_t started_us = clock_epoch_us();
    Task *task = task_start(roots, &options, err);
    TRY(task);
    if (execution->cluster)
        execution_describe(execution);
    lock(execution);
    execution->started_us = started_us;
    execution->root = task;
    if (execution->has_failed)
        task_cancel(task, &execution->error);
    unlock(execution);
    notify(execution); // its news may have come before it was the root
    return true;
}

bool execution_has_given_up(Execution *execution) {
    lock(execution);
    bool has = execution->root && task_wrong_join(execution->root);
    unlock(execution);
    return has;
}

bool execution_restart(Execution *execution, Planner *planner) {
    const Plan **plan = execution->fragments.items[0]->roots.items;
    TRY(*plan = optimize_again(planner, *plan, task_wrong_join(execution->root)));
    lock(execution);
    LIST_PUSH(execution->arena, &execution->given_up, execution->root);
    execution->root = NULL;
    unlock(execution);
    return start_alone(execution, planner->err);
}

bool execution_start(Execution *execution, const char *query_id, const TaskOptions *options, Error *err) {
    execution->options = *options;
    execution->query_id = query_id;
    if (execution->fragments.count == 1)
        return start_alone(execution, err);
    execution->options.may_give_up = false;
    TaskSpec spec = place_stages(execution);
    Stage *stages = ARENA_ARRAY(execution->arena, Stage, execution->fragments.count);
    FOR_EACH (fragment, execution->fragments) {
        spec.fragment = *fragment;
        stages[fragment_at] = (Stage){.execution = execution, .spec = spec};
        TRY(plan_stage(execution, &stages[fragment_at], err));
    }
    TRY(budget_check(options->budget, err));
    execution->start.run = start_tasks;
    execution->stop.run = stop_tasks;
    execution->release.run = release_tasks;
    lock(execution);
    execution->stages.items = stages;
    execution->stages.count = execution->fragments.count;
    loop_post(execution->cluster->loop, &execution->start);
    unlock(execution);
    execution_describe(execution);
    return true;
}

TaskPoll execution_poll(Execution *execution, const Page **page, Error *err) {
    lock(execution);
    Task *root = execution->root;
    bool awaits_stats = execution->options.is_analyzed && execution->stages.count && !execution->is_settled;
    unlock(execution);
    TaskPoll poll = root ? task_poll(root, page, err) : TASK_PENDING;
    lock(execution);
    if (execution->has_failed) { // with the first cause, rather than the root's cancellation
        *err = execution->error;
        poll = TASK_FAILED;
    }
    unlock(execution);
    return poll == TASK_FINISHED && awaits_stats ? TASK_PENDING : poll;
}

void execution_destroy(Execution *execution) {
    lock(execution);
    Task *lone = execution->stages.count ? NULL : execution->root;
    execution->is_leaving = true;
    if (lone) {
        execution_measure_lone_task(execution);
        execution->ended_us = clock_epoch_us();
        execution->last_progress = task_progress(lone);
        execution->last_state =
            lone_task_state(lone) == TASK_STATE_RUNNING ? TASK_STATE_CANCELED : lone_task_state(lone);
        execution->root = NULL;
    } else if (execution->stages.count) {
        loop_post(execution->cluster->loop, &execution->release);
        while (!execution->is_released)
            pthread_cond_wait(&execution->released, &execution->lock);
    }
    unlock(execution);
    if (lone)
        task_destroy(lone);
    FOR_EACH (task, execution->given_up)
        task_destroy(task);
}

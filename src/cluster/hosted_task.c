// cluster/hosted_task.c: a task's state machine on its node.
// Drivers only post the task's pump; it then looks at everything that may have changed.
#include "cluster/hosted_task.h"

#include "base/cpu.h"

enum { TRIM_DELAY_MS = 250 }; // so that queries in quick succession reuse the pool

static HostedTask **bucket_of(Worker *worker, const char *id) {
    return &worker->buckets[hash_text(text_of(id)) % TASK_BUCKETS];
}

HostedTask *hosted_find(Worker *worker, const char *id) {
    HostedTask *hosted = *bucket_of(worker, id);
    while (hosted && strcmp(hosted->id, id) != 0)
        hosted = hosted->next_in_bucket;
    return hosted;
}

SendPort *hosted_port(const HostedTask *hosted, uint32_t exchange) {
    for (uint32_t i = 0; i < hosted->ports.count; i++)
        if (hosted->ports.items[i].exchange == exchange)
            return &hosted->ports.items[i];
    return NULL;
}

static void post_pump(HostedTask *hosted) { loop_post(hosted->worker->options.loop, &hosted->pump); }

static void set_timer(HostedTask *hosted, int64_t delay_ms) {
    loop_post_at(hosted->worker->options.loop, &hosted->timer, clock_monotonic_ns() + delay_ms * MS_NS);
}

void hosted_keep_alive(HostedTask *hosted) { set_timer(hosted, ABANDONED_MS); }

void hosted_output_moved(HostedTask *hosted) {
    task_wake(hosted->task);
    post_pump(hosted);
}

static void measure_nodes(HostedTask *hosted) {
    hosted->measured_ns = clock_monotonic_ns();
    hosted->status.nodes.count = 0;
    FOR_EACH (node, hosted->measured_nodes)
        LIST_PUSH(hosted->arena, &hosted->status.nodes, task_node_stats(hosted->task, node));
}

void hosted_refresh(HostedTask *hosted) {
    if (!hosted->task)
        return;
    hosted->status.progress = task_progress(hosted->task);
    if (clock_monotonic_ns() > hosted->measured_ns + POLL_MS / 4 * MS_NS)
        measure_nodes(hosted);
}

static void announce(HostedTask *hosted) {
    hosted->status.version++;
    hosted_refresh(hosted);
    http_signal_raise(&hosted->changed);
    if (hosted->owner && !hosted->released)
        hosted->owner->on_status(hosted->owner);
}

void hosted_end(HostedTask *hosted, TaskState state, const Error *error) {
    static const Error canceled = {.code = ERR_USER_CANCELED, .message = "Task was canceled"};
    if (task_state_is_done(hosted->status.state))
        return;
    hosted->worker->task_count -= hosted->status.state != TASK_STATE_PLANNED;
    hosted->status.state = state;
    hosted->status.error = error ? *error : canceled;
    if (hosted->task && state != TASK_STATE_FINISHED)
        task_cancel(hosted->task, &hosted->status.error);
    FOR_EACH (fetcher, hosted->fetchers)
        fetcher_abort(fetcher);
    if (hosted->task)
        measure_nodes(hosted);
    post_pump(hosted);
    announce(hosted);
}

static void free_run(HostedTask *hosted) {
    hosted_refresh(hosted);
    hosted->status.progress.memory_bytes = 0;
    FOR_EACH (port, hosted->ports)
        for (uint32_t i = 0; i < outbox_reader_count(port.outbox); i++)
            http_signal_close(&port.signals[i]);
    if (hosted->task)
        task_destroy(hosted->task);
    arena_destroy(hosted->run_arena);
    hosted->run_arena = NULL;
    hosted->task = NULL;
    hosted->ports.count = hosted->fetchers.count = 0;
    loop_post_at(hosted->worker->options.loop, &hosted->worker->trim,
                 clock_monotonic_ns() + TRIM_DELAY_MS * MS_NS);
}

void hosted_destroy(HostedTask *hosted) {
    Worker *worker = hosted->worker;
    TaskOwner *owner = hosted->owner;
    hosted->released = true;
    hosted_end(hosted, TASK_STATE_CANCELED, NULL);
    free_run(hosted);
    http_signal_close(&hosted->changed);
    loop_cancel(worker->options.loop, &hosted->pump);
    loop_cancel(worker->options.loop, &hosted->timer);
    HostedTask **link = bucket_of(worker, hosted->id);
    while (*link != hosted)
        link = &(*link)->next_in_bucket;
    *link = hosted->next_in_bucket;
    arena_destroy(hosted->arena);
    if (owner)
        owner->on_released(owner);
}

void hosted_release(HostedTask *hosted) {
    hosted->released = true;
    hosted_end(hosted, TASK_STATE_CANCELED, NULL);
    post_pump(hosted);
}

// The loop must not wait for drivers, so it looks again shortly. An owner may still read its task's result.
static void clean_up(HostedTask *hosted) {
    if (hosted->task && !task_is_idle(hosted->task))
        loop_post_at(hosted->worker->options.loop, &hosted->pump, clock_monotonic_ns() + MS_NS);
    else if (hosted->released)
        hosted_destroy(hosted);
    else if (!hosted->owner || !hosted->task || hosted->spec->fragment.id != 0)
        free_run(hosted);
}

// True if every reader is done.
static bool serve_readers(HostedTask *hosted) {
    bool drained = true;
    FOR_EACH (port, hosted->ports) {
        for (uint32_t reader = 0; reader < outbox_reader_count(port.outbox); reader++)
            if (outbox_has_news(port.outbox, reader))
                http_signal_raise(&port.signals[reader]);
        HostedTask *reader = port.local_reader ? hosted_find(hosted->worker, port.local_reader) : NULL;
        if (reader && !task_state_is_done(reader->status.state)) {
            FOR_EACH (fetcher, reader->fetchers)
                if (fetcher_awaits(fetcher, hosted) && fetcher_pump(fetcher))
                    post_pump(reader);
        }
        drained &= outbox_is_drained(port.outbox);
    }
    return drained;
}

static bool update_demands(HostedTask *hosted) {
    bool asks = false;
    for (uint32_t i = 0; i < hosted->scans.count; i++) {
        SplitDemand demand = split_queue_demand(hosted->split_queues[i]);
        asks |= demand.requests != hosted->status.demands.items[i].requests;
        hosted->status.demands.items[i] = demand;
    }
    return asks;
}

static void pump(LoopJob *job) {
    HostedTask *hosted = CONTAINER_OF(job, HostedTask, pump);
    if (task_state_is_done(hosted->status.state)) {
        clean_up(hosted);
        return;
    }
    Error err;
    TaskPoll outcome = task_outcome(hosted->task, &err);
    if (outcome == TASK_FAILED) {
        hosted_end(hosted, TASK_STATE_FAILED, &err);
        return;
    }
    bool settled = serve_readers(hosted);
    FOR_EACH (fetcher, hosted->fetchers)
        settled &= fetcher_pump(fetcher);
    bool asks = update_demands(hosted);
    if (outcome == TASK_FINISHED && settled) {
        hosted_end(hosted, TASK_STATE_FINISHED, NULL);
    } else if (outcome == TASK_FINISHED && hosted->status.state == TASK_STATE_RUNNING) {
        hosted->status.state = TASK_STATE_FLUSHING;
        measure_nodes(hosted); // its query may not wait for a later report
        announce(hosted);
    } else if (asks) {
        announce(hosted);
    }
}

static void on_timer(LoopJob *job) {
    HostedTask *hosted = CONTAINER_OF(job, HostedTask, timer);
    if (!hosted->owner) {
        hosted_release(hosted);
    } else if (!task_state_is_done(hosted->status.state)) {
        set_timer(hosted, POLL_MS / 2);
        announce(hosted);
    }
}

static Outbox *link_outbox(TaskLinks *links, const Plan *send) {
    HostedTask *hosted = CONTAINER_OF(links, HostedTask, links);
    const Exchange *exchange = send->exchange;
    const TaskSpec *spec = hosted->spec;
    Arena *arena = hosted->run_arena;
    if (exchange->first_sender_only && hosted->index > 0)
        return NULL;
    uint32_t count = spec_task_count(spec, exchange->to);
    SendPort port = {exchange->id, outbox_create(arena, count), ARENA_ARRAY(arena, HttpSignal, count), NULL};
    for (uint32_t reader = 0; reader < count; reader++) {
        port.signals[reader].server = hosted->worker->options.server;
        if (spec_task_node(spec, exchange->to, reader) == hosted->node)
            port.local_reader = task_id_format(arena, spec->query_id, exchange->to, reader);
    }
    LIST_PUSH(arena, &hosted->ports, port);
    return port.outbox;
}

static Inbox *link_inbox(TaskLinks *links, const Plan *receive) {
    HostedTask *hosted = CONTAINER_OF(links, HostedTask, links);
    const Exchange *exchange = receive->exchange;
    Inbox *inbox = inbox_create(
        hosted->run_arena, exchange->first_sender_only ? 1 : spec_task_count(hosted->spec, exchange->from));
    for (uint32_t sender = 0; sender < inbox_sender_count(inbox); sender++)
        LIST_PUSH(hosted->run_arena, &hosted->fetchers, fetcher_create(hosted, exchange, inbox, sender));
    return inbox;
}

static SplitQueue *link_splits(TaskLinks *links, const Plan *scan) {
    const HostedTask *hosted = CONTAINER_OF(links, HostedTask, links);
    FOR_EACH (node, hosted->scans)
        if (node == scan)
            return hosted->split_queues[node_at];
    return NULL;
}

static void on_links_news(TaskLinks *links) { post_pump(CONTAINER_OF(links, HostedTask, links)); }

static void on_task_news(void *context) {
    HostedTask *hosted = context;
    post_pump(hosted);
    if (hosted->owner && hosted->spec->fragment.id == 0)
        hosted->owner->options->notify(hosted->owner->options->context);
}

HostedTask *hosted_find_or_add(Worker *worker, const char *id) {
    HostedTask *hosted = hosted_find(worker, id);
    if (hosted)
        return hosted;
    Arena *arena = arena_create(worker->options.budget);
    hosted = ARENA_NEW(arena, HostedTask);
    *hosted = (HostedTask){
        .links = {link_outbox, link_inbox, link_splits, on_links_news, worker->options.budget, 0},
        .worker = worker,
        .arena = arena,
        .id = text_to_string(arena, text_of(id)),
        .next_in_bucket = *bucket_of(worker, id),
        .changed.server = worker->options.server,
        .pump.run = pump,
        .timer.run = on_timer};
    *bucket_of(worker, id) = hosted;
    hosted_keep_alive(hosted);
    return hosted;
}

static const TaskSpec *read_spec(HostedTask *hosted, Text bytes, Error *err) {
    const WorkerOptions *options = &hosted->worker->options;
    TaskSpec *spec = ARENA_NEW(hosted->run_arena, TaskSpec);
    Codec codec = codec_reader(hosted->run_arena, bytes);
    TaskHome home = options->find_home(options->context, hosted->id, hosted->run_arena);
    TRY(codec_task_spec(&codec, spec, home.connectors, err));
    Address address;
    FOR_EACH (uri, spec->node_uris)
        if (uri && home.origin && address_parse_origin(uri, &address) && address_is_wildcard(&address))
            spec->node_uris.items[uri_at] = home.origin;
    return spec;
}

static bool prepare(HostedTask *hosted, const TaskUpdate *update, const TaskSpec *spec, Error *err) {
    hosted->budget.parent = hosted->owner ? hosted->owner->options->budget : hosted->worker->options.budget;
    Arena *arena = hosted->run_arena = arena_create(&hosted->budget);
    TRY(hosted->spec = spec = spec ? spec : read_spec(hosted, update->spec, err));
    hosted->budget.limit_bytes = spec->max_memory_bytes;
    if (hosted->worker->options.spill && !spec->session.settings.no_spill)
        hosted->links.budget = spill_space_frame_budget(hosted->worker->options.spill);
    hosted->node = update->node;
    hosted->index = fragment_is_spread(&spec->fragment) ? update->node : 0;
    hosted->links.sender_count = spec_task_count(spec, spec->fragment.id);
    hosted->scans = fragment_scans(arena, &spec->fragment);
    hosted->split_queues = ARENA_ARRAY(arena, SplitQueue *, hosted->scans.count);
    for (uint32_t i = 0; i < hosted->scans.count; i++) {
        hosted->split_queues[i] = split_queue_create(arena);
        LIST_PUSH(hosted->arena, &hosted->status.demands, (SplitDemand){0});
    }
    return true;
}

static bool start(HostedTask *hosted, Error *err) {
    const WorkerOptions *worker = &hosted->worker->options;
    TaskOptions options = {.executor = worker->executor,
                           .session = &hosted->spec->session,
                           .budget = &hosted->budget,
                           .spill = worker->spill,
                           .links = &hosted->links,
                           .time_operators = true,
                           .notify = on_task_news,
                           .context = hosted};
    TRY(hosted->task = task_start(hosted->spec->fragment.roots, &options, err));
    PlanList nodes = fragment_nodes(hosted->run_arena, &hosted->spec->fragment);
    if (spec_measures(hosted->spec, nodes))
        hosted->measured_nodes = nodes;
    hosted->measured_ns = clock_monotonic_ns();
    hosted->status.state = TASK_STATE_RUNNING;
    hosted->worker->task_count++;
    if (hosted->owner)
        set_timer(hosted, POLL_MS / 2);
    post_pump(hosted);
    announce(hosted);
    return true;
}

void hosted_update(HostedTask *hosted, const TaskUpdate *update, const TaskSpec *spec) {
    if (task_state_is_done(hosted->status.state) || update->sequence <= hosted->sequence)
        return;
    Error err;
    bool is_new = hosted->sequence == 0, ok = !is_new || prepare(hosted, update, spec, &err);
    hosted->sequence = update->sequence;
    for (uint32_t i = 0; ok && i < MIN(update->batches.count, hosted->scans.count); i++) {
        const SplitBatch *batch = &update->batches.items[i];
        split_queue_add(hosted->split_queues[i], batch->splits.items, batch->splits.count, batch->are_last);
    }
    if (!is_new)
        task_wake(hosted->task);
    else if (!ok || !start(hosted, &err))
        hosted_end(hosted, TASK_STATE_FAILED, &err);
}

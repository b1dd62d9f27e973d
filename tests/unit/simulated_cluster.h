// The real scheduler, loop and root task, against workers that are only an HttpClient and a table that is
// only a count of splits. The workers speak the real messages, and keep real split queues and outboxes.
//
// Time is simulated, so a run gives the same counts on any machine. It passes while the loop idles, and by a
// fixed cost for each request. Link with --wrap for the three functions at the end of this file.
#pragma once
#include "cluster/execution.h"
#include "cluster/messages.h"

#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef struct Scenario {
    uint32_t worker_count, thread_count, split_count, max_splits_per_node;
    int64_t split_ns;   // of one thread
    int64_t request_ns; // what HTTP and signing cost the coordinator's loop
    // Each of the rest is off when it is zero.
    uint32_t slow_every, slowdown;      // every such worker, from the first, is that many times slower
    uint32_t lose_every, damage_every;  // every such reply
    uint32_t cancel_after, crash_after; // splits listed; it is the first worker that crashes
} Scenario;

typedef struct Outcome {
    TaskPoll poll;
    Error error;
    uint64_t reported_splits; // the sum of the result's rows: each task sends how many it took
    uint32_t listed, assigned_once, most_queued, still_queued, tasks_left;
    uint32_t *taken; // by each worker
    uint64_t requests, request_bytes, repeated_updates;
    int64_t first_done_ns, last_done_ns; // simulated, until the first and last task ran out
    int64_t loop_cpu_ns;                 // real
    size_t peak_bytes;                   // of the query on the coordinator
} Outcome;

typedef struct Simulation Simulation;
typedef struct SimulatedWorker SimulatedWorker;

typedef enum Route { ROUTE_CHANGE, ROUTE_WATCH, ROUTE_RESULTS, ROUTE_COUNT } Route;

// One request, which arrives, perhaps waits, and is answered.
typedef struct Connection {
    SimulatedWorker *worker;
    HttpCall *call;
    LoopJob serve, deliver;
    int64_t deadline_ns;
    bool is_waiting;
    uint32_t status;
    Block reply;
    size_t reply_bytes;
} Connection;

struct SimulatedWorker {
    Simulation *simulation;
    Connection connections[ROUTE_COUNT];
    uint32_t faults_in_a_row[ROUTE_COUNT];
    SplitQueue *splits;
    Outbox *outbox;
    uint64_t sequence, version;
    TaskState state;
    uint32_t received;
    int64_t pace_ns, next_take_ns;
    bool is_starving;
    LoopJob work;
};

struct Simulation {
    HttpClient client;
    Table table;
    SplitSource source;
    Scenario scenario;
    Outcome outcome;
    Arena *arena, *scratch;
    Loop *loop;
    Cluster cluster;
    Execution *execution;
    SimulatedWorker *workers;
    uint8_t *assignments; // for each split
    uint32_t open_calls;
    uint64_t replies;
    int64_t start_ns;
    LoopJob tick;
    sem_t news;
};

// The loop looks at its timers once in this time, so it is also what a message takes to travel.
enum { TICK_NS = 500001 };

static _Atomic int64_t simulated_ns = 1;

static void tick(LoopJob *job) {
    Simulation *simulation = CONTAINER_OF(job, Simulation, tick);
    if (simulation->open_calls == 0) // it waits for another thread
        usleep(200);
    simulated_ns += TICK_NS;
    loop_post(simulation->loop, job);
}

static void announce(SimulatedWorker *worker) {
    worker->version++;
    for (Connection *each = worker->connections; each < worker->connections + ROUTE_COUNT; each++)
        if (each->is_waiting)
            loop_post(worker->simulation->loop, &each->serve);
}

static void flush_result(SimulatedWorker *worker) {
    Simulation *simulation = worker->simulation;
    Outcome *outcome = &simulation->outcome;
    Page *page = page_new(simulation->scratch, 1, 1);
    page->columns[0] =
        vector_constant(simulation->scratch, &type_bigint, (Value){.integer = worker->received}, 1);
    outbox_add(worker->outbox, 0, frame_create(NULL, page, &(Error){0}));
    outbox_finish(worker->outbox);
    worker->state = TASK_STATE_FLUSHING;
    outcome->last_done_ns = simulated_ns - simulation->start_ns;
    outcome->first_done_ns = outcome->first_done_ns ? outcome->first_done_ns : outcome->last_done_ns;
    announce(worker);
}

// Takes the splits that its threads would have taken by now.
static void work(LoopJob *job) {
    SimulatedWorker *worker = CONTAINER_OF(job, SimulatedWorker, work);
    while (worker->state == TASK_STATE_RUNNING && !worker->is_starving) {
        if (worker->next_take_ns > simulated_ns) {
            loop_post_at(worker->simulation->loop, job, worker->next_take_ns);
            return;
        }
        bool ended, asks;
        if (split_queue_take(worker->splits, &(Split){0}, &ended, &asks))
            worker->next_take_ns += worker->pace_ns;
        else if (ended)
            flush_result(worker);
        else
            worker->is_starving = true;
        if (asks)
            announce(worker);
    }
}

static void apply_update(SimulatedWorker *worker, Text body) {
    Simulation *simulation = worker->simulation;
    Outcome *outcome = &simulation->outcome;
    TaskUpdate update = {0};
    Codec codec = message_open(simulation->scratch, body);
    codec_task_update(&codec, &update);
    if (codec.failed || update.batches.count != 1 || update.sequence > worker->sequence + 1)
        abort();
    outcome->repeated_updates += update.sequence <= worker->sequence;
    if (update.sequence <= worker->sequence || task_state_is_done(worker->state))
        return;
    work(&worker->work);
    const SplitBatch *batch = update.batches.items;
    FOR_EACH (split, batch->splits)
        simulation->assignments[split.part]++;
    split_queue_add(worker->splits, batch->splits.items, batch->splits.count, batch->are_last);
    worker->sequence = update.sequence;
    worker->received += batch->splits.count;
    outcome->most_queued =
        MAX(outcome->most_queued, worker->received - split_queue_demand(worker->splits).taken);
    if (worker->state == TASK_STATE_PLANNED) {
        worker->state = TASK_STATE_RUNNING;
        announce(worker);
    }
    worker->next_take_ns = MAX(worker->next_take_ns, simulated_ns);
    worker->is_starving = false;
    work(&worker->work);
}

static void end_task(SimulatedWorker *worker, TaskState state) {
    if (task_state_is_done(worker->state))
        return;
    worker->state = state;
    announce(worker);
}

static Text status_of(SimulatedWorker *worker) {
    SplitDemand demand = split_queue_demand(worker->splits);
    Codec codec = codec_writer(worker->simulation->scratch);
    codec_task_status(&codec, &(TaskStatus){.version = worker->version,
                                            .state = worker->state,
                                            .progress.started_splits = demand.taken,
                                            .demands = {&demand, 1, 0}});
    return message_seal(&codec);
}

// Empty while there is nothing to say.
static Text results_of(SimulatedWorker *worker, const HttpCall *call, bool may_wait) {
    const char *token = strchr(strstr(call->path, "/results/") + strlen("/results/"), '/');
    ResultHeader header = {.next_token = token ? strtoull(token + 1, NULL, 10) : 0};
    Delivery delivery = {0};
    if (!token)
        outbox_close(worker->outbox, 0);
    else if (!outbox_fetch(worker->outbox, 0, header.next_token, strchr(token, '?') ? 1 : 0, &delivery))
        abort();
    if (outbox_is_drained(worker->outbox))
        end_task(worker, TASK_STATE_FINISHED);
    if (token && may_wait && !delivery.count && !delivery.complete)
        return (Text){0};
    header = result_header(header.next_token + delivery.count, delivery.complete);
    Codec codec = codec_writer(worker->simulation->scratch);
    CODEC_FIELD(&codec, header);
    for (uint32_t i = 0; i < delivery.count; i++) {
        codec_bytes(&codec, (char *)delivery.frames[i]->bytes.data, delivery.frames[i]->bytes.size);
        frame_release(delivery.frames[i]);
    }
    return buffer_text(&codec.out);
}

static Text answer(Connection *connection) {
    SimulatedWorker *worker = connection->worker;
    const HttpCall *call = connection->call;
    bool may_wait = simulated_ns < connection->deadline_ns;
    if (connection == &worker->connections[ROUTE_RESULTS])
        return results_of(worker, call, may_wait);
    if (strcmp(call->method, "POST") == 0)
        apply_update(worker, call->body);
    else if (strcmp(call->method, "DELETE") == 0)
        end_task(worker, TASK_STATE_CANCELED);
    else if (may_wait && worker->version <= strtoull(strrchr(call->path, '/') + 1, NULL, 10))
        return (Text){0};
    return status_of(worker);
}

static bool has_crashed(const SimulatedWorker *worker) {
    const Simulation *simulation = worker->simulation;
    return worker == simulation->workers && simulation->scenario.crash_after &&
           simulation->outcome.listed >= simulation->scenario.crash_after;
}

static bool is_multiple(uint64_t number, uint32_t every) { return every && number % every == 0; }

static void serve(LoopJob *job) {
    Connection *connection = CONTAINER_OF(job, Connection, serve);
    Simulation *simulation = connection->worker->simulation;
    bool crashed = has_crashed(connection->worker);
    arena_reset(simulation->scratch);
    connection->is_waiting = false;
    loop_cancel(simulation->loop, job);
    Text reply = crashed ? (Text){0} : answer(connection);
    if (!crashed && reply.size == 0) {
        connection->is_waiting = true;
        loop_post_at(simulation->loop, job, connection->deadline_ns);
        return;
    }
    simulation->replies++;
    // A fourth fault in a row would rightly count as the loss of the worker.
    uint32_t *faults = &connection->worker->faults_in_a_row[connection - connection->worker->connections];
    bool is_lost = *faults < 3 && is_multiple(simulation->replies, simulation->scenario.lose_every);
    bool is_damaged = *faults < 3 && is_multiple(simulation->replies, simulation->scenario.damage_every);
    *faults = is_lost || is_damaged ? *faults + 1 : 0;
    connection->status = crashed || is_lost ? 0 : 200;
    connection->reply_bytes = connection->status ? reply.size : 0;
    if (connection->status) {
        connection->reply = block_overdraw(NULL, reply.size);
        char *bytes = memcpy(connection->reply.data, reply.data, reply.size);
        if (is_damaged && reply.size)
            bytes[reply.size - 1] ^= 1;
    }
    loop_post_at(simulation->loop, &connection->deliver, simulated_ns + 1);
}

static void hang_up(HttpClient *client, HttpCall *call) {
    Simulation *simulation = CONTAINER_OF(client, Simulation, client);
    Connection *connection = call->transfer;
    if (!connection)
        return;
    loop_cancel(simulation->loop, &connection->serve);
    loop_cancel(simulation->loop, &connection->deliver);
    block_free(&connection->reply);
    connection->is_waiting = false;
    connection->call = call->transfer = NULL;
    simulation->open_calls--;
}

static void deliver(LoopJob *job) {
    Connection *connection = CONTAINER_OF(job, Connection, deliver);
    HttpCall *call = connection->call;
    call->status = connection->status;
    call->reply = connection->reply;
    call->reply_bytes = connection->reply_bytes;
    strcpy(call->failure, call->status ? "" : "Connection reset by peer");
    connection->reply = (Block){0};
    hang_up(&connection->worker->simulation->client, call);
    call->done(call);
}

static void send_call(HttpClient *client, HttpCall *call) {
    Simulation *simulation = CONTAINER_OF(client, Simulation, client);
    SimulatedWorker *worker = &simulation->workers[strtoul(strrchr(call->origin, '-') + 1, NULL, 10)];
    Connection *connection = &worker->connections[strstr(call->path, "/results/")  ? ROUTE_RESULTS
                                                  : strstr(call->path, "/status/") ? ROUTE_WATCH
                                                                                   : ROUTE_CHANGE];
    if (connection->call)
        abort();
    if (simulation->outcome.requests++ == 0)
        simulation->start_ns = simulated_ns;
    simulation->outcome.request_bytes += call->body.size;
    simulation->open_calls++;
    simulated_ns += simulation->scenario.request_ns;
    connection->call = call;
    connection->deadline_ns = simulated_ns + POLL_MS * MS_NS;
    call->transfer = connection;
    loop_post_at(simulation->loop, &connection->serve, simulated_ns + 1);
}

static bool next_split(SplitSource *source, Split *split, bool *found, UNUSED Error *err) {
    Simulation *simulation = CONTAINER_OF(source, Simulation, source);
    uint32_t *listed = &simulation->outcome.listed;
    *split = (Split){.location = "/lake/sales/orders/day=2024-01-01/part-00000.parquet", .part = *listed};
    *found = *listed < simulation->scenario.split_count;
    *listed += *found;
    if (*found && *listed == simulation->scenario.cancel_after)
        execution_cancel(simulation->execution, &(Error){.code = ERR_USER_CANCELED});
    return true;
}

static SplitSource *list_splits(const Table *table, UNUSED Arena *arena, UNUSED Error *err) {
    return &CONTAINER_OF((Table *)table, Simulation, table)->source;
}

static bool count_rows(UNUSED Table *table, double *count, UNUSED Error *err) {
    *count = 1e12;
    return true;
}

static Text save_table(UNUSED const Table *table, UNUSED Arena *arena) { return text_of("simulated"); }

static const Plan *plan_simulated_scan(Simulation *simulation, Planner *planner) {
    static const TableOps ops = {.row_count = count_rows, .splits = list_splits, .save = save_table};
    static const uint32_t position = 0;
    simulation->table = (Table){.ops = &ops, .name = {"simulated", "default", "splits"}};
    LIST_PUSH(planner->arena, &simulation->table.columns, (ColumnDef){.name = "taken", .type = &type_bigint});
    return plan_scan(planner, &simulation->table,
                     EXPRS(planner->arena, plan_column(planner, "taken", &type_bigint)), &position);
}

static void add_worker(Simulation *simulation, uint32_t index) {
    const Scenario *scenario = &simulation->scenario;
    SimulatedWorker *worker = &simulation->workers[index];
    *worker =
        (SimulatedWorker){.simulation = simulation,
                          .splits = split_queue_create(simulation->arena),
                          .outbox = outbox_create(simulation->arena, 1),
                          .pace_ns = scenario->split_ns / scenario->thread_count *
                                     (is_multiple(index, scenario->slow_every) ? scenario->slowdown : 1),
                          .work.run = work};
    for (Route route = 0; route < ROUTE_COUNT; route++)
        worker->connections[route] =
            (Connection){.worker = worker, .serve.run = serve, .deliver.run = deliver};
    const char *uri = string_format(simulation->arena, "http://simulated-worker-%u", index);
    nodes_announce(simulation->cluster.nodes, &(NodeSpec){uri, uri, scenario->thread_count, 0});
}

static int64_t thread_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * MS_NS + now.tv_nsec;
}

static void on_news(void *simulation) { sem_post(&((Simulation *)simulation)->news); }

static void read_result(Simulation *simulation) {
    Outcome *outcome = &simulation->outcome;
    for (const Page *page;
         (outcome->poll = execution_poll(simulation->execution, &page, &outcome->error)) == TASK_PAGE ||
         outcome->poll == TASK_PENDING;) {
        if (outcome->poll == TASK_PENDING)
            sem_wait(&simulation->news);
        for (uint32_t row = 0; outcome->poll == TASK_PAGE && row < page->row_count; row++)
            outcome->reported_splits += (uint64_t)vector_get(page->columns[0], row).integer;
    }
}

static void stop_when_quiet(void *context) {
    Simulation *simulation = context;
    simulation->outcome.loop_cpu_ns = thread_cpu_ns();
    if (simulation->open_calls)
        return;
    loop_cancel(simulation->loop, &simulation->tick);
    FOR_EACH (node, nodes_acquire(simulation->cluster.nodes, simulation->scratch))
        simulation->outcome.still_queued += node->queued_splits;
    arena_reset(simulation->scratch);
    for (uint32_t i = 0; i < simulation->scenario.worker_count; i++)
        loop_cancel(simulation->loop, &simulation->workers[i].work);
    worker_destroy(simulation->cluster.worker);
    simulation->cluster.worker = NULL;
}

static void run_query(Simulation *simulation, Executor *executor) {
    Budget budget = {0};
    Outcome *outcome = &simulation->outcome;
    Session session = {.environment.user = "simulation"};
    Planner planner = {.arena = arena_create(&budget), .session = &session, .err = &outcome->error};
    TaskOptions options = {executor, &session, &budget, .notify = on_news, .context = simulation};
    simulation->execution = execution_plan(&simulation->cluster, (NameList){0}, &planner,
                                           plan_simulated_scan(simulation, &planner));
    if (simulation->execution && execution_start(simulation->execution, "query", &options, planner.err)) {
        loop_post(simulation->loop, &simulation->tick);
        read_result(simulation);
        execution_destroy(simulation->execution);
    }
    while (simulation->cluster.worker)
        loop_call(simulation->loop, stop_when_quiet, simulation);
    arena_destroy(planner.arena);
    outcome->peak_bytes = budget.peak_bytes;
}

// Scans the table once. `arena` holds the workers and the outcome's list.
static Outcome simulate(Arena *arena, Scenario scenario) {
    Simulation *simulation = ARENA_NEW(arena, Simulation);
    Outcome *outcome = &simulation->outcome;
    Budget budget = {0};
    Executor *executor = executor_create(1, &outcome->error);
    Loop *loop = loop_create(PLANNER_STACK_BYTES, &outcome->error);
    if (!executor || !loop)
        abort();
    *simulation = (Simulation){
        .client = {send_call, hang_up},
        .source.next = next_split,
        .scenario = scenario,
        .arena = arena,
        .scratch = arena_child(arena),
        .loop = loop,
        .cluster = {.loop = loop,
                    .client = &simulation->client,
                    .nodes = nodes_create(&(NodeSpec){"coordinator", "http://coordinator", 1, 0}, false),
                    .worker = worker_create(&(WorkerOptions){.loop = loop,
                                                             .client = &simulation->client,
                                                             .executor = executor,
                                                             .budget = &budget}),
                    .max_splits_per_node = scenario.max_splits_per_node},
        .workers = ARENA_ARRAY(arena, SimulatedWorker, scenario.worker_count),
        .assignments = ARENA_ARRAY(arena, uint8_t, scenario.split_count),
        .tick.run = tick};
    sem_init(&simulation->news, 0, 0);
    for (uint32_t i = 0; i < scenario.worker_count; i++)
        add_worker(simulation, i);
    run_query(simulation, executor);
    loop_destroy(loop);
    executor_destroy(executor);
    nodes_destroy(simulation->cluster.nodes);
    sem_destroy(&simulation->news);
    outcome->taken = ARENA_ARRAY(arena, uint32_t, scenario.worker_count);
    for (uint32_t i = 0; i < scenario.worker_count; i++) {
        const SimulatedWorker *worker = &simulation->workers[i];
        outcome->taken[i] = split_queue_demand(worker->splits).taken;
        outcome->tasks_left += worker->sequence && !task_state_is_done(worker->state) && !has_crashed(worker);
    }
    for (uint32_t i = 0; i < scenario.split_count; i++)
        outcome->assigned_once += simulation->assignments[i] == 1;
    return *outcome;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
int64_t __wrap_clock_monotonic_ns(void);
int64_t __wrap_clock_monotonic_ns(void) { return simulated_ns; }
// The coordinator has no HTTP server, so no request waits on it.
void __wrap_http_signal_raise(HttpSignal *signal), __wrap_http_signal_close(HttpSignal *signal);
void __wrap_http_signal_raise(UNUSED HttpSignal *signal) {}
void __wrap_http_signal_close(UNUSED HttpSignal *signal) {}
// NOLINTEND(bugprone-reserved-identifier)

// cluster/hosted_task.h: a task on this node, with its queues to other tasks. Everything here is the loop's.
// A request may name a task before it is created or after it has ended, so an entry exists for any id that
// is asked about, and stays for a while with nothing but its last status.
#pragma once
#include "cluster/messages.h"
#include "cluster/worker.h"

typedef struct HostedTask HostedTask;
typedef struct Fetcher Fetcher;

enum { TASK_BUCKETS = 1024 };

struct Worker {
    WorkerOptions options;
    HostedTask *buckets[TASK_BUCKETS];
    uint32_t task_count;
    LoopJob trim;
    struct Farewell *farewells;
    Arena *arena;
};

// An outbox, and those who wait on it.
typedef struct SendPort {
    uint32_t exchange;
    Outbox *outbox;
    HttpSignal *signals;      // for each reader
    const char *local_reader; // the id of the one in this process, or NULL
} SendPort;

// For a task of this coordinator's own, which borrows its query's plan and budget.
typedef struct TaskOwner {
    const TaskOptions *options; // notify() is called only for a task with a result
    void (*on_status)(struct TaskOwner *owner);
    void (*on_released)(struct TaskOwner *owner);
} TaskOwner;

struct HostedTask {
    TaskLinks links;
    Worker *worker;
    Arena *arena; // holds the entry
    const char *id;
    HostedTask *next_in_bucket;
    TaskStatus status;
    uint64_t sequence;
    HttpSignal changed;
    LoopJob pump, timer;
    TaskOwner *owner;
    bool released;

    // From its start until it has ended and its drivers have stopped:
    Arena *run_arena;
    const TaskSpec *spec;
    uint32_t node, index;
    Budget budget;
    Task *task;
    PlanList scans, measured_nodes;
    int64_t measured_ns;
    SplitQueue **split_queues;
    LIST(SendPort) ports;
    LIST(Fetcher *) fetchers;
};

HostedTask *hosted_find(Worker *worker, const char *id); // or NULL
HostedTask *hosted_find_or_add(Worker *worker, const char *id);
// Applies an update, and starts the task with the first. A task with an owner takes `spec`, else the
// update's.
void hosted_update(HostedTask *hosted, const TaskUpdate *update, const TaskSpec *spec);
// Brings the progress in `status` up to date.
void hosted_refresh(HostedTask *hosted);
// Does nothing if it has ended. `error` is for TASK_STATE_FAILED.
void hosted_end(HostedTask *hosted, TaskState state, const Error *error);
// The coordinator has asked about it.
void hosted_keep_alive(HostedTask *hosted);
// Ends a task for its owner, who must keep what it lent until on_released().
void hosted_release(HostedTask *hosted);
// At once, waiting for its drivers if need be.
void hosted_destroy(HostedTask *hosted);
SendPort *hosted_port(const HostedTask *hosted, uint32_t exchange); // or NULL
// A reader has taken frames, or given up.
void hosted_output_moved(HostedTask *hosted);

// cluster/fetcher.c: the exchange client, which fills one sender's part of an inbox.
Fetcher *fetcher_create(HostedTask *reader, const Exchange *exchange, Inbox *inbox, uint32_t sender);
// Goes on as far as it can. True once the sender has been told that all has come, or that no more is wanted.
bool fetcher_pump(Fetcher *fetcher);
// Whether it is not done, and reads from that task in this process.
bool fetcher_awaits(const Fetcher *fetcher, const HostedTask *sender);
void fetcher_abort(Fetcher *fetcher);

// cluster/worker.c. Deletes a task on another node, without waiting to hear of it.
void worker_send_farewell(Worker *worker, const char *node_uri, const char *task_id);

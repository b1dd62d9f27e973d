// cluster/worker.h: the tasks on this node, and their REST interface. A coordinator has one too.
// Every call is made on the loop, whose stack must be PLANNER_STACK_BYTES.
#pragma once
#include "exec/executor.h"
#include "exec/spill_space.h"
#include "net/http_client.h"
#include "net/http_server.h"
#include "net/loop.h"
#include "plan/serial.h"

#define TASK_PATH "/v1/task/"
enum { TASK_MAX_REQUEST_BYTES = 256 << 20 };

typedef struct Worker Worker;

// What a task takes from the coordinator that sent it.
typedef struct TaskHome {
    ConnectorFinder connectors;
    // Stands for a wildcard address: a coordinator that listens everywhere cannot know by which address each
    // worker reaches it. May be NULL.
    const char *origin;
} TaskHome;

// What it points to must outlive the worker.
typedef struct WorkerOptions {
    Loop *loop;
    HttpServer *server;
    HttpClient *client; // signs its requests
    Executor *executor;
    Budget *budget;
    SpillSpace *spill;                                                       // NULL if there is none
    TaskHome (*find_home)(void *context, const char *task_id, Arena *arena); // valid until `arena` dies
    void *context;
} WorkerOptions;

Worker *worker_create(const WorkerOptions *options);
void worker_destroy(Worker *worker); // ends its tasks
// Any request under TASK_PATH, once it has been authenticated.
void worker_handle(Worker *worker, HttpRequest *request);
// Those that run, or whose output has not all been taken.
uint32_t worker_task_count(const Worker *worker);

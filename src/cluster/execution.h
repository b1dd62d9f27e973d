// cluster/execution.h: one query's plan running on whatever nodes there are: as one task here, or as stages.
// Its calls are safe from any thread. Only execution_destroy() waits, and it is never called on the loop.
#pragma once
#include "cluster/nodes.h"
#include "cluster/worker.h"
#include "exec/task.h"
#include "plan/fragment.h"

enum { DEFAULT_MAX_SPLITS_PER_NODE = 256 };

// What a coordinator schedules with. The loop must run until every execution has been destroyed.
typedef struct Cluster {
    Loop *loop;
    HttpClient *client;
    Nodes *nodes;
    Worker *worker;
    uint32_t max_splits_per_node; // node-scheduler.max-splits-per-node
    atomic_uint next_node;        // for single stages, which take the nodes in turn
} Cluster;

typedef struct Execution Execution;

// Picks the nodes and cuts the optimised plan into fragments, in the planner's arena. `cluster` is NULL
// when embedded. Fails with NO_NODES_AVAILABLE if a table must be read and no node takes work.
// The nodes whose ids are `shunned` get none if there are others.
MUST_USE Execution *execution_plan(Cluster *cluster, NameList shunned, Planner *planner, const Plan *plan);
const Fragments *execution_fragments(const Execution *execution);
// The rest behave as their namesakes in exec/task.h do. Needs the planner's stack. `query_id` is borrowed.
MUST_USE bool execution_start(Execution *execution, const char *query_id, const TaskOptions *options,
                              Error *err);
MUST_USE TaskPoll execution_poll(Execution *execution, const Page **page, Error *err);
// Whether a query that is one task has given up, for execution_restart() to run a better plan in its place.
bool execution_has_given_up(Execution *execution);
MUST_USE bool execution_restart(Execution *execution, Planner *planner);
// The id of the node whose task was the first to fail, or could not be reached; or NULL.
const char *execution_culprit(Execution *execution);
void execution_cancel(Execution *execution, const Error *reason);
TaskProgress execution_progress(Execution *execution); // of all tasks
// A PlanAnnotator for the fragments' nodes, with sums over each stage's tasks.
void execution_annotate(void *execution, const Plan *node, TextBuffer *out);
// Zeros unless it ran as one task: stages overlap in ways that are not followed.
CriticalPath execution_critical_path(Execution *execution);
// Only after execution_start() has succeeded. Afterwards only execution_stages(), _add_operators(),
// _progress() and _culprit() work.
void execution_destroy(Execution *execution);

// A copy in `arena`, by id; empty before the start.
StageInfos execution_stages(Execution *execution, Arena *arena);
// Completes such a copy, where there is a cluster. The operators' details last as long as the planner's
// arena.
void execution_add_operators(Execution *execution, StageInfos stages, Arena *arena);

// exec/task.h: one plan running on this node. Its calls are safe from any thread, and none but
// task_destroy() waits.
#pragma once
#include "exec/executor.h"
#include "exec/spill_space.h"
#include "plan/plan.h"
#include "spi/progress.h"

typedef struct Task Task;

// Takes a task's rows on its drivers' threads, so that task_poll() gives no page.
typedef struct Outlet {
    // One driver's, of which only append() and finish() are called. Its pages are not loaded.
    PageSink *(*open)(struct Outlet *outlet, TypeList types, Arena *arena);
    // If so, the drivers pause until the next task_poll().
    bool (*is_full)(const struct Outlet *outlet);
} Outlet;

typedef struct TaskOptions {
    Executor *executor;
    const Session *session;
    Budget *budget;          // the query's
    SpillSpace *spill;       // NULL if there is none
    struct TaskLinks *links; // NULL unless the plan is a fragment
    Outlet *outlet;          // may be NULL
    bool time_operators;     // see task_node_stats()
    bool is_analyzed;        // by EXPLAIN ANALYZE, which also wants task_critical_path()
    bool may_give_up;        // see task_wrong_join()
    // Called on an executor thread, with no lock held, when task_poll() may have news. It must not wait.
    void (*notify)(void *context);
    void *context;
} TaskOptions;

typedef enum TaskPoll {
    TASK_FAILED,
    TASK_PAGE,
    TASK_PENDING, // nothing yet: wait for notify()
    TASK_FINISHED,
} TaskPoll;

// Starts at once, on a fragment's roots or a whole plan. These and the session must outlive the task. Needs
// the planner's stack.
MUST_USE Task *task_start(PlanList roots, const TaskOptions *options, Error *err);
// A page has the plan's outputs as flat vectors, and lasts until the next call. The task pauses while a few
// megabytes lie unread. One thread polls at a time.
MUST_USE TaskPoll task_poll(Task *task, const Page **page, Error *err);
// Drivers stop at their next page, and task_poll() fails with `reason`.
void task_cancel(Task *task, const Error *reason);
TaskProgress task_progress(const Task *task);
// Lets every blocked driver look again.
void task_wake(Task *task);
// As task_poll(), but it takes no page: TASK_FINISHED once the drivers have ended.
MUST_USE TaskPoll task_outcome(Task *task, Error *err);
// A task that has given no row yet may give up, when a join's right side proves far larger than its left. It
// then notifies, stays TASK_PENDING, and gives that join here. Otherwise NULL.
const Plan *task_wrong_join(const Task *task);
// Whether no driver runs, so that task_destroy() need not wait.
bool task_is_idle(Task *task);

// Rows and times need `time_operators`, and lack the time slices that are under way.
NodeStats task_node_stats(const Task *task, const Plan *node);

// CPU times, once the task has finished: see exec/critical_path.h.
typedef struct CriticalPath {
    uint64_t length_ns, whole_ns;
} CriticalPath;

CriticalPath task_critical_path(Task *task);

// Cancels, and waits until no driver runs and no notify() is under way. Never from inside notify().
void task_destroy(Task *task);

// exec/task_state.h: what a task's own files share.
#pragma once
#include "exec/operator.h"
#include "net/background.h"

typedef struct Driver {
    Runnable runnable;
    BackgroundJob aside;
    Task *task;
    Pipeline *pipeline;
    uint32_t index;
    uint32_t producing; // the slot whose produce() is next; past the sink, the driver runs jobs
    uint32_t phase;     // whose jobs it takes
    bool must_wait;     // an operator has said so in this slice, so the next runs aside
    bool waiting;       // for the next phase
    struct Feed {
        Slot *slot;
        const Page *page;
    } * feeds; // the operators that are in the middle of a page, innermost last
    uint32_t feed_count;
    Meter meter; // without tallies unless operators are timed
    PieceClock clock;
    struct Driver *next_blocked;
    Error err;
} Driver;

typedef LIST(Pipeline *) Pipelines;

// One run of a recursive query's step: pipelines that join the task for a while. The operator that began it
// waits until they have ended, and then releases it.
typedef struct Round {
    Arena *arena; // only under the task's lock, once it runs
    Pipelines pipelines;
    atomic_uint unended;
} Round;

typedef struct OutputQueue OutputQueue;

struct Task {
    TaskOptions options;
    int64_t started_ns;
    Arena *arena; // not changed once the task runs, except under the lock
    Pipelines pipelines;
    Map slots;           // the first slot of each plan node
    OutputQueue *output; // NULL if it only sends
    SpillAccount spill;
    atomic_bool failed;
    const Plan *_Atomic wrong_join; // it and `has_rows` are set under the output's lock, and never both
    bool has_rows;
    atomic_uint_fast64_t wakes, cpu_ns;

    pthread_mutex_t lock;
    pthread_cond_t idle;
    Error error;
    bool finished;
    TaskProgress progress;
    CriticalPath path; // of the pipelines that have ended, but for:
    uint64_t rounds_ns;
    Pipeline *first_ready, *last_ready;
    uint32_t running_pipelines, ended_pipelines, live_drivers;
    Driver *blocked;
};

// exec/compile.c
void task_compile(Task *task, PlanList roots);
// Compiles what no round changes, for `reader` to wait for, and notes its sinks in `prepared`.
void compile_prepared(Compiler *compiler, Pipeline *reader, const Plan *step, Map *prepared);
// Gives the sink that will hold the step's rows.
struct KeptRows;
const Slot *round_compile(Round *round, Task *task, const Plan *step, const Map *prepared,
                          const struct KeptRows *last_rows);

// exec/task.c
void round_start(Round *round, Task *task);
void round_release(Round *round);

// exec/sharing.c
void slot_init_memory(Slot *slot);            // gives it its budgets and its arena
uint32_t task_driver_count(const Task *task); // of a parallel pipeline
// Between pages. Fails a task that is to blame for an overdraft.
MUST_USE bool task_check_memory(const Task *task, Error *err);

// exec/driver.c
void driver_end_piece(Driver *driver);
// Adds what the meter has counted in a time slice to the slots' statistics.
void driver_report_slice(Driver *driver, int64_t start_ns, int64_t end_ns);
// Runs until the deadline (MORE), a wait (BLOCKED), or the pipeline's end.
Step driver_run(Driver *driver, const Deadline *deadline_ns);

// exec/operators/output.c
OutputQueue *compile_output(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
// The oldest page, or NULL. It lasts until the next call.
const Page *output_take(OutputQueue *queue);

// exec/operator.h: operators, and the pipelines that they form.
// A task is a DAG of pipelines. A pipeline is a tree of slots, from its sources to one sink, and runs in
// several drivers. An Operator fills one slot for one driver; what the drivers share belongs to the Slot. No
// call waits or outlasts a time slice by much. Timing, statistics and cancellation belong to the driver.
#pragma once
#include "exec/critical_path.h"
#include "exec/links.h"
#include "exec/meter.h"
#include "exec/paging.h"
#include "exec/task.h"
#include "expr/evaluator.h"

#include <pthread.h>

typedef struct Operator Operator;
typedef struct Slot Slot;
typedef struct Pipeline Pipeline;

typedef enum Step {
    STEP_FAILED,
    STEP_DONE,
    STEP_MORE,    // call again, with the same input
    STEP_BLOCKED, // call again after task_wake()
} Step;

// An operator sets `*out` if it has a page. The page is borrowed until the operator's next call.
typedef struct OperatorOps {
    size_t operator_bytes; // of the struct that begins with the Operator; it starts as zeros
    bool (*open)(Operator *op);
    Step (*process)(Operator *op, const Page *in, const Page **out);
    // After this driver's input has ended: a source's rows, a join's unmatched ones, a sink's last work.
    Step (*produce)(Operator *op, const Page **out);
    // For a sink, once every driver is that far: how many jobs follow, on any drivers. Zero ends the
    // pipeline.
    bool (*next_phase)(Operator *op, uint32_t *job_count);
    bool (*run_job)(Operator *op, uint32_t job);
    void (*stop)(Slot *slot); // it has been cut; called once, on any driver
} OperatorOps;

struct Operator {
    Slot *slot;
    Arena *arena;   // lasts as long as the slot
    Arena *scratch; // reset before each call
    Error *err;
    Meter *meter; // its driver's; NULL unless operators are timed
    bool has_arrived;
};

// Begins the struct that an operator's drivers share. A sink's slot lasts until its readers' pipelines have
// ended, and any other until its own has.
struct Slot {
    const OperatorOps *ops;
    Task *task;
    Pipeline *pipeline;
    const Plan *plan; // whose statistics it adds to; may be NULL
    Slot *consumer;
    uint32_t index, first_index; // the slots from `first_index` on feed this one
    Operator **operators;        // by driver
    pthread_mutex_t lock;        // for `arena`, and what the slot keeps there
    Arena *arena;
    PagedBudget memory;
    bool is_inner;   // its rows are not the node's
    atomic_bool cut; // nobody wants its rows any more
    atomic_uint arrived;
    atomic_uint_fast64_t output_rows, busy_ns, spilled_bytes;
    WorkSpan work; // under the task's lock
    struct Slot *next_of_node;
};

struct Pipeline {
    struct Round *round; // NULL unless it is part of one
    LIST(Slot *) slots;  // each after those that feed it, so the sink is last
    LIST(Pipeline *) dependencies, dependents;
    bool is_ordered, is_parallel; // one driver, unless some source has much to give and none an order to keep
    bool may_wait;                // for another task, or for the pipeline that it helps
    bool is_helped;
    atomic_bool has_ended;
    uint32_t driver_count;
    // Under the task's lock:
    uint32_t awaited, readers, live_drivers, waiting_drivers, phase, job_count;
    atomic_uint next_job;
    Pipeline *next_ready;
    double table_rows;              // of its scans; infinite if unknown
    atomic_uint_fast64_t read_rows; // of those, so far
    PipelinePath path;              // for EXPLAIN ANALYZE
};

// exec/compile.c. Turns a plan into pipelines, for one task.
typedef struct Compiler Compiler;
// A new slot of `size_bytes`, after the present last one of `pipeline`.
void *compiler_add_slot(Compiler *compiler, Pipeline *pipeline, const Plan *plan, const OperatorOps *ops,
                        size_t size_bytes);
// Adds the slots that give the plan's rows, and then one that takes them.
void *compile_consumer(Compiler *compiler, Pipeline *pipeline, const Plan *input, const Plan *plan,
                       const OperatorOps *ops, size_t size_bytes);
// Adds a slot that takes the rows of the last one.
void *compile_next(Compiler *compiler, Pipeline *pipeline, const Plan *plan, const OperatorOps *ops,
                   size_t size_bytes);
// A pipeline that must end before `reader` begins, unless that is NULL.
Pipeline *compiler_add_pipeline(Compiler *compiler, Pipeline *reader);
// A parallel pipeline that begins when `producer` has ended, and runs beside `helped`, whose end wakes it.
Pipeline *compiler_add_helper(Compiler *compiler, Pipeline *helped, Pipeline *producer);
// Keeps the place where a join will put a filter, for the scans that compiler_join_filter() gives it to.
struct KeyFilter;
typedef struct JoinFilterCell {
    Pipeline *producer;
    const struct KeyFilter *filter; // NULL if the join made none
    LIST(Pipeline *) readers;
} JoinFilterCell;
JoinFilterCell *compiler_join_filter(Compiler *compiler, uint32_t id);
// In a round of a recursive query: the sink that holds the node's rows, or a join's table, for all rounds. Or
// NULL.
Slot *compiler_prepared(const Compiler *compiler, const Plan *plan);
Arena *compiler_arena(const Compiler *compiler);

// exec/operators/. Each adds its node's slots to `pipeline`, the one that gives the node's rows last.
void compile_scan(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_values(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_filter(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_project(Compiler *compiler, Pipeline *pipeline, const Plan *input, const Plan *plan,
                     ExprList exprs);
// `read` lists the outputs that the consumer reads; the join's pages have no vector for the others.
void compile_join(Compiler *compiler, Pipeline *pipeline, const Plan *plan, ExprList read);
// Only its build, for probes that are compiled later and find it with compiler_prepared().
Slot *compile_join_table(Compiler *compiler, Pipeline *reader, const Plan *plan);
void compile_aggregate(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_sort(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_limit(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_write(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_send(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_receive(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_build_filter(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
// Takes `read` as a join does.
void compile_window(Compiler *compiler, Pipeline *pipeline, const Plan *plan, ExprList read);
void compile_pattern(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_unnest(Compiler *compiler, Pipeline *pipeline, const Plan *plan);
void compile_recursive(Compiler *compiler, Pipeline *pipeline, const Plan *plan);

// What operators ask of their task.
const TaskOptions *task_options(const Task *task);

// Does nothing if it is too late for that: see task_wrong_join().
void task_give_up(Task *task, const Plan *join);
void task_add_progress(Task *task, TaskProgress more);

static inline Budget *slot_budget(Slot *slot) { return &slot->memory.budget; }
static inline TaskLinks *slot_links(const Slot *slot) { return task_options(slot->task)->links; }
static inline void slot_notify_links(const Slot *slot) { slot_links(slot)->notify(slot_links(slot)); }
static inline const Environment *operator_environment(const Operator *op) {
    return &task_options(op->slot->task)->session->environment;
}
static inline Evaluator *operator_evaluator(Operator *op, ExprList inputs, ExprList exprs) {
    return evaluator_create(op->arena, operator_environment(op), inputs, exprs);
}
// Says that the driver has taken work that any other could have: see exec/critical_path.h.
void operator_begin_piece(Operator *op);
// Counts this driver in, once. True for the last of the pipeline's drivers.
bool operator_arrive(Operator *op);
// Counts it in if need be. False until all have come; the caller is then blocked.
bool operator_await_others(Operator *op);
// For the rare operator that must wait for the network within a call. It moves the driver from the executor
// to a background thread, for as long as it is asked in every time slice. False until then; the caller is
// blocked.
bool operator_may_wait(Operator *op);
// Ends the slots that feed this one, in every driver.
void slot_stop_input(Slot *slot);

// exec/sharing.c
SpillAccount *task_spill_account(Task *task);
// Whether an operator should put the `held_bytes` that it could on disk, given that it will need
// `more_bytes`.
bool operator_should_spill(const Operator *op, size_t held_bytes, size_t more_bytes);
// How many bytes of rows one driver may now take on at once, to build a table of them or to sort them.
size_t operator_allowance(const Operator *op);
// An arena for rows that cannot be divided any further. It dies with `owner`, and is paged if it outgrows
// memory. It takes the slot's lock.
Arena *slot_holding_arena(Slot *slot, Arena *owner);
// Says whether what comes next in such an arena is large and walked in order. It is then paged sooner.
static inline void holding_arena_expect_paging(Arena *arena, bool is_expected) {
    CONTAINER_OF(arena_budget(arena), PagedBudget, budget)->is_eager = is_expected;
}

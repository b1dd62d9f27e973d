// exec/executor.h: the threads that run every task's drivers, in time slices from a multilevel queue.
// A task sinks to lower levels as it uses CPU time, and each level gets half the share of the one above,
// so a short query is quick beside a long one and a long one never starves.
#pragma once
#include "base/error.h"

#include <stdatomic.h>

typedef struct Executor Executor;

MUST_USE Executor *executor_create(uint32_t thread_count, Error *err);
void executor_destroy(Executor *executor); // after its tasks
uint32_t executor_thread_count(const Executor *executor);

// On the monotonic clock. It is brought forward when work arrives on a higher level.
typedef _Atomic int64_t Deadline;

typedef struct Runnable {
    // Works until about `*deadline_ns`, and never waits. To go on, it submits itself
    // again.
    void (*run)(struct Runnable *runnable, const Deadline *deadline_ns);
    struct Runnable *next;
} Runnable;

void executor_submit(Executor *executor, Runnable *runnable, uint64_t task_cpu_ns);

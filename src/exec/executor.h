// exec/executor.h: the threads that run every task's drivers, in time slices from a multilevel queue.
#pragma once
#include "base/error.h"

typedef struct Executor Executor;

MUST_USE Executor *executor_create(uint32_t thread_count, Error *err);
void executor_destroy(Executor *executor); // after its tasks
uint32_t executor_thread_count(const Executor *executor);

// net/background.h: threads for work that mostly waits for the network. The process has one pool of them,
// which starts empty, grows to a bound and shrinks when idle.
#pragma once
#include "base/cancel.h"

#include <pthread.h>
#include <stdatomic.h>

// Embedded in its owner, and left alone until run() is called or background_withdraw() says true.
typedef struct BackgroundJob {
    void (*run)(struct BackgroundJob *job);
    const atomic_bool *is_cancelled;       // may be NULL; once it is set, the job's requests fail at once
    struct BackgroundJob *previous, *next; // the pool's
} BackgroundJob;

// Jobs begin in order. One must not wait for another that has not begun.
void background_start(BackgroundJob *job);
// True if the job had not begun; then it never will.
bool background_withdraw(BackgroundJob *job);
// Calls `work` for each index below `count`, up to `width` at once, until one fails. The caller takes part.
MUST_USE bool background_for_each(uint32_t count, uint32_t width,
                                  bool (*work)(void *context, uint32_t index, Error *err), void *context,
                                  Error *err);

// Waits for the jobs that there are, and ends the threads. One caller at a time.
void background_end_threads(void);

bool background_is_current(void); // whether the caller is a job
MUST_USE bool background_sleep(uint32_t duration_ms, Error *err);
// Waits until a job has cleared `*is_running`, under `lock`. If the caller is cancelled meanwhile, it passes
// that on by setting the job's flag.
void background_await(pthread_mutex_t *lock, pthread_cond_t *has_changed, const bool *is_running,
                      atomic_bool *is_cancelled);

enum { BACKGROUND_CHECK_MS = 10 }; // how long anything may wait between two checks

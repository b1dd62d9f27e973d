// net/loop.h: the network thread's loop. HTTP handlers, replies and jobs all run on it, one at a time, so
// what only they touch needs no lock. None of them may wait.
#pragma once
#include "base/error.h"

typedef struct Loop Loop;

// Embedded in its owner. Start with `{.run = function}`.
typedef struct LoopJob {
    void (*run)(struct LoopJob *job);
    // The loop's:
    struct LoopJob *previous, *next;
    bool is_posted;
    uint32_t timer; // its place among the timers, from 1
    int64_t due_ns;
} LoopJob;

// From any thread. A job that is posted again before it has begun runs once. Jobs run in order of posting.
void loop_post(Loop *loop, LoopJob *job);
// On the loop: runs the job at `due_ns` on the monotonic clock, in place of any time given before.
void loop_post_at(Loop *loop, LoopJob *job, int64_t due_ns);
// On the loop: forgets the posting and the timer. A job may cancel and free itself while it runs.
void loop_cancel(Loop *loop, LoopJob *job);

// net/loop.h: the network thread's loop. HTTP handlers, replies and jobs all run on it, one at a time, so
// what only they touch needs no lock. None of them may wait.
#pragma once
#include "base/error.h"

typedef struct Loop Loop;

// Starts the loop's thread.
MUST_USE Loop *loop_create(size_t stack_bytes, Error *err);
// From another thread. Jobs that have not begun are dropped.
void loop_destroy(Loop *loop);
// From another thread: runs `function` on the loop, after the jobs posted so far, and waits for it.
void loop_call(Loop *loop, void (*function)(void *context), void *context);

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

// Embedded in its owner. Start with `{.ready = function, .fd = descriptor}`.
typedef struct LoopWatch {
    void (*ready)(struct LoopWatch *watch, uint32_t events);
    int fd;
    uint32_t events; // the loop's
} LoopWatch;

// On the loop: calls ready() for as long as any of `events` (EPOLLIN, EPOLLOUT) holds, or an error does. No
// events end the watch, which may then be freed; that cannot fail.
bool loop_watch(Loop *loop, LoopWatch *watch, uint32_t events);

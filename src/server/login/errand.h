// server/login/errand.h: work that the loop hands to a background thread, and takes back when it is done.
#pragma once
#include "net/background.h"
#include "net/loop.h"

#include <semaphore.h>

// Embedded in its owner. Start with the first three fields.
typedef struct Errand {
    Loop *loop;
    void (*work)(struct Errand *errand); // on another thread
    void (*done)(struct Errand *errand); // on the loop; it may free the errand, or start it again
    bool is_running;
    atomic_bool is_cancelled;
    BackgroundJob job;
    LoopJob finish;
    sem_t has_worked;
} Errand;

// Both on the loop. The second waits for work that has begun, and done() is not called.
void errand_start(Errand *errand);
void errand_abandon(Errand *errand);

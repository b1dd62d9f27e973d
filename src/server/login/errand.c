// server/login/errand.c: from the loop to the background pool, and back.
#include "server/login/errand.h"

static void work(BackgroundJob *job) {
    Errand *errand = CONTAINER_OF(job, Errand, job);
    errand->work(errand);
    loop_post(errand->loop, &errand->finish);
    sem_post(&errand->has_worked);
}

static void join(Errand *errand) {
    while (sem_wait(&errand->has_worked) != 0)
        continue;
}

static void finish(LoopJob *job) {
    Errand *errand = CONTAINER_OF(job, Errand, finish);
    join(errand);
    errand->is_running = false;
    errand->done(errand);
}

void errand_start(Errand *errand) {
    errand->is_running = true;
    errand->job = (BackgroundJob){.run = work, .is_cancelled = &errand->is_cancelled};
    errand->finish.run = finish;
    sem_init(&errand->has_worked, 0, 0);
    background_start(&errand->job);
}

void errand_abandon(Errand *errand) {
    if (!errand->is_running)
        return;
    errand->is_cancelled = true;
    if (!background_withdraw(&errand->job))
        join(errand);
    loop_cancel(errand->loop, &errand->finish);
    errand->is_running = false;
}

// The multilevel queue, by counts of slices. The test defines the clock, so every slice costs the same.
#include "base/cpu.h"
#include "exec/executor.h"
#include "random.h"

#include <semaphore.h>
#include <stdatomic.h>

enum { SECOND_NS = 1000 * 1000 * 1000 };

static _Thread_local int64_t now_ns;

int64_t clock_monotonic_ns(void) { return now_ns; }

typedef struct Race {
    Executor *executor;
    sem_t begin, done;
    atomic_int slices_left;
} Race;

typedef struct Job {
    Runnable runnable;
    Race *race;
    uint64_t cpu_ns; // which fixes its level
    int first_slice; // it joins the race when this many slices are left; zero for at once
    int slices;
    struct Job *follower;
} Job;

static void run_slice(Runnable *runnable, const Deadline *deadline_ns) {
    Job *job = (Job *)runnable;
    Race *race = job->race;
    int left = atomic_fetch_sub(&race->slices_left, 1);
    if (left <= 0) {
        sem_post(&race->done);
        return;
    }
    now_ns = *deadline_ns;
    job->slices++;
    if (job->follower && job->follower->first_slice == left)
        executor_submit(race->executor, &job->follower->runnable, job->follower->cpu_ns);
    executor_submit(race->executor, runnable, job->cpu_ns);
}

static void hold_thread(Runnable *runnable, UNUSED const Deadline *deadline_ns) {
    sem_wait(&((Job *)runnable)->race->begin);
}

static void run_race(Job *jobs, size_t count, int slices, uint32_t threads) {
    Error err;
    Race race = {.executor = executor_create(threads, &err), .slices_left = slices};
    assert_int_equal(executor_thread_count(race.executor), threads);
    sem_init(&race.begin, 0, 0);
    sem_init(&race.done, 0, 0);
    Job gate = {.runnable.run = hold_thread, .race = &race};
    executor_submit(race.executor, &gate.runnable, 0);
    for (Job *job = jobs; job < jobs + count; job++) {
        job->runnable.run = run_slice;
        job->race = &race;
        if (!job->first_slice)
            executor_submit(race.executor, &job->runnable, job->cpu_ns);
    }
    sem_post(&race.begin);
    for (size_t i = 0; i < count; i++)
        sem_wait(&race.done);
    executor_destroy(race.executor);
}

static void jobs_of_one_level_take_turns(UNUSED void **state) {
    Job jobs[3] = {0};
    run_race(jobs, COUNT_OF(jobs), 300, 1);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_int_equal(jobs[i].slices, 100);
}

static void each_level_gets_half_the_share_of_the_one_above(UNUSED void **state) {
    Job jobs[] = {{.cpu_ns = 0},
                  {.cpu_ns = SECOND_NS / 2},
                  {.cpu_ns = 5ull * SECOND_NS},
                  {.cpu_ns = 30ull * SECOND_NS},
                  {.cpu_ns = 3600ull * SECOND_NS}};
    run_race(jobs, COUNT_OF(jobs), 3100, 1);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_in_range(jobs[i].slices, (1600 >> i) - 2, (1600 >> i) + 2);
}

static void an_idle_level_saves_up_no_share(UNUSED void **state) {
    Job jobs[] = {{.cpu_ns = SECOND_NS / 2, .follower = &jobs[1]}, {.first_slice = 301}};
    run_race(jobs, COUNT_OF(jobs), 1000, 1);
    assert_in_range(jobs[1].slices, 198, 203);
}

static void several_threads_run_every_slice_once(UNUSED void **state) {
    Job jobs[50] = {0};
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i].cpu_ns = i * i * SECOND_NS / 30;
    run_race(jobs, COUNT_OF(jobs), 20000, 4);
    int total = 0;
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        total += jobs[i].slices;
    assert_int_equal(total, 20000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_of_one_level_take_turns),
        cmocka_unit_test(each_level_gets_half_the_share_of_the_one_above),
        cmocka_unit_test(an_idle_level_saves_up_no_share),
        cmocka_unit_test(several_threads_run_every_slice_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

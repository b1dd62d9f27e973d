// Drives the real scheduler against simulated workers: see tests/unit/simulated_cluster.h.
//
//   bench_scheduler [WORKERS [SPLITS [REQUEST_US]]]
//
// REQUEST_US is what one real request costs a coordinator's loop, as bench/requests.c measures
// it. The simulated clock is charged that much, so a coordinator that cannot keep up leaves its workers idle.
// CPU time is real, and includes the simulated workers' own. The exit status is 1 if a split was lost or
// doubled, or a node held more than its limit.
#include "../tests/unit/simulated_cluster.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

enum { THREADS = 8, SLOW_EVERY = 10, SLOWDOWN = 4 };

static bool is_sound(const Scenario *scenario, const Outcome *outcome) {
    if (outcome->poll != TASK_FINISHED)
        fprintf(stderr, "The query failed: %s\n", outcome->error.message);
    return outcome->poll == TASK_FINISHED && outcome->assigned_once == scenario->split_count &&
           outcome->reported_splits == scenario->split_count &&
           outcome->most_queued <= scenario->max_splits_per_node;
}

static bool measure_start(Scenario scenario, uint32_t worker_count) {
    Arena *arena = arena_create(NULL);
    scenario.worker_count = scenario.split_count = worker_count;
    Outcome outcome = simulate(arena, scenario);
    printf("%7u %12.1f %14.1f %15.1f %14.1f %13.1f\n", worker_count,
           (double)outcome.loop_cpu_ns / 1e3 / worker_count, (double)outcome.requests / worker_count,
           (double)outcome.request_bytes / 1e3 / worker_count, (double)outcome.peak_bytes / 1e6,
           (double)outcome.last_done_ns / 1e6);
    arena_destroy(arena);
    return is_sound(&scenario, &outcome);
}

static bool measure_scan(Scenario scenario, int64_t split_ms) {
    Arena *arena = arena_create(NULL);
    scenario.split_ns = split_ms * MS_NS;
    Outcome outcome = simulate(arena, scenario);
    uint32_t least[2] = {UINT32_MAX, UINT32_MAX}, most[2] = {0};
    double threads = 0, splits = scenario.split_count, cpu_ns = (double)outcome.loop_cpu_ns;
    for (uint32_t i = 0; i < scenario.worker_count; i++) {
        bool slow = is_multiple(i, SLOW_EVERY);
        least[slow] = MIN(least[slow], outcome.taken[i]);
        most[slow] = MAX(most[slow], outcome.taken[i]);
        threads += slow ? (double)THREADS / SLOWDOWN : THREADS;
    }
    double seconds = (double)outcome.last_done_ns / 1e9, ideal = splits * (double)split_ms / 1e3 / threads;
    printf("%8" PRId64 " %8.0f %10.0f %14.3f %9.2f %8.0f %5.0f%% %6u %7.1f %5u-%-5u %5u-%u\n", split_ms,
           cpu_ns / splits, cpu_ns / (double)outcome.requests, (double)outcome.requests / splits, seconds,
           splits / seconds, 100 * ideal / seconds, outcome.most_queued, (double)outcome.peak_bytes / 1e6,
           least[false], most[false], least[true], most[true]);
    arena_destroy(arena);
    return is_sound(&scenario, &outcome);
}

int main(int argc, char **argv) {
    uint32_t options[] = {1000, 1000000, 70};
    for (int i = 1; i < argc; i++) {
        char *end;
        unsigned long value = strtoul(argv[i], &end, 10);
        if (i > (int)COUNT_OF(options) || *end || value > INT32_MAX || (i < 3 && value < 2)) {
            fputs("usage: bench_scheduler [WORKERS [SPLITS [REQUEST_US]]]\n", stderr);
            return 2;
        }
        options[i - 1] = (uint32_t)value;
    }
    Scenario scenario = {.worker_count = options[0],
                         .thread_count = THREADS,
                         .split_count = options[1],
                         .max_splits_per_node = DEFAULT_MAX_SPLITS_PER_NODE,
                         .request_ns = options[2] * INT64_C(1000),
                         .slow_every = SLOW_EVERY,
                         .slowdown = SLOWDOWN};
    bool sound = true;
    printf("A stage with one empty split for each task, at %u us a request\n", options[2]);
    puts("workers  CPU us/task  requests/task  KB sent/task    query's MB  simulated ms");
    for (uint32_t divisor = 100; divisor; divisor /= 10)
        sound &= measure_start(scenario, MAX(2, scenario.worker_count / divisor));
    printf("\n%u splits on %u workers of %d threads; every %dth worker is %d times slower\n",
           scenario.split_count, scenario.worker_count, THREADS, SLOW_EVERY, SLOWDOWN);
    puts("            CPU ns for each                 simulated           threads   most query's  splits of "
         "a worker\n"
         "ms/split    split    request requests/split   seconds splits/s   busy queued      MB  fast        "
         "slow");
    for (int64_t split_ms = 1000; split_ms; split_ms /= 10)
        sound &= measure_scan(scenario, split_ms);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("\nPeak resident memory, with the workers' queues: %ld MB\n", usage.ru_maxrss / 1000);
    puts(sound ? "Every split was assigned once, and no node held more than its limit."
               : "FAILED: a split was lost or doubled, or a node held more than its limit.");
    return !sound;
}

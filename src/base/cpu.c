// base/cpu.c: probes of the processor, the cgroup and the clocks.
#include "base/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool has_avx2; // written once, before main()

__attribute__((constructor)) static void probe_cpu(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    has_avx2 =
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && !getenv("STRETTO_NO_INTRINSICS");
#endif
}

bool cpu_has_avx2(void) { return has_avx2; }

// A cgroup file's number, divided by its second one if it has two; zero for "max" or no file.
static double read_limit(const char *folder, const char *name) {
    char path[1200], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *end = fgets(line, sizeof line, file);
    fclose(file);
    if (!end)
        return 0;
    double limit = strtod(line, &end), period = strtod(end, NULL);
    return period > 0 ? limit / period : limit;
}

// The lowest of `most` and the limits on this process's cgroup (version 2) and its ancestors.
static double cgroup_limit(const char *name, double most) {
    static const char root[] = "/sys/fs/cgroup";
    char folder[1100], line[1024];
    snprintf(folder, sizeof folder, "%s", root);
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(folder, sizeof folder, "%s%.*s", root, (int)strcspn(line + 3, "\n"), line + 3);
    if (file)
        fclose(file);
    for (; strlen(folder) >= sizeof root - 1; *strrchr(folder, '/') = '\0') {
        double limit = read_limit(folder, name);
        if (limit > 0 && limit < most)
            most = limit;
    }
    return most;
}

uint32_t machine_cpu_count(void) {
    cpu_set_t set;
    int count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
    return (uint32_t)(cgroup_limit("cpu.max", count) + 0.999);
}

size_t machine_memory_bytes(void) {
    return (size_t)cgroup_limit("memory.max",
                                (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
}

static int64_t read_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int64_t clock_monotonic_ns(void) { return read_clock_ns(CLOCK_MONOTONIC); }
int64_t clock_thread_cpu_ns(void) { return read_clock_ns(CLOCK_THREAD_CPUTIME_ID); }
int64_t clock_epoch_us(void) { return read_clock_ns(CLOCK_REALTIME) / 1000; }

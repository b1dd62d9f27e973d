// base/cpu.h: instruction sets chosen at run time, and what the machine offers.
#pragma once
#include "base/core.h"

// KERNEL compiles one plain function for the baseline, AVX2 and AVX-512; the loader picks one.
// Helpers that it calls must be ALWAYS_INLINE to share its instruction set. Sanitizers cannot start
// with such functions, so their builds test the baseline.
#if !defined(__x86_64__) || defined(__clang__) || defined(STRETTO_SANITIZED)
#define KERNEL
#elif __GNUC__ >= 12
#define KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define KERNEL __attribute__((target_clones("avx512f", "avx2", "default")))
#endif

// For intrinsics, under `#ifdef __x86_64__` and only when cpu_has_avx2().
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
// False also when the environment has STRETTO_NO_INTRINSICS, so that tests reach the plain loops.
bool cpu_has_avx2(void);

// The CPUs and bytes of memory that affinity and the cgroup allow.
uint32_t machine_cpu_count(void);
size_t machine_memory_bytes(void);

int64_t clock_monotonic_ns(void);
int64_t clock_thread_cpu_ns(void);
int64_t clock_epoch_us(void);
#define NANOS_PER_MILLI INT64_C(1000000)
#define NANOS_PER_SECOND INT64_C(1000000000)

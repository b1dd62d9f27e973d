// base/core.h: the integer types and compiler hints that every file uses.
#pragma once
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef __int128 int128;
typedef unsigned __int128 uint128;
#define INT128_MAX ((int128)(~(uint128)0 >> 1))
#define INT128_MIN (-INT128_MAX - 1)

#define MUST_USE __attribute__((warn_unused_result))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
// Ends a function whose switch covers every case.
#define UNREACHABLE() __builtin_trap()

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
// The struct that `pointer` is a member of.
#define CONTAINER_OF(pointer, T, member) ((T *)((char *)(pointer)-offsetof(T, member)))
// These evaluate an argument twice.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
// How many bits hold `value`; none for zero.
static inline uint32_t bit_width(uint64_t value) { return value ? 64 - (uint32_t)__builtin_clzll(value) : 0; }
static inline uint64_t next_power_of_two(uint64_t value) {
    return value < 2 ? 1 : 1ull << bit_width(value - 1);
}

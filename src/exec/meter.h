// exec/meter.h: how a driver's time and rows divide among its operators.
// It is cheap enough to run for every query: one reading of the cycle counter for each call, and no write
// that other threads see until the time slice ends. Ticks need no calibration, since they only share out the
// slice.
#pragma once
#include "base/cpu.h"

typedef struct Tally {
    uint64_t rows;
    int64_t ticks;
    bool has_worked; // on rows, as against asking for them in vain
} Tally;

typedef struct Meter {
    Tally *tallies; // by slot
    int64_t mark;   // the time up to here has been charged
} Meter;

static inline int64_t meter_ticks(void) {
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    return clock_monotonic_ns();
#endif
}

// Charges the slot with the time since the last charge.
static inline void meter_charge(Meter *meter, uint32_t slot, bool has_worked) {
    int64_t now = meter_ticks();
    meter->tallies[slot].ticks += now - meter->mark;
    meter->tallies[slot].has_worked |= has_worked;
    meter->mark = now;
}

// Charges the slot with the time since `start`, which lies within another's call.
static inline void meter_lend(Meter *meter, uint32_t slot, int64_t start) {
    int64_t spent = meter_ticks() - start;
    meter->tallies[slot].ticks += spent;
    meter->mark += spent;
}

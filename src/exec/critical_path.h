// exec/critical_path.h: how long a task would take if each of its threads had a core, for EXPLAIN ANALYZE.
// Drivers work in pieces that cannot be shared: a split, a partition, a job. Between two points where all of
// a pipeline's drivers meet, the pieces take at most their CPU time over the drivers, plus the longest one
// (Graham's bound for list scheduling). The path is the longest chain of such stretches through the
// pipelines. Counting pieces, and not what each thread happened to get, makes it the same on a machine with
// fewer cores.
#pragma once
#include "base/core.h"

#include <stdatomic.h>

typedef struct PipelinePath {
    atomic_uint_fast64_t work_ns, longest_ns; // of the pieces since the drivers last met
    uint64_t length_ns, cpu_ns;               // up to then; the first from the start of the task
} PipelinePath;

// One driver's. It stands still between its time slices.
typedef struct PieceClock {
    int64_t piece_ns, read_ns;
} PieceClock;

void piece_clock_resume(PieceClock *clock);
void piece_clock_pause(PieceClock *clock);
// Adds the piece so far to the path, and begins another. The clock runs.
void path_end_piece(PipelinePath *path, PieceClock *clock);
// Once every driver has ended its piece. Calls never overlap.
void path_end_stretch(PipelinePath *path, uint32_t driver_count);

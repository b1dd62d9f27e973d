// exec/critical_path.c: pieces and stretches.
#include "exec/critical_path.h"
#include "base/cpu.h"

void piece_clock_resume(PieceClock *clock) { clock->read_ns = clock_thread_cpu_ns(); }

void piece_clock_pause(PieceClock *clock) {
    int64_t before_ns = clock->read_ns;
    clock->read_ns = clock_thread_cpu_ns();
    clock->piece_ns += clock->read_ns - before_ns;
}

void path_end_piece(PipelinePath *path, PieceClock *clock) {
    piece_clock_pause(clock);
    uint64_t piece_ns = (uint64_t)clock->piece_ns, longest_ns = path->longest_ns;
    clock->piece_ns = 0;
    path->work_ns += piece_ns;
    while (piece_ns > longest_ns && !atomic_compare_exchange_weak(&path->longest_ns, &longest_ns, piece_ns)) {
    }
}

void path_end_stretch(PipelinePath *path, uint32_t driver_count) {
    uint64_t work_ns = atomic_exchange(&path->work_ns, 0), longest_ns = atomic_exchange(&path->longest_ns, 0);
    path->length_ns += longest_ns + (work_ns - MIN(work_ns, longest_ns)) / driver_count;
    path->cpu_ns += work_ns;
}

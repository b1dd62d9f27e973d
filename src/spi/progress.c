// spi/progress.c: sums over tasks.
#include "spi/progress.h"

void progress_add(TaskProgress *sum, const TaskProgress *more) {
    sum->processed_rows += more->processed_rows;
    sum->physical_bytes += more->physical_bytes;
    sum->spilled_bytes += more->spilled_bytes;
    sum->cpu_ns += more->cpu_ns;
    sum->total_splits += more->total_splits;
    sum->started_splits += more->started_splits;
    sum->completed_splits += more->completed_splits;
    sum->received_rows += more->received_rows;
    sum->received_bytes += more->received_bytes;
    sum->sent_rows += more->sent_rows;
    sum->sent_bytes += more->sent_bytes;
    sum->memory_bytes += more->memory_bytes;
    sum->peak_memory_bytes += more->peak_memory_bytes;
}

TaskProgress stage_progress(const StageInfo *stage) {
    TaskProgress sum = {0};
    FOR_EACH (task, stage->tasks)
        progress_add(&sum, &task.progress);
    return sum;
}

// The three counts are not taken at one moment, so a later one may be ahead.
SplitCounts split_counts(uint32_t total, uint32_t started, uint32_t completed, bool ended) {
    started = MAX(started, completed);
    total = MAX(total, started);
    return (SplitCounts){total, ended ? 0 : total - started, ended ? 0 : started - completed, completed};
}

void span_extend(WorkSpan *span, WorkSpan more) {
    if (more.last_ns)
        *span = span->last_ns
                    ? (WorkSpan){MIN(span->first_ns, more.first_ns), MAX(span->last_ns, more.last_ns)}
                    : more;
}

void node_stats_add(NodeStats *sum, NodeStats more) {
    sum->rows += more.rows;
    sum->busy_ns += more.busy_ns;
    sum->peak_bytes += more.peak_bytes;
    sum->spilled_bytes += more.spilled_bytes;
    span_extend(&sum->work, more.work);
}

// protocol/stats.c: the counters of a query, its stages and their tasks, under Trino's names.
#include "protocol/stats.h"

#include "base/cpu.h"
#include "base/hash.h"
#include "protocol/json.h"
#include "protocol/units.h"

#include <inttypes.h>
#include <time.h>

// Clients' JSON parsers limit nesting, so deeper stages are left out of the tree.
enum { DEEPEST_STAGE = 100 };

static void add_number(TextBuffer *out, const char *name, uint64_t value) {
    buffer_printf(out, ",\"%s\":%" PRIu64, name, value);
}

static void add_size(TextBuffer *out, const char *name, uint64_t size_bytes) {
    buffer_printf(out, ",\"%s\":\"%s\"", name, data_size_format(out->arena, size_bytes));
}

static void add_duration(TextBuffer *out, const char *name, int64_t duration_ns) {
    buffer_printf(out, ",\"%s\":\"%s\"", name, duration_format(out->arena, duration_ns));
}

const char *instant_format(Arena *arena, int64_t epoch_us) {
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&(time_t){epoch_us / 1000000}, &parts));
    return string_format(arena, "%s.%03dZ", text, (int)(epoch_us / 1000 % 1000));
}

// Pages call them "Splits", and /v1/query "Drivers".
static void add_splits(TextBuffer *out, SplitCounts splits, const char *noun) {
    buffer_printf(out, ",\"total%s\":%u,\"queued%s\":%u,\"running%s\":%u,\"completed%s\":%u", noun,
                  splits.total, noun, splits.queued, noun, splits.running, noun, splits.completed);
}

static void add_query_splits(TextBuffer *out, const QueryStatus *status, const char *noun) {
    const QueryStats *stats = &status->stats;
    SplitCounts splits = split_counts(stats->total_splits, stats->started_splits, stats->completed_splits,
                                      query_state_is_done(status->state));
    add_splits(out, splits, noun);
    double each = 100.0 / MAX(splits.total, 1);
    if (status->state >= QUERY_RUNNING)
        buffer_printf(out, ",\"progressPercentage\":%.2f,\"runningPercentage\":%.2f",
                      status->state == QUERY_FINISHED ? 100 : 100 * query_fraction(stats),
                      splits.running * each);
}

typedef LIST(const StageInfo *) SubStages;

typedef struct StageTree {
    TextBuffer *out;
    const QueryStatus *status;
    SubStages *below; // for each stage
    void (*describe)(TextBuffer *out, const QueryStatus *status, const StageInfo *stage);
} StageTree;

// A query's last page does not wait for its tasks' last reports, and must show no stage as still running.
static TaskState shown_state(QueryState query, TaskState stage) {
    if (!query_state_is_done(query) || stage >= TASK_STATE_FINISHED)
        return stage;
    return query == QUERY_FINISHED ? TASK_STATE_FINISHED : TASK_STATE_CANCELED;
}

static void append_stage(const StageTree *tree, StageInfo stage, uint32_t depth) {
    stage.state = shown_state(tree->status->state, stage.state);
    buffer_printf(tree->out, "{\"state\":\"%s\"", task_state_name(stage.state));
    tree->describe(tree->out, tree->status, &stage);
    buffer_puts(tree->out, ",\"subStages\":[");
    FOR_EACH (sub_stage, depth < DEEPEST_STAGE ? tree->below[stage.id] : (SubStages){0}) {
        buffer_puts(tree->out, sub_stage_at ? "," : "");
        append_stage(tree, *sub_stage, depth + 1);
    }
    buffer_puts(tree->out, "]}");
}

static void add_stage_tree(StageTree tree, const char *name) {
    StageInfos stages = tree.status->stages;
    if (!stages.count)
        return;
    tree.below = ARENA_ARRAY(tree.out->arena, SubStages, stages.count);
    for (uint32_t id = 1; id < stages.count; id++)
        LIST_PUSH(tree.out->arena, &tree.below[stages.items[id].parent], &stages.items[id]);
    buffer_printf(tree.out, ",\"%s\":", name);
    append_stage(&tree, stages.items[0], 1);
}

static uint32_t count_tasks(const StageInfo *stage, TaskState first, TaskState last) {
    uint32_t count = 0;
    FOR_EACH (task, stage->tasks)
        count += task.state >= first && task.state <= last;
    return count;
}

static uint32_t count_nodes(Arena *arena, StageInfos stages) {
    Map seen = {.arena = arena};
    FOR_EACH (stage, stages) {
        FOR_EACH (task, stage.tasks) {
            uint64_t hash = hash_text(text_of(task.node_id ? task.node_id : ""));
            if (!map_get(&seen, hash))
                map_put(&seen, hash, &seen);
        }
    }
    return seen.count;
}

static void describe_for_client(TextBuffer *out, UNUSED const QueryStatus *status, const StageInfo *stage) {
    TaskProgress progress = stage_progress(stage);
    buffer_printf(out, ",\"stageId\":\"%u\",\"done\":%s", stage->id,
                  json_boolean(stage->state >= TASK_STATE_FINISHED));
    add_number(out, "nodes", stage->tasks.count);
    add_splits(out, progress_splits(&progress, stage->state), "Splits");
    add_number(out, "cpuTimeMillis", progress.cpu_ns / NANOS_PER_MILLI);
    add_number(out, "processedRows", progress_input_rows(&progress));
    add_number(out, "processedBytes", progress_input_bytes(&progress));
    add_number(out, "physicalInputBytes", progress.physical_bytes);
    add_number(out, "failedTasks", count_tasks(stage, TASK_STATE_FAILED, TASK_STATE_FAILED));
}

void stats_append_for_client(TextBuffer *out, const QueryStatus *status) {
    const QueryStats *stats = &status->stats;
    bool scheduled = status->state >= QUERY_RUNNING;
    buffer_printf(out, ",\"stats\":{\"state\":\"%s\",\"queued\":%s,\"scheduled\":%s",
                  query_state_name(status->state), json_boolean(status->state == QUERY_QUEUED),
                  json_boolean(scheduled));
    add_number(out, "nodes", count_nodes(out->arena, status->stages));
    add_query_splits(out, status, "Splits");
    add_number(out, "cpuTimeMillis", stats->cpu_ns / NANOS_PER_MILLI);
    add_number(out, "wallTimeMillis", stats->running_ns / NANOS_PER_MILLI);
    add_number(out, "queuedTimeMillis", stats->queued_ns / NANOS_PER_MILLI);
    add_number(out, "elapsedTimeMillis", stats->elapsed_ns / NANOS_PER_MILLI);
    add_number(out, "processedRows", stats->processed_rows);
    add_number(out, "processedBytes", stats->physical_bytes);
    add_number(out, "physicalInputBytes", stats->physical_bytes);
    add_number(out, "physicalWrittenBytes", 0);
    add_number(out, "peakMemoryBytes", stats->peak_memory_bytes);
    add_number(out, "spilledBytes", stats->spilled_bytes);
    add_stage_tree((StageTree){out, status, NULL, describe_for_client}, "rootStage");
    buffer_puts(out, "}");
}

// Leaves the object open.
static void add_progress(TextBuffer *out, const char *name, const TaskProgress *progress, TaskState state) {
    buffer_printf(out, ",\"%s\":{\"rawInputPositions\":%" PRIu64, name, progress_input_rows(progress));
    add_size(out, "rawInputDataSize", progress_input_bytes(progress));
    add_number(out, "physicalInputPositions", progress->processed_rows);
    add_size(out, "physicalInputDataSize", progress->physical_bytes);
    add_number(out, "internalNetworkInputPositions", progress->received_rows);
    add_size(out, "internalNetworkInputDataSize", progress->received_bytes);
    add_number(out, "outputPositions", progress->sent_rows);
    add_size(out, "outputDataSize", progress->sent_bytes);
    add_duration(out, "totalCpuTime", (int64_t)progress->cpu_ns);
    add_size(out, "userMemoryReservation", progress->memory_bytes);
    add_size(out, "peakUserMemoryReservation", progress->peak_memory_bytes);
    add_splits(out, progress_splits(progress, state), "Drivers");
}

// Times for drawing are milliseconds from the query's creation.
static void add_offset(TextBuffer *out, const char *name, int64_t offset_us) {
    buffer_printf(out, ",\"%s\":%.3f", name, (double)offset_us / 1000);
}

static void add_work(TextBuffer *out, int64_t start_us, WorkSpan work) {
    if (work.last_ns) {
        add_offset(out, "firstWorkMillis", start_us + (int64_t)work.first_ns / 1000);
        add_offset(out, "lastWorkMillis", start_us + (int64_t)work.last_ns / 1000);
    }
}

// A task's end is noted after the query's, if that is what ends it.
static void add_task_times(TextBuffer *out, const QueryStats *query, const TaskInfo *task) {
    if (!task->started_us)
        return;
    int64_t ended_us = query->ended_us && (!task->ended_us || task->ended_us > query->ended_us)
                           ? query->ended_us
                           : task->ended_us;
    add_offset(out, "startMillis", task->started_us - query->created_us);
    add_work(out, task->started_us - query->created_us, task->work);
    if (ended_us)
        add_offset(out, "endMillis", MAX(ended_us, task->started_us) - query->created_us);
}

static void add_operators(TextBuffer *out, const QueryStats *query, const StageInfo *stage) {
    buffer_puts(out, ",\"operators\":[");
    FOR_EACH (info, stage->operators) {
        buffer_printf(out, "%s{\"name\":\"%s\"", info_at ? "," : "", info.name);
        json_append_field(out, ",\"detail\":", info.detail);
        if (info.parent != NO_PLACE)
            add_number(out, "parent", info.parent);
        if (info.exchange != NO_PLACE)
            add_number(out, "exchange", info.exchange);
        add_number(out, "rows", info.stats.rows);
        add_number(out, "busyNanos", info.stats.busy_ns);
        add_number(out, "peakMemoryBytes", info.stats.peak_bytes);
        add_number(out, "spilledBytes", info.stats.spilled_bytes);
        add_work(out, stage->tasks.items[0].started_us - query->created_us, info.stats.work);
        buffer_puts(out, "}");
    }
    buffer_puts(out, "]");
}

static void describe_for_info(TextBuffer *out, const QueryStatus *status, const StageInfo *stage) {
    TaskProgress progress = stage_progress(stage);
    buffer_printf(out, ",\"stageId\":\"%s.%u\"", status->id, stage->id);
    add_progress(out, "stageStats", &progress, stage->state);
    add_number(out, "totalTasks", stage->tasks.count);
    add_number(out, "runningTasks", count_tasks(stage, TASK_STATE_RUNNING, TASK_STATE_FLUSHING));
    add_number(out, "completedTasks", count_tasks(stage, TASK_STATE_FINISHED, TASK_STATE_FAILED));
    add_number(out, "failedTasks", count_tasks(stage, TASK_STATE_FAILED, TASK_STATE_FAILED));
    buffer_puts(out, "},\"tasks\":[");
    FOR_EACH (task, stage->tasks) {
        buffer_printf(out, "%s{\"taskStatus\":{\"taskId\":\"%s\",\"state\":\"%s\"", task_at ? "," : "",
                      task.id, task_state_name(task.state));
        json_append_field(out, ",\"nodeId\":", task.node_id);
        if (task.node_uri)
            json_append_field(
                out, ",\"self\":", string_format(out->arena, "%s/v1/task/%s", task.node_uri, task.id));
        buffer_puts(out, "}");
        add_progress(out, "stats", &task.progress, task.state);
        add_task_times(out, &status->stats, &task);
        buffer_puts(out, "}}");
    }
    buffer_puts(out, "]");
    add_operators(out, &status->stats, stage);
}

void stats_append_for_info(TextBuffer *out, const QueryStatus *status, bool whole) {
    const QueryStats *stats = &status->stats;
    buffer_printf(out, ",\"queryStats\":{\"createTime\":\"%s\"",
                  instant_format(out->arena, stats->created_us));
    json_append_field(out,
                      ",\"endTime\":", stats->ended_us ? instant_format(out->arena, stats->ended_us) : NULL);
    add_duration(out, "queuedTime", stats->queued_ns);
    add_duration(out, "analysisTime", stats->analysis_ns);
    add_duration(out, "planningTime", stats->planning_ns);
    add_duration(out, "executionTime", stats->running_ns);
    add_duration(out, "elapsedTime", stats->elapsed_ns);
    add_duration(out, "totalCpuTime", (int64_t)stats->cpu_ns);
    add_number(out, "rawInputPositions", stats->processed_rows);
    add_size(out, "physicalInputDataSize", stats->physical_bytes);
    add_size(out, "spilledDataSize", stats->spilled_bytes);
    add_size(out, "userMemoryReservation", stats->memory_bytes);
    add_size(out, "peakUserMemoryReservation", stats->peak_memory_bytes);
    add_number(out, "attempts", stats->retries + 1);
    add_query_splits(out, status, "Drivers");
    buffer_puts(out, "}");
    if (whole)
        add_stage_tree((StageTree){out, status, NULL, describe_for_info}, "outputStage");
}

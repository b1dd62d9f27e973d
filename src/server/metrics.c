// server/metrics.c: each metric, with its type and its help.
#include "server/metrics.h"

#include "base/cpu.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const double bucket_seconds[DURATION_BUCKETS] = {0.005, 0.025, 0.1, 0.5, 1,    5,
                                                        15,    60,    300, 900, 3600, INFINITY};
static const char *const error_types[ERROR_TYPES] = {"USER_ERROR", "INSUFFICIENT_RESOURCES", "EXTERNAL",
                                                     "INTERNAL_ERROR"};

void query_tally_add(QueryTally *tally, const QueryStatus *status) {
    const QueryStats *stats = &status->stats;
    size_t bucket = 0, type = 0;
    while ((double)stats->elapsed_ns / 1e9 > bucket_seconds[bucket])
        bucket++;
    while (status->error && type + 1 < ERROR_TYPES &&
           strcmp(error_types[type], error_type(status->error->code)) != 0)
        type++;
    tally->elapsed_us += (uint64_t)stats->elapsed_ns / 1000;
    tally->queued_us += (uint64_t)stats->queued_ns / 1000;
    tally->cpu_us += stats->cpu_ns / 1000;
    tally->input_rows += stats->processed_rows;
    tally->input_bytes += stats->physical_bytes;
    tally->spilled_bytes += stats->spilled_bytes;
    tally->retries += stats->retries;
    tally->by_duration[bucket]++;
    ++*(status->error ? &tally->failed[type] : &tally->finished);
}

static void declare(TextBuffer *out, const char *name, const char *type, const char *help) {
    buffer_printf(out, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name, type);
}

// As Prometheus's names go, one that ends in _total is a counter.
static void add(TextBuffer *out, const char *name, double value, const char *help) {
    declare(out, name, strcmp(strrchr(name, '_'), "_total") == 0 ? "counter" : "gauge", help);
    buffer_printf(out, "%s %.15g\n", name, value);
}

static double resident_bytes(void) {
    char line[128] = "", *second = line;
    FILE *file = fopen("/proc/self/statm", "re");
    if (file && fgets(line, sizeof line, file))
        second = strchrnul(line, ' ');
    if (file)
        fclose(file);
    return (double)strtoull(second, NULL, 10) * (double)sysconf(_SC_PAGESIZE);
}

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

// Under the names that every client library of Prometheus gives them.
static void add_process(TextBuffer *out, const Process *process) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    int64_t started_s = process->started_us / 1000000;
    add(out, "process_cpu_seconds_total", seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
        "User and system CPU time");
    add(out, "process_resident_memory_bytes", resident_bytes(), "Resident memory");
    add(out, "process_start_time_seconds", (double)started_s, "When the process started, since 1970");
}

static void add_node(TextBuffer *out, const Process *process) {
    const Budget *budget = engine_budget(process->engine);
    const SpillSpace *spill = engine_spill_space(process->engine);
    size_t used_bytes = budget->used_bytes, cached_bytes = budget->yielding_bytes;
    declare(out, "stretto_node_info", "gauge", "Always 1");
    buffer_printf(out,
                  "stretto_node_info{version=\"" STRETTO_VERSION "\",role=\"%s\",environment=\"%s\"} 1\n",
                  process->role->is_coordinator ? "coordinator" : "worker", process->settings.environment);
    add(out, "stretto_draining", process->is_draining, "1 after SIGTERM");
    add(out, "stretto_threads", process->node.thread_count, "Threads that run queries");
    add(out, "stretto_tasks", worker_task_count(process->worker),
        "Tasks of distributed queries on this node");
    add(out, "stretto_memory_limit_bytes", (double)budget->limit_bytes, "What queries and caches may hold");
    add(out, "stretto_memory_reserved_bytes", (double)(used_bytes - MIN(cached_bytes, used_bytes)),
        "What queries and memory tables hold");
    add(out, "stretto_memory_cached_bytes", (double)cached_bytes, "What caches hold, and would give up");
    add(out, "stretto_spill_bytes", spill ? (double)spill_space_used_bytes(spill) : 0,
        "What spill files hold");
}

static void add_nodes(TextBuffer *out, Nodes *nodes) {
    uint32_t counts[2][NODE_SHUTTING_DOWN + 1] = {0};
    FOR_EACH (node, nodes_list(nodes, out->arena))
        counts[node.is_coordinator][node.state]++;
    declare(out, "stretto_nodes", "gauge", "The nodes that this coordinator knows, itself among them");
    for (size_t role = 0; role < 2; role++)
        for (NodeState state = 0; state <= NODE_SHUTTING_DOWN; state++)
            buffer_printf(out, "stretto_nodes{role=\"%s\",state=\"%s\"} %" PRIu32 "\n",
                          role ? "coordinator" : "worker", node_state_name(state), counts[role][state]);
}

static void add_work(TextBuffer *out, EngineCounts counts) {
    add(out, "stretto_queries_queued", counts.queued_queries, "Queries that wait for their turn");
    add(out, "stretto_queries_running", counts.running_queries, "Queries that are being planned or run");
    add(out, "stretto_splits_running", counts.running_splits, "Splits that are being read, on all nodes");
    add(out, "stretto_query_memory_bytes", (double)counts.memory_bytes,
        "What running queries hold, on all nodes");
}

static void add_tally(TextBuffer *out, const QueryTally *tally) {
    add(out, "stretto_queries_finished_total", (double)tally->finished, "Queries that have succeeded");
    declare(out, "stretto_queries_failed_total", "counter", "Queries that have failed or been cancelled");
    for (size_t i = 0; i < ERROR_TYPES; i++)
        buffer_printf(out, "stretto_queries_failed_total{type=\"%s\"} %" PRIu64 "\n", error_types[i],
                      (uint64_t)tally->failed[i]);
    add(out, "stretto_query_retries_total", (double)tally->retries, "Restarts after a node's failure");
    add(out, "stretto_query_queued_seconds_total", (double)tally->queued_us / 1e6, "Time spent in queues");
    add(out, "stretto_query_cpu_seconds_total", (double)tally->cpu_us / 1e6, "CPU time, on all nodes");
    add(out, "stretto_query_input_rows_total", (double)tally->input_rows, "Rows read from tables");
    add(out, "stretto_query_input_bytes_total", (double)tally->input_bytes, "Bytes read from storage");
    add(out, "stretto_query_spilled_bytes_total", (double)tally->spilled_bytes, "Bytes spilled");
}

static void add_durations(TextBuffer *out, const QueryTally *tally) {
    static const char name[] = "stretto_query_duration_seconds";
    uint64_t count = 0;
    declare(out, name, "histogram", "From a query's arrival to its end");
    for (size_t i = 0; i < DURATION_BUCKETS; i++) {
        count += tally->by_duration[i];
        buffer_printf(out, "%s_bucket{le=\"%s\"} %" PRIu64 "\n", name,
                      isinf(bucket_seconds[i]) ? "+Inf" : string_format(out->arena, "%g", bucket_seconds[i]),
                      count);
    }
    buffer_printf(out, "%s_sum %.6f\n%s_count %" PRIu64 "\n", name, (double)tally->elapsed_us / 1e6, name,
                  count);
}

void metrics_respond(const Process *process, const CoordinatorFigures *coordinator, HttpRequest *request) {
    TextBuffer out = {.arena = arena_create(arena_budget(request->arena))};
    add_process(&out, process);
    add_node(&out, process);
    if (coordinator) {
        add_nodes(&out, coordinator->nodes);
        add_work(&out, engine_counts(process->engine));
        add_tally(&out, coordinator->tally);
        add_durations(&out, coordinator->tally);
    }
    if (coordinator && coordinator->log)
        add(&out, "stretto_query_log_dropped_total", (double)query_log_dropped_count(coordinator->log),
            "Lines that the query log has lost");
    Text body = buffer_text(&out);
    HttpResponse *response =
        http_response_create(out.arena, "text/plain; version=0.0.4; charset=utf-8", &body, 1);
    http_respond(request, 200, response);
    http_response_release(response);
}

// server/console/load.c: sampling the engine's counts, and listing the samples.
#include "server/console/load.h"

#include "base/cpu.h"
#include "protocol/json.h"

#include <inttypes.h>

typedef struct LoadSample {
    int64_t time_ms; // since 1970
    uint32_t running_queries, queued_queries;
    uint64_t memory_bytes, rows, bytes, cpu_ns; // the last three since the start
} LoadSample;

static void take_sample(LoopJob *job) {
    Load *load = CONTAINER_OF(job, Load, job);
    EngineCounts counts = engine_counts(load->engine);
    load->samples[load->sample_count++ % LOAD_SAMPLES] = (LoadSample){
        clock_epoch_us() / 1000, counts.running_queries, counts.queued_queries, counts.memory_bytes,
        counts.processed_rows,   counts.physical_bytes,  counts.cpu_ns};
    loop_post_at(load->loop, job, clock_monotonic_ns() + LOAD_INTERVAL_MS * NANOS_PER_MILLI);
}

void load_start(Load *load) {
    load->arena = arena_create(NULL);
    load->samples = ARENA_RAW(load->arena, LoadSample, LOAD_SAMPLES);
    load->job.run = take_sample;
    take_sample(&load->job);
}

void load_stop(Load *load) {
    loop_cancel(load->loop, &load->job);
    arena_destroy(load->arena);
}

static void append_node(TextBuffer *out, const NodeInfo *node) {
    json_append_field(out, "{\"nodeId\":", node->id);
    json_append_field(out, ",\"uri\":", node->uri);
    json_append_field(out, ",\"version\":", node->version);
    buffer_printf(out,
                  ",\"state\":\"%s\",\"coordinator\":%s,\"worker\":%s,\"threads\":%" PRIu32
                  ",\"ageMillis\":%" PRId64 "}",
                  node_state_name(node->state), json_boolean(node->is_coordinator),
                  json_boolean(node->is_worker), node->thread_count,
                  (clock_epoch_us() - node->joined_us) / 1000);
}

static void append_sample(TextBuffer *out, const LoadSample *sample) {
    buffer_printf(out,
                  "{\"time\":%" PRId64 ",\"running\":%" PRIu32 ",\"queued\":%" PRIu32 ",\"memory\":%" PRIu64
                  ",\"rows\":%" PRIu64 ",\"bytes\":%" PRIu64 ",\"cpuMillis\":%" PRIu64 "}",
                  sample->time_ms, sample->running_queries, sample->queued_queries, sample->memory_bytes,
                  sample->rows, sample->bytes, sample->cpu_ns / NANOS_PER_MILLI);
}

Text load_format(const Load *load, Arena *arena, uint32_t most) {
    TextBuffer json = {.arena = arena};
    buffer_printf(&json, "{\"memoryBytes\":%" PRIu64 ",\"nodes\":[", nodes_memory_bytes(load->nodes));
    FOR_EACH (node, nodes_list(load->nodes, arena)) {
        buffer_puts(&json, node_at ? "," : "");
        append_node(&json, &node);
    }
    buffer_puts(&json, "],\"samples\":[");
    uint64_t first = load->sample_count - MIN(load->sample_count, MIN(most, LOAD_SAMPLES));
    for (uint64_t i = first; i < load->sample_count; i++) {
        buffer_puts(&json, i > first ? "," : "");
        append_sample(&json, &load->samples[i % LOAD_SAMPLES]);
    }
    buffer_puts(&json, "]}");
    return buffer_text(&json);
}

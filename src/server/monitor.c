// server/monitor.c: nodes and counts as JSON.
#include "server/monitor.h"

#include "base/cpu.h"
#include "protocol/json.h"
#include "protocol/units.h"

#include <inttypes.h>
#include <time.h>

static void append_node(TextBuffer *out, const NodeInfo *node) {
    char seen[32];
    strftime(seen, sizeof seen, "%FT%T", gmtime_r(&(time_t){node->last_seen_us / 1000000}, &(struct tm){0}));
    buffer_puts(out, "{\"nodeId\":");
    json_append_string(out, node->id);
    buffer_printf(out, ",\"uri\":\"%s\",\"state\":\"%s\",\"age\":\"%s\",\"lastResponseTime\":\"%s.%03dZ\"}",
                  node->uri, node_state_name(node->state),
                  duration_format(out->arena, (clock_epoch_us() - node->joined_us) * 1000), seen,
                  (int)(node->last_seen_us / 1000 % 1000));
}

Text monitor_nodes(Arena *arena, Nodes *nodes, bool failed) {
    TextBuffer json = {.arena = arena};
    buffer_puts(&json, "[");
    FOR_EACH (node, nodes_list(nodes, arena)) {
        if (node.is_coordinator || (node.state == NODE_INACTIVE) != failed)
            continue;
        buffer_puts(&json, json.size > 1 ? "," : "");
        append_node(&json, &node);
    }
    buffer_puts(&json, "]");
    return buffer_text(&json);
}

Text monitor_cluster(Arena *arena, Nodes *nodes, Engine *engine) {
    EngineCounts counts = engine_counts(engine);
    uint32_t worker_count = 0;
    FOR_EACH (node, nodes_list(nodes, arena))
        worker_count += node.is_worker && node.state == NODE_ACTIVE;
    return text_of(string_format(
        arena,
        "{\"runningQueries\":%" PRIu32 ",\"blockedQueries\":0,\"queuedQueries\":%" PRIu32
        ",\"activeWorkers\":%" PRIu32 ",\"runningDrivers\":%" PRIu32 ",\"reservedMemory\":%" PRIu64
        ",\"totalInputRows\":%" PRIu64 ",\"totalInputBytes\":%" PRIu64 ",\"totalCpuTimeSecs\":%" PRIu64 "}",
        counts.running_queries, counts.queued_queries, worker_count, counts.running_splits,
        counts.memory_bytes, counts.processed_rows, counts.physical_bytes, counts.cpu_ns / 1000000000));
}

Text monitor_session(Arena *arena, Nodes *nodes, const char *principal, const ClientSession *defaults) {
    TextBuffer json = {.arena = arena};
    buffer_printf(&json, "{\"version\":\"%s\",\"authenticated\":%s", STRETTO_VERSION,
                  json_boolean(principal));
    json_append_field(&json, ",\"user\":", principal ? principal : defaults->user);
    json_append_field(&json, ",\"catalog\":", defaults->catalog);
    json_append_field(&json, ",\"schema\":", defaults->schema);
    buffer_puts(&json, ",\"coordinators\":[");
    FOR_EACH (node, nodes_list(nodes, arena)) // this one is the first
        if (node.is_coordinator && node.state != NODE_INACTIVE)
            json_append_field(&json, node_at ? "," : "",
                              string_format(arena, "%.*s", (int)sizeof(NodeTag) - 1, node.id));
    buffer_puts(&json, "]}");
    return buffer_text(&json);
}

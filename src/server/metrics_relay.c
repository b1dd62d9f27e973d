// server/metrics_relay.c: the list of targets, and one signed request for each scrape.
#include "server/metrics_relay.h"

#include "base/cpu.h"
#include "cluster/messages.h"
#include "protocol/json.h"
#include "server/forward.h"

// A coordinator that listens on every address has the same URI as its like, so it goes by its id.
static const char *instance_of(const NodeInfo *node) {
    Address address;
    return address_parse_origin(node->uri, &address) && address_is_wildcard(&address)
               ? node->id
               : origin_authority(node->uri);
}

void metrics_list_targets(Nodes *nodes, HttpRequest *request) {
    TextBuffer json = {.arena = request->arena};
    buffer_puts(&json, "[");
    FOR_EACH (node, nodes_list(nodes, request->arena)) {
        json_append_field(&json, node_at ? ",{\"targets\":[" : "{\"targets\":[",
                          origin_authority(request->origin));
        json_append_field(&json, "],\"labels\":{\"__metrics_path__\":",
                          string_format(request->arena, METRICS_TARGETS_PATH "/%s", node.id));
        json_append_field(&json, ",\"instance\":", instance_of(&node));
        buffer_puts(&json, "}}");
    }
    buffer_puts(&json, "]");
    http_respond_json(request, buffer_text(&json));
}

typedef struct Scrape {
    HttpClient *client;
    HttpCall call;
    HttpSignal replied;
} Scrape;

static void on_reply(HttpCall *call) { http_signal_raise(&CONTAINER_OF(call, Scrape, call)->replied); }

static void end_scrape(void *context) {
    Scrape *scrape = context;
    scrape->client->abort(scrape->client, &scrape->call);
    block_free(&scrape->call.reply);
}

static Scrape *start_scrape(const Process *process, Nodes *nodes, const char *node_id, Arena *arena) {
    FOR_EACH (node, nodes_list(nodes, arena)) {
        if (strcmp(node.id, node_id) != 0)
            continue;
        Scrape *scrape = ARENA_NEW(arena, Scrape);
        *scrape = (Scrape){.client = process->client,
                           .call = {.method = "GET",
                                    .origin = node.uri,
                                    .path = NODE_METRICS_PATH,
                                    .timeout_ms = SILENCE_MS,
                                    .header_arena = arena,
                                    .done = on_reply},
                           .replied.server = process->http};
        arena_defer(arena, end_scrape, scrape);
        scrape->client->send(scrape->client, &scrape->call);
        return scrape;
    }
    return NULL;
}

void metrics_relay(const Process *process, Nodes *nodes, const char *node_id, HttpRequest *request) {
    Scrape *scrape = request->state ? request->state : start_scrape(process, nodes, node_id, request->arena);
    request->state = scrape;
    if (!scrape)
        respond_status(request, 404, "There is no such node");
    else if (scrape->call.transfer)
        http_suspend(request, &scrape->replied, clock_monotonic_ns() + SILENCE_MS * MS_NS);
    else if (scrape->call.status)
        forward_respond(request, &scrape->call);
    else
        respond_status(request, 502,
                       string_format(request->arena, "Cannot reach that node: %s", scrape->call.failure));
}

// cluster/messages.c: the messages' fields.
#include "cluster/messages.h"

Text message_seal(Codec *codec) {
    uint64_t checksum = hash_text(buffer_text(&codec->out));
    CODEC_FIELD(codec, checksum);
    return buffer_text(&codec->out);
}

Codec message_open(Arena *arena, Text bytes) {
    uint64_t checksum;
    if (bytes.size < sizeof checksum)
        return (Codec){.arena = arena, .reading = true, .failed = true};
    Codec codec = codec_reader(arena, (Text){bytes.data, bytes.size - sizeof checksum});
    memcpy(&checksum, bytes.data + codec.in.size, sizeof checksum);
    codec.failed = checksum != hash_text(codec.in);
    return codec;
}

// Whether every stage that it names is placed, and every node that it reads from has an address.
static bool has_its_peers(Arena *arena, const TaskSpec *spec) {
    uint32_t stage_count = spec->placements.count;
    TRY(spec->query_id && spec->session.environment.user && spec->fragment.id < stage_count);
    FOR_EACH (node, fragment_nodes(arena, &spec->fragment)) {
        if (node->kind != PLAN_SEND && node->kind != PLAN_RECEIVE)
            continue;
        uint32_t from = node->exchange->from;
        TRY(from < stage_count && node->exchange->to < stage_count);
        for (uint32_t i = 0; node->kind == PLAN_RECEIVE && i < spec_task_count(spec, from); i++)
            TRY(spec_task_node(spec, from, i) < spec->node_uris.count &&
                spec->node_uris.items[spec_task_node(spec, from, i)]);
    }
    return true;
}

bool codec_task_spec(Codec *codec, TaskSpec *spec, ConnectorFinder connectors, Error *err) {
    Environment *environment = &spec->session.environment;
    Settings *settings = &spec->session.settings;
    codec_string(codec, &spec->query_id);
    CODEC_FIELD(codec, environment->zone);
    CODEC_FIELD(codec, environment->start_us);
    codec_string(codec, &environment->user);
    codec_string(codec, &environment->catalog);
    codec_string(codec, &environment->schema);
    CODEC_FIELD(codec, settings->no_pushdown);
    CODEC_FIELD(codec, settings->no_data_cache);
    CODEC_FIELD(codec, settings->no_spill);
    CODEC_FIELD(codec, settings->spill_threshold_bytes);
    CODEC_FIELD(codec, settings->max_spill_bytes);
    CODEC_FIELD(codec, spec->max_memory_bytes);
    CODEC_FIELD(codec, spec->is_analyzed);
    CODEC_FIELD(codec, spec->worker_count);
    CODEC_LIST(codec, &spec->node_uris);
    for (uint32_t i = 0; i < spec->node_uris.count; i++)
        codec_string(codec, &spec->node_uris.items[i]);
    CODEC_LIST(codec, &spec->placements);
    codec_bytes(codec, spec->placements.items, spec->placements.count * sizeof(uint32_t));
    return codec_fragment(codec, &spec->fragment, connectors, err) &&
           (!codec->reading || has_its_peers(codec->arena, spec) ||
            fail_with(err, ERR_SERIALIZATION_ERROR, "The description of a task is malformed"));
}

void codec_task_update(Codec *codec, TaskUpdate *update) {
    CODEC_FIELD(codec, update->sequence);
    CODEC_FIELD(codec, update->node);
    codec_text(codec, &update->spec);
    CODEC_LIST(codec, &update->batches);
    for (uint32_t i = 0; i < update->batches.count; i++) {
        SplitBatch *batch = &update->batches.items[i];
        CODEC_FIELD(codec, batch->are_last);
        CODEC_LIST(codec, &batch->splits);
        for (uint32_t j = 0; j < batch->splits.count; j++) {
            Split *split = &batch->splits.items[j];
            codec_string(codec, &split->location);
            CODEC_FIELD(codec, split->part);
            CODEC_FIELD(codec, split->version);
            CODEC_FIELD(codec, split->first);
            CODEC_FIELD(codec, split->count);
            codec_text(codec, &split->details);
        }
    }
}

void codec_task_status(Codec *codec, TaskStatus *status) {
    CODEC_FIELD(codec, status->version);
    CODEC_ENUM(codec, status->state, TASK_STATE_FAILED);
    if (status->state == TASK_STATE_FAILED) {
        Text message = text_of(status->error.message);
        CODEC_FIELD(codec, status->blamed_node);
        CODEC_ENUM(codec, status->error.code, error_code_count() - 1);
        codec_text(codec, &message);
        if (codec->reading)
            fail_with(&status->error, status->error.code, "%s", message.data);
    }
    CODEC_FIELD(codec, status->progress);
    CODEC_LIST(codec, &status->demands);
    codec_bytes(codec, status->demands.items, status->demands.count * sizeof(SplitDemand));
    CODEC_LIST(codec, &status->nodes);
    codec_bytes(codec, status->nodes.items, status->nodes.count * sizeof(NodeStats));
}

PlanList fragment_scans(Arena *arena, const Fragment *fragment) {
    PlanList scans = {0};
    FOR_EACH (node, fragment_nodes(arena, fragment))
        if (node->kind == PLAN_SCAN && fragment->kind != FRAGMENT_COORDINATOR)
            LIST_PUSH(arena, &scans, node);
    return scans;
}

const char *task_id_format(Arena *arena, const char *query_id, uint32_t stage, uint32_t task) {
    return string_format(arena, "%s.%u.%u", query_id, stage, task);
}

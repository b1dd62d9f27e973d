// cluster/announcement.c: the heartbeat's two messages, and who sends them when.
#include "cluster/announcement.h"

#include "base/codec.h"
#include "base/cpu.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    QUICK_RETRY_MS = 5,
    LEAVING_INTERVAL_MS = 20,
    PATIENCE_MS = 1000, // before a worker says that it waits
};

typedef struct Announcement {
    NodeSpec node;
    Text mounted_id; // of the coordinator whose catalogs it has
    uint8_t is_leaving;
} Announcement;

typedef struct Welcome {
    Text coordinator_id;
    const char *lake_root;
    uint8_t is_released;
} Welcome;

static void code_announcement(Codec *codec, Announcement *announcement) {
    codec_string(codec, &announcement->node.id);
    codec_string(codec, &announcement->node.uri);
    CODEC_FIELD(codec, announcement->node.thread_count);
    CODEC_FIELD(codec, announcement->node.memory_bytes);
    codec_text(codec, &announcement->mounted_id);
    CODEC_FIELD(codec, announcement->is_leaving);
}

static void code_welcome(Codec *codec, Welcome *welcome) {
    codec_text(codec, &welcome->coordinator_id);
    codec_string(codec, &welcome->lake_root);
    CODEC_FIELD(codec, welcome->is_released);
}

// Reads the announcement, with a URI at which its sender can be reached. Gives the reason to refuse it, or
// NULL.
static const char *read_announcement(const HttpRequest *request, Announcement *out) {
    Address address;
    const char *version = request->path + strlen(ANNOUNCEMENT_PATH);
    if (strcmp(version, STRETTO_VERSION) != 0)
        return string_format(request->arena, "The coordinator has version " STRETTO_VERSION ", not %s",
                             version);
    Codec codec = codec_reader(request->arena, request->body);
    code_announcement(&codec, out);
    if (codec.failed || !out->node.id || !out->node.uri || !out->node.thread_count ||
        !address_parse_origin(out->node.uri, &address))
        return "The announcement is malformed";
    if (address_is_wildcard(&address)) {
        in_port_t port = *address_port(&address);
        if (address.any.sa_family == AF_INET && request->peer.any.sa_family == AF_INET6)
            return "The worker reaches the coordinator by IPv6 but listens on IPv4: give it --bind ::";
        address = request->peer;
        *address_port(&address) = port;
    }
    if (address_is_loopback(&address) && !address_is_loopback(&request->peer))
        return "The worker listens on loopback, where the coordinator cannot reach it: change its --bind";
    out->node.uri = address_origin(request->arena, &address);
    return NULL;
}

void announcement_handle(Nodes *nodes, const char *lake_root, HttpRequest *request) {
    Announcement announcement = {0};
    const char *refusal = read_announcement(request, &announcement);
    if (refusal) {
        http_respond_text(request, 409, refusal, (HttpHeaders){0});
        return;
    }
    Welcome welcome = {.coordinator_id = text_of(nodes_local(nodes)->id), .lake_root = lake_root};
    if (announcement.is_leaving)
        welcome.is_released = nodes_announce_leaving(nodes, announcement.node.id);
    else if (text_equal(announcement.mounted_id, welcome.coordinator_id))
        nodes_announce(nodes, &announcement.node);
    Codec codec = codec_writer(arena_create(NULL));
    code_welcome(&codec, &welcome);
    Text body = buffer_text(&codec.out);
    HttpResponse *response = http_response_create(codec.arena, "application/octet-stream", &body, 1);
    http_respond(request, 200, response);
    http_response_release(response);
}

struct Announcer {
    AnnouncerOptions options;
    Arena *arena, *mounted, *scratch; // the last two hold `message.mounted_id`, and one call's bytes
    Announcement message;
    LoopJob timer;
    HttpCall call;
    int64_t heard_ns; // the last good reply, or the start
    bool has_joined, has_complained, has_left;
};

static void announce(LoopJob *job) {
    Announcer *announcer = CONTAINER_OF(job, Announcer, timer);
    arena_reset(announcer->scratch);
    Codec codec = codec_writer(announcer->scratch);
    code_announcement(&codec, &announcer->message);
    announcer->call.body = buffer_text(&codec.out);
    announcer->options.client->send(announcer->options.client, &announcer->call);
}

static void announce_after(Announcer *announcer, int64_t delay_ms) {
    if (announcer->message.is_leaving)
        delay_ms = MIN(delay_ms, LEAVING_INTERVAL_MS);
    if (!announcer->has_left)
        loop_post_at(announcer->options.loop, &announcer->timer, clock_monotonic_ns() + delay_ms * 1000000);
}

// The longer the coordinator is away, the less often it is asked.
static void retry(Announcer *announcer, const char *cause) {
    int64_t silence_ms = (clock_monotonic_ns() - announcer->heard_ns) / 1000000;
    if (silence_ms > PATIENCE_MS && !announcer->has_complained) {
        fprintf(stderr, "Waiting for the coordinator at %s: %s\n", announcer->options.coordinator, cause);
        announcer->has_complained = true;
        announcer->has_joined = false;
    }
    announcer->has_left = announcer->message.is_leaving && silence_ms > NODE_SILENCE_MS;
    announce_after(announcer, MIN(QUICK_RETRY_MS + silence_ms / 16, NODE_HEARTBEAT_MS));
}

static bool accept_welcome(Announcer *announcer, Text reply, Error *err) {
    const AnnouncerOptions *options = &announcer->options;
    Codec codec = codec_reader(announcer->scratch, reply);
    Welcome welcome = {0};
    code_welcome(&codec, &welcome);
    if (codec.failed)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "%s is not a Stretto coordinator",
                         options->coordinator);
    announcer->heard_ns = clock_monotonic_ns();
    announcer->has_complained = false;
    announcer->has_left = welcome.is_released;
    bool is_new = !text_equal(welcome.coordinator_id, announcer->message.mounted_id);
    if (is_new && !announcer->message.is_leaving) {
        TRY(options->mount(options->context, welcome.lake_root, err));
        arena_reset(announcer->mounted);
        announcer->message.mounted_id = text_of(text_to_string(announcer->mounted, welcome.coordinator_id));
        announcer->has_joined = false;
        announce_after(announcer, 0);
        return true;
    }
    if (!announcer->has_joined && !announcer->message.is_leaving)
        fprintf(stderr, "Joined the coordinator at %s\n", options->coordinator);
    announcer->has_joined = true;
    announce_after(announcer, NODE_HEARTBEAT_MS);
    return true;
}

// The first line of a refusal, fit for a terminal.
static const char *printable(Arena *arena, Text text) {
    size_t size = 0;
    while (size < MIN(text.size, 200) && text.data[size] >= ' ' && text.data[size] <= '~')
        size++;
    return text_to_string(arena, (Text){text.data, size});
}

static void on_reply(HttpCall *call) {
    Announcer *announcer = CONTAINER_OF(call, Announcer, call);
    const AnnouncerOptions *options = &announcer->options;
    Text reply = {call->reply.data ? call->reply.data : "", call->reply_bytes};
    Error err;
    bool ok = true;
    if (call->status == 200)
        ok = accept_welcome(announcer, reply, &err);
    else if (call->status == 0 || call->status == 408 || call->status >= 500)
        retry(announcer, call->status ? printable(announcer->scratch, reply) : call->failure);
    else
        ok = fail_with(&err, ERR_CONFIGURATION_INVALID, "%s refuses this worker (HTTP %" PRIu32 "): %s",
                       options->coordinator, call->status, printable(announcer->scratch, reply));
    block_free(&call->reply);
    if (!ok)
        options->give_up(options->context, &err);
}

Announcer *announcer_start(const AnnouncerOptions *options) {
    Arena *arena = arena_create(NULL);
    Announcer *announcer = ARENA_NEW(arena, Announcer);
    *announcer = (Announcer){.options = *options,
                             .arena = arena,
                             .mounted = arena_child(arena),
                             .scratch = arena_child(arena),
                             .message = {.node = options->node, .mounted_id = text_of("")},
                             .timer.run = announce,
                             .call = {.method = "PUT",
                                      .origin = options->coordinator,
                                      .path = ANNOUNCEMENT_PATH STRETTO_VERSION,
                                      .timeout_ms = NODE_SILENCE_MS / 2,
                                      .done = on_reply},
                             .heard_ns = clock_monotonic_ns()};
    announce_after(announcer, 0);
    return announcer;
}

// A heartbeat that is under way is left to end, so that it cannot arrive after the leaving.
void announcer_leave(Announcer *announcer) {
    announcer->message.is_leaving = true;
    announcer->has_left = announcer->message.mounted_id.size == 0; // it never joined
    loop_cancel(announcer->options.loop, &announcer->timer);
    if (!announcer->call.transfer)
        announce_after(announcer, 0);
}

bool announcer_has_left(const Announcer *announcer) { return announcer->has_left; }

void announcer_destroy(Announcer *announcer) {
    announcer->options.client->abort(announcer->options.client, &announcer->call);
    loop_cancel(announcer->options.loop, &announcer->timer);
    arena_destroy(announcer->arena);
}

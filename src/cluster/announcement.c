// cluster/announcement.c: the heartbeat's two messages, and what a coordinator does with the first.
#include "cluster/announcement.h"

static void code_contacts(Codec *codec, Contacts *contacts) {
    CODEC_LIST(codec, contacts);
    for (uint32_t i = 0; i < contacts->count; i++) {
        codec_string(codec, &contacts->items[i].id);
        codec_string(codec, &contacts->items[i].origin);
        codec->failed |= !contacts->items[i].id || !contacts->items[i].origin;
    }
}

void codec_announcement(Codec *codec, Announcement *announcement) {
    codec_string(codec, &announcement->node.id);
    codec_string(codec, &announcement->node.uri);
    CODEC_FIELD(codec, announcement->node.thread_count);
    CODEC_FIELD(codec, announcement->node.memory_bytes);
    codec_text(codec, &announcement->mounted_id);
    CODEC_FIELD(codec, announcement->is_leaving);
    CODEC_FIELD(codec, announcement->is_coordinator);
    code_contacts(codec, &announcement->contacts);
}

void codec_welcome(Codec *codec, Welcome *welcome) {
    codec_text(codec, &welcome->coordinator_id);
    codec_string(codec, &welcome->lake_root);
    CODEC_FIELD(codec, welcome->is_released);
    CODEC_FIELD(codec, welcome->is_public);
    code_contacts(codec, &welcome->contacts);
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
    codec_announcement(&codec, out);
    const char *authority = out->node.uri ? origin_authority(out->node.uri) : NULL;
    if (codec.failed || !out->node.id || !out->node.thread_count || !authority ||
        !authority_parse(authority, &(Authority){0}))
        return "The announcement is malformed";
    if (!address_parse_authority(authority, &address)) // it advertises a name
        return NULL;
    if (address_is_wildcard(&address)) {
        in_port_t port = *address_port(&address);
        if (address.any.sa_family == AF_INET && request->peer.any.sa_family == AF_INET6)
            return "The worker reaches the coordinator by IPv6 but listens on IPv4: give it --bind ::";
        address = request->peer;
        *address_port(&address) = port;
        out->node.uri = address_origin(request->arena, origin_is_secure(out->node.uri), &address);
    }
    if (address_is_loopback(&address) && !address_is_loopback(&request->peer))
        return "The worker listens on loopback, where the coordinator cannot reach it: change its --bind";
    return NULL;
}

void announcement_handle(Nodes *nodes, Announcer *announcer, const char *lake_root, bool is_public,
                         HttpRequest *request) {
    Announcement announcement = {0};
    const char *refusal = read_announcement(request, &announcement);
    if (refusal) {
        http_respond_text(request, 409, refusal, (HttpHeaders){0});
        return;
    }
    const NodeSpec *node = &announcement.node;
    Welcome welcome = {.coordinator_id = text_of(nodes_local(nodes)->id),
                       .lake_root = lake_root,
                       .is_public = is_public,
                       .contacts = announcer_contacts(announcer, request->arena)};
    bool has_joined = text_equal(announcement.mounted_id, welcome.coordinator_id);
    if (announcement.is_leaving && !announcement.is_coordinator) {
        welcome.is_released = nodes_announce_leaving(nodes, node->id);
    } else if (has_joined) {
        if (announcement.is_coordinator) {
            nodes_announce_peer(nodes, node, announcement.is_leaving);
            LIST_PUSH(request->arena, &announcement.contacts, (Contact){node->id, node->uri});
        } else {
            nodes_announce(nodes, node);
        }
        announcer_meet(announcer, announcement.contacts, address_is_loopback(&request->peer));
    }
    Codec codec = codec_writer(arena_create(NULL));
    codec_welcome(&codec, &welcome);
    Text body = buffer_text(&codec.out);
    HttpResponse *response = http_response_create(codec.arena, "application/octet-stream", &body, 1);
    http_respond(request, 200, response);
    http_response_release(response);
}

// cluster/announcement.h: the heartbeat that a worker sends to each coordinator, and a coordinator to each of
// its peers. The reply names the coordinator's catalogs, and the sender counts as joined only once it says
// that it has mounted those of this very coordinator. Both messages list the coordinators that their sender
// is in touch with, so a node that finds one of them finds all.
#pragma once
#include "base/codec.h"
#include "cluster/announcer.h"
#include "net/http_server.h"

#define ANNOUNCEMENT_PATH "/v1/announcement/" // and the sender's version

typedef struct Announcement {
    NodeSpec node;
    Text mounted_id; // of the coordinator whose catalogs it has
    uint8_t is_leaving, is_coordinator;
    Contacts contacts;
} Announcement;

typedef struct Welcome {
    Text coordinator_id;
    const char *lake_root;
    uint8_t is_released; // no query holds the worker that is leaving
    uint8_t is_public;   // anyone may read its system information
    Contacts contacts;
} Welcome;

void codec_announcement(Codec *codec, Announcement *announcement);
void codec_welcome(Codec *codec, Welcome *welcome);

// On a coordinator's loop. `announcer` is its own, and `lake_root` is absolute, or NULL without --data.
void announcement_handle(Nodes *nodes, Announcer *announcer, const char *lake_root, bool is_public,
                         HttpRequest *request);

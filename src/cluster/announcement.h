// cluster/announcement.h: how a worker joins a coordinator, stays and leaves. All of it runs on the loop.
// The worker repeats one request. The reply names the coordinator's catalogs, and the worker counts as joined
// only once its request says that it has mounted those of this very coordinator.
#pragma once
#include "cluster/nodes.h"
#include "net/http_client.h"
#include "net/http_server.h"

#define ANNOUNCEMENT_PATH "/v1/announcement/" // and the worker's version

// The coordinator's side. `lake_root` is absolute, or NULL without --data.
void announcement_handle(Nodes *nodes, const char *lake_root, HttpRequest *request);

typedef struct Announcer Announcer;

// What it points to must outlive the announcer.
typedef struct AnnouncerOptions {
    Loop *loop;
    HttpClient *client;
    const char *coordinator;
    NodeSpec node;
    // Called for each new run of the coordinator, before the worker joins it.
    bool (*mount)(void *context, const char *lake_root, Error *err);
    // The worker cannot join, and the announcer has stopped.
    void (*give_up)(void *context, const Error *reason);
    void *context;
} AnnouncerOptions;

Announcer *announcer_start(const AnnouncerOptions *options);
void announcer_leave(Announcer *announcer);
// Whether no more tasks will come: the coordinator has confirmed the leaving, or is gone.
bool announcer_has_left(const Announcer *announcer);
void announcer_destroy(Announcer *announcer);

// cluster/announcer.h: how a node finds the coordinators, joins them, stays and leaves. All of it runs on the
// loop. A worker has an announcer, and so has a coordinator, for its peers.
#pragma once
#include "cluster/nodes.h"
#include "net/http_client.h"

typedef struct Announcer Announcer;

// What it points to must outlive the announcer.
typedef struct AnnouncerOptions {
    Loop *loop;
    HttpClient *client;
    NameList coordinators; // origins; one with a host name stands for each of its addresses
    NodeSpec node;
    bool is_coordinator;
    // Called for each new run of a coordinator, which is joined only if this gives something.
    void *(*mount)(void *context, const char *lake_root, Error *err);
    void (*unmount)(void *mounted); // may be NULL
    // Every coordinator has refused this worker. A coordinator goes on alone, and gives NULL.
    void (*give_up)(void *context, const Error *reason);
    void *context;
} AnnouncerOptions;

Announcer *announcer_start(const AnnouncerOptions *options);
// A worker withdraws. A coordinator only says that it takes no new statements.
void announcer_leave(Announcer *announcer);
// Whether no more tasks will come: each coordinator has confirmed the leaving, or is gone.
bool announcer_has_left(const Announcer *announcer);
// Whether it is in touch with a coordinator, and each that it has mounted lets anyone read system
// information.
bool announcer_is_public(const Announcer *announcer);
void announcer_destroy(Announcer *announcer);

// A coordinator, and where some node reaches it.
typedef struct Contact {
    const char *id, *origin;
} Contact;
typedef LIST(Contact) Contacts;

// The coordinators that answer. The strings are lent until the loop's next job.
Contacts announcer_contacts(const Announcer *announcer, Arena *arena);
// Joins those that are new. Loopback addresses count only if the node that named them `is_on_this_machine`.
void announcer_meet(Announcer *announcer, Contacts contacts, bool is_on_this_machine);
// What was mounted for the coordinator of a query or a task, and its origin, lent likewise; or NULL.
void *announcer_find(const Announcer *announcer, const char *query_id, const char **origin);

// server/ports.h: where a node listens, what others call it, and its certificates.
#pragma once
#include "net/http_client.h"
#include "query/etc/server.h"
#include "server/login/refreshed.h"
#include "server/server.h"

typedef struct Ports {
    const ServerSettings *settings;
    const char *listening; // its origins, for the log
    const char *node_uri;  // for other nodes
    Refreshed identity;    // a TlsIdentity, if a port is secure
} Ports;

// Completes each of the two from the other, where the command line prevails, and fails if the whole would be
// unsafe.
MUST_USE bool ports_settle(Arena *arena, ServerOptions *options, bool is_worker, ServerSettings *settings,
                           Error *err);
// On the loop. It listens, and tells `client` whom to trust.
MUST_USE bool ports_open(Ports *ports, Site site, const char *address, HttpClient *client, Error *err);

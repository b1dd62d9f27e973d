// server/ports.h: where a node listens, what others call it, and its certificates.
#pragma once
#include "net/http_client.h"
#include "query/etc_server.h"
#include "server/login/refreshed.h"
#include "server/server.h"

typedef struct Ports {
    const ServerSettings *settings;
    const char *listening; // its origins, for the log
    const char *node_uri;  // for other nodes
    Refreshed identity;    // a TlsIdentity, if a port is secure
} Ports;

// Lets the command line prevail over `settings`, and fails if the two together would be unsafe.
MUST_USE bool ports_settle(Arena *arena, const ServerOptions *options, bool is_worker,
                           ServerSettings *settings, Error *err);
// On the loop. It listens, and tells `client` whom to trust.
MUST_USE bool ports_open(Ports *ports, Site site, const char *address, HttpClient *client, Error *err);

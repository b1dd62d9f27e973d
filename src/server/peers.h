// server/peers.h: a coordinator among others: which of them answers a client's request.
// A query's and a transaction's requests go to the coordinator that their id names. A new statement runs
// here, unless this coordinator is draining. All of it but `queries` runs on the loop.
#pragma once
#include "cluster/announcer.h"
#include "server/process.h"

// Start with the first three fields.
typedef struct Peers {
    Process *process;
    Nodes *nodes;
    const char *lake_root; // see announcement_handle()
    PeerQueries queries;
    Announcer *announcer;
    uint32_t relay_count, turn;
    int64_t relayed_ns;      // when the last relayed request ended
    int64_t linger_until_ns; // once a draining coordinator's own work is done
} Peers;

void peers_start(Peers *peers);
void peers_leave(Peers *peers); // when it begins to drain
void peers_stop(Peers *peers);
// True if it has answered or suspended the request. Otherwise the request is this coordinator's to answer.
bool peers_intercept(Peers *peers, HttpRequest *request);
// For a draining coordinator that has no query left: whether clients still need it, for a transaction or as
// their way to the others.
bool peers_are_awaited(Peers *peers);

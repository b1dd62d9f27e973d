// cluster/nodes.h: the nodes that a coordinator knows. Its calls are safe from any thread.
#pragma once
#include "base/text.h"

typedef struct Nodes Nodes;

// One run of one process. It stays valid, and the first three fields unchanged, while a query holds it.
typedef struct Node {
    const char *id, *uri;
    uint32_t thread_count;
    bool is_local;          // the coordinator itself
    uint32_t queued_splits; // the scheduler's, on the loop: assigned to it and not yet begun, in all queries
} Node;

typedef LIST(Node *) NodeList;

Node *nodes_local(Nodes *nodes);
// The nodes that take new work, the local one among them if it is a worker; there may be none. They are held
// until `arena` dies, and a worker that is leaving stays until nothing holds it.
NodeList nodes_acquire(Nodes *nodes, Arena *arena);
// It takes no new work until it has announced itself again.
void nodes_report_failure(Nodes *nodes, Node *node);

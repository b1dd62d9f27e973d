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

// The first characters of a coordinator's id, with which the ids of its queries and transactions end.
typedef char NodeTag[6];
// False unless `id` begins with a query's id, as a task's and the place of a page do.
MUST_USE bool node_tag_of_query(const char *id, NodeTag out);
static inline bool node_has_tag(const char *node_id, const NodeTag tag) {
    return strncmp(node_id, tag, sizeof(NodeTag) - 1) == 0;
}

Node *nodes_local(Nodes *nodes);
// The nodes that take new work, the local one among them if it is a worker; there may be none. They are held
// until `arena` dies, and a worker that is leaving stays until nothing holds it.
NodeList nodes_acquire(Nodes *nodes, Arena *arena);
// It takes no new work until it has announced itself again.
void nodes_report_failure(Nodes *nodes, Node *node);

// What a node says of itself. The calls that take one copy its strings.
typedef struct NodeSpec {
    const char *id, *uri;
    uint32_t thread_count;
    uint64_t memory_bytes; // for queries
} NodeSpec;

Nodes *nodes_create(const NodeSpec *coordinator, bool takes_work);
void nodes_destroy(Nodes *nodes); // once nothing holds a node

enum {
    NODE_HEARTBEAT_MS = 1000,
    NODE_SILENCE_MS = 4000, // after which a worker is inactive
    NODE_FORGET_MS = 30000, // and after which it is no longer listed
};

typedef enum NodeState { NODE_ACTIVE, NODE_INACTIVE, NODE_SHUTTING_DOWN } NodeState;
const char *node_state_name(NodeState state); // "active", "inactive" or "shutting_down"

// A worker's heartbeat.
void nodes_announce(Nodes *nodes, const NodeSpec *worker);
// The heartbeat of a worker that takes no new queries. True once none holds it; it is then forgotten.
bool nodes_announce_leaving(Nodes *nodes, const char *id);
// The heartbeat of another coordinator, which takes no work from this one.
void nodes_announce_peer(Nodes *nodes, const NodeSpec *peer, bool is_leaving);
// Whether the coordinator takes no work itself, and no worker has joined it yet.
bool nodes_await_first_worker(Nodes *nodes);
// Lists the coordinator as shutting down. Its queries go on as before.
void nodes_shut_down(Nodes *nodes);

typedef struct NodeInfo {
    const char *id, *uri, *version;
    bool is_coordinator, is_worker;
    NodeState state;
    uint32_t thread_count;
    int64_t joined_us, last_seen_us; // since 1970
} NodeInfo;
typedef LIST(NodeInfo) NodeInfos;

// A copy in `arena`: this coordinator, then the others and the workers in order of joining.
NodeInfos nodes_list(Nodes *nodes, Arena *arena);
NodeInfos nodes_list_peers(Nodes *nodes, Arena *arena); // only the other coordinators
uint64_t nodes_memory_bytes(Nodes *nodes);              // of those that take new work

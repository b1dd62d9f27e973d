// cluster/nodes.c: the registry of nodes. A worker's state follows from when it was last heard, so no timer
// runs.
#include "cluster/nodes.h"

#include "base/cpu.h"

#include <pthread.h>
#include <stdio.h>

typedef struct Member {
    Node node; // first, so that a node is its member
    Arena *arena;
    uint64_t memory_bytes;
    int64_t joined_ns, heard_ns;
    uint32_t holders;
    bool is_peer, has_failed, is_leaving;
} Member;

struct Nodes {
    Arena *arena;
    Member *local;
    bool local_takes_work;
    pthread_mutex_t lock;   // guards the rest, and what follows `arena` in each member
    LIST(Member *) members; // workers and peers
    bool has_had_worker;
};

bool node_tag_of_query(const char *id, NodeTag out) {
    return sscanf(id, "%*8[0-9]_%*6[0-9]_%*5[0-9]_%5[a-z0-9]", out) == 1 &&
           strlen(out) == sizeof(NodeTag) - 1;
}

const char *node_state_name(NodeState state) {
    static const char *const names[] = {"active", "inactive", "shutting_down"};
    return names[state];
}

static Member *create_member(const NodeSpec *spec) {
    Arena *arena = arena_create(NULL);
    Member *member = ARENA_NEW(arena, Member);
    *member = (Member){.node = {.id = text_to_string(arena, text_of(spec->id)),
                                .uri = text_to_string(arena, text_of(spec->uri)),
                                .thread_count = spec->thread_count},
                       .arena = arena,
                       .memory_bytes = spec->memory_bytes,
                       .joined_ns = clock_monotonic_ns()};
    return member;
}

Nodes *nodes_create(const NodeSpec *coordinator, bool takes_work) {
    Arena *arena = arena_create(NULL);
    Nodes *nodes = ARENA_NEW(arena, Nodes);
    *nodes = (Nodes){.arena = arena,
                     .local = create_member(coordinator),
                     .local_takes_work = takes_work,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    nodes->local->node.is_local = true;
    return nodes;
}

void nodes_destroy(Nodes *nodes) {
    FOR_EACH (member, nodes->members)
        arena_destroy(member->arena);
    arena_destroy(nodes->local->arena);
    arena_destroy(nodes->arena);
}

Node *nodes_local(Nodes *nodes) { return &nodes->local->node; }

static int64_t silence_ms(const Member *member, int64_t now_ns) {
    return member->node.is_local ? 0 : (now_ns - member->heard_ns) / 1000000;
}

static NodeState state_of(const Member *member, int64_t now_ns) {
    if (member->has_failed || silence_ms(member, now_ns) > NODE_SILENCE_MS)
        return NODE_INACTIVE;
    return member->is_leaving ? NODE_SHUTTING_DOWN : NODE_ACTIVE;
}

static bool takes_work(const Member *member, int64_t now_ns) {
    return !member->is_peer && state_of(member, now_ns) == NODE_ACTIVE;
}

// Drops the members that nothing holds and that have been silent for long, or are `leaver`.
static void forget_gone(Nodes *nodes, const Member *leaver, int64_t now_ns) {
    uint32_t kept = 0;
    FOR_EACH (member, nodes->members) {
        if (member->holders || (member != leaver && silence_ms(member, now_ns) <= NODE_FORGET_MS))
            nodes->members.items[kept++] = member;
        else
            arena_destroy(member->arena);
    }
    nodes->members.count = kept;
}

static Member *find_member(const Nodes *nodes, const char *id) {
    FOR_EACH (member, nodes->members)
        if (strcmp(member->node.id, id) == 0)
            return member;
    return NULL;
}

static Member *hear(Nodes *nodes, const NodeSpec *node) {
    int64_t now_ns = clock_monotonic_ns();
    Member *member = find_member(nodes, node->id);
    if (!member) {
        forget_gone(nodes, NULL, now_ns);
        FOR_EACH (earlier, nodes->members) // the process that had this address must have ended
            earlier->has_failed |= strcmp(earlier->node.uri, node->uri) == 0;
        member = create_member(node);
        LIST_PUSH(nodes->arena, &nodes->members, member);
    }
    member->heard_ns = now_ns;
    member->has_failed = false;
    return member;
}

void nodes_announce(Nodes *nodes, const NodeSpec *worker) {
    pthread_mutex_lock(&nodes->lock);
    hear(nodes, worker);
    nodes->has_had_worker = true;
    pthread_mutex_unlock(&nodes->lock);
}

void nodes_announce_peer(Nodes *nodes, const NodeSpec *peer, bool is_leaving) {
    pthread_mutex_lock(&nodes->lock);
    Member *member = hear(nodes, peer);
    member->is_peer = true;
    member->is_leaving = is_leaving;
    pthread_mutex_unlock(&nodes->lock);
}

bool nodes_await_first_worker(Nodes *nodes) {
    pthread_mutex_lock(&nodes->lock);
    bool awaits = !nodes->local_takes_work && !nodes->has_had_worker;
    pthread_mutex_unlock(&nodes->lock);
    return awaits;
}

bool nodes_announce_leaving(Nodes *nodes, const char *id) {
    int64_t now_ns = clock_monotonic_ns();
    pthread_mutex_lock(&nodes->lock);
    Member *member = find_member(nodes, id);
    bool is_released = !member || !member->holders;
    if (member) {
        member->heard_ns = now_ns;
        member->has_failed = false;
        member->is_leaving = true;
        forget_gone(nodes, member, now_ns);
    }
    pthread_mutex_unlock(&nodes->lock);
    return is_released;
}

void nodes_shut_down(Nodes *nodes) {
    pthread_mutex_lock(&nodes->lock);
    nodes->local->is_leaving = true;
    pthread_mutex_unlock(&nodes->lock);
}

void nodes_report_failure(Nodes *nodes, Node *node) {
    pthread_mutex_lock(&nodes->lock);
    ((Member *)node)->has_failed = !node->is_local;
    pthread_mutex_unlock(&nodes->lock);
}

typedef struct Hold {
    Nodes *nodes;
    NodeList held;
} Hold;

static void release_hold(void *context) {
    Hold *hold = context;
    pthread_mutex_lock(&hold->nodes->lock);
    FOR_EACH (node, hold->held)
        ((Member *)node)->holders--;
    pthread_mutex_unlock(&hold->nodes->lock);
}

NodeList nodes_acquire(Nodes *nodes, Arena *arena) {
    int64_t now_ns = clock_monotonic_ns();
    NodeList list = {0};
    pthread_mutex_lock(&nodes->lock);
    if (nodes->local_takes_work)
        LIST_PUSH(arena, &list, &nodes->local->node);
    FOR_EACH (member, nodes->members)
        if (takes_work(member, now_ns))
            LIST_PUSH(arena, &list, &member->node);
    FOR_EACH (node, list)
        ((Member *)node)->holders++;
    pthread_mutex_unlock(&nodes->lock);
    Hold *hold = ARENA_NEW(arena, Hold);
    hold->nodes = nodes;
    FOR_EACH (node, list) // a copy, since the caller may change its list
        LIST_PUSH(arena, &hold->held, node);
    arena_defer(arena, release_hold, hold);
    return list;
}

static NodeInfo describe(const Nodes *nodes, const Member *member, Arena *arena, int64_t now_ns) {
    const Node *node = &member->node;
    int64_t now_us = clock_epoch_us();
    return (NodeInfo){.id = text_to_string(arena, text_of(node->id)),
                      .uri = text_to_string(arena, text_of(node->uri)),
                      .version = STRETTO_VERSION, // no other is let in
                      .is_coordinator = node->is_local || member->is_peer,
                      .is_worker = node->is_local ? nodes->local_takes_work : !member->is_peer,
                      .state = state_of(member, now_ns),
                      .thread_count = node->thread_count,
                      .joined_us = now_us - (now_ns - member->joined_ns) / 1000,
                      .last_seen_us = now_us - silence_ms(member, now_ns) * 1000};
}

static NodeInfos list_members(Nodes *nodes, Arena *arena, bool only_peers) {
    NodeInfos list = {0};
    pthread_mutex_lock(&nodes->lock);
    int64_t now_ns = clock_monotonic_ns();
    forget_gone(nodes, NULL, now_ns);
    if (!only_peers)
        LIST_PUSH(arena, &list, describe(nodes, nodes->local, arena, now_ns));
    FOR_EACH (member, nodes->members)
        if (member->is_peer || !only_peers)
            LIST_PUSH(arena, &list, describe(nodes, member, arena, now_ns));
    pthread_mutex_unlock(&nodes->lock);
    return list;
}

NodeInfos nodes_list(Nodes *nodes, Arena *arena) { return list_members(nodes, arena, false); }
NodeInfos nodes_list_peers(Nodes *nodes, Arena *arena) { return list_members(nodes, arena, true); }

uint64_t nodes_memory_bytes(Nodes *nodes) {
    int64_t now_ns = clock_monotonic_ns();
    pthread_mutex_lock(&nodes->lock);
    uint64_t total = nodes->local_takes_work ? nodes->local->memory_bytes : 0;
    FOR_EACH (member, nodes->members)
        total += takes_work(member, now_ns) ? member->memory_bytes : 0;
    pthread_mutex_unlock(&nodes->lock);
    return total;
}

// server/peers.c: choosing a request's coordinator, and waiting for its reply.
// A handler that was suspended starts again from the top, so each choice is made anew from what the request's
// relay has seen so far.
#include "server/peers.h"

#include "base/cpu.h"
#include "cluster/messages.h"
#include "query/statements/transaction.h"
#include "server/console/console.h"
#include "server/cursors.h"
#include "server/forward.h"
#include "server/login/gate.h"

#include <semaphore.h>

enum {
    RECHECK_MS = 10,
    DISCOVERY_MS = 3000,    // that a request waits for its coordinator, which may have only just started
    FIRST_WORKER_MS = 5000, // from the start, that statements wait for one; less than a forward's timeout
    QUIET_MS = 1000,        // without a relayed request, after which the balancer has let go
    LONGEST_LINGER_MS = 30000,
};

typedef struct Relay {
    Peers *peers;
    HttpCall call;
    HttpSignal replied;
    NameList asked; // the ids of the peers that it was sent to
} Relay;

static void end_relay(void *context) {
    Relay *relay = context;
    Peers *peers = relay->peers;
    peers->process->client->abort(peers->process->client, &relay->call);
    block_free(&relay->call.reply);
    peers->relay_count--;
    peers->relayed_ns = clock_monotonic_ns();
}

static Relay *relay_of(Peers *peers, HttpRequest *request) {
    if (!request->state) {
        request->state = arena_copy(
            request->arena, &(Relay){.peers = peers, .replied.server = peers->process->http}, sizeof(Relay));
        arena_defer(request->arena, end_relay, request->state);
        peers->relay_count++;
    }
    return request->state;
}

static bool was_asked(const HttpRequest *request, const NodeInfo *peer) {
    const Relay *relay = request->state;
    FOR_EACH (id, relay ? relay->asked : (NameList){0})
        if (strcmp(id, peer->id) == 0)
            return true;
    return false;
}

static bool suspend(Peers *peers, HttpRequest *request, int64_t most_ms) {
    HttpSignal *signal = &relay_of(peers, request)->replied;
    signal->raised = false; // only the loop raises it
    http_suspend(request, signal, clock_monotonic_ns() + most_ms * MS_NS);
    return true;
}

static void on_reply(HttpCall *call) { http_signal_raise(&CONTAINER_OF(call, Relay, call)->replied); }

static bool ask(Peers *peers, HttpRequest *request, const NodeInfo *peer) {
    Relay *relay = relay_of(peers, request);
    LIST_PUSH(request->arena, &relay->asked, peer->id);
    block_free(&relay->call.reply);
    forward_prepare(request, peer->uri, &relay->call);
    relay->call.done = on_reply;
    peers->process->client->send(peers->process->client, &relay->call);
    return suspend(peers, request, SILENCE_MS);
}

static bool respond(HttpRequest *request, uint32_t status, const char *text) {
    respond_status(request, status, text);
    return true;
}

static bool find_peer(const Peers *peers, Arena *arena, const NodeTag tag, NodeInfo *out) {
    FOR_EACH (peer, nodes_list_peers(peers->nodes, arena)) {
        *out = peer;
        if (node_has_tag(peer.id, tag))
            return true;
    }
    return false;
}

// False if the coordinator is gone. Clients repeat a request after a 503, and give up at any other status.
static bool relay_to_owner(Peers *peers, HttpRequest *request, const NodeTag tag) {
    const Relay *relay = request->state;
    NodeInfo owner;
    TRY(!request->is_forwarded);
    if (relay && relay->call.status) {
        forward_respond(request, &relay->call);
        return true;
    }
    if (!find_peer(peers, request->arena, tag, &owner))
        return clock_monotonic_ns() < request->arrival_ns + DISCOVERY_MS * MS_NS &&
               suspend(peers, request, RECHECK_MS);
    if (!relay || !relay->asked.count)
        return ask(peers, request, &owner);
    TRY(!relay->call.was_refused && owner.state != NODE_INACTIVE);
    return respond(request, 503,
                   string_format(request->arena, "Cannot reach the coordinator at %s: %s", owner.uri,
                                 relay->call.failure));
}

static bool is_foreign(const Peers *peers, const NodeTag tag) {
    return peers->process->settings.secret && !node_has_tag(peers->process->id, tag);
}

// Cancelling a query that is no more succeeds here as it would anywhere.
static bool route_query(Peers *peers, HttpRequest *request, const char *id) {
    NodeTag tag;
    TRY(node_tag_of_query(id, tag) && is_foreign(peers, tag));
    return relay_to_owner(peers, request, tag) ||
           (strcmp(request->method, "DELETE") != 0 &&
            respond(request, 410,
                    "The coordinator of this query is gone, and the query with it. If it was a write, it may "
                    "or may not have been committed."));
}

// The active peers take turns. One that turns the statement down is draining too, or is gone.
static bool hand_over(Peers *peers, HttpRequest *request) {
    const Relay *relay = request->state;
    if (relay && relay->call.status && relay->call.status != 503) {
        forward_respond(request, &relay->call);
        return true;
    }
    NodeInfos all = request->is_forwarded ? (NodeInfos){0} : nodes_list_peers(peers->nodes, request->arena);
    uint32_t turn = peers->turn++;
    for (uint32_t i = 0; i < all.count; i++) {
        const NodeInfo *peer = &all.items[(turn + i) % all.count];
        if (peer->state == NODE_ACTIVE && !was_asked(request, peer))
            return strcmp(request->method, "POST") == 0 && ask(peers, request, peer);
    }
    return respond(request, 503, "The server is shutting down");
}

// A statement whose transaction has gone with its coordinator fails here as one of any unknown transaction.
static bool route_statement(Peers *peers, HttpRequest *request) {
    const Process *process = peers->process;
    const char *transaction = http_header(request->headers, "X-Trino-Transaction-Id");
    transaction = transaction ? transaction : http_header(request->headers, "X-Presto-Transaction-Id");
    bool posts = strcmp(request->method, "POST") == 0;
    NodeTag tag;
    if (posts && transaction && node_tag_of_transaction(transaction, tag))
        return is_foreign(peers, tag) && relay_to_owner(peers, request, tag);
    if (process->is_draining)
        return hand_over(peers, request);
    return posts && clock_monotonic_ns() < process->started_ns + FIRST_WORKER_MS * MS_NS &&
           nodes_await_first_worker(peers->nodes) && suspend(peers, request, RECHECK_MS);
}

// For what each coordinator keeps to itself. `place` begins with the tag of the one that is meant.
static bool route_to_named(Peers *peers, HttpRequest *request, const char *place) {
    NodeTag tag = "";
    TRY(!node_has_tag(peers->process->id, place));
    memcpy(tag, place, MIN(strlen(place), sizeof tag - 1));
    return (is_foreign(peers, tag) && relay_to_owner(peers, request, tag)) ||
           respond(request, 410, "There is no such coordinator");
}

bool peers_intercept(Peers *peers, HttpRequest *request) {
    const Relay *relay = request->state;
    if (relay && relay->call.transfer) // its reply is still coming in
        return suspend(peers, request, SILENCE_MS);
    if (strcmp(request->path, FORWARD_PATH) == 0 && !forward_unpack(request))
        return respond(request, 400, "The forwarded request is malformed");
    if (request->is_forwarded &&
        (request->principal != NULL) != settings_authenticate(&peers->process->settings))
        return respond(request, 403, "Either every coordinator of a cluster has authentication, or none has");
    const char *rest;
    if ((rest = path_after(request->path, CURSOR_PATH)) || (rest = path_after(request->path, "/v1/query/")))
        return route_query(peers, request, rest);
    if ((rest = path_after(request->path, CONSOLE_COORDINATOR_PATH)))
        return route_to_named(peers, request, rest);
    rest = path_after(request->path, "/v1/statement");
    return rest && (!*rest || strcmp(rest, "/") == 0) && route_statement(peers, request);
}

// Beside other coordinators there may be a balancer, which needs time to notice however quiet it has been.
void peers_leave(Peers *peers) {
    Arena *scratch = arena_create(NULL);
    if (nodes_list_peers(peers->nodes, scratch).count)
        peers->relayed_ns = clock_monotonic_ns();
    arena_destroy(scratch);
    announcer_leave(peers->announcer);
}

bool peers_are_awaited(Peers *peers) {
    const Process *process = peers->process;
    int64_t now_ns = clock_monotonic_ns();
    if (transactions_are_in_use(process->engine, process->options.client_timeout_ns))
        return true;
    if (!peers->linger_until_ns)
        peers->linger_until_ns = now_ns + LONGEST_LINGER_MS * MS_NS;
    return now_ns < peers->linger_until_ns &&
           (peers->relay_count || now_ns < peers->relayed_ns + QUIET_MS * MS_NS);
}

// A planning thread's call, made on the loop.
typedef struct Kill {
    HttpClient *client;
    LoopJob send;
    HttpCall call;
    sem_t has_ended;
} Kill;

static void send_kill(LoopJob *job) {
    Kill *kill = CONTAINER_OF(job, Kill, send);
    kill->client->send(kill->client, &kill->call);
}

static void end_kill(HttpCall *call) { sem_post(&CONTAINER_OF(call, Kill, call)->has_ended); }

static bool check_kill(const HttpCall *call, Error *err) {
    if (call->status == 202 || call->status == 410 || call->was_refused)
        return true;
    if (!call->status)
        return fail_with(err, ERR_REMOTE_HOST_GONE, "Cannot reach the coordinator at %s: %s", call->origin,
                         call->failure);
    return fail_with(err, call->status == 403 ? ERR_PERMISSION_DENIED : ERR_REMOTE_TASK_ERROR, "%.*s",
                     (int)call->reply_bytes, call->reply_bytes ? (const char *)call->reply.data : "");
}

// Asks as the client would have, so that the owner applies its access rules.
static bool kill_elsewhere(PeerQueries *queries, const ClientSession *client, const char *id,
                           const char *message, bool *is_found, Error *err) {
    const Peers *peers = CONTAINER_OF(queries, Peers, queries);
    Arena *arena = arena_create(NULL);
    NodeTag tag;
    NodeInfo owner;
    Kill kill = {.client = peers->process->client, .send.run = send_kill};
    bool is_asked = node_tag_of_query(id, tag) && find_peer(peers, arena, tag, &owner);
    if (is_asked) {
        forward_prepare(&(HttpRequest){.arena = arena,
                                       .method = "PUT",
                                       .path = string_format(arena, "/v1/query/%s/killed", id),
                                       .origin = owner.uri,
                                       .principal = client->principal,
                                       .headers = {&(HttpHeader){"X-Trino-User", client->user}, 1, 0},
                                       .body = text_of(message)},
                        owner.uri, &kill.call);
        kill.call.done = end_kill;
        sem_init(&kill.has_ended, 0, 0);
        loop_post(peers->process->loop, &kill.send);
        while (sem_wait(&kill.has_ended) != 0)
            continue;
        sem_destroy(&kill.has_ended);
    }
    *is_found = kill.call.status == 202;
    bool ok = !is_asked || check_kill(&kill.call, err);
    block_free(&kill.call.reply);
    arena_destroy(arena);
    return ok;
}

static void *check_lake(void *context, const char *lake_root, Error *err) {
    const char *own = ((Peers *)context)->lake_root;
    if (own && lake_root ? strcmp(own, lake_root) == 0 : own == lake_root)
        return context;
    return fail_null(err, ERR_CONFIGURATION_INVALID, "Its --data is %s, but this coordinator's is %s",
                     lake_root ? lake_root : "not given", own ? own : "not given");
}

void peers_start(Peers *peers) {
    const Process *process = peers->process;
    peers->queries.kill = kill_elsewhere;
    peers->announcer = announcer_start(&(AnnouncerOptions){.loop = process->loop,
                                                           .client = process->client,
                                                           .coordinators = process->options.coordinators,
                                                           .node = process->node,
                                                           .is_coordinator = true,
                                                           .mount = check_lake,
                                                           .context = peers});
}

void peers_stop(Peers *peers) { announcer_destroy(peers->announcer); }

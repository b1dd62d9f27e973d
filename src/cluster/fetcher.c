// cluster/fetcher.c: pulls one sender's frames into an inbox, whenever that has room.
// The token moves only when a whole reply has come, so a request that is repeated neither loses nor doubles a
// frame. If the sender is lost the coordinator knows why, so failures are retried until it has had time to
// say.
#include "base/cpu.h"
#include "cluster/hosted_task.h"

#include <inttypes.h>
#include <stdio.h>

enum { RETRY_MS = 100, GIVE_UP_MS = SILENCE_MS + 2000 };

typedef enum FetchPhase { PHASE_FETCHING, PHASE_ACKNOWLEDGING, PHASE_CLOSING, PHASE_DONE } FetchPhase;

struct Fetcher {
    HostedTask *reader;
    Inbox *inbox;
    uint32_t exchange, sender, node;
    const char *sender_id;
    bool is_local, is_pausing;
    FetchPhase phase;
    uint64_t token;
    int64_t sent_ns, failing_since_ns;
    HttpCall call;
    LoopJob retry;
    char path[200];
};

static const WorkerOptions *options_of(const Fetcher *fetcher) { return &fetcher->reader->worker->options; }

static void note_failure(Fetcher *fetcher, const char *why) {
    int64_t now_ns = clock_monotonic_ns();
    fetcher->failing_since_ns = fetcher->failing_since_ns ? fetcher->failing_since_ns : fetcher->sent_ns;
    if (now_ns - fetcher->failing_since_ns < GIVE_UP_MS * MS_NS) {
        fetcher->is_pausing = true;
        loop_post_at(options_of(fetcher)->loop, &fetcher->retry, now_ns + RETRY_MS * MS_NS);
        return;
    }
    Error err;
    fail_with(&err, ERR_PAGE_TRANSPORT_ERROR, "Cannot get rows from the node at %s: %s", fetcher->call.origin,
              why);
    fetcher->reader->status.blamed_node = fetcher->node;
    hosted_end(fetcher->reader, TASK_STATE_FAILED, &err);
}

// False if the reply is damaged.
static bool accept_reply(Fetcher *fetcher) {
    HttpCall *call = &fetcher->call;
    ResultHeader header;
    TRY(call->reply_bytes >= sizeof header);
    memcpy(&header, call->reply.data, sizeof header);
    ResultHeader sound = result_header(header.next_token, header.complete);
    TRY(memcmp(&header, &sound, sizeof header) == 0);
    bool has_frames = call->reply_bytes > sizeof header;
    TRY(has_frames == (header.next_token != fetcher->token));
    if (has_frames) {
        block_charge_to(&call->reply, options_of(fetcher)->budget);
        Frame *frame = frame_adopt(&call->reply, sizeof header, call->reply_bytes);
        TRY(frame);
        inbox_add(fetcher->inbox, fetcher->sender, frame);
    }
    fetcher->token = header.next_token;
    if (header.complete) {
        inbox_finish(fetcher->inbox, fetcher->sender);
        fetcher->phase = has_frames ? PHASE_ACKNOWLEDGING : PHASE_DONE;
    }
    if (has_frames || header.complete)
        task_wake(fetcher->reader->task);
    return true;
}

static void on_reply(HttpCall *call) {
    Fetcher *fetcher = CONTAINER_OF(call, Fetcher, call);
    bool fetching = fetcher->phase == PHASE_FETCHING,
         ok = call->status == 200 && (!fetching || accept_reply(fetcher));
    block_free(&call->reply);
    if (!ok) {
        note_failure(fetcher, call->status == 0     ? call->failure
                              : call->status == 200 ? "they were damaged on the way"
                                                    : "its task has ended");
        return;
    }
    fetcher->failing_since_ns = 0;
    fetcher->phase = fetching ? fetcher->phase : PHASE_DONE;
    if (fetcher_pump(fetcher))
        loop_post(options_of(fetcher)->loop, &fetcher->reader->pump);
}

static void on_retry(LoopJob *job) {
    Fetcher *fetcher = CONTAINER_OF(job, Fetcher, retry);
    fetcher->is_pausing = false;
    fetcher_pump(fetcher);
}

Fetcher *fetcher_create(HostedTask *reader, const Exchange *exchange, Inbox *inbox, uint32_t sender) {
    const TaskSpec *spec = reader->spec;
    uint32_t node = spec_task_node(spec, exchange->from, sender);
    Fetcher *fetcher = ARENA_NEW(reader->run_arena, Fetcher);
    *fetcher =
        (Fetcher){.reader = reader,
                  .inbox = inbox,
                  .exchange = exchange->id,
                  .sender = sender,
                  .node = node,
                  .is_local = node == reader->node,
                  .retry.run = on_retry,
                  .sender_id = task_id_format(reader->run_arena, spec->query_id, exchange->from, sender),
                  .call = {.origin = spec->node_uris.items[node],
                           .path = fetcher->path,
                           .timeout_ms = SILENCE_MS,
                           .done = on_reply}};
    return fetcher; // its replies are charged once they have come, since a refusal could only be retried
}

static void send_request(Fetcher *fetcher, size_t room) {
    size_t size = (size_t)snprintf(fetcher->path, sizeof fetcher->path / 2, TASK_PATH "%s/results/%u-%u",
                                   fetcher->sender_id, fetcher->exchange, fetcher->reader->index);
    if (fetcher->phase == PHASE_FETCHING)
        snprintf(fetcher->path + size, sizeof fetcher->path / 2, "/%" PRIu64 "?max=%zu", fetcher->token,
                 room);
    else if (fetcher->phase == PHASE_ACKNOWLEDGING)
        snprintf(fetcher->path + size, sizeof fetcher->path / 2, "/%" PRIu64 "/acknowledge", fetcher->token);
    fetcher->call.method = fetcher->phase == PHASE_CLOSING ? "DELETE" : "GET";
    fetcher->sent_ns = clock_monotonic_ns();
    options_of(fetcher)->client->send(options_of(fetcher)->client, &fetcher->call);
}

// Frames pass by reference. A sender that has not started yet pumps its reader when it does.
static void fetch_locally(Fetcher *fetcher, size_t room) {
    HostedTask *sender = hosted_find(fetcher->reader->worker, fetcher->sender_id);
    const SendPort *port =
        sender && !task_state_is_done(sender->status.state) ? hosted_port(sender, fetcher->exchange) : NULL;
    uint32_t reader = fetcher->reader->index;
    Delivery delivery = {0};
    if (!port)
        return;
    if (fetcher->phase == PHASE_CLOSING)
        outbox_close(port->outbox, reader);
    else if (!outbox_fetch(port->outbox, reader, fetcher->token, room, &delivery) ||
             (!delivery.count && !delivery.complete))
        return;
    for (uint32_t i = 0; i < delivery.count; i++)
        inbox_add(fetcher->inbox, fetcher->sender, delivery.frames[i]);
    fetcher->token += delivery.count;
    if (fetcher->phase == PHASE_CLOSING ||
        (outbox_fetch(port->outbox, reader, fetcher->token, 0, &delivery) && delivery.complete)) {
        inbox_finish(fetcher->inbox, fetcher->sender);
        fetcher->phase = PHASE_DONE;
    }
    task_wake(fetcher->reader->task);
    hosted_output_moved(sender);
}

bool fetcher_pump(Fetcher *fetcher) {
    if (fetcher->phase == PHASE_FETCHING && inbox_is_closed(fetcher->inbox)) {
        fetcher->phase = PHASE_CLOSING;
        fetcher_abort(fetcher);
    }
    if (fetcher->phase == PHASE_DONE || fetcher->call.transfer || fetcher->is_pausing)
        return fetcher->phase == PHASE_DONE;
    size_t room = inbox_room(fetcher->inbox, fetcher->sender);
    if (fetcher->is_local)
        fetch_locally(fetcher, room);
    else if (room || fetcher->phase != PHASE_FETCHING)
        send_request(fetcher, room);
    return fetcher->phase == PHASE_DONE;
}

bool fetcher_awaits(const Fetcher *fetcher, const HostedTask *sender) {
    return fetcher->is_local && fetcher->phase != PHASE_DONE && strcmp(fetcher->sender_id, sender->id) == 0;
}

void fetcher_abort(Fetcher *fetcher) {
    const WorkerOptions *options = options_of(fetcher);
    if (fetcher->call.transfer)
        options->client->abort(options->client, &fetcher->call);
    loop_cancel(options->loop, &fetcher->retry);
    fetcher->is_pausing = false;
}

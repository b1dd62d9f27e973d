// cluster/worker.c: the REST interface of this node's tasks; cluster/messages.h lists its routes.
#include "base/cpu.h"
#include "cluster/hosted_task.h"

#include <stdlib.h>

enum { MOST_ID_BYTES = 64, MOST_PATH_PARTS = 5, USUAL_RESULT_BYTES = 1 << 20 };

typedef struct Farewell {
    HttpCall call;
    Arena *arena;
    struct Farewell *next, **link;
} Farewell;

static void trim_if_idle(LoopJob *job) {
    if (CONTAINER_OF(job, Worker, trim)->task_count == 0)
        memory_trim();
}

Worker *worker_create(const WorkerOptions *options) {
    Arena *arena = arena_create(NULL);
    Worker *worker = ARENA_NEW(arena, Worker);
    worker->options = *options;
    worker->arena = arena;
    worker->trim.run = trim_if_idle;
    return worker;
}

static void end_farewell(HttpCall *call) {
    Farewell *farewell = CONTAINER_OF(call, Farewell, call);
    block_free(&call->reply);
    *farewell->link = farewell->next;
    if (farewell->next)
        farewell->next->link = farewell->link;
    arena_destroy(farewell->arena);
}

void worker_send_farewell(Worker *worker, const char *node_uri, const char *task_id) {
    Arena *arena = arena_create(worker->options.budget);
    Farewell *farewell = ARENA_NEW(arena, Farewell);
    *farewell = (Farewell){{.method = "DELETE",
                            .origin = text_to_string(arena, text_of(node_uri)),
                            .path = string_format(arena, TASK_PATH "%s", task_id),
                            .timeout_ms = SILENCE_MS,
                            .done = end_farewell},
                           arena,
                           worker->farewells,
                           &worker->farewells};
    if (worker->farewells)
        worker->farewells->link = &farewell->next;
    worker->farewells = farewell;
    worker->options.client->send(worker->options.client, &farewell->call);
}

void worker_destroy(Worker *worker) {
    while (worker->farewells) {
        worker->options.client->abort(worker->options.client, &worker->farewells->call);
        end_farewell(&worker->farewells->call);
    }
    for (size_t i = 0; i < TASK_BUCKETS; i++)
        while (worker->buckets[i])
            hosted_destroy(worker->buckets[i]);
    loop_cancel(worker->options.loop, &worker->trim);
    arena_destroy(worker->arena);
}

uint32_t worker_task_count(const Worker *worker) { return worker->task_count; }

static void respond_status(HttpRequest *request, uint32_t status, const char *text) {
    http_respond_text(request, status, text, (HttpHeaders){0});
}

static void respond_pieces(HttpRequest *request, Arena *owner, const Text *pieces, uint32_t count) {
    HttpResponse *response = http_response_create(owner, "application/octet-stream", pieces, count);
    http_respond(request, 200, response);
    http_response_release(response);
}

static void respond_task_status(HttpRequest *request, HostedTask *hosted) {
    Codec codec = codec_writer(arena_create(hosted->worker->options.budget));
    hosted_keep_alive(hosted);
    hosted_refresh(hosted);
    codec_task_status(&codec, &hosted->status);
    Text body = message_seal(&codec);
    respond_pieces(request, codec.arena, &body, 1);
}

// False once the poll has waited long enough.
static bool wait_for(HttpRequest *request, HttpSignal *signal) {
    int64_t deadline_ns = request->arrival_ns + POLL_MS * MS_NS;
    TRY(clock_monotonic_ns() < deadline_ns);
    signal->raised = false; // only the loop raises these
    http_suspend(request, signal, deadline_ns);
    return true;
}

static void post_update(Worker *worker, HttpRequest *request, const char *id) {
    TaskUpdate update = {0};
    Codec codec = message_open(request->arena, request->body);
    codec_task_update(&codec, &update);
    HostedTask *hosted = codec.failed ? NULL : hosted_find_or_add(worker, id);
    if (!hosted || hosted->owner) {
        respond_status(request, 400, "The task update is malformed");
    } else if (hosted->sequence == 0 && update.spec.size == 0) {
        respond_status(request, 404, "There is no such task");
    } else {
        hosted_update(hosted, &update, NULL);
        respond_task_status(request, hosted);
    }
}

// `version` may be NULL.
static void get_status(Worker *worker, HttpRequest *request, const char *id, const char *version) {
    HostedTask *hosted = hosted_find(worker, id);
    if (!hosted || hosted->owner || hosted->status.state == TASK_STATE_PLANNED)
        respond_status(request, 404, "There is no such task");
    else if (!version || hosted->status.version > strtoull(version, NULL, 10) ||
             !wait_for(request, &hosted->changed))
        respond_task_status(request, hosted);
}

// The entry stays, so that a creation that was overtaken starts nothing.
static void delete_task(Worker *worker, HttpRequest *request, const char *id) {
    HostedTask *hosted = hosted_find_or_add(worker, id);
    if (hosted->owner) {
        respond_status(request, 404, "There is no such task");
        return;
    }
    hosted_end(hosted, TASK_STATE_CANCELED, NULL);
    respond_task_status(request, hosted);
}

static void respond_frames(Worker *worker, HttpRequest *request, uint64_t token, const Delivery *delivery) {
    Arena *owner = arena_create(worker->options.budget);
    ResultHeader header = result_header(token + delivery->count, delivery->complete);
    Text pieces[1 + COUNT_OF(delivery->frames)] = {
        {arena_copy(owner, &header, sizeof header), sizeof header}};
    for (uint32_t i = 0; i < delivery->count; i++) {
        arena_defer(owner, frame_release, delivery->frames[i]);
        pieces[i + 1] = delivery->frames[i]->bytes;
    }
    respond_pieces(request, owner, pieces, delivery->count + 1);
}

// `parts` holds the buffer, then perhaps a token, then perhaps "acknowledge".
static void serve_results(Worker *worker, HttpRequest *request, const char *id, char *const *parts,
                          uint32_t count) {
    HostedTask *hosted = hosted_find_or_add(worker, id);
    char *dash;
    const SendPort *port = hosted_port(hosted, (uint32_t)strtoul(parts[0], &dash, 10));
    uint64_t reader = *dash == '-' ? strtoull(dash + 1, NULL, 10) : UINT64_MAX,
             token = count > 1 ? strtoull(parts[1], NULL, 10) : 0;
    const char *most = http_parameter(request, "max");
    TaskState state = hosted->status.state;
    Delivery delivery = {.complete = state == TASK_STATE_FINISHED}; // every reader has had all that it wants
    if (state == TASK_STATE_PLANNED) {
        if (wait_for(request, &hosted->changed))
            return;
        if (count != 2) {
            respond_status(request, 503, "The task has not started yet");
            return;
        }
    } else if (state != TASK_STATE_FINISHED) {
        bool valid = !task_state_is_done(state) && port && reader < outbox_reader_count(port->outbox);
        size_t most_bytes = count == 3 ? 0 : most ? strtoull(most, NULL, 10) : USUAL_RESULT_BYTES;
        if (!valid ||
            (count > 1 && !outbox_fetch(port->outbox, (uint32_t)reader, token, most_bytes, &delivery))) {
            respond_status(request, 410, "Those results are gone");
            return;
        }
        if (count == 1)
            outbox_close(port->outbox, (uint32_t)reader);
        if (count == 1 || token > 0 || delivery.complete)
            hosted_output_moved(hosted);
        if (count == 2 && !delivery.count && !delivery.complete && wait_for(request, &port->signals[reader]))
            return;
    }
    respond_frames(worker, request, token, &delivery);
}

void worker_handle(Worker *worker, HttpRequest *request) {
    char *rest = text_to_string(request->arena, text_of(request->path + strlen(TASK_PATH))),
         *parts[MOST_PATH_PARTS] = {0};
    uint32_t count = 0;
    while (rest && count < MOST_PATH_PARTS)
        parts[count++] = strsep(&rest, "/");
    bool named = !rest && *parts[0] && strlen(parts[0]) <= MOST_ID_BYTES,
         results = named && count >= 3 && strcmp(parts[1], "results") == 0;
    bool gets = strcmp(request->method, "GET") == 0, deletes = strcmp(request->method, "DELETE") == 0;
    if (named && count == 1 && strcmp(request->method, "POST") == 0)
        post_update(worker, request, parts[0]);
    else if (named && count == 1 && deletes)
        delete_task(worker, request, parts[0]);
    else if (named && gets && (count == 1 || (count == 3 && strcmp(parts[1], "status") == 0)))
        get_status(worker, request, parts[0], count == 3 ? parts[2] : NULL);
    else if (results && (count == 3 ? deletes : gets && (count == 4 || strcmp(parts[4], "acknowledge") == 0)))
        serve_results(worker, request, parts[0], parts + 2, count - 2);
    else
        respond_status(request, 404, "Not found");
}

// net/http_client.c: libcurl's multi interface, with its sockets and its timer on the loop.
#include "net/http_client.h"

#include "base/cpu.h"
#include "net/address.h"
#include "net/curl.h"
#include "net/signature.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/queue.h>

enum {
    RECEIVE_BUFFER_BYTES = 256 << 10,
    KEPT_CONNECTIONS = 8192,
    KEPT_CONNECTION_SECONDS = 60, // less than a server lets one idle
    KEPT_TRANSFERS = 64,
};

typedef struct Client Client;

typedef struct Transfer {
    Client *client;
    Arena *arena;   // holds the transfer
    Arena *scratch; // of the call at hand
    CURL *handle;
    HttpCall *call;
    LoopJob watchdog;
    bool is_added;       // to the multi handle
    curl_off_t progress; // bytes sent and received
    int64_t progress_ns;
    LIST_ENTRY(Transfer) link;
} Transfer;

typedef struct Socket {
    LoopWatch watch;
    Client *client;
    Arena *arena;
} Socket;

struct Client {
    HttpClient calls; // first, so that it is its client
    Arena *arena;
    Loop *loop;
    const char *secret;
    TlsTrust trust; // zeros without TLS
    Curl curl;
    CURLM *multi; // NULL without a secret
    LoopJob timer;
    LIST_HEAD(, Transfer) busy, spare;
    uint32_t spare_count;
};

static void destroy_transfer(Transfer *transfer) {
    if (transfer->handle)
        transfer->client->curl.easy_cleanup(transfer->handle);
    arena_destroy(transfer->arena);
}

static void end_transfer(Transfer *transfer) {
    Client *client = transfer->client;
    if (transfer->is_added)
        client->curl.multi_remove_handle(client->multi, transfer->handle);
    loop_cancel(client->loop, &transfer->watchdog);
    transfer->call->transfer = NULL;
    LIST_REMOVE(transfer, link);
    if (client->spare_count == KEPT_TRANSFERS || !transfer->handle) {
        destroy_transfer(transfer);
        return;
    }
    arena_reset(transfer->scratch);
    LIST_INSERT_HEAD(&client->spare, transfer, link);
    client->spare_count++;
}

// The first cause is the one that counts.
static void note_failure(HttpCall *call, const char *cause) {
    if (!*call->failure)
        snprintf(call->failure, sizeof call->failure, "%.*s", (int)sizeof call->failure - 1, cause);
}

static void drop_reply(HttpCall *call) {
    block_free(&call->reply);
    call->reply_bytes = 0;
}

static void complete(Transfer *transfer, uint32_t status) {
    HttpCall *call = transfer->call;
    end_transfer(transfer);
    call->status = status;
    if (!status)
        drop_reply(call);
    call->done(call);
}

static void report_finished(Client *client) {
    for (CURLMsg *message; (message = client->curl.multi_info_read(client->multi, &(int){0}));) {
        char *owner;
        long status = 0, system_error = 0;
        CURLcode result = message->data.result;
        client->curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        Transfer *transfer = (Transfer *)owner;
        if (result == CURLE_OK)
            client->curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
        else if (result == CURLE_COULDNT_CONNECT)
            client->curl.easy_getinfo(transfer->handle, CURLINFO_OS_ERRNO, &system_error);
        if (result == CURLE_SSL_PINNEDPUBKEYNOTMATCH)
            note_failure(transfer->call, "Its certificate is not the one of this node's secret");
        if (!status)
            note_failure(transfer->call,
                         system_error ? strerror((int)system_error) : client->curl.easy_strerror(result));
        transfer->call->was_refused = system_error == ECONNREFUSED;
        complete(transfer, (uint32_t)status);
    }
}

static void act(Client *client, curl_socket_t fd, int events) {
    client->curl.multi_socket_action(client->multi, fd, events, &(int){0});
    report_finished(client);
}

static void on_timer(LoopJob *job) { act(CONTAINER_OF(job, Client, timer), CURL_SOCKET_TIMEOUT, 0); }

static void on_ready(LoopWatch *watch, uint32_t events) {
    // An error shows best as the failure of a read or a write.
    events |= events & (EPOLLERR | EPOLLHUP) ? watch->events : 0;
    act(CONTAINER_OF(watch, Socket, watch)->client, watch->fd,
        (events & EPOLLIN ? CURL_CSELECT_IN : 0) | (events & EPOLLOUT ? CURL_CSELECT_OUT : 0));
}

static int set_timer(UNUSED CURLM *multi, long delay_ms, void *context) {
    Client *client = context;
    if (delay_ms < 0)
        loop_cancel(client->loop, &client->timer);
    else if (delay_ms == 0)
        loop_post(client->loop, &client->timer);
    else
        loop_post_at(client->loop, &client->timer, clock_monotonic_ns() + delay_ms * 1000000);
    return 0;
}

static int set_socket(UNUSED CURL *handle, curl_socket_t fd, int wanted, void *context, void *assigned) {
    Client *client = context;
    Socket *socket = assigned;
    if (!socket && wanted == CURL_POLL_REMOVE)
        return 0;
    if (!socket) {
        Arena *arena = arena_create(NULL);
        socket = ARENA_NEW(arena, Socket);
        *socket = (Socket){{.ready = on_ready, .fd = fd}, client, arena};
        client->curl.multi_assign(client->multi, fd, socket);
    }
    // If the socket cannot be watched, its call times out; an error from here would end every call.
    loop_watch(client->loop, &socket->watch,
               (wanted & CURL_POLL_IN ? EPOLLIN : 0) | (wanted & CURL_POLL_OUT ? EPOLLOUT : 0));
    if (wanted == CURL_POLL_REMOVE)
        arena_destroy(socket->arena);
    return 0;
}

static size_t receive(char *data, UNUSED size_t unit, size_t size, void *context) {
    Transfer *transfer = context;
    HttpCall *call = transfer->call;
    curl_off_t needed = (curl_off_t)(call->reply_bytes + size), whole = 0;
    if (call->reply_bytes == 0)
        transfer->client->curl.easy_getinfo(transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &whole);
    Error err;
    if (!block_grow(&call->reply, call->budget, (size_t)MAX(needed, whole), &err)) {
        note_failure(call, err.message);
        return CURL_WRITEFUNC_ERROR;
    }
    if (size)
        memcpy((char *)call->reply.data + call->reply_bytes, data, size);
    call->reply_bytes += size;
    return size;
}

static size_t receive_header(char *data, UNUSED size_t unit, size_t size, void *context) {
    HttpCall *call = ((Transfer *)context)->call;
    if (call->header_arena)
        LIST_PUSH(call->header_arena, &call->header_lines,
                  text_to_string(call->header_arena, (Text){data, size}));
    return size;
}

static void watch_transfer(LoopJob *job) {
    Transfer *transfer = CONTAINER_OF(job, Transfer, watchdog);
    HttpCall *call = transfer->call;
    int64_t due_ns = transfer->progress_ns + call->timeout_ms * INT64_C(1000000);
    if (transfer->is_added && clock_monotonic_ns() < due_ns) {
        loop_post_at(transfer->client->loop, job, due_ns);
        return;
    }
    note_failure(call, string_format(transfer->scratch, "No answer for %u ms", call->timeout_ms));
    complete(transfer, 0);
}

static int note_progress(void *context, UNUSED curl_off_t to_receive, curl_off_t received,
                         UNUSED curl_off_t to_send, curl_off_t sent) {
    Transfer *transfer = context;
    if (received + sent != transfer->progress) {
        transfer->progress = received + sent;
        transfer->progress_ns = clock_monotonic_ns();
    }
    return 0;
}

static void set_trust(const Client *client, CURL *handle) {
    TlsTrust trust = client->trust;
    __auto_type set = client->curl.easy_setopt;
    set(handle, CURLOPT_PROTOCOLS_STR, trust.pinned_key || trust.authorities ? "https" : "http");
    set(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    set(handle, CURLOPT_CAINFO, trust.authorities);
    set(handle, CURLOPT_CAPATH, NULL);
    // A pinned key is checked whatever the other two say, which are about authorities and host names.
    if (trust.pinned_key && set(handle, CURLOPT_PINNEDPUBLICKEY, trust.pinned_key) == CURLE_OK) {
        set(handle, CURLOPT_SSL_VERIFYPEER, 0L);
        set(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static Transfer *create_transfer(Client *client) {
    Arena *arena = arena_create(NULL);
    Transfer *transfer = ARENA_NEW(arena, Transfer);
    CURL *handle = client->multi ? client->curl.easy_init() : NULL;
    *transfer = (Transfer){.client = client,
                           .arena = arena,
                           .scratch = arena_child(arena),
                           .handle = handle,
                           .watchdog.run = watch_transfer};
    if (!handle)
        return transfer;
    __auto_type set = client->curl.easy_setopt;
    set(handle, CURLOPT_PRIVATE, transfer);
    set(handle, CURLOPT_WRITEFUNCTION, receive);
    set(handle, CURLOPT_WRITEDATA, transfer);
    set(handle, CURLOPT_HEADERFUNCTION, receive_header);
    set(handle, CURLOPT_HEADERDATA, transfer);
    set(handle, CURLOPT_XFERINFOFUNCTION, note_progress);
    set(handle, CURLOPT_XFERINFODATA, transfer);
    set(handle, CURLOPT_NOPROGRESS, 0L);
    set_trust(client, handle);
    set(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    set(handle, CURLOPT_PROXY, "");
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_PATH_AS_IS, 1L); // it is signed
    set(handle, CURLOPT_TCP_NODELAY, 1L);
    set(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    set(handle, CURLOPT_MAXAGE_CONN, (long)KEPT_CONNECTION_SECONDS);
    return transfer;
}

// For the secret's certificate, the URL names TLS_NODE_NAME and the connection goes to the origin's host.
static bool set_target(Transfer *transfer, const char *origin, const char *path) {
    const Client *client = transfer->client;
    Arena *arena = transfer->scratch;
    __auto_type set = client->curl.easy_setopt;
    struct curl_slist *route = NULL;
    Authority authority;
    if (client->trust.pinned_key && origin_is_secure(origin) &&
        authority_parse(origin_authority(origin), &authority)) {
        route = ARENA_NEW(arena, struct curl_slist);
        route->data = string_format(arena, "::%s", origin_authority(origin));
        origin = string_format(arena, "https://" TLS_NODE_NAME "%s",
                               authority.has_port ? strrchr(origin, ':') : "");
    }
    return set(transfer->handle, CURLOPT_CONNECT_TO, route) == CURLE_OK &&
           set(transfer->handle, CURLOPT_URL, string_format(arena, "%s%s", origin, path)) == CURLE_OK;
}

static bool start_transfer(Client *client, Transfer *transfer, const HttpCall *call) {
    Arena *arena = transfer->scratch;
    CURL *handle = transfer->handle;
    TRY(handle);
    const char *signature = signature_make(arena, client->secret, call->method, call->path, call->body);
    TRY(signature);
    // A header without a value removes one that libcurl would add.
    char *const lines[] = {string_format(arena, SIGNATURE_HEADER ": %s", signature),
                           "Accept:", "Expect:", "Content-Type:"};
    struct curl_slist *headers = ARENA_ARRAY(arena, struct curl_slist, COUNT_OF(lines));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        headers[i] = (struct curl_slist){lines[i], i + 1 < COUNT_OF(lines) ? &headers[i + 1] : NULL};
    __auto_type set = client->curl.easy_setopt;
    set(handle, CURLOPT_HTTPHEADER, headers);
    set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.size);
    set(handle, CURLOPT_POSTFIELDS, call->body.data);
    if (!call->body.size)
        set(handle, CURLOPT_HTTPGET, 1L);
    return set_target(transfer, call->origin, call->path) &&
           set(handle, CURLOPT_CUSTOMREQUEST, call->method) == CURLE_OK &&
           client->curl.multi_add_handle(client->multi, handle) == CURLM_OK;
}

static void send_call(HttpClient *calls, HttpCall *call) {
    Client *client = (Client *)calls;
    assert(!call->transfer);
    Transfer *transfer = LIST_FIRST(&client->spare);
    if (transfer) {
        LIST_REMOVE(transfer, link);
        client->spare_count--;
    } else {
        transfer = create_transfer(client);
    }
    LIST_INSERT_HEAD(&client->busy, transfer, link);
    call->transfer = transfer;
    call->status = 0;
    call->failure[0] = '\0';
    call->was_refused = false;
    call->header_lines = (NameList){0};
    call->reply = (Block){0};
    call->reply_bytes = 0;
    transfer->call = call;
    transfer->progress = 0;
    transfer->progress_ns = clock_monotonic_ns();
    transfer->is_added = start_transfer(client, transfer, call);
    if (!transfer->is_added)
        note_failure(call, client->multi ? "Cannot make a request" : "STRETTO_SECRET is not set");
    loop_post_at(client->loop, &transfer->watchdog,
                 transfer->is_added ? transfer->progress_ns + call->timeout_ms * INT64_C(1000000) : 0);
}

static void abort_call(UNUSED HttpClient *calls, HttpCall *call) {
    if (!call->transfer)
        return;
    end_transfer(call->transfer);
    drop_reply(call);
}

static bool start_library(Client *client, Error *err) {
    TRY(curl_load(&client->curl, err));
    if (!(client->multi = client->curl.multi_init()))
        return fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start the HTTP client");
    __auto_type set = client->curl.multi_setopt;
    set(client->multi, CURLMOPT_SOCKETFUNCTION, set_socket);
    set(client->multi, CURLMOPT_SOCKETDATA, client);
    set(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    set(client->multi, CURLMOPT_TIMERDATA, client);
    set(client->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    set(client->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    return true;
}

HttpClient *http_client_create(Loop *loop, const char *secret, Error *err) {
    Arena *arena = arena_create(NULL);
    Client *client = ARENA_NEW(arena, Client);
    *client = (Client){.calls = {send_call, abort_call},
                       .arena = arena,
                       .loop = loop,
                       .secret = secret,
                       .timer.run = on_timer};
    if (!secret || start_library(client, err))
        return &client->calls;
    arena_destroy(arena);
    return NULL;
}

void http_client_require_tls(HttpClient *calls, TlsTrust trust) {
    ((Client *)calls)->trust = trust;
    calls->checks_names = trust.authorities != NULL;
}

void http_client_destroy(HttpClient *calls) {
    Client *client = (Client *)calls;
    while (!LIST_EMPTY(&client->busy))
        abort_call(calls, LIST_FIRST(&client->busy)->call);
    for (Transfer *transfer; (transfer = LIST_FIRST(&client->spare));) {
        LIST_REMOVE(transfer, link);
        destroy_transfer(transfer);
    }
    if (client->multi)
        client->curl.multi_cleanup(client->multi);
    loop_cancel(client->loop, &client->timer);
    arena_destroy(client->arena);
}

// The loop, and the HTTP client against the HTTP server on loopback.
#include "net/http_client.h"
#include "net/http_server.h"

#include <semaphore.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { CALLS = 300, MAX_BODY_BYTES = 8 << 20 };
static const char secret[] = "0123456789abcdef";

typedef struct Fixture {
    Loop *loop;
    HttpServer *server;
    const char *uri;
    HttpClient *client;
    HttpSignal signal;
    atomic_bool has_news;
    sem_t done, suspended;
} Fixture;

typedef struct Call {
    HttpCall http;
    Fixture *fixture;
} Call;

static HttpAccess all_signed(UNUSED const HttpRequest *request) { return HTTP_SIGNED; }

// Echoes the body; /wait first waits for news.
static void handle(void *context, HttpRequest *request) {
    Fixture *fixture = context;
    if (strcmp(request->path, "/wait") == 0) {
        atomic_store(&fixture->signal.raised, false);
        if (!atomic_load(&fixture->has_news)) {
            http_suspend(request, &fixture->signal, INT64_MAX);
            sem_post(&fixture->suspended);
            return;
        }
    }
    http_respond_json(request, request->body);
}

static void start_server(void *context) {
    Fixture *fixture = context;
    HttpService service = {.access = all_signed,
                           .handle = handle,
                           .context = fixture,
                           .secret = secret,
                           .max_signed_body_bytes = MAX_BODY_BYTES,
                           .max_header_bytes = 16 << 10,
                           .max_connections = 2 * CALLS,
                           .seats = {CALLS, CALLS, MAX_BODY_BYTES, INT64_MAX / 2}};
    if (!http_server_start(fixture->server, &service, &(Error){0}))
        abort();
}

static void stop_server(void *fixture) { http_server_stop(((Fixture *)fixture)->server); }
static void destroy_client(void *client) { http_client_destroy(client); }

static int set_up(void **state) {
    Fixture *fixture = *state = calloc(1, sizeof *fixture);
    Error err;
    assert_non_null(fixture->loop = loop_create(1 << 20, &err));
    fixture->server = http_server_create(fixture->loop);
    assert_non_null(fixture->uri = http_server_listen(fixture->server, "127.0.0.1", 0, false, &err));
    assert_non_null(fixture->client = http_client_create(fixture->loop, secret, &err));
    fixture->signal.server = fixture->server;
    sem_init(&fixture->done, 0, 0);
    sem_init(&fixture->suspended, 0, 0);
    loop_call(fixture->loop, start_server, fixture);
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    loop_call(fixture->loop, destroy_client, fixture->client);
    loop_call(fixture->loop, stop_server, fixture);
    loop_destroy(fixture->loop);
    http_server_destroy(fixture->server);
    free(fixture);
    return 0;
}

static void on_done(HttpCall *call) { sem_post(&((Call *)call)->fixture->done); }

static Call call_of(Fixture *fixture, const char *method, const char *path, Text body) {
    return (Call){{.method = method,
                   .origin = fixture->uri,
                   .path = path,
                   .body = body,
                   .timeout_ms = 60000,
                   .done = on_done},
                  fixture};
}

static void send_call(void *call) {
    HttpClient *client = ((Call *)call)->fixture->client;
    client->send(client, call);
}

static void abort_call(void *call) {
    HttpClient *client = ((Call *)call)->fixture->client;
    client->abort(client, call);
}

static uint32_t perform(Call *call) {
    loop_call(call->fixture->loop, send_call, call);
    sem_wait(&call->fixture->done);
    return call->http.status;
}

static void bodies_come_back_whole(void **state) {
    char *bytes = malloc(MAX_BODY_BYTES + 1);
    for (size_t i = 0; i <= MAX_BODY_BYTES; i++)
        bytes[i] = (char)(i * 31 >> 3);
    const size_t sizes[] = {0, 1, MAX_BODY_BYTES, 0, 70000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Call call = call_of(*state, sizes[i] ? "POST" : "DELETE", "/a/../b%20c?d=e", (Text){bytes, sizes[i]});
        assert_int_equal(perform(&call), 200);
        assert_int_equal(call.http.reply_bytes, sizes[i]);
        assert_memory_equal(call.http.reply.data, bytes, sizes[i]);
        block_free(&call.http.reply);
    }
    Call call = call_of(*state, "POST", "/", (Text){bytes, MAX_BODY_BYTES + 1});
    assert_int_equal(perform(&call), 413);
    block_free(&call.http.reply);

    Budget budget = {.limit_bytes = 1 << 20};
    call = call_of(*state, "POST", "/", (Text){bytes, 2 << 20});
    call.http.budget = &budget;
    assert_int_equal(perform(&call), 0);
    assert_non_null(strstr(call.http.failure, "memory"));
    assert_int_equal(budget.used_bytes, 0);
    free(bytes);
}

static void one_signal_wakes_those_that_still_wait(void **state) {
    Fixture *fixture = *state;
    Call *calls = calloc(CALLS, sizeof *calls);
    for (size_t i = 0; i < CALLS; i++) {
        calls[i] = call_of(fixture, "GET", "/wait", (Text){0});
        loop_call(fixture->loop, send_call, &calls[i]);
        sem_wait(&fixture->suspended);
        if (i % 2)
            loop_call(fixture->loop, abort_call, &calls[i]);
    }
    atomic_store(&fixture->has_news, true);
    http_signal_raise(&fixture->signal);
    for (size_t i = 0; i < CALLS / 2; i++)
        sem_wait(&fixture->done);
    for (size_t i = 0; i < CALLS; i++)
        assert_int_equal(calls[i].http.status, i % 2 ? 0 : 200);
    free(calls);
}

static void failures_name_their_cause(void **state) {
    Fixture *fixture = *state;
    Call call = call_of(fixture, "GET", "/wait", (Text){0});
    call.http.timeout_ms = 20;
    assert_int_equal(perform(&call), 0);
    assert_string_equal(call.http.failure, "No answer for 20 ms");
    loop_call(fixture->loop, stop_server, fixture);
    call.http.timeout_ms = 60000;
    assert_int_equal(perform(&call), 0);
    assert_string_equal(call.http.failure, "Connection refused");
}

typedef struct Timer {
    LoopJob job;
    struct Timers *all;
} Timer;

typedef struct Timers {
    Fixture *fixture;
    Timer each[CALLS];
    uint32_t order[CALLS], count;
} Timers;

static void note_timer(LoopJob *job) {
    Timers *timers = CONTAINER_OF(job, Timer, job)->all;
    timers->order[timers->count++] = (uint32_t)job->due_ns;
    sem_post(&timers->fixture->done);
}

// Sets every timer twice, in shuffled order, and cancels those with an odd time.
static void set_timers(void *context) {
    Timers *timers = context;
    Loop *loop = timers->fixture->loop;
    for (size_t i = 0; i < CALLS; i++) {
        timers->each[i] = (Timer){{.run = note_timer}, timers};
        loop_post_at(loop, &timers->each[i].job, (int64_t)(i * 11 % CALLS));
    }
    for (size_t i = 0; i < CALLS; i++)
        loop_post_at(loop, &timers->each[i].job, (int64_t)(i * 7 % CALLS));
    for (size_t i = 1; i < CALLS; i += 2) {
        loop_post(loop, &timers->each[i].job);
        loop_cancel(loop, &timers->each[i].job);
    }
}

static void timers_run_in_order_of_time(void **state) {
    Timers timers = {.fixture = *state};
    loop_call(timers.fixture->loop, set_timers, &timers);
    for (size_t i = 0; i < CALLS / 2; i++)
        sem_wait(&timers.fixture->done);
    assert_int_equal(timers.count, CALLS / 2);
    for (size_t i = 0; i < CALLS / 2; i++)
        assert_int_equal(timers.order[i], 2 * i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(bodies_come_back_whole, set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_signal_wakes_those_that_still_wait, set_up, tear_down),
        cmocka_unit_test_setup_teardown(failures_name_their_cause, set_up, tear_down),
        cmocka_unit_test_setup_teardown(timers_run_in_order_of_time, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

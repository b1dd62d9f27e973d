// What one internal request costs the loop that makes it: signing, libcurl and the kernel's loopback.
//
//   STRETTO_SECRET=... tools/with-stretto -- build/bench_requests
//
// Each request deletes the same task on the server at $STRETTO_URL, which answers with that task's status.
#include "cluster/worker.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REQUEST_COUNT = 20000, MOST_AT_ONCE = 900 }; // within the usual limit of 1,024 descriptors

static struct {
    HttpClient *client;
    HttpCall calls[MOST_AT_ONCE];
    uint32_t at_once, sent, answered;
    double cpu_us;
    sem_t done;
} run;

static double thread_cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void send_next(HttpCall *call) {
    if (run.sent++ < REQUEST_COUNT)
        run.client->send(run.client, call);
}

static void on_reply(HttpCall *call) {
    block_free(&call->reply);
    if (call->status != 200) {
        fprintf(stderr, "A request failed with status %u. %s\n", call->status, call->failure);
        exit(1);
    }
    send_next(call);
    if (++run.answered == REQUEST_COUNT) {
        run.cpu_us = thread_cpu_us() - run.cpu_us;
        sem_post(&run.done);
    }
}

static void begin(void *origin) {
    run.sent = run.answered = 0;
    run.cpu_us = thread_cpu_us();
    for (HttpCall *call = run.calls; call < run.calls + run.at_once; call++) {
        *call =
            (HttpCall){"DELETE", origin, TASK_PATH "benchmark.0.0", .timeout_ms = 30000, .done = on_reply};
        send_next(call);
    }
}

static void destroy_client(void *client) { http_client_destroy(client); }

int main(void) {
    static const uint32_t widths[] = {1, 30, 300, MOST_AT_ONCE};
    char *origin = getenv("STRETTO_URL"), *secret = getenv("STRETTO_SECRET");
    Error err = {.message = "STRETTO_URL and STRETTO_SECRET must be set"};
    Loop *loop = origin && secret ? loop_create(1 << 20, &err) : NULL;
    if (!loop || !(run.client = http_client_create(loop, secret, &err))) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    sem_init(&run.done, 0, 0);
    puts("connections  CPU us/request");
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        run.at_once = widths[i];
        loop_call(loop, begin, origin);
        sem_wait(&run.done);
        printf("%11u %15.1f\n", run.at_once, run.cpu_us / REQUEST_COUNT);
    }
    loop_call(loop, destroy_client, run.client);
    loop_destroy(loop);
    return 0;
}

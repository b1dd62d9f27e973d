// server/metrics.h: a node's figures in Prometheus's text format. They name no user, query or table.
#pragma once
#include "server/process.h"
#include "server/query_log.h"

#define METRICS_PATH "/metrics"
#define NODE_METRICS_PATH "/v1/metrics" // the same, for a coordinator that signs its request

enum { DURATION_BUCKETS = 12, ERROR_TYPES = 4 };

// What a coordinator's ended queries add up to. Zero is empty. Any thread may add.
typedef struct QueryTally {
    atomic_uint_fast64_t finished, failed[ERROR_TYPES], by_duration[DURATION_BUCKETS];
    atomic_uint_fast64_t elapsed_us, queued_us, cpu_us, input_rows, input_bytes, spilled_bytes, retries;
} QueryTally;

void query_tally_add(QueryTally *tally, const QueryStatus *status);

typedef struct CoordinatorFigures {
    const QueryTally *tally;
    Nodes *nodes;
    QueryLog *log; // or NULL
} CoordinatorFigures;

// On the loop. `coordinator` is NULL on a worker.
void metrics_respond(const Process *process, const CoordinatorFigures *coordinator, HttpRequest *request);

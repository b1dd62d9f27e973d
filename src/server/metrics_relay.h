// server/metrics_relay.h: every node's metrics through one coordinator, which has checked the log-in that a
// worker cannot. Both run on the loop.
#pragma once
#include "server/metrics.h"

#define METRICS_TARGETS_PATH "/metrics/nodes"

// For Prometheus's http_sd_configs: a target for each node, at METRICS_TARGETS_PATH/ID.
void metrics_list_targets(Nodes *nodes, HttpRequest *request);
void metrics_relay(const Process *process, Nodes *nodes, const char *node_id, HttpRequest *request);

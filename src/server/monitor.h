// server/monitor.h: the JSON that describes a coordinator's cluster.
#pragma once
#include "query/engine.h"

// /v1/node and /v1/node/failed: the other nodes that are heard from, or those that are not.
Text monitor_nodes(Arena *arena, Nodes *nodes, bool failed);
// Whom the console serves, and the tags of the coordinators that it should ask. `principal` may be NULL.
Text monitor_session(Arena *arena, Nodes *nodes, const char *principal, const ClientSession *defaults);
// /v1/cluster, with Presto's fields.
Text monitor_cluster(Arena *arena, Nodes *nodes, Engine *engine);

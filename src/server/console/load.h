// server/console/load.h: a coordinator's load over the last hour. It runs on the loop.
#pragma once
#include "query/engine.h"

enum { LOAD_INTERVAL_MS = 2000, LOAD_SAMPLES = 1800, LOAD_LATEST_SAMPLES = 10 };

// Start with the first three fields.
typedef struct Load {
    Loop *loop;
    Engine *engine;
    Nodes *nodes;
    Arena *arena;
    struct LoadSample *samples; // a ring
    uint64_t sample_count;      // ever taken
    LoopJob job;
} Load;

void load_start(Load *load);
void load_stop(Load *load);
// JSON: the nodes, and the last `most` samples, oldest first.
Text load_format(const Load *load, Arena *arena, uint32_t most);

// optimize/distribute.h: places exchanges in an optimised plan, and cuts it there into fragments.
#pragma once
#include "plan/fragment.h"

typedef struct ClusterShape {
    uint32_t node_count;    // that take work
    bool coordinator_works; // it is one of them
} ClusterShape;

// A plan that is best left whole gives one fragment.
MUST_USE bool distribute(Planner *planner, const Plan *plan, ClusterShape shape, Fragments *out);

// optimize/remote_filters.c. `partial` holds, by id, the join filters whose join has only part of the keys in
// each task.
void connect_join_filters(Planner *planner, Fragments fragments, const Map *partial);

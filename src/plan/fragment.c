// plan/fragment.c: naming and listing the parts of a fragment.
#include "plan/fragment.h"

const char *fragment_kind_name(FragmentKind kind) {
    static const char *const names[] = {"COORDINATOR", "SINGLE", "SOURCE", "HASH"};
    return names[kind];
}

const char *exchange_kind_name(ExchangeKind kind) {
    static const char *const names[] = {"gather", "merge", "hash", "broadcast", "spread"};
    return names[kind];
}

static void list_nodes(Arena *arena, const Plan *plan, Map *seen_shared, PlanList *nodes) {
    LIST_PUSH(arena, nodes, plan);
    FOR_EACH (input, plan->inputs)
        list_nodes(arena, input, seen_shared, nodes);
    if (plan->kind == PLAN_SHARED && !map_get(seen_shared, plan->shared->id)) {
        map_put(seen_shared, plan->shared->id, plan);
        list_nodes(arena, plan->shared->plan, seen_shared, nodes);
    }
}

PlanList fragment_nodes(Arena *arena, const Fragment *fragment) {
    PlanList nodes = {0};
    Map seen_shared = {.arena = arena};
    FOR_EACH (root, fragment->roots)
        list_nodes(arena, root, &seen_shared, &nodes);
    return nodes;
}

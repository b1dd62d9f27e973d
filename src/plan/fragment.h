// plan/fragment.h: a plan cut at its exchanges. Each fragment becomes a stage, with a task on each of its
// nodes.
#pragma once
#include "plan/plan.h"

typedef enum FragmentKind {
    FRAGMENT_COORDINATOR, // one task, on the coordinator: the root, and what only the coordinator can reach
    FRAGMENT_SINGLE,      // one task, on any node
    FRAGMENT_SOURCE,      // a task on every node; splits go to those that are ready for them
    FRAGMENT_HASH,        // a task on every node, each with a fixed part of the keys
} FragmentKind;

typedef struct Fragment {
    uint32_t id; // its place in the list
    FragmentKind kind;
    // Each is a PLAN_SEND or a PLAN_BUILD_FILTER, except that the query's result is the first of fragment 0.
    PlanList roots;
} Fragment;

typedef LIST(Fragment *) Fragments;

static inline bool fragment_is_spread(const Fragment *fragment) { return fragment->kind >= FRAGMENT_SOURCE; }
const char *fragment_kind_name(FragmentKind kind);
const char *exchange_kind_name(ExchangeKind kind);
// Every node once, those of its shared plans too, in an order that is the same on every machine.
PlanList fragment_nodes(Arena *arena, const Fragment *fragment);

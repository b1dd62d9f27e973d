// optimize/rule.h: a local rewrite. The optimiser owns the walk and the fixed point: see optimize/memo.c.
#pragma once
#include "plan/plan.h"

#define ANY_KIND UINT32_MAX
#define KIND(kind) (1u << (kind))

typedef struct Rule {
    const char *name;
    uint32_t kinds; // of the nodes that it is tried on
    // Gives a plan with the same outputs, `node` itself if the rule does not apply, or NULL if it fails.
    const Plan *(*rewrite)(Planner *planner, const Plan *node);
    bool required; // it cannot be turned off: the executor needs it, or it decides which errors arise
} Rule;

// In the order in which they are tried.
#define RULES(X)                     \
    X(simplify_expressions)          \
    X(propagate_empty)               \
    X(merge_projects)                \
    X(remove_identity_project)       \
    X(flatten_unions)                \
    X(limit_through_project)         \
    X(limit_over_sort)               \
    X(limit_ranks)                   \
    X(remove_unused_sort)            \
    X(relax_single_join)             \
    X(isolate_single_row)            \
    X(limit_existence_test)          \
    X(remove_redundant_distinct)     \
    X(filter_conditional_aggregates) \
    X(expand_distinct_aggregates)

#define X(name) extern const Rule rule_##name;
RULES(X)
#undef X

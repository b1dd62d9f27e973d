// query/queues/groups.h: the tree of resource groups, which decides when each query may run. It has no lock,
// clock or thread: the same calls give the same order. A group exists only while it has queries.
#pragma once
#include "base/text.h"

#include <sys/queue.h>

typedef enum SchedulingPolicy {
    POLICY_FAIR,
    POLICY_WEIGHTED,
    POLICY_WEIGHTED_FAIR,
    POLICY_QUERY_PRIORITY
} SchedulingPolicy;

typedef LIST(const struct GroupSpec *) GroupSpecs;

// Each limit covers the groups below too.
typedef struct GroupSpec {
    const char *name; // a template
    uint32_t hard_concurrency, soft_concurrency, max_queued, weight;
    uint64_t soft_memory_bytes; // UINT64_MAX for none
    double soft_memory_share;   // of the cluster's; zero for none
    SchedulingPolicy policy;
    GroupSpecs subgroups;
} GroupSpec;

// From a root group to one without subgroups.
typedef struct GroupPath {
    GroupSpecs specs;
    NameList names; // with the variables filled in
} GroupPath;

// A query's place in a group. Its owner sets the first two fields, and zeroes the rest.
typedef struct Ticket {
    uint64_t arrival; // orders the tickets that are otherwise equal
    int32_t priority;
    bool running;
    struct Group *group; // NULL unless it is queued or running
    uint64_t memory_bytes;
    TAILQ_ENTRY(Ticket) link;
} Ticket;

typedef struct Groups Groups;

Groups *groups_create(Arena *arena); // every ticket must leave before the arena dies
// The ticket runs or is queued; or it fails with QUERY_QUEUE_FULL.
MUST_USE bool groups_enter(Groups *groups, const GroupPath *path, Ticket *ticket, Error *err);
void groups_leave(Groups *groups, Ticket *ticket); // does nothing if it is in no group
// Gives a queued ticket that now runs. Call it until it gives NULL after a ticket has left, or memory has
// changed.
Ticket *groups_start_next(Groups *groups);
uint32_t groups_queued_count(const Groups *groups);
// Asks what each running query holds now.
void groups_measure_memory(Groups *groups, uint64_t cluster_bytes, uint64_t (*measure)(Ticket *ticket));

// query/queues/groups.c: the limits of resource groups, and the order that each policy gives.
#include "query/queues/groups.h"

#include "base/hash.h"

typedef struct Group {
    Arena *arena; // holds the group; NULL for the top
    const GroupSpec *spec;
    const char *name;
    struct Group *parent;
    TAILQ_ENTRY(Group) link;
    TAILQ_HEAD(, Group) children;      // whoever has waited longest for a turn is first
    TAILQ_HEAD(Tickets, Ticket) queue; // in the order of precedes()
    uint32_t running, queued;          // these and the memory include the descendants'
    uint64_t memory_bytes;
} Group;

struct Groups {
    Group top; // has the root groups as its children, and no limits
    struct Tickets running;
    uint64_t cluster_bytes, draw_count;
};

static void init_group(Group *group, const GroupSpec *spec) {
    group->spec = spec;
    TAILQ_INIT(&group->children);
    TAILQ_INIT(&group->queue);
}

Groups *groups_create(Arena *arena) {
    static const GroupSpec unlimited = {
        .hard_concurrency = UINT32_MAX, .max_queued = UINT32_MAX, .soft_memory_bytes = UINT64_MAX};
    Groups *groups = ARENA_NEW(arena, Groups);
    init_group(&groups->top, &unlimited);
    TAILQ_INIT(&groups->running);
    return groups;
}

static Group *open_child(Group *parent, const GroupSpec *spec, const char *name) {
    for (Group *child = TAILQ_FIRST(&parent->children); child; child = TAILQ_NEXT(child, link))
        if (child->spec == spec && strcmp(child->name, name) == 0)
            return child;
    Arena *arena = arena_create(NULL);
    Group *child = ARENA_NEW(arena, Group);
    *child = (Group){.arena = arena, .name = text_to_string(arena, text_of(name)), .parent = parent};
    init_group(child, spec);
    TAILQ_INSERT_TAIL(&parent->children, child, link);
    return child;
}

static void close_if_idle(Group *group) {
    for (Group *parent; (parent = group->parent) && group->running + group->queued == 0; group = parent) {
        TAILQ_REMOVE(&parent->children, group, link);
        arena_destroy(group->arena);
    }
}

static void move_to_back(Group *group) {
    if (!group->parent)
        return;
    TAILQ_REMOVE(&group->parent->children, group, link);
    TAILQ_INSERT_TAIL(&group->parent->children, group, link);
}

static bool has_room(const Groups *groups, const Group *group) {
    const GroupSpec *spec = group->spec;
    return group->running < spec->hard_concurrency && group->memory_bytes <= spec->soft_memory_bytes &&
           (spec->soft_memory_share == 0 ||
            (double)group->memory_bytes <= spec->soft_memory_share * (double)groups->cluster_bytes);
}

static bool precedes(SchedulingPolicy policy, const Ticket *a, const Ticket *b) {
    return policy != POLICY_FAIR && a->priority != b->priority ? a->priority > b->priority
                                                               : a->arrival < b->arrival;
}

static void enqueue(Ticket *ticket) {
    Group *leaf = ticket->group;
    Ticket *before = TAILQ_LAST(&leaf->queue, Tickets);
    while (before && precedes(leaf->spec->policy, ticket, before))
        before = TAILQ_PREV(before, Tickets, link);
    if (before)
        TAILQ_INSERT_AFTER(&leaf->queue, before, ticket, link);
    else
        TAILQ_INSERT_HEAD(&leaf->queue, ticket, link);
    for (Group *group = leaf; group; group = group->parent)
        if (group->queued++ == 0)
            move_to_back(group);
}

static void dequeue(Ticket *ticket) {
    TAILQ_REMOVE(&ticket->group->queue, ticket, link);
    for (Group *group = ticket->group; group; group = group->parent)
        group->queued--;
}

static void start(Groups *groups, Ticket *ticket) {
    ticket->running = true;
    TAILQ_INSERT_TAIL(&groups->running, ticket, link);
    for (Group *group = ticket->group; group; group = group->parent) {
        group->running++;
        move_to_back(group);
    }
}

static bool fail_full(const Group *full, Error *err) {
    Arena *arena = arena_create(NULL);
    const char *id = full->name;
    for (const Group *group = full->parent; group->parent; group = group->parent)
        id = string_format(arena, "%s.%s", group->name, id);
    fail_with(err, ERR_QUERY_QUEUE_FULL, "Too many queued queries for \"%s\"", id);
    arena_destroy(arena);
    return false;
}

bool groups_enter(Groups *groups, const GroupPath *path, Ticket *ticket, Error *err) {
    Group *group = &groups->top, *full = NULL;
    bool may_run = true;
    FOR_EACH (spec, path->specs) {
        group = open_child(group, spec, path->names.items[spec_at]);
        may_run &= has_room(groups, group);
        full = group->queued >= spec->max_queued ? group : full;
    }
    if (!may_run && full) {
        fail_full(full, err);
        close_if_idle(group);
        return false;
    }
    ticket->group = group;
    if (may_run)
        start(groups, ticket);
    else
        enqueue(ticket);
    return true;
}

static void set_memory(Ticket *ticket, uint64_t memory_bytes) {
    for (Group *group = ticket->group; group; group = group->parent)
        group->memory_bytes += memory_bytes - ticket->memory_bytes;
    ticket->memory_bytes = memory_bytes;
}

void groups_leave(Groups *groups, Ticket *ticket) {
    if (!ticket->group)
        return;
    if (ticket->running) {
        TAILQ_REMOVE(&groups->running, ticket, link);
        set_memory(ticket, 0);
        for (Group *group = ticket->group; group; group = group->parent)
            group->running--;
    } else {
        dequeue(ticket);
    }
    close_if_idle(ticket->group);
    ticket->group = NULL;
    ticket->running = false;
}

// Offered each candidate in turn, the last one that it takes has been chosen in proportion to its weight.
static bool wins_draw(Groups *groups, uint64_t weight, uint64_t *total_weight) {
    *total_weight += weight;
    return hash_mix(++groups->draw_count) % *total_weight < weight;
}

static Ticket *choose_in_queue(Groups *groups, const Group *leaf) {
    Ticket *chosen = TAILQ_FIRST(&leaf->queue);
    uint64_t total_weight = 0;
    if (leaf->spec->policy == POLICY_WEIGHTED)
        for (Ticket *ticket = TAILQ_FIRST(&leaf->queue); ticket; ticket = TAILQ_NEXT(ticket, link))
            if (wins_draw(groups, (uint64_t)MAX(ticket->priority, 1), &total_weight))
                chosen = ticket;
    return chosen;
}

// The best of the subgroups so far, and the ticket that it would start.
typedef struct Choice {
    const Group *group;
    Ticket *ticket;
    uint64_t total_weight;
} Choice;

static bool is_below_soft_limit(const Group *group) { return group->running < group->spec->soft_concurrency; }

static bool is_better(Groups *groups, SchedulingPolicy policy, const Group *group, const Ticket *ticket,
                      Choice *best) {
    if (!best->group ||
        (policy != POLICY_QUERY_PRIORITY && is_below_soft_limit(group) != is_below_soft_limit(best->group))) {
        TRY(!best->group || is_below_soft_limit(group));
        best->total_weight = group->spec->weight;
        return true;
    }
    switch (policy) {
    case POLICY_FAIR: return false;
    case POLICY_WEIGHTED: return wins_draw(groups, group->spec->weight, &best->total_weight);
    case POLICY_WEIGHTED_FAIR:
        return (uint64_t)group->running * best->group->spec->weight <
               (uint64_t)best->group->running * group->spec->weight;
    case POLICY_QUERY_PRIORITY: return precedes(policy, ticket, best->ticket);
    }
    UNREACHABLE();
}

// NULL if none may start.
static Ticket *choose(Groups *groups, const Group *group) {
    if (group->queued == 0 || !has_room(groups, group))
        return NULL;
    if (!TAILQ_EMPTY(&group->queue))
        return choose_in_queue(groups, group);
    Choice best = {0};
    for (const Group *child = TAILQ_FIRST(&group->children); child; child = TAILQ_NEXT(child, link)) {
        Ticket *ticket = choose(groups, child);
        if (ticket && is_better(groups, group->spec->policy, child, ticket, &best)) {
            best.group = child;
            best.ticket = ticket;
        }
    }
    return best.ticket;
}

Ticket *groups_start_next(Groups *groups) {
    Ticket *ticket = choose(groups, &groups->top);
    if (ticket) {
        dequeue(ticket);
        start(groups, ticket);
    }
    return ticket;
}

uint32_t groups_queued_count(const Groups *groups) { return groups->top.queued; }

void groups_measure_memory(Groups *groups, uint64_t cluster_bytes, uint64_t (*measure)(Ticket *ticket)) {
    groups->cluster_bytes = cluster_bytes;
    for (Ticket *ticket = TAILQ_FIRST(&groups->running); ticket; ticket = TAILQ_NEXT(ticket, link))
        set_memory(ticket, measure(ticket));
}

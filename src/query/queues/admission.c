// query/queues/admission.c: a query's way through its resource group. It is parsed first, since its type may
// choose the group, and a write joins the queue only when its client has asked for the result.
#include "query/internal.h"

#include "base/cpu.h"

enum { MAX_UNGROUPED_QUERIES = 1000, MEASURE_INTERVAL_NS = 50000000 };

static Query *owner_of(Ticket *ticket) { return CONTAINER_OF(ticket, Query, ticket); }

static void start_queued(Engine *engine) {
    for (Ticket *ticket; !engine->stopping && (ticket = groups_start_next(engine->groups));)
        manager_schedule(owner_of(ticket));
}

static uint64_t memory_of(Ticket *ticket) {
    return query_snapshot(owner_of(ticket), NULL).stats.memory_bytes;
}

static void measure_memory(Engine *engine, int64_t now_ns) {
    const Cluster *cluster = engine->options.cluster;
    uint64_t cluster_bytes = cluster ? nodes_memory_bytes(cluster->nodes) : engine->budget.limit_bytes;
    groups_measure_memory(engine->groups, cluster_bytes, memory_of);
    engine->measured_ns = now_ns;
    start_queued(engine);
}

bool admission_select(Query *query, Error *err) {
    const Statement *statement = query->statement;
    const Access *access = statement->catalogs->access;
    return selectors_choose(statement->arena, query->engine->config.group_rules->selectors, &query->client,
                            access ? access->groups : (NameList){0}, statement_query_type(statement),
                            &query->group_path, err);
}

bool admission_arrive(Query *query, Error *err) {
    return ++query->engine->ungrouped_count <= MAX_UNGROUPED_QUERIES ||
           fail_with(err, ERR_QUERY_QUEUE_FULL, "Too many queries: %d wait to join a resource group",
                     MAX_UNGROUPED_QUERIES);
}

bool admission_enter(Query *query, Error *err) {
    Engine *engine = query->engine;
    bool limits_memory = engine->config.group_rules->limits_memory;
    TextBuffer id = {.arena = query->arena};
    FOR_EACH (name, query->group_path.names) {
        buffer_printf(&id, "%s%s", name_at ? "." : "", name);
        LIST_PUSH(query->arena, &query->status.resource_group_parts,
                  text_to_string(query->arena, text_of(name)));
    }
    query->status.resource_group = buffer_string(&id);
    query->ticket.priority = query->values.extra_priority + 1;
    if (limits_memory)
        measure_memory(engine, clock_monotonic_ns());
    TRY(groups_enter(engine->groups, &query->group_path, &query->ticket, err));
    engine->ungrouped_count--;
    if (limits_memory && !query->ticket.running)
        pthread_cond_signal(&engine->housekeeping_due);
    return true;
}

void admission_leave(Query *query) {
    Engine *engine = query->engine;
    bool frees_room = query->ticket.running;
    engine->ungrouped_count -= !query->ticket.group;
    groups_leave(engine->groups, &query->ticket);
    if (frees_room)
        start_queued(engine);
}

int64_t admission_review(Engine *engine, int64_t now_ns) {
    if (!engine->config.group_rules->limits_memory || groups_queued_count(engine->groups) == 0)
        return INT64_MAX;
    if (now_ns >= engine->measured_ns + MEASURE_INTERVAL_NS)
        measure_memory(engine, now_ns);
    return engine->measured_ns + MEASURE_INTERVAL_NS;
}

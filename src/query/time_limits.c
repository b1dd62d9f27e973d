// query/time_limits.c: the limits on a query's run time, execution time, planning time and CPU time.
#include "query/internal.h"

#include "protocol/units.h"

// A task adds to its CPU time when a slice ends, and tells nobody, so that limit is polled.
enum { CPU_POLL_NS = 100000000 };

static const struct {
    ErrorCode code;
    const char *name; // as in Trino's messages, which some clients match
} limits[] = {
    [LIMIT_RUN_TIME] = {ERR_EXCEEDED_TIME_LIMIT, "Query exceeded maximum time limit"},
    [LIMIT_EXECUTION_TIME] = {ERR_EXCEEDED_TIME_LIMIT, "Query exceeded the maximum execution time limit"},
    [LIMIT_PLANNING_TIME] = {ERR_EXCEEDED_TIME_LIMIT, "Query exceeded the maximum planning time limit"},
    [LIMIT_CPU_TIME] = {ERR_EXCEEDED_CPU_LIMIT, "Exceeded CPU limit"},
};

// Negative while the limit's clock does not run.
static int64_t used_ns(Query *query, TimeLimit limit, int64_t now_ns) {
    switch (limit) {
    case LIMIT_RUN_TIME: return MAX(now_ns - query->created_ns, 0);
    case LIMIT_EXECUTION_TIME: return query->started_ns ? MAX(now_ns - query->started_ns, 0) : -1;
    case LIMIT_PLANNING_TIME:
        return query->started_ns && !query->planned_ns ? MAX(now_ns - query->started_ns, 0) : -1;
    case LIMIT_CPU_TIME: return query->started_ns ? (int64_t)query_snapshot(query, NULL).stats.cpu_ns : -1;
    }
    return -1;
}

static void interrupt(Query *query, TimeLimit limit) {
    Arena *arena = arena_create(NULL);
    Error reason;
    fail_with(&reason, limits[limit].code, "%s of %s", limits[limit].name,
              duration_format(arena, query->values.most_ns[limit]));
    arena_destroy(arena);
    query_interrupt(query, &reason);
}

int64_t time_limits_enforce(Query *query, int64_t now_ns) {
    int64_t wait_ns = INT64_MAX - now_ns;
    for (TimeLimit limit = 0; limit < COUNT_OF(limits); limit++) {
        int64_t most_ns = query->values.most_ns[limit];
        int64_t spent_ns =
            most_ns && !query_state_is_done(query->status.state) ? used_ns(query, limit, now_ns) : -1;
        if (spent_ns >= most_ns)
            interrupt(query, limit);
        else if (spent_ns >= 0)
            wait_ns = MIN(wait_ns, limit == LIMIT_CPU_TIME ? CPU_POLL_NS : most_ns - spent_ns);
    }
    return now_ns + wait_ns;
}

// optimize/remote_filters.c: join filters whose scan is not in the task that has all the keys.
// The keys are then broadcast as rows, on their way into the join, and each task that scans builds the filter
// itself. So filters need no merging, and pass through no coordinator.
#include "optimize/distribute.h"

static const double most_pass_fraction = 0.6;

typedef struct Route {
    Exchange *exchange;
    const Fragment *to;
} Route;

typedef struct Source {
    const Fragment *fragment;
    const Expr *key;
    bool is_whole, is_worth_sending, is_used_locally;
    LIST(Route) routes;
} Source;

typedef struct Wiring {
    Planner *planner;
    Fragments fragments;
    Fragment *fragment; // being rewritten
    Map sources;        // by filter id
} Wiring;

// Where rows are filtered the estimate may be far too high, so the keys are sent until they prove too many.
static bool may_be_selective(const Wiring *wiring, const Plan *plan, uint32_t *steps_left) {
    if (--*steps_left == 0 || plan->kind == PLAN_FILTER || plan->kind == PLAN_LIMIT ||
        plan->kind == PLAN_SHARED || (plan->kind == PLAN_SCAN && plan->exprs.count))
        return true;
    FOR_EACH (input, plan->kind == PLAN_RECEIVE ? wiring->fragments.items[plan->exchange->from]->roots
                                                : plan->inputs)
        if (may_be_selective(wiring, input, steps_left))
            return true;
    return false;
}

static void find_sources(Wiring *wiring, const Fragment *fragment, const Map *partial) {
    FOR_EACH (node, fragment_nodes(wiring->planner->arena, fragment)) {
        FOR_EACH (filter, node->kind == PLAN_JOIN ? node->join_filters : (JoinFilters){0}) {
            Source *source = ARENA_NEW(wiring->planner->arena, Source);
            *source =
                (Source){.fragment = fragment,
                         .key = filter.expr,
                         .is_whole = !map_get(partial, filter.id),
                         .is_worth_sending = filter.pass_fraction <= most_pass_fraction ||
                                             may_be_selective(wiring, plan_right(node), &(uint32_t){1000})};
            map_put(&wiring->sources, filter.id, source);
        }
    }
}

// The id under which the fragment builds the filter: its exchange's.
static uint32_t route_to(Wiring *wiring, Source *source, JoinFilter filter) {
    Planner *planner = wiring->planner;
    FOR_EACH (route, source->routes)
        if (route.to == wiring->fragment)
            return route.exchange->id;
    Exchange *exchange = ARENA_NEW(planner->arena, Exchange);
    *exchange = (Exchange){.id = ++planner->last_id,
                           .kind = EXCHANGE_BROADCAST,
                           .from = source->fragment->id,
                           .column_count = 1,
                           .first_sender_only = source->is_whole,
                           .estimated_rows = filter.key_count};
    LIST_PUSH(planner->arena, &source->routes, (Route){exchange, wiring->fragment});
    Plan build = {.kind = PLAN_BUILD_FILTER,
                  .exprs = plan_columns_like(planner, EXPRS(planner->arena, source->key))};
    LIST_PUSH(planner->arena, &build.inputs, plan_receive(planner, exchange, build.exprs, NULL));
    filter.id = exchange->id;
    filter.expr = build.exprs.items[0];
    LIST_PUSH(planner->arena, &build.join_filters, filter);
    LIST_PUSH(planner->arena, &wiring->fragment->roots, plan_make(planner, build));
    return exchange->id;
}

static const Plan *wire_scans(void *context, const Plan *plan) {
    Wiring *wiring = context;
    if (plan->kind != PLAN_SCAN)
        return plan_rewrite_inputs(wiring->planner, plan, wire_scans, wiring);
    Plan scan = *plan;
    scan.join_filters = (JoinFilters){0};
    FOR_EACH (filter, plan->join_filters) {
        Source *source = map_get(&wiring->sources, filter.id);
        if (source->fragment == wiring->fragment && source->is_whole)
            source->is_used_locally = true;
        else if (source->is_worth_sending &&
                 (fragment_is_spread(wiring->fragment) || wiring->fragment->kind == FRAGMENT_COORDINATOR))
            filter.id = route_to(wiring, source, filter);
        else
            continue;
        LIST_PUSH(wiring->planner->arena, &scan.join_filters, filter);
    }
    return plan_make(wiring->planner, scan);
}

static const Plan *wire_joins(void *context, const Plan *plan) {
    Wiring *wiring = context;
    Planner *planner = wiring->planner;
    plan = plan_rewrite_inputs(planner, plan, wire_joins, wiring);
    if (plan->kind != PLAN_JOIN)
        return plan;
    Plan join = *plan;
    const Plan *right = plan_right(plan);
    join.join_filters = (JoinFilters){0};
    FOR_EACH (filter, plan->join_filters) {
        const Source *source = map_get(&wiring->sources, filter.id);
        if (source->is_used_locally)
            LIST_PUSH(planner->arena, &join.join_filters, filter);
        FOR_EACH (route, source->routes)
            right = plan_send(planner, right, route.exchange, EXPRS(planner->arena, source->key));
    }
    join.inputs.count = 1;
    LIST_PUSH(planner->arena, &join.inputs, right);
    return plan_make(planner, join);
}

static void rewrite_fragments(Wiring *wiring, const Plan *(*rewrite)(void *, const Plan *)) {
    FOR_EACH (fragment, wiring->fragments) {
        wiring->fragment = fragment;
        FOR_EACH (shared, plan_shared_plans(wiring->planner->arena,
                                            fragment->roots.items[0])) // all roots read the same
            shared->plan = rewrite(wiring, shared->plan);
        FOR_EACH (root, fragment->roots) {
            root = rewrite(wiring, root); // this may add roots, and so move them
            fragment->roots.items[root_at] = root;
        }
    }
}

void connect_join_filters(Planner *planner, Fragments fragments, const Map *partial) {
    Wiring wiring = {.planner = planner, .fragments = fragments, .sources.arena = planner->arena};
    FOR_EACH (fragment, fragments)
        find_sources(&wiring, fragment, partial);
    rewrite_fragments(&wiring, wire_scans);
    rewrite_fragments(&wiring, wire_joins);
}

// optimize/join_filters.c: lets scans drop the rows that a later join would.
// A join's right keys restrict its left key column. That knowledge travels down to the scans, across other
// joins' equalities, and sideways into what those joins build. A scan waits for its filters, so one that
// would close a cycle is left out; the most selective get the first choice.
#include "optimize/estimate.h"
#include "optimize/passes.h"

#include <stdlib.h>

enum { MOST_STEPS = 2000000 }; // the search is quadratic in the plan at worst

typedef struct Producer {
    JoinFilter filter;
    const Plan *join;

    uint32_t visit;
    bool used;
} Producer;

// `column` holds only values that pass the producer's filter.
typedef struct Fact {
    Producer *producer;
    const Expr *column;
} Fact;
typedef LIST(Fact) Facts;

typedef struct Candidate {
    Fact fact;
    const Plan *scan;
} Candidate;

typedef struct Placement {
    Estimator estimator;
    Arena *arena;
    LIST(Candidate) candidates;
    Map keys;  // JoinKeys by join
    Map facts; // Facts by node: those that a scan applies, or a join produces
    uint32_t steps, visit;
} Placement;

static const JoinKeys *keys_of(Placement *placement, const Plan *join) {
    JoinKeys *keys = map_get(&placement->keys, (uintptr_t)join);
    if (!keys) {
        *(keys = ARENA_NEW(placement->arena, JoinKeys)) = plan_join_keys(placement->arena, join);
        map_put(&placement->keys, (uintptr_t)join, keys);
    }
    return keys;
}

static Facts *facts_at(Placement *placement, const Plan *node) {
    Facts *facts = map_get(&placement->facts, (uintptr_t)node);
    if (!facts)
        map_put(&placement->facts, (uintptr_t)node, facts = ARENA_NEW(placement->arena, Facts));
    return facts;
}

static void send_down(Placement *placement, const Plan *plan, Fact fact);

// The other side's rows can match only rows of which the fact holds.
static void send_across(Placement *placement, const Plan *join, Fact fact, bool from_left) {
    JoinKind kind = join->join.kind;
    if (kind == JOIN_MARK_IN || (from_left ? join_keeps_right(kind) : join_keeps_left(kind)))
        return;
    const JoinKeys *keys = keys_of(placement, join);
    FOR_EACH (key, from_left ? keys->left : keys->right)
        if (expr_equal(key, fact.column))
            send_down(placement, join->inputs.items[from_left],
                      (Fact){fact.producer, (from_left ? keys->right : keys->left).items[key_at]});
}

static bool is_padded(JoinKind kind, bool left) {
    return left ? join_keeps_right(kind) : join_keeps_left(kind);
}

// Rows of `plan` of which the fact does not hold are of no use.
static void send_down(Placement *placement, const Plan *plan, Fact fact) {
    int32_t at = fact.column->kind == EXPR_COLUMN && ++placement->steps < MOST_STEPS
                     ? exprs_find(plan->outputs, fact.column)
                     : -1;
    if (at < 0)
        return;
    switch (plan->kind) {
    case PLAN_SCAN: LIST_PUSH(placement->arena, &placement->candidates, (Candidate){fact, plan}); break;
    case PLAN_PATTERN:
    case PLAN_WINDOW:
        if (exprs_find(window_partition(plan), fact.column) >= 0)
            send_down(placement, plan_input(plan), fact);
        break;
    case PLAN_FILTER:
    case PLAN_UNNEST:
    case PLAN_SORT: send_down(placement, plan_input(plan), fact); break;
    case PLAN_PROJECT:
    case PLAN_AGGREGATE:
        send_down(placement, plan_input(plan), (Fact){fact.producer, plan->exprs.items[at]});
        break;
    case PLAN_UNION:
        FOR_EACH (input, plan->inputs)
            send_down(placement, input, (Fact){fact.producer, union_columns(plan, input_at).items[at]});
        break;
    case PLAN_JOIN: {
        bool left = exprs_find(plan_input(plan)->outputs, fact.column) >= 0;
        if (!is_padded(plan->join.kind, left)) {
            send_down(placement, plan->inputs.items[!left], fact);
            send_across(placement, plan, fact, left);
        }
        break;
    }
    default: break;
    }
}

static Facts collect(Placement *placement, const Plan *plan);

static Facts collect_join(Placement *placement, const Plan *join) {
    Arena *arena = placement->arena;
    JoinKind kind = join->join.kind;
    Facts left = collect(placement, plan_input(join)), right = collect(placement, plan_right(join)),
          facts = {0};
    FOR_EACH (fact, left) {
        send_across(placement, join, fact, true);
        if (join_gives_left(kind) && !is_padded(kind, true))
            LIST_PUSH(arena, &facts, fact);
    }
    FOR_EACH (fact, join_gives_right(kind) && !is_padded(kind, false) ? right : (Facts){0})
        LIST_PUSH(arena, &facts, fact);
    const JoinKeys *keys = keys_of(placement, join);
    double build_rows = estimate_rows(&placement->estimator, plan_right(join));
    FOR_EACH (key, join_keeps_left(kind) ? (ExprList){0} : keys->left) {
        const Expr *build_key = keys->right.items[key_at];
        if (key->kind != EXPR_COLUMN)
            continue;
        Producer *producer = ARENA_NEW(arena, Producer);
        *producer =
            (Producer){.filter = {++placement->estimator.planner->last_id, build_key, build_rows,
                                  estimate_match_fraction(&placement->estimator, key, build_key, build_rows),
                                  keys->nulls_match[key_at]},
                       .join = join};
        LIST_PUSH(arena, facts_at(placement, join), (Fact){producer, build_key});
        send_down(placement, plan_input(join), (Fact){producer, key});
        if (!join_keeps_right(kind)) { // else its rows include nulls, which the filter lacks
            LIST_PUSH(arena, &facts, (Fact){producer, key});
            LIST_PUSH(arena, &facts, (Fact){producer, build_key});
        }
    }
    return facts;
}

// Finds the candidates in `plan`, and gives the facts that hold of its rows.
static Facts collect(Placement *placement, const Plan *plan) {
    Facts below = {0}, facts = {0};
    if (plan->kind == PLAN_JOIN && !plan->reads_last_round) // else it is probed anew in each round
        return collect_join(placement, plan);
    FOR_EACH (input, plan->inputs)
        below = collect(placement, input);
    FOR_EACH (fact, plan->inputs.count > 1 ? (Facts){0} : below) {
        int32_t at = exprs_find(plan->kind == PLAN_PROJECT ? plan->exprs : plan->outputs, fact.column);
        if (at >= 0)
            LIST_PUSH(placement->arena, &facts, (Fact){fact.producer, plan->outputs.items[at]});
    }
    return facts;
}

// Whether `plan` cannot finish before `scan` has begun.
static bool awaits(Placement *placement, const Plan *plan, const Plan *scan) {
    if (plan == scan || ++placement->steps >= 2 * MOST_STEPS)
        return true;
    FOR_EACH (input, plan->inputs)
        if (awaits(placement, input, scan))
            return true;
    FOR_EACH (fact, plan->kind == PLAN_SCAN ? *facts_at(placement, plan) : (Facts){0}) {
        if (fact.producer->visit == placement->visit)
            continue;
        fact.producer->visit = placement->visit;
        if (awaits(placement, plan_right(fact.producer->join), scan))
            return true;
    }
    return false;
}

static int by_selectivity(const void *first, const void *second) {
    const JoinFilter *a = &((const Candidate *)first)->fact.producer->filter,
                     *b = &((const Candidate *)second)->fact.producer->filter;
    return a->pass_fraction != b->pass_fraction ? (a->pass_fraction > b->pass_fraction ? 1 : -1)
                                                : (int)a->id - (int)b->id;
}

static void accept(Placement *placement, Candidate candidate) {
    Facts *applied = facts_at(placement, candidate.scan);
    FOR_EACH (fact, *applied)
        if (fact.producer == candidate.fact.producer && expr_equal(fact.column, candidate.fact.column))
            return;
    placement->visit++;
    if (awaits(placement, plan_right(candidate.fact.producer->join), candidate.scan))
        return;
    candidate.fact.producer->used = true;
    LIST_PUSH(placement->arena, applied, candidate.fact);
}

static const Plan *attach(void *context, const Plan *plan) {
    Placement *placement = context;
    Plan node = *plan_rewrite_inputs(placement->estimator.planner, plan, attach, placement);
    FOR_EACH (fact, *facts_at(placement, plan)) {
        JoinFilter filter = fact.producer->filter;
        filter.expr = fact.column;
        if (fact.producer->used)
            LIST_PUSH(placement->arena, &node.join_filters, filter);
    }
    return plan_make(placement->estimator.planner, node);
}

const Plan *place_join_filters(Planner *planner, const Plan *plan) {
    Arena *arena = planner->arena;
    Placement placement = {
        .estimator = estimator_new(planner), .arena = arena, .keys.arena = arena, .facts.arena = arena};
    if (planner->session->settings.no_join_filters)
        return plan;
    estimate_rows(&placement.estimator, plan);
    collect(&placement, plan);
    if (placement.candidates.count == 0)
        return plan;
    qsort(placement.candidates.items, placement.candidates.count, sizeof(Candidate), by_selectivity);
    FOR_EACH (candidate, placement.candidates)
        accept(&placement, candidate);
    return attach(&placement, plan);
}

// optimize/distribute.c: decides where each node's rows are, from the scans up, and moves them when a node
// needs them elsewhere. Every spread stage has a task on each node, in the same order, so rows that are
// divided by equal keys need not move again.
#include "optimize/distribute.h"

#include "optimize/aggregate_steps.h"
#include "optimize/estimate.h"
#include "optimize/sample.h"

#include <math.h>

// Below these, a stage's round trips cost more than the other nodes would save.
static const double least_spread_rows = 50000, most_gathered_groups = 20000;
static const double most_broadcast_bytes = 256 << 20;
static const double least_skewed_rows = 1e6, hot_share_of_a_task = 0.25;
enum { MOST_FRAGMENTS = 200 }; // past it, the remaining tables are read by one task each

// A plan whose fragment is not yet complete.
typedef struct Placed {
    const Plan *plan;
    bool spread; // over all nodes; else in one task, and then perhaps:
    bool needs_coordinator, needs_worker, is_ordered;
    bool has_scan;
    LIST(ExprList) hashed; // for each key by which the rows are divided, the columns that hold it
} Placed;

typedef struct Distributor {
    Planner *planner;
    Estimator estimator;
    ClusterShape shape;
    bool forced;
    Fragments fragments;
    Map shared_fragments, partial_filters;
} Distributor;

static Placed place(Distributor *distributor, const Plan *plan);

static Fragment *add_fragment(Distributor *distributor, Placed placed) {
    Fragment *fragment = ARENA_NEW(distributor->planner->arena, Fragment);
    fragment->id = distributor->fragments.count;
    fragment->kind = placed.spread              ? (placed.has_scan ? FRAGMENT_SOURCE : FRAGMENT_HASH)
                     : placed.needs_coordinator ? FRAGMENT_COORDINATOR
                                                : FRAGMENT_SINGLE;
    LIST_PUSH(distributor->planner->arena, &distributor->fragments, fragment);
    return fragment;
}

// Sends the rows of `plan` from `from`. `sort` is the order that a merge keeps, or NULL.
static Placed send_from(Distributor *distributor, Fragment *from, const Plan *plan, ExchangeKind kind,
                        ExprList keys, const Plan *sort) {
    Planner *planner = distributor->planner;
    Exchange *exchange = ARENA_NEW(planner->arena, Exchange);
    *exchange = (Exchange){.id = ++planner->last_id,
                           .kind = kind,
                           .from = from->id,
                           .column_count = plan->outputs.count,
                           .estimated_rows = estimate_rows(&distributor->estimator, plan)};
    LIST_PUSH(planner->arena, &from->roots,
              plan_send(planner, plan, exchange, exprs_concat(planner->arena, plan->outputs, keys)));
    Placed placed = {.plan = plan_receive(planner, exchange, plan->outputs, sort),
                     .spread = kind >= EXCHANGE_HASH,
                     .is_ordered = kind == EXCHANGE_MERGE};
    FOR_EACH (key, keys)
        LIST_PUSH(planner->arena, &placed.hashed, EXPRS(planner->arena, key));
    return placed;
}

static Placed send(Distributor *distributor, Placed placed, ExchangeKind kind, ExprList keys) {
    if (placed.plan->kind != PLAN_RECEIVE || placed.plan->exchange->kind != EXCHANGE_SPREAD)
        return send_from(distributor, add_fragment(distributor, placed), placed.plan, kind, keys, NULL);
    // Rows that were only spread go straight to where they are wanted.
    Fragment *from = distributor->fragments.items[placed.plan->exchange->from];
    const Plan **root = from->roots.items;
    while ((*root)->exchange != placed.plan->exchange)
        root++;
    const Plan *input = plan_input(*root);
    *root = from->roots.items[--from->roots.count];
    return send_from(distributor, from, input, kind, keys, NULL);
}

// To a task that may be anywhere.
static Placed move(Distributor *distributor, Placed placed) {
    return send(distributor, placed, placed.is_ordered ? EXCHANGE_MERGE : EXCHANGE_GATHER, (ExprList){0});
}

static Placed gather(Distributor *distributor, Placed placed) {
    return placed.spread ? move(distributor, placed) : placed;
}

static Placed to_coordinator(Distributor *distributor, Placed placed) {
    placed = placed.spread || placed.needs_worker ? move(distributor, placed) : placed;
    placed.needs_coordinator = true;
    return placed;
}

// Puts `other` in the task of `placed`, both being single.
static const Plan *join_task(Distributor *distributor, Placed *placed, Placed other) {
    if ((placed->needs_coordinator && other.needs_worker) ||
        (placed->needs_worker && other.needs_coordinator))
        other = move(distributor, other);
    placed->needs_coordinator |= other.needs_coordinator;
    placed->needs_worker |= other.needs_worker;
    placed->has_scan |= other.has_scan;
    return other.plan;
}

// `node` over `placed`, in the same tasks.
static Placed above(Distributor *distributor, Placed placed, const Plan *node) {
    Arena *arena = distributor->planner->arena;
    Placed result = placed;
    result.plan = plan_with_input(distributor->planner, node, placed.plan);
    result.hashed.count = result.hashed.capacity = 0;
    FOR_EACH (columns, placed.hashed) {
        ExprList kept = {0};
        FOR_EACH (output, result.plan->outputs)
            if (exprs_find(columns, node->kind == PLAN_PROJECT ? node->exprs.items[output_at] : output) >= 0)
                LIST_PUSH(arena, &kept, output);
        if (kept.count == 0) {
            result.hashed.count = 0;
            break;
        }
        LIST_PUSH(arena, &result.hashed, kept);
    }
    return result;
}

// If the rows are divided by some of `keys`, their positions in that list; else NULL.
static uint32_t *hashed_by(Arena *arena, Placed placed, ExprList keys) {
    uint32_t *positions = ARENA_ARRAY(arena, uint32_t, placed.hashed.count);
    FOR_EACH (columns, placed.hashed) {
        while (positions[columns_at] < keys.count &&
               exprs_find(columns, keys.items[positions[columns_at]]) < 0)
            positions[columns_at]++;
        TRY(positions[columns_at] < keys.count);
    }
    return placed.hashed.count ? positions : NULL;
}

static ExprList keys_at(Arena *arena, ExprList keys, const uint32_t *positions, uint32_t count) {
    ExprList picked = {0};
    for (uint32_t i = 0; positions && i < count; i++)
        LIST_PUSH(arena, &picked, keys.items[positions[i]]);
    return positions ? picked : keys;
}

static Placed divide_by(Distributor *distributor, Placed placed, ExprList keys) {
    bool already = placed.hashed.count == keys.count;
    FOR_EACH (key, keys)
        already = already && exprs_find(placed.hashed.items[key_at], key) >= 0;
    return already ? placed : send(distributor, placed, EXCHANGE_HASH, keys);
}

static bool may_spread(const Distributor *distributor, double rows) {
    return distributor->fragments.count < MOST_FRAGMENTS &&
           (distributor->forced || (rows >= least_spread_rows && distributor->shape.node_count > 1));
}

static Placed place_leaf(Distributor *distributor, const Plan *plan) {
    Placed placed = {.plan = plan, .has_scan = plan->kind == PLAN_SCAN};
    if (placed.has_scan && plan->scan.table->ops->save) {
        placed.spread = may_spread(distributor, plan_table_rows(plan));
        placed.needs_worker = !placed.spread && !distributor->shape.coordinator_works;
        return placed;
    }
    placed.needs_coordinator = placed.has_scan;
    bool spreads =
        distributor->forced && (placed.has_scan || plan->row_count > 1) && may_spread(distributor, 0);
    return spreads ? send(distributor, placed, EXCHANGE_SPREAD, (ExprList){0}) : placed;
}

// A shared result has a fragment of its own, with a root for each reader: one that is slow holds up no other.
static Placed place_shared(Distributor *distributor, const Plan *plan) {
    Fragment *fragment = map_get(&distributor->shared_fragments, plan->shared->id);
    if (!fragment) {
        Placed body = place(distributor, plan->shared->plan);
        plan->shared->plan = body.plan;
        map_put(&distributor->shared_fragments, plan->shared->id, fragment = add_fragment(distributor, body));
    }
    bool spreads =
        fragment_is_spread(fragment) && may_spread(distributor, estimate_rows(&distributor->estimator, plan));
    return send_from(distributor, fragment, plan, spreads ? EXCHANGE_SPREAD : EXCHANGE_GATHER, (ExprList){0},
                     NULL);
}

static Placed place_aggregate(Distributor *distributor, const Plan *plan) {
    Planner *planner = distributor->planner;
    Placed placed = place(distributor, plan_input(plan));
    ExprList keys = aggregate_keys(plan);
    placed.is_ordered = false;
    if (!placed.spread || !step_is_last(plan->step) || hashed_by(planner->arena, placed, keys))
        return above(distributor, placed, plan);
    const Plan *final = plan;
    if (plan->step == AGGREGATE_WHOLE) {
        ExprList aggregates = after_keys(plan, plan->exprs);
        const Plan *partial = plan_aggregate_step(planner, AGGREGATE_PARTIAL, plan_input(plan), keys,
                                                  aggregates, intermediate_columns(planner, aggregates));
        final = plan_aggregate_step(planner, AGGREGATE_FINAL, partial, keys, aggregates,
                                    after_keys(plan, plan->outputs));
        placed = above(distributor, placed, partial);
    }
    bool divides = keys.count && (distributor->forced ||
                                  estimate_rows(&distributor->estimator, plan) > most_gathered_groups);
    return above(distributor,
                 divides ? send(distributor, placed, EXCHANGE_HASH, keys) : gather(distributor, placed),
                 final);
}

// Each task sorts, or keeps its best rows; one task merges them.
static Placed sort_tasks(Distributor *distributor, Placed placed, const Plan *plan) {
    placed = above(distributor, placed, plan);
    placed.is_ordered = true;
    if (!placed.spread)
        return placed;
    placed = send_from(distributor, add_fragment(distributor, placed), placed.plan, EXCHANGE_MERGE,
                       (ExprList){0}, plan);
    if (plan->kind == PLAN_TOP_N)
        placed.plan = plan_limit(distributor->planner, placed.plan, 0, plan->sort.count);
    return placed;
}

static Placed place_limit(Distributor *distributor, const Plan *plan) {
    Placed placed = place(distributor, plan_input(plan));
    if (placed.spread && plan->limit.count < NO_LIMIT - plan->limit.offset)
        placed.plan =
            plan_limit(distributor->planner, placed.plan, 0, plan->limit.offset + plan->limit.count);
    return above(distributor, gather(distributor, placed), plan);
}

// Each partition's rows come together in one task.
static Placed place_partitioned(Distributor *distributor, const Plan *plan, ExprList keys) {
    Placed placed = place(distributor, plan_input(plan));
    if (placed.spread && !keys.count && plan->window.order_count)
        placed =
            sort_tasks(distributor, placed,
                       plan_sort(distributor->planner, placed.plan, window_keys(plan), plan->window.orders));
    if (placed.spread && !hashed_by(distributor->planner->arena, placed, keys))
        placed = keys.count ? send(distributor, placed, EXCHANGE_HASH, keys) : gather(distributor, placed);
    placed.is_ordered = keys.count == 0;
    return above(distributor, placed, plan);
}

// The rounds run in one task. What they read that does not change is computed anywhere, and sent there once.
static const Plan *place_in_rounds(Distributor *distributor, Placed *task, const Plan *plan) {
    if (!plan->reads_last_round)
        return join_task(distributor, task, gather(distributor, place(distributor, plan)));
    if (plan->kind == PLAN_SHARED && !map_get(&distributor->shared_fragments, plan->shared->id)) {
        map_put(&distributor->shared_fragments, plan->shared->id, plan);
        plan->shared->plan = place_in_rounds(distributor, task, plan->shared->plan);
    }
    PlanList inputs = {0};
    FOR_EACH (input, plan->inputs)
        LIST_PUSH(distributor->planner->arena, &inputs, place_in_rounds(distributor, task, input));
    return plan_with_inputs(distributor->planner, plan, inputs);
}

static Placed place_recursive(Distributor *distributor, const Plan *plan) {
    Placed task = {0};
    const Plan *start = place_in_rounds(distributor, &task, plan_input(plan)),
               *step = place_in_rounds(distributor, &task, plan_right(plan));
    task.plan = plan_with_inputs(distributor->planner, plan, plan_list(distributor->planner, start, step));
    return task;
}

static Placed place_union(Distributor *distributor, const Plan *plan) {
    Placed *inputs = ARENA_ARRAY(distributor->planner->arena, Placed, plan->inputs.count), result = {0};
    uint32_t single_count = 0;
    FOR_EACH (input, plan->inputs)
        single_count += !(inputs[input_at] = place(distributor, input)).spread;
    result.spread =
        single_count < plan->inputs.count && distributor->fragments.count + single_count < MOST_FRAGMENTS;
    PlanList plans = {0};
    for (const Placed *input = inputs; input < inputs + plan->inputs.count; input++) {
        Placed placed = !result.spread  ? gather(distributor, *input)
                        : input->spread ? *input
                                        : send(distributor, *input, EXCHANGE_SPREAD, (ExprList){0});
        LIST_PUSH(distributor->planner->arena, &plans, join_task(distributor, &result, placed));
    }
    result.plan = plan_with_inputs(distributor->planner, plan, plans);
    return result;
}

typedef enum JoinStrategy { STRATEGY_GATHER, STRATEGY_BROADCAST, STRATEGY_PARTITION } JoinStrategy;

// Costs are in units of one row probed. Only the left rows that pass the join's filters are sent.
static JoinStrategy choose_strategy(Distributor *distributor, const Plan *join, const JoinKeys *keys,
                                    Placed left, Placed right) {
    Estimator *estimator = &distributor->estimator;
    Arena *arena = distributor->planner->arena;
    JoinKind kind = join->join.kind;
    JoinDistribution wish = distributor->planner->session->settings.join_distribution;
    bool can_broadcast = left.spread && !join_keeps_right(kind) && kind != JOIN_RIGHT_SEMI;
    bool can_partition = keys->left.count && kind != JOIN_MARK_IN &&
                         (left.spread || right.spread); // IN must know of every null
    double left_rows = estimate_rows(estimator, plan_input(join)),
           right_rows = estimate_rows(estimator, plan_right(join));
    if (!can_partition || (!left.spread && !distributor->forced && right_rows < least_spread_rows &&
                           wish != JOIN_DISTRIBUTION_PARTITIONED))
        return can_broadcast ? STRATEGY_BROADCAST : STRATEGY_GATHER;
    if (!can_broadcast || wish != JOIN_DISTRIBUTION_AUTOMATIC)
        return can_broadcast && wish == JOIN_DISTRIBUTION_BROADCAST ? STRATEGY_BROADCAST : STRATEGY_PARTITION;
    FOR_EACH (filter, join->join_filters)
        left_rows = MIN(left_rows, estimate_rows(estimator, plan_input(join)) * filter.pass_fraction);
    double left_bytes = estimate_row_bytes(estimator, plan_input(join)),
           right_bytes = estimate_row_bytes(estimator, plan_right(join));
    double others = MAX(1, distributor->shape.node_count - 1), per_right_row = 3 + right_bytes / 8;
    double broadcast = right_rows * (per_right_row + others * (2 + right_bytes / 8));
    double partition = (hashed_by(arena, right, keys->right) ? 0 : right_rows * per_right_row) +
                       (hashed_by(arena, left, keys->left) ? 0 : left_rows * (3 + left_bytes / 8));
    return broadcast <= partition && right_rows * right_bytes <= most_broadcast_bytes ? STRATEGY_BROADCAST
                                                                                      : STRATEGY_PARTITION;
}

// Rows with a hot key stay evenly spread, and every task gets the right rows that they may match.
static bool spread_hot_keys(Distributor *distributor, const Plan *join, ExprList keys, Placed left,
                            Placed right) {
    TRY(keys.count == 1 && !join_keeps_right(join->join.kind) && join_gives_left(join->join.kind) &&
        (distributor->forced ||
         estimate_rows(&distributor->estimator, plan_input(join)) >= least_skewed_rows));
    HotKeys hot = sample_hot_keys(distributor->planner, plan_input(join), keys.items[0],
                                  hot_share_of_a_task / distributor->shape.node_count);
    left.plan->exchange->hot = right.plan->exchange->hot = hot;
    return right.plan->exchange->copies_hot = hot.count;
}

// Divides both sides by the keys that one of them is divided by already, or else by all.
static void partition_sides(Distributor *distributor, const Plan *join, const JoinKeys *keys, Placed *left,
                            Placed *right) {
    Arena *arena = distributor->planner->arena;
    const uint32_t *positions = hashed_by(arena, *left, keys->left);
    uint32_t count = positions ? left->hashed.count : right->hashed.count;
    positions = positions ? positions : hashed_by(arena, *right, keys->right);
    *left = divide_by(distributor, *left, keys_at(arena, keys->left, positions, count));
    *right = divide_by(distributor, *right, keys_at(arena, keys->right, positions, count));
    FOR_EACH (filter, join->join_filters)
        map_put(&distributor->partial_filters, filter.id, join);
    if (!positions && spread_hot_keys(distributor, join, keys->left, *left, *right))
        left->hashed.count = 0;
    JoinKind kind = join->join.kind; // a side that is padded with nulls no longer says where a row is
    FOR_EACH (columns, left->hashed)
        left->hashed.items[columns_at] =
            exprs_concat(arena, join_keeps_right(kind) ? (ExprList){0} : columns,
                         join_keeps_left(kind) ? (ExprList){0} : right->hashed.items[columns_at]);
}

static Placed place_join(Distributor *distributor, const Plan *join) {
    Planner *planner = distributor->planner;
    Placed left = place(distributor, plan_input(join)), right = place(distributor, plan_right(join));
    JoinKeys keys = plan_join_keys(planner->arena, join);
    switch (choose_strategy(distributor, join, &keys, left, right)) {
    case STRATEGY_GATHER:
        left = gather(distributor, left);
        right = gather(distributor, right);
        break;
    case STRATEGY_BROADCAST: right = send(distributor, right, EXCHANGE_BROADCAST, (ExprList){0}); break;
    case STRATEGY_PARTITION: partition_sides(distributor, join, &keys, &left, &right); break;
    }
    const Plan *build = join_task(distributor, &left, right);
    Plan node = *join;
    node.inputs = (PlanList){0};
    LIST_PUSH(planner->arena, &node.inputs, left.plan);
    LIST_PUSH(planner->arena, &node.inputs, build);
    left.plan = plan_make(planner, node);
    left.is_ordered = false;
    return left;
}

static Placed place(Distributor *distributor, const Plan *plan) {
    switch (plan->kind) {
    case PLAN_SCAN:
    case PLAN_VALUES: return place_leaf(distributor, plan);
    case PLAN_SHARED: return place_shared(distributor, plan);
    case PLAN_PATTERN:
    case PLAN_WINDOW: return place_partitioned(distributor, plan, window_partition(plan));
    case PLAN_RECURSIVE: return place_recursive(distributor, plan);
    case PLAN_UNNEST:
    case PLAN_FILTER:
    case PLAN_PROJECT: return above(distributor, place(distributor, plan_input(plan)), plan);
    case PLAN_JOIN: return place_join(distributor, plan);
    case PLAN_AGGREGATE: return place_aggregate(distributor, plan);
    case PLAN_SORT:
    case PLAN_TOP_N: return sort_tasks(distributor, place(distributor, plan_input(plan)), plan);
    case PLAN_LIMIT: return place_limit(distributor, plan);
    case PLAN_UNION: return place_union(distributor, plan);
    case PLAN_WRITE: {
        Placed placed = place(distributor, plan_input(plan));
        uint32_t count = plan->write->columns.count;
        if (placed.spread && plan->exprs.count > count)
            placed = send(distributor, placed, EXCHANGE_HASH,
                          exprs_slice(plan->exprs, count, plan->exprs.count - count));
        return above(distributor, plan->write->save ? placed : to_coordinator(distributor, placed), plan);
    }
    case PLAN_WORKING:
    case PLAN_SEND:
    case PLAN_RECEIVE:
    case PLAN_BUILD_FILTER: break;
    }
    UNREACHABLE();
}

// Whether any of the root's work goes to another node.
static bool leaves_coordinator(const Distributor *distributor, PlanList nodes) {
    FOR_EACH (node, nodes)
        if (node->kind == PLAN_SCAN && node->scan.table->ops->save &&
            (!distributor->shape.coordinator_works || may_spread(distributor, plan_table_rows(node))))
            return true;
    return distributor->forced;
}

bool distribute(Planner *planner, const Plan *plan, ClusterShape shape, Fragments *out) {
    Arena *arena = planner->arena;
    Distributor distributor = {.planner = planner,
                               .estimator = estimator_new(planner),
                               .shape = shape,
                               .shared_fragments.arena = arena,
                               .partial_filters.arena = arena,
                               .forced = planner->session->settings.force_exchanges && shape.node_count > 0};
    Fragment *root = add_fragment(&distributor, (Placed){.needs_coordinator = true});
    LIST_PUSH(arena, &root->roots, plan);
    if (leaves_coordinator(&distributor, fragment_nodes(arena, root))) {
        if (shape.node_count == 0)
            return fail_with(planner->err, ERR_NO_NODES_AVAILABLE, "No worker is available to run the query");
        estimate_rows(&distributor.estimator, plan);
        root->roots.items[0] = to_coordinator(&distributor, place(&distributor, plan)).plan;
        connect_join_filters(planner, distributor.fragments, &distributor.partial_filters);
        FOR_EACH (fragment, distributor.fragments)
            FOR_EACH (node, fragment_nodes(arena, fragment))
                if (node->kind == PLAN_RECEIVE)
                    node->exchange->to = fragment->id;
    }
    *out = distributor.fragments;
    return budget_check(arena_budget(arena), planner->err);
}

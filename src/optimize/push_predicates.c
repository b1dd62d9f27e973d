// optimize/push_predicates.c: moves each conjunct as near to the scans as it can go.
// A conjunct that can fail never sees a row that it would not have seen: it stays behind the conjuncts before
// it and above joins that drop rows. An EXPR_HINT of it goes ahead instead.
#include "expr/simplify.h"
#include "optimize/passes.h"

enum { MOST_INLINED_SIZE = 200, MOST_DEMANDED_SIZE = 2000 };

// What each reader of a shared plan asks of its rows, in terms of its columns.
typedef LIST(ExprList) Demands;

typedef struct Pusher {
    Planner *planner;
    Map demands; // by the shared plan's id
} Pusher;

static const Plan *push(Pusher *pusher, const Plan *plan, ExprList conjuncts);

typedef struct Parting {
    ExprList below, above;
} Parting;

// `moved` is the conjunct in terms of the node's input, or NULL if it must stay.
static void part(Arena *arena, Parting *parting, const Expr *conjunct, const Expr *moved) {
    if (moved && !moved->is_volatile && !(moved->can_fail && parting->above.count))
        LIST_PUSH(arena, &parting->below, moved);
    else
        LIST_PUSH(arena, &parting->above, conjunct);
}

static const Plan *push_to_input(Pusher *pusher, const Plan *plan, Parting parting) {
    Planner *planner = pusher->planner;
    return plan_filter(planner, plan_with_input(planner, plan, push(pusher, plan_input(plan), parting.below)),
                       parting.above);
}

static const Plan *push_through_project(Pusher *pusher, const Plan *plan, ExprList conjuncts) {
    Planner *planner = pusher->planner;
    Map sources =
        substitution_of(planner->arena, conjuncts.count ? plan->outputs : (ExprList){0}, plan->exprs);
    Parting parting = {0};
    FOR_EACH (conjunct, conjuncts) {
        const Expr *moved = expr_substitute(planner->arena, conjunct, &sources);
        part(planner->arena, &parting, conjunct,
             moved->size <= MAX(conjunct->size, MOST_INLINED_SIZE) ? moved : NULL);
    }
    return push_to_input(pusher, plan, parting);
}

// A condition on the keys drops whole groups. Floats are left out, since a group may hold both 0.0 and -0.0.
static const Plan *push_through_groups(Pusher *pusher, const Plan *plan, ExprList keys, ExprList conjuncts) {
    Planner *planner = pusher->planner;
    ExprSet exact = expr_set_new(planner->arena);
    FOR_EACH (key, keys)
        if (!type_is_float(key->type))
            expr_set_add(&exact, key);
    Parting parting = {0};
    FOR_EACH (conjunct, conjuncts)
        part(planner->arena, &parting, conjunct,
             keys.count && expr_uses_only(conjunct, &exact) ? conjunct : NULL);
    return push_to_input(pusher, plan, parting);
}

static const Plan *push_through_unnest(Pusher *pusher, const Plan *plan, ExprList conjuncts) {
    Planner *planner = pusher->planner;
    ExprSet passed = expr_set_of(planner->arena, plan_input(plan)->outputs);
    Parting parting = {0};
    FOR_EACH (conjunct, conjuncts) // a row with no elements is dropped, so no conjunct may fail for it
        part(planner->arena, &parting, conjunct,
             !conjunct->can_fail && expr_uses_only(conjunct, &passed) ? conjunct : NULL);
    return push_to_input(pusher, plan, parting);
}

// It can fail neither by itself nor for the size of a value that it makes.
static bool is_harmless(const Expr *expr) {
    TRY(!expr->can_fail && expr->kind != EXPR_LAMBDA &&
        (expr->kind != EXPR_CALL || expr->type->layout != LAYOUT_STR));
    FOR_EACH (arg, expr->args)
        TRY(is_harmless(arg));
    return true;
}

// Below a fence are rows that access rules hide. A scan needs none, as it gives only those that pass.
static const Plan *push_through_fence(Pusher *pusher, const Plan *plan, ExprList conjuncts) {
    Planner *planner = pusher->planner;
    Parting parting = {0};
    FOR_EACH (conjunct, conjuncts)
        part(planner->arena, &parting, conjunct, is_harmless(conjunct) ? conjunct : NULL);
    const Plan *input = push(pusher, plan_input(plan), parting.below);
    return input->kind == PLAN_SCAN && !parting.above.count
               ? input
               : plan_filter(planner, input, exprs_concat(planner->arena, plan->exprs, parting.above));
}

static const Plan *push_through_union(Pusher *pusher, const Plan *plan, ExprList conjuncts) {
    Planner *planner = pusher->planner;
    Parting parting = {0};
    FOR_EACH (conjunct, conjuncts)
        part(planner->arena, &parting, conjunct, conjunct);
    PlanList inputs = {0};
    FOR_EACH (input, plan->inputs) {
        Map sources = substitution_of(planner->arena, parting.below.count ? plan->outputs : (ExprList){0},
                                      union_columns(plan, input_at));
        LIST_PUSH(planner->arena, &inputs,
                  push(pusher, input, exprs_substitute(planner->arena, parting.below, &sources)));
    }
    return plan_filter(planner, plan_with_inputs(planner, plan, inputs), parting.above);
}

static bool any_rejects_nulls(Arena *arena, ExprList conjuncts, const Plan *side) {
    Arena *scratch = arena_create(arena_budget(arena));
    ExprSet columns = expr_set_of(scratch, conjuncts.count ? side->outputs : (ExprList){0});
    bool rejects = false;
    FOR_EACH (conjunct, conjuncts)
        rejects = rejects || expr_rejects_nulls(conjunct, &columns);
    arena_destroy(scratch);
    return rejects;
}

// An outer join need not make the padded rows that `conjuncts` will drop. A right join becomes a left one.
static const Plan *tighten_outer_join(Planner *planner, const Plan *plan, ExprList conjuncts) {
    if (plan->kind != PLAN_JOIN || plan->join.kind == JOIN_INNER || plan->join.kind > JOIN_FULL)
        return plan;
    const Plan *left = plan_input(plan), *right = plan_right(plan);
    bool keeps_left =
        join_keeps_left(plan->join.kind) && !any_rejects_nulls(planner->arena, conjuncts, right);
    bool keeps_right =
        join_keeps_right(plan->join.kind) && !any_rejects_nulls(planner->arena, conjuncts, left);
    if (keeps_right && !keeps_left)
        return plan_join(planner, JOIN_LEFT, right, left, plan->exprs, NULL);
    return plan_join(planner,
                     keeps_right  ? JOIN_FULL
                     : keeps_left ? JOIN_LEFT
                                  : JOIN_INNER,
                     left, right, plan->exprs, NULL);
}

// One input of a join, and the conjuncts on their way to it.
typedef struct Side {
    const Plan *plan;
    ExprSet columns, conjuncts;
} Side;

static Side side_of(Arena *arena, Arena *scratch, const Plan *plan) {
    return (Side){plan, expr_set_of(scratch, plan->outputs), expr_set_new(arena)};
}

// What an OR demands of one side: (a1 AND b1) OR (a2 AND b2) needs a1 OR a2. NULL if it demands nothing.
static const Expr *implied_on(Arena *arena, const Expr *expr, const ExprSet *columns) {
    if (!expr->can_fail && !expr->is_volatile && expr_uses_only(expr, columns))
        return expr;
    ExprList terms = {0};
    FOR_EACH (arg, expr->kind == EXPR_AND || expr->kind == EXPR_OR ? expr->args : (ExprList){0}) {
        const Expr *term = implied_on(arena, arg, columns);
        TRY(term || expr->kind == EXPR_AND);
        if (term)
            LIST_PUSH(arena, &terms, term);
    }
    return terms.count == 0 ? NULL : expr->kind == EXPR_AND ? expr_and(arena, terms) : expr_or(arena, terms);
}

// Gives the side the conjunct, or else what follows from it. True if the conjunct itself went.
static bool offer(Arena *arena, Side *side, const Expr *conjunct, bool may_fail_there) {
    if (conjunct->is_volatile)
        return false;
    bool fits = expr_uses_only(conjunct, &side->columns),
         goes = fits && (!conjunct->can_fail || may_fail_there);
    const Expr *given = goes   ? conjunct
                        : fits ? expr_hint(arena, conjunct)
                               : implied_on(arena, conjunct, &side->columns);
    if (given)
        expr_set_add(&side->conjuncts, given);
    return goes;
}

// What holds for one side's key column holds for the other's, in the rows that match.
static void transfer(Arena *arena, ExprList join_conjuncts, const Side *from, Side *to) {
    Map equals = {.arena = arena};
    ExprSet keys = expr_set_new(arena);
    FOR_EACH (conjunct, from->conjuncts.list.count ? join_conjuncts : (ExprList){0}) {
        for (uint32_t i = 0; i < 2 && expr_equates(conjunct); i++) {
            const Expr *mine = conjunct->args.items[i], *other = conjunct->args.items[!i];
            if (expr_set_has(&from->columns, mine) && expr_set_has(&to->columns, other) &&
                type_equal(mine->type, other->type) && !type_is_float(mine->type)) {
                expr_set_add(&keys, mine);
                map_put(&equals, mine->column.id, other);
            }
        }
    }
    FOR_EACH (conjunct, from->conjuncts.list)
        if (conjunct->has_columns && !conjunct->can_fail && expr_uses_only(conjunct, &keys))
            expr_set_add(&to->conjuncts, expr_substitute(arena, conjunct, &equals));
}

// Keeping only the marked rows is a semi join, and only the others an anti join.
static const Plan *filter_by_mark(Pusher *pusher, const Plan *plan, ExprList conjuncts) {
    Planner *planner = pusher->planner;
    Arena *arena = planner->arena;
    FOR_EACH (conjunct, plan->join.mark ? conjuncts : (ExprList){0}) {
        bool wanted = conjunct->kind != EXPR_NOT;
        if (!expr_equal(wanted ? conjunct : conjunct->args.items[0], plan->join.mark) ||
            (!wanted && plan->join.kind == JOIN_MARK_IN))
            continue;
        const Plan *join = plan_join(planner, wanted ? JOIN_SEMI : JOIN_ANTI, plan_input(plan),
                                     plan_right(plan), plan->exprs, NULL);
        ExprList others =
            exprs_concat(arena, exprs_slice(conjuncts, 0, conjunct_at),
                         exprs_slice(conjuncts, conjunct_at + 1, conjuncts.count - conjunct_at - 1));
        return push(
            pusher,
            plan_project(planner, join,
                         exprs_concat(arena, join->outputs, EXPRS(arena, expr_boolean(arena, wanted))),
                         plan->outputs),
            others);
    }
    return NULL;
}

static const Plan *push_through_join(Pusher *pusher, const Plan *plan, ExprList conjuncts) {
    Planner *planner = pusher->planner;
    Arena *arena = planner->arena;
    const Plan *filtered = filter_by_mark(pusher, plan, conjuncts);
    if (filtered)
        return filtered;
    plan = tighten_outer_join(planner, plan, conjuncts);
    JoinKind kind = plan->join.kind;
    Arena *scratch = arena_create(arena_budget(arena));
    Side left = side_of(arena, scratch, plan_input(plan)), right = side_of(arena, scratch, plan_right(plan));
    ExprList own = plan->exprs, above = {0}, kept = {0};
    FOR_EACH (conjunct, conjuncts) {
        bool sees_all_rows = join_keeps_left(kind) && kind != JOIN_ANTI && above.count == 0;
        if (kind == JOIN_INNER && !conjunct->is_volatile && !(conjunct->can_fail && above.count))
            LIST_PUSH(arena, &own, conjunct);
        else if (kind == JOIN_FULL || !offer(arena, &left, conjunct, sees_all_rows))
            LIST_PUSH(arena, &above, conjunct);
    }
    // A row that fails the join's own condition can go, unless its side keeps such rows.
    bool drops_left = !join_keeps_left(kind), drops_right = !join_keeps_right(kind) && kind != JOIN_MARK_IN;
    FOR_EACH (conjunct, own)
        if (!(drops_left && offer(arena, &left, conjunct, false)) &&
            !(drops_right && offer(arena, &right, conjunct, false)))
            LIST_PUSH(arena, &kept, conjunct);
    if (drops_right) {
        transfer(arena, kept, &left, &right);
        right.plan = tighten_outer_join(planner, right.plan, kept);
    }
    if (drops_left) {
        transfer(arena, kept, &right, &left);
        left.plan = tighten_outer_join(planner, left.plan, kept);
    }
    arena_destroy(scratch);
    const Plan *join = plan_join(planner, kind, push(pusher, left.plan, left.conjuncts.list),
                                 push(pusher, right.plan, right.conjuncts.list), kept, plan->join.mark);
    return plan_filter(planner, join, above);
}

static void note_demand(Pusher *pusher, const Plan *reader, ExprList conjuncts) {
    Arena *arena = pusher->planner->arena;
    Demands *demands = map_get(&pusher->demands, reader->shared->id);
    if (!demands)
        map_put(&pusher->demands, reader->shared->id, demands = ARENA_NEW(arena, Demands));
    Map sources = substitution_of(arena, conjuncts.count ? reader->outputs : (ExprList){0}, reader->exprs);
    LIST_PUSH(arena, demands, exprs_substitute(arena, conjuncts, &sources));
}

// A row that no reader wants need not be made. There is a conjunct for each column that all of them restrict,
// so that each can go its own way down.
static ExprList common_demand(Planner *planner, const Demands *demands) {
    Arena *arena = planner->arena;
    ExprList alternatives = {0}, conjuncts = {0};
    FOR_EACH (demand, *demands)
        LIST_PUSH(arena, &alternatives, expr_and(arena, demand));
    ExprSet columns = expr_set_new(arena);
    expr_collect_columns(&columns, alternatives.items[0]);
    const Expr *any = expr_or(arena, alternatives);
    FOR_EACH (column, any->size <= MOST_DEMANDED_SIZE ? columns.list : (ExprList){0}) {
        ExprSet alone = expr_set_of(arena, EXPRS(arena, column));
        const Expr *implied = implied_on(arena, any, &alone);
        if (implied)
            expr_add_conjuncts(arena, &conjuncts,
                               expr_simplify(arena, &planner->session->environment, implied));
    }
    return conjuncts;
}

static const Plan *push(Pusher *pusher, const Plan *plan, ExprList conjuncts) {
    Planner *planner = pusher->planner;
    Arena *arena = planner->arena;
    if (budget_pressure(arena_budget(arena), 0) > 1) // the pass will fail
        return plan_filter(planner, plan, conjuncts);
    switch (plan->kind) {
    case PLAN_SCAN:
        return conjuncts.count
                   ? plan_with_exprs(planner, plan,
                                     expr_set_of(arena, exprs_concat(arena, plan->exprs, conjuncts)).list)
                   : plan;
    case PLAN_FILTER:
        return expr_is_call(plan->exprs.items[0], "$fence")
                   ? push_through_fence(pusher, plan, conjuncts)
                   : push(pusher, plan_input(plan), exprs_concat(arena, plan->exprs, conjuncts));
    case PLAN_SORT: return push_to_input(pusher, plan, (Parting){.below = conjuncts});
    case PLAN_PROJECT: return push_through_project(pusher, plan, conjuncts);
    case PLAN_JOIN: return push_through_join(pusher, plan, conjuncts);
    case PLAN_UNION: return push_through_union(pusher, plan, conjuncts);
    case PLAN_AGGREGATE: return push_through_groups(pusher, plan, aggregate_keys(plan), conjuncts);
    case PLAN_LIMIT:
        return push_through_groups(pusher, plan, exprs_slice(plan->exprs, 0, plan->limit.partition_count),
                                   conjuncts);
    case PLAN_PATTERN:
    case PLAN_WINDOW: return push_through_groups(pusher, plan, window_partition(plan), conjuncts);
    case PLAN_UNNEST: return push_through_unnest(pusher, plan, conjuncts);
    case PLAN_RECURSIVE:
        plan = plan_with_inputs(planner, plan,
                                plan_list(planner, push(pusher, plan_input(plan), (ExprList){0}),
                                          push(pusher, plan_right(plan), (ExprList){0})));
        break;
    case PLAN_TOP_N:
    case PLAN_WRITE: return push_to_input(pusher, plan, (Parting){.above = conjuncts});
    case PLAN_VALUES:
    case PLAN_WORKING:
    case PLAN_SEND:
    case PLAN_RECEIVE:
    case PLAN_BUILD_FILTER: break;
    case PLAN_SHARED: note_demand(pusher, plan, conjuncts); break;
    }
    return plan_filter(planner, plan, conjuncts);
}

const Plan *push_predicates(Planner *planner, const Plan *plan) {
    Pusher pusher = {planner, {.arena = planner->arena}};
    SharedPlans all = plan_shared_plans(planner->arena, plan);
    plan = push(&pusher, plan, (ExprList){0});
    for (uint32_t i = all.count; i-- > 0;) { // readers first
        const Demands *demands = map_get(&pusher.demands, all.items[i]->id);
        all.items[i]->plan =
            push(&pusher, all.items[i]->plan, demands ? common_demand(planner, demands) : (ExprList){0});
    }
    return plan;
}

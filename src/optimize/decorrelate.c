// optimize/decorrelate.c: removes the dependence of a join's right side on its left one.
// Most subqueries depend through conjuncts that can be lifted into the join. For the rest, the distinct
// outer values are pushed down through the subquery, which is then joined back on them (Neumann and Kemper,
// "Unnesting Arbitrary Queries").
#include "expr/simplify.h"
#include "optimize/passes.h"
#include "optimize/properties.h"

typedef struct Unnesting {
    Planner *planner;
    ExprSet outer;      // the left side's columns that the right side reads
    const Plan *domain; // their distinct values; each use takes a copy
    bool in_step;       // of a Recursive that depends on them, whose rows therefore carry them
} Unnesting;

// The left side's columns that the right side reads.
static ExprSet outer_columns(Planner *planner, const Plan *join) {
    ExprSet outer = expr_set_new(planner->arena);
    FOR_EACH (column, plan_free_columns(planner, plan_right(join)).list)
        if (exprs_find(plan_input(join)->outputs, column) >= 0)
            expr_set_add(&outer, column);
    return outer;
}

static bool exprs_depend(const Unnesting *unnesting, ExprList exprs) {
    FOR_EACH (expr, exprs)
        if (expr_uses_any(expr, &unnesting->outer))
            return true;
    return false;
}

static bool depends(const Unnesting *unnesting, const Plan *plan) {
    FOR_EACH (input, plan->inputs)
        if (depends(unnesting, input))
            return true;
    return plan->kind == PLAN_WORKING ? unnesting->in_step
                                      : plan->kind != PLAN_SHARED && exprs_depend(unnesting, plan->exprs);
}

// `global` gave one row for each left row; `grouped` gives its results only for those that had input.
static const Plan *join_groups(Planner *planner, const Plan *left, const Plan *global, const Plan *grouped,
                               ExprList conjuncts) {
    Arena *arena = planner->arena;
    ExprList exprs = left->outputs, results = plan_columns_like(planner, global->outputs);
    FOR_EACH (result, results) {
        TRY(result = expr_or_empty_result(arena, result, global->exprs.items[result_at]->aggregate.function,
                                          planner->err));
        LIST_PUSH(arena, &exprs, result);
    }
    grouped = plan_aggregate(planner, plan_input(grouped), aggregate_keys(grouped),
                             after_keys(grouped, grouped->exprs), results);
    return plan_project(planner, plan_join(planner, JOIN_LEFT, left, grouped, conjuncts, NULL), exprs,
                        exprs_concat(arena, left->outputs, global->outputs));
}

// The lift_ functions give a plan without the dependent conjuncts, which they append to `lifted`; or NULL
// if the plan depends in another way.
static const Plan *lift(const Unnesting *unnesting, const Plan *plan, ExprList *lifted);

static bool lift_conjuncts(const Unnesting *unnesting, ExprList conjuncts, ExprList *kept, ExprList *lifted) {
    FOR_EACH (conjunct, conjuncts) {
        bool goes = expr_uses_any(conjunct, &unnesting->outer) || (conjunct->can_fail && lifted->count);
        LIST_PUSH(unnesting->planner->arena, goes ? lifted : kept, conjunct);
    }
    return !exprs_any_volatile(conjuncts);
}

// Each equality with an outer value adds its inner side to the keys.
static const Plan *lift_from_aggregate(const Unnesting *unnesting, const Plan *plan, ExprList *lifted) {
    Planner *planner = unnesting->planner;
    ExprList below = {0};
    const Plan *input =
        exprs_depend(unnesting, plan->exprs) ? NULL : lift(unnesting, plan_input(plan), &below);
    TRY(input);
    ExprSet keys = expr_set_of(planner->arena, aggregate_keys(plan));
    FOR_EACH (conjunct, below) {
        if (!expr_uses_only(conjunct, &unnesting->outer)) {
            TRY(expr_equates(conjunct));
            bool outer_first = expr_uses_any(conjunct->args.items[0], &unnesting->outer);
            const Expr *outer = conjunct->args.items[!outer_first];
            ExprList inner = exprs_slice(conjunct->args, outer_first, 1);
            TRY(expr_uses_only(outer, &unnesting->outer) && !exprs_depend(unnesting, inner));
            input = plan_extend(planner, input, &inner);
            expr_set_add(&keys, inner.items[0]);
            conjunct = expr_compare(planner->arena, conjunct->compare, outer, inner.items[0]);
        }
        LIST_PUSH(planner->arena, lifted, conjunct);
    }
    return plan_aggregate(planner, input, keys.list, after_keys(plan, plan->exprs),
                          after_keys(plan, plan->outputs));
}

static const Plan *lift_from_join(const Unnesting *unnesting, const Plan *plan, ExprList *lifted) {
    bool inner = plan->join.kind == JOIN_INNER;
    TRY(inner || (!join_keeps_right(plan->join.kind) && !depends(unnesting, plan_right(plan)) &&
                  !exprs_depend(unnesting, plan->exprs)));
    TRY(plan->join.kind != JOIN_SINGLE ||
        plan_is_unique_on(unnesting->planner->arena, plan_right(plan), (ExprList){0}));
    const Plan *left = lift(unnesting, plan_input(plan), lifted),
               *right = left ? lift(unnesting, plan_right(plan), lifted) : NULL;
    ExprList kept = inner ? (ExprList){0} : plan->exprs;
    TRY(right && (!inner || lift_conjuncts(unnesting, plan->exprs, &kept, lifted)));
    return plan_join(unnesting->planner, plan->join.kind, left, right, kept, plan->join.mark);
}

static const Plan *lift(const Unnesting *unnesting, const Plan *plan, ExprList *lifted) {
    Planner *planner = unnesting->planner;
    if (!depends(unnesting, plan))
        return plan;
    const Plan *input = NULL;
    ExprList kept = {0};
    switch (plan->kind) {
    case PLAN_FILTER:
        TRY((input = lift(unnesting, plan_input(plan), lifted)) &&
            lift_conjuncts(unnesting, plan->exprs, &kept, lifted));
        return plan_filter(planner, input, kept);
    case PLAN_PROJECT: {
        TRY(!exprs_depend(unnesting, plan->exprs) && !exprs_any_can_fail(plan->exprs) &&
            !exprs_any_volatile(plan->exprs));
        TRY(input = lift(unnesting, plan_input(plan), lifted));
        ExprSet outputs = expr_set_of(planner->arena, plan->outputs);
        FOR_EACH (column, input->outputs)
            expr_set_add(&outputs, column);
        ExprList passed =
            exprs_slice(outputs.list, plan->outputs.count, outputs.list.count - plan->outputs.count);
        return plan_project(planner, input, exprs_concat(planner->arena, plan->exprs, passed), outputs.list);
    }
    case PLAN_SORT: return lift(unnesting, plan_input(plan), lifted);
    case PLAN_UNNEST:
        TRY(!exprs_depend(unnesting, plan->exprs) && !exprs_any_can_fail(plan->exprs) &&
            (input = lift(unnesting, plan_input(plan), lifted)));
        return plan_with_input(planner, plan, input);
    case PLAN_AGGREGATE: return plan->key_count ? lift_from_aggregate(unnesting, plan, lifted) : NULL;
    case PLAN_JOIN: return lift_from_join(unnesting, plan, lifted);
    default: return NULL;
    }
}

// The push_ functions give the plan's rows for all outer values at once; `values` gets the columns with them.
static const Plan *push(const Unnesting *unnesting, const Plan *plan, ExprList *values);

static const Plan *new_domain(const Unnesting *unnesting, ExprList *values) {
    const Plan *domain =
        plan_copy(unnesting->planner, unnesting->domain, &(Map){.arena = unnesting->planner->arena});
    *values = domain->outputs;
    return domain;
}

static ExprList bind(const Unnesting *unnesting, ExprList exprs, ExprList values) {
    Map substitution = substitution_of(unnesting->planner->arena, unnesting->outer.list, values);
    return exprs_substitute(unnesting->planner->arena, exprs, &substitution);
}

static ExprList all_same(Arena *arena, ExprList left, ExprList right) {
    ExprList conjuncts = {0};
    FOR_EACH (column, left)
        LIST_PUSH(arena, &conjuncts, expr_compare(arena, COMPARE_SAME, column, right.items[column_at]));
    return conjuncts;
}

static const Plan *push_into_join(const Unnesting *unnesting, const Plan *plan, ExprList *values) {
    Planner *planner = unnesting->planner;
    Arena *arena = planner->arena;
    JoinKind kind = plan->join.kind;
    const Plan *left = plan_input(plan), *right = plan_right(plan);
    if (outer_columns(planner, plan).list.count) { // it waits to be unnested, and reads these values too
        TRY(left = push(unnesting, left, values));
        Map substitution = substitution_of(arena, unnesting->outer.list, *values);
        return plan_join(planner, kind, left, plan_substitute(planner, right, &substitution),
                         bind(unnesting, plan->exprs, *values), plan->join.mark);
    }
    bool to_right = join_keeps_right(kind) || depends(unnesting, right),
         to_left = kind != JOIN_INNER || !to_right || depends(unnesting, left);
    ExprList right_values = {0};
    TRY(!to_right || (right = push(unnesting, right, &right_values)));
    *values = right_values;
    TRY(!to_left || (left = push(unnesting, left, values)));
    ExprList conjuncts =
        exprs_concat(arena, to_left && to_right ? all_same(arena, *values, right_values) : (ExprList){0},
                     bind(unnesting, plan->exprs, *values));
    const Plan *join = plan_join(planner, kind, left, right, conjuncts, plan->join.mark);
    if (!join_keeps_right(kind))
        return join;
    ExprList either = {0};
    FOR_EACH (value, *values)
        LIST_PUSH(arena, &either, expr_coalesce(arena, EXPRS(arena, value, right_values.items[value_at])));
    *values = either;
    return plan_extend(planner, join, values);
}

static const Plan *push_into_union(const Unnesting *unnesting, const Plan *plan, ExprList *values) {
    Arena *arena = unnesting->planner->arena;
    PlanList inputs = {0};
    ExprList columns = {0};
    Unnesting inner = *unnesting;
    FOR_EACH (input, plan->inputs) {
        inner.in_step |= plan->kind == PLAN_RECURSIVE;
        TRY(input = push(&inner, input, values));
        LIST_PUSH(arena, &inputs, input);
        FOR_EACH (column, exprs_concat(arena, union_columns(plan, input_at), *values))
            LIST_PUSH(arena, &columns, column);
    }
    *values = plan_columns_like(unnesting->planner, *values);
    Plan node = *plan;
    node.inputs = inputs;
    node.exprs = columns;
    node.outputs = exprs_concat(arena, plan->outputs, *values);
    return plan_make(unnesting->planner, node);
}

static const SortOrder *orders_after(Arena *arena, ExprList values, const SortOrder *orders, uint32_t count) {
    SortOrder *all = ARENA_ARRAY(arena, SortOrder, values.count + count);
    for (uint32_t i = 0; i < count; i++)
        all[values.count + i] = orders[i];
    return all;
}

static const Plan *sort_by_values_first(Planner *planner, const Plan *input, ExprList values, ExprList keys,
                                        const SortOrder *orders) {
    return plan_sort(planner, input, exprs_concat(planner->arena, values, keys),
                     orders_after(planner->arena, values, orders, keys.count));
}

static const Plan *push(const Unnesting *unnesting, const Plan *plan, ExprList *values) {
    Planner *planner = unnesting->planner;
    Arena *arena = planner->arena;
    if (!depends(unnesting, plan))
        return plan_join(planner, JOIN_INNER, plan, new_domain(unnesting, values), (ExprList){0}, NULL);
    if (plan->kind == PLAN_JOIN)
        return push_into_join(unnesting, plan, values);
    if (plan->kind == PLAN_UNION || plan->kind == PLAN_RECURSIVE)
        return push_into_union(unnesting, plan, values);
    if (plan->kind == PLAN_WORKING) {
        *values = plan_columns_like(planner, unnesting->outer.list);
        return plan_make(
            planner, (Plan){.kind = PLAN_WORKING, .outputs = exprs_concat(arena, plan->outputs, *values)});
    }
    const Plan *input = push(unnesting, plan_input(plan), values);
    TRY(input);
    ExprList exprs = bind(unnesting, plan->exprs, *values);
    switch (plan->kind) {
    case PLAN_FILTER: return plan_filter(planner, input, exprs);
    case PLAN_PROJECT:
        return plan_project(planner, input, exprs_concat(arena, exprs, *values),
                            exprs_concat(arena, plan->outputs, *values));
    case PLAN_SORT: return sort_by_values_first(planner, input, *values, exprs, plan->sort.orders);
    case PLAN_UNNEST: return plan_with_exprs(planner, plan_with_input(planner, plan, input), exprs);
    case PLAN_PATTERN:
    case PLAN_WINDOW: {
        Plan window = *plan_with_input(planner, plan, input);
        window.exprs = exprs_concat(arena, *values, exprs);
        window.window.orders = orders_after(arena, *values, plan->window.orders, window_keys(plan).count);
        window.window.partition_count += values->count;
        return plan_make(planner, window);
    }
    case PLAN_LIMIT: {
        Plan limit = *plan_with_input(
            planner, plan,
            input->kind == PLAN_SORT ? input
                                     : sort_by_values_first(planner, input, *values, (ExprList){0}, NULL));
        limit.exprs = exprs_concat(arena, *values, exprs);
        limit.limit.partition_count += values->count;
        return plan_make(planner, limit);
    }
    case PLAN_AGGREGATE: {
        ExprList inner = *values;
        const Plan *grouped = plan_aggregate(planner, input, exprs_concat(arena, aggregate_keys(plan), inner),
                                             after_keys(plan, exprs), after_keys(plan, plan->outputs));
        if (plan->key_count)
            return grouped;
        const Plan *domain = new_domain(unnesting, values);
        return join_groups(planner, domain, plan, grouped, all_same(arena, *values, inner));
    }
    default: UNREACHABLE(); // no other kind can depend on an outer row
    }
}

static const Plan *unnest_by_domain(Unnesting *unnesting, const Plan *join) {
    Planner *planner = unnesting->planner;
    const Plan *left = plan_input(join);
    // The left side is read twice. Until an outer query has been unnested it cannot be shared, and copies of
    // it would double the plan for each subquery.
    if (plan_free_columns(planner, left).list.count)
        return join;
    ExprList spellings = {0}; // 0.0 and -0.0 are the same key, but the subquery may tell them apart
    FOR_EACH (column, unnesting->outer.list) {
        if (type_is_float(column->type)) {
            TRY(column = expr_cast(planner->arena, column, &type_varchar, planner->err));
            LIST_PUSH(planner->arena, &spellings, column);
        }
    }
    left = plan_extend(planner, left, &spellings);
    exprs_collect_columns(&unnesting->outer, spellings);
    ExprList columns = plan_columns_like(planner, left->outputs);
    SharedPlan *shared = plan_share(planner, plan_project(planner, left, left->outputs, columns));
    Map sources = substitution_of(planner->arena, left->outputs, columns);
    const Plan *outer =
        plan_shared(planner, shared, exprs_substitute(planner->arena, unnesting->outer.list, &sources),
                    unnesting->outer.list);
    left = plan_shared(planner, shared, columns, left->outputs);
    unnesting->domain = plan_aggregate(planner, outer, unnesting->outer.list, (ExprList){0}, (ExprList){0});
    ExprList values;
    const Plan *right = push(unnesting, plan_right(join), &values);
    TRY(right && planner_check_size(planner, (SourcePos){0}, right->size, right->depth));
    ExprList conjuncts =
        exprs_concat(planner->arena, all_same(planner->arena, unnesting->outer.list, values), join->exprs);
    return plan_join(planner, join->join.kind, left, right, conjuncts, join->join.mark);
}

static const Plan *unnest(Planner *planner, const Plan *join);

// Computes the subquery's select list after the join, and so only for the rows that match.
static const Plan *hoist_project(Planner *planner, const Plan *join) {
    Arena *arena = planner->arena;
    const Plan *left = plan_input(join), *project = plan_right(join), *right = plan_input(project);
    Map sources = substitution_of(arena, project->outputs, project->exprs);
    ExprSet inner = expr_set_of(arena, right->outputs);
    ExprList exprs = left->outputs;
    const Expr *matched = NULL;
    FOR_EACH (expr, project->exprs) {
        if (join_keeps_left(join->join.kind) && !join->join.mark &&
            (expr->can_fail || !expr_is_null_when(expr, &inner))) {
            matched = matched ? matched : plan_column(planner, "matched", &type_boolean);
            expr = expr_if(arena, matched, expr, expr_null(arena, expr->type));
        }
        LIST_PUSH(arena, &exprs, expr);
    }
    if (matched) {
        right = plan_project(planner, right,
                             exprs_concat(arena, right->outputs, EXPRS(arena, expr_boolean(arena, true))),
                             exprs_concat(arena, right->outputs, EXPRS(arena, matched)));
        right = plan_filter(planner, right, EXPRS(arena, matched)); // so that it is not hoisted in turn
    }
    const Plan *unnested =
        unnest(planner, plan_join(planner, join->join.kind, left, right,
                                  exprs_substitute(arena, join->exprs, &sources), join->join.mark));
    return unnested && join_gives_right(join->join.kind)
               ? plan_project(planner, unnested, exprs, join->outputs)
               : unnested;
}

// As SQL's UNNEST is, before it is joined to the rows that hold its arrays.
static bool is_bare_unnest(const Plan *plan) {
    return plan->kind == PLAN_UNNEST && plan_is_one_empty_row(plan_input(plan));
}

static const Plan *unnest(Planner *planner, const Plan *join) {
    const Plan *left = plan_input(join), *right = plan_right(join);
    Unnesting unnesting = {planner, outer_columns(planner, join), NULL, false};
    if (unnesting.outer.list.count == 0)
        return join;
    if ((join->join.kind == JOIN_SINGLE || join->join.kind == JOIN_LEFT) && join->exprs.count == 0 &&
        plan_has_exactly_one_row(right))
        join = plan_join(planner, JOIN_INNER, left, right, join->exprs, NULL);
    if (right->kind == PLAN_PROJECT && !(exprs_any_volatile(right->exprs) && join->exprs.count))
        return hoist_project(planner, join);
    if (is_bare_unnest(right) &&
        (join->join.kind == JOIN_INNER || (join->join.kind == JOIN_LEFT && join->exprs.count == 0))) {
        Plan over_left = *plan_with_input(planner, right, left);
        over_left.unnest.is_outer |= join->join.kind == JOIN_LEFT;
        return plan_filter(planner, plan_make(planner, over_left), join->exprs);
    }
    ExprList lifted = {0};
    if (right->kind == PLAN_AGGREGATE && right->key_count == 0 && join->join.kind == JOIN_INNER) {
        const Plan *grouped = lift_from_aggregate(&unnesting, right, &lifted);
        if (grouped && grouped->key_count) {
            const Plan *joined = join_groups(planner, left, right, grouped, lifted);
            return joined ? plan_filter(planner, joined, join->exprs) : NULL;
        }
    } else if ((right = lift(&unnesting, right, &lifted))) {
        return plan_join(planner, join->join.kind, left, right,
                         exprs_concat(planner->arena, lifted, join->exprs), join->join.mark);
    }
    return unnest_by_domain(&unnesting, join);
}

static const Plan *revisit(Planner *planner, const Plan *plan, const Plan *left);

static const Plan *unnest_node(Planner *planner, const Plan *plan) {
    const Plan *unnested = plan->kind == PLAN_JOIN ? unnest(planner, plan) : plan;
    TRY(unnested && planner_check_size(planner, (SourcePos){0}, unnested->size, unnested->depth));
    return unnested == plan ? plan : revisit(planner, unnested, plan_input(plan));
}

// For the joins that waited for one that is now unnested. There are none in what was its left side.
static const Plan *revisit(Planner *planner, const Plan *plan, const Plan *left) {
    if (plan == left)
        return plan;
    PlanList inputs = {0};
    FOR_EACH (input, plan->inputs) {
        TRY(input = revisit(planner, input, left));
        LIST_PUSH(planner->arena, &inputs, input);
    }
    return unnest_node(planner, plan_with_inputs(planner, plan, inputs));
}

static const Plan *rewrite(void *planner, const Plan *plan) {
    TRY(plan = plan_rewrite_inputs(planner, plan, rewrite, planner));
    return unnest_node(planner, plan);
}

const Plan *decorrelate(Planner *planner, const Plan *plan) { return rewrite(planner, plan); }

// optimize/delegate.c: offers filters, joins, aggregations and limits to the sources that compute, from the
// scans up. What one takes becomes a scan of a new table. It runs before joins are ordered, so that a
// source's own joins count as one relation, and again afterwards, for those that have become neighbours.
#include "optimize/estimate.h"
#include "optimize/passes.h"

#include <math.h>

static const double most_join_growth = 1.25;
enum { MOST_AVERAGED_DIGITS = 28 }; // the sum of ten billion of them fits a decimal

typedef struct Delegator {
    Planner *planner;
    Estimator estimator;
    bool takes_limits;
} Delegator;

// A plan that only projects a delegate's scan.
typedef struct View {
    const Plan *scan;
    Map computed; // the plan's outputs, over the scan's columns
} View;

static bool view_of(Arena *arena, const Plan *plan, View *out) {
    if (plan->kind == PLAN_SCAN) {
        *out = (View){plan, {.arena = arena}};
        return plan->scan.table->delegate;
    }
    TRY(plan->kind == PLAN_PROJECT && !exprs_any_volatile(plan->exprs) &&
        view_of(arena, plan_input(plan), out));
    out->computed =
        substitution_of(arena, plan->outputs, exprs_substitute(arena, plan->exprs, &out->computed));
    return true;
}

// The same, with nothing left for the engine to filter.
static bool whole_view_of(Arena *arena, const Plan *plan, View *out) {
    return view_of(arena, plan, out) && !out->scan->exprs.count;
}

static const Delegate *delegate_of(View view) { return view.scan->scan.table->delegate; }

static const Plan *with_scan(Planner *planner, const Plan *plan, const Plan *scan) {
    return plan->kind == PLAN_SCAN
               ? scan
               : plan_with_input(planner, plan, with_scan(planner, plan_input(plan), scan));
}

static const Plan *scan_in_place_of(Delegator *self, const Plan *replaced, Table *table, ExprList columns,
                                    ExprList outputs, ExprList conjuncts) {
    uint32_t *positions = ARENA_ARRAY(self->planner->arena, uint32_t, columns.count);
    for (uint32_t i = 0; i < columns.count; i++)
        positions[i] = i;
    return plan_make(self->planner,
                     (Plan){.kind = PLAN_SCAN,
                            .exprs = conjuncts,
                            .outputs = outputs,
                            .scan = {.table = table,
                                     .columns = columns,
                                     .positions = positions,
                                     .replaced = replaced,
                                     .replaced_rows = estimate_rows(&self->estimator, replaced)}});
}

// `plan` is a scan, or a filter.
static const Plan *offer_filter(Delegator *self, const Plan *plan) {
    Planner *planner = self->planner;
    Arena *arena = planner->arena;
    const Plan *input = plan->kind == PLAN_SCAN ? plan : plan_input(plan);
    ExprList offered = {0}, taken = {0}, left = {0};
    View view;
    TRY(plan->exprs.count && view_of(arena, input, &view));
    FOR_EACH (conjunct, exprs_substitute(arena, plan->exprs, &view.computed))
        LIST_PUSH(arena, &offered, conjunct->kind == EXPR_HINT ? conjunct->args.items[0] : conjunct);
    bool *is_taken = ARENA_ARRAY(arena, bool, offered.count);
    Table *table = delegate_of(view)->apply_filter(plan_scanned(view.scan), offered, is_taken, arena);
    TRY(table);
    FOR_EACH (conjunct, plan->exprs)
        LIST_PUSH(arena, is_taken[conjunct_at] ? &taken : &left,
                  is_taken[conjunct_at] ? offered.items[conjunct_at] : conjunct);
    const Plan *scan =
        scan_in_place_of(self, plan_with_exprs(planner, view.scan, taken), table, view.scan->scan.columns,
                         view.scan->outputs, input == plan ? left : view.scan->exprs);
    return input == plan ? scan : plan_filter(planner, with_scan(planner, input, scan), left);
}

// The node stays, to order the rows and to skip its offset.
static const Plan *offer_top(Delegator *self, const Plan *plan) {
    Planner *planner = self->planner;
    Arena *arena = planner->arena;
    bool is_sorted = plan->kind == PLAN_TOP_N;
    View view;
    TRY(self->takes_limits && whole_view_of(arena, plan_input(plan), &view) &&
        (is_sorted || (!plan->exprs.count && plan->limit.count < NO_LIMIT - plan->limit.offset)));
    int64_t count = is_sorted ? plan->sort.count : plan->limit.offset + plan->limit.count;
    Table *table = delegate_of(view)->apply_top(plan_scanned(view.scan),
                                                exprs_substitute(arena, plan->exprs, &view.computed),
                                                is_sorted ? plan->sort.orders : NULL, count, arena);
    TRY(table);
    const Plan *scan = scan_in_place_of(self, plan_limit(planner, view.scan, 0, count), table,
                                        view.scan->scan.columns, view.scan->outputs, (ExprList){0});
    return plan_with_input(planner, plan, with_scan(planner, plan_input(plan), scan));
}

typedef struct Results {
    ExprList aggregates, columns;
} Results;

// A column for another function of what `like` aggregates.
static const Expr *add_result(Planner *planner, Results *results, const Expr *like, const char *name,
                              const Expr *argument) {
    Arena *arena = planner->arena;
    const Expr *plain = argument ? expr_aggregate(arena, name, EXPRS(arena, argument), planner->err) : NULL;
    TRY(plain);
    Expr aggregate = *plain;
    aggregate.aggregate.filtered = like->aggregate.filtered;
    aggregate.args = exprs_concat(arena, plain->args, exprs_slice(like->args, 1, like->args.count - 1));
    LIST_PUSH(arena, &results->aggregates, expr_make(arena, aggregate));
    LIST_PUSH(arena, &results->columns, plan_column(planner, name, aggregate.type));
    return results->columns.items[results->columns.count - 1];
}

// Every database rounds an average in its own way, so the source sums and counts, and the engine divides.
static const Expr *split_average(Planner *planner, Results *results, const Expr *average) {
    Arena *arena = planner->arena;
    const Expr *value = average->args.items[0];
    const Type *whole = type_decimal(arena, 19, 0);
    bool is_decimal = value->type->kind == TYPE_DECIMAL;
    TRY(!average->aggregate.distinct && type_is_exact(value->type) &&
        value->type->precision <= MOST_AVERAGED_DIGITS);
    const Expr *sum = add_result(planner, results, average, "sum",
                                 is_decimal ? value : expr_cast(arena, value, whole, planner->err)),
               *count = add_result(planner, results, average, "count", value);
    TRY(sum && count && (is_decimal || (sum = expr_cast(arena, sum, &type_double, planner->err))) &&
        (count = expr_cast(arena, count, is_decimal ? whole : &type_double, planner->err)));
    const Function *divide =
        function_resolve(arena, "$divide", (const Type *[]){sum->type, count->type}, 2, planner->err);
    return divide ? expr_cast(arena, expr_call(arena, divide, EXPRS(arena, sum, count)), average->type,
                              planner->err)
                  : NULL;
}

static const Plan *offer_aggregation(Delegator *self, const Plan *plan) {
    Planner *planner = self->planner;
    Arena *arena = planner->arena;
    ExprList keys = aggregate_keys(plan), values = keys;
    Results results = {0};
    View view;
    TRY(plan->step == AGGREGATE_WHOLE && whole_view_of(arena, plan_input(plan), &view));
    FOR_EACH (aggregate, after_keys(plan, plan->exprs)) {
        const Expr *value = after_keys(plan, plan->outputs).items[aggregate_at];
        if (strcmp(aggregate->aggregate.function->name, "avg") == 0) {
            TRY(value = split_average(planner, &results, aggregate));
        } else {
            LIST_PUSH(arena, &results.aggregates, aggregate);
            LIST_PUSH(arena, &results.columns, value);
        }
        LIST_PUSH(arena, &values, value);
    }
    Table *table = delegate_of(view)->apply_aggregation(
        plan_scanned(view.scan), exprs_substitute(arena, keys, &view.computed),
        exprs_substitute(arena, results.aggregates, &view.computed), arena);
    TRY(table);
    const Plan *replaced =
        plan_aggregate(planner, plan_input(plan), keys, results.aggregates, results.columns);
    return plan_project(
        planner, scan_in_place_of(self, replaced, table, replaced->outputs, replaced->outputs, (ExprList){0}),
        values, plan->outputs);
}

// Appends the plan's outputs over the scan's columns. They are computed after the join, where they may be
// padded.
static bool add_plain_outputs(Arena *arena, const Plan *plan, View view, ExprList *outputs,
                              ExprList *values) {
    FOR_EACH (output, plan->outputs) {
        const Expr *value = expr_substitute(arena, output, &view.computed);
        TRY(value->kind == EXPR_COLUMN);
        LIST_PUSH(arena, outputs, output);
        LIST_PUSH(arena, values, value);
    }
    return true;
}

static bool is_counted(const Plan *plan) {
    if (plan->kind == PLAN_SCAN)
        return plan->scan.replaced ? is_counted(plan->scan.replaced) : !isinf(plan_table_rows(plan));
    FOR_EACH (input, plan->inputs)
        TRY(is_counted(input));
    return true;
}

static const Plan *offer_join(Delegator *self, const Plan *plan) {
    static const struct {
        bool exists, is_mirrored;
        DelegatedJoin kind;
    } kinds[] = {
        [JOIN_INNER] = {true, false, DELEGATED_INNER},   [JOIN_LEFT] = {true, false, DELEGATED_LEFT},
        [JOIN_RIGHT] = {true, true, DELEGATED_LEFT},     [JOIN_SEMI] = {true, false, DELEGATED_SEMI},
        [JOIN_ANTI] = {true, false, DELEGATED_ANTI},     [JOIN_RIGHT_SEMI] = {true, true, DELEGATED_SEMI},
        [JOIN_RIGHT_ANTI] = {true, true, DELEGATED_ANTI}};
    Planner *planner = self->planner;
    Arena *arena = planner->arena;
    __auto_type join = kinds[plan->join.kind];
    const Plan *first = plan->inputs.items[join.is_mirrored], *second = plan->inputs.items[!join.is_mirrored];
    bool gives_both = join.kind <= DELEGATED_LEFT, has_key = false;
    ExprList outputs = {0}, values = {0};
    View left, right;
    TRY(join.exists && whole_view_of(arena, first, &left) && whole_view_of(arena, second, &right) &&
        delegate_of(left) == delegate_of(right) && add_plain_outputs(arena, first, left, &outputs, &values) &&
        (!gives_both || add_plain_outputs(arena, second, right, &outputs, &values)));
    // Without an equality that it can hash, a database compares every pair of rows.
    JoinKeys keys = plan_join_keys(arena, plan);
    for (uint32_t i = 0; i < keys.left.count; i++)
        has_key |= !keys.nulls_match[i];
    TRY(has_key);
    Estimator *estimator = &self->estimator;
    bool multiplies = is_counted(plan) &&
                      estimate_rows(estimator, plan) > most_join_growth * (estimate_rows(estimator, first) +
                                                                           estimate_rows(estimator, second));
    Table *table = delegate_of(left)->apply_join(
        join.kind, plan_scanned(left.scan), plan_scanned(right.scan),
        exprs_substitute(arena, exprs_substitute(arena, plan->exprs, &left.computed), &right.computed),
        multiplies, arena);
    TRY(table);
    ExprList columns =
        exprs_concat(arena, left.scan->scan.columns, gives_both ? right.scan->scan.columns : (ExprList){0});
    return plan_project(planner, scan_in_place_of(self, plan, table, columns, columns, (ExprList){0}), values,
                        outputs);
}

static const Plan *offer(Delegator *self, const Plan *plan) {
    switch (plan->kind) {
    case PLAN_SCAN:
    case PLAN_FILTER: return offer_filter(self, plan);
    case PLAN_TOP_N:
    case PLAN_LIMIT: return offer_top(self, plan);
    case PLAN_AGGREGATE: return offer_aggregation(self, plan);
    case PLAN_JOIN: return offer_join(self, plan);
    default: return NULL;
    }
}

static const Plan *rewrite(void *context, const Plan *plan) {
    Delegator *self = context;
    plan = plan_rewrite_inputs(self->planner, plan, rewrite, self);
    const Plan *delegated = offer(self, plan);
    return delegated ? delegated : plan;
}

static bool has_delegate(const Plan *plan) {
    FOR_EACH (input, plan->inputs)
        if (has_delegate(input))
            return true;
    return plan->kind == PLAN_SCAN && plan->scan.table->delegate;
}

static const Plan *delegate(Planner *planner, const Plan *plan, bool takes_limits) {
    if (planner->session->settings.no_pushdown || !has_delegate(plan))
        return plan;
    return rewrite(&(Delegator){planner, estimator_new(planner), takes_limits}, plan);
}

const Plan *delegate_early(Planner *planner, const Plan *plan) { return delegate(planner, plan, false); }
const Plan *delegate_late(Planner *planner, const Plan *plan) { return delegate(planner, plan, true); }

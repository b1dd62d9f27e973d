// optimize/rules/expand_distinct_aggregates.c: f(DISTINCT x) GROUP BY k => f(x) over GROUP BY k, x.
// Each list of distinct arguments gets a branch of its own, and so do the plain aggregates. Every branch has
// a row for every group, so their union, grouped once more, has all the results.
#include "optimize/estimate.h"
#include "optimize/rule.h"

typedef struct Branch {
    const Expr *first; // of its aggregates
    ExprList aggregates, results;
} Branch;
typedef LIST(Branch) Branches;

static bool share_branch(const Expr *a, const Expr *b) {
    bool same = a->aggregate.distinct == b->aggregate.distinct &&
                (!a->aggregate.distinct || a->args.count == b->args.count);
    FOR_EACH (arg, a->aggregate.distinct ? a->args : (ExprList){0})
        same = same && expr_equal(arg, b->args.items[arg_at]);
    return same;
}

static Branches branches_of(Arena *arena, const Plan *node) {
    Branches branches = {0};
    FOR_EACH (aggregate, after_keys(node, node->exprs)) {
        uint32_t at = 0;
        while (at < branches.count && !share_branch(branches.items[at].first, aggregate))
            at++;
        if (at == branches.count)
            LIST_PUSH(arena, &branches, (Branch){.first = aggregate});
        LIST_PUSH(arena, &branches.items[at].aggregates, aggregate);
        LIST_PUSH(arena, &branches.items[at].results, node->outputs.items[node->key_count + aggregate_at]);
    }
    return branches;
}

static const Plan *plan_branch(Planner *planner, const Plan *input, ExprList keys, ExprList aggregates,
                               ExprList results) {
    Arena *arena = planner->arena;
    if (!aggregates.items[0]->aggregate.distinct)
        return plan_aggregate(planner, input, keys, aggregates, results);
    ExprList args = aggregates.items[0]->args, plain = {0};
    input = plan_extend(planner, input, &args);
    FOR_EACH (aggregate, aggregates) {
        Expr copy = *aggregate;
        copy.args = args;
        copy.aggregate.distinct = false;
        LIST_PUSH(arena, &plain, expr_make(arena, copy));
    }
    input = plan_aggregate(planner, input, expr_set_of(arena, exprs_concat(arena, keys, args)).list,
                           (ExprList){0}, (ExprList){0});
    return plan_aggregate(planner, input, keys, plain, results);
}

// The rows of `input` once more, through `shared` unless that is NULL.
static const Plan *read_again(Planner *planner, const Plan *input, SharedPlan *shared, Map *renamed) {
    if (!shared)
        return plan_copy(planner, input, renamed);
    ExprList columns = plan_columns_like(planner, input->outputs);
    *renamed = substitution_of(planner->arena, input->outputs, columns);
    return plan_shared(planner, shared, input->outputs, columns);
}

static const Plan *unite_branches(Planner *planner, const Plan *node, Branches branches) {
    Arena *arena = planner->arena;
    SharedPlan *shared =
        estimate_cheap_to_repeat(planner, plan_input(node)) ? NULL : plan_share(planner, plan_input(node));
    PlanList inputs = {0};
    ExprList cells = {0}, columns = plan_columns_like(planner, node->outputs), picks = {0};
    FOR_EACH (branch, branches) {
        Map renamed = {.arena = arena};
        const Plan *input = read_again(planner, plan_input(node), shared, &renamed);
        ExprList row = exprs_substitute(arena, aggregate_keys(node), &renamed),
                 results = plan_columns_like(planner, branch.results);
        input =
            plan_branch(planner, input, row, exprs_substitute(arena, branch.aggregates, &renamed), results);
        row.capacity = 0;
        FOR_EACH (output, after_keys(node, node->outputs)) {
            int32_t at = exprs_find(branch.results, output);
            LIST_PUSH(arena, &row, at < 0 ? expr_null(arena, output->type) : results.items[at]);
        }
        LIST_PUSH(arena, &inputs, plan_extend(planner, input, &row));
        FOR_EACH (cell, row)
            LIST_PUSH(arena, &cells, cell);
    }
    FOR_EACH (column, after_keys(node, columns)) {
        LIST_PUSH(arena, &picks, expr_aggregate(arena, "any_value", EXPRS(arena, column), planner->err));
        TRY(picks.items[column_at]);
    }
    const Plan *all =
        plan_aggregate(planner, plan_union(planner, inputs, cells, columns),
                       exprs_slice(columns, 0, node->key_count), picks, plan_columns_like(planner, picks));
    return plan_project(planner, all, all->outputs, node->outputs);
}

static const Plan *rewrite(Planner *planner, const Plan *node) {
    enum { MOST_COUNTED = 2000 };
    uint32_t distinct_count = 0;
    FOR_EACH (aggregate, after_keys(node, node->exprs))
        distinct_count += aggregate->aggregate.distinct;
    if (distinct_count == 0)
        return node;
    TRY(planner_check_size(planner, (SourcePos){0}, 4 * MIN(distinct_count, MOST_COUNTED) * distinct_count,
                           0)); // n branches of n columns
    Branches branches = branches_of(planner->arena, node);
    return branches.count > 1 ? unite_branches(planner, node, branches)
                              : plan_branch(planner, plan_input(node), aggregate_keys(node),
                                            branches.items->aggregates, branches.items->results);
}

const Rule rule_expand_distinct_aggregates = {"expand_distinct_aggregates", KIND(PLAN_AGGREGATE), rewrite,
                                              true};

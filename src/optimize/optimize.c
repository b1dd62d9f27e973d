// optimize/optimize.c: the order of the passes.
#include "optimize/optimize.h"

#include "optimize/passes.h"

typedef struct Pass {
    const char *name;
    const Plan *(*run)(Planner *planner, const Plan *plan);
    bool optional, handles_shared;
} Pass;

static const Pass passes[] = {
    {"inline_shared", inline_shared, true, true},
    {"decorrelate", decorrelate, false, false},
    {"prune_columns", prune_columns, true, true},
    {"rules", apply_rules, false, false},
    {"push_predicates", push_predicates, true, true},
    {"prune_columns", prune_columns, true, true},
    {"rules", apply_rules, false, false},
    {"share_repeats", share_repeats, true, false},
    {"window_as_join", window_as_join, true, false},
    {"transfer_ranges", transfer_ranges, true, false},
    {"delegate", delegate_early, true, false},
    {"order_joins", order_joins, true, false},
    {"delegate", delegate_late, true, false},
    {"fetch_late", fetch_late, true, false},
    {"prune_columns", prune_columns, true, true},
    {"rules", apply_rules, false, false},
    {"split_row_keys", split_row_keys, true, false},
    {"prune_fields", prune_fields, true, false},
    {"aggregate_early", aggregate_early, true, false},
    {"place_join_filters", place_join_filters, true, false},
};

bool optimizer_exists(const char *name) {
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (passes[i].optional && strcmp(passes[i].name, name) == 0)
            return true;
    return rule_exists(name);
}

bool optimizer_is_disabled(const Planner *planner, const char *name) {
    const char *list = planner->session->settings.disabled_optimizers;
    while (list && *(list += strspn(list, ", "))) {
        Text word = {list, strcspn(list, ", ")};
        if (text_equal(word, text_of(name)))
            return true;
        list += word.size;
    }
    return false;
}

static const Plan *run_pass(Planner *planner, const Pass *pass, const Plan *plan) {
    if (!pass->handles_shared) {
        FOR_EACH (shared, plan_shared_plans(planner->arena, plan))
            TRY(shared->plan = pass->run(planner, shared->plan));
    }
    TRY(plan = pass->run(planner, plan));
    return planner_check_size(planner, (SourcePos){0}, plan->size, 0) ? plan : NULL;
}

const Plan *optimize(Planner *planner, const Plan *plan) {
    ExprList outputs = plan->outputs;
    for (const Pass *pass = passes; pass < passes + COUNT_OF(passes); pass++) {
        if (pass->optional && optimizer_is_disabled(planner, pass->name))
            continue;
        TRY(plan = run_pass(planner, pass, plan));
        plan = plan_keep(planner, plan, outputs);
#ifndef NDEBUG
        TRY(pass == passes || plan_validate(planner, plan, pass->name)); // the first leaves correlation
#endif
    }
    return plan_validate(planner, plan, "optimisation") ? plan : NULL;
}

const Plan *optimize_for_delegate(Planner *planner, const Plan *plan) {
    Session session = *planner->session;
    session.settings = (Settings){0};
    const Session *own = planner->session;
    planner->session = &session;
    plan = optimize(planner, plan);
    planner->session = own;
    return plan;
}

const Plan *optimize_again(Planner *planner, const Plan *plan, const Plan *join) {
    const Pass *filters = &passes[COUNT_OF(passes) - 1];
    ExprList outputs = plan->outputs;
    FOR_EACH (shared, plan_shared_plans(planner->arena, plan))
        shared->plan = flip_join(planner, shared->plan, join);
    plan = flip_join(planner, plan, join);
    TRY(optimizer_is_disabled(planner, filters->name) || (plan = run_pass(planner, filters, plan)));
    return plan_keep(planner, plan, outputs);
}

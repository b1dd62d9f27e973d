// optimize/inline_shared.c: decides which WITH queries are computed once.
// One that is read once is put in its place. So is a small one that only scans and filters, where each copy
// can take its reader's filters and columns, and keeping the rows would cost more than reading them again.
#include "optimize/passes.h"

enum { MOST_COPIED_SIZE = 400 };

typedef struct Inliner {
    Planner *planner;
    Map readers; // by the shared plan's id
} Inliner;

static void count_readers(Inliner *inliner, const Plan *plan) {
    FOR_EACH (input, plan->inputs)
        count_readers(inliner, input);
    if (plan->kind != PLAN_SHARED)
        return;
    uint32_t *count = map_get(&inliner->readers, plan->shared->id);
    if (!count)
        map_put(&inliner->readers, plan->shared->id, count = ARENA_NEW(inliner->planner->arena, uint32_t));
    ++*count;
}

static bool is_cheap_to_repeat(const Plan *plan) {
    bool cheap = plan->size <= MOST_COPIED_SIZE && !exprs_any_volatile(plan->exprs) &&
                 (plan->kind == PLAN_SCAN || plan->kind == PLAN_VALUES || plan->kind == PLAN_SHARED ||
                  plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_UNION ||
                  plan->kind == PLAN_JOIN || plan->kind == PLAN_UNNEST);
    FOR_EACH (input, plan->inputs)
        cheap = cheap && is_cheap_to_repeat(input);
    return cheap;
}

static const Plan *rewrite(void *context, const Plan *plan) {
    Inliner *inliner = context;
    Planner *planner = inliner->planner;
    if (plan->kind != PLAN_SHARED)
        return plan_rewrite_inputs(planner, plan, rewrite, context);
    const Plan *body = plan->shared->plan;
    if (*(uint32_t *)map_get(&inliner->readers, plan->shared->id) == 1)
        return plan_project(planner, body, plan->exprs, plan->outputs);
    if (!is_cheap_to_repeat(body))
        return plan;
    Map renamed = {.arena = planner->arena};
    body = plan_copy(planner, body, &renamed);
    return plan_project(planner, body, exprs_substitute(planner->arena, plan->exprs, &renamed),
                        plan->outputs);
}

const Plan *inline_shared(Planner *planner, const Plan *plan) {
    Inliner inliner = {planner, {.arena = planner->arena}};
    SharedPlans all = plan_shared_plans(planner->arena, plan);
    count_readers(&inliner, plan);
    FOR_EACH (shared, all)
        count_readers(&inliner, shared->plan);
    FOR_EACH (shared, all)
        shared->plan = rewrite(&inliner, shared->plan);
    return all.count ? rewrite(&inliner, plan) : plan;
}

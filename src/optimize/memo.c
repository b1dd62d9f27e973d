// optimize/memo.c: runs the rules to a fixed point over a memo.
// A group is a set of equivalent nodes, and stands for the one to which no rule applies. A rule's result
// mostly reuses nodes whose groups are known, so only its new nodes are explored.
#include "optimize/passes.h"
#include "optimize/rule.h"

static const Rule *const rules[] = {
#define X(name) &rule_##name,
    RULES(X)
#undef X
};

typedef struct Memo {
    Planner *planner;
    Map groups; // from each node seen to the node that stands for its group
    bool enabled[COUNT_OF(rules)];
} Memo;

bool rule_exists(const char *name) {
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (!rules[i]->required && strcmp(rules[i]->name, name) == 0)
            return true;
    return false;
}

static const Plan *explore(void *context, const Plan *node) {
    Memo *memo = context;
    const Plan *best = map_get(&memo->groups, (uintptr_t)node);
    if (best)
        return best;
    TRY(best = plan_rewrite_inputs(memo->planner, node, explore, memo));
    TRY(planner_check_size(memo->planner, (SourcePos){0}, best->size, 0));
    const Plan *rewritten = best;
    for (size_t i = 0; i < COUNT_OF(rules) && rewritten == best; i++)
        if (memo->enabled[i] && (rules[i]->kinds & KIND(best->kind)))
            TRY(rewritten = rules[i]->rewrite(memo->planner, best));
    if (rewritten != best)
        TRY(best = explore(memo, rewritten));
    else if (best != node)
        map_put(&memo->groups, (uintptr_t)best, best);
    map_put(&memo->groups, (uintptr_t)node, best);
    return best;
}

const Plan *apply_rules(Planner *planner, const Plan *plan) {
    Memo memo = {.planner = planner, .groups.arena = planner->arena};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        memo.enabled[i] = rules[i]->required || !optimizer_is_disabled(planner, rules[i]->name);
    return explore(&memo, plan);
}

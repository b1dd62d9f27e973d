// optimize/rules/flatten_unions.c: Union(Union(a, b), c) => Union(a, b, c), without the empty inputs.
#include "optimize/rule.h"

// The union beneath projections that only rename, if there is one; `columns` then names its outputs.
static const Plan *nested_union(Arena *arena, const Plan *input, ExprList *columns) {
    ExprList renamed = *columns;
    for (; input->kind == PLAN_PROJECT; input = plan_input(input)) {
        Map sources = substitution_of(arena, input->outputs, input->exprs);
        renamed = exprs_substitute(arena, renamed, &sources);
        FOR_EACH (column, renamed)
            if (column->kind != EXPR_COLUMN)
                return NULL;
    }
    if (input->kind != PLAN_UNION)
        return NULL;
    *columns = renamed;
    return input;
}

static const Plan *rewrite(Planner *planner, const Plan *node) {
    Arena *arena = planner->arena;
    PlanList inputs = {0};
    ExprList cells = {0};
    bool changed = false;
    FOR_EACH (input, node->inputs) {
        ExprList columns = union_columns(node, input_at);
        const Plan *nested = nested_union(arena, input, &columns);
        changed |= nested || plan_is_empty(input);
        for (uint32_t i = 0; i < (nested ? nested->inputs.count : !plan_is_empty(input)); i++) {
            Map sources =
                nested ? substitution_of(arena, nested->outputs, union_columns(nested, i)) : (Map){0};
            LIST_PUSH(arena, &inputs, nested ? nested->inputs.items[i] : input);
            FOR_EACH (column, columns)
                LIST_PUSH(arena, &cells, expr_substitute(arena, column, &sources));
        }
    }
    if (inputs.count <= 1)
        return inputs.count ? plan_project(planner, inputs.items[0], cells, node->outputs)
                            : plan_empty(planner, node->outputs);
    return changed ? plan_union(planner, inputs, cells, node->outputs) : node;
}

const Rule rule_flatten_unions = {"flatten_unions", KIND(PLAN_UNION), rewrite, false};

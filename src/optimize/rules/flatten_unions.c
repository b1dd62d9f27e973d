// optimize/rules/flatten_unions.c: Union(Union(a, b), c) => Union(a, b, c), without the empty inputs.
#include "optimize/rule.h"

// The union that the input is, or projects, if there is one; `exprs` is then in terms of its outputs.
static const Plan *nested_union(Arena *arena, const Plan *input, ExprList *exprs) {
    if (input->kind == PLAN_PROJECT && plan_input(input)->kind == PLAN_UNION &&
        !exprs_any_volatile(input->exprs)) {
        Map sources = substitution_of(arena, input->outputs, input->exprs);
        *exprs = exprs_substitute(arena, *exprs, &sources);
        input = plan_input(input);
    }
    return input->kind == PLAN_UNION ? input : NULL;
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
            ExprList row = nested ? exprs_substitute(arena, columns, &sources) : columns;
            LIST_PUSH(arena, &inputs, nested ? plan_extend(planner, nested->inputs.items[i], &row) : input);
            FOR_EACH (column, row)
                LIST_PUSH(arena, &cells, column);
        }
    }
    if (inputs.count <= 1)
        return inputs.count ? plan_project(planner, inputs.items[0], cells, node->outputs)
                            : plan_empty(planner, node->outputs);
    return changed ? plan_union(planner, inputs, cells, node->outputs) : node;
}

const Rule rule_flatten_unions = {"flatten_unions", KIND(PLAN_UNION), rewrite, false};

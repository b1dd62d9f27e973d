// optimize/split_row_keys.c: GROUP BY r, a row of a table => GROUP BY r IS NULL and r's fields. Those keep
// their dictionaries and bounds, and a row is packed only for each group.
#include "optimize/passes.h"

enum { MOST_FIELDS = 8 };

static const Expr *call_of(Planner *planner, const char *name, ExprList args) {
    Arena *arena = planner->arena;
    const Function *function =
        function_resolve(arena, name, exprs_types(arena, args).items, args.count, planner->err);
    return function ? expr_call(arena, function, args) : NULL;
}

// Any other operator has packed the rows already.
static bool only_scans(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER)
        plan = plan_input(plan);
    return plan->kind == PLAN_SCAN;
}

static bool is_worth_splitting(const Plan *input, const Expr *key) {
    const Type *type = key->type;
    return type->kind == TYPE_ROW && type->fields.count <= MOST_FIELDS && !type_has_key_form(type) &&
           only_scans(input) && plan_source_scan(input, &key);
}

// Appends the parts of `row` to `keys`, as columns of `*input`, and gives the row in terms of them.
static const Expr *split_key(Planner *planner, const Plan **input, const Expr *row, ExprSet *keys) {
    Arena *arena = planner->arena;
    ExprList parts = EXPRS(arena, expr_is_null(arena, row));
    for (uint32_t i = 0; i < row->type->fields.count; i++) {
        const Expr *field = call_of(planner, string_format(arena, "$field:%u", i), EXPRS(arena, row));
        TRY(field);
        LIST_PUSH(arena, &parts, field);
    }
    *input = plan_extend(planner, *input, &parts);
    FOR_EACH (part, parts)
        expr_set_add(keys, part);
    const Expr *whole = call_of(planner, "$row", exprs_slice(parts, 1, parts.count - 1));
    TRY(whole && (whole = expr_cast(arena, whole, row->type, planner->err)));
    return expr_if(arena, parts.items[0], expr_null(arena, row->type), whole);
}

static const Plan *rewrite(void *context, const Plan *node) {
    Planner *planner = context;
    TRY(node = plan_rewrite_inputs(planner, node, rewrite, planner));
    if (node->kind != PLAN_AGGREGATE || node->step != AGGREGATE_WHOLE)
        return node;
    Arena *arena = planner->arena;
    const Plan *input = plan_input(node);
    ExprSet keys = expr_set_new(arena);
    ExprList values = exprs_copy(arena, node->outputs.items, node->outputs.count);
    FOR_EACH (key, aggregate_keys(node)) {
        if (is_worth_splitting(input, key))
            TRY(values.items[key_at] = split_key(planner, &input, key, &keys));
        else
            expr_set_add(&keys, key);
    }
    if (input == plan_input(node))
        return node;
    const Plan *groups = plan_aggregate(planner, input, keys.list, after_keys(node, node->exprs),
                                        after_keys(node, node->outputs));
    return plan_project(planner, groups, values, node->outputs);
}

const Plan *split_row_keys(Planner *planner, const Plan *plan) { return rewrite(planner, plan); }

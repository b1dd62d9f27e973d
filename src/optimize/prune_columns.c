// optimize/prune_columns.c: drops the columns that nothing reads.
// Ids are unique and parents are visited first, so one growing set tells what is read above each node.
#include "optimize/passes.h"
#include "plan/pattern.h"

typedef struct Pruning {
    Planner *planner;
    ExprSet needed;
} Pruning;

static ExprList needed_of(Pruning *pruning, ExprList columns) {
    ExprList kept = {0};
    FOR_EACH (column, columns)
        if (expr_set_has(&pruning->needed, column))
            LIST_PUSH(pruning->planner->arena, &kept, column);
    return kept;
}

// For a node whose `exprs` hold one or more rows, each with an expression for every output.
static void drop_outputs(Pruning *pruning, Plan *node) {
    uint32_t fixed = node->kind == PLAN_AGGREGATE ? node->key_count : 0;
    bool *keep = ARENA_ARRAY(pruning->planner->arena, bool, node->outputs.count);
    ExprList exprs = {0}, outputs = {0};
    FOR_EACH (output, node->outputs)
        if ((keep[output_at] = output_at < fixed || expr_set_has(&pruning->needed, output)))
            LIST_PUSH(pruning->planner->arena, &outputs, output);
    FOR_EACH (expr, node->exprs)
        if (keep[expr_at % node->outputs.count])
            LIST_PUSH(pruning->planner->arena, &exprs, expr);
    node->exprs = exprs;
    node->outputs = outputs;
}

static void drop_scan_columns(Pruning *pruning, Plan *scan) {
    uint32_t *positions = ARENA_ARRAY(pruning->planner->arena, uint32_t, scan->scan.columns.count), count = 0;
    FOR_EACH (column, scan->scan.columns)
        if (expr_set_has(&pruning->needed, column))
            positions[count++] = scan->scan.positions[column_at];
    scan->scan.columns = needed_of(pruning, scan->scan.columns);
    scan->scan.positions = positions;
}

static void drop_window_calls(Pruning *pruning, Plan *node) {
    ExprList exprs = window_keys(node);
    FOR_EACH (call, window_calls(node))
        if (expr_set_has(&pruning->needed, node->added.items[call_at]))
            LIST_PUSH(pruning->planner->arena, &exprs, call);
    node->exprs = exprs;
    node->added = needed_of(pruning, node->added);
}

static const Plan *prune(Pruning *pruning, const Plan *plan) {
    Planner *planner = pruning->planner;
    if ((plan->kind == PLAN_JOIN && plan->join.mark && !expr_set_has(&pruning->needed, plan->join.mark)) ||
        (plan->kind == PLAN_WINDOW && needed_of(pruning, plan->added).count == 0))
        return prune(pruning, plan_input(plan));
    Plan node = *plan;
    ExprList read_above = needed_of(pruning, plan->outputs);
    if (node.kind == PLAN_SCAN)
        node.outputs = read_above;
    else if (node.kind == PLAN_WINDOW)
        drop_window_calls(pruning, &node);
    else if (node.kind == PLAN_PATTERN)
        pattern_drop_measures(planner, &node, &pruning->needed);
    else if (node.kind == PLAN_VALUES || node.kind == PLAN_SHARED || node.kind == PLAN_PROJECT ||
             node.kind == PLAN_AGGREGATE || node.kind == PLAN_UNION)
        drop_outputs(pruning, &node);
    exprs_collect_columns(&pruning->needed, node.exprs);
    if (node.kind == PLAN_SCAN)
        drop_scan_columns(pruning, &node);
    node.inputs = (PlanList){0};
    FOR_EACH (input, plan->inputs)
        LIST_PUSH(planner->arena, &node.inputs, prune(pruning, input));
    const Plan *pruned = plan_make(planner, node);
    // Columns that were read here for the last time go no further.
    return pruned->outputs.count > read_above.count && node.kind != PLAN_WRITE
               ? plan_keep(planner, pruned, read_above)
               : pruned;
}

const Plan *prune_columns(Planner *planner, const Plan *plan) {
    Pruning pruning = {planner, expr_set_of(planner->arena, plan->outputs)};
    plan = prune(&pruning, plan);
    SharedPlans all = plan_shared_plans(planner->arena, plan);
    for (uint32_t i = all.count; i-- > 0;) // readers first
        all.items[i]->plan = prune(&pruning, all.items[i]->plan);
    return plan;
}

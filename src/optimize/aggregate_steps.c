// optimize/aggregate_steps.c: intermediate columns, and the nodes that give and take them.
#include "optimize/aggregate_steps.h"

ExprList intermediate_columns(Planner *planner, ExprList aggregates) {
    ExprList columns = {0};
    FOR_EACH (aggregate, aggregates) {
        const Aggregate *function = aggregate->aggregate.function;
        for (uint32_t i = 0; i < function->intermediate_count; i++)
            LIST_PUSH(planner->arena, &columns,
                      plan_column(planner, function->name, function->intermediate_types[i]));
    }
    return columns;
}

const Plan *plan_aggregate_step(Planner *planner, AggregateStep step, const Plan *input, ExprList keys,
                                ExprList aggregates, ExprList results) {
    ExprList merges = {0};
    uint32_t next = keys.count;
    FOR_EACH (aggregate, step == AGGREGATE_PARTIAL ? (ExprList){0} : aggregates) {
        Expr merge = *aggregate;
        merge.args = exprs_slice(input->outputs, next, merge.aggregate.function->intermediate_count);
        merge.aggregate.filtered = false;
        next += merge.args.count;
        LIST_PUSH(planner->arena, &merges, expr_make(planner->arena, merge));
    }
    Plan node =
        *plan_aggregate(planner, input, keys, step == AGGREGATE_PARTIAL ? aggregates : merges, results);
    node.step = step;
    return plan_make(planner, node);
}

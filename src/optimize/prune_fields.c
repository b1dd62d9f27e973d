// optimize/prune_fields.c: tells each scan which fields of its rows are read, so that it can leave the others
// null.
#include "optimize/passes.h"

typedef struct FieldPruning {
    Planner *planner;
    ExprSet whole; // columns of rows that something reads as they are
    Map paths;     // an ExprSet for each of the others, by id
} FieldPruning;

static void note_reads(FieldPruning *pruning, const Expr *expr) {
    const Expr *base = expr;
    while (expr_field_index(base) >= 0)
        base = base->args.items[0];
    if (base->kind != EXPR_COLUMN) {
        FOR_EACH (arg, base->has_columns ? base->args : (ExprList){0})
            note_reads(pruning, arg);
    } else if (base != expr) {
        Arena *arena = pruning->planner->arena;
        ExprSet *paths = map_get(&pruning->paths, base->column.id);
        if (!paths) {
            *(paths = ARENA_NEW(arena, ExprSet)) = expr_set_new(arena);
            map_put(&pruning->paths, base->column.id, paths);
        }
        expr_set_add(paths, expr);
    } else if (base->type->kind == TYPE_ROW) {
        expr_set_add(&pruning->whole, base);
    }
}

// Whatever reads a scan's column is above it, and so has been seen by then.
static const Plan *rewrite(void *context, const Plan *plan) {
    FieldPruning *pruning = context;
    FOR_EACH (expr, plan->exprs)
        if (plan->kind != PLAN_PROJECT || !expr_equal(expr, plan->outputs.items[expr_at]))
            note_reads(pruning, expr);
    if (plan->kind != PLAN_SCAN)
        return plan_rewrite_inputs(pruning->planner, plan, rewrite, pruning);
    Plan scan = *plan;
    FOR_EACH (column, plan->scan.columns) {
        const ExprSet *paths = map_get(&pruning->paths, column->column.id);
        if (paths && !expr_set_has(&pruning->whole, column))
            scan.scan.field_paths = exprs_concat(pruning->planner->arena, scan.scan.field_paths, paths->list);
    }
    return scan.scan.field_paths.count ? plan_make(pruning->planner, scan) : plan;
}

const Plan *prune_fields(Planner *planner, const Plan *plan) {
    FieldPruning pruning = {planner, expr_set_new(planner->arena), {.arena = planner->arena}};
    FOR_EACH (output, plan->outputs)
        note_reads(&pruning, output);
    return rewrite(&pruning, plan);
}

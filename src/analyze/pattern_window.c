// analyze/pattern_window.c: a row pattern in a window's frame.
#include "analyze/pattern.h"

static bool check_frame(Planner *planner, const Ast *frame, const Ast *clauses) {
    if (!ast_child(clauses, AST_CLAUSES_PATTERN))
        return fail_at(planner->err, clauses->position, ERR_MISSING_ROW_PATTERN,
                       "MEASURES, AFTER MATCH SKIP, INITIAL, SEEK, SUBSET and DEFINE require PATTERN clause");
    if (!ast_child(clauses, AST_CLAUSES_DEFINITIONS))
        return fail_at(planner->err, frame->position, ERR_MISSING_VARIABLE_DEFINITIONS,
                       "Pattern recognition requires DEFINE clause");
    if (strcmp(frame->name, "rows") != 0)
        return fail_at(planner->err, frame->position, ERR_INVALID_WINDOW_FRAME,
                       "Pattern recognition requires ROWS frame type");
    return (strcmp(ast_child(frame, 0)->name, "current") == 0 && ast_child(frame, 1)) ||
           fail_at(planner->err, frame->position, ERR_INVALID_WINDOW_FRAME,
                   "Pattern recognition requires frame specified as BETWEEN CURRENT ROW AND ...");
}

// In ORDER BY, a name may stand for an output that is computed only after the matching.
static bool check_inputs(const ExprContext *context, const Windows *windows, const PatternUse *use) {
    Planner *planner = context->planner;
    ExprSet results = expr_set_new(planner->arena);
    FOR_EACH (other, windows->uses)
        expr_set_add(&results, other.result);
    FOR_EACH (subquery, *context->subqueries)
        exprs_collect_columns(&results, subquery.result ? EXPRS(planner->arena, subquery.result)
                                                        : subquery.plan->outputs);
    FOR_EACH (expr, exprs_concat(planner->arena, use->keys, use->sources))
        if (expr_uses_any(expr, &results))
            return fail_at(
                planner->err, use->ast->position, ERR_NOT_SUPPORTED,
                "A window with a row pattern cannot read an output that has a window function or a subquery");
    return true;
}

static const PatternUse *analyze_use(const ExprContext *context, const Ast *window) {
    static const char *const frame_names[FRAME_COLUMN_COUNT] = {"position", "first", "last"};
    Planner *planner = context->planner;
    const Ast *clauses = window_pattern(window);
    PatternUse *use = ARENA_NEW(planner->arena, PatternUse);
    ExprContext inner = *context;
    inner.subqueries = &use->subqueries;
    WindowUse rows = {0};
    Expr base;
    TRY(check_frame(planner, ast_child(window, AST_WINDOW_FRAME), clauses) &&
        analyze_specification(&inner, window, &rows, &base));
    const Expr *frame_end = base.frame.end == BOUND_UNBOUNDED ? NULL
                            : base.frame.end == BOUND_CURRENT ? expr_integer(planner->arena, &type_bigint, 0)
                                                              : base.args.items[WINDOW_END];
    TRY(use->pattern = analyze_pattern_clauses(&inner, clauses, ONE_ROW_PER_ROW, frame_end, &use->sources));
    use->ast = window;
    use->scope = context->scope;
    use->keys = rows.keys;
    use->partition_count = rows.partition_count;
    use->orders = rows.orders;
    for (uint32_t i = 0; i < FRAME_COLUMN_COUNT; i++)
        LIST_PUSH(planner->arena, &use->added, plan_column(planner, frame_names[i], &type_bigint));
    FOR_EACH (measure, use->pattern->measures) {
        const Ast *item = ast_child(ast_child(clauses, AST_CLAUSES_MEASURES), measure_at);
        LIST_PUSH(planner->arena, &use->added, plan_column(planner, ast_child(item, 0)->name, measure->type));
    }
    return use;
}

bool check_pattern_window(const ExprContext *context, const Ast *window) {
    return analyze_use(context, window);
}

// All who name a window, or write it alike, share its matching.
static const PatternUse *use_of(const ExprContext *context, Windows *windows, const Ast *window) {
    FOR_EACH (known, windows->patterns)
        if (known->scope == context->scope && ast_equal(known->ast, window) &&
            text_equal(known->ast->source, window->source))
            return known;
    const PatternUse *use = analyze_use(context, window);
    TRY(use && check_inputs(context, windows, use));
    LIST_PUSH(context->planner->arena, &windows->patterns, use);
    return use;
}

const Expr *analyze_measure(const ExprContext *context, Windows *windows, const Ast *name,
                            const Ast *window) {
    Planner *planner = context->planner;
    const Ast *clauses = window_pattern(window);
    const PatternUse *use = NULL;
    TRY(!clauses || (use = use_of(context, windows, window)));
    const char *wanted = canonical_name(planner, name);
    const Expr *found = NULL;
    FOR_EACH (item, ast_children_from(use ? ast_child(clauses, AST_CLAUSES_MEASURES) : NULL, 0)) {
        if (strcmp(canonical_name(planner, ast_child(item, 0)), wanted) != 0)
            continue;
        if (found)
            return fail_null_at(planner->err, name->position, ERR_AMBIGUOUS_NAME,
                                "Measure %s is defined more than once", name->text);
        found = use->added.items[FRAME_COLUMN_COUNT + item_at];
    }
    return found ? found
                 : fail_null_at(planner->err, name->position, ERR_INVALID_WINDOW_MEASURE,
                                "Measure %s is not defined in the corresponding window", name->text);
}

bool frame_by_pattern(const ExprContext *context, Windows *windows, const Ast *window, WindowUse *call,
                      Expr *prototype) {
    Arena *arena = context->planner->arena;
    const PatternUse *use = use_of(context, windows, window);
    TRY(use);
    call->partition_count = use->partition_count;
    call->orders = use->orders;
    call->keys = exprs_copy(arena, use->keys.items, use->keys.count);
    if (strstr(call->ast->name, "rank") || strcmp(call->ast->name, "cume_dist") == 0) // these see only peers
        return true;
    call->keys.count = use->partition_count;
    call->orders = ARENA_ARRAY(arena, SortOrder, use->partition_count + 1);
    LIST_PUSH(arena, &call->keys, use->added.items[FRAME_POSITION]);
    prototype->frame = (WindowFrame){FRAME_ROWS, BOUND_FOLLOWING, .end = BOUND_FOLLOWING};
    prototype->args.items[WINDOW_START] = use->added.items[FRAME_FIRST];
    prototype->args.items[WINDOW_END] = use->added.items[FRAME_LAST];
    return true;
}

const Plan *join_pattern_windows(Planner *planner, const Plan *input, const Windows *windows) {
    FOR_EACH (use, windows->patterns)
        input = plan_pattern(planner, input, use);
    return input;
}

// analyze/window.c: calls with OVER, named windows, and frames.
#include "analyze/scope.h"

static const Ast *named_window(const Windows *windows, const char *name) {
    FOR_EACH (named, windows->named)
        if (strcmp(ast_child(named, 0)->name, name) == 0)
            return ast_child(named, 1);
    return NULL;
}

// The window with the parts that it takes from its base.
static const Ast *resolve(Planner *planner, const Windows *windows, const Ast *window) {
    const Ast *name = ast_child(window, AST_WINDOW_BASE),
              *base = name ? named_window(windows, name->name) : window;
    if (!base)
        return fail_null_at(planner->err, name->position, ERR_INVALID_WINDOW_REFERENCE,
                            "Cannot resolve WINDOW name %s", name->text);
    if (!name || (window->flags & AST_BY_NAME))
        return base;
    if (ast_child(window, AST_WINDOW_PARTITION))
        return fail_null_at(planner->err, window->position, ERR_INVALID_PARTITION_BY,
                            "WINDOW specification with named WINDOW reference cannot specify PARTITION BY");
    if (ast_child(window, AST_WINDOW_ORDER) && ast_child(base, AST_WINDOW_ORDER))
        return fail_null_at(planner->err, window->position, ERR_INVALID_ORDER_BY,
                            "Cannot specify ORDER BY if referenced named WINDOW specifies ORDER BY");
    if (ast_child(base, AST_WINDOW_FRAME))
        return fail_null_at(planner->err, name->position, ERR_INVALID_WINDOW_REFERENCE,
                            "Cannot reference named WINDOW containing frame specification");
    Ast *merged = arena_copy(planner->arena, window, sizeof *window);
    merged->children = (AstList){0};
    FOR_EACH (part, window->children)
        LIST_PUSH(planner->arena, &merged->children, part ? part : ast_child(base, part_at));
    return merged;
}

static bool analyze_keys(const ExprContext *context, const Ast *window, WindowUse *use,
                         const Expr **first_order) {
    Planner *planner = context->planner;
    AstList partition = ast_children_from(ast_child(window, AST_WINDOW_PARTITION), 0),
            order = ast_children_from(ast_child(window, AST_WINDOW_ORDER), 0);
    SortOrder *orders = ARENA_ARRAY(planner->arena, SortOrder, partition.count + order.count);
    use->orders = orders;
    use->partition_count = partition.count;
    FOR_EACH (ast, partition) {
        const Expr *key = analyze_expr(context, ast);
        TRY(key && check_comparable(planner, ast, key->type, "window function PARTITION BY") &&
            (key = key_form(planner, key)));
        LIST_PUSH(planner->arena, &use->keys, key);
    }
    FOR_EACH (item, order) {
        const Expr *key = analyze_expr(context, ast_child(item, 0));
        *first_order = item_at ? *first_order : key;
        TRY(key && check_orderable(planner, item, key->type, "window function ORDER BY") &&
            (key = sort_form(planner, key, sort_order_of(item))));
        orders[use->keys.count] = sort_order_of(item);
        LIST_PUSH(planner->arena, &use->keys, key);
    }
    return true;
}

static BoundKind kind_of(const Ast *bound) {
    if (!bound || strcmp(bound->name, "current") == 0)
        return BOUND_CURRENT;
    return !ast_child(bound, 0)                    ? BOUND_UNBOUNDED
           : strcmp(bound->name, "preceding") == 0 ? BOUND_PRECEDING
                                                   : BOUND_FOLLOWING;
}

static bool check_bounds(Planner *planner, const Ast *frame, BoundKind start, BoundKind end) {
    const char *fault = NULL;
    if (start == BOUND_UNBOUNDED && strcmp(ast_child(frame, 0)->name, "following") == 0)
        fault = "start cannot be UNBOUNDED FOLLOWING";
    else if (end == BOUND_UNBOUNDED && strcmp(ast_child(frame, 1)->name, "preceding") == 0)
        fault = "end cannot be UNBOUNDED PRECEDING";
    else if (end != BOUND_UNBOUNDED && end < start)
        fault = start == BOUND_CURRENT ? "starting from CURRENT ROW cannot end with PRECEDING"
                : end == BOUND_CURRENT ? "starting from FOLLOWING cannot end with CURRENT ROW"
                                       : "starting from FOLLOWING cannot end with PRECEDING";
    return !fault ||
           fail_at(planner->err, frame->position, ERR_INVALID_WINDOW_FRAME, "Window frame %s", fault);
}

// The offset, or an error for a row where it is null or negative.
static const Expr *checked_offset(Planner *planner, const Expr *offset) {
    Arena *arena = planner->arena;
    const Expr *failure = failure_of(planner, offset->type, ERR_INVALID_WINDOW_FRAME,
                                     "Window frame offset value must not be negative or null");
    TRY(failure);
    return expr_if(arena,
                   expr_compare(arena, COMPARE_GE, offset, expr_constant(arena, offset->type, (Value){0})),
                   offset, failure);
}

// A number of rows or groups. One that a bigint cannot hold is as good as the greatest that it can.
static const Expr *counted_bound(Planner *planner, const Ast *frame, const Ast *bound, const Expr *offset) {
    Arena *arena = planner->arena;
    if (!type_is_exact(offset->type) || offset->type->scale)
        return fail_null_at(
            planner->err, bound->position, ERR_TYPE_MISMATCH,
            "The offset of a window frame in %s must be an exact number with scale 0 (actual %s)",
            frame->name, offset->type->name);
    TRY(offset = checked_offset(planner, offset));
    if (offset->type->layout == LAYOUT_I128)
        TRY(offset = call_operator(planner, "least",
                                   EXPRS(arena, offset, expr_integer(arena, &type_bigint, INT64_MAX))));
    return coerce(planner, offset, &type_bigint);
}

static bool is_interval(const Type *type) {
    return type->kind == TYPE_INTERVAL_DAY || type->kind == TYPE_INTERVAL_YEAR;
}

// Fills in the value at which a RANGE ends, and the key in the same form.
static bool ranged_bound(Planner *planner, const Ast *bound, const Expr *offset, const Expr *key,
                         SortOrder order, const Expr **out) {
    bool is_temporal = key->type->kind >= TYPE_DATE && key->type->kind <= TYPE_INTERVAL_YEAR;
    if (is_temporal ? !is_interval(offset->type)
                    : !type_is_numeric(key->type) || !type_is_numeric(offset->type))
        return fail_at(planner->err, bound->position, ERR_TYPE_MISMATCH,
                       "Window frame RANGE value type (%s) not compatible with sort item type (%s)",
                       offset->type->name, key->type->name);
    TRY(offset = checked_offset(planner, offset));
    const Expr *limit = call_function(
        planner, bound, (kind_of(bound) == BOUND_PRECEDING) != order.descending ? "$subtract" : "$add",
        EXPRS(planner->arena, key, offset));
    TRY(limit);
    const Type *common = type_common(planner->arena, key->type, limit->type);
    if (!common)
        return fail_at(planner->err, bound->position, ERR_TYPE_MISMATCH, "Cannot compare %s with %s",
                       key->type->name, limit->type->name);
    return (out[0] = sort_form(planner, coerce(planner, limit, common), order)) &&
           (out[1] = sort_form(planner, coerce(planner, key, common), order));
}

// Sets two of the call's arguments, from `out` on.
static bool analyze_bound(const ExprContext *context, const Ast *frame, const Ast *bound,
                          const WindowUse *use, const Expr *order_key, WindowFrame *details,
                          const Expr **out) {
    Planner *planner = context->planner;
    if (!bound || !ast_child(bound, 0))
        return true;
    uint32_t order_count = use->keys.count - use->partition_count;
    if (details->unit != FRAME_ROWS &&
        (order_count == 0 || (details->unit == FRAME_RANGE && order_count > 1)))
        return fail_at(planner->err, frame->position,
                       order_count ? ERR_INVALID_ORDER_BY : ERR_MISSING_ORDER_BY,
                       "Window frame of type %s PRECEDING or FOLLOWING requires %s",
                       details->unit == FRAME_RANGE ? "RANGE" : "GROUPS",
                       order_count ? "single sort item in ORDER BY" : "ORDER BY");
    const Expr *offset = analyze_expr(context, ast_child(bound, 0));
    TRY(offset);
    // Months differ in length, and clocks go round, so a later row's bound may be earlier.
    bool wraps = details->unit == FRAME_RANGE &&
                 (offset->type->kind == TYPE_INTERVAL_YEAR || order_key->type->kind == TYPE_TIME ||
                  order_key->type->kind == TYPE_TIME_TZ);
    details->has_fixed_offsets &= !offset->has_columns && !offset->is_volatile && !wraps;
    return details->unit == FRAME_RANGE
               ? ranged_bound(planner, bound, offset, order_key, use->orders[use->partition_count], out)
               : (out[0] = counted_bound(planner, frame, bound, offset)) != NULL;
}

// With the default frame, and no call yet.
static Expr window_prototype(Arena *arena) {
    const Expr *none = expr_null(arena, &type_bigint);
    return (Expr){.kind = EXPR_WINDOW,
                  .args = EXPRS(arena, none, none, none, none, none),
                  .frame = {FRAME_RANGE, BOUND_UNBOUNDED, BOUND_CURRENT, .has_fixed_offsets = true}};
}

static const Expr *window_with_call(Arena *arena, Expr window, const Expr *call) {
    window.args.items[WINDOW_CALL] = call;
    window.type = call->type;
    return expr_make(arena, window);
}

bool analyze_specification(const ExprContext *context, const Ast *window, WindowUse *use, Expr *out) {
    const Expr *order_key = NULL;
    const Ast *frame = ast_child(window, AST_WINDOW_FRAME);
    TRY(analyze_keys(context, window, use, &order_key));
    *out = window_prototype(context->planner->arena);
    if (frame) {
        out->frame.unit = strcmp(frame->name, "rows") == 0    ? FRAME_ROWS
                          : strcmp(frame->name, "range") == 0 ? FRAME_RANGE
                                                              : FRAME_GROUPS;
        out->frame.start = kind_of(ast_child(frame, 0));
        out->frame.end = kind_of(ast_child(frame, 1));
        TRY(check_bounds(context->planner, frame, out->frame.start, out->frame.end));
        for (uint32_t i = 0; i < 2; i++)
            TRY(analyze_bound(context, frame, ast_child(frame, i), use, order_key, &out->frame,
                              out->args.items + (i ? WINDOW_END : WINDOW_START)));
    }
    if (!order_key && out->frame.unit != FRAME_ROWS) // all rows are peers
        out->frame.start = out->frame.end = BOUND_UNBOUNDED;
    return true;
}

static ExprContext inside_window(const ExprContext *context) {
    ExprContext inner = *context;
    inner.windows = NULL;
    inner.nests_windows = true;
    return inner;
}

bool analyze_window_clause(const ExprContext *context, const Ast *clause) {
    Planner *planner = context->planner;
    FOR_EACH (named, ast_children_from(clause, 0)) {
        const Ast *name = ast_child(named, 0),
                  *window = resolve(planner, context->windows, ast_child(named, 1));
        if (named_window(context->windows, name->name))
            return fail_at(planner->err, name->position, ERR_DUPLICATE_WINDOW_NAME,
                           "WINDOW name '%s' specified more than once", name->text);
        // One that no call uses is checked all the same.
        ExprContext inner = inside_window(context);
        inner.subqueries = &(Subqueries){0};
        TRY(window &&
            (window_pattern(window) ? check_pattern_window(&inner, window)
                                    : analyze_specification(&inner, window, &(WindowUse){0}, &(Expr){0})));
        Ast *resolved = arena_copy(planner->arena, named, sizeof *named);
        resolved->children =
            (AstList){arena_copy(planner->arena, (const Ast *[]){name, window}, 2 * sizeof window), 2, 0};
        LIST_PUSH(planner->arena, &context->windows->named, resolved);
    }
    return true;
}

static bool check_call(const ExprContext *context, const Ast *call, const Ast *window) {
    Error *err = context->planner->err;
    const char *name = call->name;
    bool reads_neighbour = strcmp(name, "lag") == 0 || strcmp(name, "lead") == 0,
         reads_value = reads_neighbour || (function_needs_window(name) && strstr(name, "_value"));
    if (!aggregate_exists(name)) {
        ExprList args = {0};
        return analyze_arguments(context, call, &args) && call_function(context->planner, call, name, args) &&
               fail_at(err, call->position, ERR_FUNCTION_NOT_WINDOW, "Not a window function: %s", name);
    }
    if ((call->flags & AST_DISTINCT) || ast_child(call, AST_CALL_ORDER))
        return fail_at(err, call->position, ERR_NOT_SUPPORTED,
                       "DISTINCT and ORDER BY in a window function's arguments are not supported");
    if (ast_child(call, AST_CALL_FILTER) && function_needs_window(name))
        return fail_at(err, call->position, ERR_FUNCTION_NOT_AGGREGATE,
                       "Filter is only valid for aggregation functions");
    if (reads_neighbour && !ast_child(window, AST_WINDOW_ORDER))
        return fail_at(err, call->position, ERR_MISSING_ORDER_BY,
                       "%s function requires an ORDER BY window clause", name);
    if (reads_neighbour && ast_child(window, AST_WINDOW_FRAME))
        return fail_at(err, call->position, ERR_INVALID_WINDOW_FRAME,
                       "Cannot specify window frame for %s function", name);
    return reads_value || !(call->flags & (AST_IGNORE_NULLS | AST_RESPECT_NULLS)) ||
           fail_at(err, call->position, ERR_NULL_TREATMENT_NOT_ALLOWED,
                   "Cannot specify null treatment clause for %s function", name);
}

static bool same_rows(const WindowUse *a, const WindowUse *b) {
    TRY(a->partition_count == b->partition_count && a->keys.count == b->keys.count &&
        memcmp(a->orders, b->orders, a->keys.count * sizeof *a->orders) == 0);
    FOR_EACH (key, a->keys)
        TRY(expr_equal(key, b->keys.items[key_at]));
    return true;
}

const Expr *analyze_window_call(const ExprContext *context, const Ast *call) {
    Planner *planner = context->planner;
    if (context->nests_windows)
        return fail_null_at(
            planner->err, call->position, ERR_NESTED_WINDOW,
            "Cannot nest window functions inside a window function, an aggregation or HAVING: [%.*s]",
            (int)MIN(call->source.size, 300), call->source.data);
    if (!context->windows)
        return fail_misplaced(context, call);
    ExprContext inner = inside_window(context);
    bool is_measure = call->kind == AST_MEASURE;
    const Ast *window = resolve(planner, context->windows, ast_child(call, is_measure ? 1 : AST_CALL_OVER));
    if (window && is_measure)
        return analyze_measure(&inner, context->windows, ast_child(call, 0), window);
    WindowUse use = {.ast = call};
    Expr prototype = window_prototype(planner->arena);
    TRY(window && check_call(&inner, call, window) &&
        (window_pattern(window) ? frame_by_pattern(&inner, context->windows, window, &use, &prototype)
                                : analyze_specification(&inner, window, &use, &prototype)) &&
        (use.call = bind_aggregate(&inner, call)));
    prototype.frame.ignores_nulls = call->flags & AST_IGNORE_NULLS;
    use.call = window_with_call(planner->arena, prototype, use.call);
    FOR_EACH (known, context->windows->uses)
        if (expr_equal(known.call, use.call) && same_rows(&known, &use))
            return known.result;
    use.result = plan_column(planner, call->name, use.call->type);
    use.subquery_count = context->subqueries->count;
    LIST_PUSH(planner->arena, &context->windows->uses, use);
    return use.result;
}

static const Plan *window_over(Planner *planner, const Plan *input, WindowUse use, ExprList calls,
                               ExprList results) {
    input = plan_extend(planner, input, &use.keys);
    return plan_window(planner, input, use.keys, use.partition_count, use.orders, calls, results);
}

const Plan *number_equal_rows(Planner *planner, const Plan *input, ExprList *keys) {
    Arena *arena = planner->arena;
    const Expr *call = expr_aggregate(arena, "row_number", (ExprList){0}, planner->err),
               *number = plan_column(planner, "copy", &type_bigint);
    TRY(call);
    WindowUse use = {
        .keys = *keys, .partition_count = keys->count, .orders = ARENA_ARRAY(arena, SortOrder, keys->count)};
    *keys = exprs_concat(arena, *keys, EXPRS(arena, number));
    return window_over(planner, input, use,
                       EXPRS(arena, window_with_call(arena, window_prototype(arena), call)),
                       EXPRS(arena, number));
}

// Calls over the same rows in the same order share a node, unless one reads another's result.
const Plan *join_windows(Planner *planner, const Plan *input, const Windows *windows, Subqueries subqueries) {
    Arena *arena = planner->arena;
    bool *placed = ARENA_ARRAY(arena, bool, windows->uses.count);
    uint32_t joined = 0;
    input = join_pattern_windows(planner, input, windows);
    FOR_EACH (first, windows->uses) {
        if (placed[first_at])
            continue;
        for (; joined < first.subquery_count; joined++)
            input = join_subqueries(planner, input, (Subqueries){subqueries.items + joined, 1, 0});
        ExprSet awaited = expr_set_new(arena);
        ExprList calls = {0}, results = {0};
        for (uint32_t i = first_at; i < windows->uses.count; i++) {
            const WindowUse *use = &windows->uses.items[i];
            if (placed[i])
                continue;
            if (use->subquery_count <= joined && same_rows(&first, use) &&
                !expr_uses_any(use->call, &awaited)) {
                LIST_PUSH(arena, &calls, use->call);
                LIST_PUSH(arena, &results, use->result);
                placed[i] = true;
            }
            expr_set_add(&awaited, use->result);
        }
        input = window_over(planner, input, first, calls, results);
    }
    for (; joined < subqueries.count; joined++)
        input = join_subqueries(planner, input, (Subqueries){subqueries.items + joined, 1, 0});
    return input;
}

// expr/simplify.c: the simplifier.
#include "expr/simplify.h"

#include "expr/evaluator.h"

// Fails without an error for a text of more than `most_bytes`.
static bool evaluate_within(Arena *arena, const Environment *environment, const Expr *expr, size_t most_bytes,
                            Value *out, Error *err) {
    Arena *scratch = arena_create(arena_budget(arena));
    Evaluator *evaluator = evaluator_create(scratch, environment, (ExprList){0}, EXPRS(scratch, expr));
    const Page *page = evaluator_run(evaluator, &(Page){.row_count = 1}, scratch, err);
    Value value = page ? vector_get(page->columns[0], 0) : (Value){.is_null = true};
    size_t size_bytes = !value.is_null && expr->type->layout == LAYOUT_STR ? value.text.size : 0;
    bool ok = page && size_bytes <= most_bytes && arena_check_room(arena, size_bytes, err);
    if (ok)
        *out = value_copy(arena, expr->type, value);
    arena_destroy(scratch);
    return ok;
}

bool expr_evaluate_constant(Arena *arena, const Environment *environment, const Expr *expr, Value *out,
                            Error *err) {
    if (expr->kind != EXPR_CONSTANT)
        return evaluate_within(arena, environment, expr, SIZE_MAX, out, err);
    *out = expr->value;
    return true;
}

// Comparisons look at bits, so they need no cast that changes none; without it, scans can prune.
static const Expr *without_widening(const Expr *expr) {
    while (expr_is_call(expr, "$cast") && type_only_widens(expr->args.items[0]->type, expr->type))
        expr = expr->args.items[0];
    return expr;
}

static const Expr *simplify_compare(Arena *arena, const Expr *expr) {
    const Expr *left = without_widening(expr->args.items[0]), *right = without_widening(expr->args.items[1]);
    if (left->kind == EXPR_CONSTANT && right->kind != EXPR_CONSTANT)
        return simplify_compare(arena, expr_compare(arena, compare_mirror(expr->compare), right, left));
    if (expr_is_null_constant(right))
        return expr->compare == COMPARE_SAME ? expr_is_null(arena, left) : expr_null(arena, &type_boolean);
    return expr_with_args(arena, expr, EXPRS(arena, left, right));
}

static const Expr *simplify_logical(Arena *arena, ExprKind kind, ExprList args);

static const Expr *negate(Arena *arena, const Expr *expr) {
    static const CompareOp opposites[] = {COMPARE_NE, COMPARE_EQ, COMPARE_GE,
                                          COMPARE_GT, COMPARE_LE, COMPARE_LT};
    if (expr->kind == EXPR_NOT)
        return expr->args.items[0];
    if (expr->kind == EXPR_COMPARE && expr->compare != COMPARE_SAME &&
        !type_is_float(expr->args.items[0]->type))
        return expr_compare(arena, opposites[expr->compare], expr->args.items[0], expr->args.items[1]);
    if (expr->kind != EXPR_AND && expr->kind != EXPR_OR)
        return expr_not(arena, expr);
    ExprList args = {0};
    FOR_EACH (arg, expr->args)
        LIST_PUSH(arena, &args, negate(arena, arg));
    return simplify_logical(arena, expr->kind == EXPR_AND ? EXPR_OR : EXPR_AND, args);
}

static ExprList conjuncts_of(Arena *arena, const Expr *expr) {
    ExprList conjuncts = {0};
    expr_add_conjuncts(arena, &conjuncts, expr);
    return conjuncts;
}

// (a AND b) OR (a AND c) is a AND (b OR c), which shows join keys and lets `a` move alone.
static const Expr *factor_disjuncts(Arena *arena, ExprList disjuncts) {
    ExprSet common = expr_set_of(arena, conjuncts_of(arena, disjuncts.items[0]));
    for (uint32_t i = 1; i < disjuncts.count && common.list.count; i++) {
        ExprSet still = expr_set_new(arena);
        FOR_EACH (conjunct, conjuncts_of(arena, disjuncts.items[i]))
            if (!conjunct->can_fail && !conjunct->is_volatile && expr_set_has(&common, conjunct))
                expr_set_add(&still, conjunct);
        common = still;
    }
    if (common.list.count == 0)
        return expr_or(arena, disjuncts);
    ExprList rests = {0};
    FOR_EACH (disjunct, disjuncts) {
        ExprList rest = {0};
        FOR_EACH (conjunct, conjuncts_of(arena, disjunct))
            if (!expr_set_has(&common, conjunct))
                LIST_PUSH(arena, &rest, conjunct);
        LIST_PUSH(arena, &rests, expr_and(arena, rest));
    }
    LIST_PUSH(arena, &common.list, simplify_logical(arena, EXPR_OR, rests));
    return simplify_logical(arena, EXPR_AND, common.list);
}

static bool is_point_test(const Expr *expr) {
    bool equality = expr->kind == EXPR_COMPARE && expr->compare == COMPARE_EQ &&
                    expr->args.items[1]->kind == EXPR_CONSTANT;
    return (equality || expr->kind == EXPR_IN) && !expr->can_fail && !expr->is_volatile;
}

// x = 1 OR x = 2 is x IN (1, 2), which takes one lookup however long it is.
static ExprList merge_point_tests(Arena *arena, ExprList disjuncts) {
    ExprList merged = {0};
    for (uint32_t first = 0, end; first < disjuncts.count; first = end) {
        const Expr *head = disjuncts.items[first];
        ExprList args = exprs_slice(head->args, 0, head->args.count);
        for (end = first + 1; end < disjuncts.count && is_point_test(head); end++) {
            const Expr *next = disjuncts.items[end];
            if (!is_point_test(next) || !expr_equal(next->args.items[0], args.items[0]))
                break;
            FOR_EACH (constant, exprs_slice(next->args, 1, next->args.count - 1))
                LIST_PUSH(arena, &args, constant);
        }
        LIST_PUSH(arena, &merged,
                  end == first + 1
                      ? head
                      : expr_make(arena, (Expr){.kind = EXPR_IN, .type = &type_boolean, .args = args}));
    }
    return merged;
}

static const Expr *simplify_logical(Arena *arena, ExprKind kind, ExprList args) {
    bool deciding = kind == EXPR_OR;
    ExprSet kept = expr_set_new(arena);
    FOR_EACH (arg, args) {
        if (expr_is_boolean(arg, deciding))
            return arg;
        FOR_EACH (term, arg->kind == kind ? arg->args : exprs_slice(args, arg_at, 1))
            if (!expr_is_boolean(term, !deciding))
                expr_set_add(&kept, term);
    }
    if (kind == EXPR_AND)
        return expr_and(arena, kept.list);
    ExprList disjuncts = merge_point_tests(arena, kept.list);
    return disjuncts.count > 1 ? factor_disjuncts(arena, disjuncts) : expr_or(arena, disjuncts);
}

static const Expr *simplify_case(Arena *arena, const Expr *expr) {
    ExprList args = {0};
    uint32_t at = 0;
    for (; at + 1 < expr->args.count; at += 2) {
        const Expr *condition = expr->args.items[at];
        if (expr_is_boolean(condition, true)) {
            at++;
            break;
        }
        if (condition->kind != EXPR_CONSTANT) {
            LIST_PUSH(arena, &args, condition);
            LIST_PUSH(arena, &args, expr->args.items[at + 1]);
        }
    }
    LIST_PUSH(arena, &args, expr->args.items[at]);
    return args.count == 1 ? args.items[0] : expr_with_args(arena, expr, args);
}

static const Expr *simplify_coalesce(Arena *arena, const Expr *expr) {
    ExprList args = {0};
    FOR_EACH (arg, expr->args) {
        if (expr_is_null_constant(arg))
            continue;
        LIST_PUSH(arena, &args, arg);
        if (arg->kind == EXPR_CONSTANT)
            break;
    }
    return args.count == 0   ? expr->args.items[0]
           : args.count == 1 ? args.items[0]
                             : expr_with_args(arena, expr, args);
}

static bool is_strict_call(const Expr *expr) {
    return expr->kind == EXPR_CALL && !(expr->call.function->flags & TAKES_NULLS);
}

// For a value of which only being null matters. `try(json_parse(x)) IS NULL` is how Trino's SQL tests a text
// for being JSON, and that needs no canonical form.
static const Expr *for_null_test(Arena *arena, const Expr *value) {
    if (value->kind == EXPR_TRY)
        return expr_with_args(arena, value, EXPRS(arena, for_null_test(arena, value->args.items[0])));
    if (!expr_is_call(value, "json_parse"))
        return value;
    return expr_call(
        arena, function_resolve(arena, "$json_check", value->call.function->given_types, 1, &(Error){0}),
        value->args);
}

static const Expr *simplify_null_test(Arena *arena, const Expr *test) {
    ExprList args = exprs_copy(arena, test->args.items, test->args.count);
    args.items[0] = for_null_test(arena, args.items[0]);
    return expr_with_args(arena, test, args);
}

// The arguments are simple already.
static const Expr *simplify_node(Arena *arena, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CALL:
        if (expr_field_index(expr) >= 0 && expr_is_call(expr->args.items[0], "$row"))
            return expr->args.items[0]->args.items[expr_field_index(expr)];
        FOR_EACH (arg, expr->args)
            if (expr_is_null_constant(arg) && is_strict_call(expr))
                return expr_null(arena, expr->type);
        return expr;
    case EXPR_COMPARE: return simplify_compare(arena, expr);
    case EXPR_AND:
    case EXPR_OR: {
        const Expr *simple = simplify_logical(arena, expr->kind, expr->args);
        return expr_equal(simple, expr) ? expr : simple;
    }
    case EXPR_NOT: {
        const Expr *simple = negate(arena, expr->args.items[0]);
        return expr_equal(simple, expr) ? expr : simple;
    }
    case EXPR_IN: {
        ExprList args = exprs_copy(arena, expr->args.items, expr->args.count);
        args.items[0] = without_widening(args.items[0]);
        return expr_with_args(arena, expr, args);
    }
    case EXPR_CASE: return simplify_case(arena, expr);
    case EXPR_COALESCE: return simplify_coalesce(arena, expr);
    case EXPR_HINT:
    case EXPR_TRY: return expr->args.items[0]->can_fail ? expr : expr->args.items[0];
    case EXPR_IS_NULL: return simplify_null_test(arena, expr);
    case EXPR_AGGREGATE:
        return expr->args.count && !expr->aggregate.distinct &&
                       strcmp(expr->aggregate.function->name, "count") == 0
                   ? simplify_null_test(arena, expr)
                   : expr;
    case EXPR_COLUMN:
    case EXPR_CONSTANT:
    case EXPR_LAMBDA:
    case EXPR_WINDOW: break;
    }
    return expr;
}

const Expr *expr_simplify(Arena *arena, const Environment *environment, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_CONSTANT)
        return expr;
    ExprList args = exprs_copy(arena, expr->args.items, expr->args.count);
    FOR_EACH (arg, expr->args)
        args.items[arg_at] = expr_simplify(arena, environment, arg);
    expr = simplify_node(arena, expr_with_args(arena, expr, args));
    if (expr->kind == EXPR_LAMBDA) {
        Expr lambda = *expr;
        lambda.body = expr_simplify(arena, environment, expr->body);
        return lambda.body == expr->body ? expr : expr_make(arena, lambda);
    }
    enum { MOST_FOLDED_BYTES = 16 << 20 }; // a plan is explained and sent in memory that cannot be refused
    Value value;
    Error ignored;
    bool folds = !expr->has_columns && !expr->is_volatile && expr->kind != EXPR_AGGREGATE &&
                 expr->kind != EXPR_WINDOW && expr->kind != EXPR_CONSTANT;
    return folds && evaluate_within(arena, environment, expr, MOST_FOLDED_BYTES, &value, &ignored)
               ? expr_constant(arena, expr->type, value)
               : expr;
}

bool expr_is_null_when(const Expr *expr, const ExprSet *columns) {
    if (expr->kind == EXPR_COLUMN)
        return expr_set_has(columns, expr);
    bool strict = is_strict_call(expr) || expr->kind == EXPR_NOT || expr->kind == EXPR_IN ||
                  expr->kind == EXPR_TRY || (expr->kind == EXPR_COMPARE && expr->compare != COMPARE_SAME);
    FOR_EACH (arg, expr->args)
        if (strict && arg->has_columns && expr_is_null_when(arg, columns))
            return true;
    return false;
}

bool expr_rejects_nulls(const Expr *conjunct, const ExprSet *columns) {
    if (conjunct->kind == EXPR_AND || conjunct->kind == EXPR_OR) {
        bool any_will_do = conjunct->kind == EXPR_AND;
        FOR_EACH (arg, conjunct->args)
            if (expr_rejects_nulls(arg, columns) == any_will_do)
                return any_will_do;
        return !any_will_do;
    }
    if (conjunct->kind == EXPR_NOT && conjunct->args.items[0]->kind == EXPR_IS_NULL)
        conjunct = conjunct->args.items[0]->args.items[0];
    return expr_is_null_when(conjunct, columns);
}

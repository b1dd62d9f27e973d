// analyze/comparison.c: comparing values. Kernels compare numbers and bytes, so each other type is compared
// through a function of it.
#include "analyze/scope.h"
#include "expr/simplify.h"

const Expr *key_form(Planner *planner, const Expr *expr) {
    return expr ? expr_key_form(planner->arena, expr, planner->err) : NULL;
}

const Expr *order_form(Planner *planner, const Expr *expr) {
    if (expr && type_is_nested(expr->type))
        return call_operator(planner, "$key", EXPRS(planner->arena, expr));
    return expr && expr->type->kind == TYPE_CHAR ? coerce(planner, expr, &type_varchar)
                                                 : key_form(planner, expr);
}

static bool holds_float(const Type *type) {
    for (uint32_t i = 0; type_is_nested(type) && i < type->fields.count; i++)
        if (holds_float(type_field(type, i)))
            return true;
    return type_is_float(type);
}

const Expr *sort_form(Planner *planner, const Expr *expr, SortOrder order) {
    if (!expr || !order.nulls_first || !holds_float(expr->type))
        return order_form(planner, expr);
    return call_operator(planner, type_is_float(expr->type) ? "$nan_first_word" : "$nan_first_key",
                         EXPRS(planner->arena, expr));
}

bool check_comparable(Planner *planner, const Ast *ast, const Type *type, const char *place) {
    return type_is_comparable(type) ||
           fail_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                   "Type %s is not comparable, and therefore cannot be used in %s", type->name, place);
}

bool check_orderable(Planner *planner, const Ast *ast, const Type *type, const char *place) {
    return type_is_orderable(type) ||
           fail_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                   "Type %s is not orderable, and therefore cannot be used in %s", type->name, place);
}

// Of two values of one type. Two rows that are written out are compared field by field, which joins can use.
static const Expr *equality(Planner *planner, CompareOp op, const Expr *left, const Expr *right) {
    Arena *arena = planner->arena;
    if (expr_is_call(left, "$row") && expr_is_call(right, "$row")) {
        ExprList tests = {0};
        FOR_EACH (field, left->args) {
            LIST_PUSH(arena, &tests, equality(planner, op, field, right->args.items[field_at]));
            TRY(tests.items[field_at]);
        }
        return expr_and(arena, tests);
    }
    if (op == COMPARE_EQ && type_is_nested(left->type))
        return call_operator(planner, "$equal", EXPRS(arena, left, right));
    TRY((left = key_form(planner, left)) && (right = key_form(planner, right)));
    return expr_compare(arena, op, left, right);
}

CompareOp compare_op_of(AstOp op) {
    static const CompareOp ops[] = {
        [AST_EQUAL] = COMPARE_EQ,          [AST_NOT_EQUAL] = COMPARE_NE, [AST_LESS] = COMPARE_LT,
        [AST_LESS_EQUAL] = COMPARE_LE,     [AST_GREATER] = COMPARE_GT,   [AST_GREATER_EQUAL] = COMPARE_GE,
        [AST_DISTINCT_FROM] = COMPARE_SAME};
    return ops[op];
}

const Expr *analyze_comparison(Planner *planner, const Ast *ast, AstOp op, const Expr *left,
                               const Expr *right) {
    Arena *arena = planner->arena;
    bool orders = op != AST_EQUAL && op != AST_NOT_EQUAL && op != AST_DISTINCT_FROM;
    const Type *common = type_common(arena, left->type, right->type);
    if (!common || !(orders ? type_is_orderable : type_is_comparable)(common))
        return fail_null_at(planner->err, ast->position, ERR_TYPE_MISMATCH, "Cannot apply operator: %s %s %s",
                            left->type->name,
                            op == AST_DISTINCT_FROM ? "IS DISTINCT FROM" : compare_symbol(compare_op_of(op)),
                            right->type->name);
    TRY((left = coerce(planner, left, common)) && (right = coerce(planner, right, common)));
    if (!orders) {
        bool negated = op == AST_DISTINCT_FROM || (op == AST_NOT_EQUAL && type_is_nested(common));
        const Expr *test =
            equality(planner, op == AST_NOT_EQUAL && negated ? COMPARE_EQ : compare_op_of(op), left, right);
        return test && negated ? expr_not(arena, test) : test;
    }
    if (type_is_nested(common)) {
        TRY(left = call_operator(planner, "$order", EXPRS(arena, left, right)));
        return expr_compare(arena, compare_op_of(op), left, expr_integer(arena, &type_integer, 0));
    }
    TRY((left = order_form(planner, left)) && (right = order_form(planner, right)));
    return expr_compare(arena, compare_op_of(op), left, right);
}

static const Expr *match_form(Planner *planner, const Expr *expr) {
    return type_is_nested(expr->type) ? call_operator(planner, "$match_key", EXPRS(planner->arena, expr))
                                      : key_form(planner, expr);
}

const Expr *as_condition(Planner *planner, const Expr *test) {
    if (test->kind == EXPR_AND) {
        ExprList terms = exprs_copy(planner->arena, test->args.items, test->args.count);
        FOR_EACH (term, terms)
            TRY(terms.items[term_at] = as_condition(planner, term));
        return expr_with_args(planner->arena, test, terms);
    }
    if (!expr_is_call(test, "$equal"))
        return test;
    const Expr *left = match_form(planner, test->args.items[0]),
               *right = match_form(planner, test->args.items[1]);
    return left && right ? expr_compare(planner->arena, COMPARE_EQ, left, right) : NULL;
}

// The constants form one lookup; each other item is an equality. A nested value with a null inside is not
// found by its key, and is then compared with each constant.
const Expr *analyze_in_list(Planner *planner, const Ast *ast, ExprList args) {
    Arena *arena = planner->arena;
    TRY(unify(planner, args, ast->children, "IN value and list items") &&
        check_comparable(planner, ast, args.items[0]->type, "IN"));
    const Expr *value = args.items[0], *key = match_form(planner, value);
    TRY(key);
    ExprList lookup = EXPRS(arena, key), tests = {0}, slow_tests = {0};
    FOR_EACH (item, exprs_slice(args, 1, args.count - 1)) {
        item = expr_simplify(arena, &planner->session->environment, item);
        bool looked_up = item->kind == EXPR_CONSTANT && args.count > 2;
        if (looked_up) {
            TRY(key = match_form(planner, item));
            LIST_PUSH(arena, &lookup, expr_simplify(arena, &planner->session->environment, key));
        }
        if (!looked_up || type_is_nested(value->type)) {
            TRY(item = equality(planner, COMPARE_EQ, value, item));
            LIST_PUSH(arena, looked_up ? &slow_tests : &tests, item);
        }
    }
    if (lookup.count == 1)
        return expr_or(arena, tests);
    const Expr *found = expr_make(arena, (Expr){.kind = EXPR_IN, .type = &type_boolean, .args = lookup});
    if (slow_tests.count)
        found = expr_coalesce(arena, EXPRS(arena, found, expr_or(arena, slow_tests)));
    return expr_or(arena, exprs_concat(arena, EXPRS(arena, found), tests));
}

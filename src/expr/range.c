// expr/range.c: testing conditions against ranges.
#include "expr/range.h"

static bool may_compare(CompareOp op, const Type *type, const ValueRange *range, Value constant) {
    if (constant.is_null || !range->may_have_value)
        return op == COMPARE_SAME && constant.is_null && range->may_have_null;
    if (range->may_contain && (op == COMPARE_EQ || op == COMPARE_SAME) &&
        !range->may_contain(range->context, constant))
        return false;
    if (!range->has_range || type_has_key_form(type))
        return true;
    int low = value_compare(type, range->min, constant), high = value_compare(type, range->max, constant);
    switch (op) {
    case COMPARE_EQ:
    case COMPARE_SAME: return low <= 0 && high >= 0;
    case COMPARE_NE: return low != 0 || high != 0;
    case COMPARE_LT: return low < 0;
    case COMPARE_LE: return low <= 0;
    case COMPARE_GT: return high > 0;
    case COMPARE_GE: return high >= 0;
    }
    UNREACHABLE();
}

bool range_may_have(const ValueRange *range, const Type *type, Value value) {
    return may_compare(COMPARE_EQ, type, range, value);
}

// Whether a text in the range can begin as the pattern does before its first wildcard or escape.
static bool may_be_like(const Expr *like, const ValueRange *range) {
    const Expr *pattern = like->args.items[1], *escape = like->args.count > 2 ? like->args.items[2] : NULL;
    if (!range->has_range || like->args.items[0]->type->kind != TYPE_VARCHAR ||
        pattern->kind != EXPR_CONSTANT || pattern->value.is_null ||
        (escape && (escape->kind != EXPR_CONSTANT || escape->value.is_null || escape->value.text.size != 1)))
        return true;
    Text prefix = {pattern->value.text.data, 0}, least = range->min.text;
    for (; prefix.size < pattern->value.text.size; prefix.size++) {
        char next = prefix.data[prefix.size];
        if (next == '%' || next == '_' || (escape && next == escape->value.text.data[0]))
            break;
    }
    least.size = MIN(least.size, prefix.size);
    return text_compare(least, prefix) <= 0 && text_compare(range->max.text, prefix) >= 0;
}

bool expr_may_hold(const Expr *condition, const Expr *column, const ValueRange *range) {
    const Expr *first = condition->args.count ? condition->args.items[0] : NULL;
    bool tests_column = first && expr_equal(first, column);
    switch (condition->kind) {
    case EXPR_AND:
    case EXPR_OR:
        FOR_EACH (arg, condition->args)
            if (expr_may_hold(arg, column, range) == (condition->kind == EXPR_OR))
                return condition->kind == EXPR_OR;
        return condition->kind == EXPR_AND;
    case EXPR_COMPARE: {
        const Expr *second = condition->args.items[1];
        return !tests_column || second->kind != EXPR_CONSTANT ||
               may_compare(condition->compare, column->type, range, second->value);
    }
    case EXPR_IN:
        FOR_EACH (constant, exprs_slice(condition->args, 1, condition->args.count - 1))
            if (!tests_column || range_may_have(range, column->type, constant->value))
                return true;
        return false;
    case EXPR_CALL:
        return !tests_column || !expr_is_call(condition, "$like") || may_be_like(condition, range);
    case EXPR_IS_NULL: return !tests_column || range->may_have_null;
    case EXPR_NOT:
        return first->kind != EXPR_IS_NULL || !expr_equal(first->args.items[0], column) ||
               range->may_have_value;
    default: return true;
    }
}

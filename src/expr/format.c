// expr/format.c: expressions as text, for EXPLAIN.
#include "expr/expr.h"

enum { MOST_SHOWN = 64, MOST_VALUE_BYTES = 64 << 10 };

void exprs_format(TextBuffer *out, ExprList exprs, const char *separator) {
    FOR_EACH (expr, exprs) {
        buffer_puts(out, expr_at ? separator : "");
        if (expr_at == MOST_SHOWN) {
            buffer_printf(out, "... %u more", exprs.count - MOST_SHOWN);
            break;
        }
        expr_format(out, expr);
    }
}

static void format_wrapped(TextBuffer *out, const char *name, ExprList args, const char *separator) {
    buffer_printf(out, "%s(", name);
    exprs_format(out, args, separator);
    buffer_puts(out, ")");
}

static void format_constant(TextBuffer *out, const Expr *expr) {
    bool bare = type_is_numeric(expr->type) || expr->type->kind == TYPE_BOOLEAN;
    if (expr->value.is_null) {
        buffer_puts(out, "null");
        return;
    }
    if (!bare)
        buffer_printf(out, "%s%s'", expr->type->kind == TYPE_VARCHAR ? "" : expr->type->name,
                      expr->type->kind == TYPE_VARCHAR ? "" : " ");
    value_format_within(out, expr->type, expr->value, MOST_VALUE_BYTES);
    buffer_puts(out, bare ? "" : "'");
}

static void format_call(TextBuffer *out, const Expr *expr) {
    static const char *const operators[][2] = {{"$add", " + "},    {"$subtract", " - "}, {"$multiply", " * "},
                                               {"$divide", " / "}, {"$modulus", " % "},  {"$like", " LIKE "}};
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (expr_is_call(expr, operators[i][0]) && expr->args.count == 2) {
            format_wrapped(out, "", expr->args, operators[i][1]);
            return;
        }
    }
    int32_t field = expr_field_index(expr);
    if (field >= 0) {
        const char *name = expr->args.items[0]->type->fields.items[field].name;
        expr_format(out, expr->args.items[0]);
        buffer_puts(out, name ? string_format(out->arena, ".%s", name)
                              : string_format(out->arena, "[%d]", field + 1));
    } else if (expr_is_call(expr, "$cast")) {
        buffer_puts(out, "CAST(");
        expr_format(out, expr->args.items[0]);
        buffer_printf(out, " AS %s)", expr->type->name);
    } else {
        format_wrapped(out, expr->call.function->name, expr->args, ", ");
    }
}

static void format_aggregate(TextBuffer *out, const Expr *expr) {
    ExprList args = exprs_slice(expr->args, 0, expr->args.count - expr->aggregate.filtered);
    buffer_printf(out, "%s(%s", expr->aggregate.function->name,
                  expr->aggregate.distinct                         ? "DISTINCT "
                  : args.count || expr->aggregate.function->window ? ""
                                                                   : "*");
    exprs_format(out, args, ", ");
    buffer_puts(out, ")");
    if (expr->aggregate.filtered)
        format_wrapped(out, " FILTER ", exprs_slice(expr->args, args.count, 1), "");
}

static void format_bound(TextBuffer *out, const Expr *window, BoundKind kind, uint32_t arg) {
    bool has_offset = kind == BOUND_PRECEDING || kind == BOUND_FOLLOWING;
    if (has_offset)
        expr_format(out, window->args.items[arg]);
    if (!has_offset || window->frame.unit != FRAME_RANGE)
        buffer_puts(out, (const char *[]){"UNBOUNDED", " PRECEDING", "CURRENT ROW", " FOLLOWING"}[kind]);
}

static void format_window(TextBuffer *out, const Expr *expr) {
    expr_format(out, expr->args.items[WINDOW_CALL]);
    buffer_printf(out, "%s %s BETWEEN ", expr->frame.ignores_nulls ? " IGNORE NULLS" : "",
                  (const char *[]){"ROWS", "RANGE", "GROUPS"}[expr->frame.unit]);
    format_bound(out, expr, expr->frame.start, WINDOW_START);
    buffer_puts(out, " AND ");
    format_bound(out, expr, expr->frame.end, WINDOW_END);
}

void expr_format(TextBuffer *out, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_COLUMN: buffer_printf(out, "%s#%u", expr->column.name, expr->column.id); break;
    case EXPR_CONSTANT: format_constant(out, expr); break;
    case EXPR_CALL: format_call(out, expr); break;
    case EXPR_COMPARE:
        format_wrapped(out, "", expr->args, string_format(out->arena, " %s ", compare_symbol(expr->compare)));
        break;
    case EXPR_AND: format_wrapped(out, "", expr->args, " AND "); break;
    case EXPR_OR: format_wrapped(out, "", expr->args, " OR "); break;
    case EXPR_NOT: format_wrapped(out, "NOT ", expr->args, ""); break;
    case EXPR_IS_NULL:
        expr_format(out, expr->args.items[0]);
        buffer_puts(out, " IS NULL");
        break;
    case EXPR_IN:
        expr_format(out, expr->args.items[0]);
        format_wrapped(out, " IN ", exprs_slice(expr->args, 1, expr->args.count - 1), ", ");
        break;
    case EXPR_CASE: format_wrapped(out, "if", expr->args, ", "); break;
    case EXPR_COALESCE: format_wrapped(out, "coalesce", expr->args, ", "); break;
    case EXPR_TRY: format_wrapped(out, "try", expr->args, ""); break;
    case EXPR_HINT: format_wrapped(out, "hint", expr->args, ""); break;
    case EXPR_WINDOW: format_window(out, expr); break;
    case EXPR_LAMBDA:
        format_wrapped(out, "lambda", expr->args, ", ");
        buffer_puts(out, " -> ");
        expr_format(out, expr->body);
        break;
    case EXPR_AGGREGATE: format_aggregate(out, expr); break;
    }
}

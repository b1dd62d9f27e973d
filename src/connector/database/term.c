// connector/database/term.c: only what is listed here is ever sent. None of it can fail: arithmetic is done
// in decimals that are wide enough, since a database tests conditions in an order of its own.
#include "connector/database/term.h"

#include "base/utf8.h"
#include "type/datetime.h"
#include "type/decimal.h"

enum { MOST_DEPTH = 40, MOST_SIZE = 20000, MOST_SCALE = 30 };

typedef struct Context {
    const TermWriter *writer;
    Arena *arena;
    const SqlDialect *dialect;
    bool is_aggregated; // it is computed for just the rows that the engine would compute it for
} Context;

static bool write_term(const Context *context, const Expr *expr, Term *out);
static const char *write_condition(const Context *context, const Expr *expr, bool is_positive);

Term term_of_column(const char *sql, const Type *type, Form form) {
    static const int32_t integer_digits[] = {3, 5, 10, 19};
    return (Term){sql, form,
                  type_is_integer(type) ? integer_digits[type->kind - TYPE_TINYINT]
                                        : type->precision - type->scale,
                  false};
}

void term_writer_add(TermWriter *writer, const Expr *column, Term term) {
    map_put(&writer->columns, column->column.id, arena_copy(writer->arena, &term, sizeof term));
}

static bool computed(const Context *context, const char *sql, const Type *type, Term *out) {
    *out = term_of_column(sql, type, form_of_type(context->dialect, type));
    return sql;
}

static const char *value_of(const Context *context, const Term *term) {
    return template_fill(context->arena, term->form.value, term->sql);
}

static const char *literal(const Context *context, const Expr *constant, const Form *other) {
    return sql_literal(context->dialect, context->arena, constant->type, constant->value, other);
}

static bool write_cast(const Context *context, const Expr *cast, Term *out) {
    const Type *from = cast->args.items[0]->type, *to = cast->type;
    TRY(write_term(context, cast->args.items[0], out));
    if (type_only_widens(from, to) ||
        (type_is_exact(from) && to->kind == TYPE_DECIMAL && type_coerces_to(from, to)) ||
        (to->kind == TYPE_TIMESTAMP && (from->kind == TYPE_DATE || from->kind == TYPE_TIMESTAMP) &&
         from->precision <= to->precision)) {
        if (from->kind == TYPE_DATE || !type_holds_micros(to) != !type_holds_micros(from))
            out->form.value = NULL; // the same for comparing, but not to be read as that
        return true;
    }
    const char *exact = out->form.equal ? value_of(context, out) : NULL;
    if (to->kind == TYPE_DOUBLE && (type_is_integer(from) || from->kind == TYPE_REAL))
        return computed(context, template_fill(context->arena, context->dialect->to_double, exact), to, out);
    TRY(to->kind == TYPE_DATE && from->kind == TYPE_TIMESTAMP &&
        computed(context, template_fill(context->arena, "CAST(@ AS date)", exact), to, out));
    out->form.value = NULL; // the date of an infinite timestamp is not the last date
    return true;
}

static bool write_operand(const Context *context, const Expr *expr, Term *out) {
    TRY(type_is_exact(expr->type));
    if (expr->kind != EXPR_CONSTANT)
        return write_term(context, expr, out) &&
               (out->sql = template_fill(context->arena, out->form.number, out->sql));
    TRY(!expr->value.is_null);
    *out = (Term){.sql = literal(context, expr, NULL)};
    for (uint128 rest = magnitude_of(expr->value.integer) / (uint128)powers_of_ten[expr->type->scale]; rest;
         rest /= 10)
        out->digits++;
    return true;
}

static bool write_arithmetic(const Context *context, const Expr *call, char operator, Term * out) {
    const Expr *second = call->args.items[1];
    Term left, right;
    TRY(write_operand(context, call->args.items[0], &left) && write_operand(context, second, &right) &&
        (operator!= '%' ||(second->kind == EXPR_CONSTANT && second->value.integer)));
    int32_t digits = operator== '*' ? left.digits + right.digits : MAX(left.digits, right.digits) + 1;
    TRY(call->type->scale <= MOST_SCALE && (digits + call->type->scale <= context->dialect->most_digits ||
                                            (context->is_aggregated && context->dialect->checks_overflow)));
    computed(context, string_format(context->arena, "(%s %c %s)", left.sql, operator, right.sql), call->type,
             out);
    out->form.number = "@";
    out->digits = operator== '%' ? right.digits : digits;
    return true;
}

// With `!` as its escape, which means nothing to any dialect's strings.
static bool rewrite_pattern(TextBuffer *out, Text pattern, const Expr *escape) {
    TRY(!escape || (escape->kind == EXPR_CONSTANT && !escape->value.is_null && escape->value.text.size == 1));
    for (size_t i = 0; i < pattern.size; i++) {
        bool is_escaped = escape && pattern.data[i] == escape->value.text.data[0];
        i += is_escaped;
        TRY(i < pattern.size);
        char byte = pattern.data[i];
        bool is_wildcard = byte == '%' || byte == '_';
        TRY(!is_escaped || is_wildcard || byte == escape->value.text.data[0]);
        if (byte == '!' || (is_escaped && is_wildcard))
            buffer_puts(out, "!");
        buffer_append(out, (Text){&byte, 1});
    }
    return true;
}

static bool write_like(const Context *context, const Expr *like, Term *out) {
    const Expr *pattern = like->args.items[1];
    TextBuffer rewritten = {.arena = context->arena};
    Term text;
    TRY(write_term(context, like->args.items[0], &text) && text.form.like && pattern->kind == EXPR_CONSTANT &&
        !pattern->value.is_null &&
        rewrite_pattern(&rewritten, pattern->value.text, like->args.count > 2 ? like->args.items[2] : NULL));
    const char *sql = sql_literal(context->dialect, context->arena, &type_varchar,
                                  (Value){.text = buffer_text(&rewritten)}, &text.form);
    return sql && computed(context,
                           string_format(context->arena, "(%s LIKE %s ESCAPE '!')",
                                         template_fill(context->arena, text.form.like, text.sql), sql),
                           like->type, out);
}

static bool write_call(const Context *context, const Expr *call, Term *out) {
    static const char *const arithmetic[] = {"$add", "$subtract", "$multiply", "$modulus"};
    if (expr_is_call(call, "$cast"))
        return write_cast(context, call, out);
    if (expr_is_call(call, "$key")) {
        TRY(call->args.items[0]->type->kind == TYPE_TIMESTAMP_TZ &&
            write_term(context, call->args.items[0], out));
        out->form.value = template_fill(context->arena, context->dialect->in_utc, out->form.value);
        return true;
    }
    TRY(!context->writer->is_simple);
    for (size_t i = 0; i < COUNT_OF(arithmetic); i++)
        if (expr_is_call(call, arithmetic[i]))
            return write_arithmetic(context, call, "+-*%"[i], out);
    return expr_is_call(call, "$like") && write_like(context, call, out);
}

// CASE and COALESCE, of exact numbers: other types bring rules of conversion and collation with them.
static bool write_choice(const Context *context, const Expr *expr, Term *out) {
    bool is_case = expr->kind == EXPR_CASE, has_value = false;
    TextBuffer sql = {.arena = context->arena};
    int32_t digits = 0;
    TRY(type_is_exact(expr->type) && !context->writer->is_simple);
    buffer_puts(&sql, is_case ? "(CASE" : "COALESCE(");
    FOR_EACH (arg, expr->args) {
        bool is_last = arg_at + 1 == expr->args.count, is_condition = is_case && arg_at % 2 == 0 && !is_last;
        Term term = {.sql = "NULL"};
        if (is_condition) {
            TRY(term.sql = write_condition(context, arg, true));
        } else if (!expr_is_null_constant(arg)) {
            TRY(write_operand(context, arg, &term));
            has_value = true;
        }
        digits = MAX(digits, term.digits);
        buffer_printf(&sql, "%s%s",
                      !is_case       ? (arg_at ? ", " : "")
                      : is_condition ? " WHEN "
                      : is_last      ? " ELSE "
                                     : " THEN ",
                      term.sql);
    }
    buffer_puts(&sql, is_case ? " END)" : ")");
    computed(context, buffer_string(&sql), expr->type, out);
    out->form.number =
        context->dialect->most_digits > digits && !expr->type->scale ? context->dialect->integer_number : "@";
    out->digits = digits;
    return has_value;
}

static bool write_term(const Context *context, const Expr *expr, Term *out) {
    switch (expr->kind) {
    case EXPR_COLUMN: *out = *(const Term *)map_get(&context->writer->columns, expr->column.id); return true;
    case EXPR_CALL: return write_call(context, expr, out);
    case EXPR_CASE:
    case EXPR_COALESCE: return write_choice(context, expr, out);
    case EXPR_COMPARE:
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_NOT:
    case EXPR_IS_NULL:
    case EXPR_IN: return computed(context, write_condition(context, expr, false), expr->type, out);
    default: return false;
    }
}

// Where it only matters whether a condition is true, the test that an index can serve goes before it.
static const char *after_indexed(const Context *context, const char *indexed, const char *exact) {
    return indexed && exact ? string_format(context->arena, "(%s AND %s)", indexed, exact) : exact;
}

static bool index_takes(const Form *form, const Expr *constant) {
    return !form->indexes_ascii_only || constant->value.is_null || utf8_is_ascii(constant->value.text);
}

static const char *infix(const Context *context, const char *left, const char *operator, const char * right) {
    return left && right ? string_format(context->arena, "(%s %s %s)", left, operator, right) : NULL;
}

// Whether an exact constant has decimals that `operand` cannot have. MariaDB rounds them off to look it up.
static bool is_finer(const Expr *constant, const Expr *operand) {
    while (expr_is_call(operand, "$cast"))
        operand = operand->args.items[0];
    return constant->type->kind == TYPE_DECIMAL && type_is_exact(operand->type) && !constant->value.is_null &&
           constant->type->scale > operand->type->scale &&
           constant->value.integer % powers_of_ten[constant->type->scale - operand->type->scale];
}

static const char *write_comparison(const Context *context, const Expr *expr, bool is_positive) {
    static const char *const operators[] = {"=", "<>", "<", "<=", ">", ">="};
    static const CompareOp mirrors[] = {COMPARE_EQ, COMPARE_NE, COMPARE_GT,  COMPARE_GE,
                                        COMPARE_LT, COMPARE_LE, COMPARE_SAME};
    Arena *arena = context->arena;
    bool is_mirrored = expr->args.items[0]->kind == EXPR_CONSTANT, orders = expr_orders(expr);
    const Expr *first = expr->args.items[is_mirrored], *second = expr->args.items[!is_mirrored];
    CompareOp op = is_mirrored ? mirrors[expr->compare] : expr->compare;
    const char *operator= op == COMPARE_SAME ? context->dialect->same : operators[op], *other, *other_indexed;
    bool is_text = first->type->layout == LAYOUT_STR;
    Term left, right;
    TRY(write_term(context, first, &left));
    if (second->kind == EXPR_CONSTANT) {
        TRY(orders || !is_finer(second, first));
        other = literal(context, second, &left.form);
        other_indexed = index_takes(&left.form, second) ? other : NULL;
    } else {
        TRY(!type_is_float(first->type) && write_term(context, second, &right) &&
            left.form.is_zoned == right.form.is_zoned);
        TRY(!is_text || (left.form.collation && right.form.collation &&
                         strcmp(left.form.collation, right.form.collation) == 0));
        other = template_fill(arena, orders ? right.form.order : right.form.equal, right.sql);
        other_indexed = right.form.indexed ? template_fill(arena, right.form.indexed, right.sql) : NULL;
    }
    const char *own = template_fill(arena, orders ? left.form.order : left.form.equal, left.sql),
               *exact = infix(context, own, operator, other);
    if (exact && type_is_float(first->type) && context->dialect->nan_is_greatest &&
        (op == COMPARE_GT || op == COMPARE_GE))
        exact = string_format(arena, "(%s AND %s <> 'NaN')", exact, own);
    if (!is_positive || !(op == COMPARE_EQ || (orders && !is_text)))
        return exact;
    return after_indexed(
        context, infix(context, template_fill(arena, left.form.indexed, left.sql), operator, other_indexed),
        exact);
}

static const char *write_in(const Context *context, const Expr *in, bool is_positive) {
    Arena *arena = context->arena;
    TextBuffer list = {.arena = arena};
    Term term;
    TRY(write_term(context, in->args.items[0], &term) && term.form.equal);
    FOR_EACH (item, exprs_slice(in->args, 1, in->args.count - 1)) {
        const char *sql = literal(context, item, &term.form);
        TRY(sql && !is_finer(item, in->args.items[0]));
        buffer_printf(&list, "%s%s", item_at ? ", " : "(", sql);
        is_positive &= index_takes(&term.form, item);
    }
    buffer_puts(&list, ")");
    const char *indexed = is_positive ? template_fill(arena, term.form.indexed, term.sql) : NULL;
    return after_indexed(context, infix(context, indexed, "IN", list.data),
                         infix(context, template_fill(arena, term.form.equal, term.sql), "IN", list.data));
}

static const char *write_condition(const Context *context, const Expr *expr, bool is_positive) {
    TextBuffer sql = {.arena = context->arena};
    Term term;
    switch (expr->kind) {
    case EXPR_CONSTANT: return literal(context, expr, NULL);
    case EXPR_COMPARE: return write_comparison(context, expr, is_positive);
    case EXPR_IN: return write_in(context, expr, is_positive);
    case EXPR_NOT:
        return template_fill(context->arena, "(NOT @)", write_condition(context, expr->args.items[0], false));
    case EXPR_IS_NULL:
        TRY(write_term(context, expr->args.items[0], &term));
        return template_fill(context->arena, "(@ IS NULL)", value_of(context, &term));
    case EXPR_AND:
    case EXPR_OR:
        FOR_EACH (arg, expr->args) {
            const char *part = write_condition(context, arg, is_positive);
            TRY(part);
            buffer_printf(&sql, "%s%s", !arg_at ? "(" : expr->kind == EXPR_AND ? " AND " : " OR ", part);
        }
        buffer_puts(&sql, ")");
        return buffer_string(&sql);
    default: return write_term(context, expr, &term) ? value_of(context, &term) : NULL;
    }
}

static bool begin(const TermWriter *writer, const Expr *expr, Context *context) {
    *context = (Context){writer, writer->arena, writer->dialect, expr->kind == EXPR_AGGREGATE};
    return expr->depth <= MOST_DEPTH && expr->size <= MOST_SIZE;
}

const char *term_condition(const TermWriter *writer, const Expr *conjunct) {
    Context context;
    return begin(writer, conjunct, &context) ? write_condition(&context, conjunct, true) : NULL;
}

bool term_sort_key(const TermWriter *writer, const Expr *key, Term *out) {
    Context context;
    return begin(writer, key, &context) && write_term(&context, key, out) && !out->form.is_long &&
           (out->sql = template_fill(writer->arena, out->form.order, out->sql));
}

// Makes a term one that can be read, and that the database also compares as the engine does. `text_template`
// is its `equal` or its `order`.
static bool make_key(const Context *context, const Type *type, const char *text_template, Term *term) {
    TRY(text_template && !term->form.is_long);
    if (type->layout != LAYOUT_STR)
        return computed(context, value_of(context, term), type, term);
    term->sql = template_fill(context->arena, text_template, term->sql);
    term->form.value = term->form.equal = "@";
    term->form.indexed = term->form.collation = NULL;
    return true;
}

bool term_group_key(const TermWriter *writer, const Expr *key, Term *out) {
    Context context;
    return begin(writer, key, &context) && write_term(&context, key, out) &&
           make_key(&context, key->type, out->form.equal, out);
}

// Floats are not summed there, where an overflow is an error, nor searched, since NaN has another place.
bool term_aggregate(const TermWriter *writer, const Expr *aggregate, Term *out) {
    Arena *arena = writer->arena;
    const char *name = aggregate->aggregate.function->name, *argument = "*", *filter = NULL;
    uint32_t count = aggregate->args.count - aggregate->aggregate.filtered;
    const Expr *value = count ? aggregate->args.items[0] : NULL;
    Context context;
    Term term = {0};
    TRY(begin(writer, aggregate, &context) && !aggregate->aggregate.distinct && count <= 1 &&
        (!aggregate->aggregate.filtered ||
         (filter = write_condition(&context, aggregate->args.items[count], true))));
    name = strcmp(name, "any_value") == 0 ? "min" : name;
    bool is_extreme = strcmp(name, "min") == 0 || strcmp(name, "max") == 0;
    if (strcmp(name, "count") == 0) {
        TRY(!value || (write_term(&context, value, &term) && (argument = value_of(&context, &term))));
    } else if (strcmp(name, "sum") == 0) {
        TRY(value && type_is_exact(value->type) && write_term(&context, value, &term) && term.form.number);
        // Only an engine that checks for overflow needs the wider form.
        TRY(argument = template_fill(
                arena, writer->dialect->checks_overflow ? term.form.number : term.form.value, term.sql));
    } else {
        TRY(is_extreme && value &&
            (type_is_exact(value->type) || value->type->kind == TYPE_VARCHAR ||
             (value->type->kind >= TYPE_DATE && value->type->kind <= TYPE_TIMESTAMP_TZ)) &&
            write_term(&context, value, &term) && make_key(&context, value->type, term.form.order, &term));
        argument = term.sql;
    }
    if (filter)
        argument = string_format(arena, "CASE WHEN %s THEN %s END", filter, value ? argument : "1");
    computed(&context, string_format(arena, "%s(%s)", name, argument), aggregate->type, out);
    if (is_extreme)
        out->form = term.form;
    return true;
}

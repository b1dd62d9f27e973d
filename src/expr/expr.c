// expr/expr.c: making, comparing and rewriting expressions.
#include "expr/expr.h"

#include <stdlib.h>

static uint64_t own_hash(const Expr *expr) {
    uint64_t word = 0;
    if (expr->kind == EXPR_COLUMN)
        word = expr->column.id;
    else if (expr->kind == EXPR_CALL)
        word = hash_text(text_of(expr->call.function->name)) + expr->call.instance;
    else if (expr->kind == EXPR_COMPARE)
        word = expr->compare;
    else if (expr->kind == EXPR_LAMBDA)
        word = expr->body->hash;
    else if (expr->kind == EXPR_AGGREGATE)
        word = hash_text(text_of(expr->aggregate.function->name));
    else if (expr->kind == EXPR_CONSTANT && !expr->value.is_null && expr->type->layout == LAYOUT_STR)
        word = hash_text(expr->value.text);
    else if (expr->kind == EXPR_CONSTANT && !expr->value.is_null)
        memcpy(&word, &expr->value.integer, sizeof word); // of a double too
    return hash_combine((uint64_t)expr->kind << 8 | expr->type->kind, word);
}

const Expr *expr_make(Arena *arena, Expr prototype) {
    Expr *expr = arena_copy(arena, &prototype, sizeof prototype);
    uint32_t flags = expr->kind == EXPR_CALL ? expr->call.function->flags : 0;
    expr->hash = own_hash(expr);
    expr->size = expr->depth = 1;
    expr->can_fail = flags & CAN_FAIL;
    expr->is_volatile = flags & VOLATILE;
    expr->has_columns = expr->kind == EXPR_COLUMN;
    if (expr->kind == EXPR_LAMBDA) {
        expr->size = expr->body->size;
        expr->depth = expr->body->depth + 1;
        expr->can_fail = expr->body->can_fail;
        expr->is_volatile = expr->body->is_volatile;
    }
    FOR_EACH (arg, expr->args) {
        expr->hash = hash_combine(expr->hash, arg->hash);
        expr->size = (uint32_t)MIN((uint64_t)expr->size + arg->size, UINT32_MAX);
        expr->depth = MAX(expr->depth, arg->depth + 1);
        expr->can_fail |= arg->can_fail;
        expr->is_volatile |= arg->is_volatile;
        expr->has_columns |= arg->has_columns;
    }
    expr->can_fail &= expr->kind != EXPR_HINT;
    return expr;
}

const Expr *expr_with_args(Arena *arena, const Expr *expr, ExprList args) {
    if (args.count == expr->args.count &&
        (!args.count || memcmp(args.items, expr->args.items, args.count * sizeof(Expr *)) == 0))
        return expr;
    Expr copy = *expr;
    copy.args = args;
    return expr_make(arena, copy);
}

const Expr *expr_constant(Arena *arena, const Type *type, Value value) {
    return expr_make(arena, (Expr){.kind = EXPR_CONSTANT, .type = type, .value = value});
}

const Expr *expr_integer(Arena *arena, const Type *type, int128 value) {
    return expr_constant(arena, type, (Value){.integer = value});
}
const Expr *expr_boolean(Arena *arena, bool value) { return expr_integer(arena, &type_boolean, value); }
const Expr *expr_null(Arena *arena, const Type *type) {
    return expr_constant(arena, type, (Value){.is_null = true});
}

const Expr *expr_call(Arena *arena, const Function *function, ExprList args) {
    return expr_make(
        arena, (Expr){.kind = EXPR_CALL, .type = function->result, .args = args, .call.function = function});
}

const Expr *expr_compare(Arena *arena, CompareOp op, const Expr *left, const Expr *right) {
    return expr_make(arena, (Expr){.kind = EXPR_COMPARE,
                                   .type = &type_boolean,
                                   .args = EXPRS(arena, left, right),
                                   .compare = op});
}

static const Expr *predicate(Arena *arena, ExprKind kind, ExprList args) {
    return expr_make(arena, (Expr){.kind = kind, .type = &type_boolean, .args = args});
}

const Expr *expr_not(Arena *arena, const Expr *arg) { return predicate(arena, EXPR_NOT, EXPRS(arena, arg)); }
const Expr *expr_is_null(Arena *arena, const Expr *arg) {
    return predicate(arena, EXPR_IS_NULL, EXPRS(arena, arg));
}

const Expr *expr_hint(Arena *arena, const Expr *conjunct) {
    return predicate(arena, EXPR_HINT, EXPRS(arena, conjunct));
}

const Expr *expr_guard(Arena *arena, const Expr *body) {
    return expr_make(
        arena, (Expr){.kind = EXPR_TRY, .type = body->type, .args = EXPRS(arena, body), .is_guard = true});
}

const Expr *expr_try(Arena *arena, const Expr *body) {
    return expr_make(arena, (Expr){.kind = EXPR_TRY, .type = body->type, .args = EXPRS(arena, body)});
}

const Expr *expr_and(Arena *arena, ExprList args) {
    return args.count == 0   ? expr_boolean(arena, true)
           : args.count == 1 ? args.items[0]
                             : predicate(arena, EXPR_AND, args);
}

const Expr *expr_or(Arena *arena, ExprList args) {
    return args.count == 0   ? expr_boolean(arena, false)
           : args.count == 1 ? args.items[0]
                             : predicate(arena, EXPR_OR, args);
}

const Expr *expr_if(Arena *arena, const Expr *condition, const Expr *then, const Expr *otherwise) {
    return expr_make(
        arena,
        (Expr){.kind = EXPR_CASE, .type = then->type, .args = EXPRS(arena, condition, then, otherwise)});
}

const Expr *expr_coalesce(Arena *arena, ExprList args) {
    return args.count == 1
               ? args.items[0]
               : expr_make(arena, (Expr){.kind = EXPR_COALESCE, .type = args.items[0]->type, .args = args});
}

static const Expr *numbered_column(Arena *arena, uint32_t number, const Type *type) {
    return expr_make(arena, (Expr){.kind = EXPR_COLUMN, .type = type, .column = {number, "lambda"}});
}

ExprList lambda_inputs(Arena *arena, const Expr *lambda) {
    ExprList inputs = {0};
    for (uint32_t i = 0; i + 1 < lambda->type->fields.count; i++)
        LIST_PUSH(arena, &inputs, numbered_column(arena, i, type_field(lambda->type, i)));
    FOR_EACH (captured, lambda->args)
        LIST_PUSH(arena, &inputs, numbered_column(arena, inputs.count, captured->type));
    return inputs;
}

const Expr *expr_lambda(Arena *arena, ExprList parameters, const Expr *body) {
    ExprSet read = expr_set_of(arena, parameters);
    expr_collect_columns(&read, body);
    TypeList types = exprs_types(arena, parameters);
    LIST_PUSH(arena, &types, body->type);
    Expr lambda = {.kind = EXPR_LAMBDA,
                   .type = type_compound(arena, TYPE_FUNCTION, types, NULL),
                   .args = exprs_slice(read.list, parameters.count, read.list.count - parameters.count)};
    Map numbers = substitution_of(arena, read.list, lambda_inputs(arena, &lambda));
    lambda.body = expr_substitute(arena, body, &numbers);
    return expr_make(arena, lambda);
}

const Expr *expr_aggregate(Arena *arena, const char *name, ExprList args, Error *err) {
    const Aggregate *function =
        aggregate_resolve(arena, name, exprs_types(arena, args).items, args.count, err);
    TRY(function);
    args = exprs_copy(arena, args.items, args.count);
    FOR_EACH (arg, args)
        TRY(args.items[arg_at] = expr_cast(arena, arg, function->argument_types[arg_at], err));
    return expr_make(arena, (Expr){.kind = EXPR_AGGREGATE,
                                   .type = function->result,
                                   .args = args,
                                   .aggregate.function = function});
}

const Aggregate *aggregate_with_lambdas(Arena *arena, const Aggregate *aggregate, ExprList lambdas) {
    Aggregate *copy = arena_copy(arena, aggregate, sizeof *aggregate);
    copy->lambdas.items = lambdas.items;
    copy->lambdas.count = lambdas.count;
    return copy;
}

const Expr *expr_or_empty_result(Arena *arena, const Expr *result, const Aggregate *aggregate, Error *err) {
    Accumulator accumulator = {
        aggregate, arena_alloc(arena, aggregate->ops->state_bytes), 1, arena, arena, err, NULL};
    Vector *vector;
    TRY(aggregate->ops->finish(&accumulator, 0, 1, &vector));
    Value empty = vector_get(vector, 0);
    return empty.is_null
               ? result
               : expr_coalesce(arena, EXPRS(arena, result, expr_constant(arena, result->type, empty)));
}

const Expr *expr_cast(Arena *arena, const Expr *arg, const Type *type, Error *err) {
    if (type_equal(arg->type, type))
        return arg;
    if (arg->kind == EXPR_CONSTANT && (arg->type->kind == TYPE_UNKNOWN || type_only_widens(arg->type, type)))
        return expr_constant(arena, type, arg->value);
    if (arg->kind == EXPR_LAMBDA) {
        Expr lambda = *arg;
        lambda.type = type;
        TRY(lambda.body = expr_cast(arena, arg->body, type_field(type, type->fields.count - 1), err));
        return expr_make(arena, lambda);
    }
    const Function *cast = function_resolve_cast(arena, arg->type, type, err);
    return cast ? expr_call(arena, cast, EXPRS(arena, arg)) : NULL;
}

const Expr *expr_key_form(Arena *arena, const Expr *expr, Error *err) {
    if (!type_has_key_form(expr->type))
        return expr;
    const Function *key = function_resolve(arena, "$key", &expr->type, 1, err);
    return key ? expr_call(arena, key, EXPRS(arena, expr)) : NULL;
}

ExprList exprs_copy(Arena *arena, const Expr *const *items, uint32_t count) {
    return (ExprList){arena_copy(arena, items, count * sizeof(Expr *)), count, 0};
}

ExprList exprs_concat(Arena *arena, ExprList first, ExprList second) {
    ExprList both = {ARENA_RAW(arena, const Expr *, first.count + second.count), 0, 0};
    FOR_EACH (expr, first)
        both.items[both.count++] = expr;
    FOR_EACH (expr, second)
        both.items[both.count++] = expr;
    return both;
}

int32_t exprs_find(ExprList list, const Expr *expr) {
    FOR_EACH (item, list)
        if (expr_equal(item, expr))
            return (int32_t)item_at;
    return -1;
}

static bool same_aggregate(const Aggregate *a, const Aggregate *b) {
    TRY(strcmp(a->name, b->name) == 0 && a->lambdas.count == b->lambdas.count);
    FOR_EACH (lambda, a->lambdas)
        TRY(expr_equal(lambda, b->lambdas.items[lambda_at]));
    return true;
}

static bool constants_equal(const Expr *a, const Expr *b) {
    if (a->value.is_null || b->value.is_null)
        return a->value.is_null == b->value.is_null;
    // The hashes, which are equal, tell 0.0 from -0.0.
    return a->type->layout == LAYOUT_STR ? text_equal(a->value.text, b->value.text)
           : type_is_float(a->type)      ? value_compare(a->type, a->value, b->value) == 0
                                         : a->value.integer == b->value.integer;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b)
        return true;
    if (a->hash != b->hash || a->kind != b->kind || a->args.count != b->args.count ||
        !type_equal(a->type, b->type))
        return false;
    FOR_EACH (arg, a->args)
        if (!expr_equal(arg, b->args.items[arg_at]))
            return false;
    switch (a->kind) {
    case EXPR_COLUMN: return a->column.id == b->column.id;
    case EXPR_CONSTANT: return constants_equal(a, b);
    case EXPR_CALL: return expr_is_call(a, b->call.function->name) && a->call.instance == b->call.instance;
    case EXPR_COMPARE: return a->compare == b->compare;
    case EXPR_TRY: return a->is_guard == b->is_guard;
    case EXPR_WINDOW: return memcmp(&a->frame, &b->frame, sizeof a->frame) == 0;
    case EXPR_LAMBDA: return expr_equal(a->body, b->body);
    case EXPR_AGGREGATE:
        return same_aggregate(a->aggregate.function, b->aggregate.function) &&
               a->aggregate.distinct == b->aggregate.distinct &&
               a->aggregate.filtered == b->aggregate.filtered;
    default: return true;
    }
}

bool expr_is_boolean(const Expr *expr, bool value) {
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null && expr->value.integer == value;
}

bool expr_is_call(const Expr *expr, const char *name) {
    return expr->kind == EXPR_CALL && strcmp(expr->call.function->name, name) == 0;
}

int32_t expr_field_index(const Expr *expr) {
    static const char prefix[] = "$field:";
    const char *name = expr->kind == EXPR_CALL ? expr->call.function->name : "";
    return strncmp(name, prefix, strlen(prefix)) == 0 ? (int32_t)strtol(name + strlen(prefix), NULL, 10) : -1;
}

void expr_add_conjuncts(Arena *arena, ExprList *list, const Expr *expr) {
    if (expr->kind == EXPR_AND && !expr->is_volatile) {
        FOR_EACH (arg, expr->args)
            expr_add_conjuncts(arena, list, arg);
    } else if (!expr_is_boolean(expr, true)) {
        LIST_PUSH(arena, list, expr);
    }
}

int32_t expr_set_find(const ExprSet *set, const Expr *expr) {
    const uint32_t *position;
    for (uint32_t cursor = 0; (position = map_next(&set->positions, expr->hash, &cursor));)
        if (expr_equal(set->list.items[*position], expr))
            return (int32_t)*position;
    return -1;
}

uint32_t expr_set_add(ExprSet *set, const Expr *expr) {
    int32_t found = expr_set_find(set, expr);
    if (found >= 0)
        return (uint32_t)found;
    Arena *arena = set->positions.arena;
    map_put(&set->positions, expr->hash, arena_copy(arena, &set->list.count, sizeof set->list.count));
    LIST_PUSH(arena, &set->list, expr);
    return set->list.count - 1;
}

ExprSet expr_set_of(Arena *arena, ExprList exprs) {
    ExprSet set = expr_set_new(arena);
    FOR_EACH (expr, exprs)
        expr_set_add(&set, expr);
    return set;
}

uint32_t *expr_set_positions(Arena *arena, ExprSet *set, ExprList exprs) {
    uint32_t *positions = ARENA_RAW(arena, uint32_t, exprs.count);
    FOR_EACH (expr, exprs)
        positions[expr_at] = expr_set_add(set, expr);
    return positions;
}

void expr_collect_columns(ExprSet *columns, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        expr_set_add(columns, expr);
    else if (expr->has_columns)
        exprs_collect_columns(columns, expr->args);
}

void exprs_collect_columns(ExprSet *columns, ExprList exprs) {
    FOR_EACH (expr, exprs)
        expr_collect_columns(columns, expr);
}

static bool has_column(const Expr *expr, const ExprSet *columns, bool inside) {
    if (expr->kind == EXPR_COLUMN)
        return expr_set_has(columns, expr) == inside;
    FOR_EACH (arg, expr->args)
        if (arg->has_columns && has_column(arg, columns, inside))
            return true;
    return false;
}

bool expr_uses_only(const Expr *expr, const ExprSet *columns) { return !has_column(expr, columns, false); }
bool expr_uses_any(const Expr *expr, const ExprSet *columns) { return has_column(expr, columns, true); }

Map substitution_of(Arena *arena, ExprList columns, ExprList replacements) {
    Map substitution = {.arena = arena};
    FOR_EACH (column, columns)
        if (!map_get(&substitution, column->column.id))
            map_put(&substitution, column->column.id, replacements.items[column_at]);
    return substitution;
}

const Expr *expr_substitute(Arena *arena, const Expr *expr, const Map *substitution) {
    if (expr->kind == EXPR_COLUMN) {
        const Expr *replacement = map_get(substitution, expr->column.id);
        return replacement ? replacement : expr;
    }
    return expr->has_columns ? expr_with_args(arena, expr, exprs_substitute(arena, expr->args, substitution))
                             : expr;
}

ExprList exprs_substitute(Arena *arena, ExprList exprs, const Map *substitution) {
    ExprList result = exprs_copy(arena, exprs.items, exprs.count);
    FOR_EACH (expr, exprs)
        result.items[expr_at] = expr_substitute(arena, expr, substitution);
    return result;
}

TypeList exprs_types(Arena *arena, ExprList exprs) {
    TypeList types = {0};
    FOR_EACH (expr, exprs)
        LIST_PUSH(arena, &types, expr->type);
    return types;
}

bool exprs_any_volatile(ExprList exprs) {
    FOR_EACH (expr, exprs)
        if (expr->is_volatile)
            return true;
    return false;
}

bool exprs_any_can_fail(ExprList exprs) {
    FOR_EACH (expr, exprs)
        if (expr->can_fail)
            return true;
    return false;
}

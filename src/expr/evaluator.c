// expr/evaluator.c: compiling expressions to nodes, and evaluating those that see all their rows.
#include "base/cancel.h"
#include "expr/node.h"
#include "vector/select.h"

#include <math.h>

enum { MOST_COPIED_BYTES = 4096 };

typedef struct Compiler {
    Evaluator *evaluator;
    const Environment *environment;
    ExprList inputs;
    Map channels; // for wide pages: column id to its place in `inputs`
    Map nodes;    // by hash
} Compiler;

typedef struct BoundLambda {
    Lambda lambda;
    const Expr *expr;
    Evaluator *body;
    const Vector **captured; // for the rows of the call at hand
} BoundLambda;

static const Vector *run_lambda(Lambda *lambda, const Vector *const *parameters, Rows owners, Arena *arena,
                                Error *err) {
    const BoundLambda *bound = CONTAINER_OF(lambda, BoundLambda, lambda);
    const Expr *expr = bound->expr;
    TRY(cancel_check(err));
    if (owners.count == 0)
        return vector_new(arena, expr->body->type, expr->body->type->layout, 0);
    uint32_t parameter_count = expr->type->fields.count - 1;
    Page *page = page_new(arena, parameter_count + expr->args.count, owners.count);
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i] = i < parameter_count
                               ? (Vector *)parameters[i]
                               : vector_select(arena, bound->captured[i - parameter_count], owners);
    TRY((page = evaluator_run(bound->body, page, arena, err)) && page_load(page, err));
    return budget_check(arena_budget(arena), err) ? vector_flatten(arena, page->columns[0]) : NULL;
}

static BoundLambda *bind_lambda(Arena *arena, const Environment *environment, const Expr *expr) {
    BoundLambda bound = {
        {run_lambda},
        expr,
        evaluator_create(arena, environment, lambda_inputs(arena, expr), EXPRS(arena, expr->body)),
        ARENA_ARRAY(arena, const Vector *, expr->args.count)};
    return arena_copy(arena, &bound, sizeof bound);
}

Lambda **evaluator_lambdas(Arena *arena, const Environment *environment, ExprList args) {
    Lambda **lambdas = NULL;
    FOR_EACH (arg, args) {
        if (arg->kind != EXPR_LAMBDA)
            continue;
        lambdas = lambdas ? lambdas : ARENA_ARRAY(arena, Lambda *, args.count);
        lambdas[arg_at] = &bind_lambda(arena, environment, arg)->lambda;
    }
    return lambdas;
}

static Node *compile(Compiler *compiler, const Expr *expr);

static uint32_t channel_of(Compiler *compiler, const Expr *column) {
    if (compiler->evaluator->columns.count < 8)
        return (uint32_t)exprs_find(compiler->inputs, column);
    for (uint32_t i = compiler->channels.count; i < compiler->inputs.count; i++)
        map_put(&compiler->channels, compiler->inputs.items[i]->column.id, &compiler->inputs.items[i]);
    return (uint32_t)((const Expr **)map_get(&compiler->channels, column->column.id) -
                      compiler->inputs.items);
}

static Node *compile_unshared(Compiler *compiler, const Expr *expr) {
    Arena *arena = compiler->evaluator->arena;
    Node *node = ARENA_NEW(arena, Node);
    uint32_t arg_count = expr->kind == EXPR_IN ? 1 : expr->args.count;
    *node = (Node){.expr = expr, .args = ARENA_ARRAY(arena, Node *, arg_count), .is_costly = expr->can_fail};
    bool one_column = !expr->is_volatile;
    for (uint32_t i = 0; i < arg_count; i++) {
        const Expr *arg = expr->args.items[i];
        Node *child = node->args[i] = expr->kind == EXPR_TRY || arg->kind == EXPR_LAMBDA
                                          ? compile_unshared(compiler, arg)
                                          : compile(compiler, arg);
        if (expr->kind == EXPR_TRY && arg->kind == EXPR_CALL)
            child->call.null_on_error = true;
        node->is_costly |= child->is_costly || (expr->kind == EXPR_CALL && arg->type->layout == LAYOUT_STR);
        if (arg->has_columns) {
            one_column &=
                child->only_column && (!node->only_column || node->only_column == child->only_column);
            node->only_column = child->only_column;
        }
    }
    if (!one_column)
        node->only_column = NULL;
    if (expr->kind == EXPR_COLUMN) {
        node->channel = channel_of(compiler, expr);
        assert(node->channel < compiler->inputs.count);
        node->only_column = node;
        LIST_PUSH(arena, &compiler->evaluator->columns, node);
    } else if (expr->kind == EXPR_CONSTANT) {
        Value value = expr->value;
        // Kernels read past the end. Only a short text can lie outside an arena, as a literal of C does.
        if (!value.is_null && expr->type->layout == LAYOUT_STR && value.text.size <= MOST_COPIED_BYTES)
            value.text.data = arena_copy(arena, value.text.data, value.text.size);
        node->constant = vector_constant(arena, expr->type, value, 1);
    } else if (expr->kind == EXPR_CALL) {
        node->call = (Call){.function = expr->call.function,
                            .environment = compiler->environment,
                            .lasting = arena,
                            .lambdas = evaluator_lambdas(arena, compiler->environment, expr->args)};
    }
    if (arg_count && node->only_column == node->args[0] && (node->nest_call = nest_call_of(expr)))
        node->only_column = node->nest_call == NEST_ELEMENT ? NULL : node; // a subscript can fail
    return node;
}

static Node *compile(Compiler *compiler, const Expr *expr) {
    Node *node;
    for (uint32_t cursor = 0; (node = map_next(&compiler->nodes, expr->hash, &cursor));)
        if (expr_equal(node->expr, expr))
            return node;
    node = compile_unshared(compiler, expr);
    map_put(&compiler->nodes, expr->hash, node);
    return node;
}

Evaluator *evaluator_create(Arena *arena, const Environment *environment, ExprList inputs, ExprList exprs) {
    Evaluator *evaluator = ARENA_NEW(arena, Evaluator);
    evaluator->arena = arena;
    Compiler compiler = {evaluator, environment, inputs, {.arena = arena}, {.arena = arena}};
    FOR_EACH (expr, exprs)
        LIST_PUSH(arena, &evaluator->roots, compile(&compiler, expr));
    return evaluator;
}

// Gives what stands in the lambda's place among the arguments: a constant if it is the same for all rows.
static const Vector *capture(BoundLambda *lambda, const Node *node, const Frame *frame) {
    Vector *placeholder = vector_constant(frame->arena, &type_boolean, (Value){0}, frame->rows.count);
    bool varies = node->expr->is_volatile;
    for (uint32_t i = 0; i < node->expr->args.count; i++) {
        TRY(lambda->captured[i] = node_evaluate(node->args[i], frame));
        varies |= lambda->captured[i]->encoding != VECTOR_CONSTANT;
    }
    return varies ? vector_flatten(frame->arena, placeholder) : placeholder;
}

static Vector *call_function(Node *node, const Frame *frame, const Vector *const *args) {
    node->call.arena = frame->arena;
    node->call.err = frame->err;
    return function_call(&node->call, args, frame->rows.count);
}

static const Vector *evaluate_call(Node *node, const Frame *frame) {
    const Vector **args = ARENA_RAW(frame->arena, const Vector *, node->expr->args.count);
    for (uint32_t i = 0; i < node->expr->args.count; i++) {
        Lambda *lambda = node->call.lambdas ? node->call.lambdas[i] : NULL;
        TRY(args[i] = lambda ? capture(CONTAINER_OF(lambda, BoundLambda, lambda), node->args[i], frame)
                             : node_evaluate(node->args[i], frame));
        args[i] = vector_decode(frame->arena, args[i]);
    }
    return call_function(node, frame, args);
}

static bool build_in_table(Node *node, const Frame *frame) {
    ExprList args = node->expr->args;
    const Type *type = args.items[1]->type;
    Value *values = ARENA_RAW(frame->arena, Value, args.count);
    uint32_t count = 0;
    FOR_EACH (arg, exprs_slice(args, 1, args.count - 1)) {
        node->in.has_null |= arg->value.is_null;
        if (!arg->value.is_null && !(type_is_float(type) && isnan(arg->value.number))) // NaN equals nothing
            values[count++] = arg->value;
    }
    Arena *arena = frame->evaluator->arena;
    node->in.table = key_table_create(arena, exprs_types(arena, exprs_slice(args, 1, 1)));
    const Vector *keys = vector_from_values(frame->arena, type, values, count);
    return key_table_insert(node->in.table, &keys, count, frame->arena, frame->err);
}

static const Vector *evaluate_in(Node *node, const Frame *frame, const Vector *value) {
    enum { FEW = 8 };
    TRY(node->in.table || build_in_table(node, frame));
    Arena *arena = frame->arena;
    uint32_t count = value->count;
    value = vector_flatten(arena, value);
    const Vector *keys = &node->in.table->keys->columns[0];
    uint8_t *restrict found = arena_alloc(arena, count), *nulls = value->nulls;
    if (keys->count <= FEW) {
        for (uint32_t key = 0; key < keys->count; key++) {
            const Vector *constant = vector_constant(arena, keys->type, vector_get(keys, key), count);
            const uint8_t *equal = vector_compare(arena, COMPARE_EQ, value, constant)->values;
            for (size_t i = 0; i < count; i++)
                found[i] |= equal[i];
        }
    } else {
        const uint32_t *numbers = key_table_find(node->in.table, &value, count, arena);
        for (size_t i = 0; i < count; i++)
            found[i] = numbers[i] != KEY_ABSENT;
    }
    if (node->in.has_null) {
        nulls = arena_alloc_raw(arena, count);
        for (uint32_t i = 0; i < count; i++)
            nulls[i] = !found[i] || vector_is_null(value, i);
    }
    return vector_of_flags(arena, found, nulls, count);
}

static const Vector *evaluate_strict(Node *node, const Frame *frame) {
    Arena *arena = frame->arena;
    const Vector *first = node_evaluate(node->args[0], frame);
    TRY(first);
    if (node->expr->kind == EXPR_IN)
        return evaluate_in(node, frame, first);
    if (node->expr->kind == EXPR_COMPARE) {
        const Vector *second = node_evaluate(node->args[1], frame);
        return second ? vector_compare(arena, node->expr->compare, first, second) : NULL;
    }
    first = vector_flatten(arena, first);
    if (node->expr->kind == EXPR_NOT)
        return vector_of_flags(arena, vector_flags(arena, first, false), first->nulls, first->count);
    return first->nulls ? vector_of_flags(arena, first->nulls, NULL, first->count)
                        : vector_constant(arena, &type_boolean, (Value){0}, first->count);
}

// For what counts as a column. The result may be a nest.
static Vector *find_column(Node *node, const Frame *frame) {
    if (frame->parent) {
        const Vector *all = find_column(node, frame->parent);
        return all ? nest_gather(frame->arena, all, frame->rows) : NULL;
    }
    if (frame->entries)
        return (Vector *)frame->entries;
    if (node->expr->kind == EXPR_COLUMN) {
        Vector *column = frame->page->columns[node->channel];
        return vector_load_parts(column, frame->err) ? column : NULL;
    }
    if (node->serial == frame->serial)
        return (Vector *)node->value;
    Vector *whole = find_column(node->args[0], frame);
    TRY(whole);
    const Nest *nest = vector_nest(whole);
    if (nest)
        return nest_part(frame->arena, nest, node->nest_call, node->expr);
    if (node->nest_call == NEST_IS_NULL)
        return (Vector *)evaluate_strict(node, frame);
    node->serial = frame->serial;
    return (Vector *)(node->value =
                          call_function(node, frame, (const Vector *[]){vector_decode(frame->arena, whole)}));
}

static const Vector *evaluate_column(Node *node, const Frame *frame) {
    Vector *column = find_column(node, frame);
    return column && vector_load(column, frame->err) ? column : NULL;
}

static const Vector *evaluate_element(Node *node, const Frame *frame) {
    Vector *whole = find_column(node->args[0], frame), *elements = NULL;
    TRY(whole);
    const Nest *nest = vector_nest(whole);
    TRY(!nest ||
        nest_element(frame->arena, nest, node->expr, node->args[1]->constant, &elements, frame->err));
    return elements ? elements : evaluate_call(node, frame);
}

static const Vector *evaluate_rows(Node *node, const Frame *frame) {
    if (node->nest_call)
        return (node->nest_call == NEST_ELEMENT ? evaluate_element : evaluate_column)(node, frame);
    switch (node->expr->kind) {
    case EXPR_COLUMN: return evaluate_column(node, frame);
    case EXPR_CONSTANT: return vector_gather(frame->arena, node->constant, rows_all(frame->rows.count));
    case EXPR_CALL: return evaluate_call(node, frame);
    case EXPR_COMPARE:
    case EXPR_NOT:
    case EXPR_IS_NULL:
    case EXPR_IN: return evaluate_strict(node, frame);
    case EXPR_AND:
    case EXPR_OR: return evaluate_logical(node, frame);
    case EXPR_CASE: return evaluate_case(node, frame);
    case EXPR_COALESCE: return evaluate_coalesce(node, frame);
    case EXPR_TRY: return evaluate_try(node, frame);
    case EXPR_HINT: {
        const Vector *value = node_evaluate(node->args[0], frame);
        return value ? value
                     : vector_constant(frame->arena, &type_boolean, (Value){.integer = 1}, frame->rows.count);
    }
    case EXPR_LAMBDA:
    case EXPR_WINDOW:
    case EXPR_AGGREGATE: break;
    }
    UNREACHABLE();
}

// The node's value for each entry of the column's dictionary; NULL while that does not pay.
static const Vector *evaluate_entries(Node *node, const Frame *frame, const Vector *column) {
    enum { MOST_ENTRIES = 1 << 18 }; // they are evaluated at once, in memory that cannot spill
    if (column->dictionary->count > MOST_ENTRIES)
        return NULL;
    DictionaryMemo *memo = &node->memo;
    if (memo->input_id != column->dictionary_id)
        *memo = (DictionaryMemo){.input_id = column->dictionary_id, .arena = memo->arena};
    memo->rows_seen += column->count;
    if (memo->entries || memo->failed || 2 * memo->rows_seen < column->dictionary->count)
        return memo->entries;
    if (!memo->arena)
        memo->arena = arena_child(frame->evaluator->arena);
    arena_reset(memo->arena);
    Error ignored;
    Frame entries = {.evaluator = frame->evaluator,
                     .rows = rows_all(column->dictionary->count),
                     .serial = ++frame->evaluator->last_serial,
                     .entries = column->dictionary,
                     .arena = memo->arena,
                     .err = &ignored};
    const Vector *result = evaluate_rows(node, &entries);
    memo->failed = !result;
    // The result may be the dictionary itself, whose header lasts only as long as the page.
    memo->entries = result ? vector_alias(memo->arena, vector_flatten(memo->arena, result)) : NULL;
    memo->output_id = dictionary_id_new();
    return memo->entries;
}

// What this frame or one around it has computed already.
static const Vector *known_value(const Node *node, const Frame *frame) {
    if (node->serial == frame->serial)
        return node->value;
    const Vector *all = frame->parent ? known_value(node, frame->parent) : NULL;
    return all ? vector_gather(frame->arena, all, frame->rows) : NULL;
}

const Vector *node_evaluate(Node *node, const Frame *frame) {
    const Vector *value = known_value(node, frame);
    if (value)
        return value;
    if (node->only_column && node->only_column != node) {
        const Vector *column = node_evaluate(node->only_column, frame);
        TRY(column);
        const Vector *entries =
            column->encoding == VECTOR_DICTIONARY ? evaluate_entries(node, frame, column) : NULL;
        if (entries)
            value =
                vector_dictionary(frame->arena, entries, node->memo.output_id, column->codes, column->count);
    }
    TRY(value || (value = evaluate_rows(node, frame)));
    TRY(arena_check_growth(frame->arena, frame->err)); // each node holds its vectors until the page ends
    node->serial = frame->serial;
    return node->value = value;
}

const Vector *node_evaluate_rows(Node *node, const Frame *frame, Rows rows) {
    if (rows.count == frame->rows.count)
        return node_evaluate(node, frame);
    Frame part = {.evaluator = frame->evaluator,
                  .parent = frame,
                  .rows = rows,
                  .serial = ++frame->evaluator->last_serial,
                  .arena = frame->arena,
                  .err = frame->err};
    return node_evaluate(node, &part);
}

Page *evaluator_run(Evaluator *evaluator, const Page *page, Arena *scratch, Error *err) {
    Frame frame = {.evaluator = evaluator,
                   .rows = rows_all(page->row_count),
                   .serial = ++evaluator->last_serial,
                   .page = page,
                   .arena = scratch,
                   .err = err};
    Page *result = page_new(scratch, evaluator->roots.count, page->row_count);
    FOR_EACH (root, evaluator->roots) {
        bool bare = root->expr->kind == EXPR_COLUMN;
        TRY(result->columns[root_at] =
                bare ? page->columns[root->channel] : (Vector *)node_evaluate(root, &frame));
    }
    return result;
}

bool evaluator_load(const Evaluator *evaluator, const Page *page, Error *err) {
    FOR_EACH (column, evaluator->columns)
        TRY(vector_load_parts(page->columns[column->channel], err));
    return true;
}
